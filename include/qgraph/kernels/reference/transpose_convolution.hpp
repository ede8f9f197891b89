#pragma once

#include <algorithm>
#include <cstdint>

#include "qgraph/kernels/matrix_shape.hpp"

namespace qgraph::reference {

/// The taps that add to one result position of a transposed convolution. Each next one reads the position before.
struct TransposedTaps {
  std::int64_t first = 0;
  std::int64_t position = 0;  ///< In the operand, of the first.
  int count = 0;

  [[gnu::noinline]] TransposedTaps(const WindowAxis& axis, int at) {
    const int reach = at + axis.padding;
    position = std::min(reach / axis.stride, axis.output - 1);
    first = reach - position * axis.stride;
    const std::int64_t fitting = divide_up<std::int64_t>(std::max<std::int64_t>(axis.taps - first, 0), axis.stride);
    count = static_cast<int>(std::min(fitting, position + 1));
  }
};

/// The sum of products for one output of a transposed convolution.
template <class In, class Weight, class Arithmetic>
[[gnu::noinline]] typename Arithmetic::Sum gather_at(const TransposedShape& shape, const Arithmetic& arithmetic,
                                                     const In* image, const Weight* filter, const TransposedTaps& y,
                                                     const TransposedTaps& x, int channel) {
  const Window& window = shape.window;
  const int depth = shape.input_channels;
  typename Arithmetic::Sum sum = 0;
  for (std::int64_t row = 0; row < y.count; ++row) {
    for (std::int64_t column = 0; column < x.count; ++column) {
      const std::int64_t tap = (y.first + row * window.y.stride) * window.x.taps + x.first + column * window.x.stride;
      const In* inputs = image + ((y.position - row) * window.x.output + x.position - column) * depth;
      const Weight* weights = filter + (channel * window.taps() + tap) * depth;
      for (int at = 0; at < depth; ++at) sum += arithmetic.product(inputs[at], weights[at], channel);
    }
  }
  return sum;
}

/// TransposeConv. Each output gathers what a scatter would add to it, so it needs no scratch. `bias` may be null.
template <class In, class Weight, class Bias, class Out, class Arithmetic>
void transpose_convolution(const TransposedShape& shape, const Arithmetic& arithmetic, const In* input,
                           const Weight* filter, const Bias* bias, Out* output) {
  const Window& window = shape.window;
  for (std::int64_t batch = 0; batch < window.batches; ++batch) {
    const In* image = input + batch * window.y.output * window.x.output * shape.input_channels;
    for (int y = 0; y < window.y.input; ++y) {
      const TransposedTaps down{window.y, y};
      for (int x = 0; x < window.x.input; ++x) {
        const TransposedTaps across{window.x, x};
        for (int channel = 0; channel < shape.output_channels; ++channel) {
          *output++ =
              arithmetic.finish(gather_at(shape, arithmetic, image, filter, down, across, channel), bias, channel);
        }
      }
    }
  }
}

}  // namespace qgraph::reference
