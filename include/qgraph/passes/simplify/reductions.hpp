#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/reduction.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/simplify/permutation.hpp"

namespace qgraph {
namespace detail::rewrite {

// The axes of a reduction that may take its elements in any order, counted from the front and sorted.
inline std::optional<Shape> reduced_axes(const Rewriter& rewriter, const Node& node) {
  if (!is_any<ReduceOps>(node) || !is_understood(rewriter, node)) return std::nullopt;
  const Tensor& input = rewriter.tensor(node.inputs[0]);
  const std::optional<IntegerList> listed = constant_integers(rewriter, node.inputs[1]);
  // Runtimes round a quantized Mean in a way of their own for some axes.
  if (!listed || !is_unscaled(input) || input.shape.rank() == 0) return std::nullopt;
  Shape axes;
  for (int axis = 0; axis < input.shape.rank(); ++axis) {
    if (names_axis(*listed, axis, input.shape.rank())) axes.push_back(axis);
  }
  return axes;
}

inline bool keeps_dims(const Node& reduction) {
  bool keep_dims = false;
  reduction.operation.attributes.get("keep_dims", keep_dims);
  return keep_dims;
}

inline bool lists(const Shape& axes, int axis) { return std::find(axes.begin(), axes.end(), axis) != axes.end(); }

// The axes of a Transpose's input that become `axes` of its output, sorted, as runtimes' fast paths expect.
inline Shape axes_before(const Shape& order, const Shape& axes) {
  const Shape moved = permuted(order, axes);
  Shape sorted;
  for (int axis = 0; axis < order.rank(); ++axis) {
    if (lists(moved, axis)) sorted.push_back(axis);
  }
  return sorted;
}

// Whether `node` is a reduction that drops all axes that `order` takes out of their sequence.
inline bool absorbs_transpose(const Rewriter& rewriter, const Node& node, const Shape& order) {
  const std::optional<Shape> axes = reduced_axes(rewriter, node);
  if (!axes || keeps_dims(node)) return false;
  Shape left;
  for (int axis = 0; axis < order.rank(); ++axis) {
    if (!lists(*axes, axis)) left.push_back(order[axis]);
  }
  return is_identity(left);
}

}  // namespace detail::rewrite

/// Makes one Mean, Sum, ReduceMax or ReduceMin of two.
struct MergeReductions {
  static constexpr std::string_view name = "merge_reductions";
  static constexpr auto aliases = std::to_array<std::string_view>({"fuse_mean_with_mean"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node& node = rewriter.node();
    if (!is_any<Mean, Sum, ReduceMax, ReduceMin>(node)) return;
    const Node* before = sole_writer(rewriter, rewriter.input());
    if (before == nullptr || before->operation.code != node.operation.code) return;
    const std::optional<Shape> first = reduced_axes(rewriter, *before);
    const std::optional<Shape> second = reduced_axes(rewriter, node);
    if (!first || !second) return;
    const Tensor& source = rewriter.tensor(before->inputs[0]);
    // A mean of integers is rounded each time.
    if (source.type != ElementType::float32) return;

    const bool keeps = keeps_dims(*before);
    Shape axes;
    for (int axis = 0, later = 0; axis < source.shape.rank(); ++axis) {
      const bool is_first = lists(*first, axis);
      const bool is_second = (keeps || !is_first) && lists(*second, later++);
      if (is_first || is_second) axes.push_back(axis);
    }
    const Tensor& result = rewriter.tensor(rewriter.output());
    const bool is_direct = keeps == keeps_dims(node);
    if (!is_direct && !can_reshape(rewriter, result.type, signature_of(result))) return;
    std::vector<TensorId> inputs{before->inputs[0], add_list(rewriter, "axes", axes)};
    if (is_direct) return rewriter.replace(node.operation, std::move(inputs));
    const TensorId reduced = rewriter.add(node.operation, std::move(inputs));
    reduce_to_reshape(rewriter, reduced);
  }
};

}  // namespace qgraph
