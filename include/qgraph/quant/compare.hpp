#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "qgraph/core/samples.hpp"
#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/compare_options.hpp"
#include "qgraph/quant/comparison.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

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
