#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "qgraph/kernels/convolution_shape.hpp"
#include "qgraph/kernels/simd/routines.hpp"

namespace qgraph::simd {

/// A convolution whose few output channels would leave lanes empty, as one that makes several neighbouring pixels at
/// once. Their channels lie side by side in the output as it is. The filter grows wider, and has zeros where a pixel
/// does not read.
class FoldedPixels {
 public:
  /// With as many pixels as is fastest, which may be 1.
  FoldedPixels(const ConvolutionShape& shape, const Routines& routines) : shape_{shape} {
    if (shape.groups != 1 || shape.window.x.dilation != 1 || shape.window.x.stride > 4) return;
    for (int pixels = 2; shape.output_channels <= routines.lanes / pixels && shape.window.x.output % pixels == 0;
         pixels *= 2) {
      if (cost(pixels, routines) < 0.9 * cost(pixels_, routines)) pixels_ = pixels;
    }
  }

  [[nodiscard]] int pixels() const { return pixels_; }

  [[nodiscard]] ConvolutionShape convolution() const {
    ConvolutionShape folded = shape_;
    folded.output_channels *= pixels_;
    folded.window.x.taps = taps(pixels_);
    folded.window.x.stride *= pixels_;
    folded.window.x.output /= pixels_;
    return folded;
  }

  /// The [O, H, W, I] filter of convolution(), for weights of `width` bytes. Taps that a pixel lacks get the zero
  /// point of their channel, if there are `zeros`; wider weights than bytes must have 0.
  [[nodiscard]] std::vector<std::byte> rearrange(const std::byte* filter, std::size_t width,
                                                 std::span<const std::int32_t> zeros) const {
    const auto bytes = [&](int count) { return static_cast<std::size_t>(count * shape_.input_channels) * width; };
    const std::size_t run = bytes(shape_.window.x.taps);
    const std::size_t wide_run = bytes(taps(pixels_));
    const int rows = shape_.output_channels * shape_.window.y.taps;
    std::vector<std::byte> all(static_cast<std::size_t>(pixels_ * rows) * wide_run);
    std::byte* to = all.data();
    for (int pixel = 0; pixel < pixels_; ++pixel) {
      for (int row = 0; row < rows; ++row, to += wide_run) {
        if (!zeros.empty()) std::memset(to, zeros.begin()[row / shape_.window.y.taps], wide_run);
        std::memcpy(to + bytes(pixel * shape_.window.x.stride), filter + static_cast<std::size_t>(row) * run, run);
      }
    }
    return all;
  }

 private:
  [[nodiscard]] int taps(int pixels) const { return shape_.window.x.taps + (pixels - 1) * shape_.window.x.stride; }

  // Vector instructions for each pixel: the products, and about so many more for the outputs.
  [[nodiscard]] double cost(int pixels, const Routines& routines) const {
    const std::int64_t steps = divide_up(std::int64_t{taps(pixels)} * shape_.input_channels, routines.group);
    return (static_cast<double>(steps) * shape_.window.y.taps + 8) / pixels;
  }

  ConvolutionShape shape_;
  int pixels_ = 1;
};

}  // namespace qgraph::simd
