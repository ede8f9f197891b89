#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/kernels/simd/transposed.hpp"
#include "qgraph/runtime/operators/fast_layer.hpp"
#include "qgraph/runtime/operators/layer.hpp"

namespace qgraph::detail {

template <class T, class Weight, class Bias>
Step prepare_fast_transposed(Preparation& node, const TransposedShape& shape, const LayerOperands& operands,
                             LayerArithmetic<T> arithmetic) {
  const auto phases = simd::TransposedPhases::of(shape);
  if (!phases || !has_constant_weights(node, operands.weights, operands.bias)) return {};
  const ConvolutionShape& convolution = phases->convolution();
  if (!simd::Convolution::can_run(convolution, arithmetic)) return {};
  const std::size_t phased_bytes =
      bytes_of(element_type_of<T>, convolution.window.output_pixels() * convolution.output_channels);
  return [phases = *phases,
          layer = rewritten_layer<Weight, Bias>(node, operands, std::move(arithmetic), *phases, phased_bytes),
          input = PaddedInput{node, operands.input}, output = node.out<T>()] {
    layer->run(input.data(), layer->template spare<T>());
    phases.spread(layer->template spare<T>(), output.data());
  };
}

// Each product is a fully connected layer, whose weights are packed again whenever they are another matrix.
template <class T, class Right>
Step prepare_fast_matmul(Preparation& node, const MatMulShape& shape, const LayerArithmetic<T>& arithmetic) {
  const ConvolutionShape product{{.batches = shape.rows}, shape.depth, shape.columns};
  if (!simd::Convolution::can_run(product, arithmetic)) return {};
  const std::size_t transposed_bytes =
      shape.left_transposed ? bytes_of(element_type_of<T>, std::int64_t{shape.rows} * shape.depth) : 0;
  return [shape, layer = FastLayer<Right, T, LayerArithmetic<T>>{node, product, arithmetic, transposed_bytes},
          left = PaddedInput{node, 0}, right = node.in<Right>(1), output = node.out<T>(),
          constant = node.is_constant(1), packed = std::int64_t{-1}]() mutable {
    if (!constant) packed = -1;
    for (std::int64_t batch = 0; batch < shape.batches.elements(); ++batch) {
      if (const std::int64_t offset = shape.right_offset(batch); std::exchange(packed, offset) != offset) {
        layer.pack({right.data() + offset, shape.right_transposed ? shape.depth : 1,
                    shape.right_transposed ? 1 : shape.columns},
                   nullptr);
      }
      const T* rows = left.template data<T>() + shape.left_offset(batch);
      if (shape.left_transposed) {
        T* to = layer.template spare<T>();
        for (std::int64_t row = 0; row < shape.rows; ++row) {
          for (std::int64_t at = 0; at < shape.depth; ++at) *to++ = rows[at * shape.rows + row];
        }
        rows = layer.template spare<T>();
      }
      layer.run(rows, output.data() + batch * shape.rows * shape.columns);
    }
  };
}

}  // namespace qgraph::detail
