#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

#include "qgraph/kernels/reference/convolution_3d.hpp"
#include "qgraph/ops/matrix.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/fast_matrix.hpp"
#include "qgraph/runtime/operators/float_matmul.hpp"
#include "qgraph/runtime/operators/hybrid.hpp"

namespace qgraph {
namespace detail {

// Its window is that of a TransposedShape.
template <class Op>
[[gnu::noinline]] ConvolutionShape transposed_shape(const Op& op, const Preparation& node) {
  const Shape& input = node.input(Op::key_operand).shape;
  const Shape& filter = node.input(1).shape;
  return {Op::window_of(op, input, filter, node.output().shape), filter[3], filter[0]};
}

template <class T>
Step prepare_transposed(const Preparation& node, const ConvolutionShape& shape, const LayerOperands& layer) {
  if (node.output().shape.elements() == 0) return {};
  if constexpr (std::same_as<T, float>) {
    if (WeightedOperator::is_hybrid(node.input(layer.input), node.input(layer.weights)))
      return hybrid_batches_step(node, hybrid_layer(node, layer), shape, true, &HybridLayer::convolve_transposed);
  }
  return with_layer_type<T>(node, layer, [&]<class Typed>() {
    return layer_step(node, shape, "im2col", Typed::make(node, layer), &fast_transposed_step,
                      &Typed::convolve_transposed);
  });
}

template <class Typed>
Step matmul_step(const Preparation& node, const MatMulShape& shape, const LayerOperands& layer) {
  return layer_step(node, shape, "packed", Typed::make(node, layer), &fast_matmul_step, &Typed::multiply);
}

}  // namespace detail

/// @cond
template <>
struct Kernel<TransposeConv> {
  template <class T>
  static Step prepare(const TransposeConv& op, Preparation& node) {
    const ScaleMath math = std::same_as<T, std::uint8_t> ? ScaleMath::float_product : node.target().channel_math;
    return detail::prepare_transposed<T>(node, detail::transposed_shape(op, node),
                                         {.input = 2,
                                          .bias = 3,
                                          .activation = op.activation,
                                          .quantized_bias_type = op.quantized_bias_type,
                                          .per_layer_math = math});
  }
};

template <>
struct Kernel<Convolution2DTransposeBias> {
  template <class T>
  static Step prepare(const Convolution2DTransposeBias& op, Preparation& node) {
    return detail::prepare_transposed<T>(node, detail::transposed_shape(op, node), {});
  }
};

template <>
struct Kernel<Conv3D> {
  template <class T>
  static Step prepare(const Conv3D& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    const Shape& filter_shape = node.input(1).shape;
    const Window window{node.input(0).shape[0], op.slide(node, 1), op.slide(node, 2)};
    using Layer = detail::TypedLayer<T, T, T, T>;
    return detail::layer_step(node, reference::VolumeShape{op.slide(node, 0), window, filter_shape[3], filter_shape[4]},
                              "im2col", Layer::make(node, {.channel_axis = 4, .activation = op.activation}),
                              &detail::fast_volume_step, &Layer::convolve_volumes);
  }
};

template <>
struct Kernel<Conv3DTranspose> {
  template <class T>
  static Step prepare(const Conv3DTranspose& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    const Shape& filter_shape = node.input(1).shape;
    const Window window{node.input(2).shape[0], op.slide(node, 1), op.slide(node, 2)};
    const reference::VolumeShape shape{op.slide(node, 0), window, filter_shape[4], filter_shape[3]};
    const auto arithmetic = layer_arithmetic<T>(node, {.input = 2, .bias = 3, .activation = op.activation});
    if (Step fast =
            try_fast_path(node, "packed", [&] { return detail::fast_spread_volumes_step(node, shape, arithmetic); }))
      return fast;
    return [shape, arithmetic, input = node.in<T>(2), filter = node.in<T>(1), bias = node.in<T>(3),
            output = node.out<T>()] {
      reference::transpose_convolution_3d(shape, arithmetic, input.data(), filter.data(), bias.data(), output.data());
    };
  }
};

template <>
struct Kernel<BatchMatMul> {
  template <class T>
  static Step prepare(const BatchMatMul& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    const MatMulShape shape = shape_of(op, node);
    const LayerOperands layer{.channel_axis = op.adj_y ? -2 : -1, .per_layer_math = node.target().fully_connected_math};
    if constexpr (std::same_as<T, float>) {
      if (WeightedOperator::is_hybrid(node.input(0), node.input(1))) return hybrid(op, node, shape, layer);
      if (detail::UnpackedMatMul::suits(node, shape)) {
        if (Step fast = try_fast_path(node, "unpacked", [&] { return detail::UnpackedMatMul::step(node, shape); }))
          return fast;
      }
    } else if constexpr (std::same_as<T, std::int8_t>) {
      if (node.output().type == ElementType::int32) {
        using Unscaled = detail::TypedLayer<T, T, std::int32_t, std::int32_t, reference::UnscaledArithmetic>;
        return detail::matmul_step<Unscaled>(node, shape, layer);
      }
    } else if (node.input(1).type == ElementType::int8) {
      return detail::matmul_step<detail::TypedLayer<T, std::int8_t, std::int64_t, T>>(node, shape, layer);
    }
    // There is no bias. It has the type of a convolution's, so that both share their code.
    using Bias = std::conditional_t<sizeof(T) == 4, T, std::conditional_t<sizeof(T) == 2, std::int64_t, std::int32_t>>;
    return detail::matmul_step<detail::TypedLayer<T, T, Bias, T>>(node, shape, layer);
  }

