#pragma once

#include "qgraph/core/type_list.hpp"

namespace qgraph {

/// The passes that join several nodes into one layer, or that replace a layer by another.
struct Fusions {
  using Passes = TypeList<>;
};

}  // namespace qgraph
