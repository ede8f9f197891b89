#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/choices.hpp"
#include "qgraph/quant/quantize_weights.hpp"
#include "qgraph/quant/recipe.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {

// The options, with what their recipe implies.
inline RecipeOptions completed(RecipeOptions options, const TargetInfo& target, const SchemeInfo& scheme) {
  const auto is_per_layer = [](const LayerOptions& layers) { return layers.granularity == Granularity::layer; };
  const bool per_layer =
      granularity_for(target, scheme, options) == Granularity::layer || any_of(options.layers, is_per_layer);
  options.calibration.channels = per_layer && options.recipe == Recipe::accurate;
  if (options.recipe != Recipe::accurate)
    options.equalize = options.correct_bias = options.keep_coarse_in_float = false;
  options.accurate.choose_ranges &= !options.calibration.method;
  if (options.recipe == Recipe::one) {
    options.formulas = Formulas::one;
    if (!options.calibration.method) options.calibration.method = Percentile{};
  }
  return options;
}

QGRAPH_API Warnings prepare(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                            const RecipeOptions& options, const KernelSet& kernels, std::span<const PassInfo> passes) {
  require_float_model(model);
  const OptimizeOptions context{
      .target = target.rules, .operators = operators_with(kernels), .format = options.format, .kernels = &kernels};
  const bool follows_one = options.recipe == Recipe::one;
  Model edited = model;
  Warnings warnings = run_passes(edited, options.optimize && !follows_one ? passes : passes.first(0), context);
  // A wrong name should not wait for the end of a long calibration.
  Warnings later;
  static_cast<void>(LayerChoices{edited, target, scheme, options, context.operators, later});
  for (const TensorOptions& tensor : options.tensors) find_tensor(edited, tensor.name);
  if (options.optimize && follows_one) {
    append(warnings,
           quantize_dequantize_weights(edited, target, scheme, completed(options, target, scheme), context.operators));
  }
  model = std::move(edited);
  return warnings;
}

QGRAPH_API QuantizeReport follow_recipe(Model& model, const Samples& samples, const TargetInfo& target,
                                        const SchemeInfo& scheme, const RecipeOptions& options,
                                        const KernelSet& kernels, std::span<const PassInfo> passes) {
  RecipeOptions chosen = completed(options, target, scheme);
  const bool calibrates = samples.size() > 0 || chosen.calibration.statistics != nullptr;
  // Ranges that are recorded in the model belong to its tensors as they are.
  chosen.optimize = chosen.optimize && calibrates;
  Model edited = model;
  Warnings warnings = prepare(edited, target, scheme, chosen, kernels, passes);
  const Ranges ranges = calibrates ? calibrate(edited, samples, chosen.calibration, kernels) : Ranges{};
  append(warnings, ranges.warnings);
  const bool fits = can_fit_to_samples(chosen.calibration);
  QuantizeReport report = chosen.recipe == Recipe::accurate
                              ? quantize_accurately(edited, ranges, fits ? samples : Samples{}, target, scheme, chosen,
                                                    chosen.accurate, chosen.calibration.threads, kernels)
                              : apply_quantization(edited, ranges, target, scheme, chosen, kernels);
  append(warnings, report.warnings);
  report.warnings = std::move(warnings);
  model = std::move(edited);
  return report;
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
