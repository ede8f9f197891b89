#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/all.hpp"
#include "qgraph/quant/comparison.hpp"
#include "qgraph/quant/detail/constants.hpp"
#include "qgraph/quant/detail/fit_sample.hpp"

// Which tensors of a model's main graph stand for which of a reference's.
namespace qgraph::detail::comparing {

inline bool holds_reals(const Tensor& tensor) {
  return tensor.type == ElementType::float32 ||
         (types::quantized.contains(tensor.type) && tensor.quantization.scales.size() == 1);
}

// The tensor that a Quantize or Dequantize makes `id` from, if one does.
inline TensorId converted_from(const Graph& graph, TensorId id) {
  if (!graph.producer(id)) return {};
  const Node& node = graph.node(graph.producer(id));
  const bool converts = node.operation.is<QuantizeOp>() || node.operation.is<Dequantize>();
  return converts && !node.inputs.empty() ? node.inputs[0] : TensorId{};
}

// For each of the reference's inputs or outputs, the position of the model's. Converters may reorder them.
inline std::vector<std::size_t> match_ports(const Model& reference, const Model& model, bool inputs) {
  const auto names = [inputs](const Model& of, bool by_signature) {
    const std::vector<TensorId>& ports = inputs ? of.main().inputs : of.main().outputs;
    std::map<TensorId, std::string_view> aliases;
    for (const Signature& signature : of.signatures) {
      if (signature.graph != 0) continue;
      for (const auto& port : inputs ? signature.inputs : signature.outputs) aliases.emplace(port.tensor, port.name);
    }
    std::map<std::string_view, std::size_t> positions;
    for (std::size_t at = 0; at < ports.size(); ++at) {
      positions.emplace(by_signature ? aliases[ports[at]] : of.main().tensor(ports[at]).name, at);
    }
    return positions;
  };
  const std::size_t count = (inputs ? reference.main().inputs : reference.main().outputs).size();
  const std::size_t other = (inputs ? model.main().inputs : model.main().outputs).size();
  require(count == other, "the models differ in their number of ", inputs ? "inputs" : "outputs", ": ", count, " and ",
          other);
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (const bool by_signature : {true, false}) {
    const auto wanted = names(reference, by_signature);
    const auto offered = names(model, by_signature);
    const auto is_offered = [&](const auto& entry) { return offered.contains(entry.first); };
    if (wanted.size() != count || !std::all_of(wanted.begin(), wanted.end(), is_offered)) continue;
    for (const auto& [name, at] : wanted) order[at] = offered.at(name);
    break;
  }
  return order;
}

// A main graph, with what matching asks of it.
struct GraphFacts {
  const Model& model;
  const Graph& graph;
  std::vector<NodeId> order;
  std::vector<bool> is_live;  // By tensor: whether it depends on an input or on state.
  std::vector<bool> is_output;
  std::vector<std::size_t> place;                     // By node: where it stands in `order`.
  std::map<std::string_view, TensorId> named;         // Live tensors; false where a name is shared.
  std::map<std::string_view, std::size_t> last_heir;  // By a source node's name: the place of the last node from it.

  explicit GraphFacts(const Model& of)
      : model{of},
        graph{of.main()},
        order{graph.nodes()},
        is_live(graph.tensor_id_limit()),
        is_output(graph.tensor_id_limit()),
        place(graph.node_id_limit()) {
    for (const TensorId id : graph.inputs) add_live(id);
    for (const TensorId id : graph.outputs) is_output[id.index()] = true;
    for (std::size_t at = 0; at < order.size(); ++at) {
      const Node& node = graph.node(order[at]);
      place[order[at].index()] = at;
      if (node.outputs.empty() || (live_inputs(node).empty() && !node.operation.is<ReadVariable>())) continue;
      for (const TensorId id : node.outputs) add_live(id);
      if (converted_from(graph, node.outputs[0])) continue;
      for (const std::string_view source : sources(node)) last_heir[source] = at;
    }
    std::map<std::string_view, int> uses;
    for (const auto& [key, name] : model.sources) {
      if (++uses[name] > 1 || name.empty()) last_heir.erase(name);
    }
  }

  [[nodiscard]] std::vector<TensorId> live_inputs(const Node& node) const {
    std::vector<TensorId> ids;
    for (const TensorId id : node.inputs) {
      if (id && is_live[id.index()]) ids.push_back(id);
    }
    return ids;
  }

  [[nodiscard]] std::vector<std::string_view> sources(const Node& node) const {
    std::vector<std::string_view> names;
    for (const std::uint32_t origin : node.origins) {
      if (const auto found = model.sources.find(origin); found != model.sources.end())
        names.emplace_back(found->second);
    }
    return names;
  }

  // The last node that shares an origin with `node` of `other`.
  [[nodiscard]] NodeId last_relative(const GraphFacts& other, const Node& node) const {
    NodeId last;
    for (const std::string_view source : other.sources(node)) {
      const auto found = last_heir.find(source);
      if (found != last_heir.end() && (!last || found->second > place[last.index()])) last = order[found->second];
    }
    return last;
  }

 private:
  void add_live(TensorId id) {
    is_live[id.index()] = true;
    const std::string& name = graph.tensor(id).name;
    if (const auto [at, is_new] = named.emplace(name, id); !is_new || name.empty()) at->second = {};
  }
};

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
    const auto activation = [](const Node& of) {
      Activation fused = Activation::none;
      of.operation.attributes.get("fused_activation_function", fused);
      return fused;
    };
    if (other.operation.code != node.operation.code || activation(other) != activation(node)) return false;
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
