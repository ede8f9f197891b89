#pragma once

#include <cstddef>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/model.hpp"
#include "qgraph/ops/operator_info.hpp"

namespace qgraph {

/// Which graphs of a model other graphs call, and which nodes may do more than compute their outputs.
class CallGraph {
 public:
  /// `operators` must outlive this object.
  CallGraph(const Model& model, const OperatorSet& operators)
      : operators_{operators}, callers_(model.graphs.size()), has_effects_(model.graphs.size()) {
    std::vector<std::size_t> pending;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
      const Graph& graph = model.graphs[index];
      for (const NodeId id : graph.nodes()) {
        for (const int called : callees(graph.node(id))) callers_[model.index_of(called)].push_back(index);
        if (has_own_effects(graph, graph.node(id))) pending.push_back(index);
      }
    }
    while (!pending.empty()) {
      const std::size_t index = pending.back();
      pending.pop_back();
      if (has_effects_[index]) continue;
      has_effects_[index] = true;
      pending.insert(pending.end(), callers_[index].begin(), callers_[index].end());
    }
  }

  /// Whether a node calls this graph.
  [[nodiscard]] bool is_called(std::size_t graph) const { return !callers_[graph].empty(); }

  /// Whether a node must run even if nothing reads its outputs. One with no operator struct might have to.
  [[nodiscard]] bool has_effects(const Graph& graph, const Node& node) const {
    if (has_own_effects(graph, node)) return true;
    for (const int called : callees(node)) {
      if (has_effects_.at(static_cast<std::size_t>(called))) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] std::vector<int> callees(const Node& node) const {
    const OperatorInfo* info = operators_.find(node.operation);
    return info != nullptr && info->subgraphs != nullptr ? info->subgraphs(node.operation) : std::vector<int>{};
  }

  [[nodiscard]] bool has_own_effects(const Graph& graph, const Node& node) const {
    const OperatorInfo* info = operators_.find(node.operation);
    const auto is_variable = [&](TensorId id) { return id && graph.tensor(id).is_variable; };
    return info == nullptr || info->has_effects || detail::any_of(node.inputs, is_variable) ||
           detail::any_of(node.outputs, is_variable);
  }

  const OperatorSet& operators_;
  std::vector<std::vector<std::size_t>> callers_;
  std::vector<bool> has_effects_;
};

}  // namespace qgraph
