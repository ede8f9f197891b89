#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/kernels/simd/product.hpp"
#include "qgraph/kernels/simd/zero_skipper.hpp"

namespace qgraph::simd {

/// Computes a convolution as matrix products: im2col gives each pixel a row of inputs. A 1x1 layer has them already.
class DensePanels {
 public:
  DensePanels(Product& product, ScratchLayout& scratch) {
    const ConvolutionShape& shape = product.shape();
    const auto tiles_input = [](const WindowAxis& axis) {
      return axis.taps == axis.stride && (axis.dilation == 1 || axis.taps == 1) && axis.padding == 0 &&
             axis.input == std::int64_t{axis.output} * axis.stride;
    };
    in_place_ =
        shape.groups == 1 && shape.window.y.taps == 1 && tiles_input(shape.window.y) && tiles_input(shape.window.x);
    stride_ = in_place_ ? shape.depth() * lane_bytes / product.routines().group
                        : round_up(std::ptrdiff_t{product.weights().steps()} * lane_bytes, 64) + 64;
    panel_rows_ = stride_ > 2048 ? panel_pixels / 2 : panel_pixels;
    const std::ptrdiff_t rows = most_in_panel(shape.window.output_pixels(), panel_rows_);
    product.reserve(scratch, rows);
    row_sums_at_ = scratch.reserve(rows * lane_bytes);
    if (!in_place_ || product.routines().converts) panel_at_ = scratch.reserve(rows * stride_);
    skipper_ = {product, scratch, rows};
    row_offsets_ = multiples(rows, stride_);
    step_offsets_ = multiples<std::int32_t>(product.weights().steps(), lane_bytes);
  }

  /// A job may start at any pixel.
  static constexpr int grain = 0;

  /// Makes the outputs of `blocks` for `count` pixels from `first` on.
  void run(const Product& product, const Work& work, std::int64_t first, std::int64_t count,
           std::span<const Block> blocks) const {
    auto* terms = product.row_factor() != 0 ? reinterpret_cast<std::int32_t*>(work.scratch + row_sums_at_) : nullptr;
    for_each_panel(first, count, panel_rows_, [&](std::int64_t pixel, int rows) {
      for (std::span<const Block> rest = blocks; !rest.empty();) {
        const std::span<const Block> own = product.weights().take_group(rest);
        const std::byte* inputs = gather(product, work, pixel, rows, own.front().group);
        if (terms != nullptr) {
          product.routines().sum_rows(
              {inputs, stride_, rows, static_cast<int>(product.shape().depth()), product.row_factor(), terms});
        }
        const std::size_t done = skipper_.run(product, work, own, pixel, rows, inputs, stride_);
        if (done < own.size())
          product.compute(work, own.subspan(done), pixel,
                          {.rows = rows,
                           .inputs = inputs,
                           .row_offsets = row_offsets_.data(),
                           .step_offsets = step_offsets_.data(),
                           .row_terms = terms});
      }
    });
  }

 private:
  [[nodiscard]] const std::byte* gather(const Product& product, const Work& work, std::int64_t first, int rows,
                                        int group) const {
    const ConvolutionShape& shape = product.shape();
    const Routines& routines = product.routines();
    std::byte* panel = work.scratch + panel_at_;
    if (in_place_) {
      const std::int64_t skipped = first - work.input_row * shape.window.x.output;
      const std::byte* pixels = work.input + product.input_bytes(skipped * shape.depth());
      if (!routines.converts) return pixels;
      routines.pad_row({.input = pixels, .count = rows * shape.depth(), .row = panel});
    } else {
      const std::byte* channels = work.input + product.input_bytes(std::ptrdiff_t{group} * shape.group_inputs());
      for_each_run(shape.window, first, rows, rows, [&](const PixelRun& run, int done) {
        routines.im2col({&shape, channels, work.input_row, run, work.zero, panel + done * stride_, stride_});
      });
    }
    return panel;
  }

  bool in_place_;
  std::ptrdiff_t stride_;
  int panel_rows_;
  std::vector<std::ptrdiff_t> row_offsets_;
  std::vector<std::int32_t> step_offsets_;
  ZeroSkipper skipper_;
  std::size_t row_sums_at_ = 0;
  std::size_t panel_at_ = 0;
};

}  // namespace qgraph::simd
