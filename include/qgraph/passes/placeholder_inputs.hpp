#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/ops/control.hpp"
#include "qgraph/passes/call_graph.hpp"
#include "qgraph/passes/shape_inference.hpp"

namespace qgraph::detail {

// The inputs of subgraphs whose declared shapes cannot be relied on. A runtime gives a subgraph's inputs the shapes of
// the arguments, whatever they declare, and a loop may change those in each round.
class PlaceholderInputs {
 public:
  PlaceholderInputs(const Model& model, const OperatorSet& operators, const CallGraph& calls)
      : model_{model}, operators_{operators}, graphs_(model.graphs.size()) {
    if (model.graphs.size() < 2) return;
    for (std::size_t index = 0; index < graphs_.size(); ++index) {
      const Graph& graph = model.graphs[index];
      graphs_[index].is_placeholder.resize(graph.inputs.size());
      for (const NodeId id : graph.nodes()) {
        if (!graph.node(id).operation.is<While>()) continue;
        const std::vector<int> called = graph.node(id).operation.as<While>().subgraphs();
        std::vector<int>& fed = graphs_[model.index_of(called.back())].fed_by_outputs;
        fed.insert(fed.end(), called.begin(), called.end());
      }
      pending_.push_back(graphs_.size() - 1 - index);
    }
    while (!pending_.empty()) {
      const std::size_t index = pending_.back();
      pending_.pop_back();
      graphs_[index].is_pending = false;
      check_calls_in(index, calls.is_called(index));
    }
  }

  void apply_to(ShapeInference& shapes, std::size_t graph) const {
    for (std::size_t at = 0; const bool is_placeholder : graphs_[graph].is_placeholder) {
      if (is_placeholder) shapes.distrust(model_.graphs[graph].inputs[at]);
      ++at;
    }
  }

 private:
  struct Entry {
    std::vector<bool> is_placeholder;
    std::vector<int> fed_by_outputs;
    bool is_pending = true;
    int checks = 0;
  };

  void check_calls_in(std::size_t index, bool is_called) {
    constexpr int most_checks = 4;  // Past them all inputs count as placeholders, which keeps the time linear.
    Entry& entry = graphs_[index];
    if (++entry.checks == most_checks) entry.is_placeholder.assign(entry.is_placeholder.size(), true);
    Graph graph = model_.graphs[index];
    const std::vector<TensorId> outputs = std::exchange(graph.outputs, {});
    ShapeInference shapes{graph, operators_, is_called};
    apply_to(shapes, index);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      try {
        shapes.infer(id);
      } catch (const Error&) {  // The driver reports it, if the node is not dead.
        for (const TensorId output : node.outputs) shapes.distrust(output);
      }
      const OperatorInfo* info = operators_.find(node.operation);
      if (info == nullptr || info->subgraphs == nullptr) continue;
      for (const int called : info->subgraphs(node.operation)) check_arguments(graph, shapes, node.inputs, called);
    }
    for (const int called : entry.fed_by_outputs) check_arguments(graph, shapes, outputs, called);
  }

  // The arguments are the last of `operands`; If has its condition in front of them.
  void check_arguments(const Graph& caller, const ShapeInference& shapes, std::span<const TensorId> operands,
                       int called) {
    const Graph& callee = model_.graphs[model_.index_of(called)];
    Entry& entry = graphs_[model_.index_of(called)];
    if (operands.size() < callee.inputs.size()) return;
    for (std::size_t at = 0; const TensorId id : operands.last(callee.inputs.size())) {
      const bool fits = id && shapes.is_known(id) && covers(callee.tensor(callee.inputs[at]), caller.tensor(id));
      if (!fits && !entry.is_placeholder[at]) {
        entry.is_placeholder[at] = true;
        if (!std::exchange(entry.is_pending, true)) pending_.push_back(model_.index_of(called));
      }
      ++at;
    }
  }

  static bool covers(const Tensor& input, const Tensor& argument) {
    const Shape wanted = input.signature.value_or(input.shape);
    const Shape given = argument.signature.value_or(argument.shape);
    return std::equal(wanted.begin(), wanted.end(), given.begin(), given.end(),
                      [](int declared, int size) { return declared == -1 || declared == size; });
  }

  const Model& model_;
  const OperatorSet& operators_;
  std::vector<Entry> graphs_;
  std::vector<std::size_t> pending_;
};

}  // namespace qgraph::detail
