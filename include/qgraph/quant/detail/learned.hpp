#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/request.hpp"
#include "qgraph/quant/detail/weight_statistics.hpp"

// What a model learned in training with fake quantization.
namespace qgraph::detail {

// The grid that a FakeQuant, or a Quantize and Dequantize pair, rounds `input` to.
struct LearnedGrid {
  TensorId input;
  ElementType type;
  Quantization parameters;
  Clamp<std::int64_t> steps;

  // `id` is the FakeQuant or the Dequantize.
  static std::optional<LearnedGrid> of(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    const auto is_unary = [](const Node& any) {
      return any.inputs.size() == 1 && any.inputs[0] && any.outputs.size() == 1;
    };
    if (!is_unary(node) || !is_float(graph, node.outputs[0])) return std::nullopt;
    if (node.operation.is<FakeQuant>() && is_float(graph, node.inputs[0]))
      return of(node.operation.as<FakeQuant>(), node.inputs[0]);
    if (!node.operation.is<Dequantize>() || !graph.producer(node.inputs[0])) return std::nullopt;
    const Node& first = graph.node(graph.producer(node.inputs[0]));
    const Tensor& stored = graph.tensor(node.inputs[0]);
    const std::vector<float>& scales = stored.quantization.scales;
    const auto is_usable = [](float scale) { return std::isfinite(scale) && scale > 0; };
    if (!first.operation.is<QuantizeOp>() || !is_unary(first) || !is_float(graph, first.inputs[0]) ||
        !types::quantized.contains(stored.type) || scales.empty() ||
        scales.size() != stored.quantization.zero_points.size() || !all_of(scales, is_usable)) {
      return std::nullopt;
    }
    return LearnedGrid{first.inputs[0], stored.type, stored.quantization, stored_range(stored.type)};
  }

  static std::optional<LearnedGrid> of(const FakeQuant& op, TensorId input) {
    if (op.num_bits < 2 || op.num_bits > 16 || !(op.min < op.max) || !std::isfinite(op.max - op.min))
      return std::nullopt;
    const float lowest = op.narrow_range ? 1 : 0;
    const float highest = std::ldexp(1.0F, op.num_bits) - 1;
    const float scale = (op.max - op.min) / (highest - lowest);
    if (!std::isnormal(scale)) return std::nullopt;
    const ElementType type = op.num_bits > 8 ? ElementType::int16 : ElementType::uint8;
    const auto offset = static_cast<std::int32_t>(stored_range(type).low);
    const std::int32_t zero = round_to_int(Clamp<float>{lowest, highest}(lowest - op.min / scale));
    return LearnedGrid{input,
                       type,
                       Quantization::of({scale, zero + offset}),
                       {round_to_int(lowest) + offset, round_to_int(highest) + offset}};
  }

  [[nodiscard]] Interval range(std::size_t channel = 0) const {
    const Affine affine = parameters.channel(channel);
    return {affine.dequantize(steps.low), affine.dequantize(steps.high)};
  }

  // An activation keeps the very parameters if they fill their type, and otherwise the range.
  [[nodiscard]] Pin pin() const {
    const bool fills_type = steps.high == stored_range(type).high;
    return fills_type ? Pin{range(), parameters.channel(0), type} : Pin{range()};
  }

