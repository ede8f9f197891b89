#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "qgraph/kernels/lookup_table.hpp"
#include "qgraph/kernels/sigmoid_table.hpp"
#include "qgraph/kernels/simd/curves.hpp"
#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/float_maps.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/integer_maps.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

QGRAPH_API const MapRoutines& map_routines(Kernels kernels) { return QGRAPH_SIMD_SELECT(kernels, all_maps()); }

QGRAPH_API MapRoutine from_sums_routine(Kernels kernels, int bytes) {
  return bytes == 1 ? QGRAPH_SIMD_SELECT(kernels, from_sums<std::uint8_t>)
                    : QGRAPH_SIMD_SELECT(kernels, from_sums<std::int16_t>);
}

QGRAPH_API MapRoutine byte_table_routine(Kernels kernels) { return QGRAPH_SIMD_SELECT(kernels, map_by_table); }

QGRAPH_API SpreadRoutine spread_routine(Kernels kernels) { return QGRAPH_SIMD_SELECT(kernels, spread_words); }

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
