#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/simd/lanes.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

namespace qgraph::simd {

/// The end of reference::ByteSoftmax for a few rows: it divides their exponentials by their sums.
struct ShareJob {
  static constexpr std::size_t most_rows = 32;

  std::int64_t rows = 0;
  std::int64_t depth = 0;
  const std::int32_t* exponentials = nullptr;
  std::array<std::int64_t, most_rows> sums{};
  int output_bits = 8;
  std::int32_t lowest = 0;  ///< The output that stands for 0.
  std::byte* output = nullptr;
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/byte_softmax.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