  [[nodiscard]] Array rounded(const Array& real) const {
    std::vector<float> values = real.bytes.to_vector<float>();
    for_each_element(real.shape, parameters.scales.size(), parameters.axis, [&](std::size_t channel, std::size_t at) {
      const Affine affine = parameters.channel(channel);
      values[at] = affine.dequantize(steps(std::int64_t{round_to_int(values[at] / affine.scale)} + affine.zero_point));
    });
    return Array::of(real.shape, std::move(values));
  }
};

// Training may leave it to a learned range to clip, in place of a ReLU. A scheme's own range may be wider.
inline bool clips_alike(const LearnedGrid& grid, const SchemeInfo& scheme, Interval unclipped) {
  const Interval learned = grid.range();
  const Interval kept = representable(activation_affine(learned, scheme.activation, scheme.symmetric_activations),
                                      scheme.activation, scheme.symmetric_activations);
  if (unclipped.empty()) unclipped = kept;
  const float slack = 1.5F * grid.parameters.scales[0];
  return std::max(unclipped.min, kept.min) >= learned.min - slack &&
         std::min(unclipped.max, kept.max) <= learned.max + slack;
}

// Whether a node only marks its float output as having learned parameters. It becomes a Quantize, if one is needed.
inline bool is_marker(const Graph& graph, const Node& node) {
  return node.operation.is<QuantizeOp>() && node.inputs.size() == 1 && is_float(graph, node.inputs[0]) &&
         node.outputs.size() == 1 && is_float(graph, node.outputs[0]);
}

// Rounds the constants that are fake-quantized, and has markers take the place of the other such nodes.
inline void adopt_learned_ranges(Graph& graph, Request& request) {
  for (const NodeId id : graph.nodes()) {
    const std::optional<LearnedGrid> grid = LearnedGrid::of(graph, id);
    if (!grid) continue;
    const TensorId output = graph.node(id).outputs[0];
    if (const Tensor* constant = constant_behind(graph, grid->input)) {
      const Quantization& parameters = grid->parameters;
      const bool fits =
          !parameters.per_channel() || (parameters.axis >= 0 && parameters.axis < constant->shape.rank() &&
                                        std::cmp_equal(constant->shape[parameters.axis], parameters.scales.size()));
      if (!fits) continue;
      const Array values = grid->rounded(real_values(*constant));
      graph.remove_node(id);
      graph.tensor(output).shape = values.shape;
      graph.tensor(output).data = values.bytes;
      graph.tensor(output).quantization = parameters;
    } else if (!grid->parameters.per_channel()) {
      request.pins[output] = grid->pin();
      if (!clips_alike(*grid, request.scheme, request.ranges[grid->input.index()])) continue;
      const TensorId between = graph.node(id).inputs[0];
      graph.operation(id) = Operation::of(QuantizeOp{});
      graph.set_input({id, 0}, grid->input);
      if (graph.consumers(between).empty() && !is_among(between, graph.outputs))
        graph.remove_node(graph.producer(between));
    }
  }
}

// The parameters that a constant came with, if they store it exactly in `type`: weights keep those.
inline std::optional<Quantization> exact_parameters(const Tensor& constant, const Array& real,
                                                    const WeightStatistics& statistics, ElementType type,
                                                    bool symmetric) {
  const Quantization& given = constant.quantization;
  const std::size_t count = given.scales.size();
  if (count == 0 || (count > 1 && (count != statistics.ranges.size() || given.axis != statistics.axis)))
    return std::nullopt;
  const Clamp<std::int64_t> stored = stored_range(type, symmetric);
  Quantization kept{.scales = given.scales, .axis = count > 1 ? given.axis : 0};
  for (std::size_t channel = 0; channel < count; ++channel) {
    const Affine affine = given.channel(channel);
    if (!std::isnormal(affine.scale) || affine.scale < 0) return std::nullopt;
    Interval range = count > 1 ? statistics.ranges[channel] : statistics.range();
    range.include(0.0F);
    const Clamp<std::int64_t> zeros{stored.low - round_to_int(range.min / affine.scale),
                                    stored.high - round_to_int(range.max / affine.scale)};
    if (zeros.low > zeros.high || (symmetric && zeros(0) != 0)) return std::nullopt;
    kept.zero_points.push_back(symmetric ? 0 : zeros(affine.zero_point));
  }
  const float* values = real.view<float>().data();
  bool on_grid = true;
  for_each_element(real.shape, count, kept.axis, [&](std::size_t channel, std::size_t at) {
    const float steps = values[at] / kept.scales[channel];
    on_grid = on_grid && std::abs(steps - std::round(steps)) < 0.02F;
  });
  return on_grid ? std::optional{std::move(kept)} : std::nullopt;
}

}  // namespace qgraph::detail
