#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "qgraph/core/samples.hpp"
#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/comparison.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// How two models are compared.
struct CompareOptions {
  bool layers = true;  ///< Whether to compare layers too, and not only outputs.
  /// Along the first axis, each sample's class or classes, as numbers or one-hot. Negative ones are left out.
  std::optional<Array> labels{};
  std::optional<std::size_t> labelled_output{};  ///< By default the first output that the labels fit.
  std::optional<TargetRules> target{};           ///< Whose arithmetic; by default that of each model's format.
  int threads = 0;                               ///< 0 for one on each processor. The result does not depend on it.
  std::function<void(std::size_t done, std::size_t total)> progress{};  ///< Called on the calling thread.
};

/// Runs each sample through both models, from a fresh state, and measures how far `model` is from `reference`.
/// Samples are real numbers, or have the types of the reference's inputs. Memory does not grow with their number.
QGRAPH_API Comparison compare(const Model& reference, const Model& model, const Samples& samples,
                              const CompareOptions& options, const KernelSet& kernels);

/// The same, with all built-in kernels.
template <class Deferred = void>
Comparison compare(const Model& reference, const Model& model, const Samples& samples,
                   const CompareOptions& options = {}) {
  return compare(reference, model, samples, options, default_kernels<Deferred>());
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/compare_impl.hpp"
#endif
