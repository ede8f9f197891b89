#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qgraph/core/affine.hpp"
#include "qgraph/kernels/simd/dot.hpp"

/// Winograd's F(4x4, 3x3): a tile of 4x4 outputs from 36 products for each pair of channels, in place of 144.
///
/// For floats its points are 0, ±√½, ±√2 and infinity, which round less than ±1 and ±2. Bytes that are multiplied as
/// words take those whole points, and their sums are exact. Strides are in bytes.
namespace qgraph::simd::winograd {

inline constexpr int outputs = 4;  ///< Along each side of a tile.
inline constexpr int inputs = 6;   ///< Along each side of a tile.
inline constexpr int positions = inputs * inputs;

/// Integer sums must be smaller than this, since they are found from 576 times their value.
inline constexpr std::int32_t sum_limit = 1 << 25;

/// Transforms the inputs of some neighbouring tiles.
struct InputJob {
  std::array<const std::byte*, inputs> rows{};  ///< Null for padding.
  int x = 0;                                    ///< The first tile's first column.
  int width = 0;
  int channels = 0;
  int tiles = 0;
  std::int32_t zero = 0;             ///< What padding holds.
  std::byte* transformed = nullptr;  ///< [position][tile][channel]
  std::ptrdiff_t tile_stride = 0;
  std::ptrdiff_t position_stride = 0;
};

/// Transforms packed weights.
struct WeightJob {
  const std::byte* weights = nullptr;  ///< [tap][vector]
  std::ptrdiff_t tap_stride = 0;
  std::ptrdiff_t bytes = 0;          ///< Of each tap.
  std::byte* transformed = nullptr;  ///< [position][vector]
  std::ptrdiff_t position_stride = 0;
};

/// Makes the outputs of some neighbouring tiles, for one block of channels. Those of integers are 32-bit sums.
struct OutputJob {
  const std::byte* sums = nullptr;  ///< [position][tile][channel]
  std::ptrdiff_t tile_stride = 0;
  std::ptrdiff_t position_stride = 0;
  const std::byte* bias = nullptr;
  int channels = 0;
  int rows = 0;     ///< Of outputs.
  int columns = 0;  ///< Of outputs, in all tiles together.
  std::byte* output = nullptr;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t row_stride = 0;
  Clamp<float> clamp{};         ///< Floats only.
  bool adds_to_output = false;  ///< Integers only: the outputs so far take the place of the bias.
};

/// One instruction set's transforms.
struct Transforms {
  void (*input)(const InputJob&) = nullptr;
  void (*weights)(const WeightJob&) = nullptr;
  void (*output)(const OutputJob&) = nullptr;
};

}  // namespace qgraph::simd::winograd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/winograd_columns.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/winograd.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
