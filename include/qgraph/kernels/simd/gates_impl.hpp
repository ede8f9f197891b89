#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/simd/curves.hpp"
#include "qgraph/kernels/simd/gates.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/gates.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

QGRAPH_API const GateRoutines& gate_routines(Kernels kernels) {
  return QGRAPH_SIMD_SELECT(kernels, all_gate_routines());
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
