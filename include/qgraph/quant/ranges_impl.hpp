#pragma once

#include <cmath>
#include <span>

#include "qgraph/kernels/simd/extremes.hpp"
#include "qgraph/quant/ranges.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {

QGRAPH_API Extent extent_of(std::span<const float> values) {
  static const auto scan = QGRAPH_SIMD_SELECT(best_kernels(), extremes);
  const auto [min, max, has_nan] = scan(values.data(), values.size());
  // Adding 0 turns -0 into 0: which of the two comes first must not show in a file.
  return {{min + 0.0F, max + 0.0F}, values.empty() || (!has_nan && std::isfinite(min) && std::isfinite(max)), has_nan};
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
