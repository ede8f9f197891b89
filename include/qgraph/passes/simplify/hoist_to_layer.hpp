#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/detail/activations.hpp"
#include "qgraph/passes/simplify/permutation.hpp"
#include "qgraph/passes/simplify/pointwise.hpp"

namespace qgraph {
namespace detail::rewrite {

// Whether the node has weights and a bias, which passes can fold constants into.
inline bool is_layer(const Rewriter& rewriter, const Node& node) {
  const std::span<const Role> roles = rewriter.info(node)->roles;
  return any_of(roles, [](Role role) { return role.kind == Role::Kind::bias; });
}

// Whether the tensor is the float result of a layer that could also do the work of its one reader.
inline bool is_open_layer(const Rewriter& rewriter, TensorId id) {
  const Node* layer = plain_writer(rewriter, id);
  return layer != nullptr && rewriter.has_one_use(id) && rewriter.has_known_shape(id) && is_layer(rewriter, *layer) &&
         rewriter.tensor(id).shape.rank() > 0;
}

// f(Move(layer)) becomes Move(f(layer)), for a Reshape or Transpose.
inline bool hoist_over_move(Rewriter& rewriter, TensorId moved, const Node& move) {
  const std::optional<Shape> order = transposition(rewriter, &move);
  const TensorId layer = order ? move.inputs[0] : reshaped_by(rewriter, &move);
  if (!layer || !is_open_layer(rewriter, layer)) return false;
  const Shape& sizes = signature_of(rewriter.tensor(moved));
  const Shape& before = signature_of(rewriter.tensor(layer));
  const bool broadcasts = rewriter.node().inputs.size() > 1;
  if (broadcasts && before.rank() > std::max(sizes.rank(), highest_broadcast_rank)) return false;
  const int channels = before[-1];
  int axis = sizes.rank() > 0 && sizes[-1] == channels ? sizes.rank() - 1 : -1;
  if (order) axis = inverse_of(*order)[-1];
  if (!varies_only_along(rewriter, rewriter.node(), sizes.rank(), channels > 0 ? axis : -1)) return false;
  rewriter.replace(move.operation, inputs_from(add_pointwise(rewriter, rewriter.node(), layer), move));
  return true;
}

// (a + layer) + c becomes a + (layer + c), as in the cell of a recurrent network.
inline void hoist_over_sum(Rewriter& rewriter, const Node& sum) {
  const Node& node = rewriter.node();
  if (!sum.operation.is<Add>() || !node.operation.is<Add>() || activation_of(sum) != Activation::none) return;
  const Shape& sizes = signature_of(rewriter.tensor(sum.outputs[0]));
  const auto constant = FloatConstant::find(rewriter, node.inputs[node.inputs[0] == sum.outputs[0] ? 1 : 0]);
  if (!constant || !is_understood(rewriter, sum)) return;
  for (std::size_t at = 0; at < 2; ++at) {
    std::vector<TensorId> inputs = sum.inputs;
    if (!is_open_layer(rewriter, inputs[at]) || signature_of(rewriter.tensor(inputs[at])) != sizes) continue;
    if (rewriter.is_constant(inputs[1 - at]) || !varies_only_along(rewriter, node, sizes.rank(), sizes.rank() - 1))
      return;
    for (const float shift : constant->values()) {
      if (is_huge_shift(shift)) return;
    }
    inputs[at] = add_pointwise(rewriter, {Operation::of(Add{}), node.inputs, node.outputs}, inputs[at]);
    return rewriter.replace(node.operation, std::move(inputs));
  }
}

}  // namespace detail::rewrite

/// Moves a clamp, or arithmetic with a constant, up to the layer before it, where other passes can fuse the two.
struct HoistToLayer {
  static constexpr std::string_view name = "hoist_to_layer";
  static constexpr auto aliases = std::to_array<std::string_view>({"forward_reshape_to_unaryop"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (!is_any<Relu, Relu6, ReluN1To1, Add, Sub, Mul, Div>(rewriter.node())) return;
    const TensorId input = sole_variable(rewriter, rewriter.node());
    const Node* before = sole_writer(rewriter, input);
    if (before != nullptr && !hoist_over_move(rewriter, input, *before)) hoist_over_sum(rewriter, *before);
  }
};

}  // namespace qgraph
