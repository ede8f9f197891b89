#include "qgraph/quant/quantize.hpp"

#include "choices.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/samples.hpp"

namespace qgraph::cli {

int quantize(const QuantizeArguments& arguments) {
  const TargetInfo& target = find_target(target_named(arguments.target, format_of(arguments.out)).name);
  const SchemeInfo& scheme = with_context([] { return "for OUT's format or --target"; },
                                          [&]() -> const SchemeInfo& { return target.scheme(arguments.scheme); });
  QuantizeOptions options{.io = arguments.io == "float" ? Io::float32 : Io::quantized};
  if (!arguments.granularity.empty()) {
    options.granularity = arguments.granularity == "layer" ? Granularity::layer : Granularity::channel;
  }
  options.granularity = granularity_for(target, scheme, options);

  Model model = read_model(arguments.in);
  const Samples samples = read_samples({arguments.data.begin(), arguments.data.end()});
  about_file(arguments.in, [&] {
    warn(qgraph::optimize(model, {.target = target.rules}));
    const Ranges ranges = calibrate(
        model, samples, {.threads = arguments.threads, .channels = options.granularity == Granularity::layer});
    warn(ranges.warnings);
    warn(qgraph::quantize(model, ranges, target, scheme, options, builtin_kernels()));
  });
  write_model(model, arguments.out);
  return success;
}

}  // namespace qgraph::cli
