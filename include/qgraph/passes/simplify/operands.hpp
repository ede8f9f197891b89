#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ops/movement.hpp"
#include "qgraph/passes/rewriter.hpp"
#include "qgraph/passes/shared_buffers.hpp"

// What the simplifying passes ask of operands, and the small nodes and constants that they add.
namespace qgraph::detail::simplify {

using detail::is_among;

using IntegerList = std::vector<std::int64_t>;

inline TensorId operand_at(const Node& node, std::size_t position) {
  return position < node.inputs.size() ? node.inputs[position] : TensorId{};
}

// The input of the one-input `Op` that writes `id`; false if there is none.
template <Operator Op>
TensorId input_of(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.writer(id);
  return node != nullptr && node->operation.is<Op>() ? operand_at(*node, 0) : TensorId{};
}

// The shape, with -1 for each open dimension.
inline const Shape& signature_of(const Tensor& tensor) {
  return tensor.signature && tensor.signature->rank() == tensor.shape.rank() ? *tensor.signature : tensor.shape;
}

// Whether its quantization, if it has any, is tied to no axis.
inline bool is_uniform(const Tensor& tensor) {
  return !tensor.quantization.per_channel() && !tensor.quantization.details && !tensor.sparsity;
}

// Whether equal bytes stand for equal numbers in both.
inline bool have_same_encoding(const Tensor& one, const Tensor& other) {
  return one.type == other.type && is_uniform(one) && is_uniform(other) &&
         one.quantization.scales == other.quantization.scales &&
         one.quantization.zero_points == other.quantization.zero_points;
}

// Whether it holds its numbers as they are, so that arithmetic on it has no rescaling to round.
inline bool is_unscaled(const Tensor& tensor) {
  return tensor.type == ElementType::float32 || (types::indices.contains(tensor.type) && tensor.quantization.empty());
}

// Whether the node only computes, and inference has checked its operands and knows all their shapes.
inline bool is_understood(const Rewriter& rewriter, const Node& node) {
  const auto is_known = [&](TensorId id) { return rewriter.has_known_shape(id); };
  return !node.inputs.empty() && !node.outputs.empty() && !rewriter.has_effects(node) &&
         std::all_of(node.inputs.begin(), node.inputs.end(), is_known) &&
         std::all_of(node.outputs.begin(), node.outputs.end(), is_known);
}

inline Activation fused_activation(const Node& node) {
  Activation activation = Activation::none;
  node.operation.attributes.get("fused_activation_function", activation);
  return activation;
}

// Whether the node has weights and a bias, which passes can fold constants into.
inline bool is_layer(const Rewriter& rewriter, const Node& node) {
  const std::span<const Role> roles = rewriter.info(node)->roles;
  return std::any_of(roles.begin(), roles.end(), [](Role role) { return role.kind == Role::Kind::bias; });
}

// The values of an int32 or int64 constant.
inline std::optional<IntegerList> constant_integers(const Rewriter& rewriter, TensorId id) {
  if (!rewriter.is_constant(id) || !types::indices.contains(rewriter.tensor(id).type)) return std::nullopt;
  const Array values = expand_constant(rewriter.tensor(id));
  return Value{&rewriter.tensor(id), values.type, values.shape, values.bytes.data(), values.bytes.size()}.integers();
}

// The values of a float32 constant; none if the tensor is anything else.
inline std::vector<float> constant_floats(const Rewriter& rewriter, TensorId id) {
  if (!rewriter.is_constant(id) || rewriter.tensor(id).type != ElementType::float32) return {};
  return expand_constant(rewriter.tensor(id)).bytes.to_vector<float>();
}

// Whether the tensor is an unscaled constant that holds nothing but `wanted`.
inline bool is_filled_with(const Rewriter& rewriter, TensorId id, int wanted) {
  if (!rewriter.is_constant(id) || !is_unscaled(rewriter.tensor(id))) return false;
  const Array values = expand_constant(rewriter.tensor(id));
  const auto all = [&]<class T>(T value) {
    const View<const T> view = values.view<T>();
    return std::all_of(view.begin(), view.end(), [&](T element) { return element == value; });
  };
  if (values.type == ElementType::float32) return all(static_cast<float>(wanted));
  return values.type == ElementType::int32 ? all(std::int32_t{wanted}) : all(std::int64_t{wanted});
}

struct AddedLists {
  std::unordered_map<std::string, std::size_t> by_content;
};

// An int32 constant. Equal ones are added once, since a tensor takes more of a file than such a list does.
inline TensorId add_list(Rewriter& rewriter, std::string_view purpose, const Shape& shape, std::vector<int> values) {
  std::string key = to_string(shape);
  for (const int value : values) key += text(" ", value);
  const auto [entry, is_new] = rewriter.memory<AddedLists>().by_content.try_emplace(key);
  if (is_new || !rewriter.graph().contains(TensorId{entry->second})) {
    entry->second = rewriter.add_constant(purpose, Array::of<std::int32_t>(shape, std::move(values))).index();
  }
  return TensorId{entry->second};
}

inline TensorId add_list(Rewriter& rewriter, std::string_view purpose, const Shape& values) {
  return add_list(rewriter, purpose, {values.rank()}, {values.begin(), values.end()});
}

// Whether the target can reshape a tensor of `type` to `sizes`, whatever the size of an open dimension there.
inline bool can_reshape(const Rewriter& rewriter, ElementType type, const Shape& sizes) {
  constexpr int most_dimensions = 8;  // LiteRT reads no longer list.
  const auto open = std::count(sizes.begin(), sizes.end(), -1);
  const bool is_ambiguous = open > 1 || (open == 1 && std::count(sizes.begin(), sizes.end(), 0) > 0);
  return !is_ambiguous && sizes.rank() <= most_dimensions && rewriter.target_runs<Reshape>(type);
}

inline Reshape reshape_to(const Shape& sizes) {
  Reshape reshape;
  reshape.new_shape.assign(sizes.begin(), sizes.end());
  return reshape;
}

inline TensorId add_reshape(Rewriter& rewriter, TensorId source, const Shape& sizes) {
  if (signature_of(rewriter.tensor(source)) == sizes) return source;
  return rewriter.add(reshape_to(sizes), {source, add_list(rewriter, "shape", sizes)});
}

inline void replace_by_reshape(Rewriter& rewriter, TensorId source, const Shape& sizes) {
  rewriter.replace(reshape_to(sizes), {source, add_list(rewriter, "shape", sizes)});
}

// A nameless tensor with the type and quantization of `model`, for a node whose shape is inferred.
inline Tensor encoded_like(const Tensor& model) {
  return {.type = model.type, .has_rank = model.has_rank, .quantization = model.quantization};
}

// A copy of a constant in another shape, and with other bytes if they are given.
inline TensorId add_variant(Rewriter& rewriter, TensorId constant, const Shape& shape,
                            const std::optional<Bytes>& data = {}) {
  Tensor tensor = encoded_like(rewriter.tensor(constant));
  tensor.shape = shape;
  tensor.data = data ? data : rewriter.tensor(constant).data;
  return rewriter.add_tensor(std::move(tensor), "operand");
}

// `shape` with axes of 1 in front, as broadcasting sees it.
inline Shape with_rank(const Shape& shape, int rank) {
  Shape result;
  while (result.rank() + shape.rank() < rank) result.push_back(1);
  for (const int size : shape) result.push_back(size);
  return result;
}

}  // namespace qgraph::detail::simplify
