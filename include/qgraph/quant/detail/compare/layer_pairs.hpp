#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/compare/layer_match.hpp"

namespace qgraph::detail::comparing {

// A tensor of a model that is compared with one of the reference.
struct LayerPair {
  TensorId reference;
  TensorId tensor;
  LayerComparison layer;  // What is known before any sample has run.
  bool has_weights = false;
  bool is_passed_on = true;      // All readers get this form of the value, so the reference's readers should too.
  bool may_be_rescaled = false;  // The weights before and after it differ, as they do after equalization.
  bool saturates = false;        // It only goes into functions that flatten out, so clipping may be harmless.
};

// Lists the layers to compare, in the order in which the model runs them.
class LayerPairing {
 public:
  LayerPairing(const Model& reference, const Model& model, const OperatorSet& operators)
      : reference_{reference},
        model_{model},
        operators_{operators},
        matches_{TensorMatcher{reference_, model_, operators}.run()},
        is_matched_(reference_.graph.tensor_id_limit()),
        is_passed_on_(model_.graph.tensor_id_limit(), true),
        is_listed_(reference_.graph.node_id_limit()) {
    for (const TensorMatcher::Match& match : matches_) {
      if (match.reference) is_matched_[match.reference.index()] = true;
    }
  }

  std::vector<LayerPair> run() && {
    for (const TensorId id : model_.graph.inputs) {
      if (model_.graph.tensor(id).type != ElementType::float32) add(id);
    }
    for (const NodeId id : model_.order) {
      const Node& node = model_.graph.node(id);
      for (const TensorId output : node.outputs) {
        const TensorId source = converted_from(model_.graph, output);
        if (source && matches_[source.index()].reference == matches_[output.index()].reference) {
          is_passed_on_[output.index()] = is_passed_on_[source.index()] && model_.graph.consumers(source).size() == 1;
        }
        if (!node.operation.is<Dequantize>()) add(output);
      }
    }
    const std::vector<bool> rescaled = find_rescaled();
    const std::vector<bool> saturating = find_saturating();
    for (LayerPair& pair : pairs_) {
      pair.may_be_rescaled = rescaled[pair.tensor.index()];
      pair.saturates = saturating[pair.reference.index()];
    }
    return std::move(pairs_);
  }

 private:
  // What a node does to a factor on each channel of its input.
  enum class Factors : std::uint8_t { passes, changes, mixes };

  void add(TensorId id) {
    const auto [reference, by] = matches_[id.index()];
    const Tensor& tensor = model_.graph.tensor(id);
    if (!reference || !model_.is_live[id.index()] || !reference_.is_live[reference.index()]) return;
    if (!holds_reals(tensor) || !holds_reals(reference_.graph.tensor(reference))) return;
    const NodeId node = model_.graph.producer(id);
    LayerPair& pair = pairs_.emplace_back(LayerPair{reference, id, {.node = node, .name = tensor.name}});
    pair.is_passed_on = is_passed_on_[id.index()];
    pair.layer.operation = node ? model_.graph.node(node).operation.name : "Input";
    pair.layer.type = tensor.type;
    pair.layer.matched_by = by;
    pair.layer.sources = sources_of(reference);
    if (const Tensor* weights = node ? layer_weights(model_.graph, model_.graph.node(node), operators_) : nullptr) {
      pair.has_weights = true;
      pair.layer.per_layer_weights =
          weights->quantization.scales.size() == 1 && tensor.shape.rank() > 0 && tensor.shape[-1] > 1;
    }
  }

  // The reference's nodes between `id` and the matched tensors before it. Each goes to the first layer that asks.
  std::vector<std::string> sources_of(TensorId id) {
    std::vector<NodeId> nodes;
    for (std::vector<TensorId> open{id}; !open.empty();) {
      const NodeId writer = reference_.graph.producer(open.back());
      open.pop_back();
      if (!writer || is_listed_[writer.index()]) continue;
      is_listed_[writer.index()] = true;
      nodes.push_back(writer);
      for (const TensorId input : reference_.live_inputs(reference_.graph.node(writer))) {
        if (!is_matched_[input.index()]) open.push_back(input);
      }
    }
    std::sort(nodes.begin(), nodes.end(), [this](NodeId left, NodeId right) {
      return reference_.place[left.index()] < reference_.place[right.index()];
    });
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const NodeId node : nodes)
      names.push_back(reference_.graph.tensor(reference_.graph.node(node).outputs[0]).name);
    return names;
  }

