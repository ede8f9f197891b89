#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/quant/comparison.hpp"
#include "qgraph/quant/detail/compare/graph_facts.hpp"
#include "qgraph/quant/detail/constants.hpp"
#include "qgraph/quant/detail/fit_sample.hpp"

// Which tensors of a model's main graph stand for which of a reference's.
namespace qgraph::detail::comparing {

// A layer's constant weights; null for any other node.
inline const Tensor* layer_weights(const Graph& graph, const Node& node, const OperatorSet& operators) {
  const OperatorInfo* info = operators.find(node.operation);
  const TensorId id = info != nullptr && is_layer(*info) ? input_of(node, *info, Role::Kind::weight) : TensorId{};
  return id ? constant_behind(graph, id) : nullptr;
}

// Whether two sets of weights differ by no more than rounding, even rounding that spreads its errors.
inline bool same_weights(const Tensor* left, const Tensor* right) {
  if (left == nullptr || right == nullptr || left->shape != right->shape) return false;
  const Array these = real_values(*left);
  const Array those = real_values(*right);
  const float* other = those.view<float>().data();
  double excess = 0;
  for (const float value : these.view<float>()) {
    const double difference = value - *other++;
    excess += difference * difference - 1e-6 * value * value;
  }
  for (const Tensor* weights : {left, right}) {
    const std::vector<float>& scales = weights->quantization.scales;
    for (const double step : scales)
      excess -= 0.3 * step * step * double(these.shape.elements()) / double(scales.size());
  }
  return excess <= 0;
}

// For each tensor of `model`, the reference's that holds the same values, and the evidence for it.
class TensorMatcher {
 public:
  struct Match {
    TensorId reference;
    MatchedBy by = MatchedBy::name;
  };

  TensorMatcher(const GraphFacts& reference, const GraphFacts& model, const OperatorSet& operators)
      : reference_{reference},
        model_{model},
        operators_{operators},
        matches_(model.graph.tensor_id_limit()),
        is_taken_(reference.graph.tensor_id_limit()) {}

  std::vector<Match> run() && {
    for (const bool inputs : {true, false}) {
      const auto ports = [&](const Graph& graph) { return inputs ? graph.inputs : graph.outputs; };
      const std::vector<TensorId> ours = ports(model_.graph);
      const std::vector<TensorId> theirs = ports(reference_.graph);
      const std::vector<std::size_t> order = match_ports(reference_.model, model_.model, inputs);
      for (std::size_t at = 0; at < order.size(); ++at) pair(ours[order[at]], theirs[at], MatchedBy::position);
    }
    std::size_t shared_names = 0;
    for (const auto& [name, id] : model_.named) {
      const auto found = reference_.named.find(name);
      if (!id || found == reference_.named.end() || !found->second) continue;
      pair(id, found->second, MatchedBy::name);
      shared_names += matches_[id.index()].by == MatchedBy::name ? 1 : 0;
    }
    // Where names were kept, a new one means a new value, such as a sum with a bias that was moved there.
    trusts_structure_ = 4 * shared_names < model_.order.size();
    // A name may sit on either side of a conversion.
    std::for_each(model_.order.rbegin(), model_.order.rend(), [this](NodeId id) {
      for (const TensorId output : model_.graph.node(id).outputs) {
        const TensorId source = converted_from(model_.graph, output);
        if (source && !matches_[source.index()].reference) matches_[source.index()] = matches_[output.index()];
      }
    });
    for (const NodeId id : model_.order) match_node(id);
    return std::move(matches_);
  }

 private:
  void pair(TensorId id, TensorId reference, MatchedBy by) {
    const Shape& ours = model_.graph.tensor(id).shape;
    const Shape& theirs = reference_.graph.tensor(reference).shape;
    const bool fits = by == MatchedBy::position || without_unit_axes(ours) == without_unit_axes(theirs) ||
                      (by == MatchedBy::name && ours.elements() == theirs.elements());
    if (!fits || matches_[id.index()].reference || is_taken_[reference.index()]) return;
    matches_[id.index()] = {reference, by};
    is_taken_[reference.index()] = true;
  }

