#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/binary.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/simplify/permutation.hpp"

namespace qgraph {

/// Turns `x - c` into `x + (-c)`, for a float constant.
struct ReplaceSubWithAdd {
  static constexpr std::string_view name = "replace_sub_with_add";
  static constexpr bool is_default = false;

  void operator()(const Sub& sub, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const std::optional<FloatConstant> constant = FloatConstant::find(rewriter, rewriter.input(1));
    if (!constant || constant->is_half()) return;
    std::vector<float> values = constant->values();
    for (float& value : values) value = -value;
    Add add;
    add.activation = sub.activation;

    rewriter.replace(add, {rewriter.input(0), add_floats(rewriter, "negated", constant->shape(), std::move(values))});
  }
};

/// Stores a constant that Add, Sub, Mul or Div broadcasts in the shape of the result.
struct ExpandBroadcastConstants {
  static constexpr std::string_view name = "expand_broadcast_const";
  static constexpr bool is_default = false;

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node& node = rewriter.node();
    if (!is_any<Add, Sub, Mul, Div>(node) || !is_understood(rewriter, node)) return;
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
