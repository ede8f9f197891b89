#pragma once

#include "qgraph/quant/verify.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// Turns an int8 model into a uint8 one or back, with the same real values: stored values and zero points move by 128.
///
/// `scheme` is the one to reach. It throws, and leaves the model as it was, if `target` could not run the result.
QGRAPH_API Warnings requantize(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                               const KernelSet& kernels);

/// The same, by type. `T` is void for the default target of the model's format.
template <Scheme S, class T = void>
Warnings requantize(Model& model, const KernelSet& kernels = default_kernels<S>()) {
  static_assert(sizeof(typename S::Activation) == 1, "requantize() goes to U8 or S8");
  const TargetInfo& target = detail::target_or_default<T>(model);
  return requantize(model, target, target.scheme(S::name), kernels);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/requantize_impl.hpp"
#endif
