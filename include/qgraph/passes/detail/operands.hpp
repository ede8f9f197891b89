#pragma once

#include <algorithm>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/detail/node_kinds.hpp"
#include "qgraph/passes/rewriter.hpp"

// What passes ask of a tensor, and of the node that writes it.
namespace qgraph::detail::rewrite {

// Some runtimes abort on an operator that broadcasts over more dimensions.
inline constexpr int highest_broadcast_rank = 4;

// The shape, with -1 for each open dimension.
inline const Shape& signature_of(const Tensor& tensor) {
  return tensor.signature && tensor.signature->rank() == tensor.shape.rank() ? *tensor.signature : tensor.shape;
}

inline int count_open(const Shape& dims) { return static_cast<int>(std::count(dims.begin(), dims.end(), -1)); }

// `shape` with axes of 1 in front, as broadcasting sees it.
inline Shape with_rank(const Shape& shape, int rank) {
  Shape result;
  while (result.rank() + shape.rank() < rank) result.push_back(1);
  for (const int size : shape) result.push_back(size);
  return result;
}

inline bool is_float(const Rewriter& rewriter, TensorId id) { return rewriter.tensor(id).type == ElementType::float32; }

// Whether it holds its numbers as they are, so that arithmetic on it has no rescaling to round.
inline bool is_unscaled(const Tensor& tensor) {
  return tensor.type == ElementType::float32 || (types::indices.contains(tensor.type) && tensor.quantization.empty());
}

// Whether neither its scales nor its storage are tied to an axis.
inline bool is_uniform(const Tensor& tensor) {
  return !tensor.quantization.per_channel() && !tensor.quantization.details && !tensor.sparsity;
}

// Whether equal bytes stand for equal numbers in both.
inline bool have_same_encoding(const Rewriter& rewriter, TensorId first, TensorId second) {
  const Tensor& one = rewriter.tensor(first);
  const Tensor& other = rewriter.tensor(second);
  return one.type == other.type && is_uniform(one) && is_uniform(other) &&
         one.quantization.scales == other.quantization.scales &&
         one.quantization.zero_points == other.quantization.zero_points;
}

// Whether the node only computes, and inference has checked its operands and knows all their shapes.
inline bool is_understood(const Rewriter& rewriter, const Node& node) {
  const auto is_known = [&](TensorId id) { return rewriter.has_known_shape(id); };
  return !node.inputs.empty() && !node.outputs.empty() && !rewriter.has_effects(node) &&
         all_of(node.inputs, is_known) && all_of(node.outputs, is_known);
}

// The writer of a tensor that has one use, so that absorbing it saves its work.
inline const Node* sole_writer(const Rewriter& rewriter, TensorId id) {
  return id && rewriter.has_one_use(id) ? rewriter.writer(id) : nullptr;
}

// The input of the one-input `Op` that writes `id`; false if there is none.
template <Operator Op>
TensorId input_of(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.writer(id);
  return is_any<Op>(node) ? node->inputs[0] : TensorId{};
}

// The inputs of `node`, with `first` in place of the first one.
inline std::vector<TensorId> inputs_from(TensorId first, const Node& node) {
  std::vector<TensorId> inputs = node.inputs;
  inputs[0] = first;
  return inputs;
}

}  // namespace qgraph::detail::rewrite
