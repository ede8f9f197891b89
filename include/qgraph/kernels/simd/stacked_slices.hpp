#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "qgraph/kernels/convolution_shape.hpp"
#include "qgraph/kernels/reference/convolution_3d.hpp"
#include "qgraph/kernels/strided_copy.hpp"

namespace qgraph::simd {

/// A float Conv3D as a Conv2D. Each slice of the output has its own image, whose channels are those of all the slices
/// that it reads.
class StackedSlices {
 public:
  /// Whether it can take the layer. Where most taps meet padding, an image would be many times the input's size.
  static bool can_run(const reference::VolumeShape& shape) {
    const auto fits = [](std::int64_t size) { return size > 0 && size <= std::numeric_limits<int>::max(); };
    return fits(std::int64_t{shape.window.y.input} * shape.window.x.input) && fits(shape.window.taps()) &&
           fits(std::int64_t{shape.z.taps} * shape.input_channels) && shape.z.taps / 8 <= shape.z.input;
  }

  /// `shape` passes can_run().
  explicit StackedSlices(const reference::VolumeShape& shape)
      : shape_{shape},
        pixels_{std::int64_t{shape.window.y.input} * shape.window.x.input},
        copy_{Region{Shape{pixels_, shape.input_channels}}, place(), sizeof(float)} {}

  /// It makes one slice or, where these are too small to make up for reading the weights, those of a volume.
  [[nodiscard]] ConvolutionShape convolution() const {
    const auto& [batches, y, x] = shape_.window;
    const bool is_small = std::int64_t{y.output} * x.output < 512 &&
                          image_bytes() <= most_volume_bytes / static_cast<std::size_t>(shape_.z.output);
    return {{is_small ? shape_.z.output : 1, y, x}, shape_.z.taps * shape_.input_channels, shape_.output_channels};
  }

  /// The size of one of its images.
  [[nodiscard]] std::size_t image_bytes() const { return slice_bytes() * static_cast<std::size_t>(shape_.z.taps); }

  /// The [H, W, D · I, O] filter of convolution(), from one in DHWIO.
  [[nodiscard]] std::vector<std::byte> rearrange(const std::byte* filter, std::size_t width,
                                                 std::span<const std::int32_t> /*zeros*/) const {
    const Shape sizes{shape_.z.taps, shape_.window.taps(), shape_.input_channels, shape_.output_channels};
    const Region from = Region{sizes}.permuted({1, 0, 2, 3});
    std::vector<std::byte> all(static_cast<std::size_t>(sizes.elements()) * width);
    StridedCopy{from, from.dense(), width}(filter, all.data());
    return all;
  }

  /// Writes the image of output slice number `slice`, counted through all volumes.
  void stack(const std::byte* input, std::int64_t slice, std::byte* image) const {
    const WindowAxis& z = shape_.z;
    const auto at = static_cast<int>(slice % z.output);
    if (!z.inside(z.source(at, 0)) || !z.inside(z.source(at, z.taps - 1))) std::memset(image, 0, image_bytes());
    for (int tap = 0; tap < z.taps; ++tap, image += pixel_bytes()) {
      if (z.inside(z.source(at, tap)))
        copy_(input + static_cast<std::size_t>(slice / z.output * z.input + z.source(at, tap)) * slice_bytes(), image);
    }
  }

 private:
  static constexpr std::size_t most_volume_bytes = std::size_t{8} << 20U;

  [[nodiscard]] std::size_t pixel_bytes() const {
    return static_cast<std::size_t>(shape_.input_channels) * sizeof(float);
  }
  [[nodiscard]] std::size_t slice_bytes() const { return static_cast<std::size_t>(pixels_) * pixel_bytes(); }

  // Where the first of the slices lies in an image.
  [[nodiscard]] Region place() const {
    return Region{Shape{pixels_, std::int64_t{shape_.z.taps} * shape_.input_channels}}.slice(1, 0,
                                                                                             shape_.input_channels);
  }

  reference::VolumeShape shape_;
  std::int64_t pixels_;
  StridedCopy copy_;
};

}  // namespace qgraph::simd
