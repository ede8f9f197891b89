#pragma once

#include <cmath>

#include "qgraph/kernels/reference/pooling.hpp"
#include "qgraph/ops/pooling.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"

namespace qgraph {
namespace detail {

template <class Op>
inline constexpr PoolKind pool_kind = PoolKind::average;
template <>
inline constexpr PoolKind pool_kind<MaxPool2D> = PoolKind::max;
template <>
inline constexpr PoolKind pool_kind<L2Pool2D> = PoolKind::l2;

template <class T>
PoolingParameters<T> pooling_parameters(const PoolOperator& op, const Preparation& node) {
  PoolingParameters<T> parameters{.window = op.window(node), .channels = node.input(0).shape[3]};
  if constexpr (QuantizedElement<T>) {
    const Affine input = node.input(0).affine();
    const Affine output = node.output().affine();
    parameters.clamp = activation_clamp<T>(op.activation, output, node.target());
    // luci-interpreter takes scales this close for equal.
    const bool equal = std::abs(input.scale - output.scale) <= 1e-6 && input.zero_point == output.zero_point;
    if (!equal && node.target().runtime == Runtime::one) parameters.rescale = {{input, output}};
  } else {
    parameters.clamp = activation_clamp<T>(op.activation);
  }
  return parameters;
}

// An average over whole images is a reduction, unless they are small.
template <class T>
Step fast_global_average(const Preparation& node, const PoolingParameters<T>& parameters) {
  const Window& window = parameters.window;
  const auto is_whole = [](const WindowAxis& axis) {
    return axis.output == 1 && axis.taps - axis.padding >= axis.input;
  };
  const std::int64_t taps = std::int64_t{window.y.input} * window.x.input;
  if (!is_whole(window.y) || !is_whole(window.x) || taps <= 64) return {};
  using Total = decltype(fold::SumOf<T>::start);
  const auto finish = [taps, clamp = parameters.clamp](Total total) { return reference::average(total, taps, clamp); };
  return fast_reduce_step(node, simd::Sought::sum, {window.batches, taps, parameters.channels},
                          {&vectorized_map<decltype(finish), Total>, finish});
}

template <PoolKind Kind, class T>
Step fast_pool(const Preparation& node, const PoolingParameters<T>& parameters) {
  if (Kind == PoolKind::l2 || parameters.rescale) return {};
  if constexpr (Kind == PoolKind::average) {
    if (Step fast = fast_global_average(node, parameters)) return fast;
  }
  return fast_pool_step(node, Kind == PoolKind::max ? simd::Sought::largest : simd::Sought::sum, parameters.window,
                        {static_cast<float>(parameters.clamp.low), static_cast<float>(parameters.clamp.high)});
}

}  // namespace detail

/// @cond
template <class Op>
requires PoolingOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    const PoolingParameters<T> parameters = detail::pooling_parameters<T>(op, node);
    if (node.output().shape.elements() == 0) return {};
    if (Step fast = detail::fast_pool<detail::pool_kind<Op>>(node, parameters)) return fast;
    return [parameters, input = node.in<T>(0), output = node.out<T>()] {
      reference::pool<detail::pool_kind<Op>>(parameters, input.data(), output.data());
    };
  }
};
/// @endcond

}  // namespace qgraph
