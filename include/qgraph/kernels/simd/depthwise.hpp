#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "qgraph/kernels/simd/depthwise_strips.hpp"
#include "qgraph/kernels/simd/product.hpp"

namespace qgraph::simd {

/// Computes panels of a depthwise convolution, with a vector of channels in each product.
class DepthwisePanels {
 public:
  DepthwisePanels(Product& product, ScratchLayout& scratch) : window_{product.shape().window} {
    // Whole rows of the image, unless those are long.
    if (can_slide(window_) && window_.x.output <= 128) panel_rows_ = round_up(panel_pixels / 2, window_.x.output);
    product.reserve(scratch, most_in_panel(window_.output_pixels(), std::max(panel_rows_, panel_pixels)));
    const bool always_slides = product.weights().split() == WeightSplit::none &&
                               routine_for(product, product.weights().blocks().front()) != nullptr;
    if (!always_slides) strips_ = {product, scratch};
  }

  /// A job may start at any pixel.
  static constexpr int grain = 0;

  /// Makes the outputs of `blocks` for `count` pixels from `first` on.
  void run(const Product& product, const Work& work, std::int64_t first, std::int64_t count,
           std::span<const Block> blocks) const {
    // Each block fills its own strip, so it takes all pixels at once.
    if (!can_slide(window_)) {
      for (const Block& block : blocks) strips_.run(product, work, first, count, block);
      return;
    }
    for_each_panel(first, count, panel_rows_, [&](std::int64_t pixel, int rows) {
      for (const Block& block : blocks) {
        if (routine_for(product, block) != nullptr) {
          slide(product, work, pixel, rows, block);
        } else {
          strips_.run(product, work, pixel, rows, block);
        }
      }
    });
  }

 private:
  using SlideRoutine = void (*)(const SlideJob&);

  // Null if the filter cannot slide. How many passes a block needs is only known once its weights are packed.
  [[nodiscard]] SlideRoutine routine_for(const Product& product, const Block& block) const {
    const auto& routines = product.routines(block).slide;
    return can_slide(window_) && block.passes <= routines.size() ? routines[block.passes - 1] : nullptr;
  }

  void slide(const Product& product, const Work& work, std::int64_t first, int rows, const Block& block) const {
    const RescaleJob rescale = product.rescale_job(work, block, first, rows);
    const bool floats = product.has_float_sums();
    routine_for(product, block)({.shape = &product.shape(),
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

  Window window_;
  int panel_rows_ = panel_pixels;
  DepthwiseStrips strips_;
};

}  // namespace qgraph::simd
