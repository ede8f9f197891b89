#include "qgraph/quant/verify.hpp"

#include "choices.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "qgraph/io/model_file.hpp"

namespace qgraph::cli {

int verify(const VerifyArguments& arguments) {
  const Model model = read_model(arguments.model);
  const TargetInfo& target = find_target(target_named(arguments.target, model.format).name);
  const std::vector<Violation> violations =
      about_file(arguments.model, [&] { return qgraph::verify(model, target, nullptr, builtin_kernels()); });
  for (const Violation& violation : violations) print(to_string(violation));
  warn(unverified_nodes(model, target.rules, builtin_operators()));
  print(text(quote(arguments.model), " breaks ", violations.empty() ? "no" : text(violations.size()),
             violations.size() == 1 ? " rule" : " rules", " of target ", target.rules.name));
  return violations.empty() ? success : failure;
}

}  // namespace qgraph::cli
