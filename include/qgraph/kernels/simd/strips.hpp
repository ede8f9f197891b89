#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/kernels/simd/product.hpp"

namespace qgraph::simd {

/// im2col for windows that overlap, without the copies. Each input goes once into a strip of padded rows, and two
/// tables say where the matrix's rows and columns lie in it.
class StripPanels {
 public:
  StripPanels(Product& product, ScratchLayout& scratch)
      : window_{product.shape().window}, width_{(window_.x.output - 1) * window_.x.stride + window_.x.taps} {
    const std::ptrdiff_t pixel_bytes =
        std::ptrdiff_t{product.shape().input_channels} * lane_bytes / product.routines().group;
    pitch_ = round_up(width_ * pixel_bytes, 64) + 64;
    const int cached = static_cast<int>(std::clamp<std::ptrdiff_t>(strip_bytes / (pitch_ * window_.y.stride), 4, 32));
    lines_ = std::min(std::max(cached, divide_up(2 * panel_pixels, window_.x.output)), window_.y.output);
    product.reserve(scratch, most_in_panel(std::int64_t{lines_} * window_.x.output, panel_pixels));
    strip_at_ = scratch.reserve(((lines_ - 1) * window_.y.stride + window_.y.taps) * pitch_);
    for (int line = 0; line < lines_; ++line) {
      for (int x = 0; x < window_.x.output; ++x)
        row_offsets_.push_back(line * pitch_ * window_.y.stride + x * pixel_bytes * window_.x.stride);
    }
    // Without groups, a whole row of the window is one run of inputs.
    group_bytes_ = pixel_bytes / product.shape().groups;
    const std::ptrdiff_t run_bytes = product.shape().groups == 1 ? window_.x.taps * pixel_bytes : group_bytes_;
    for (int tap = 0; tap < window_.y.taps; ++tap) {
      for (std::ptrdiff_t run = 0; run < window_.x.taps * pixel_bytes; run += std::max(run_bytes, pixel_bytes)) {
        for (std::ptrdiff_t at = 0; at < run_bytes; at += lane_bytes)
          step_offsets_.push_back(static_cast<std::int32_t>(tap * pitch_ + run + at));
      }
    }
  }

  /// A job starts at a row of the output.
  static constexpr int grain = 1;

  /// Makes the outputs of `blocks` for `count` pixels from `first` on.
  void run(const Product& product, const Work& work, std::int64_t first, std::int64_t count,
           std::span<const Block> blocks) const {
    std::byte* strip = work.scratch + strip_at_;
    for (std::int64_t line = first / window_.x.output, end = line + count / window_.x.output; line < end;) {
      const auto y = static_cast<int>(line % window_.y.output);
      const auto lines = static_cast<int>(std::min<std::int64_t>({lines_, window_.y.output - y, end - line}));
      const std::int64_t top = line / window_.y.output * window_.y.input - work.input_row;
      for (int row = 0; row < (lines - 1) * window_.y.stride + window_.y.taps; ++row)
        copy_row(product, work, top, window_.y.source(y, row), strip + row * pitch_);
      for_each_panel(0, std::int64_t{lines} * window_.x.output, panel_pixels, [&](std::int64_t done, int rows) {
        for (std::span<const Block> rest = blocks; !rest.empty();) {
          const std::span<const Block> own = product.weights().take_group(rest);
          product.compute(work, own, line * window_.x.output + done,
                          {.rows = rows,
                           .inputs = strip + own.front().group * group_bytes_,
                           .row_offsets = row_offsets_.data() + done,
                           .step_offsets = step_offsets_.data()});
        }
      });
      line += lines;
    }
  }

 private:
  void copy_row(const Product& product, const Work& work, std::int64_t top, int y, std::byte* to) const {
    const std::ptrdiff_t channels = product.shape().input_channels;
    const PaddedRun run =
        window_.y.inside(y) ? PaddedRun::of(window_.x, -window_.x.padding, width_) : PaddedRun{.before = width_};
    const std::ptrdiff_t from = run.count > 0 ? ((top + y) * window_.x.input + run.first) * channels : 0;
    product.routines().pad_row({work.input + product.input_bytes(from), run.before * channels, run.count * channels,
                                run.after * channels, work.zero, to});
  }

  Window window_;
  int width_;
  std::ptrdiff_t pitch_;
  std::ptrdiff_t group_bytes_;
  int lines_;
  std::vector<std::ptrdiff_t> row_offsets_;
  std::vector<std::int32_t> step_offsets_;
  std::size_t strip_at_ = 0;
};

}  // namespace qgraph::simd
