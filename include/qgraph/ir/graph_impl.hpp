#pragma once

#include "qgraph/ir/graph.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
namespace qgraph {

QGRAPH_API Graph::Graph(const Graph&) = default;
QGRAPH_API Graph::Graph(Graph&&) = default;  // NOLINT(performance-noexcept-move-constructor)
QGRAPH_API Graph& Graph::operator=(const Graph&) = default;
QGRAPH_API Graph& Graph::operator=(Graph&&) noexcept = default;
QGRAPH_API Graph::~Graph() = default;

}  // namespace qgraph
/// @endcond

#include "qgraph/core/undefine_macros.inc"
