#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "qgraph/quant/accurate.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// A way to get from a float model and samples to a quantized one.
enum class Recipe : std::uint8_t {
  accurate,  ///< Loses the least.
  plain,     ///< Each tensor's least and greatest value, and nearest rounding.
  one,       ///< The numbers of ONE's circle-quantizer and record-minmax. It does not optimize.
};

/// The options of the whole job.
struct RecipeOptions : QuantizeOptions {
  Recipe recipe = Recipe::accurate;
  AccurateOptions accurate{};
  CalibrateOptions calibration{};  ///< Its `channels` are measured only where they are needed.
  bool optimize = true;            ///< Whether to take the step before calibration, prepare_by_recipe().
  std::optional<Format> format{};  ///< The one that the model will be written in, as in OptimizeOptions.
};

namespace detail {

QGRAPH_API Warnings prepare(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                            const RecipeOptions& options, const KernelSet& kernels, std::span<const PassInfo> passes);
QGRAPH_API QuantizeReport follow_recipe(Model& model, const Samples& samples, const TargetInfo& target,
                                        const SchemeInfo& scheme, const RecipeOptions& options,
                                        const KernelSet& kernels, std::span<const PassInfo> passes);

}  // namespace detail

/// What quantize_by_recipe() does before it calibrates: optimizing or, for Recipe::one, fake quantization.
template <class Deferred = void>
Warnings prepare_by_recipe(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                           const RecipeOptions& options, const KernelSet& kernels) {
  return detail::prepare(model, target, scheme, options, kernels, builtin_passes<Deferred>());
}

/// Optimizes, calibrates, quantizes and verifies. If it throws, the model is as it was.
/// It needs no `samples` where all ranges are learned, recorded in the model, or set; then it does not optimize.
template <class Deferred = void>
QuantizeReport quantize_by_recipe(Model& model, const Samples& samples, const TargetInfo& target,
                                  const SchemeInfo& scheme, const RecipeOptions& options, const KernelSet& kernels) {
  return detail::follow_recipe(model, samples, target, scheme, options, kernels, builtin_passes<Deferred>());
}

/// The same, by type. `T` is void for the default target of the model's format.
template <Scheme S, class T = void>
QuantizeReport quantize_by_recipe(Model& model, const Samples& samples, const RecipeOptions& options = {},
                                  const KernelSet& kernels = default_kernels<S>()) {
  const TargetInfo& target = detail::target_or_default<T>(model);
  return quantize_by_recipe<std::void_t<S>>(model, samples, target, target.scheme(S::name), options, kernels);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/recipe_impl.hpp"
#endif
