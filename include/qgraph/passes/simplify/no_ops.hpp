#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "qgraph/ops/all.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/passes/simplify/permutation.hpp"

namespace qgraph {
namespace detail::simplify {

// A tensor that has the elements of the visited node's result, in the same order.
struct Copied {
  TensorId source{};
  bool has_same_shape = false;  // For any size of the open dimensions. If not, the shapes may still be equal.
};

// x + 0, x - 0, x · 1 and x / 1.
inline Copied copied_by_arithmetic(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (node.inputs.size() != 2 || fused_activation(node) != Activation::none) return {};
  const int neutral = is_among(TypeList<Add, Sub>{}, node) ? 0 : 1;
  const bool swapped = is_among(TypeList<Add, Mul>{}, node) && is_filled_with(rewriter, node.inputs[0], neutral);
  const TensorId source = node.inputs[swapped ? 1 : 0];
  if (!source || (!swapped && !is_filled_with(rewriter, node.inputs[1], neutral))) return {};
  const Shape& constant = rewriter.tensor(node.inputs[swapped ? 0 : 1]).shape;
  if (constant.rank() == 0) return {source, true};
  if (!rewriter.has_known_shape(source)) return {};
  const Shape& sizes = signature_of(rewriter.tensor(source));
  for (int back = 1; back <= constant.rank(); ++back) {
    if (constant[-back] != 1 && (back > sizes.rank() || constant[-back] != sizes[-back])) return {};
  }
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
  if (is_among(SlicingOps{}, node)) {
    const auto is_given = [&](TensorId id) { return rewriter.is_constant(id); };
    if (!std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_given)) return false;
    return node.operation.is<Slice>() ? slice_takes_all(rewriter) : strided_slice_takes_all(rewriter);
  }
  if (is_among(ReduceOps{}, node)) {
    const std::optional<IntegerList> axes = constant_integers(rewriter, rewriter.input(1));
    const auto is_single = [&](std::int64_t axis) { return sizes.rank() == 0 || sizes[sizes.resolve(axis)] == 1; };
    return is_unscaled(input) && axes && std::all_of(axes->begin(), axes->end(), is_single);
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
  return fused_activation(node) == Activation::none && is_one("filter_width") && is_one("filter_height") &&
         is_one("stride_w") && is_one("stride_h");
}

inline Copied copied_by_operator(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  const TensorId input = rewriter.input();
  const auto same_if = [&](bool condition) { return condition ? Copied{input, true} : Copied{}; };
  const bool is_alone = node.inputs.size() == 1;
  if (is_among(ReshapingOps{}, node) || (is_among(TypeList<Pack, Unpack>{}, node) && is_alone)) return {input};
  if (is_among(TypeList<Add, Sub, Mul, Div>{}, node)) return copied_by_arithmetic(rewriter);
  if (is_among(TypeList<Cast, QuantizeOp, SplitV, AddN>{}, node))
    return same_if(is_alone || node.operation.is<SplitV>());
  if (node.operation.is<Split>()) return {rewriter.input(1), true};
  if (node.operation.is<Concatenation>())
    return is_alone && fused_activation(node) == Activation::none ? Copied{input} : Copied{};
  if (node.operation.is<Tile>()) return same_if(is_filled_with(rewriter, rewriter.input(1), 1));
  if (is_among(PaddingOps{}, node)) return same_if(is_filled_with(rewriter, rewriter.input(1), 0));
  if (is_among(TypeList<MaxPool2D, AveragePool2D>{}, node)) {
    return same_if(is_single_element_pool(node) && is_unscaled(rewriter.tensor(input)));
  }
  if (const auto order = transposition(rewriter, &node); order && is_identity(*order)) return same_if(true);
  using ShapeDependent = Concat<SlicingOps, ReduceOps, ResizeOps, TypeList<Transpose, BroadcastTo>>;
  if (!is_among(ShapeDependent{}, node) || !is_understood(rewriter, node) || !copies_at_these_shapes(rewriter))
    return {};
  const bool keeps_axes = !is_among(TypeList<Transpose, BroadcastTo>{}, node);
  const Shape& result = rewriter.tensor(rewriter.output()).shape;
  return {input, keeps_axes && result == rewriter.tensor(input).shape && !node.operation.is<StridedSlice>()};
}

// Whether the visited node is what separate_shared_buffers() adds, which must stay.
inline bool is_copy_for_litert(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (!node.operation.is<Concatenation>() || node.inputs.size() != 1 || node.outputs.size() != 1) return false;
  const Node* writer = rewriter.writer(rewriter.input());
  const std::span<const Use> uses = rewriter.graph().consumers(rewriter.output());
  return rewriter.target().runtime == Runtime::litert && writer != nullptr && is_among(ReshapingOps{}, *writer) &&
         uses.size() == 1 && is_among(OverwritingOps{}, rewriter.graph().node(uses[0].node));
}

inline Copied copied_by_visited(const Rewriter& rewriter) {
  if (is_copy_for_litert(rewriter)) return {};
  const Node& node = rewriter.node();
  if (node.outputs.size() != 1 || !rewriter.input()) return {};
  const Copied copied = copied_by_operator(rewriter);
  if (!copied.source || rewriter.has_effects(node)) return {};
  return have_same_encoding(rewriter.tensor(copied.source), rewriter.tensor(rewriter.output())) ? copied : Copied{};
}

// Removes the visited node, whose result has the elements of `source`, if it surely has its shape too.
inline bool bypass_if_same_shape(Rewriter& rewriter, TensorId source) {
  const Tensor& result = rewriter.tensor(rewriter.output());
  // With one open dimension, the number of elements decides it.
  return rewriter.has_known_shape(source) && rewriter.has_known_shape(rewriter.output()) &&
         signature_of(rewriter.tensor(source)) == signature_of(result) && open_dimensions(result) <= 1 &&
         rewriter.bypass(source);
}

// Replaces the visited node, whose result has the elements of `source`, by a Reshape or by nothing.
inline bool reduce_to_reshape(Rewriter& rewriter, TensorId source) {
  if (bypass_if_same_shape(rewriter, source)) return true;
  if (!rewriter.has_known_shape(source) || !rewriter.has_known_shape(rewriter.output())) return false;
  const Tensor& result = rewriter.tensor(rewriter.output());
  const Shape sizes = rewriter.has_fixed_shape(source) ? result.shape : signature_of(result);
  if (!can_reshape(rewriter, result.type, sizes)) return false;
  replace_by_reshape(rewriter, source, sizes);
  return true;
}

// Whether a Reshape in place of the visited node could need a copy after it; see shared_buffers.hpp.
inline bool could_be_overwritten(const Rewriter& rewriter, TensorId source) {
  const Node* writer = rewriter.writer(source);
  if (rewriter.target().runtime != Runtime::litert || rewriter.has_one_use(source)) return false;
  const std::span<const Use> uses = rewriter.graph().consumers(rewriter.output());
  const auto is_in_place = [&](Use use) { return may_share_buffer(rewriter.graph().node(use.node)); };
  return writer != nullptr && may_share_buffer(*writer) && std::any_of(uses.begin(), uses.end(), is_in_place);
}

}  // namespace detail::simplify

/// Removes nodes whose result is one of their inputs, and a Quantize that undoes a Dequantize.
struct RemoveNoOps {
  static constexpr std::string_view name = "remove_no_ops";
  static constexpr auto aliases = std::to_array<std::string_view>(
      {"remove_unnecessary_add", "remove_unnecessary_cast", "remove_unnecessary_div", "remove_unnecessary_mul",
       "remove_unnecessary_reshape", "remove_unnecessary_slice", "remove_unnecessary_split",
       "remove_unnecessary_strided_slice"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::simplify;
    if (const auto [source, has_same_shape] = copied_by_visited(rewriter); source) {
      has_same_shape ? rewriter.bypass(source) : bypass_if_same_shape(rewriter, source);
    } else if (rewriter.node().operation.is<QuantizeOp>() && rewriter.node().outputs.size() == 1) {
      if (const TensorId stored = input_of<Dequantize>(rewriter, rewriter.input())) rewriter.bypass(stored);
    }
  }
};

/// Turns any node that only gives its input another shape into a Reshape. Squeeze has a pass of its own.
struct SubstituteToReshape {
  static constexpr std::string_view name = "substitute_to_reshape";
  static constexpr auto aliases =
      std::to_array<std::string_view>({"substitute_expand_dims_to_reshape", "substitute_pack_to_reshape",
                                       "substitute_strided_slice_to_reshape", "substitute_transpose_to_reshape"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::simplify;
    if (is_among(TypeList<Reshape, Squeeze>{}, rewriter.node())) return;
    const auto [source, has_same_shape] = copied_by_visited(rewriter);
    if (!source || has_same_shape) return;
    if (is_among(ReshapingOps{}, rewriter.node()) || !could_be_overwritten(rewriter, source))
      reduce_to_reshape(rewriter, source);
  }
};

}  // namespace qgraph
