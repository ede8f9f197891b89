#pragma once

#include <concepts>
#include <string_view>

#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/matrix.hpp"
#include "qgraph/ops/normalization.hpp"
#include "qgraph/ops/pooling.hpp"
#include "qgraph/passes/detail/operands.hpp"

// The fused activation of any node.
namespace qgraph::detail::rewrite {

// The options table of an operator whose kernels apply its fused activation; empty for all others.
template <class Op>
constexpr std::string_view activation_table() {
  constexpr bool applies_it = std::derived_from<Op, WeightedOperator> || std::derived_from<Op, ArithmeticOperator> ||
                              std::derived_from<Op, PoolOperator> || std::derived_from<Op, LearnedNormalization>;
  if constexpr (applies_it && requires { &Op::activation; }) return Op::table;
  return {};
}

template <class... Ops>
std::string_view activation_table(OpCode code, TypeList<Ops...> /*operators*/) {
  std::string_view table;
  static_cast<void>(((code == Ops::code && (table = activation_table<Ops>(), true)) || ...));
  return table;
}

inline std::string_view activation_table(const Operation& operation) {
  return activation_table(operation.code,
                          Concat<WeightedOps, MatrixOps, ArithmeticOps, PoolingOps, NormalizationOps>{});
}

// Runtimes ignore the options in a table of another operator.
inline Activation activation_of(const Node& node) {
  Activation activation = Activation::none;
  const Attributes& options = node.operation.attributes;
  const std::string_view table = activation_table(node.operation);
  if (table.empty() || options.table == table) options.get("fused_activation_function", activation);
  return activation;
}

inline Operation with_activation(Operation operation, Activation activation) {
  const std::string_view table = activation_table(operation);
  if (table.empty()) return operation;
  if (operation.attributes.table != table) operation.attributes = {.table = table};
  operation.attributes.set("fused_activation_function", activation);
  return operation;
}

// Only LiteRT applies the activation of a TransposeConv in every type.
inline bool takes_activation(const Rewriter& rewriter, const Node& node) {
  if (node.operation.code == TransposeConv::code) return rewriter.target().runtime == Runtime::litert;
  return !activation_table(node.operation).empty();
}

// The writer of a float tensor, unless it has a fused activation.
inline const Node* plain_writer(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.writer(id);
  return node != nullptr && is_float(rewriter, id) && activation_of(*node) == Activation::none ? node : nullptr;
}

}  // namespace qgraph::detail::rewrite
