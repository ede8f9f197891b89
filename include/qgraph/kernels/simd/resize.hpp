#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/isa.hpp"
#include "qgraph/kernels/resize_axis.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// ResizeBilinear of some rows of the output, counted through the batch.
struct ResizeJob {
  std::int64_t input_height = 0;
  std::int64_t input_width = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  const void* rows = nullptr;  ///< A ResizeTap for each: of integers for int8 and int16, else of floats.
  const void* columns = nullptr;
  bool weights_first = false;  ///< For uint8, as in reference::FloatBlend.
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::byte* scratch = nullptr;  ///< Room for two lines.
  std::int64_t first = 0;
  std::int64_t last = 0;

  /// The bytes of a row of the output with 32 bits for each element, and a vector to spare.
  [[nodiscard]] constexpr std::int64_t line_bytes() const { return (width * channels + 31) / 16 * 64; }
};

/// One instruction set's routines for uint8, int8, int16 and float.
using ResizeRoutines = std::array<void (*)(const ResizeJob&), 4>;

/// The routines of `kernels`.
QGRAPH_API const ResizeRoutines& resize_routines(Kernels kernels);

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/simd/resize_impl.hpp"
#endif
