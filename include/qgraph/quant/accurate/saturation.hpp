#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "qgraph/ops/all.hpp"
#include "qgraph/quant/accurate/job.hpp"
#include "qgraph/quant/ranges.hpp"

namespace qgraph::detail::accurate {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr Interval unbounded{-infinity, infinity};

// The bounds to which a node clamps its result.
inline Interval clamp_of(const Node& node) {
  const Activation fused = activation_of(node);
  if (node.operation.is<Relu>() || fused == Activation::relu) return {0, infinity};
  if (node.operation.is<Relu6>() || fused == Activation::relu6) return {0, 6};
  if (node.operation.is<ReluN1To1>() || fused == Activation::relu_n1_to_1) return {-1, 1};
  return unbounded;
}

// For each tensor, the bounds past which it has no values, or none that its readers tell apart.
class Saturation {
 public:
  Saturation(const Graph& graph, const Formats& formats) : graph_{graph}, bounds_(graph.tensor_id_limit()) {
    for (const TensorId id : graph.outputs) bounds_[id.index()] = unbounded;
    const std::vector<NodeId> order = graph.nodes();
    for (auto at = order.rbegin(); at != order.rend(); ++at) {
      const Node& node = graph.node(*at);
      for (const TensorId input : node.inputs) {
        if (!input) continue;
        const SchemeInfo* scheme = scheme_of(graph, formats, input);
        bounds_[input.index()].include(told_apart(node, input, scheme != nullptr ? bits_of(scheme->activation) : 16));
      }
    }
    std::vector<Interval> reached(bounds_.size(), unbounded);
    for (const NodeId id : order) {
      const Node& node = graph.node(id);
      if (node.outputs.size() == 1) reached[node.outputs[0].index()] = reach_of(node, reached);
    }
    for (const TensorId id : graph.tensors()) {
      Interval& bounds = bounds_[id.index()];
      if (bounds.empty()) bounds = unbounded;
      bounds = overlap(bounds, reached[id.index()]);
      bounds.include(0.0F);
    }
  }

  [[nodiscard]] Interval operator[](TensorId id) const { return bounds_[id.index()]; }

 private:
  static Interval reach_of(const Node& node, const std::vector<Interval>& reached) {
    if (is_any<Mean, AveragePool2D, MaxPool2D, Reshape>(node))
      return overlap(reached[node.inputs.at(0).index()], clamp_of(node));
    if (node.operation.is<HardSwish>()) return {-0.375F, infinity};
    if (node.operation.is<Gelu>()) return {-0.171F, infinity};
    return clamp_of(node);
  }

  // Whether `product` is x times Logistic(x).
  [[nodiscard]] bool is_swish(const Node& product, TensorId x) const {
    if (!product.operation.is<Mul>() || product.inputs.size() != 2) return false;
    const TensorId other = product.inputs[product.inputs[0] == x ? 1 : 0];
    if (!other || !graph_.producer(other)) return false;
    const Node& gate = graph_.node(graph_.producer(other));
    return gate.operation.is<Logistic>() && gate.inputs == std::vector{x};
  }

  [[nodiscard]] Interval told_apart(const Node& reader, TensorId input, int bits) const {
    // From here on, a Logistic is within a quarter of a step of its limit.
    const float flat = static_cast<float>(bits + 2) * std::log(2.0F);
    if (reader.operation.is<Logistic>()) return {-flat, flat};
    if (reader.operation.is<Tanh>()) return {-flat / 2, flat / 2};
    if (reader.operation.is<HardSwish>()) return {-3, infinity};
    if (reader.operation.is<Gelu>()) return {-flat / 2, infinity};
    if (reader.operation.is<Elu>()) return {-flat, infinity};
    if (is_swish(reader, input)) return {-flat - 1, infinity};
    const bool selects = is_any<Relu, Relu6, ReluN1To1, Reshape, Squeeze, ExpandDims, Transpose, MaxPool2D,
                                Concatenation, Slice, StridedSlice, DepthToSpace, ResizeNearestNeighbor>(reader);
    if (!selects || reader.outputs.size() != 1) return unbounded;
    return overlap(bounds_[reader.outputs[0].index()], clamp_of(reader));
  }

  const Graph& graph_;
  std::vector<Interval> bounds_;
};

}  // namespace qgraph::detail::accurate
