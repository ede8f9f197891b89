#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "qgraph/ir/model.hpp"

namespace qgraph::detail {

// Numbers the tensors that a run computes, through all graphs, in an order that writing and reading a model keeps.
class MeasuredTensors {
 public:
  static constexpr std::size_t none = ~std::size_t{0};

  explicit MeasuredTensors(const Model& model) {
    for (const Graph& graph : model.graphs) {
      std::vector<std::size_t>& numbers = numbers_.emplace_back(graph.tensor_id_limit(), none);
      for (const TensorId id : graph.inputs) numbers[id.index()] = count_++;
      for (const NodeId node : graph.nodes()) {
        for (const TensorId id : graph.node(node).outputs) numbers[id.index()] = count_++;
      }
    }
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t of(std::size_t graph, TensorId id) const { return numbers_[graph][id.index()]; }

  // `values`, which go by number, by graph and TensorId.
  template <class T>
  [[nodiscard]] std::vector<std::vector<T>> by_graph(std::vector<T> values) const {
    std::vector<std::vector<T>> graphs;
    graphs.reserve(numbers_.size());
    for (const std::vector<std::size_t>& numbers : numbers_) {
      std::vector<T>& graph = graphs.emplace_back(numbers.size());
      for (std::size_t id = 0; id < numbers.size(); ++id) {
        if (numbers[id] < values.size()) graph[id] = std::move(values[numbers[id]]);
      }
    }
    return graphs;
  }

 private:
  std::vector<std::vector<std::size_t>> numbers_;
  std::size_t count_ = 0;
};

}  // namespace qgraph::detail
