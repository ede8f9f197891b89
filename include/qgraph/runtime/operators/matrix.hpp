#pragma once

#include <cstdint>
#include <limits>

#include "qgraph/kernels/reference/convolution_3d.hpp"
#include "qgraph/kernels/reference/matmul.hpp"
#include "qgraph/kernels/reference/transpose_convolution.hpp"
#include "qgraph/ops/matrix.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/fast_matrix.hpp"
#include "qgraph/runtime/operators/float_matmul.hpp"
#include "qgraph/runtime/operators/hybrid.hpp"
#include "qgraph/runtime/operators/layer.hpp"

namespace qgraph {
namespace detail {

template <class Op>
TransposedShape transposed_shape(const Op& op, const Preparation& node) {
  const Shape& input = node.input(Op::key_operand).shape;
  const Shape& filter = node.input(1).shape;
  return {Op::window_of(op, input, filter, node.output().shape), filter[3], filter[0]};
}

template <class T>
Step prepare_transposed(Preparation& node, const TransposedShape& shape, const LayerOperands& layer) {
  if (node.output().shape.elements() == 0) return {};
  if constexpr (std::same_as<T, float>) {
    if (WeightedOperator::is_hybrid(node.input(layer.input), node.input(layer.weights))) {
      TransposedShape single = shape;
      single.window.batches = 1;
      return prepare_hybrid_batches(node, layer, shape.window.batches, true, [single](const auto&... operands) {
        reference::transpose_convolution(single, operands...);
      });
    }
  }
  return with_layer_types<T>(node, layer, [&]<class Weight, class Bias>() -> Step {
    LayerArithmetic<T> arithmetic = layer_arithmetic<T>(node, layer);
    Step fast = try_fast_path(node, "im2col",
                              [&] { return prepare_fast_transposed<T, Weight, Bias>(node, shape, layer, arithmetic); });
    if (fast) return fast;
    return [shape, input = node.in<T>(layer.input), filter = node.in<Weight>(layer.weights),
            bias = node.in<Bias>(layer.bias), output = node.out<T>(), arithmetic = std::move(arithmetic)] {
      reference::transpose_convolution(shape, arithmetic, input.data(), filter.data(), bias.data(), output.data());
    };
  });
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
    return [shape = reference::VolumeShape{op.slide(node, 0), window, filter_shape[3], filter_shape[4]},
            arithmetic = layer_arithmetic<T>(node, {.activation = op.activation}), input = node.in<T>(0),
            filter = node.in<T>(1), bias = node.in<T>(2), output = node.out<T>()] {
      reference::convolution_3d(shape, arithmetic, input.data(), filter.data(), bias.data(), output.data());
    };
  }
};

template <>
struct Kernel<Conv3DTranspose> {
  template <class T>
  static Step prepare(const Conv3DTranspose& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    const Shape& filter_shape = node.input(1).shape;
    const Window window{node.input(2).shape[0], op.slide(node, 1), op.slide(node, 2)};
    return [shape = reference::VolumeShape{op.slide(node, 0), window, filter_shape[4], filter_shape[3]},
            arithmetic = layer_arithmetic<T>(node, {.input = 2, .bias = 3, .activation = op.activation}),
            input = node.in<T>(2), filter = node.in<T>(1), bias = node.in<T>(3), output = node.out<T>()] {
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
      if (WeightedOperator::is_hybrid(node.input(0), node.input(1))) return prepare_hybrid(op, node, shape, layer);
      if (detail::UnpackedMatMul::suits(node, shape)) {
        if (Step fast = try_fast_path(node, "unpacked", [&] { return detail::UnpackedMatMul::step(node, shape); }))
          return fast;
      }
    } else if constexpr (std::same_as<T, std::int8_t>) {
      if (node.output().type == ElementType::int32) {
        return product<T, T, std::int32_t>(node, shape, reference::UnscaledArithmetic{});
      }
    } else if (node.input(1).type == ElementType::int8) {
      return product<T, std::int8_t, T>(node, shape, layer_arithmetic<T>(node, layer));
    }
    return product<T, T, T>(node, shape, layer_arithmetic<T>(node, layer));
  }

 private:
  static MatMulShape shape_of(const BatchMatMul& op, const Preparation& node) {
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

  template <class Left, class Right, class Out, class Arithmetic>
  static Step product(Preparation& node, const MatMulShape& shape, Arithmetic arithmetic) {
    if constexpr (std::same_as<Left, Out>) {
      Step fast = try_fast_path(node, "packed",
                                [&] { return detail::prepare_fast_matmul<Left, Right>(node, shape, arithmetic); });
      if (fast) return fast;
    }
    return
        [shape, arithmetic = std::move(arithmetic), left = node.in<Left>(0), right = node.in<Right>(1),
         output = node.out<Out>()] { reference::matmul(shape, arithmetic, left.data(), right.data(), output.data()); };
  }

  static Step prepare_hybrid(const BatchMatMul& op, Preparation& node, const MatMulShape& shape,
                             const LayerOperands& layer) {
    if (shape.batches.elements() == 1 && !op.adj_x) {
      const ConvolutionShape product{{.batches = shape.rows}, shape.depth, shape.columns};
      const FilterLayout layout = op.adj_y ? FilterLayout::channels_first : FilterLayout::channels_last;
      Step fast = try_fast_path(node, "packed", [&] {
        return detail::prepare_fast_hybrid(node, layer, product, layout, op.asymmetric_quantize_inputs);
      });
      if (fast) return fast;
    }
    return [shape, asymmetric = op.asymmetric_quantize_inputs, arithmetic = detail::hybrid_arithmetic(node, layer),
            left = node.in<float>(0), &right = node.input(1), output = node.out<float>(),
            row = node.allocate<std::int8_t>(shape.depth)]() mutable {
      reference::hybrid_matmul(shape, arithmetic, asymmetric, left.data(), detail::hybrid_values(right),
                               row.data<std::int8_t>(), output.data());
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
