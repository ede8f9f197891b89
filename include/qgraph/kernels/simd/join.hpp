#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/simd/lanes.hpp"

namespace qgraph::simd {

/// Makes each row of the output of the same row of several inputs.
struct JoinJob {
  static constexpr std::size_t most_inputs = 8;

  std::size_t count = 0;
  std::array<std::int64_t, most_inputs> row_bytes{};
  std::array<const std::byte*, most_inputs> inputs{};
  std::byte* output = nullptr;
  const std::byte* end = nullptr;
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/join.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
