#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "qgraph/core/affine.hpp"
#include "qgraph/kernels/simd/dot.hpp"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/lanes.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
