#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "qgraph/core/array.hpp"
#include "qgraph/ir/graph.hpp"
#include "qgraph/ops/operator_info.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// How many dimensions of a tensor may change at run time.
inline int open_dimensions(const Tensor& tensor) {
  if (!tensor.signature) return 0;
  return static_cast<int>(std::count(tensor.signature->begin(), tensor.signature->end(), -1));
}

/// Infers the types, shapes and open dimensions of one graph's inner tensors. Its outputs stay as declared.
///
/// Where only a run can tell a shape, the declared one may be a placeholder. It stays, and so do all that follow from
/// it.
class ShapeInference {
 public:
  /// `graph` and `operators` must outlive this object. The inputs of a graph that `is_called` may be placeholders.
  QGRAPH_API ShapeInference(Graph& graph, const OperatorSet& operators, bool is_called);

  /// Infers a node's outputs, after those of the nodes before it; throws if its inputs do not fit it.
  /// @return Whether an output changed.
  QGRAPH_API bool infer(NodeId id);

  /// The same for a node whose outputs have no declared shape yet, so that placeholders are better than nothing.
  QGRAPH_API void infer_new(NodeId id);

  /// Takes a tensor's declared shape for a placeholder.
  void distrust(TensorId id) { trust_.at(id.index()) = Trust::unknown; }

  /// Makes a tensor that has no producer a constant.
  QGRAPH_API void make_constant(TensorId id, const Array& values);

  /// Whether the tensor has its shape on every run, but for the open dimensions of its signature.
  [[nodiscard]] bool is_known(TensorId id) const { return trust(id) != Trust::unknown; }

 private:
  enum class Trust : std::uint8_t { declared, inferred, unknown };

  using Result = Array;  // Without bytes.
  using Results = std::optional<std::vector<Result>>;

  [[nodiscard]] Trust trust(TensorId id) const {
    return id.index() < trust_.size() ? trust_[id.index()] : Trust::declared;
  }

  QGRAPH_API bool update(NodeId id, bool is_new);
  QGRAPH_API bool assign(TensorId id, const Result& result, const Shape* stretched, bool is_exact, Trust new_trust);
  [[nodiscard]] QGRAPH_API Results evaluate(NodeId id, bool may_fail) const;
  [[nodiscard]] QGRAPH_API Results evaluate_stretched(NodeId id);

  Graph& graph_;
  const OperatorSet& operators_;
  bool is_called_;
  std::vector<bool> is_output_;
  std::vector<Trust> trust_;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/passes/shape_inference_impl.hpp"
#endif
