#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "qgraph/kernels/reference/convolution.hpp"
#include "qgraph/kernels/simd/folded_pixels.hpp"
#include "qgraph/ops/weighted.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/fast_layer.hpp"
#include "qgraph/runtime/operators/hybrid.hpp"
#include "qgraph/runtime/operators/layer.hpp"

namespace qgraph {
namespace detail {

// Makes a Pad before the node part of its window.
inline void absorb_padding(const Preparation& node, Window& window) {
  const std::optional<Border> border = node.absorb_border(0);
  if (!border) return;
  window.y.input = node.input(0).shape[1];
  window.x.input = node.input(0).shape[2];
  window.y.padding += border->top;
  window.x.padding += border->left;
}

template <class T, class Weight, class Bias>
Step prepare_fast_convolution(Preparation& node, const ConvolutionShape& shape, FilterLayout layout,
                              const LayerArithmetic<T>& arithmetic) {
  if (!simd::Convolution::can_run(shape, arithmetic)) return {};
  const bool packed = has_constant_weights(node, 1, 2);
  const simd::FoldedPixels folded{shape, simd::routines_for<T>(node.kernels())};
  const auto time = [&](const ConvolutionShape& tried) {
    return simd::Convolution{node.kernels(), tried, arithmetic, sizeof(Weight) == 2, 1}.nanoseconds();
  };
  const bool folds = packed && layout == FilterLayout::channels_first && folded.pixels() > 1 &&
                     simd::Convolution::can_run(folded.convolution(), arithmetic) &&
                     time(folded.convolution()) < time(shape);
  const auto layer = folds ? rewritten_layer<Weight, Bias>(node, {}, arithmetic, folded)
                           : std::make_shared<FastLayer<Weight, Bias, LayerArithmetic<T>>>(node, shape, arithmetic);
  const auto pack = [shape, layout, filter = node.in<Weight>(1), bias = node.in<Bias>(2)](auto& into) {
    into.pack(simd::FilterView<Weight>::of(filter.data(), shape, layout), bias.data());
  };
  if (layer->is_winograd()) node.name_kernel(text("winograd ", node.kernels()));
  if (packed && !folds) pack(*layer);
  if (packed) node.offer_rows(std::make_shared<const RowKernel>(layer->by_rows()));
  return [layer, pack, packed, input = PaddedInput{node, 0}, output = node.out<T>()] {
    if (!packed) pack(*layer);
    layer->run(input.data(), output.data());
  };
}

template <class In, class Out = In>
Step prepare_convolution(Preparation& node, const ConvolutionShape& shape, const LayerOperands& layer) {
  const FilterLayout layout = layer.channel_axis == 0 ? FilterLayout::channels_first : FilterLayout::channels_last;
  return with_layer_types<In>(node, layer, [&]<class Weight, class Bias>() -> Step {
    LayerArithmetic<Out> arithmetic = layer_arithmetic<Out>(node, layer);
    if constexpr (std::same_as<In, Out>) {
      Step fast = try_fast_path(node, fast_layer_name(shape), [&] {
        return prepare_fast_convolution<In, Weight, Bias>(node, shape, layout, arithmetic);
      });
      if (fast) return fast;
    }
    return [shape, layout, input = node.in<In>(0), filter = node.in<Weight>(1), bias = node.in<Bias>(2),
            output = node.out<Out>(), arithmetic = std::move(arithmetic)] {
      reference::convolution(shape, layout, arithmetic, input.data(), filter.data(), bias.data(), output.data());
    };
  });
}

}  // namespace detail

/// @cond
template <class Op>
requires WeightedOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    ConvolutionShape shape = shape_of(op, node);
    if constexpr (std::same_as<T, float>) {
      if (Op::is_hybrid(node.input(0), node.input(1))) return detail::prepare_hybrid(op, node, shape);
    }
    if constexpr (!std::same_as<Op, FullyConnected>) detail::absorb_padding(node, shape.window);
    LayerOperands layer{.channel_axis = Op::roles[1].channel_axis, .activation = op.activation};
    if constexpr (requires { op.quantized_bias_type; }) layer.quantized_bias_type = op.quantized_bias_type;
    const TargetRules& target = node.target();
    if constexpr (std::same_as<Op, FullyConnected>) {
      layer.per_layer_math = target.fully_connected_math;
      if constexpr (sizeof(T) == 1) {
        if (node.output().type == ElementType::int16)
          return detail::prepare_convolution<T, std::int16_t>(node, shape, layer);
      }
    } else {
      layer.per_layer_math = std::same_as<T, std::uint8_t> ? target.uint8_convolution_math : target.channel_math;
    }
    return detail::prepare_convolution<T>(node, shape, layer);
  }

 private:
  static ConvolutionShape shape_of(const Op& op, const Preparation& node) {
    const Shape& input = node.input(0).shape;
    const Shape& filter = node.input(1).shape;
    if constexpr (std::same_as<Op, FullyConnected>) {
      if (op.weights_format != 0) unsupported("shuffled weights are not supported");
      return {{.batches = Shape{input.elements() / filter[1]}[0]}, filter[1], filter[0]};
    } else if constexpr (std::same_as<Op, DepthwiseConv2D>) {
      return {window_of(op, node), input[3], filter[3], input[3]};
    } else {
      return {window_of(op, node), input[3], filter[0], input[3] / filter[3]};
    }
  }
};
/// @endcond

}  // namespace qgraph
