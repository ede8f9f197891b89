#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/kernels/simd/product.hpp"

namespace qgraph::simd {

/// Computes a 3x3 convolution as 36 matrix products of transformed inputs and weights; see winograd.hpp.
///
/// Transformed weights are four times as large, and reading them from memory would take longer than making them. So
/// they are made a piece at a time, when they are needed.
class WinogradPanels {
 public:
  /// Whether it can take the layer, and is the faster way.
  static bool suits(const Product& product) {
    const ConvolutionShape& shape = product.shape();
    const auto is_plain = [](const WindowAxis& axis) {
      return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
    };
    return product.routines().winograd.input != nullptr && shape.groups == 1 && is_plain(shape.window.y) &&
           is_plain(shape.window.x) && shape.input_channels % product.routines().group == 0 &&
           instructions(product) < 0.8 * product.instructions();
  }

  /// About how many vector instructions it takes.
  static double instructions(const Product& product) {
    const ConvolutionShape& shape = product.shape();
    const auto tiles = static_cast<double>(tiles_in(shape.window));
    const int steps = shape.input_channels / product.routines().group;
    const double inputs = divide_up(steps, product.routines().lanes);
    const double outputs = divide_up(shape.output_channels, product.routines().lanes);
    // Transforming the weights costs as much as so many tiles; more if they come from main memory.
    const double transform = product.weights().bytes() > std::size_t{4} << 20U ? 10 : 5;
    // A product of words takes two instructions, and integers are rescaled besides.
    const double each_output = product.has_float_sums() ? 200 : 80 + 160 * divide_up(steps, steps_in_piece(product));
    return tiles * (160 * inputs + each_output * outputs) + (tiles + transform) * winograd::positions * steps * outputs;
  }

  WinogradPanels(Product& product, ScratchLayout& scratch)
      : window_{product.shape().window},
        tiles_across_{divide_up(window_.x.output, winograd::outputs)},
        tiles_down_{divide_up(window_.y.output, winograd::outputs)},
        steps_{product.shape().input_channels / product.routines().group},
        depth_{steps_in_piece(product)} {
    const std::ptrdiff_t row_bytes = product.weights().blocks().front().row_bytes;
    tile_stride_ = std::ptrdiff_t{round_up(steps_, product.routines().lanes)} * lane_bytes;
    const std::ptrdiff_t tiles = most_in_panel(tiles_in(window_), panel_tiles);
    // An odd number of cache lines apart, so that the positions do not compete for the same sets.
    const auto reserve = [&](std::ptrdiff_t bytes) {
      const std::ptrdiff_t stride = round_up(bytes, 64) | 64;
      return Planes{scratch.reserve(winograd::positions * stride), stride};
    };
    inputs_ = reserve(tiles * tile_stride_);
    weights_ = reserve(depth_ * row_bytes);
    sums_ = reserve(tiles * row_bytes);
    if (!product.has_float_sums()) product.reserve(scratch, tiles * tile_pixels);
    row_offsets_ = multiples(tiles, tile_stride_);
    step_offsets_ = multiples<std::int32_t>(depth_, lane_bytes);
  }

  /// A job starts at a row of tiles.
  static constexpr int grain = winograd::outputs;

  /// Makes the outputs of `blocks` for `count` pixels from `first` on.
  void run(const Product& product, const Work& work, std::int64_t first, std::int64_t count,
           std::span<const Block> blocks) const {
    const auto tiles_before = [&](std::int64_t pixel) {
      const std::int64_t line = pixel / window_.x.output;
      return (line / window_.y.output * tiles_down_ + line % window_.y.output / winograd::outputs) * tiles_across_;
    };
    const std::int64_t start = tiles_before(first);
    for_each_panel(start, tiles_before(first + count) - start, panel_tiles, [&](std::int64_t tile, int tiles) {
      transform_inputs(product, work, tile, tiles);
      for (const Block& block : blocks) {
        for (int step = 0; step < steps_; step += depth_) {
          multiply(product, work, block, tiles, step);
          if (!product.has_float_sums() || step + depth_ >= steps_)
            transform_outputs(product, work, block, tile, tiles, step);
        }
      }
    });
  }

 private:
  // So many tiles make up for transforming the weights. With a piece of those at each position, they fit the second
  // cache.
  static constexpr int panel_tiles = 48;
  static constexpr int piece_bytes = 8192;
  static constexpr int tile_pixels = winograd::outputs * winograd::outputs;

  // A matrix for each position, in the scratch.
  struct Planes {
    std::size_t at = 0;
    std::ptrdiff_t stride = 0;
  };

  static std::int64_t tiles_in(const Window& window) {
    return std::int64_t{window.batches} * divide_up(window.y.output, winograd::outputs) *
           divide_up(window.x.output, winograd::outputs);
  }

  // Pieces of equal size. The sums of integers are transformed back after each, before they can pass their limit.
  static int steps_in_piece(const Product& product) {
    const int group = product.routines().group;
    int most = piece_bytes / static_cast<int>(product.weights().blocks().front().row_bytes);
    if (!product.has_float_sums())
      most = std::min(most, (winograd::sum_limit - 1) / (9 * group * product.largest_product()));
    const int steps = product.shape().input_channels / group;
    return divide_up(steps, divide_up(steps, most));
  }

