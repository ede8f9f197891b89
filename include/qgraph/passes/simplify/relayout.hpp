#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/movement.hpp"
#include "qgraph/passes/simplify/pointwise.hpp"
#include "qgraph/passes/simplify/transposes.hpp"

// How one node that works on transposed tensors does the same work on the tensors as they were before.
namespace qgraph::detail::rewrite {

// The inputs that have the layout of the node's results. The others are lists with an entry for each axis, or scalars.
inline std::span<const TensorId> laid_out_inputs(const Node& node) {
  const std::span<const TensorId> inputs = node.inputs;
  if (is_any<PointwiseOps>(node) || node.operation.is<Concatenation>()) return inputs;
  return inputs.subspan(node.operation.is<Split>() ? 1 : 0, 1);
}

inline bool has_constant_lists(const Rewriter& rewriter, const Node& node, int rank) {
  if (is_any<ReduceOps>(node)) return keeps_dims(node) && reduced_axes(rewriter, node);
  if (node.operation.is<StridedSlice>()) {
    const auto slice = node.operation.as<StridedSlice>();
    const bool changes_axes = (slice.ellipsis_mask | slice.new_axis_mask | slice.shrink_axis_mask) != 0;
    if (changes_axes || rewriter.tensor(node.inputs[1]).shape.elements() != rank) return false;
  }
  for (int at = 0; const TensorId id : node.inputs) {
    if (rewriter.info(node)->role(at++).kind != Role::Kind::shape) continue;
    const std::optional<IntegerList> list = constant_integers(rewriter, id);
    const auto fits = [](std::int64_t value) { return value == static_cast<int>(value); };
    if (!list || !all_of(*list, fits)) return false;
  }
  return true;
}

// Whether a constant can be stored in the other layout without growing the file.
inline bool can_store_reordered(const Rewriter& rewriter, TensorId id, const Shape& inverse) {
  if (!rewriter.is_constant(id) || !types::plain.contains(rewriter.tensor(id).type)) return false;
  return rewriter.owns_bytes(id) || moves_nothing(with_rank(rewriter.tensor(id).shape, inverse.rank()), inverse);
}

// Whether a Reshape gives a tensor the other layout.
inline bool can_reshape_into(const Rewriter& rewriter, TensorId id, const Shape& inverse) {
  const Shape sizes = with_rank(signature_of(rewriter.tensor(id)), inverse.rank());
  return moves_nothing(sizes, inverse) && can_reshape(rewriter, rewriter.tensor(id).type, sizes);
}

// Whether the tensor broadcasts alike in any layout.
inline bool is_single_value(const Tensor& tensor, int rank) {
  const Shape& sizes = signature_of(tensor);
  return sizes.rank() < rank && std::count(sizes.begin(), sizes.end(), 1) == sizes.rank();
}

// Whether relayout() can rewrite the node. `inverse` leads from its present layout to the new one.
inline bool can_relayout(const Rewriter& rewriter, const Node& node, const Shape& inverse) {
  if (!is_any<PointwiseOps, PaddingOps, SlicingOps, ReduceOps, Concatenation, Split, SplitV, Tile>(node)) return false;
  const int rank = inverse.rank();
  if (!is_understood(rewriter, node) || !has_constant_lists(rewriter, node, rank)) return false;
  const auto can_transpose = [&](TensorId id) {
    const Tensor& tensor = rewriter.tensor(id);
    return is_uniform(tensor) && tensor.shape.rank() == rank && rewriter.target_runs<Transpose>(tensor.type);
  };
  const auto can_convert = [&](TensorId id) {
    const Tensor& tensor = rewriter.tensor(id);
    return can_transpose(id) ||
           (is_uniform(tensor) && (is_single_value(tensor, rank) || can_store_reordered(rewriter, id, inverse) ||
                                   can_reshape_into(rewriter, id, inverse)));
  };
  const std::span<const TensorId> inputs = laid_out_inputs(node);
  if (!all_of(node.outputs, can_transpose)) return false;
  if (!all_of(inputs, can_convert)) return false;
  if (!node.operation.is<PRelu>()) return true;
  // Runtimes and quantizers take its slopes along the last axis.
  const Shape slopes = permuted(with_rank(rewriter.tensor(inputs[1]).shape, rank), inverse);
  return slopes.elements() == slopes[-1];
}

// An input of the visited node in the new layout.
inline TensorId add_relaid_input(Rewriter& rewriter, TensorId id, const Shape& inverse) {
  const Tensor& tensor = rewriter.tensor(id);
  if (is_single_value(tensor, inverse.rank())) return id;
  const Shape sizes = with_rank(signature_of(tensor), inverse.rank());
  if (can_store_reordered(rewriter, id, inverse)) {
    const Shape shape = permuted(sizes, inverse);
    const bool is_slopes = rewriter.node().operation.is<PRelu>() && id == rewriter.input(1);
    if (moves_nothing(sizes, inverse)) return add_variant(rewriter, id, is_slopes ? Shape{shape[-1]} : shape);
    return add_variant(rewriter, id, shape, rearranged(tensor, sizes, inverse));
  }
  const Node* before = rewriter.writer(id);
  if (const auto first = transposition(rewriter, before); first && first->rank() == inverse.rank()) {
    const Shape order = permuted(*first, inverse);
    if (is_identity(order)) return before->inputs[0];
    if (!can_reshape_into(rewriter, id, inverse)) {
      return rewriter.add(Transpose{}, {before->inputs[0], add_list(rewriter, "order", order)});
    }
  }
  if (can_reshape_into(rewriter, id, inverse)) return add_reshape(rewriter, id, permuted(sizes, inverse));
  return rewriter.add(Transpose{}, {id, add_list(rewriter, "order", inverse)});
}

// A constant with a row for each axis, with its rows in the new order.
inline TensorId add_relaid_list(Rewriter& rewriter, TensorId id, const Shape& inverse) {
  const IntegerList list = *constant_integers(rewriter, id);
  const std::size_t width = list.size() / static_cast<std::size_t>(inverse.rank());
  std::vector<int> rows;
  for (const int axis : inverse) {
    for (std::size_t at = 0; at < width; ++at) {
      rows.push_back(static_cast<int>(list[static_cast<std::size_t>(axis) * width + at]));
    }
  }
  return add_list(rewriter, "axes", rewriter.tensor(id).shape, std::move(rows));
}

inline int relaid_mask(int mask, const Shape& inverse) {
  unsigned result = 0;
  for (unsigned bit = 0; const int axis : inverse)
    result |= (static_cast<unsigned>(mask) >> static_cast<unsigned>(axis) & 1U) << bit++;
  return static_cast<int>(result);
}

// Has the options and lists of `node` name the axes of the new layout.
inline void relay_axes(Rewriter& rewriter, Node& node, const Shape& order) {
  const Shape inverse = inverse_of(order);
  if (node.operation.is<Concatenation>()) {
    node.operation.attributes.table = Concatenation::table;
    node.operation.attributes.set("axis", order[node.operation.as<Concatenation>().axis]);
  } else if (is_any<ReduceOps>(node)) {
    node.inputs[1] = add_list(rewriter, "axes", axes_before(order, *reduced_axes(rewriter, rewriter.node())));
  } else if (is_any<Split, SplitV>(node)) {
    TensorId& axis = node.inputs[node.operation.is<Split>() ? 0 : 2];
    axis = add_list(rewriter, "axis", {}, {order[order.resolve(constant_integers(rewriter, axis)->at(0))]});
  } else {
    for (int at = 0; TensorId & id : node.inputs) {
      if (rewriter.info(node)->role(at++).kind == Role::Kind::shape) id = add_relaid_list(rewriter, id, inverse);
    }
  }
  if (node.operation.is<StridedSlice>()) {
    auto slice = node.operation.as<StridedSlice>();
    slice.begin_mask = relaid_mask(slice.begin_mask, inverse);
    slice.end_mask = relaid_mask(slice.end_mask, inverse);
    node.operation.set(slice);
  }
}

// Replaces the visited node by one in the new layout, with a Transpose by `order` after each result.
// @return The results of those Transposes, some of them under two ids, of which one then goes.
inline std::vector<TensorId> relayout(Rewriter& rewriter, const Shape& order) {
  const Shape inverse = inverse_of(order);
  Node node = rewriter.node();
  const std::span<const TensorId> inputs = laid_out_inputs(rewriter.node());
  auto at = static_cast<std::size_t>(inputs.data() - rewriter.node().inputs.data());
  for (const TensorId id : inputs) node.inputs[at++] = add_relaid_input(rewriter, id, inverse);
  relay_axes(rewriter, node, order);

  std::vector<Tensor> results;
  for (const TensorId id : node.outputs) {
    Tensor& result = results.emplace_back(rewriter.tensor(id));
    result.name += "/transposed";
    permute_axes(result, inverse);
  }
  std::vector<TensorId> ids = rewriter.add_multiple(node.operation, node.inputs, std::move(results));
  if (ids.size() == 1) {
    replace_by_transpose(rewriter, ids[0], order);
    return node.outputs;
  }
  for (at = 0; at < ids.size(); ++at) {
    const TensorId list = add_list(rewriter, "order", order);
    ids[at] = rewriter.add(Transpose{}, {ids[at], list}, rewriter.tensor(node.outputs[at]));
  }
  rewriter.bypass(ids);
  ids.insert(ids.end(), node.outputs.begin(), node.outputs.end());
  return ids;
}

}  // namespace qgraph::detail::rewrite
