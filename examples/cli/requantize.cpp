#include "qgraph/quant/requantize.hpp"

#include "choices.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "qgraph/io/model_file.hpp"

namespace qgraph::cli {

int requantize(const RequantizeArguments& arguments) {
  const TargetInfo& target = find_target(target_named(arguments.target, format_of(arguments.out)).name);
  const SchemeInfo& scheme = with_context([] { return "for OUT's format or --target"; },
                                          [&]() -> const SchemeInfo& { return target.scheme(arguments.to); });
  Model model = read_model(arguments.in);
  warn(about_file(arguments.in, [&] { return qgraph::requantize(model, target, scheme, builtin_kernels()); }));
  write_model(model, arguments.out, {.origins = arguments.origins});
  return success;
}

}  // namespace qgraph::cli
