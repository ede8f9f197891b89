#pragma once

#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/simd/lanes.hpp"

namespace qgraph::simd {

/// How many bytes of input a routine that measures a peak reads in each step.
inline constexpr std::int64_t peak_step_bytes = 192;

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/peak.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
