#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/passes/simplify/transposes.hpp"

namespace qgraph {

/// Makes one Mean, Sum, ReduceMax or ReduceMin of two.
struct MergeReductions {
  static constexpr std::string_view name = "merge_reductions";
  static constexpr auto aliases = std::to_array<std::string_view>({"fuse_mean_with_mean"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::simplify;
    const Node& node = rewriter.node();
    if (!is_among(TypeList<Mean, Sum, ReduceMax, ReduceMin>{}, node)) return;
    const Node* before = rewriter.writer(rewriter.input());
    if (before == nullptr || before->operation.code != node.operation.code || !rewriter.has_one_use(rewriter.input()))
      return;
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

/// Turns `x - c` into `x + (-c)`, for a float constant.
struct ReplaceSubWithAdd {
  static constexpr std::string_view name = "replace_sub_with_add";
  static constexpr bool is_default = false;

  void operator()(const Sub& sub, Rewriter& rewriter) const {
    std::vector<float> values = detail::simplify::constant_floats(rewriter, rewriter.input(1));
    if (values.empty()) return;
    for (float& value : values) value = -value;
    Add add;
    add.activation = sub.activation;
    const Array negated = Array::of(rewriter.tensor(rewriter.input(1)).shape, std::move(values));
    rewriter.replace(add, {rewriter.input(0), rewriter.add_constant("negated", negated)});
  }
};

/// Stores a constant that Add, Sub, Mul or Div broadcasts in the shape of the result.
struct ExpandBroadcastConstants {
  static constexpr std::string_view name = "expand_broadcast_const";
  static constexpr bool is_default = false;

  void operator()(Rewriter& rewriter) const {
    using namespace detail::simplify;
    const Node& node = rewriter.node();
    if (!is_among(TypeList<Add, Sub, Mul, Div>{}, node) || !is_understood(rewriter, node)) return;
    if (!rewriter.has_fixed_shape(rewriter.output())) return;
    const Shape& shape = rewriter.tensor(rewriter.output()).shape;
    Shape order;
    while (order.rank() < shape.rank()) order.push_back(order.rank());
    std::vector<TensorId> inputs = node.inputs;
    for (TensorId& id : inputs) {
      const Tensor& constant = rewriter.tensor(id);
      const bool is_plain = is_uniform(constant) && types::plain.contains(constant.type);
      if (!rewriter.is_constant(id) || !is_plain || constant.shape == shape) continue;
      require(bytes_of(constant.type, shape.elements()) < 1U << 31U, "a constant of shape ", shape, " is too large");
      id = add_variant(rewriter, id, shape, rearranged(constant, shape, order));
    }
    if (inputs != node.inputs) rewriter.replace(node.operation, std::move(inputs));
  }
};

}  // namespace qgraph