 private:
  [[gnu::noinline]] static MatMulShape shape_of(const BatchMatMul& op, const Preparation& node) {
    MatMulShape shape{.left_batches = BatchMatMul::batches_of(node.input(0)),
                      .right_batches = BatchMatMul::batches_of(node.input(1)),
                      .batches = BatchMatMul::batches_of(node.output()),
                      .rows = node.output().shape[-2],
                      .depth = node.input(0).shape[op.adj_x ? -2 : -1],
                      .columns = node.output().shape[-1],
                      .left_transposed = op.adj_x,
                      .right_transposed = op.adj_y};
    // All rows that meet the same matrix are one product.
    const std::int64_t all_rows = shape.batches.elements() * shape.rows;
    if (shape.right_batches.elements() == 1 && !op.adj_x && all_rows <= std::numeric_limits<int>::max()) {
      shape.rows = static_cast<int>(all_rows);
      shape.left_batches = shape.right_batches = shape.batches = {};
    }
    return shape;
  }

  static Step hybrid(const BatchMatMul& op, const Preparation& node, const MatMulShape& shape,
                     const LayerOperands& operands) {
    const std::shared_ptr<detail::HybridLayer> layer = detail::hybrid_layer(node, operands);
    const bool asymmetric = op.asymmetric_quantize_inputs;
    if (shape.batches.elements() == 1 && !op.adj_x) {
      const auto prepare_fast = [&] { return fast_hybrid_step(node, layer, detail::as_layer(shape), asymmetric); };
      if (Step fast = try_fast_path(node, "packed", prepare_fast)) return fast;
    }
    return [shape, asymmetric, layer, row = node.allocate<std::int8_t>(shape.depth)] {
      const detail::LayerData data = layer->data();
      reference::hybrid_matmul(shape, layer->arithmetic, asymmetric, reinterpret_cast<const float*>(data.input),
                               reinterpret_cast<const std::int8_t*>(data.weights), row.data<std::int8_t>(),
                               reinterpret_cast<float*>(data.output));
    };
  }
};

template <>
struct Kernel<BatchMatMulV2> {
  template <class T>
  static Step prepare(const BatchMatMulV2& op, Preparation& node) {
    return Kernel<BatchMatMul>::prepare<T>(op.builtin, node);
  }
};
/// @endcond

}  // namespace qgraph
