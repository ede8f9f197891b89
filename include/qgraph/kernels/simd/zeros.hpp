#pragma once

#include <cstddef>
#include <cstdint>

#include "qgraph/core/affine.hpp"
#include "qgraph/kernels/simd/dot.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

/// Float products that skip the inputs which are 0, as half or more are after a ReLU. The sums are those of a tile,
/// since the other products are added in the same order. Strides are in bytes.
namespace qgraph::simd::zeros {

inline constexpr int steps = 64;   ///< In one job: the bits of a mask, and weights that stay in the first cache.
inline constexpr int vectors = 8;  ///< Of channels, in one job: enough that no product waits for the one before.

/// Marks the inputs that are not 0.
struct MaskJob {
  const std::byte* inputs = nullptr;
  std::ptrdiff_t input_stride = 0;
  int rows = 0;
  int depth = 0;
  std::uint64_t* masks = nullptr;  ///< [depth / steps][row]
};

/// `sums = initial + inputs · weights`, a row at a time, for as many neighbouring blocks as make `vectors`.
struct ProductJob {
  int rows = 0;
  const std::byte* inputs = nullptr;
  std::ptrdiff_t input_stride = 0;
  const std::uint64_t* masks = nullptr;
  const std::byte* weights = nullptr;  ///< Of the first block.
  std::ptrdiff_t block_stride = 0;
  const std::byte* bias = nullptr;  ///< Of the first block; null to go on from the sums.
  std::ptrdiff_t bias_stride = 0;
  std::byte* sums = nullptr;
  std::ptrdiff_t sum_stride = 0;
  Clamp<float> clamp;
  std::uintptr_t upcoming = 0;  ///< Where the first block's weights for the next job lie; 0 if they are in the cache.
};

/// One instruction set's routines.
struct Routines {
  void (*mask)(const MaskJob&) = nullptr;
  void (*multiply)(const ProductJob&) = nullptr;
};

}  // namespace qgraph::simd::zeros

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/zeros.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
