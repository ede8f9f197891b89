#pragma once

#include "qgraph/quant/quantize.hpp"

namespace qgraph {

/// The methods of the accurate recipe, beside `equalize` and `correct_bias` of QuantizeOptions.
struct AccurateOptions {
  bool rewrite_nodes = true;        ///< Global pools and batch normalizations become operators that round less.
  bool choose_ranges = true;        ///< Inner tensors get the ranges with the least expected error.
  bool refit_weights = true;        ///< Weights are fitted to the quantized inputs of their layer.
  bool choose_scales = true;        ///< Weights get the scales with the least error.
  bool compensate_rounding = true;  ///< Weights make up for the rounding errors of their neighbours.

  friend bool operator==(const AccurateOptions&, const AccurateOptions&) = default;
};

namespace detail {

// The recipe runs each sample through the main graph, from a fresh state.
inline bool can_fit_to_samples(const CalibrateOptions& options) {
  return options.signatures.empty() && !options.keep_state;
}

}  // namespace detail

/// quantize() by the accurate recipe, which fits the model to `samples`. It holds some of them out, and gives the
/// result of quantize() if that does better on those. The result does not depend on `threads`; 0 means all processors.
QGRAPH_API QuantizeReport quantize_accurately(Model& model, const Ranges& ranges, const Samples& samples,
                                              const TargetInfo& target, const SchemeInfo& scheme,
                                              const QuantizeOptions& options, const AccurateOptions& methods,
                                              int threads, const KernelSet& kernels);

}  // namespace qgraph

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/accurate_impl.hpp"
#endif