  void pair_outputs(const Node& node, NodeId reference, MatchedBy by) {
    const std::vector<TensorId>& theirs = reference_.graph.node(reference).outputs;
    if (theirs.size() != node.outputs.size()) return;
    for (std::size_t at = 0; at < theirs.size(); ++at) pair(node.outputs[at], theirs[at], by);
  }

  void match_node(NodeId id) {
    const Node& node = model_.graph.node(id);
    if (node.outputs.empty() || !model_.is_live[node.outputs[0].index()]) return;
    Match& match = matches_[node.outputs[0].index()];
    if (const TensorId source = converted_from(model_.graph, node.outputs[0])) {
      if (const NodeId twin = match.reference ? NodeId{} : find_twin(node))
        pair_outputs(node, twin, MatchedBy::structure);
      if (!match.reference) match = matches_[source.index()];
      return;
    }
    // Nodes were fused or split. Of those that share origins, the last ones on both sides give the same result.
    const NodeId relative = reference_.last_relative(model_, node);
    if (relative && model_.last_relative(reference_, reference_.graph.node(relative)) == id) {
      pair_outputs(node, relative, MatchedBy::origin);
    }
    if (match.reference) return;
    if (const NodeId twin = find_twin(node)) pair_outputs(node, twin, MatchedBy::structure);
  }

  [[nodiscard]] TensorId unconverted(TensorId id) const {
    while (id && converted_from(reference_.graph, id)) id = converted_from(reference_.graph, id);
    return id;
  }

  // The reference's only node that applies the same operator to the same inputs.
  [[nodiscard]] NodeId find_twin(const Node& node) const {
    constexpr std::size_t most_readers = 256;  // Keeps the time linear.
    std::vector<TensorId> inputs = model_.live_inputs(node);
    for (TensorId& input : inputs) input = unconverted(matches_[input.index()].reference);
    if (!trusts_structure_ || inputs.empty() || !inputs[0]) return {};
    std::vector<NodeId> twins;
    std::vector<TensorId> forms{inputs[0]};
    for (std::size_t at = 0, readers = 0; at < forms.size(); ++at) {
      for (const Use use : reference_.graph.consumers(forms[at])) {
        if (++readers > most_readers) return {};
        const Node& other = reference_.graph.node(use.node);
        if (other.outputs.empty()) continue;
        if (converted_from(reference_.graph, other.outputs[0])) forms.push_back(other.outputs[0]);
        if (are_twins(node, inputs, other) && (twins.empty() || twins.back() != use.node)) twins.push_back(use.node);
      }
    }
    if (twins.size() > 1) {
      std::erase_if(twins, [&](NodeId id) {
        return !same_weights(layer_weights(model_.graph, node, operators_),
                             layer_weights(reference_.graph, reference_.graph.node(id), operators_));
      });
    }
    return twins.size() == 1 ? twins[0] : NodeId{};
  }

  [[nodiscard]] bool are_twins(const Node& node, const std::vector<TensorId>& inputs, const Node& other) const {
    if (other.operation.code != node.operation.code || activation_of(other) != activation_of(node)) return false;
    const Tensor& ours = model_.graph.tensor(node.outputs[0]);
    const Tensor& theirs = reference_.graph.tensor(other.outputs[0]);
    if (ours.shape != theirs.shape || (only_converts(node.operation) && ours.type != theirs.type)) return false;
    std::vector<TensorId> others = reference_.live_inputs(other);
    for (TensorId& input : others) input = unconverted(input);
    return others == inputs && !is_taken_[other.outputs[0].index()];
  }

  const GraphFacts& reference_;
  const GraphFacts& model_;
  const OperatorSet& operators_;
  std::vector<Match> matches_;
  std::vector<bool> is_taken_;
  bool trusts_structure_ = false;
};

}  // namespace qgraph::detail::comparing
