#pragma once

#include "commands.hpp"
#include "qgraph/core/samples.hpp"
#include "qgraph/ir/graph.hpp"

namespace qgraph::cli {

// The samples that the data options name, for the inputs of `graph`; none without --data. They are read as needed.
// With `takes_reals`, the caller quantizes real numbers itself, so --mean and --std also serve a quantized input.
Samples load_samples(const DataArguments& arguments, const Graph& graph, bool takes_reals = false);

}  // namespace qgraph::cli
