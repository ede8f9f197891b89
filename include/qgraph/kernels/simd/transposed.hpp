#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "qgraph/kernels/convolution_shape.hpp"
#include "qgraph/kernels/matrix_shape.hpp"

namespace qgraph::simd {

/// A transposed convolution as an ordinary one. With strides of h and w, the results fall into h·w phases, each of
/// which sees its own taps of the filter. One convolution computes them all as channels; spread() puts them in place.
class TransposedPhases {
 public:
  /// Nothing for a layer that is empty, or whose strides would make most phases empty.
  static std::optional<TransposedPhases> of(const TransposedShape& shape) {
    const Window& window = shape.window;
    const double channels = static_cast<double>(window.y.stride) * window.x.stride * shape.output_channels;
    const bool dense = window.y.stride <= 2 * window.y.taps && window.x.stride <= 2 * window.x.taps;
    if (!dense || channels > 1 << 24 || window.output_pixels() == 0 || shape.input_channels == 0) return {};
    return TransposedPhases{shape};
  }

  [[nodiscard]] const ConvolutionShape& convolution() const { return convolution_; }

  /// The [O, H, W, I] filter of convolution(), for weights of `width` bytes. Taps that a phase lacks get the zero
  /// point of their channel, if there are `zeros`; wider weights than bytes must have 0.
  [[nodiscard]] std::vector<std::byte> rearrange(const std::byte* filter, std::size_t width,
                                                 std::span<const std::int32_t> zeros) const {
    const Window& window = shape_.window;
    const Window& small = convolution_.window;
    const std::size_t run = static_cast<std::size_t>(shape_.input_channels) * width;
    std::vector<std::byte> all(static_cast<std::size_t>(convolution_.output_channels * small.taps()) * run);
    std::byte* to = all.data();
    for (int at = 0; at < convolution_.output_channels; ++at) {
      const int phase = at / shape_.output_channels;
      const int channel = at % shape_.output_channels;
      for (std::int64_t tap = 0; tap < small.taps(); ++tap, to += run) {
        const std::int64_t y = phase / window.x.stride + (small.y.taps - 1 - tap / small.x.taps) * window.y.stride;
        const std::int64_t x = phase % window.x.stride + (small.x.taps - 1 - tap % small.x.taps) * window.x.stride;
        if (y < window.y.taps && x < window.x.taps) {
          std::memcpy(to, filter + static_cast<std::size_t>(channel * window.taps() + y * window.x.taps + x) * run,
                      run);
        } else if (!zeros.empty()) {
          std::memset(to, zeros.begin()[channel], run);
        }
      }
    }
    return all;
  }

  /// Moves the outputs of convolution() to where they belong. Each has `width` bytes.
  void spread(const std::byte* phased, std::size_t width, std::byte* output) const {
    const Window& window = shape_.window;
    const Window& small = convolution_.window;
    const std::ptrdiff_t pixel_bytes = shape_.output_channels * static_cast<std::ptrdiff_t>(width);
    const std::ptrdiff_t phased_bytes = phases() * pixel_bytes;
    for (std::ptrdiff_t image = 0; image < window.batches; ++image) {
      for (int y = 0; y < window.y.input; ++y) {
        const int reach = y + window.y.padding % window.y.stride;
        const std::byte* from = phased +
                                (image * small.y.output + reach / window.y.stride) * small.x.output * phased_bytes +
                                std::ptrdiff_t{reach % window.y.stride} * window.x.stride * pixel_bytes;
        for (int x = 0, phase = window.x.padding % window.x.stride; x < window.x.input;
             phase = 0, from += phased_bytes) {
          const int count = std::min(window.x.stride - phase, window.x.input - x);
          output = std::copy_n(from + phase * pixel_bytes, count * pixel_bytes, output);
          x += count;
        }
      }
    }
  }

 private:
  explicit TransposedPhases(const TransposedShape& shape)
      : shape_{shape},
        convolution_{{shape.window.batches, forward(shape.window.y), forward(shape.window.x)},
                     shape.input_channels,
                     phases() * shape.output_channels} {}

  [[nodiscard]] int phases() const { return shape_.window.y.stride * shape_.window.x.stride; }

  static WindowAxis forward(const WindowAxis& axis) {
    const int taps = divide_up(axis.taps, axis.stride);
    const int first = axis.padding / axis.stride;
    const int last = (axis.input - 1 + axis.padding) / axis.stride;
    return {.input = axis.output, .taps = taps, .output = last - first + 1, .padding = taps - 1 - first};
  }

  TransposedShape shape_;
  ConvolutionShape convolution_;
};

}  // namespace qgraph::simd
