#pragma once

#include <cstddef>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/call_graph.hpp"

namespace qgraph {

/// Removes the nodes and tensors of one graph that nothing needs.
class DeadNodeRemover {
 public:
  /// `model` and `calls` must outlive this object.
  DeadNodeRemover(Model& model, std::size_t graph, const CallGraph& calls)
      : graph_{model.graphs[graph]}, calls_{calls}, pinned_(graph_.tensor_id_limit()) {
    for (const TensorId id : graph_.inputs) pin(id);
    for (const TensorId id : graph_.outputs) pin(id);
    for (const Signature& signature : model.signatures) {
      if (model.index_of(signature.graph) != graph) continue;
      for (const Signature::Port& port : signature.inputs) pin(port.tensor);
      for (const Signature::Port& port : signature.outputs) pin(port.tensor);
    }
    for (const NodeId node : graph_.nodes()) {
      for (const TensorId id : graph_.node(node).intermediates) pin(id);
    }
    for (const TensorId id : graph_.tensors()) {
      if (const auto& details = graph_.tensor(id).quantization.details) {
        pin(details->scales);
        pin(details->zero_points);
      }
    }
  }

  /// Whether something other than a node's input refers to a tensor: the interface, or another tensor's quantization.
  [[nodiscard]] bool is_pinned(TensorId id) const { return id.index() < pinned_.size() && pinned_[id.index()]; }

  /// Removes those of `suspects` that are unused, their producers, and all that only these needed.
  /// `removing(node)` sees each node just before it goes.
  /// @return Whether anything was removed.
  template <class Callback>
  bool remove(std::vector<TensorId> suspects, const Callback& removing) {
    bool removed = false;
    while (!suspects.empty()) {
      const TensorId id = suspects.back();
      suspects.pop_back();
      if (!graph_.contains(id) || !is_unused(id)) continue;
      if (const NodeId producer = graph_.producer(id); !producer) {
        graph_.remove_tensor(id);
        removed = true;
      } else if (const Node& node = graph_.node(producer); is_dead(node)) {
        suspects.insert(suspects.end(), node.inputs.begin(), node.inputs.end());
        suspects.insert(suspects.end(), node.outputs.begin(), node.outputs.end());
        removing(producer);
        graph_.remove_node(producer);
      }
    }
    return removed;
  }

  /// Removes all that is dead in the graph.
  bool remove_all() {
    return remove(graph_.tensors(), [](NodeId /*node*/) {});
  }

 private:
  void pin(TensorId id) {
    if (graph_.contains(id)) pinned_[id.index()] = true;
  }

  [[nodiscard]] bool is_unused(TensorId id) const { return graph_.consumers(id).empty() && !is_pinned(id); }

  [[nodiscard]] bool is_dead(const Node& node) const {
    return detail::all_of(node.outputs, [this](TensorId id) { return is_unused(id); }) &&
           !calls_.has_effects(graph_, node);
  }

  Graph& graph_;
  const CallGraph& calls_;
  std::vector<bool> pinned_;
};

}  // namespace qgraph
