#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "qgraph/kernels/simd/fourier.hpp"
#include "qgraph/kernels/simd/lanes.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/fourier.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

QGRAPH_API const FourierRoutines& fourier_routines(Kernels kernels) {
  return QGRAPH_SIMD_SELECT(kernels, all_fourier_routines());
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
