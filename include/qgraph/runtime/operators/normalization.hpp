#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "qgraph/kernels/reference/normalization.hpp"
#include "qgraph/kernels/reference/softmax.hpp"
#include "qgraph/ops/normalization.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"
#include "qgraph/runtime/operators/real_operands.hpp"

namespace qgraph {
namespace detail {

// The Step that applies `function` to each row along the last axis.
template <class In, class Out = In, class Function>
Step row_step(const Preparation& node, Function function) {
  return row_step(node, Mapping{&reference::map_row<Function, In, Out>, function});
}

// The gamma or beta of a normalization, which may be omitted.
[[gnu::cold]] inline RealInput learned_input(const Preparation& node, int position) {
  if (node.has_input(position) && node.input(position).type != ElementType::float32) {
    const Value& value = node.input(position);
    const std::size_t scales = channel_affines(value).size();
    require(scales == 1 || std::cmp_equal(scales, value.shape.elements()), value,
            " must have one scale, or one for each value");
  }
  return {node, position};
}

// An InstanceNorm along `channel_axis` or, if that is -1, an RmsNorm.
[[gnu::cold]] inline Step learned_step(const Preparation& node, float epsilon, Clamp<float> clamp, int channel_axis) {
  const Shape& shape = node.input(0).shape;
  if (node.input(0).type == ElementType::float32) {
    const simd::NormalizeJob job{
        .factor = 1 / static_cast<float>(std::max(shape[-1], 1)), .epsilon = epsilon, .clamp = clamp};
    Step fast = channel_axis == 3 ? fast_instance_norm_step(node, job) : Step{};
    if (channel_axis == -1 && node.has_input(1))
      fast = fast_normalize_step(node, &simd::FoldRoutines::divide_by_root, job);
    if (fast) return fast;
  }
  return in_floats(
      node, [=, gamma = learned_input(node, 1), beta = learned_input(node, 2)](const float* input, float* output) {
        if (channel_axis == -1) {
          reference::for_each_row(reference::RmsNormalization{{gamma.read()}, {beta.read()}, epsilon},
                                  View<const float>{input, shape}, output);
        } else {
          reference::InstanceNormalization{{gamma.read()}, {beta.read()}, epsilon, clamp}(shape, channel_axis, input,
                                                                                          output);
        }
      });
}

}  // namespace detail

/// @cond
template <>
struct Kernel<Softmax> {
  template <class T>
  static Step prepare(const Softmax& op, Preparation& node) {
    if constexpr (std::same_as<T, float>) {
      if (Step fast = detail::fast_normalize_step(node, &simd::FoldRoutines::softmax, {.factor = op.beta})) return fast;
      return detail::row_step<T>(node, reference::FloatSoftmax{op.beta});
    } else {
      require(std::isfinite(op.beta) && op.beta >= 0, "a quantized Softmax cannot have a beta of ", op.beta);
      return node.output().type == ElementType::int16 ? quantized<T, std::int16_t>(op, node)
                                                      : quantized<T, T>(op, node);
    }
  }

 private:
  template <class In, class Out>
  static Step quantized(const Softmax& op, const Preparation& node) {
    const float scale = node.input(0).affine().scale;
    if (node.target().float_softmax) {
      const reference::FloatExponentials exponentials{scale * op.beta};
      return detail::row_step<In, Out>(node, reference::SoftmaxInFloat<In, Out>{exponentials, node.output().affine()});
    }
    // LiteRT runs uint8 and widening nodes whatever their output declares.
    if constexpr (std::same_as<In, Out> && std::signed_integral<In>) {
      detail::expect_fixed_output<Softmax>(node);
    }
    if constexpr (sizeof(In) == 1) {
      const reference::ByteExponentials exponentials{static_cast<double>(scale) * op.beta};
      if (Step fast = detail::fast_byte_softmax_step(node, exponentials.table)) return fast;
      return detail::row_step<In, Out>(node, reference::ByteSoftmax<In, Out>{exponentials});
    } else {
      using reference::Int16Softmax;
      const Int16Softmax softmax = node.target().runtime == Runtime::micro
                                       ? Int16Softmax::of<float>(double{scale} * op.beta)
                                       : Int16Softmax::of<double>(scale * op.beta);
      if (Step fast = detail::fast_word_softmax_step(node, softmax)) return fast;
      return detail::row_step<In>(node, softmax);
    }
  }
};

template <>
struct Kernel<LogSoftmax> {
  template <class T>
  static Step prepare(const LogSoftmax& /*op*/, Preparation& node) {
    if constexpr (std::same_as<T, float>) {
      if (Step fast = detail::fast_normalize_step(node, &simd::FoldRoutines::log_softmax, {})) return fast;
      return detail::row_step<T>(node, reference::log_softmax);
    } else {
      const float scale = node.input(0).affine().scale;
      if (node.target().float_softmax) {
        return detail::row_step<T>(
            node, reference::LogSoftmaxInFloat<T>{reference::FloatExponentials{scale}, node.output().affine()});
      }
      detail::expect_fixed_output<LogSoftmax>(node);
      return detail::row_step<T>(node, reference::ByteLogSoftmax<T>{reference::ByteExponentials{scale}});
    }
  }
};

template <>
struct Kernel<L2Normalization> {
  template <class T>
  static Step prepare(const L2Normalization& op, Preparation& node) {
    if (op.activation != Activation::none) unsupported("a fused activation is not supported here");
    if constexpr (std::same_as<T, float>) {
      if (Step fast = detail::fast_normalize_step(node, &simd::FoldRoutines::divide_by_root, {.least = 1e-6F}))
        return fast;
      return detail::row_step<T>(node, reference::l2_normalize);
    } else {
      detail::expect_fixed_output<L2Normalization>(node);
      return detail::row_step<T>(node, reference::ByteL2Normalization<T>{node.input(0).affine().zero_point});
    }
  }
};

template <>
struct Kernel<LocalResponseNormalization> {
  static Step prepare(const LocalResponseNormalization& op, Preparation& node) {
    const reference::LocalResponse response{static_cast<std::size_t>(op.radius), op.bias, op.alpha, op.beta};
    if (node.input(0).type == ElementType::float32) return detail::row_step<float>(node, response);
    return detail::in_floats(node, [response, shape = node.input(0).shape](const float* input, float* output) {
      reference::for_each_row(response, View<const float>{input, shape}, output);
    });
  }
};

template <>
struct Kernel<InstanceNorm> {
  static Step prepare(const InstanceNorm& op, Preparation& node) {
    return detail::learned_step(node, op.epsilon, activation_clamp<float>(op.activation),
                                InstanceNorm::channel_axis(node.input(0)));
  }
};

template <>
struct Kernel<RmsNorm> {
  static Step prepare(const RmsNorm& op, Preparation& node) { return detail::learned_step(node, op.epsilon, {}, -1); }
};
/// @endcond

}  // namespace qgraph
