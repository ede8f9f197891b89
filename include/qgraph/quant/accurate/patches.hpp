#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/array.hpp"
#include "qgraph/ops/matrix.hpp"
#include "qgraph/quant/accurate/matrix.hpp"

namespace qgraph::detail::accurate {

// A layer as groups of matrix products. A patch holds the inputs of one output pixel, by channel and then by tap.
class Geometry {
 public:
  static bool knows(const Operation& operation) {
    return operation.is<Conv2D>() || operation.is<DepthwiseConv2D>() || operation.is<FullyConnected>() ||
           operation.is<TransposeConv>();
  }

  Geometry(const Operation& operation, const Shape& filter, const Shape& input)
      : operation_{operation},
        filter_{filter},
        is_depthwise_{operation.is<DepthwiseConv2D>()},
        outputs_{static_cast<std::size_t>(filter[is_depthwise_ ? -1 : 0])},
        taps_{static_cast<std::size_t>(filter.elements(1, filter.rank() - 1))},
        channels_{static_cast<std::size_t>(operation.is<FullyConnected>() ? filter[-1] : input[-1])},
        groups_{is_depthwise_ ? channels_ : channels_ / static_cast<std::size_t>(filter[-1])} {}

  [[nodiscard]] std::size_t outputs() const { return outputs_; }
  [[nodiscard]] std::size_t taps() const { return taps_; }
  [[nodiscard]] std::size_t groups() const { return groups_; }
  [[nodiscard]] std::size_t patch_size() const { return channels_ * taps_; }

  // How many inputs one output reads.
  [[nodiscard]] std::size_t depth() const { return patch_size() / groups_; }

  // Whether gather() finds the inputs of each pixel of `output` in `input`.
  [[nodiscard]] bool fits(const Shape& input, const Shape& output) const {
    if (operation_.is<FullyConnected>()) {
      return static_cast<std::size_t>(input.elements()) / channels_ ==
             static_cast<std::size_t>(output.elements()) / outputs_;
    }
    return input.rank() == 4 && output.rank() == 4 && input[0] == output[0] && std::cmp_equal(input[3], channels_);
  }

  // Calls `action(index in the filter, output, index in that output's part of a patch)` for each weight.
  template <class Action>
  void for_each_weight(const Action& action) const {
    const std::size_t channels = channels_ / groups_;
    for (std::size_t output = 0; output < outputs_; ++output) {
      for (std::size_t tap = 0; tap < taps_; ++tap) {
        const std::size_t first = is_depthwise_ ? tap * outputs_ + output : (output * taps_ + tap) * channels;
        for (std::size_t channel = 0; channel < channels; ++channel)
          action(first + channel, output, channel * taps_ + tap);
      }
    }
  }

  // Writes the inputs of one output pixel by tap and then by channel, in steps of `affine`.
  void gather(const Array& input, const Shape& output, std::int64_t pixel, Affine affine, float* to) const {
    if (operation_.is<FullyConnected>()) return read(input, pixel, affine, to);
    const std::int64_t image = pixel / output[2] / output[1];
    for (int y = 0; y < filter_[1]; ++y) {
      const int from_y = source(1, input.shape, static_cast<int>(pixel / output[2] % output[1]), y);
      for (int x = 0; x < filter_[2]; ++x, to += channels_) {
        const int from_x = source(2, input.shape, static_cast<int>(pixel % output[2]), x);
        if (from_y < 0 || from_x < 0) {
          std::fill_n(to, channels_, 0.0F);
        } else {
          read(input, (image * input.shape[1] + from_y) * input.shape[2] + from_x, affine, to);
        }
      }
    }
  }

  // gather() needs this call whenever the shapes change.
  void slide_over(const Shape& input, const Shape& output) {
    const auto slide = [&](const auto& op) -> Window {
      return {input[0], WindowAxis::slide(op.padding, input[1], filter_[1], op.stride_h, op.dilation_h),
              WindowAxis::slide(op.padding, input[2], filter_[2], op.stride_w, op.dilation_w)};
    };
    if (operation_.is<Conv2D>()) window_ = slide(operation_.as<Conv2D>());
    if (is_depthwise_) window_ = slide(operation_.as<DepthwiseConv2D>());
    if (operation_.is<TransposeConv>())
      window_ = TransposeConv::window_of(operation_.as<TransposeConv>(), input, filter_, output);
  }

