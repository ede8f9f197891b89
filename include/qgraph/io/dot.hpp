#pragma once

#include <string>

#include "qgraph/ir/model.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// The model in Graphviz's DOT language: a cluster for each subgraph, a box for each node with the constants that it
/// reads, and an edge for each other operand.
QGRAPH_API std::string to_dot(const Model& model);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/io/dot_impl.hpp"
#endif
