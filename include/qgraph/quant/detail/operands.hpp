#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/ops/operator_info.hpp"
#include "qgraph/passes/detail/activations.hpp"
#include "qgraph/passes/detail/node_kinds.hpp"

namespace qgraph::detail {

// The position of an operator's first input of this kind, or -1.
constexpr int position_of(std::span<const Role> roles, Role::Kind kind) {
  for (std::size_t at = 0; at < roles.size(); ++at) {
    if (roles[at].kind == kind) return static_cast<int>(at);
  }
  return -1;
}

inline int position_of(const OperatorInfo& info, Role::Kind kind) { return position_of(info.roles, kind); }

// A node's input, unless it is omitted or there is no such position.
inline TensorId input_at(const Node& node, int position) {
  const auto at = static_cast<std::size_t>(position);
  return at < node.inputs.size() ? node.inputs[at] : TensorId{};
}

// A node's first input of this kind, if it has one.
inline TensorId input_of(const Node& node, const OperatorInfo& info, Role::Kind kind) {
  return input_at(node, position_of(info, kind));
}

inline bool is_float(const Graph& graph, TensorId id) { return id && graph.tensor(id).type == ElementType::float32; }

inline bool any_float(const Graph& graph, const std::vector<TensorId>& ids) {
  return any_of(ids, [&](TensorId id) { return is_float(graph, id); });
}

inline bool is_among(TensorId id, const std::vector<TensorId>& ids) {
  return any_of(ids, [id](TensorId other) { return other == id; });
}

using rewrite::activation_of;
using rewrite::is_any;

// Whether an operator sums activations times weights, and adds a bias. Other weights have the activations' type.
inline bool is_layer(const OperatorInfo& info) {
  return position_of(info, Role::Kind::weight) >= 0 && position_of(info, Role::Kind::bias) >= 0 &&
         position_of(info, Role::Kind::activation) >= 0 && position_of(info, Role::Kind::state) < 0;
}

// Whether an operation passes from one type to another, and so belongs to no scheme.
inline bool only_converts(const Operation& operation) {
  return operation.is<QuantizeOp>() || operation.is<Dequantize>() || operation.is<Cast>();
}

inline bool holds_only_zeros(std::span<const std::byte> bytes) {
  return !bytes.empty() && all_of(bytes, [](std::byte byte) { return byte == std::byte{}; });
}

// The values that an integer type holds. A symmetric range leaves out the lowest.
inline Clamp<std::int64_t> stored_range(ElementType type, bool symmetric = false) {
  const auto bits = static_cast<unsigned>(bits_of(type));
  if (type == ElementType::uint8 || type == ElementType::uint4) return {0, static_cast<std::int64_t>(1ULL << bits) - 1};
  const auto high = static_cast<std::int64_t>((1ULL << (bits - 1)) - 1);
  return {symmetric ? -high : -high - 1, high};
}

}  // namespace qgraph::detail
