#pragma once

#include <cstdint>

#include "qgraph/kernels/convolution_shape.hpp"

namespace qgraph::reference {

/// The sum of products for one output of a convolution. Taps outside the image add nothing.
template <class In, class Weight, class Arithmetic>
[[gnu::noinline]] typename Arithmetic::Sum convolve_at(const ConvolutionShape& shape, FilterLayout layout,
                                                       const Arithmetic& arithmetic, const In* image,
                                                       const Weight* filter, int y, int x, int channel) {
  const Window& window = shape.window;
  const int depth = shape.group_inputs();
  const In* group = image + std::int64_t{channel / shape.group_outputs()} * depth;
  typename Arithmetic::Sum sum = 0;
  for (int row = 0; row < window.y.taps; ++row) {
    for (int column = 0; column < window.x.taps; ++column) {
      const std::int64_t source_y = window.y.source(y, row);
      const std::int64_t source_x = window.x.source(x, column);
      if (!window.y.inside(source_y) || !window.x.inside(source_x)) continue;
      const std::int64_t tap = std::int64_t{row} * window.x.taps + column;
      const In* inputs = group + (source_y * window.x.input + source_x) * shape.input_channels;
      const Weight* weights = filter + (layout == FilterLayout::channels_first ? (channel * window.taps() + tap) * depth
                                                                               : tap * shape.output_channels + channel);
      for (int at = 0; at < depth; ++at) sum += arithmetic.product(inputs[at], weights[at], channel);
    }
  }
  return sum;
}

/// Conv2D, DepthwiseConv2D and FullyConnected. `arithmetic` is a LayerArithmetic; `bias` may be null.
template <class In, class Weight, class Bias, class Out, class Arithmetic>
void convolution(const ConvolutionShape& shape, FilterLayout layout, const Arithmetic& arithmetic, const In* input,
                 const Weight* filter, const Bias* bias, Out* output) {
  const Window& window = shape.window;
  for (std::int64_t batch = 0; batch < window.batches; ++batch) {
    const In* image = input + batch * window.y.input * window.x.input * shape.input_channels;
    for (int y = 0; y < window.y.output; ++y) {
      for (int x = 0; x < window.x.output; ++x) {
        for (int channel = 0; channel < shape.output_channels; ++channel) {
          const auto sum = convolve_at(shape, layout, arithmetic, image, filter, y, x, channel);
          *output++ = arithmetic.finish(sum, bias, channel);
        }
      }
    }
  }
}

}  // namespace qgraph::reference
