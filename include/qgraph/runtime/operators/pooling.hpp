#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/reference/pooling.hpp"
#include "qgraph/ops/pooling.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

template <class Op>
inline constexpr PoolKind pool_kind = PoolKind::average;
template <>
inline constexpr PoolKind pool_kind<MaxPool2D> = PoolKind::max;
template <>
inline constexpr PoolKind pool_kind<L2Pool2D> = PoolKind::l2;

// What a pool needs to know of its type.
struct PoolRoutines {
  void (*pool)(const PoolingParameters&, const std::byte*, std::byte*);
  MapRoutine average = nullptr;  // From sums to their means; null for other pools. Its constants are a PoolDivisor.
  simd::FlippedFold way{};       // Empty if there are no fast kernels.
};

struct PoolDivisor {
  std::int64_t taps;
  Clamp<float> clamp;
};

template <PoolKind Kind, class T>
void pool_elements(const PoolingParameters& parameters, const std::byte* input, std::byte* output) {
  reference::pool<Kind>(parameters, reinterpret_cast<const T*>(input), reinterpret_cast<T*>(output));
}

template <class T>
[[QGRAPH_VECTORIZE]] void average_sums(const MapJob& shared) {
  const MapJob job = shared;
  const auto [taps, bounds] = *static_cast<const PoolDivisor*>(job.constants);
  const Clamp<T> clamp{static_cast<T>(bounds.low), static_cast<T>(bounds.high)};
  for (std::int64_t at = 0; at < job.count; ++at)
    reinterpret_cast<T*>(job.output)[at] =
        reference::average(job.in<decltype(fold::SumOf<T>::start)>(0)[at], taps, clamp);
}

template <class T>
Clamp<float> stored_clamp(const PoolOperator& op, const Preparation& node) {
  if constexpr (QuantizedElement<T>) {
    const Clamp<T> clamp = activation_clamp<T>(op.activation, node.output().affine(), node.target());
    return {static_cast<float>(clamp.low), static_cast<float>(clamp.high)};
  } else {
    return activation_clamp<T>(op.activation);
  }
}

// An average over whole images is a reduction, unless they are small.
inline Step fast_global_average(const Preparation& node, const PoolingParameters& parameters,
                                const PoolRoutines& routines) {
  const Window& window = parameters.window;
  const auto is_whole = [](const WindowAxis& axis) {
    return axis.output == 1 && axis.taps - axis.padding >= axis.input;
  };
  const std::int64_t taps = std::int64_t{window.y.input} * window.x.input;
  if (routines.average == nullptr || !is_whole(window.y) || !is_whole(window.x) || taps <= 64) return {};
  return fast_reduce_step(node, routines.way, {window.batches, taps, parameters.channels},
                          {routines.average, PoolDivisor{taps, parameters.clamp}});
}

[[gnu::cold, gnu::noinline]] inline Step pool_step(const PoolOperator& op, const Preparation& node, Clamp<float> clamp,
                                                   const PoolRoutines& routines) {
  PoolingParameters parameters{.window = op.window(node), .channels = node.input(0).shape[3], .clamp = clamp};
  if (node.input(0).type != ElementType::float32) {
    const Affine input = node.input(0).affine();
    const Affine output = node.output().affine();
    // luci-interpreter takes scales this close for equal.
    const bool equal = std::abs(input.scale - output.scale) <= 1e-6 && input.zero_point == output.zero_point;
    if (!equal && node.target().runtime == Runtime::one) parameters.rescale = {{input, output}};
  }
  if (node.output().shape.elements() == 0) return {};
  if (routines.way.fold.pool != nullptr && !parameters.rescale) {
    if (Step fast = fast_global_average(node, parameters, routines)) return fast;
    if (Step fast = fast_pool_step(node, routines.way, routines.average != nullptr, parameters.window, clamp))
      return fast;
  }
  return [parameters, pool = routines.pool, &input = node.input(0), &output = node.output_slot()] {
    pool(parameters, input.data, output.writable());
  };
}

}  // namespace detail

/// @cond
template <class Op>
requires PoolingOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    constexpr PoolKind kind = detail::pool_kind<Op>;
    detail::PoolRoutines routines{&detail::pool_elements<kind, T>};
    if constexpr (kind == PoolKind::average) routines.average = &detail::average_sums<T>;
    if constexpr (kind != PoolKind::l2 && (QuantizedElement<T> || std::same_as<T, float>)) {
      constexpr auto sought = kind == PoolKind::max ? simd::Sought::largest : simd::Sought::sum;
      routines.way = simd::FlippedFold::of<T, sought>(node.kernels());
    }
    return detail::pool_step(op, node, detail::stored_clamp<T>(op, node), routines);
  }
};
/// @endcond

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
