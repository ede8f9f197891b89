#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/kernels/reference/normalization.hpp"
#include "qgraph/kernels/reference/softmax.hpp"
#include "qgraph/ops/normalization.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"

namespace qgraph {
namespace detail {

// The Step that applies `function` to each row along the last axis.
template <class In, class Out = In, class Function>
Step row_step(const Preparation& node, Function function) {
  node.output().expect(TypeSet{element_type_of<Out>});
  return row_step(node, Mapping{&reference::map_row<Function, In, Out>, function});
}

template <class T>
reference::RealValues<T> real_values(const Operands& node) {
  if constexpr (QuantizedElement<T>) {
    return {node.input(0).affine(), node.output().affine()};
  } else {
    return {};
  }
}

// A Step's handle on the gamma or beta of a normalization, which may be omitted.
template <class T>
class LearnedOperand {
 public:
  LearnedOperand(const Preparation& node, int position) : values_{node.in<T>(position)} {
    if (!QuantizedElement<T> || !values_) return;
    const Value& value = node.input(position);
    affines_ = channel_affines(value);
    require(affines_.size() == 1 || std::cmp_equal(affines_.size(), value.shape.elements()), value,
            " must have one scale, or one for each value");
  }

  [[nodiscard]] reference::ChannelValues<T> get() const {
    return {{values_.data(), static_cast<std::size_t>(values_.size())}, affines_};
  }

 private:
  Operand<const T> values_;
  std::vector<Affine> affines_{Affine{}};
};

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
      node.output().expect(TypeSet{element_type_of<Out>});
      if (Step fast = detail::fast_byte_softmax_step(node, exponentials.table)) return fast;
      return detail::row_step<In, Out>(node, reference::ByteSoftmax<In, Out>{exponentials});
    } else {
      using reference::Int16Softmax;
      const Int16Softmax softmax = node.target().runtime == Runtime::micro
                                       ? Int16Softmax::of<float>(double{scale} * op.beta)
                                       : Int16Softmax::of<double>(scale * op.beta);
      node.output().expect(types::s16);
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
  template <class T>
  static Step prepare(const LocalResponseNormalization& op, Preparation& node) {
    const auto radius = static_cast<std::size_t>(op.radius);
    return detail::row_step<T>(
        node, reference::LocalResponse<T>{detail::real_values<T>(node), radius, op.bias, op.alpha, op.beta});
  }
};

template <class Op>
requires TypeList<InstanceNorm, RmsNorm>::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    Clamp<float> clamp;
    int channel_axis = -1;
    if constexpr (std::same_as<Op, InstanceNorm>) {
      clamp = activation_clamp<float>(op.activation);
      channel_axis = Op::channel_axis(node.input(0));
    }
    if constexpr (std::same_as<T, float>) {
      const simd::NormalizeJob job{.factor = 1 / static_cast<float>(std::max(node.input(0).shape[-1], 1)),
                                   .epsilon = op.epsilon,
                                   .clamp = clamp};
      Step fast = channel_axis == 3 ? detail::fast_instance_norm_step(node, job) : Step{};
      if (std::same_as<Op, RmsNorm> && node.has_input(1))
        fast = detail::fast_normalize_step(node, &simd::FoldRoutines::divide_by_root, job);
      if (fast) return fast;
    }
    return [=, real = detail::real_values<T>(node), gamma = detail::LearnedOperand<T>{node, 1},
            beta = detail::LearnedOperand<T>{node, 2}, input = node.in<T>(0), output = node.out<T>()] {
      if constexpr (std::same_as<Op, InstanceNorm>) {
        const reference::InstanceNormalization<T> normalize{real, gamma.get(), beta.get(), op.epsilon, clamp};
        normalize(input.shape(), channel_axis, input.data(), output.data());
      } else {
        const reference::RmsNormalization<T> normalize{real, gamma.get(), beta.get(), op.epsilon};
        reference::for_each_row(normalize, input.view(), output.data());
      }
    };
  }
};
/// @endcond

}  // namespace qgraph
