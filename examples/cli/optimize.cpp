#include "qgraph/passes/optimize.hpp"

#include "choices.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "qgraph/io/model_file.hpp"

namespace qgraph::cli {
namespace {

std::size_t count_nodes(const Model& model) {
  std::size_t count = 0;
  for (const Graph& graph : model.graphs) count += graph.node_count();
  return count;
}

void print_report(const PassReport& report, std::size_t before, std::size_t after) {
  std::vector<Row> rows{{"pass", "rewrites", "operators"}};
  auto dead = static_cast<std::int64_t>(before) - static_cast<std::int64_t>(after);
  const auto change = [](std::int64_t removed) { return text(removed < 0 ? "+" : "", -removed); };
  for (const PassActivity& pass : report) {
    rows.push_back({std::string{pass.name}, grouped(pass.rewrites), change(pass.nodes_removed)});
    dead -= pass.nodes_removed;
  }
  if (dead != 0) rows.push_back({dead > 0 ? "(never read)" : "(copies for LiteRT)", "", change(dead)});
  if (rows.size() > 1) print_table(rows, "lrr");
  print(text(grouped(before), " -> ", grouped(after), " operators", rows.size() > 1 ? "" : ": no pass applies"));
}

}  // namespace

std::string check_pass_name(const std::string& name) {
  try {
    find_pass(name);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

std::string list_passes() {
  std::string lines = "Passes, each with its other names; those with * run only when named:";
  for (const PassInfo& pass : all_passes()) {
    lines += text("\n  ", pass.name, pass.is_default ? "" : " *");
    for (const std::string_view alias : pass.aliases) lines += text("\n      ", alias);
  }
  return lines;
}

int optimize(const OptimizeArguments& arguments) {
  const Format format = format_of(arguments.out);
  PassReport report;
  const OptimizeOptions options{.target = target_named(arguments.target, format), .format = format, .report = &report};
  std::vector<PassInfo> named;
  for (const std::string& name : arguments.passes) named.push_back(find_pass(name));
  const std::span<const PassInfo> passes = named.empty() ? builtin_passes() : named;
  Model model = read_model(arguments.in);
  const std::size_t before = count_nodes(model);
  warn(about_file(arguments.in, [&] { return run_passes(model, passes, options); }));
  write_model(model, arguments.out, {.origins = arguments.origins});
  print_report(report, before, count_nodes(model));
  return success;
}

}  // namespace qgraph::cli
