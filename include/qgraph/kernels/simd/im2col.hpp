#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "qgraph/kernels/convolution_shape.hpp"
#include "qgraph/kernels/simd/dot.hpp"

namespace qgraph::simd {

/// What is added to an `In` to make it an input of the Dot `Kind`: bytes move by 128 into the type that it wants.
template <class In, class Kind>
inline constexpr int input_offset = OnBytes<Kind> ? 128 * (int{std::is_signed_v<In>} -
                                                           int{std::is_signed_v<typename Kind::Input>})
                                                  : 0;

/// A run of output pixels in one row of one image.
struct PixelRun {
  std::ptrdiff_t image = 0;
  int y = 0;
  int x = 0;
  int count = 0;

  /// The run that starts at output pixel `first`, counted through all images.
  static constexpr PixelRun at(const Window& window, std::int64_t first, int count) {
    const std::int64_t line = first / window.x.output;
    return {line / window.y.output, static_cast<int>(line % window.y.output), static_cast<int>(first % window.x.output),
            count};
  }

  /// Moves to the pixel after this run.
  constexpr void advance(const Window& window) {
    x += count;
    if (x < window.x.output) return;
    x = 0;
    if (++y < window.y.output) return;
    y = 0;
    ++image;
  }
};

/// Calls `action(run, pixels before it)` for `count` pixels from `first` on, in runs of at most `longest` in one row.
template <class Action>
void for_each_run(const Window& window, std::int64_t first, int count, int longest, const Action& action) {
  PixelRun run = PixelRun::at(window, first, 0);
  for (int done = 0; done < count; done += run.count, run.advance(window)) {
    run.count = std::min({count - done, window.x.output - run.x, longest});
    action(run, done);
  }
}

/// Copies the windows of a run of pixels into rows of a panel. Rows have a vector to spare at their end.
struct Im2colJob {
  const ConvolutionShape* shape = nullptr;
  const std::byte* input = nullptr;  ///< The first channel of the group, in row `first_row` of all images.
  std::int64_t first_row = 0;
  PixelRun pixels;
  std::int32_t zero = 0;  ///< What padding holds, as an input of the Dot.
  std::byte* panel = nullptr;
  std::ptrdiff_t panel_stride = 0;  ///< In bytes.
};

/// Neighbouring positions along an axis: padding, then some of the input, then padding.
struct PaddedRun {
  int before = 0;
  int first = 0;  ///< The first position inside the input.
  int count = 0;
  int after = 0;

  /// `length` positions from `start` on.
  static constexpr PaddedRun of(const WindowAxis& axis, int start, int length) {
    const int before = std::clamp(-start, 0, length);
    const int first = std::clamp(start, 0, axis.input);
    const int count = std::min(axis.input - first, length - before);
    return {before, first, count, length - before - count};
  }
};

/// Copies elements as inputs of the Dot, between two runs of padding. It may write a vector past the end.
struct PadJob {
  const std::byte* input = nullptr;
  std::ptrdiff_t before = 0;
  std::ptrdiff_t count = 0;
  std::ptrdiff_t after = 0;
  std::int32_t zero = 0;
  std::byte* row = nullptr;
};

/// The window as a depthwise filter takes it. Its lanes hold rows, so an image of one row counts as one of one column,
/// which lies the same in memory.
constexpr Window upright(const Window& window) {
  const WindowAxis& y = window.y;
  const bool is_one_row = y.input == 1 && y.taps == 1 && y.output == 1 && y.padding == 0;
  return is_one_row ? Window{window.batches, window.x, y} : window;
}

/// Gathers one block of channels into a strip: [line][pixel][vector][lane]. The lanes of a line hold `Dot::group` rows,
/// so a depthwise filter takes one step for each column of such a group. Strides are in bytes.
struct InterleaveJob {
  const std::byte* input = nullptr;
  std::ptrdiff_t origin = 0;  ///< From `input` to the first pixel to read, in row 0 of its image.
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t row_stride = 0;
  int top = 0;        ///< The first row of the first line. Those below 0 are padding,
  int bottom = 0;     ///< and so are those from here on.
  int dilation = 0;   ///< From one row of a line to the next.
  int line_step = 0;  ///< From the first row of a line to that of the next.
  int lines = 0;
  PaddedRun pixels;  ///< Of each line.
  std::int32_t zero = 0;
  std::byte* strip = nullptr;
  std::ptrdiff_t strip_pixel_stride = 0;
  std::ptrdiff_t pitch = 0;
};

/// The sum of the first `depth` bytes of each row, times `factor`. It may write a vector past the last sum.
struct RowSumJob {
  const std::byte* inputs = nullptr;
  std::ptrdiff_t stride = 0;
  int rows = 0;
  int depth = 0;
  std::int32_t factor = 1;
  std::int32_t* sums = nullptr;
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/im2col.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
