#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/kernels/layer_arithmetic.hpp"
#include "qgraph/ops/activation.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph {

/// Where a node keeps the operands of `activation(input · weights + bias)`, and the options that shape its arithmetic.
struct LayerOperands {
  int input = 0;
  int weights = 1;
  int bias = 2;
  int channel_axis = 0;
  Activation activation = Activation::none;
  ElementType quantized_bias_type = ElementType::float32;
  ScaleMath per_layer_math = ScaleMath::all_double;  ///< With one weight scale; with several, the target decides.
};

/// Throws unless weights have one scale, or one for each slice along `channel_axis`.
[[gnu::cold]] inline void check_weight_scales(const Value& weights, int channel_axis) {
  const Quantization& quantization = weights.quantization();
  if (quantization.details) unsupported("the quantization of ", weights, " is not plain scales and zero points");
  require(!quantization.per_channel() || (quantization.axis == weights.shape.resolve(channel_axis) &&
                                          std::cmp_equal(quantization.scales.size(), weights.shape[channel_axis])),
          weights, " must have one scale, or one for each slice along axis ", channel_axis);
}

namespace detail {

// Gives each output channel the zero point of its weights, and its multiplier.
[[gnu::noinline]] inline void list_channels(const Preparation& node, const LayerOperands& layer,
                                            std::vector<std::int32_t>& zeros, std::vector<Multiplier>& multipliers) {
  const float input = node.input(layer.input).affine().scale;
  const float output = node.output().affine().scale;
  const Value& weights = node.input(layer.weights);
  check_weight_scales(weights, layer.channel_axis);
  const ScaleMath math = weights.quantization().per_channel() ? node.target().channel_math : layer.per_layer_math;
  const auto channels = static_cast<std::size_t>(weights.shape[layer.channel_axis]);
  require(node.session().budget().allows(channels * sizeof(Multiplier)), weights, " passes the memory limit");
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const Affine weight = weights.channel_affine(channel);
    zeros.push_back(weight.zero_point);
    multipliers.push_back(Multiplier::of(scale_ratio(math, input, weight.scale, output)));
  }
}

}  // namespace detail

/// The arithmetic of a layer with outputs of type `Out`, as the target does it.
template <class Out>
LayerArithmetic<Out> layer_arithmetic(const Preparation& node, const LayerOperands& layer) {
  if constexpr (std::same_as<Out, float>) {
    return {activation_clamp<float>(layer.activation)};
  } else {
    const Value& input = node.input(layer.input);
    const ElementType sum_type = node.has_input(layer.bias) ? node.input(layer.bias).type : layer.quantized_bias_type;
    LayerArithmetic<Out> arithmetic{.input_zero = input.affine().zero_point,
                                    .wide = input.type == ElementType::int16 && sum_type != ElementType::int32};
    const Affine output = node.output().affine();
    arithmetic.output_zero = output.zero_point;
    arithmetic.clamp = activation_clamp<Out>(layer.activation, output, node.target());
    detail::list_channels(node, layer, arithmetic.weight_zeros, arithmetic.multipliers);
    return arithmetic;
  }
}

}  // namespace qgraph