  // The tiles as the pixels of smaller images.
  [[nodiscard]] Window grid() const { return {window_.batches, {.output = tiles_down_}, {.output = tiles_across_}}; }

  void transform_inputs(const Product& product, const Work& work, std::int64_t first, int tiles) const {
    const int channels = product.shape().input_channels;
    for_each_run(grid(), first, tiles, tiles, [&](const PixelRun& run, int done) {
      winograd::InputJob job{.x = window_.x.source(run.x * winograd::outputs, 0),
                             .width = window_.x.input,
                             .channels = channels,
                             .tiles = run.count,
                             .zero = work.zero,
                             .transformed = work.scratch + inputs_.at + done * tile_stride_,
                             .tile_stride = tile_stride_,
                             .position_stride = inputs_.stride};
      for (int tap = 0; tap < winograd::inputs; ++tap) {
        const int y = window_.y.source(run.y * winograd::outputs, tap);
        if (!window_.y.inside(y)) continue;
        job.rows[static_cast<std::size_t>(tap)] =
            work.input +
            product.input_bytes((run.image * window_.y.input + y - work.input_row) * window_.x.input * channels);
      }
      product.routines().winograd.input(job);
    });
  }

  // One piece, from step `first` on.
  void multiply(const Product& product, const Work& work, const Block& block, int tiles, int first) const {
    static constexpr std::array<std::byte, 256> zeros{};
    const std::byte* packed = product.weights().weights(block, 0, 0);
    const std::ptrdiff_t tap_stride = steps_ * block.row_bytes;
    const bool continues = first > 0 && product.has_float_sums();
    TileJob job{.rows = tiles,
                .steps = std::min(depth_, steps_ - first),
                .row_offsets = row_offsets_.data(),
                .step_offsets = step_offsets_.data(),
                .upcoming = reinterpret_cast<std::uintptr_t>(packed + 9 * tap_stride) +
                            static_cast<std::uintptr_t>(9 * block.row_bytes * first),
                .prefetch_bytes = product.prefetch_bytes(),
                .initial_stride = continues ? block.row_bytes : 0,
                .sum_stride = block.row_bytes,
                .last_bytes = static_cast<int>(block.row_bytes / block.vectors),
                .clamp = no_clamp};
    product.routines().winograd.weights({packed + first * block.row_bytes, tap_stride, job.steps * block.row_bytes,
                                         work.scratch + weights_.at, weights_.stride});
    for (int position = 0; position < winograd::positions; ++position) {
      job.inputs = work.scratch + inputs_.at + position * inputs_.stride + std::ptrdiff_t{first} * lane_bytes;
      job.weights = work.scratch + weights_.at + position * weights_.stride;
      job.sums = work.scratch + sums_.at + position * sums_.stride;
      job.initial = continues ? job.sums : zeros.data();
      product.routines(block).dense(job);
      job.upcoming += static_cast<std::uintptr_t>(job.steps * block.row_bytes / 4);
    }
  }

  // For the piece from `step` on. Floats go straight to the output, and integers to sums that are rescaled in the end.
  void transform_outputs(const Product& product, const Work& work, const Block& block, std::int64_t first, int tiles,
                         int step) const {
    for_each_run(grid(), first, tiles, tiles, [&](const PixelRun& run, int done) {
      const int y = run.y * winograd::outputs;
      const int x = run.x * winograd::outputs;
      const int columns = std::min(run.count * winograd::outputs, window_.x.output - x);
      RescaleJob ending =
          product.rescale_job(work, block, (run.image * window_.y.output + y) * window_.x.output + x, columns);
      const bool floats = product.has_float_sums();
      const winograd::OutputJob job{
          .sums = work.scratch + sums_.at + done * block.row_bytes,
          .tile_stride = block.row_bytes,
          .position_stride = sums_.stride,
          .bias = product.initial_sums(block),
          .channels = block.channels,
          .rows = std::min(window_.y.output - y, winograd::outputs),
          .columns = columns,
          .output = floats ? ending.output : ending.sums + done * block.row_bytes * tile_pixels,
          .pixel_stride = floats ? ending.output_stride : block.row_bytes,
          .row_stride = floats ? ending.output_stride * window_.x.output : columns * block.row_bytes,
          .clamp = ending.clamp,
          .adds_to_output = step > 0};
      product.routines().winograd.output(job);
      if (floats || step + depth_ < steps_) return;
      // Whole rows follow each other in the output as they do in the sums.
      const int together = columns == window_.x.output ? job.rows : 1;
      ending.rows = together * columns;
      for (int row = 0; row < job.rows; row += together) {
        ending.sums = job.output + row * job.row_stride;
        product.finish(block, ending);
        ending.output += row + together < job.rows ? ending.output_stride * window_.x.output : 0;
      }
    });
  }

  Window window_;
  int tiles_across_;
  int tiles_down_;
  int steps_;  // Of each tap.
  int depth_;  // How many of those are transformed at a time.
  std::ptrdiff_t tile_stride_;
  Planes inputs_;
  Planes weights_;
  Planes sums_;
  std::vector<std::ptrdiff_t> row_offsets_;
  std::vector<std::int32_t> step_offsets_;
};

}  // namespace qgraph::simd
