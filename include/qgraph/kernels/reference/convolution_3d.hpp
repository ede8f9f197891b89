#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "qgraph/core/window.hpp"
#include "qgraph/kernels/layer_arithmetic.hpp"

namespace qgraph::reference {

/// The sizes of a convolution of NDHWC volumes with a DHWIO filter.
struct VolumeShape {
  WindowAxis z;
  Window window;
  int input_channels = 1;
  int output_channels = 1;
};

/// Adds one slice of the filter, applied to one slice of the volume, to the sums of the output pixel at (`y`, `x`).
inline void add_slice(const VolumeShape& shape, const float* image, const float* filter, int y, int x, float* sums) {
  const Window& window = shape.window;
  for (std::int64_t tap = 0; tap < window.taps(); ++tap) {
    const std::int64_t source_y = window.y.source(y, static_cast<int>(tap / window.x.taps));
    const std::int64_t source_x = window.x.source(x, static_cast<int>(tap % window.x.taps));
    if (!window.y.inside(source_y) || !window.x.inside(source_x)) continue;
    for (int at = 0; at < shape.input_channels; ++at) {
      const float value = image[(source_y * window.x.input + source_x) * shape.input_channels + at];
      const float* weights = filter + (tap * shape.input_channels + at) * shape.output_channels;
      for (int channel = 0; channel < shape.output_channels; ++channel) sums[channel] += value * weights[channel];
    }
  }
}

/// Conv3D. `bias` may be null.
inline void convolution_3d(const VolumeShape& shape, const LayerArithmetic<float>& arithmetic, const float* input,
                           const float* filter, const float* bias, float* output) {
  const Window& window = shape.window;
  const std::int64_t image_size = std::int64_t{window.y.input} * window.x.input * shape.input_channels;
  const std::int64_t slice_size = window.taps() * shape.input_channels * shape.output_channels;
  for (std::int64_t slice = 0; slice < std::int64_t{window.batches} * shape.z.output; ++slice) {
    const float* volume = input + slice / shape.z.output * shape.z.input * image_size;
    for (int y = 0; y < window.y.output; ++y) {
      for (int x = 0; x < window.x.output; ++x, output += shape.output_channels) {
        std::fill_n(output, shape.output_channels, 0.0F);
        for (int tap = 0; tap < shape.z.taps; ++tap) {
          const int z = shape.z.source(static_cast<int>(slice % shape.z.output), tap);
          if (shape.z.inside(z)) add_slice(shape, volume + z * image_size, filter + tap * slice_size, y, x, output);
        }
        for (int at = 0; at < shape.output_channels; ++at) output[at] = arithmetic.finish(output[at], bias, at);
      }
    }
  }
}

/// Calls `add(pixel, tap, sums)` for each tap of pixel number `pixel` of the input that meets the output, with the sums
/// there. Both numbers count in row-major order.
template <class Add>
void spread_pixel(const VolumeShape& shape, std::int64_t pixel, float* output, const Add& add) {
  const auto& [batches, y, x] = shape.window;
  const std::int64_t row = pixel / x.output;
  const std::int64_t slice = row / y.output;
  std::int64_t tap = 0;
  for (int deep = 0; deep < shape.z.taps; ++deep) {
    const int to_z = shape.z.source(static_cast<int>(slice % shape.z.output), deep);
    for (int down = 0; down < y.taps; ++down) {
      const int to_y = y.source(static_cast<int>(row % y.output), down);
      for (int across = 0; across < x.taps; ++across, ++tap) {
        const int to_x = x.source(static_cast<int>(pixel % x.output), across);
        if (!shape.z.inside(to_z) || !y.inside(to_y) || !x.inside(to_x)) continue;
        const std::int64_t target = ((slice / shape.z.output * shape.z.input + to_z) * y.input + to_y) * x.input + to_x;
        add(pixel, tap, output + target * shape.output_channels);
      }
    }
  }
}

/// The loops of a Conv3DTranspose around `add`, which spread_pixel() calls for one pixel after the other. The windows
/// of `shape` slide over the output, one for each pixel of the input. `bias` may be null.
template <class Add>
void spread_volumes(const VolumeShape& shape, const LayerArithmetic<float>& arithmetic, const float* bias,
                    float* output, const Add& add) {
  const auto& [batches, y, x] = shape.window;
  const std::int64_t size = std::int64_t{batches} * shape.z.input * y.input * x.input * shape.output_channels;
  std::fill_n(output, size, 0.0F);
  for (std::int64_t pixel = 0; pixel < shape.window.output_pixels() * shape.z.output; ++pixel)
    spread_pixel(shape, pixel, output, add);
  for (float* sums = output; sums != output + size; sums += shape.output_channels) {
    for (int at = 0; at < shape.output_channels; ++at) sums[at] = arithmetic.finish(sums[at], bias, at);
  }
}

/// Conv3DTranspose with a DHWOI filter, as spread_volumes() describes it.
inline void transpose_convolution_3d(const VolumeShape& shape, const LayerArithmetic<float>& arithmetic,
                                     const float* input, const float* filter, const float* bias, float* output) {
  spread_volumes(shape, arithmetic, bias, output, [&](std::int64_t pixel, std::int64_t tap, float* sums) {
    const float* values = input + pixel * shape.input_channels;
    for (int channel = 0; channel < shape.output_channels; ++channel) {
      const float* weights = filter + (tap * shape.output_channels + channel) * shape.input_channels;
      sums[channel] = std::inner_product(values, values + shape.input_channels, weights, sums[channel]);
    }
  });
}

}  // namespace qgraph::reference
