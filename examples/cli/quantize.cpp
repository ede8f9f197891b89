#include "calibration.hpp"
#include "choices.hpp"
#include "commands.hpp"
#include "config.hpp"
#include "console.hpp"
#include "goal.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/quant/quantize_weights.hpp"
#include "qgraph/quant/recipe.hpp"
#include "qgraph/quant/requantize.hpp"
#include "qgraph/quant/set_scales.hpp"

// `quantize`, and the subcommands that change types or scales without samples.
namespace qgraph::cli {
namespace {

const TargetInfo& target_of(const TargetedArguments& arguments) {
  return find_target(target_named(arguments.target, format_of(arguments.out)).name);
}

const SchemeInfo& scheme_of(const TargetedArguments& arguments, const std::string& name) {
  return with_context([] { return "for OUT's format or --target"; },
                      [&]() -> const SchemeInfo& { return target_of(arguments).scheme(name); });
}

const SchemeInfo& scheme_of(const SchemeArguments& arguments) { return scheme_of(arguments, arguments.scheme); }

std::optional<ElementType> type_named(const std::string& name) {
  for (const ElementType type :
       {ElementType::float32, ElementType::float16, ElementType::uint8, ElementType::int8, ElementType::int16}) {
    if (to_string(type) == name) return type;
  }
  return std::nullopt;
}

void add_tensors(const TensorArguments& arguments, std::vector<TensorOptions>& tensors) {
  for (const auto& [name, min, max] : arguments.ranges) tensors.push_back({.name = name, .range = Interval{min, max}});
  for (const auto& [name, scale, zero] : arguments.scales)
    tensors.push_back({.name = name, .parameters = Affine{scale, zero}});
  for (const auto& [from, to] : arguments.copies) tensors.push_back({.name = to, .like = from});
}

RecipeOptions options_of(const SchemeArguments& arguments) {
  RecipeOptions options;
  options.granularity = granularity_named(arguments.granularity);
  if (!arguments.config.empty()) read_config(arguments.config, scheme_of(arguments).activation, options);
  options.granularity = granularity_for(target_of(arguments), scheme_of(arguments), options);
  if (arguments.recipe == "plain") options.recipe = Recipe::plain;
  if (arguments.recipe == "one") options.recipe = Recipe::one;
  options.format = format_of(arguments.out);
  return options;
}

void leave_out(const std::string& method, RecipeOptions& options) {
  if (method == "rewrites") options.accurate.rewrite_nodes = false;
  if (method == "equalization") options.equalize = false;
  if (method == "ranges") options.accurate.choose_ranges = false;
  if (method == "bias") options.correct_bias = false;
  if (method == "refit") options.accurate.refit_weights = false;
  if (method == "scales") options.accurate.choose_scales = false;
  if (method == "compensation") options.accurate.compensate_rounding = false;
}

template <class Step>
int edit_file(const ConvertArguments& arguments, const Step& step) {
  Model model = read_model(arguments.in);
  warn(about_file(arguments.in, [&] { return step(model); }));
  write_model(model, arguments.out, {.origins = arguments.origins});
  return success;
}

}  // namespace

int quantize(const QuantizeArguments& arguments) {
  const CalibrationArguments& calibration = arguments.calibration;
  if (calibration.data.empty() && calibration.statistics.empty() && !arguments.no_data) {
    tell("qgraph: --data is required, or else --statistics or --no-data\nSee 'qgraph quantize --help'.");
    return bad_usage;
  }
  RecipeOptions options = options_of(arguments);
  options.io = arguments.io == "float" ? Io::float32 : Io::quantized;
  options.input_type = type_named(arguments.input_type);
  options.output_type = type_named(arguments.output_type);
  options.strict = arguments.strict;
  options.optimize = options.accurate.rewrite_nodes = !arguments.no_optimize;
  options.calibration = calibration_options(calibration);
  options.calibration.method = range_method(arguments.method, scheme_of(arguments));
  for (const std::string& method : arguments.without) leave_out(method, options);
  add_tensors(arguments.tensors, options.tensors);

  Model model = read_model(arguments.in);
  const Samples samples = calibration_samples(calibration, model);
  if (arguments.min_sqnr) {
    return quantize_to_goal(arguments, std::move(model), samples, target_of(arguments), scheme_of(arguments), options);
  }
  const QuantizeReport report = about_file(arguments.in, [&] {
    return quantize_by_recipe(model, samples, target_of(arguments), scheme_of(arguments), options, builtin_kernels());
  });
  warn(report.warnings);
  write_model(model, arguments.out, {.origins = arguments.origins});
  print(report.summary());
  if (const HeldOut& held = report.held_out; held.samples > 0) {
    print(text("signal to noise: ", held, held.sqnr < held.unfitted_sqnr ? "; so small a loss is within chance" : ""));
  }
  return success;
}

int fake_quantize(const SchemeArguments& arguments) {
  RecipeOptions options = options_of(arguments);
  if (options.recipe == Recipe::one) options.formulas = Formulas::one;
  return edit_file(arguments, [&](Model& model) {
    return quantize_dequantize_weights(model, target_of(arguments), scheme_of(arguments), options);
  });
}

int quantize_weights(const WeightArguments& arguments) {
  const WeightOptions options{type_named(arguments.type).value(), granularity_named(arguments.granularity),
                              arguments.dynamic};
  return edit_file(arguments, [&](Model& model) {
    return qgraph::quantize_weights(model, target_of(arguments), options, builtin_kernels());
  });
}

int set_scales(const ScaleArguments& arguments) {
  std::vector<TensorOptions> tensors;
  add_tensors(arguments.tensors, tensors);
  return edit_file(arguments, [&](Model& model) {
    return qgraph::set_scales(model, tensors, target_of(arguments), builtin_kernels());
  });
}

int requantize(const RequantizeArguments& arguments) {
  const SchemeInfo& scheme = scheme_of(arguments, arguments.to);
  return edit_file(arguments, [&](Model& model) {
    return qgraph::requantize(model, target_of(arguments), scheme, builtin_kernels());
  });
}

}  // namespace qgraph::cli
