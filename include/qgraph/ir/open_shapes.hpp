#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/model.hpp"

namespace qgraph {

/// Whether the graph's producer sets `has_rank`. If not, every empty shape is a scalar.
inline bool marks_ranks(const Graph& graph) {
  for (const TensorId id : graph.tensors()) {
    if (graph.tensor(id).has_rank) return true;
  }
  return false;
}

/// Whether a tensor may have any rank.
inline bool has_unknown_rank(const Graph& graph, const Tensor& tensor) {
  return !tensor.has_rank && tensor.shape.rank() == 0 && marks_ranks(graph);
}

/// Sets `has_rank` on the inputs that were scalars `before` an edit, if new tensors that have it would hide that.
inline void keep_scalar_inputs(const Model& before, Model& after) {
  // A graph that only nodes call takes the rank of its arguments, whatever it declares.
  std::vector<bool> is_entry(after.graphs.size());
  for (const Signature& signature : after.signatures) is_entry[after.index_of(signature.graph)] = true;
  for (std::size_t index = 0; index < std::min(before.graphs.size(), after.graphs.size()); ++index) {
    Graph& graph = after.graphs[index];
    if ((index > 0 && !is_entry[index]) || marks_ranks(before.graphs[index]) || !marks_ranks(graph)) continue;
    for (const TensorId id : graph.inputs) {
      if (Tensor& input = graph.tensor(id); input.shape.rank() == 0) input.has_rank = true;
    }
  }
}

/// Whether the declared shape of some input is only a placeholder, for which the graph need not make sense.
inline bool has_open_inputs(const Graph& graph) {
  const Tensor* scalar = nullptr;
  for (const TensorId id : graph.inputs) {
    const Tensor& input = graph.tensor(id);
    const Shape& open = input.signature.value_or(input.shape);
    if (detail::any_of(open, [](int dim) { return dim < 0; })) return true;
    if (!input.has_rank && input.shape.rank() == 0) scalar = &input;
  }
  return scalar != nullptr && has_unknown_rank(graph, *scalar);
}

}  // namespace qgraph