 private:
  // The input position that a tap reads, or -1.
  [[nodiscard]] int source(int axis, const Shape& input, int at, int tap) const {
    const WindowAxis& window = axis == 1 ? window_.y : window_.x;
    int position = window.source(at, tap);
    if (operation_.is<TransposeConv>()) {
      const int spread = at + window.padding - tap;
      position = spread % window.stride == 0 ? spread / window.stride : -1;
    }
    return position >= 0 && position < input[axis] ? position : -1;
  }

  void read(const Array& input, std::int64_t pixel, Affine affine, float* to) const {
    dispatch(TypeList<std::int8_t, std::uint8_t, std::int16_t, float>{}, input.type, [&]<class T>() {
      const T* from = reinterpret_cast<const T*>(input.bytes.data()) + static_cast<std::size_t>(pixel) * channels_;
      const float zero = std::integral<T> ? static_cast<float>(affine.zero_point) : 0;
      const float factor = std::integral<T> ? 1 : 1 / affine.scale;
      vectorized([=, count = channels_] {
        for (std::size_t at = 0; at < count; ++at) to[at] = (static_cast<float>(from[at]) - zero) * factor;
      });
    });
  }

  const Operation& operation_;
  Shape filter_;
  bool is_depthwise_;
  std::size_t outputs_;
  std::size_t taps_;
  std::size_t channels_;
  std::size_t groups_;
  Window window_;
};

// What a layer read and what it should have written at some pixels, one in each column.
struct Patches {
  Matrix inputs;
  Matrix targets;
  std::size_t fitting = 0;  // The columns after these come from other samples, and check what was fitted.

  // Takes about `wanted` pixels, spread evenly over the samples and over each one. `outputs` hold floats.
  Patches(Geometry geometry, std::span<const Array> layer_inputs, std::span<const Array> outputs, Affine input,
          Affine output, std::size_t wanted) {
    const std::vector<Pixel> pixels = choose_pixels(outputs, geometry.outputs(), wanted);
    const std::size_t width = geometry.outputs();
    const std::size_t channels = geometry.patch_size() / geometry.taps();
    inputs = {geometry.patch_size(), pixels.size()};
    targets = {width, pixels.size()};
    Matrix read{16, geometry.patch_size()};
    Matrix written{16, width};
    for (std::size_t first = 0; first < pixels.size(); first += read.rows()) {
      const Span rows{0, std::min(read.rows(), pixels.size() - first)};
      for (std::size_t row = 0; row < rows.count; ++row) {
        const auto [sample, pixel] = pixels[first + row];
        if (first + row == 0 || sample != pixels[first + row - 1].sample) {
          geometry.slide_over(layer_inputs[sample].shape, outputs[sample].shape);
        }
        geometry.gather(layer_inputs[sample], outputs[sample].shape, static_cast<std::int64_t>(pixel), input,
                        read[row]);
        const float* values = outputs[sample].view<float>().data() + pixel * width;
        for (std::size_t at = 0; at < width; ++at) written[row][at] = values[at] / output.scale;
      }
      for (std::size_t tap = 0; tap < geometry.taps(); ++tap) {
        transpose(read.part(rows, {tap * channels, channels}), inputs[tap] + first, geometry.taps() * pixels.size());
      }
      transpose(written.part(rows, {0, width}), targets[0] + first, pixels.size());
    }
  }

 private:
  struct Pixel {
    std::size_t sample;
    std::size_t index;
  };

  std::vector<Pixel> choose_pixels(std::span<const Array> outputs, std::size_t width, std::size_t wanted) {
    std::vector<Pixel> pixels;
    std::uint64_t random = 1;
    for (const bool checks : {false, true}) {
      fitting = pixels.size();
      for (std::size_t sample = 0; sample < outputs.size(); ++sample) {
        if ((sample % 4 == 1) != checks) continue;
        const std::size_t available = static_cast<std::size_t>(outputs[sample].shape.elements()) / width;
        const std::size_t count = std::min(available, divide_up(wanted, outputs.size()));
        for (std::size_t at = 0; at < count; ++at) {
          const std::size_t first = at * available / count;
          random = random * 6364136223846793005U + 1442695040888963407U;
          pixels.push_back(
              {sample, first + static_cast<std::size_t>(random >> 33U) % ((at + 1) * available / count - first)});
        }
      }
    }
    return pixels;
  }
};

}  // namespace qgraph::detail::accurate
