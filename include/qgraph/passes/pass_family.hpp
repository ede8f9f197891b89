#pragma once

#include <span>

#include "qgraph/passes/pass.hpp"

namespace qgraph::detail {

// The compiled library instantiates this once for each family, in a source of its own.
template <class Family>
std::span<const PassInfo> passes_of() {
  return infos_of<false>(typename Family::Passes{});
}

}  // namespace qgraph::detail
