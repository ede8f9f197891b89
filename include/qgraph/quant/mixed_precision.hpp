#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "qgraph/quant/recipe.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// What a search for mixed precision aims at.
struct PrecisionGoal {
  double min_sqnr = 0;  ///< In dB, of every real-valued output against the float model's.
  Samples samples{};    ///< Those to measure it on; by default the calibration samples.
  std::function<void(std::size_t wide_layers, double sqnr)> on_trial{};  ///< Called after each quantization.
};

/// What the search found. If the goal is out of reach, it describes the model with all layers wide.
struct PrecisionChoice {
  bool reached = false;
  double sqnr = 0;         ///< Of the worst output.
  double narrow_sqnr = 0;  ///< The same with no layer wide.
  std::size_t wide_layers = 0;
  std::size_t candidates = 0;  ///< The layers that could be wide.
  std::size_t stuck = 0;       ///< Those that stay at 8 bits for lack of a 16-bit kernel or of a name of their own.
  std::vector<LayerOptions> layers{};  ///< The given entries and the new ones: with these, the recipe gives this model.
  QuantizeReport report{};
};

namespace detail {

QGRAPH_API PrecisionChoice search_precision(Model& model, const Samples& samples, const TargetInfo& target,
                                            const SchemeInfo& scheme, const RecipeOptions& options,
                                            const PrecisionGoal& goal, const KernelSet& kernels,
                                            std::span<const PassInfo> passes);

}  // namespace detail

/// quantize_by_recipe() with an 8-bit scheme, and the target's 16-bit one where the goal needs it. Layers are ranked
/// by the noise that they put into the outputs, and the fewest from the top that reach the goal are widened. Those to
/// which `options` give a scheme keep it. Unless the goal is reached, the model is as it was.
template <class Deferred = void>
PrecisionChoice quantize_to_goal(Model& model, const Samples& samples, const TargetInfo& target,
                                 const SchemeInfo& scheme, const RecipeOptions& options, const PrecisionGoal& goal,
                                 const KernelSet& kernels) {
  return detail::search_precision(model, samples, target, scheme, options, goal, kernels, builtin_passes<Deferred>());
}

/// The same, by type. `T` is void for the default target of the model's format.
template <Scheme S, class T = void>
PrecisionChoice quantize_to_goal(Model& model, const Samples& samples, const PrecisionGoal& goal,
                                 const RecipeOptions& options = {}, const KernelSet& kernels = default_kernels<S>()) {
  static_assert(sizeof(typename S::Activation) == 1, "the search starts from an 8-bit scheme");
  const TargetInfo& target = detail::target_or_default<T>(model);
  return quantize_to_goal<std::void_t<S>>(model, samples, target, target.scheme(S::name), options, goal, kernels);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/mixed_precision_impl.hpp"
#endif
