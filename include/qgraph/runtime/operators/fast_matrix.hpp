#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "qgraph/kernels/simd/stacked_slices.hpp"
#include "qgraph/kernels/simd/transposed.hpp"
#include "qgraph/kernels/strided_copy.hpp"
#include "qgraph/runtime/operators/fast_layer.hpp"

namespace qgraph::detail {

inline Step fast_transposed_step(const Preparation& node, const ConvolutionShape& shape,
                                 const std::shared_ptr<AnyLayer>& layer) {
  const auto phases = simd::TransposedPhases::of({shape.window, shape.input_channels, shape.output_channels});
  if (!phases || !layer->is_constant) return {};
  const ConvolutionShape& convolution = phases->convolution();
  std::optional<simd::Convolution> planned = layer->plan(node, convolution);
  if (!planned) return {};
  const ElementType type = layer->output.type;
  auto fast =
      std::make_unique<FastLayer>(node, layer, std::move(*planned),
                                  bytes_of(type, convolution.window.output_pixels() * convolution.output_channels));
  fast->pack_as(*phases);
  return [phases = *phases, fast = std::move(fast), input = PaddedInput{node, layer->positions.input},
          width = bytes_of(type)] {
    fast->run(input.data(), fast->spare());
    phases.spread(fast->spare(), width, fast->layer().output.writable());
  };
}

inline Step fast_volume_step(const Preparation& node, const reference::VolumeShape& shape,
                             const std::shared_ptr<AnyLayer>& layer) {
  if (!layer->is_constant || !simd::StackedSlices::can_run(shape)) return {};
  const simd::StackedSlices slices{shape};
  const ConvolutionShape convolution = slices.convolution();
  std::optional<simd::Convolution> planned = layer->plan(node, convolution);
  if (!planned) return {};
  const auto together = static_cast<std::size_t>(convolution.window.batches);
  auto fast = std::make_unique<FastLayer>(node, layer, std::move(*planned), together * slices.image_bytes());
  fast->pack_as(slices);
  return [together, slices, fast = std::move(fast), count = std::int64_t{shape.window.batches} * shape.z.output,
          run_bytes = bytes_of(ElementType::float32, convolution.window.output_pixels() * shape.output_channels)] {
    std::byte* output = fast->layer().output.writable();
    for (std::int64_t slice = 0; slice < count; output += run_bytes) {
      for (std::size_t at = 0; at < together; ++at)
        slices.stack(fast->layer().input.data, slice++, fast->spare() + at * slices.image_bytes());
      fast->run(fast->spare(), output);
    }
  };
}

// A Conv3DTranspose. Each row of the input is multiplied by all taps at once, as in a fully connected layer.
inline Step fast_spread_volumes_step(const Preparation& node, const reference::VolumeShape& shape,
                                     const LayerArithmetic<float>& arithmetic) {
  const std::int64_t products = node.input(1).shape.elements(0, 4);
  if (!node.is_constant(1) || products > std::numeric_limits<int>::max()) return {};
  const int width = shape.window.x.output;
  std::shared_ptr<AnyLayer> layer = TypedLayer<float, float, float, float>::make(node, {.input = 2, .bias = -1});
  std::optional<simd::Convolution> planned =
      layer->plan(node, {{.batches = width}, shape.input_channels, static_cast<int>(products)});
  if (!planned) return {};
  auto fast = std::make_unique<FastLayer>(node, std::move(layer), std::move(*planned),
                                          bytes_of(ElementType::float32, width * products));
  fast->pack_once();
  return
      [=, fast = std::move(fast), input = PaddedInput{node, 2}, bias = node.in<float>(3), output = node.out<float>()] {
        const auto* row = reinterpret_cast<const float*>(fast->spare());
        std::int64_t first = -width;
        const auto add = [&](std::int64_t pixel, std::int64_t tap, float* sums) {
          if (pixel >= first + width) {
            first = pixel - pixel % width;
            fast->run(input.data<float>() + first * shape.input_channels, fast->spare());
          }
          const float* own = row + (pixel - first) * products + tap * shape.output_channels;
          std::transform(own, own + shape.output_channels, sums, sums, std::plus{});
        };
        reference::spread_volumes(shape, arithmetic, bias.data(), output.data(), add);
      };
}

// One product, as a fully connected layer.
inline ConvolutionShape as_layer(const MatMulShape& shape) {
  return {{.batches = shape.rows}, shape.depth, shape.columns};
}

// The weights are packed again whenever they are another matrix.
inline Step fast_matmul_step(const Preparation& node, const MatMulShape& shape,
                             const std::shared_ptr<AnyLayer>& layer) {
  std::optional<simd::Convolution> planned = layer->plan(node, as_layer(shape));
  if (!planned) return {};
  const std::size_t bytes = bytes_of(layer->input.type);
  const Region left_rows = Region{Shape{shape.depth, shape.rows}}.permuted({1, 0});
  const std::size_t spare_bytes =
      shape.left_transposed ? bytes_of(layer->input.type, std::int64_t{shape.rows} * shape.depth) : 0;
  return [shape, fast = std::make_unique<FastLayer>(node, layer, std::move(*planned), spare_bytes),
          transpose = StridedCopy{left_rows, left_rows.dense(), bytes}, left = PaddedInput{node, 0},
          width = static_cast<std::int64_t>(bytes), packed = std::int64_t{-1}]() mutable {
    if (!fast->layer().is_constant) packed = -1;
    for (std::int64_t batch = 0; batch < shape.batches.elements(); ++batch) {
      if (const std::int64_t offset = shape.right_offset(batch); std::exchange(packed, offset) != offset)
        fast->pack(offset);
      const std::byte* rows = left.data() + shape.left_offset(batch) * width;
      if (shape.left_transposed) transpose(rows, fast->spare());
      fast->run(shape.left_transposed ? fast->spare() : rows,
                fast->layer().output.writable() + batch * shape.rows * shape.columns * width);
    }
  };
}

}  // namespace qgraph::detail
