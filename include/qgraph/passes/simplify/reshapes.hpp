#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "qgraph/passes/simplify/no_ops.hpp"

namespace qgraph {
namespace detail::simplify {

// The operators that compute each element from the matching ones of their inputs, which broadcast.
using PointwiseOps =
    Concat<UnaryOps, ArithmeticOps, ComparisonOps, TypeList<Cast, QuantizeOp, Dequantize, FakeQuant, AddN, SelectV2>>;

// The tensor that `node` gives another shape; false if it does anything else.
inline TensorId reshaped_by(const Rewriter& rewriter, const Node* node) {
  if (node == nullptr || !is_among(ReshapingOps{}, *node) || !operand_at(*node, 0) || node->outputs.size() != 1)
    return {};
  const bool is_copy = have_same_encoding(rewriter.tensor(node->inputs[0]), rewriter.tensor(node->outputs[0]));
  return is_copy && !rewriter.has_effects(*node) ? node->inputs[0] : TensorId{};
}

// Has the visited Reshape read `source`.
inline void reshape_from(Rewriter& rewriter, TensorId source) {
  if (bypass_if_same_shape(rewriter, source)) return;
  std::vector<TensorId> inputs = rewriter.node().inputs;
  inputs[0] = source;
  rewriter.replace(rewriter.node().operation, std::move(inputs));
}

// The one input of a pointwise node that is no constant; false if there are more.
inline TensorId sole_variable(const Rewriter& rewriter, const Node& node) {
  if (!is_among(PointwiseOps{}, node) || !is_understood(rewriter, node)) return {};
  if (is_among(TypeList<AddN, Atan2>{}, node)) return {};  // Their constants do not broadcast.
  TensorId found;
  for (const TensorId id : node.inputs) {
    if (!is_uniform(rewriter.tensor(id))) return {};
    if (rewriter.is_constant(id)) continue;
    if (found && found != id) return {};
    found = id;
  }
  const Tensor& result = rewriter.tensor(node.outputs[0]);
  return found && is_uniform(result) && signature_of(result) == signature_of(rewriter.tensor(found)) ? found
                                                                                                     : TensorId{};
}

// Whether each constant input of `node` is one value, or a list along `axis` of `rank` axes.
inline bool varies_only_along(const Rewriter& rewriter, const Node& node, int rank, int axis) {
  return std::all_of(node.inputs.begin(), node.inputs.end(), [&](TensorId id) {
    const Shape& shape = rewriter.tensor(id).shape;
    return !rewriter.is_constant(id) || shape.elements() == 1 ||
           (axis >= 0 && with_rank(shape, rank)[axis] == shape.elements());
  });
}

// Adds a copy of a pointwise node that reads `source`, and has its constants along the last axis.
inline TensorId add_pointwise(Rewriter& rewriter, const Node& node, TensorId source) {
  std::vector<TensorId> inputs = node.inputs;
  for (TensorId& id : inputs) {
    const Shape& shape = rewriter.tensor(id).shape;
    const Shape list = shape.elements() == 1 ? Shape{} : Shape{shape.elements()};
    const bool fits = shape.rank() <= std::min(rewriter.tensor(source).shape.rank(), 1);
    id = !rewriter.is_constant(id) ? source : fits ? id : add_variant(rewriter, id, list);
  }
  return rewriter.add(node.operation, std::move(inputs), encoded_like(rewriter.tensor(node.outputs[0])));
}

// Reshape(f(Reshape(x))) becomes Reshape(f(x)).
inline void merge_reshapes_around_pointwise(Rewriter& rewriter) {
  constexpr std::size_t longest_chain = 8;
  constexpr int highest_rank = 4;  // Some runtimes broadcast no further.
  std::vector<const Node*> chain;
  for (TensorId id = reshaped_by(rewriter, &rewriter.node()); id && chain.size() <= longest_chain;) {
    const Node* node = rewriter.writer(id);
    if (node == nullptr) return;
    if (TensorId source = reshaped_by(rewriter, node); source && !chain.empty()) {
      if (!rewriter.has_known_shape(source) || rewriter.tensor(source).shape.rank() > highest_rank) return;
      for (; !chain.empty(); chain.pop_back()) source = add_pointwise(rewriter, *chain.back(), source);
      return reshape_from(rewriter, source);
    }
    if (!rewriter.has_one_use(id) || node->operation.is<PRelu>()) return;
    id = sole_variable(rewriter, *node);
    if (id && !varies_only_along(rewriter, *node, 0, -1)) return;
    chain.push_back(node);
  }
}

// Whether the tensor is the float result of a layer that could also do the work of its one reader.
inline bool is_open_layer(const Rewriter& rewriter, TensorId id) {
  const Node* layer = rewriter.writer(id);
  return layer != nullptr && rewriter.has_one_use(id) && rewriter.has_known_shape(id) && is_layer(rewriter, *layer) &&
         fused_activation(*layer) == Activation::none && rewriter.tensor(id).type == ElementType::float32 &&
         rewriter.tensor(id).shape.rank() > 0;
}

// f(Move(layer)) becomes Move(f(layer)), for a Reshape or Transpose.
inline bool hoist_over_move(Rewriter& rewriter, TensorId moved, const Node& move) {
  const std::optional<Shape> order = transposition(rewriter, &move);
  const TensorId layer = order ? move.inputs[0] : reshaped_by(rewriter, &move);
  if (!layer || !is_open_layer(rewriter, layer)) return false;
  const Shape& sizes = signature_of(rewriter.tensor(moved));
  const int channels = signature_of(rewriter.tensor(layer))[-1];
  int axis = sizes.rank() > 0 && sizes[-1] == channels ? sizes.rank() - 1 : -1;
  if (order) axis = inverse_of(*order)[-1];
  if (!varies_only_along(rewriter, rewriter.node(), sizes.rank(), channels > 0 ? axis : -1)) return false;
  std::vector<TensorId> inputs = move.inputs;
  inputs[0] = add_pointwise(rewriter, rewriter.node(), layer);
  rewriter.replace(move.operation, std::move(inputs));
  return true;
}

// (a + layer) + c becomes a + (layer + c), as in the cell of a recurrent network.
inline void hoist_over_sum(Rewriter& rewriter, const Node& sum) {
  const Node& node = rewriter.node();
  if (!sum.operation.is<Add>() || !node.operation.is<Add>() || fused_activation(sum) != Activation::none) return;
  const Shape& sizes = signature_of(rewriter.tensor(sum.outputs[0]));
  if (node.inputs[0] == node.inputs[1] || !is_understood(rewriter, sum)) return;
  for (std::size_t at = 0; at < 2; ++at) {
    std::vector<TensorId> inputs = sum.inputs;
    if (!is_open_layer(rewriter, inputs[at]) || signature_of(rewriter.tensor(inputs[at])) != sizes) continue;
    if (rewriter.is_constant(inputs[1 - at]) || !varies_only_along(rewriter, node, sizes.rank(), sizes.rank() - 1))
      return;
    inputs[at] = add_pointwise(rewriter, {Operation::of(Add{}), node.inputs, node.outputs}, inputs[at]);
    return rewriter.replace(node.operation, std::move(inputs));
  }
}

}  // namespace detail::simplify

/// Makes one Reshape of two, also where pointwise nodes lie between them, and drops one that only flattens rows for a
/// FullyConnected.
struct MergeReshapes {
  static constexpr std::string_view name = "merge_reshapes";
  static constexpr auto aliases = std::to_array<std::string_view>({"remove_redundant_reshape"});

