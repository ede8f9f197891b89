#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <vector>

#include "qgraph/quant/accurate/range_chooser.hpp"
#include "qgraph/quant/detail/wiring.hpp"

namespace qgraph::detail::accurate {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  std::size_t find(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  // The least member names a set.
  void join(std::size_t left, std::size_t right) {
    left = find(left);
    right = find(right);
    parents_[std::max(left, right)] = std::min(left, right);
  }

 private:
  std::vector<std::size_t> parents_;
};

// A layer whose weights can take a factor for each input channel and for each output channel.
struct ScalableLayer {
  NodeId node;
  TensorId input;
  TensorId output;
  Wiring wiring;
  Use weights;
  Use bias;
};

// Sorts the channels of a graph's tensors into classes. If the layers that write a class multiply it by a positive
// factor, and those that read it divide by that, the graph computes the same until a ReLU6 is reached.
class ChannelClasses {
 public:
  static constexpr std::size_t fixed = 0;  // The class of all channels that must stay as they are.

  ChannelClasses(const Job& job, const Graph& graph, const Formats& formats, const std::vector<TensorSurvey>& survey,
                 const RangeChooser& chooser)
      : job_{job}, graph_{graph}, first_{first_channels(survey)}, sets_{first_.back()} {
    for (const TensorId id : graph.tensors()) {
      if (!chooser.is_free(id) || !graph.producer(id)) fix(id);
    }
    for (const TensorId id : graph.outputs) fix(id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      const NodeFormat& format = formats[id.index()];
      const Activation fused = activation_of(node);
      const bool is_simple = format.scheme != nullptr && node.outputs.size() == 1 && !node.inputs.empty() &&
                             (fused == Activation::none || fused == Activation::relu || fused == Activation::relu6);
      if (is_simple && (add_layer(id, format) || pass_through(node, *format.scheme))) continue;
      for (const TensorId input : node.inputs) fix(input);
      for (const TensorId output : node.outputs) fix(output);
    }
  }

  // 0 for a tensor whose channels are not known.
  [[nodiscard]] std::size_t width(TensorId id) const { return id ? first_[id.index() + 1] - first_[id.index()] : 0; }
  [[nodiscard]] std::size_t limit() const { return first_.back(); }
  [[nodiscard]] std::size_t class_of(TensorId id, std::size_t channel) {
    return sets_.find(first_[id.index()] + channel);
  }
  [[nodiscard]] const std::vector<ScalableLayer>& layers() const { return layers_; }

 private:
  static std::vector<std::size_t> first_channels(const std::vector<TensorSurvey>& survey) {
    std::vector<std::size_t> first{fixed + 1};
    for (const TensorSurvey& tensor : survey)
      first.push_back(first.back() + (tensor.has_channels ? tensor.channels.size() : 0));
    return first;
  }

  void fix(TensorId id) {
    for (std::size_t channel = 0; channel < width(id); ++channel) sets_.join(fixed, first_[id.index()] + channel);
  }

  void join(TensorId from, TensorId to, std::size_t offset = 0) {
    for (std::size_t at = 0; at < width(from); ++at)
      sets_.join(first_[from.index()] + at, first_[to.index()] + offset + at);
  }

  // Shared weights are left alone, since each layer would need a copy. Those with one scale were equalized for it.
  bool add_layer(NodeId id, const NodeFormat& format) {
    const Node& node = graph_.node(id);
    const OperatorInfo& info = *job_.operators.find(node.operation);
    if (!is_layer(info) || format.has_given_weights || !format.per_channel) return false;
    const TensorId input = input_of(node, info, Role::Kind::activation);
    const TensorId weights = input_of(node, info, Role::Kind::weight);
    const Tensor* constant = constant_behind(graph_, weights);
    if (constant == nullptr || graph_.consumers(weights).size() > 1) return false;
    const std::optional<Wiring> wiring =
        Wiring::of(channel_flow(graph_, node, *format.scheme), constant->shape, width(input));
    if (!wiring || wiring->outputs() != width(node.outputs[0])) return false;
    layers_.push_back({id,
                       input,
                       node.outputs[0],
                       *wiring,
                       {id, position_of(info, Role::Kind::weight)},
                       {id, position_of(info, Role::Kind::bias)}});
    return true;
  }

  bool pass_through(const Node& node, const SchemeInfo& scheme) {
    const TensorId input = node.inputs[0];
    const TensorId output = node.outputs[0];
    if (width(output) == 0) return false;
    if (node.operation.is<Mul>()) return pass_through_product(node);
    if (is_any<Add, Sub, Concatenation>(node)) return pass_through_all(node);
    if (width(input) == 0 || channel_flow(graph_, node, scheme) != ChannelFlow::separate) return false;
    if (node.operation.is<Pad>()) return pass_through_padding(node);
    if (width(input) != width(output) && !is_any<Reshape, Squeeze, ExpandDims>(node)) return false;
    // Flattening lays the channels of several pixels side by side.
    const std::size_t period = std::gcd(width(input), width(output));
    for (const TensorId id : {input, output}) {
      for (std::size_t at = 0; at < width(id); ++at)
        sets_.join(first_[input.index()] + at % period, first_[id.index()] + at);
    }
    for (std::size_t at = 1; at < node.inputs.size(); ++at) fix(node.inputs[at]);
    return true;
  }

  // One operand carries the factor, and the other, a gate or a constant, stays.
  bool pass_through_product(const Node& node) {
    const auto merit = [&](TensorId id) -> std::int64_t {
      if (width(id) != width(node.outputs[0])) return 0;
      const bool is_gate = graph_.producer(id) && graph_.node(graph_.producer(id)).operation.is<Logistic>();
      return is_gate ? 0 : graph_.tensor(id).shape.elements();
    };
    const std::size_t carrier = merit(node.inputs.at(1)) > merit(node.inputs[0]) ? 1 : 0;
    if (merit(node.inputs[carrier]) == 0) return false;
    join(node.inputs[carrier], node.outputs[0]);
    fix(node.inputs[1 - carrier]);
    return true;
  }

  bool pass_through_all(const Node& node) {
    const TensorId output = node.outputs[0];
    const int axis = node.operation.is<Concatenation>() ? node.operation.as<Concatenation>().axis : -2;
    const bool side_by_side = axis == -1 || axis == graph_.tensor(output).shape.rank() - 1;
    std::size_t total = 0;
    for (const TensorId input : node.inputs) {
      if (width(input) == 0 || (!side_by_side && width(input) != width(output))) return false;
      total += width(input);
    }
    if (side_by_side && total != width(output)) return false;
    for (std::size_t offset = 0; const TensorId input : node.inputs) {
      join(input, output, offset);
      if (side_by_side) offset += width(input);
    }
    return true;
  }

  bool pass_through_padding(const Node& node) {
    const NodeValues values{graph_, node};
    const Value& paddings = values.operands().input(1);
    if (paddings.data == nullptr || paddings.shape.elements() < 2) return false;
    const std::int64_t before = paddings.integers().end()[-2];
    if (before < 0 || static_cast<std::size_t>(before) + width(node.inputs[0]) > width(node.outputs[0])) return false;
    join(node.inputs[0], node.outputs[0], static_cast<std::size_t>(before));
    return true;
  }

  const Job& job_;
  const Graph& graph_;
  std::vector<std::size_t> first_;  // By tensor: the number of its first channel among all.
  DisjointSets sets_;
  std::vector<ScalableLayer> layers_;
};

}  // namespace qgraph::detail::accurate
