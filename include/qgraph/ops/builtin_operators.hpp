#pragma once

#include "qgraph/ops/operator_info.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// The descriptors of all built-in operators. Copy the set to add your own.
QGRAPH_API const OperatorSet& builtin_operators();

namespace detail {

// The same without their shape rules, which a program that reads a file and runs a few operators need not link.
QGRAPH_API const OperatorSet& stored_operators();

}  // namespace detail

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/ops/builtin_operators_impl.hpp"
#endif
