#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "qgraph/kernels/simd/product.hpp"

namespace qgraph::simd {

/// A depthwise filter of any size. One block of channels at a time goes into a padded strip, whose lines hold
/// `Dot::group` input rows in each lane. Two tables say where each pixel's and each step's inputs lie in it.
class DepthwiseStrips {
 public:
  DepthwiseStrips() = default;

  /// Takes the room and makes the tables.
  DepthwiseStrips(const Product& product, ScratchLayout& scratch) : window_{upright(product.shape().window)} {
    const auto& [batches, y, x] = window_;
    const int group = product.routines().group;
    const int groups = divide_up(y.taps, group);
    const int gap = groups > 1 ? group * y.dilation : 0;
    pixel_bytes_ = product.weights().blocks().front().row_bytes;

    // Neighbouring rows of outputs share lines, unless these lie so far apart that most would serve none.
    const int shared_step = std::gcd(y.stride, gap);
    const auto cached_lines = static_cast<int>(strip_bytes / (reach(x, x.output) * pixel_bytes_));
    rows_ = std::min(std::clamp(cached_lines / (y.stride / shared_step), 4, 2 * panel_pixels), y.output);
    const std::int64_t lines = (std::int64_t{rows_ - 1} * y.stride + std::int64_t{groups - 1} * gap) / shared_step + 1;
    if (x.output > widest_shared || lines > std::int64_t{rows_} * groups) rows_ = 1;
    line_step_ = rows_ > 1 ? shared_step : std::max(gap, 1);
    columns_ = rows_ > 1 ? x.output : std::min(x.output, panel_pixels);

    pitch_ = reach(x, columns_) * pixel_bytes_;
    row_lines_ = y.stride / line_step_;
    filter_lines_ = (groups - 1) * gap / line_step_ + 1;
    strip_at_ = scratch.reserve(lines_for(rows_) * pitch_);
    for (int row = 0; row < rows_; ++row) {
      for (int column = 0; column < columns_; ++column)
        row_offsets_.push_back(row * pitch_ * row_lines_ + column * pixel_bytes_ * x.stride);
    }
    for (int top = 0; top < groups; ++top) {
      for (int tap = 0; tap < x.taps; ++tap) {
        step_offsets_.push_back(
            static_cast<std::int32_t>(top * pitch_ * (gap / line_step_) + tap * pixel_bytes_ * x.dilation));
      }
    }
  }

  /// Whether a strip stays in proportion to the image and the filter, which one of mostly padding does not, and small
  /// enough for offsets of 32 bits.
  static bool can_hold(const Window& window) {
    const auto [batches, y, x] = upright(window);
    const std::int64_t pixels = y.taps * reach(x, std::min(x.output, widest_shared));  // For one row of outputs.
    return pixels < 1 << 20 && (pixels - 32768) / 16 < std::int64_t{y.input} * x.input + window.taps();
  }

  /// Makes the outputs of `block` for `count` pixels from `first` on.
  void run(const Product& product, const Work& work, std::int64_t first, std::int64_t count, const Block& block) const {
    while (count > 0) {
      const PixelRun start = PixelRun::at(window_, first, 0);
      const auto columns = static_cast<int>(std::min<std::int64_t>({count, columns_, window_.x.output - start.x}));
      const auto most_rows = static_cast<int>(std::min<std::int64_t>(count / columns, rows_));
      const int rows = columns == window_.x.output ? std::min(most_rows, window_.y.output - start.y) : 1;
      fill(product, work, block, start, rows, columns);
      for_each_panel(0, std::int64_t{rows} * columns, panel_pixels, [&](std::int64_t done, int pixels) {
        product.compute(work, {&block, 1}, first + done,
                        {.rows = pixels,
                         .inputs = work.scratch + strip_at_,
                         .row_offsets = row_offsets_.data() + done,
                         .step_offsets = step_offsets_.data()});
      });
      first += std::int64_t{rows} * columns;
      count -= std::int64_t{rows} * columns;
    }
  }

 private:
  static constexpr int widest_shared = 256;  // Longer rows of outputs are done in pieces, a row at a time.

  // From the first input of so many outputs to their last.
  static std::ptrdiff_t reach(const WindowAxis& axis, int outputs) {
    return std::ptrdiff_t{outputs - 1} * axis.stride + std::ptrdiff_t{axis.taps - 1} * axis.dilation + 1;
  }

  [[nodiscard]] int lines_for(int rows) const { return (rows - 1) * row_lines_ + filter_lines_; }

  void fill(const Product& product, const Work& work, const Block& block, const PixelRun& start, int rows,
            int columns) const {
    const auto& [batches, y, x] = window_;
    const PaddedRun line = PaddedRun::of(x, x.source(start.x, 0), static_cast<int>(reach(x, columns)));
    const std::ptrdiff_t skipped = work.input_row * product.shape().window.x.input;
    const std::ptrdiff_t input_stride = product.input_bytes(product.shape().input_channels);
    product.routines(block).interleave(
        {.input = work.input + product.input_bytes(block.first_channel),
         .origin = (start.image * y.input * x.input + line.first - skipped) * input_stride,
         .pixel_stride = input_stride,
         .row_stride = x.input * input_stride,
         .top = y.source(start.y, 0),
         .bottom = std::min(y.source(start.y + rows - 1, y.taps - 1) + 1, y.input),
         .dilation = y.dilation,
         .line_step = line_step_,
         .lines = lines_for(rows),
         .pixels = line,
         .zero = work.zero,
         .strip = work.scratch + strip_at_,
         .strip_pixel_stride = pixel_bytes_,
         .pitch = pitch_});
  }

  Window window_;
  int rows_ = 0;  // Of outputs, in a full strip.
  int columns_ = 0;
  int line_step_ = 0;     // Input rows from one line to the next.
  int row_lines_ = 0;     // Lines from one row of outputs to the next.
  int filter_lines_ = 0;  // Lines from the first that one row of outputs reads to its last.
  std::ptrdiff_t pixel_bytes_ = 0;
  std::ptrdiff_t pitch_ = 0;
  std::vector<std::ptrdiff_t> row_offsets_;
  std::vector<std::int32_t> step_offsets_;
  std::size_t strip_at_ = 0;
};

}  // namespace qgraph::simd
