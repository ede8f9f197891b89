#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "qgraph/core/affine.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

namespace qgraph::simd {

/// For TileJob::clamp: it leaves every value as it is.
inline constexpr Clamp<float> no_clamp{-std::numeric_limits<float>::infinity(), std::numeric_limits<float>::infinity()};

/// `sums = initial + inputs · weights`, for some rows (pixels) and one block of channels. Strides are in bytes.
///
/// In a dense product each step multiplies one lane of a row, broadcast, by a vector of weights for each vector of
/// channels. In a depthwise one, each vector of channels has its own vector of inputs.
struct TileJob {
  int rows = 0;
  int steps = 0;
  const std::byte* inputs = nullptr;
  const std::ptrdiff_t* row_offsets = nullptr;  ///< An input lies at the sum of its row's offset
  const std::int32_t* step_offsets = nullptr;   ///< and its step's.
  const std::byte* weights = nullptr;           ///< [step][vector][lane]
  std::uintptr_t upcoming = 0;                  ///< Where the weights lie that will be needed next.
  std::size_t prefetch_bytes = 0;  ///< For each step: the size of a vector, or 0 if all weights stay in the cache.

  const std::byte* initial = nullptr;
  std::ptrdiff_t initial_stride = 0;

  /// Dense ByteDot only. If given, each row's term is added to its sums, times each channel's factor if given.
  const std::int32_t* row_terms = nullptr;
  const std::byte* row_factors = nullptr;

  std::byte* sums = nullptr;
  std::ptrdiff_t sum_stride = 0;

  int last_bytes = 0;    ///< FloatDot only: how much of the last vector to store.
  Clamp<float> clamp{};  ///< FloatDot only.

  const RescaleJob* rescale = nullptr;  ///< For a tile that rescales its own sums.
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/tile.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
