#pragma once

#include "qgraph/core/type_list.hpp"
#include "qgraph/passes/substitute_squeeze_to_reshape.hpp"

namespace qgraph {

/// The passes that fold, remove, merge and move nodes.
struct Simplifications {
  using Passes = TypeList<SubstituteSqueezeToReshape>;
};

}  // namespace qgraph
