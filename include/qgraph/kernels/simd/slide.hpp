#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/simd/im2col.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

namespace qgraph::simd {

/// The sums of a 3x3 depthwise filter, for one block of channels. Each input column is read once, and never leaves the
/// registers. Strides are in bytes.
struct SlideJob {
  const ConvolutionShape* shape = nullptr;
  const std::byte* input = nullptr;  ///< The first channel of the block, in row `first_row` of all images.
  std::int64_t first_row = 0;
  PixelRun pixels;        ///< It may go on past the end of its row.
  std::int32_t zero = 0;  ///< What padding holds, as an input of the Dot.
  const std::byte* initial = nullptr;
  const std::byte* weights = nullptr;  ///< [pass][step][vector][lane]
  std::ptrdiff_t step_stride = 0;
  std::byte* sums = nullptr;
  std::ptrdiff_t sum_stride = 0;
  int channels = 0;
  Clamp<float> clamp;  ///< FloatDot only.
};

/// Whether a SlideJob can have this window.
constexpr bool can_slide(const Window& window) {
  return window.y.taps == 3 && window.x.taps == 3 &&
         (window.x.stride == 1 || (window.x.stride == 2 && window.x.dilation == 1));
}

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/slide.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
