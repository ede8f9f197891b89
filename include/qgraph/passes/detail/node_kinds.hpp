#pragma once

#include "qgraph/core/type_list.hpp"
#include "qgraph/ir/graph.hpp"

namespace qgraph::detail::rewrite {

template <class Op, class... Ops>
concept OneOf = TypeList<Ops...>::template contains<Op>;

template <class... Ops>
bool is_listed(const Operation& operation, TypeList<Ops...> /*operators*/) {
  return ((operation.code == Ops::code && (Ops::code != custom_code || operation.name == Ops::name)) || ...);
}

template <class Op>
inline constexpr TypeList<Op> as_list{};

template <class... Ops>
inline constexpr TypeList<Ops...> as_list<TypeList<Ops...>>{};

// Whether the node is of one of `Kinds`, which are operators or lists of them.
template <class... Kinds>
bool is_any(const Node& node) {
  return is_listed(node.operation, (as_list<Kinds> + ...));
}

template <class... Kinds>
bool is_any(const Node* node) {
  return node != nullptr && is_any<Kinds...>(*node);
}

}  // namespace qgraph::detail::rewrite