  // The weights of the reference's layer that leads to `id`, through nodes that were fused into it.
  [[nodiscard]] const Tensor* reference_weights(TensorId id) const {
    while (id && reference_.graph.producer(id)) {
      const Node& node = reference_.graph.node(reference_.graph.producer(id));
      if (const Tensor* weights = layer_weights(reference_.graph, node, operators_)) return weights;
      const std::vector<TensorId> inputs = reference_.live_inputs(node);
      id = inputs.size() == 1 && !is_matched_[inputs[0].index()] ? inputs[0] : TensorId{};
    }
    return nullptr;
  }

  [[nodiscard]] Factors effect_of(const Node& node) const {
    const Tensor* weights = node.outputs.empty() ? nullptr : layer_weights(model_.graph, node, operators_);
    if (weights == nullptr) return Factors::passes;
    if (!same_weights(weights, reference_weights(matches_[node.outputs[0].index()].reference))) return Factors::changes;
    return node.operation.is<DepthwiseConv2D>() ? Factors::passes : Factors::mixes;
  }

  // Factors need changed weights that bring them in, and changed weights that take them out on every path. So a
  // single layer that is wrong by a factor is still blamed.
  [[nodiscard]] std::vector<bool> find_rescaled() const {
    const Graph& graph = model_.graph;
    std::vector<Factors> effects(graph.node_id_limit());
    std::vector<bool> carries(graph.tensor_id_limit());
    const auto carried = [&](TensorId id) { return id && carries[id.index()]; };
    for (const NodeId id : model_.order) {
      const Node& node = graph.node(id);
      const Factors effect = effects[id.index()] = effect_of(node);
      const bool gives = effect == Factors::changes || (effect == Factors::passes && any_of(node.inputs, carried));
      for (const TensorId output : node.outputs) carries[output.index()] = gives && !model_.is_output[output.index()];
    }
    std::for_each(model_.order.rbegin(), model_.order.rend(), [&](NodeId id) {
      const Node& node = graph.node(id);
      const auto takes = [&](TensorId output) { return carried(output) || !holds_reals(graph.tensor(output)); };
      const Factors effect = effects[id.index()];
      if (effect == Factors::changes) return;
      if (effect == Factors::passes && all_of(node.outputs, takes)) return;
      for (const TensorId input : model_.live_inputs(node)) carries[input.index()] = false;
    });
    return carries;
  }

  [[nodiscard]] std::vector<bool> find_saturating() const {
    std::vector<bool> saturates = reference_.is_output;
    saturates.flip();
    std::for_each(reference_.order.rbegin(), reference_.order.rend(), [&](NodeId id) {
      const Node& node = reference_.graph.node(id);
      if (is_any<Logistic, Tanh, Softmax, Relu, Relu6, ReluN1To1, Relu0To1, HardSwish, ShapeOf>(node)) return;
      const bool moves = is_any<Reshape, Squeeze, ExpandDims>(node) && !node.outputs.empty();
      if (moves && saturates[node.outputs[0].index()]) return;
      for (const TensorId input : reference_.live_inputs(node)) saturates[input.index()] = false;
    });
    return saturates;
  }

  GraphFacts reference_;
  GraphFacts model_;
  const OperatorSet& operators_;
  std::vector<TensorMatcher::Match> matches_;
  std::vector<bool> is_matched_;  // By tensor of the reference.
  std::vector<bool> is_passed_on_;
  std::vector<bool> is_listed_;
  std::vector<LayerPair> pairs_;
};

}  // namespace qgraph::detail::comparing
