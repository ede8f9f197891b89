#include "qgraph/quant/verify.hpp"

#include "choices.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "qgraph/io/model_file.hpp"
#include "reports.hpp"

namespace qgraph::cli {
namespace {

void print_text(const VerifyReport& report, const std::string& path, std::string_view target) {
  for (const Violation& violation : report.violations) print(text(to_string(violation), " [", violation.rule, "]"));
  for (const UncheckedNode& node : report.unchecked) print(text(node.where, ": unchecked, because ", node.reason));
  std::string counts;
  for (const auto& [scheme, nodes] : report.schemes) counts += text(counts.empty() ? "" : ", ", nodes, " ", scheme);
  if (!counts.empty()) print("nodes: " + counts);
  const std::size_t broken = report.violations.size();
  const std::size_t unchecked = report.unchecked.size();
  print(text(quote(path), " breaks ", broken == 0 ? "no" : text(broken), broken == 1 ? " rule" : " rules",
             " of target ", target,
             unchecked == 0 ? "" : text("; ", unchecked, unchecked == 1 ? " node is" : " nodes are", " unchecked")));
}

}  // namespace

int verify(const VerifyArguments& arguments) {
  const Model model = read_model(arguments.model);
  const TargetInfo& target = find_target(target_named(arguments.target, model.format).name);
  const SchemeInfo* scheme = arguments.scheme.empty() ? nullptr : &target.scheme(arguments.scheme);
  const VerifyReport report =
      about_file(arguments.model, [&] { return verify_report(model, target, scheme, builtin_kernels()); });
  const bool passed = report.violations.empty() && (!arguments.strict || report.unchecked.empty());
  if (arguments.json) {
    print_json(report, target.rules.name, passed);
  } else {
    print_text(report, arguments.model, target.rules.name);
  }
  return passed ? success : failure;
}

}  // namespace qgraph::cli
