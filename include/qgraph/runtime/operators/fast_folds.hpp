#pragma once

#include <array>
#include <cstdint>

#include "qgraph/kernels/reference/reduction.hpp"
#include "qgraph/kernels/reference/softmax.hpp"
#include "qgraph/kernels/simd/reduction.hpp"
#include "qgraph/runtime/operators/map_step.hpp"

#include "qgraph/core/define_macros.inc"

// The vector forms of operators that make one value of many. Each is empty where try_fast_path() would be, and for
// types that are neither float nor quantized.
namespace qgraph::detail {

inline simd::FlippedFold way_to_find(const Preparation& node, simd::Sought sought) {
  return simd::FlippedFold::of(node.kernels(), node.input(0).type, sought);
}

template <class T>
simd::FlippedFold way_to_sum(const Preparation& node) {
  return simd::FlippedFold::of<T, simd::Sought::sum>(node.kernels());
}

// A reduction of the first input. `finish` makes outputs of the totals.
[[gnu::cold]] QGRAPH_API Step fast_reduce_step(const Preparation& node, const simd::FlippedFold& way,
                                               reference::Lines lines, const Mapping& finish);

// AveragePool2D or MaxPool2D. `clamp` is in stored values.
[[gnu::cold]] QGRAPH_API Step fast_pool_step(const Preparation& node, const simd::FlippedFold& way, bool averages,
                                             const Window& window, Clamp<float> clamp);

// Normalizes along the last axis. `job` has the constants; `gamma` and `beta` are the inputs of those names, if any.
[[gnu::cold]] QGRAPH_API Step fast_normalize_step(const Preparation& node,
                                                  void (*simd::FoldRoutines::*routine)(const simd::NormalizeJob&),
                                                  const simd::NormalizeJob& job);

// InstanceNorm of NHWC images.
[[gnu::cold]] QGRAPH_API Step fast_instance_norm_step(const Preparation& node, const simd::NormalizeJob& job);

// reference::ByteSoftmax.
[[gnu::cold]] QGRAPH_API Step fast_byte_softmax_step(const Preparation& node,
                                                     const std::array<std::int32_t, 256>& exponentials);

[[gnu::cold]] QGRAPH_API Step fast_word_softmax_step(const Preparation& node, const reference::Int16Softmax& softmax);

// A plain function of whole rows along the last axis, on several threads. Each job is one row. Never empty.
[[gnu::cold]] QGRAPH_API Step row_step(const Preparation& node, const Mapping& mapping);

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/operators/fast_folds_impl.hpp"
#endif
