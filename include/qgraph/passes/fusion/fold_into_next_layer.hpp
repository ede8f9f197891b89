#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/passes/fusion/parameters.hpp"

namespace qgraph {
namespace detail::rewrite {

template <class Op>
concept LinearLayer = OneOf<Op, Conv2D, DepthwiseConv2D, FullyConnected, TransposeConv>;

// Whether every weight meets an element of the input, and none a zero of the border.
inline bool reads_no_border(const Layer& layer, const Shape& filter) {
  if (layer.kind.code == FullyConnected::code) return true;
  if (layer.kind.code == TransposeConv::code) return false;
  const Operation& operation = layer.node->operation;
  const Padding padding =
      operation.is<Conv2D>() ? operation.as<Conv2D>().padding : operation.as<DepthwiseConv2D>().padding;
  return padding == Padding::valid || filter.elements(1, 3) == 1;
}

// Has `parameters` apply `lines` to the layer's input first; false if they cannot.
inline bool absorb_input(Parameters& parameters, const Layer& layer, const Lines& lines) {
  if (!parameters.knows_all() || (lines.shifts() && !reads_no_border(layer, parameters.shape()))) return false;
  const std::size_t outputs = parameters.channels();
  const auto depth = static_cast<std::size_t>(layer.kind.code == DepthwiseConv2D::code ? 1 : parameters.shape()[-1]);
  // A convolution may have groups of channels, and a row of a FullyConnected may span several pixels.
  const bool spans = layer.kind.code == FullyConnected::code || lines.size() == 1;
  const std::size_t groups = spans ? 1 : lines.size() / depth;
  if (spans ? depth % lines.size() != 0 : groups * depth != lines.size() || outputs % groups != 0) return false;

  // A shift alone leaves the weights as they are, so they may be shared.
  std::vector<float> weights = parameters.old_weights();
  std::vector<double> shifts(outputs);
  for (std::size_t at = 0, run = parameters.run(); at < weights.size(); ++at) {
    const std::size_t output = at / run % outputs;
    const Line line = lines[(output / (outputs / groups) * depth + at % depth) % lines.size()];
    shifts[output] += weights[at] * line.shift;
    weights[at] = static_cast<float>(weights[at] * line.scale);
  }
  if (lines.scales()) parameters.weights() = std::move(weights);
  for (std::size_t at = 0; at < outputs; ++at) parameters.bias()[at] += static_cast<float>(shifts[at]);
  return true;
}

inline void fold_into_next_layer(Rewriter& rewriter, bool only_factor) {
  const std::optional<Layer> layer = Layer::of(&rewriter.node());
  if (!layer || !rewriter.has_one_use(layer->input())) return;
  const std::optional<AffineStep> step = AffineStep::of(rewriter, plain_writer(rewriter, layer->input()));
  const std::optional<Lines> lines = step ? step->along(-1) : std::nullopt;
  if (!lines || (only_factor && (lines->shifts() || !step->uniform()))) return;
  Parameters parameters{rewriter, *layer};
  const std::int64_t freed = step->constant.own_bytes();
  if (lines->scales() && !parameters.has_room_for_weights(freed)) return;
  if (!absorb_input(parameters, *layer, *lines) || parameters.grows_file(freed)) return;
  std::vector<TensorId> inputs = parameters.add_to(rewriter);
  if (inputs.empty()) return;
  inputs[layer->kind.input] = step->data;
  rewriter.replace(layer->node->operation, std::move(inputs));
}

}  // namespace detail::rewrite

/// Folds a Mul or Div by one number into the weights of the layer after it.
struct FoldFactorIntoNextLayer {
  static constexpr std::string_view name = "fold_factor_into_next_layer";

  template <detail::rewrite::LinearLayer Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fold_into_next_layer(rewriter, true);
  }
};

/// Folds a Mul, Div, Add or Sub with a constant for each channel into the layer after it. That layer then reads values
/// that are no longer normalized, which may quantize worse.
struct FoldIntoNextLayer {
  static constexpr std::string_view name = "fold_into_next_layer";
  static constexpr auto aliases =
      std::to_array<std::string_view>({"fuse_add_to_fullyconnected_bias", "fuse_mul_to_fullyconnected_weights"});
  static constexpr bool is_default = false;

  template <detail::rewrite::LinearLayer Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fold_into_next_layer(rewriter, false);
  }
};

}  // namespace qgraph
