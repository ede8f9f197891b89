#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/matrix.hpp"
#include "qgraph/passes/simplify/element_order.hpp"
#include "qgraph/passes/simplify/reductions.hpp"

namespace qgraph {
namespace detail::rewrite {

inline void replace_by_transpose(Rewriter& rewriter, TensorId source, const Shape& order) {
  rewriter.replace(Transpose{}, {source, add_list(rewriter, "order", order)});
}

inline bool merge_across_reshape(Rewriter& rewriter, const Shape& second) {
  const TensorId middle = rewriter.input();
  const TensorId moved = reshaped_by(rewriter, rewriter.writer(middle));
  const std::optional<Shape> first = transposition(rewriter, rewriter.writer(moved));
  if (!first) return false;
  const TensorId source = rewriter.writer(moved)->inputs[0];
  for (const TensorId id : {source, moved, middle, rewriter.output()}) {
    if (!rewriter.has_fixed_shape(id)) return false;
  }
  const auto move = combined_move(rewriter.tensor(source).shape, *first, rewriter.tensor(middle).shape, second);
  if (!move) return false;
  if (is_identity(move->order)) return reduce_to_reshape(rewriter, source);

  // The target has run Transposes of these ranks.
  const bool is_runnable = move->order.rank() <= std::max({first->rank(), second.rank(), 4});
  const Tensor& result = rewriter.tensor(rewriter.output());
  if (!is_runnable || !rewriter.has_one_use(middle) || !rewriter.has_one_use(moved)) return false;
  if (!can_reshape(rewriter, result.type, result.shape)) return false;
  const TensorId regrouped = add_reshape(rewriter, source, move->shape);
  if (permuted(move->shape, move->order) == result.shape) {
    replace_by_transpose(rewriter, regrouped, move->order);
  } else {
    const TensorId order = add_list(rewriter, "order", move->order);
    replace_by_reshape(rewriter, rewriter.add(Transpose{}, {regrouped, order}), result.shape);
  }
  return true;
}

// Joins the visited Transpose with one before it.
inline bool merge_transposes(Rewriter& rewriter) {
  const std::optional<Shape> second = transposition(rewriter, &rewriter.node());
  if (!second) return false;
  const Node* before = rewriter.writer(rewriter.input());
  const std::optional<Shape> first = transposition(rewriter, before);
  if (!first || first->rank() != second->rank()) return merge_across_reshape(rewriter, *second);
  const Shape order = permuted(*first, *second);
  const TensorId source = before->inputs[0];
  if (!is_identity(order) || !(rewriter.bypass(source) || reduce_to_reshape(rewriter, source))) {
    replace_by_transpose(rewriter, source, order);
  }
  return true;
}

// Has the visited reduction read the input of the Transpose before it.
inline bool reduce_before_transpose(Rewriter& rewriter) {
  const Node& node = rewriter.node();
  const std::optional<Shape> axes = reduced_axes(rewriter, node);
  const std::optional<Shape> order = axes ? transposition(rewriter, rewriter.writer(rewriter.input())) : std::nullopt;
  if (!order) return false;
  const TensorId source = rewriter.writer(rewriter.input())->inputs[0];
  const Tensor& result = rewriter.tensor(rewriter.output());
  const bool is_absorbed = absorbs_transpose(rewriter, node, *order);
  const Shape& sizes = signature_of(result);
  if (!is_absorbed && !(keeps_dims(node) && rewriter.has_one_use(rewriter.input()) &&
                        moves_nothing(sizes, inverse_of(*order)) && can_reshape(rewriter, result.type, sizes))) {
    return false;
  }
  std::vector<TensorId> inputs{source, add_list(rewriter, "axes", axes_before(*order, *axes))};
  if (is_absorbed) {
    rewriter.replace(node.operation, std::move(inputs));
  } else {
    replace_by_reshape(rewriter, rewriter.add(node.operation, std::move(inputs)), sizes);
  }
  return true;
}

// Has the visited BatchMatMul read its right matrices as they lie before a Transpose, with or without a Reshape after
// it.
inline bool multiply_before_transpose(Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (!node.operation.is<BatchMatMul>() || !is_understood(rewriter, node)) return false;
  const TensorId right = rewriter.input(1);
  const TensorId reshaped = reshaped_by(rewriter, rewriter.writer(right));
  const TensorId moved = reshaped ? reshaped : right;
  const std::optional<Shape> order = transposition(rewriter, rewriter.writer(moved));
  if (!order || order->rank() < 2 || !rewriter.has_one_use(right) || !rewriter.has_one_use(moved)) return false;
  const auto swapped = [](Shape sizes) {
    const int last = sizes[-1];
    sizes.set(-1, sizes[-2]);
    sizes.set(-2, last);
    return sizes;
  };
  const Tensor& matrices = rewriter.tensor(right);
  if (!is_identity(swapped(*order)) || matrices.type != rewriter.tensor(rewriter.input(0)).type) return false;
  TensorId source = rewriter.writer(moved)->inputs[0];
  if (reshaped) {
    const Shape& before = signature_of(rewriter.tensor(moved));
    const Shape& after = signature_of(matrices);
    const bool keeps_matrices = before[-1] == after[-1] && before[-2] == after[-2] && after[-1] > 0 && after[-2] > 0;
    if (!keeps_matrices || !can_reshape(rewriter, matrices.type, after)) return false;
    source = add_reshape(rewriter, source, swapped(after));
  }
  auto product = node.operation.as<BatchMatMul>();
  product.adj_y = !product.adj_y;
  rewriter.replace(product, {rewriter.input(0), source});
  return true;
}

}  // namespace detail::rewrite

/// Makes one Transpose or none of two, also across a Reshape, and drops one that the next node can do without.
struct MergeTransposes {
  static constexpr std::string_view name = "merge_transposes";
  static constexpr auto aliases = std::to_array<std::string_view>(
      {"fuse_transpose_with_mean", "remove_redundant_transpose", "remove_unnecessary_transpose"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (merge_transposes(rewriter) || reduce_before_transpose(rewriter)) return;
    multiply_before_transpose(rewriter);
  }
};

}  // namespace qgraph
