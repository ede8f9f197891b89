#pragma once

#include "qgraph/quant/accurate_options.hpp"
#include "qgraph/quant/quantize.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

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

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/accurate_impl.hpp"
#endif
