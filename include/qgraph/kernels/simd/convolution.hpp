#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/kernels/simd/dense.hpp"
#include "qgraph/kernels/simd/depthwise.hpp"
#include "qgraph/kernels/simd/strips.hpp"
#include "qgraph/kernels/simd/winograd_panels.hpp"

namespace qgraph::simd {

/// Conv2D, DepthwiseConv2D and FullyConnected, in panels of pixels that fit the cache. Integer results equal
/// reference::convolution() bit for bit.
///
/// `Arithmetic` is a LayerArithmetic whose inputs have the type of its outputs, or a HybridArithmetic. Construct it,
/// give it its weights with `product().pack()`, then run() it as often as needed.
class Convolution {
 public:
  /// Whether it can take this layer.
  template <class Arithmetic>
  static bool can_run(const ConvolutionShape& shape, const Arithmetic& arithmetic) {
    const Window& window = shape.window;
    const int longest = std::max({window.x.stride, window.x.dilation, window.x.taps, window.y.taps});
    if (window.output_pixels() == 0 || shape.output_channels == 0 || shape.depth() == 0) return false;
    if (shape.depth() >= 1 << 28 || longest >= 1 << 12) return false;
    if (shape.is_depthwise() && !DepthwiseStrips::can_hold(window)) return false;
    if constexpr (std::same_as<Arithmetic, LayerArithmetic<std::int16_t>>) return Product::is_symmetric(arithmetic);
    if constexpr (std::same_as<Arithmetic, HybridArithmetic>) {  // Its sums must fit 32 bits.
      return shape.depth() < 1 << 16 &&
             (window.batches == 1 || (window.output_pixels() == window.batches && window.taps() == 1));
    }
    return true;
  }

  /// Plans a layer for so many threads.
  template <class Arithmetic>
  Convolution(Kernels kernels, const ConvolutionShape& shape, const Arithmetic& arithmetic, bool int16_weights,
              int workers)
      : Convolution{Product{kernels, shape, arithmetic, int16_weights}, workers} {}

  [[nodiscard]] Product& product() { return product_; }
  [[nodiscard]] const Product& product() const { return product_; }

  /// How much scratch each thread needs, aligned to 64 bytes.
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_.bytes(); }

  /// Whether it multiplies transformed inputs and weights.
  [[nodiscard]] bool is_winograd() const { return std::holds_alternative<WinogradPanels>(panels_); }

  /// A guess at the time of one run on one thread.
  [[nodiscard]] double nanoseconds() const {
    return 0.14 * (is_winograd() ? WinogradPanels::instructions(product_) : product_.instructions());
  }

  /// run_rows() starts and ends at a multiple of this, or at the end of an image.
  [[nodiscard]] int grain() const { return std::max(pixel_grain(), 1); }

  /// How many rows run_rows() needs to be about as fast as run().
  [[nodiscard]] int least_rows() const {
    return grain() * divide_up(grain() * (grain() > 1 ? 24 : 48), product_.shape().window.x.output);
  }

  /// `executor` has no more workers than were planned for. A hybrid layer needs the parameters of each image.
  void run(const AnyExecutor& executor, ThreadScratch scratch, const void* input, void* output,
           const Affine* images = nullptr) const {
    const std::int32_t zero =
        (images != nullptr ? images->zero_point : product_.input_zero()) + product_.routines().input_offset;
    executor.run(static_cast<int>(tasks_.size()), [&](int task, int worker) {
      perform(tasks_[static_cast<std::size_t>(task)], {.input = static_cast<const std::byte*>(input),
                                                       .output = static_cast<std::byte*>(output),
                                                       .scratch = scratch.of(worker),
                                                       .zero = zero,
                                                       .images = images});
    });
  }

  /// Computes `count` rows of the output from `first` on, on this thread. `input` starts with `input_row`, and `output`
  /// with row `first`. A hybrid layer must be fully connected, and needs the parameters of those rows.
  void run_rows(std::int64_t first, std::int64_t count, const std::byte* input, std::int64_t input_row,
                std::byte* output, std::byte* scratch, const Affine* images = nullptr) const {
    const int width = product_.shape().window.x.output;
    perform({first * width, count * width, 0, product_.weights().blocks().size()},
            {input, output, scratch, input_row, first * width, product_.input_zero() + product_.routines().input_offset,
             images});
  }

 private:
  using Panels = std::variant<DensePanels, StripPanels, WinogradPanels, DepthwisePanels>;

  // Some pixels of some blocks of channels.
  struct Task {
    std::int64_t first_pixel = 0;
    std::int64_t pixels = 0;
    std::size_t first_block = 0;
    std::size_t blocks = 0;
  };

  static Panels panels_for(Product& product, ScratchLayout& scratch) {
    if (product.shape().is_depthwise()) return DepthwisePanels{product, scratch};
    if (WinogradPanels::suits(product)) return WinogradPanels{product, scratch};
    if (product.reads_strips()) return StripPanels{product, scratch};
    return DensePanels{product, scratch};
  }

  [[gnu::cold, gnu::noinline]] Convolution(Product&& product, int workers)
      : product_{std::move(product)}, panels_{panels_for(product_, scratch_)} {
    divide_work(tasks_for(nanoseconds(), workers));
  }

  [[nodiscard]] int pixel_grain() const {
    return std::visit([](const auto& panels) { return panels.grain; }, panels_);
  }

  // Where band number `band` of `bands` starts.
  [[nodiscard]] std::int64_t boundary(std::int64_t band, std::int64_t bands) const {
    const Window& window = product_.shape().window;
    if (pixel_grain() == 0) return window.output_pixels() * band / bands;
    const std::int64_t rows = std::int64_t{window.batches} * window.y.output;
    return share_start(band, bands, rows, window.y.output, pixel_grain()) * window.x.output;
  }

  // Threads that share the pixels each read all weights, and those that share the channels each read all inputs.
  void divide_work(int threads) {
    const ConvolutionShape& shape = product_.shape();
    const std::int64_t pixels = shape.window.output_pixels();
    const std::size_t blocks = product_.weights().blocks().size();
    const double inputs = static_cast<double>(shape.window.batches) * shape.window.y.input * shape.window.x.input *
                          static_cast<double>(product_.input_bytes(shape.input_channels));
    const bool by_channels =
        pixels <= std::int64_t{32} * threads || static_cast<double>(product_.weights().bytes()) > 3 * inputs;
    const std::size_t slices = by_channels ? std::min(blocks, static_cast<std::size_t>(threads)) : 1;
    // A long layer gets several bands for each thread, so that a slow thread holds the others up less.
    const bool is_long = threads > 1 && nanoseconds() > 2e5 * threads && pixels > std::int64_t{2048} * threads;
    const std::int64_t bands = threads / static_cast<int>(slices) * (is_long ? 4 : 1);
    for (std::int64_t band = 0; band < bands; ++band) {
      const std::int64_t first = boundary(band, bands);
      const std::int64_t count = boundary(band + 1, bands) - first;
      for (std::size_t slice = 0; count > 0 && slice < slices; ++slice) {
        const std::size_t block = blocks * slice / slices;
        tasks_.push_back({first, count, block, blocks * (slice + 1) / slices - block});
      }
    }
  }

  void perform(const Task& task, const Work& work) const {
    const std::span<const Block> blocks = product_.weights().blocks().subspan(task.first_block, task.blocks);
    std::visit([&](const auto& panels) { panels.run(product_, work, task.first_pixel, task.pixels, blocks); }, panels_);
  }

  Product product_;
  ScratchLayout scratch_;
  Panels panels_;
  std::vector<Task> tasks_;
};

}  // namespace qgraph::simd
