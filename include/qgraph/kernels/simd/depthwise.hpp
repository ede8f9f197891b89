#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qgraph/kernels/simd/product.hpp"

namespace qgraph::simd {

/// Computes panels of a depthwise convolution, with a vector of channels in each product.
class DepthwisePanels {
 public:
  DepthwisePanels(Product& product, ScratchLayout& scratch)
      : window_{product.shape().window},
        pixel_bytes_{product.input_bytes(product.shape().input_channels)},
        // Whole rows of the image, unless those are long.
        panel_rows_{window_.x.output > 128 ? panel_pixels : round_up(panel_pixels / 2, window_.x.output)} {
    product.reserve(scratch, most_in_panel(window_.output_pixels(), panel_rows_));
    const int group = product.routines().group;
    const std::ptrdiff_t line_bytes =
        product.weights().blocks().front().row_bytes * line_pixels(std::min(longest_run, window_.x.output));
    taps_at_ = scratch.reserve(product.weights().steps() * static_cast<std::ptrdiff_t>(sizeof(Tap)));
    if (group > 1) lines_at_ = scratch.reserve(line_bytes * divide_up(window_.y.taps, group));
  }

  /// A job may start at any pixel.
  static constexpr int grain = 0;

  /// Makes the outputs of `blocks` for `count` pixels from `first` on.
  void run(const Product& product, const Work& work, std::int64_t first, std::int64_t count,
           std::span<const Block> blocks) const {
    for_each_panel(first, count, panel_rows_,
                   [&](std::int64_t pixel, int rows) { run_panel(product, work, pixel, rows, blocks); });
  }

 private:
  // So many pixels' sums and lines fit the first cache.
  static constexpr int longest_run = 32;

  void run_panel(const Product& product, const Work& work, std::int64_t first, int rows,
                 std::span<const Block> blocks) const {
    const bool slides = can_slide(window_);
    if (!slides && product.routines().group == 1) {
      return for_each_run(window_, first, rows, longest_run, [&](const PixelRun& run, int done) {
        filter_in_place(product, work, run, first + done, blocks);
      });
    }
    for (const Block& block : blocks) {
      const auto& routines = product.routines(block).slide;
      if (slides && block.passes <= routines.size() && routines[block.passes - 1] != nullptr) {
        slide(product, work, first, rows, block);
      } else {
        for_each_run(window_, first, rows, longest_run,
                     [&](const PixelRun& run, int done) { filter_lines(product, work, run, first + done, block); });
      }
    }
  }

  [[nodiscard]] int line_pixels(int outputs) const {
    return (outputs - 1) * window_.x.stride + (window_.x.taps - 1) * window_.x.dilation + 1;
  }

  [[nodiscard]] std::ptrdiff_t offset_of(const Work& work, const PixelRun& run, int y, int x) const {
    return ((run.image * window_.y.input + y - work.input_row) * window_.x.input + x) * pixel_bytes_;
  }

  void slide(const Product& product, const Work& work, std::int64_t first, int rows, const Block& block) const {
    const RescaleJob rescale = product.rescale_job(work, block, first, rows);
    const bool floats = product.routines().group == 1;
    product.routines(block).slide[block.passes - 1]({.shape = &product.shape(),
                                                     .input = work.input + product.input_bytes(block.first_channel),
                                                     .first_row = work.input_row,
                                                     .pixels = PixelRun::at(window_, first, rows),
                                                     .zero = work.zero,
                                                     .initial = product.initial_sums(block),
                                                     .weights = product.weights().weights(block, 0, 0),
                                                     .step_stride = block.row_bytes,
                                                     .sums = floats ? rescale.output : rescale.sums,
                                                     .sum_stride = floats ? rescale.output_stride : block.row_bytes,
                                                     .channels = block.channels,
                                                     .clamp = rescale.clamp});
    if (!floats) product.finish(block, rescale);
  }

  // With any other filter, floats are read from the image itself. Pixels that have the same taps inside it go together.
  void filter_in_place(const Product& product, const Work& work, const PixelRun& run, std::int64_t first,
                       std::span<const Block> blocks) const {
    auto* taps = reinterpret_cast<Tap*>(work.scratch + taps_at_);
    for (int done = 0; done < run.count;) {
      TileJob job{.rows = run.count - done, .input_stride = window_.x.stride * pixel_bytes_, .taps = taps};
      for (int column = 0; column < window_.x.taps; ++column) {
        const int x = window_.x.source(run.x + done, column);
        if (x >= window_.x.input) break;
        const int until_change = x < 0 ? -x : window_.x.input - x;
        if (until_change < job.rows * window_.x.stride) job.rows = divide_up(until_change, window_.x.stride);
        for (int row = 0; x >= 0 && row < window_.y.taps; ++row) {
          const int y = window_.y.source(run.y, row);
          if (window_.y.inside(y)) taps[job.steps++] = {offset_of(work, run, y, x), row * window_.x.taps + column};
        }
      }
      for (const Block& block : blocks) {
        job.inputs = work.input + product.input_bytes(block.first_channel);
        product.compute(work, {&block, 1}, first + done, TileJob{job});
      }
      done += job.rows;
    }
  }

  // Integers are first interleaved, a group of input rows into a line.
  void filter_lines(const Product& product, const Work& work, const PixelRun& run, std::int64_t first,
                    const Block& block) const {
    const int group = product.routines().group;
    const int left = window_.x.source(run.x, 0);
    const int pixels = line_pixels(run.count);
    const int begin = std::clamp(left, 0, window_.x.input);
    InterleaveJob line{.pixel_stride = pixel_bytes_, .before = std::clamp(-left, 0, pixels), .zero = work.zero};
    line.count = std::clamp(window_.x.input - begin, 0, pixels - line.before);
    line.after = pixels - line.before - line.count;
    line.line = work.scratch + lines_at_;

    const std::byte* channels = work.input + product.input_bytes(block.first_channel);
    auto* taps = reinterpret_cast<Tap*>(work.scratch + taps_at_);
    TileJob job{
        .rows = run.count, .inputs = line.line, .input_stride = window_.x.stride * block.row_bytes, .taps = taps};
    for (int top = 0; top < window_.y.taps; top += group, line.line += pixels * block.row_bytes) {
      line.used_rows = std::min(group, window_.y.taps - top);
      for (int row = 0; row < line.used_rows; ++row) {
        const int y = window_.y.source(run.y, top + row);
        line.rows[static_cast<std::size_t>(row)] =
            window_.y.inside(y) ? channels + offset_of(work, run, y, begin) : nullptr;
      }
      product.routines(block).interleave(line);
      for (std::ptrdiff_t column = 0; column < window_.x.taps; ++column, ++job.steps) {
        taps[job.steps] = {line.line - job.inputs + column * window_.x.dilation * block.row_bytes, job.steps};
      }
    }
    product.compute(work, {&block, 1}, first, TileJob{job});
  }

  Window window_;
  std::ptrdiff_t pixel_bytes_;
  int panel_rows_;
  std::size_t taps_at_ = 0;
  std::size_t lines_at_ = 0;
};

}  // namespace qgraph::simd
