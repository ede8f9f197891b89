#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ops/movement/arranging.hpp"
#include "qgraph/ops/movement/reshaping.hpp"
#include "qgraph/passes/detail/constants.hpp"

// An order of axes is kept in a Shape. As in Transpose, it names the input's axis for each axis of the output.
namespace qgraph::detail::rewrite {

// The order of a Transpose that only moves values; nothing for any other node.
inline std::optional<Shape> transposition(const Rewriter& rewriter, const Node* node) {
  if (!is_any<Transpose>(node) || rewriter.has_effects(*node)) return std::nullopt;
  const std::optional<IntegerList> listed = constant_integers(rewriter, node->inputs[1]);
  if (!listed || std::ssize(*listed) > max_rank) return std::nullopt;
  if (!have_same_encoding(rewriter, node->inputs[0], node->outputs[0])) return std::nullopt;
  const std::int64_t rank = std::ssize(*listed);
  Shape order;
  for (const std::int64_t entry : *listed) {
    const std::int64_t axis = entry < 0 ? entry + rank : entry;
    if (axis < 0 || axis >= rank || std::count(order.begin(), order.end(), axis) > 0) return std::nullopt;
    order.push_back(axis);
  }
  return order;
}

// The tensor that `node` gives another shape; false if it does anything else.
inline TensorId reshaped_by(const Rewriter& rewriter, const Node* node) {
  if (!is_any<ReshapingOps>(node) || rewriter.has_effects(*node)) return {};
  return have_same_encoding(rewriter, node->inputs[0], node->outputs[0]) ? node->inputs[0] : TensorId{};
}

// The entries of `list` in `order`. Of two orders, it gives the one that does `list` and then `order`.
inline Shape permuted(const Shape& list, const Shape& order) {
  Shape result;
  for (const int axis : order) result.push_back(list[axis]);
  return result;
}

inline Shape inverse_of(const Shape& order) {
  Shape result = order;
  for (int axis = 0; axis < order.rank(); ++axis) result.set(order[axis], axis);
  return result;
}

inline bool is_identity(const Shape& order) { return std::is_sorted(order.begin(), order.end()); }

// Whether transposing a tensor of `signature` leaves its elements where they are, as only axes of length 1 move.
inline bool moves_nothing(const Shape& signature, const Shape& order) {
  Shape longer;
  for (const int axis : order) {
    if (signature[axis] != 1) longer.push_back(axis);
  }
  return is_identity(longer);
}

// Gives a tensor the shape that transposing it would.
inline void permute_axes(Tensor& tensor, const Shape& order) {
  if (tensor.signature) tensor.signature = permuted(signature_of(tensor), order);
  tensor.shape = permuted(tensor.shape, order);
}

// The bytes of a constant of a plain type, broadcast to `shape` and then transposed.
inline Bytes rearranged(const Tensor& constant, const Shape& shape, const Shape& order) {
  const Array values = expand_constant(constant);
  const Shape stored = with_rank(values.shape, shape.rank());
  const Shape sizes = permuted(shape, order);
  IntegerList strides;
  for (const int axis : order) strides.push_back(stored[axis] == 1 ? 0 : stored.elements(axis + 1));
  const std::size_t width = bytes_of(values.type);
  std::vector<std::byte> result(bytes_of(values.type, sizes.elements()));
  for (std::size_t to = 0; to * width < result.size(); ++to) {
    auto rest = static_cast<std::int64_t>(to);
    std::int64_t from = 0;
    for (int axis = sizes.rank() - 1; axis >= 0; rest /= sizes[axis--]) {
      from += rest % sizes[axis] * strides[static_cast<std::size_t>(axis)];
    }
    std::memcpy(&result[to * width], values.bytes.data() + static_cast<std::size_t>(from) * width, width);
  }
  return Bytes::own(std::move(result));
}

}  // namespace qgraph::detail::rewrite
