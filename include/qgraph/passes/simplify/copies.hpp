#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/ops/movement/slicing.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/ops/reduction.hpp"
#include "qgraph/ops/resize.hpp"
#include "qgraph/passes/detail/activations.hpp"
#include "qgraph/passes/shared_buffers.hpp"
#include "qgraph/passes/simplify/permutation.hpp"

// Recognizes the nodes that only copy one of their inputs.
namespace qgraph::detail::rewrite {

// A tensor that has the elements of the visited node's result, in the same order.
struct Copied {
  TensorId source{};
  bool has_same_shape = false;  // For any size of the open dimensions. If not, the shapes may still be equal.
};

// x + 0, x - 0, x · 1 and x / 1.
inline Copied copied_by_arithmetic(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (activation_of(node) != Activation::none) return {};
  const int neutral = is_any<Add, Sub>(node) ? 0 : 1;
  const bool swapped = is_any<Add, Mul>(node) && is_filled_with(rewriter, node.inputs[0], neutral);
  const TensorId source = node.inputs[swapped ? 1 : 0];
  if (!swapped && !is_filled_with(rewriter, node.inputs[1], neutral)) return {};
  const Shape& constant = rewriter.tensor(node.inputs[swapped ? 0 : 1]).shape;
  if (constant.rank() == 0) return {source, true};
  if (!rewriter.has_known_shape(source)) return {};
  const Shape& sizes = signature_of(rewriter.tensor(source));
  if (!broadcasts_into(constant, with_rank(sizes, constant.rank()))) return {};
  return {source, constant.rank() <= sizes.rank()};
}

inline bool slice_takes_all(const Rewriter& rewriter) {
  const Shape& sizes = signature_of(rewriter.tensor(rewriter.input()));
  const std::optional<IntegerList> counts = constant_integers(rewriter, rewriter.input(2));
  for (int axis = 0; counts && axis < sizes.rank(); ++axis) {
    const std::int64_t count = counts->at(static_cast<std::size_t>(axis));
    if (count != -1 && count != sizes[axis]) return false;
  }
  return counts && is_filled_with(rewriter, rewriter.input(1), 0);
}

inline bool strided_slice_takes_all(const Rewriter& rewriter) {
  const auto slice = rewriter.node().operation.as<StridedSlice>();
  const Shape& sizes = signature_of(rewriter.tensor(rewriter.input()));
  const Selection selection = slice.select(NodeValues{rewriter.graph(), rewriter.node()}.operands());
  const std::int64_t subscripts = rewriter.tensor(rewriter.input(1)).shape.elements();
  for (int axis = 0; const Selection::Span& span : selection.spans) {
    const auto has = [&](int mask) { return (static_cast<unsigned>(mask) >> static_cast<unsigned>(axis) & 1U) != 0; };
    if (sizes[axis] >= 0) {
      if (span.count != sizes[axis] || (span.count > 1 && span.step != 1)) return false;
    } else if (slice.ellipsis_mask != 0 || slice.new_axis_mask != 0) {
      return false;
    } else if (axis < subscripts) {
      const bool from_start = has(slice.begin_mask) ||
                              constant_integers(rewriter, rewriter.input(1))->at(static_cast<std::size_t>(axis)) == 0;
      if (!from_start || !has(slice.end_mask) || has(slice.shrink_axis_mask) || span.step != 1) return false;
    }
    ++axis;
  }
  return true;
}

// Operators that copy their input for some shapes only, which must then be known.
inline bool copies_at_these_shapes(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  const Tensor& input = rewriter.tensor(rewriter.input());
  const Shape& sizes = signature_of(input);
  if (const auto order = transposition(rewriter, &node)) return moves_nothing(sizes, *order);
  if (is_any<SlicingOps>(node)) {
    const auto is_given = [&](TensorId id) { return rewriter.is_constant(id); };
    if (!all_of(std::span{node.inputs}.subspan(1), is_given)) return false;
    return node.operation.is<Slice>() ? slice_takes_all(rewriter) : strided_slice_takes_all(rewriter);
  }
  if (is_any<ReduceOps>(node)) {
    const std::optional<IntegerList> axes = constant_integers(rewriter, rewriter.input(1));
    const auto is_single = [&](std::int64_t axis) { return sizes.rank() == 0 || sizes[sizes.resolve(axis)] == 1; };
    return is_unscaled(input) && axes && all_of(*axes, is_single);
  }
  const Shape& result = rewriter.tensor(rewriter.output()).shape;
  if (open_dimensions(input) > 0) return false;
  if (node.operation.is<BroadcastTo>()) return result.elements() == sizes.elements();
  return is_unscaled(input) && result == sizes;
}

inline bool is_single_element_pool(const Node& node) {
  const auto is_one = [&](std::string_view field) {
    const Attribute* found = node.operation.attributes.find(field);
    return found != nullptr && found->integer == 1;
  };
  return activation_of(node) == Activation::none && is_one("filter_width") && is_one("filter_height") &&
         is_one("stride_w") && is_one("stride_h");
}

inline Copied copied_by_operator(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  const TensorId input = rewriter.input();
  const auto same_if = [&](bool condition) { return condition ? Copied{input, true} : Copied{}; };
  const bool is_alone = node.inputs.size() == 1;
  if (is_any<ReshapingOps>(node) || (is_any<Pack, Unpack>(node) && is_alone)) return {input};
  if (is_any<Add, Sub, Mul, Div>(node)) return copied_by_arithmetic(rewriter);
  if (is_any<Cast, QuantizeOp, SplitV>(node) || (is_any<AddN>(node) && is_alone)) return {input, true};
  if (node.operation.is<Split>()) return {rewriter.input(1), true};
  if (is_any<Concatenation>(node) && is_alone && activation_of(node) == Activation::none) return {input};
  if (node.operation.is<Tile>()) return same_if(is_filled_with(rewriter, rewriter.input(1), 1));
  if (is_any<PaddingOps>(node)) return same_if(is_filled_with(rewriter, rewriter.input(1), 0));
  if (is_any<MaxPool2D, AveragePool2D>(node)) {
    return same_if(is_single_element_pool(node) && is_unscaled(rewriter.tensor(input)));
  }
  if (const auto order = transposition(rewriter, &node); order && is_identity(*order)) return {input, true};
  if (!is_any<SlicingOps, ReduceOps, ResizeOps, Transpose, BroadcastTo>(node)) return {};
  if (!is_understood(rewriter, node) || !copies_at_these_shapes(rewriter)) return {};
  const bool keeps_axes = !is_any<Transpose, BroadcastTo, StridedSlice>(node);
  const Shape& result = rewriter.tensor(rewriter.output()).shape;
  return {input, keeps_axes && result == rewriter.tensor(input).shape};
}

inline Copied copied_by_visited(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (node.outputs.size() != 1 || !rewriter.input()) return {};
  if (is_separating_copy(rewriter.graph(), node, rewriter.target())) return {};
  const Copied copied = copied_by_operator(rewriter);
  if (!copied.source || rewriter.has_effects(node)) return {};
  return have_same_encoding(rewriter, copied.source, rewriter.output()) ? copied : Copied{};
}

}  // namespace qgraph::detail::rewrite
