#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

#include "qgraph/kernels/simd/lanes.hpp"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/curves.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
