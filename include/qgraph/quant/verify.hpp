#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/target_info.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// What verify() finds, along with the nodes that it cannot check.
QGRAPH_API VerifyReport verify_report(const Model& model, const TargetInfo& target, const SchemeInfo* scheme,
                                      const KernelSet& kernels);

/// Every rule of `target` that the model breaks. With a `scheme`, all that is quantized must have that one; without,
/// each node may have its own. Nodes with no operator struct are not checked.
/// `kernels` brings operators of your own.
QGRAPH_API std::vector<Violation> verify(const Model& model, const TargetInfo& target, const SchemeInfo* scheme,
                                         const KernelSet& kernels);

/// The same, by type. `S` is void for any scheme that the target runs; `T` is void for the format's default target.
template <class S = void, class T = void>
std::vector<Violation> verify(const Model& model, const KernelSet& kernels = default_kernels<S>()) {
  const TargetInfo& target = detail::target_or_default<T>(model);
  if constexpr (std::is_void_v<S>) {
    return verify(model, target, nullptr, kernels);
  } else {
    return verify(model, target, &target.scheme(S::name), kernels);
  }
}

/// Names the nodes that verify() lets pass without knowing that the target runs them.
QGRAPH_API Warnings unverified_nodes(const Model& model, const TargetRules& target, const OperatorSet& operators);

/// Throws an Error that lists the violations, if there are any.
QGRAPH_API void require_none(const std::vector<Violation>& violations, const TargetRules& target);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/verify_impl.hpp"
#endif
