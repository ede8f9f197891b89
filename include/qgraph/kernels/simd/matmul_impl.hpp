#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "qgraph/kernels/simd/lanes.hpp"
#include "qgraph/kernels/simd/matmul.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/matmul.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

QGRAPH_API const MatMulRoutines& matmul_routines(Kernels kernels) {
  return QGRAPH_SIMD_SELECT(kernels, all_matmul_routines());
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