  void operator()(const Reshape& /*op*/, Rewriter& rewriter) const {
    using namespace detail::simplify;
    const TensorId input = reshaped_by(rewriter, &rewriter.node());
    if (const TensorId source = reshaped_by(rewriter, rewriter.writer(input))) {
      reshape_from(rewriter, source);
    } else {
      merge_reshapes_around_pointwise(rewriter);
    }
  }

  void operator()(const FullyConnected& layer, Rewriter& rewriter) const {
    using namespace detail::simplify;
    const TensorId source = reshaped_by(rewriter, rewriter.writer(rewriter.input()));
    if (!source || layer.keep_num_dims || !rewriter.has_one_use(rewriter.input())) return;
    if (!rewriter.has_known_shape(source) || !is_understood(rewriter, rewriter.node())) return;
    // The layer cuts any input into rows, but delegates and calibration expect them along the last axis.
    const Shape& sizes = signature_of(rewriter.tensor(source));
    if (sizes.rank() < 2 || sizes.rank() > 4 || sizes[-1] != rewriter.tensor(rewriter.input(1)).shape[-1]) return;
    std::vector<TensorId> inputs = rewriter.node().inputs;
    inputs[0] = source;
    rewriter.replace(rewriter.node().operation, std::move(inputs));
  }
};

/// Moves a clamp, or arithmetic with a constant, up to the layer before it, where other passes can fuse the two.
struct HoistToLayer {
  static constexpr std::string_view name = "hoist_to_layer";
  static constexpr auto aliases = std::to_array<std::string_view>({"forward_reshape_to_unaryop"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::simplify;
    if (!is_among(TypeList<Relu, Relu6, ReluN1To1, Add, Sub, Mul, Div>{}, rewriter.node())) return;
    const TensorId input = sole_variable(rewriter, rewriter.node());
    const Node* before = rewriter.writer(input);
    if (before == nullptr || !rewriter.has_one_use(input)) return;
    if (!hoist_over_move(rewriter, input, *before)) hoist_over_sum(rewriter, *before);
  }
};

}  // namespace qgraph
