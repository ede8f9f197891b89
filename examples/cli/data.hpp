#pragma once

#include "commands.hpp"
#include "qgraph/core/samples.hpp"
#include "qgraph/ir/graph.hpp"

namespace qgraph::cli {

// The samples that the data options name, for the inputs of `graph`; none without --data. They are read as needed.
Samples load_samples(const DataArguments& arguments, const Graph& graph);

}  // namespace qgraph::cli
