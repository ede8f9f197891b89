#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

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

/// Copies elements as inputs of the Dot, between two runs of padding. It may write a vector past the end.
struct PadJob {
  const std::byte* input = nullptr;
  std::ptrdiff_t before = 0;
  std::ptrdiff_t count = 0;
  std::ptrdiff_t after = 0;
  std::int32_t zero = 0;
  std::byte* row = nullptr;
};

/// Gathers, for one block of channels, `Dot::group` input rows into the lanes of a line: [pixel][vector][lane].
/// A depthwise filter then takes one step for each column of such a group of rows.
struct InterleaveJob {
  std::array<const std::byte*, 4> rows{};  ///< Null for a row of padding.
  int used_rows = 0;                       ///< The others meet weights of 0.
  std::ptrdiff_t pixel_stride = 0;         ///< In bytes.
  int before = 0;                          ///< Pixels of padding.
  int count = 0;
  int after = 0;
  std::int32_t zero = 0;
  std::byte* line = nullptr;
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
