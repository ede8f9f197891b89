#pragma once

#include <cstddef>
#include <limits>

namespace qgraph::simd {

/// The least and the greatest of some floats, NaN apart.
struct Extremes {
  float min = std::numeric_limits<float>::infinity();
  float max = -std::numeric_limits<float>::infinity();
  bool has_nan = false;
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/extremes.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
