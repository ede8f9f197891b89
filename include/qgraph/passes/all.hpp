#pragma once

#include "qgraph/passes/fusions.hpp"
#include "qgraph/passes/optimize.hpp"
#include "qgraph/passes/simplifications.hpp"

namespace qgraph {

/// The built-in passes. None writes an operator that the target could not run.
using BuiltinPasses = Concat<Simplifications::Passes, Fusions::Passes>;

}  // namespace qgraph
