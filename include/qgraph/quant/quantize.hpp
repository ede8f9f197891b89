#pragma once

#include "qgraph/quant/calibrate.hpp"
#include "qgraph/quant/quantize_options.hpp"
#include "qgraph/quant/quantize_report.hpp"
#include "qgraph/quant/verify.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// quantize() without equalization, and with a report on each node.
QGRAPH_API QuantizeReport apply_quantization(Model& model, const Ranges& ranges, const TargetInfo& target,
                                             const SchemeInfo& scheme, const QuantizeOptions& options,
                                             const KernelSet& kernels);

namespace detail {

// Cross-layer equalization of a float model and its ranges, where weights get one scale for each layer.
QGRAPH_API void equalize_weights(Model& model, Ranges& ranges, const TargetInfo& target, const SchemeInfo& scheme,
                                 const QuantizeOptions& options, const KernelSet& kernels);
QGRAPH_API QuantizeReport equalize_and_quantize(Model& model, const Ranges& ranges, const TargetInfo& target,
                                                const SchemeInfo& scheme, const QuantizeOptions& options,
                                                const KernelSet& kernels);

}  // namespace detail

/// Quantizes a float model with the `ranges` that calibrate() found for it, into one that `target` runs.
/// `Ranges{}` will do where all ranges are learned, recorded in the model, or set in the options.
///
/// A node that the target could not run quantized stays in float, and a warning says why. It throws, and leaves the
/// model as it was, if the target could not run that either. `kernels` brings operators of your own.
inline Warnings quantize(Model& model, const Ranges& ranges, const TargetInfo& target, const SchemeInfo& scheme,
                         const QuantizeOptions& options, const KernelSet& kernels) {
  return detail::equalize_and_quantize(model, ranges, target, scheme, options, kernels).warnings;
}

/// The same, by type. `T` is void for the default target of the model's format.
template <Scheme S, class T = void>
Warnings quantize(Model& model, const Ranges& ranges, const QuantizeOptions& options = {},
                  const KernelSet& kernels = default_kernels<S>()) {
  const TargetInfo& target = detail::target_or_default<T>(model);
  return quantize(model, ranges, target, target.scheme(S::name), options, kernels);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/quantize_impl.hpp"
#endif
