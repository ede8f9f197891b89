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

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
