#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "qgraph/kernels/simd/folded_pixels.hpp"
#include "qgraph/ops/weighted.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/fast_layer.hpp"
#include "qgraph/runtime/operators/hybrid.hpp"
#include "qgraph/runtime/operators/map_step.hpp"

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

// A layer that makes a few outputs of each input channel would leave most lanes empty. With each input repeated as
// often, it is a plain depthwise one.
inline Step repeated_inputs_step(const Preparation& node, ConvolutionShape shape,
                                 const std::shared_ptr<AnyLayer>& layer) {
  const std::int64_t copies = shape.group_outputs();
  const std::int64_t count = layer->input.shape.elements();
  const std::int64_t width = width_of(layer->input);
  shape.input_channels = shape.groups = shape.output_channels;
  std::optional<simd::Convolution> plan = layer->plan(node, shape);
  if (!plan) return {};
  auto fast =
      std::make_unique<FastLayer>(node, layer, std::move(*plan), static_cast<std::size_t>(count * copies * width));
  fast->pack_once();
  node.name_kernel(text(fast_layer_name(shape), " ", node.kernels()));
  return [=, fast = std::move(fast), spread = simd::spread_routine(node.kernels())] {
    spread(fast->layer().input.data, count, width, copies * width, fast->spare());
    fast->run(fast->spare(), fast->layer().output.writable());
  };
}

inline Step fast_convolution_step(const Preparation& node, const ConvolutionShape& shape,
                                  const std::shared_ptr<AnyLayer>& layer) {
  constexpr int fills_a_vector = 8;
  const bool multiplies_depth = shape.groups > 1 && shape.group_inputs() == 1 && !shape.is_depthwise();
  if (layer->is_constant && multiplies_depth && shape.group_outputs() > 0 && shape.group_outputs() < fills_a_vector)
    return repeated_inputs_step(node, shape, layer);
  std::optional<simd::Convolution> plain = layer->plan(node, shape);
  if (!plain) return {};
  const simd::FoldedPixels folded{shape, plain->product().routines()};
  const bool may_fold = layer->is_constant && layer->layout == FilterLayout::channels_first && folded.pixels() > 1;
  std::optional<simd::Convolution> wide = may_fold ? layer->plan(node, folded.convolution()) : std::nullopt;
  const bool folds = wide && wide->nanoseconds() < plain->nanoseconds();
  auto fast = std::make_unique<FastLayer>(node, layer, std::move(folds ? *wide : *plain));
  if (layer->is_constant) {
    folds ? fast->pack_as(folded) : fast->pack_once();
    node.offer_rows(std::make_shared<const RowKernel>(fast->by_rows()));
  }
  return [fast = std::move(fast), input = PaddedInput{node, 0}] {
    if (!fast->layer().is_constant) fast->pack();
    fast->run(input.data(), fast->layer().output.writable());
  };
}

template <class In, class Out = In>
Step prepare_convolution(const Preparation& node, const ConvolutionShape& shape, const LayerOperands& layer) {
  return with_layer_type<In, Out>(node, layer, [&]<class Typed>() {
    return layer_step(node, shape, fast_layer_name(shape), Typed::make(node, layer), &fast_convolution_step,
                      &Typed::convolve);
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
    const LayerOperands layer = operands_of(op, node);
    if constexpr (std::same_as<T, float>) {
      if (Op::is_hybrid(node.input(0), node.input(1)))
        return detail::prepare_hybrid(node, layer, shape, detail::quantizes_asymmetrically(op, node, shape));
    }
    if constexpr (!std::same_as<Op, FullyConnected>) {
      detail::absorb_padding(node, shape.window);
    } else if constexpr (sizeof(T) == 1) {
      if (node.output().type == ElementType::int16)
        return detail::prepare_convolution<T, std::int16_t>(node, shape, layer);
    }
    return detail::prepare_convolution<T>(node, shape, layer);
  }

 private:
  [[gnu::noinline]] static ConvolutionShape shape_of(const Op& op, const Preparation& node) {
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

  [[gnu::noinline]] static LayerOperands operands_of(const Op& op, const Preparation& node) {
    LayerOperands layer{.channel_axis = Op::roles[1].channel_axis, .activation = op.activation};
    if constexpr (requires { op.quantized_bias_type; }) layer.quantized_bias_type = op.quantized_bias_type;
    const TargetRules& target = node.target();
    const bool is_uint8 = node.input(0).type == ElementType::uint8;
    layer.per_layer_math = is_uint8 ? target.uint8_convolution_math : target.channel_math;
    if constexpr (std::same_as<Op, FullyConnected>) layer.per_layer_math = target.fully_connected_math;
    return layer;
  }
};
/// @endcond

}  // namespace qgraph
