#pragma once

#include "qgraph/ops/all.hpp"
#include "qgraph/ops/bcq.hpp"
#include "qgraph/ops/builtin_operators.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

QGRAPH_API const OperatorSet& builtin_operators() {
  static const OperatorSet operators = OperatorSet{}.add(BuiltinOps{}).add(BinaryCodedOps{});
  return operators;
}

namespace detail {

template <class... Ops>
OperatorSet stored_operators_among(TypeList<Ops...> /*operators*/) {
  static constexpr OperatorInfo infos[] = {describe_storage<Ops>()...};
  OperatorSet operators;
  for (const OperatorInfo& info : infos) operators.add(info);
  return operators;
}

QGRAPH_API const OperatorSet& stored_operators() {
  static const OperatorSet operators = stored_operators_among(Concat<BuiltinOps, BinaryCodedOps>{});
  return operators;
}

}  // namespace detail
}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
