#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/kernels/hybrid_arithmetic.hpp"
#include "qgraph/kernels/simd/row_quantizer.hpp"
#include "qgraph/ops/weighted.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"
#include "qgraph/runtime/operators/fast_layer.hpp"

namespace qgraph::detail {

// A layer with float inputs and int8 weights. It multiplies inputs that have been quantized, a batch at a time.
using HybridLayer = TypedLayer<std::int8_t, std::int8_t, float, float, HybridArithmetic>;

inline float hybrid_scale(const Value& weights, int channel) {
  const Affine affine = weights.channel_affine(static_cast<std::size_t>(channel));
  if (affine.zero_point != 0) unsupported("with float inputs, the weights ", weights, " need a zero point of 0");
  return affine.scale;
}

[[gnu::cold]] inline std::shared_ptr<HybridLayer> hybrid_layer(const Preparation& node, const LayerOperands& layer) {
  constexpr TypeSet bytes = types::s8 | types::u8;  // Old files call them uint8, and store int8 all the same.
  const Value& weights = node.input(layer.weights).expect(bytes);
  check_weight_scales(weights, layer.channel_axis);
  const int channels = weights.shape[layer.channel_axis];
  require(node.session().budget().allows(bytes_of(ElementType::float32, channels)), weights,
          " passes the memory limit");
  HybridArithmetic arithmetic{.clamp = activation_clamp<float>(layer.activation)};
  for (int channel = 0; channel < channels; ++channel) {
    arithmetic.weight_scales.push_back(hybrid_scale(weights, channel));
  }
  return std::make_shared<HybridLayer>(node, layer, std::move(arithmetic),
                                       AnyLayer::Types{types::f32, bytes, types::f32, types::f32});
}

// Each batch is quantized over its own range, and then goes through a reference kernel. The output is not empty.
[[gnu::cold]] inline Step hybrid_batches_step(const Preparation& node, std::shared_ptr<HybridLayer> layer,
                                              ConvolutionShape shape, bool asymmetric,
                                              LayerRoutine<ConvolutionShape> routine) {
  const int batches = std::exchange(shape.window.batches, 1);
  const std::int64_t inputs = layer->input.shape.elements() / batches;
  const std::size_t output_bytes = bytes_of(ElementType::float32, layer->output.shape.elements() / batches);
  return [=, layer = std::move(layer), quantized = node.allocate<std::int8_t>(inputs)] {
    LayerData data = layer->data();
    const auto* input = reinterpret_cast<const float*>(std::exchange(data.input, quantized.data()));
    for (int batch = 0; batch < batches; ++batch, data.output += output_bytes) {
      layer->arithmetic.row = quantize_row(input + batch * inputs, inputs, asymmetric, quantized.data<std::int8_t>());
      routine(*layer, shape, data);
    }
  };
}

// Whether LiteRT gives the inputs a zero point when it quantizes them.
template <class Op>
bool quantizes_asymmetrically(const Op& op, const Preparation& node, const ConvolutionShape& shape) {
  if constexpr (std::same_as<Op, FullyConnected>) {
    return op.asymmetric_quantize_inputs;
  } else {
    const std::vector<float>& scales = node.input(1).quantization().scales;
    return std::same_as<Op, DepthwiseConv2D> || shape.groups > 1 ||
           std::adjacent_find(scales.begin(), scales.end(), std::not_equal_to{}) != scales.end();
  }
}

// Of many rows of `length`, each thread quantizes a panel at a time, which then stays in its cache.
inline Step hybrid_rows_step(const Preparation& node, std::unique_ptr<FastLayer> fast, std::int64_t length,
                             bool asymmetric) {
  fast->pack_once();
  RowKernel kernel = fast->by_rows();
  const std::ptrdiff_t most_rows = simd::most_in_panel(kernel.images, simd::panel_pixels);
  simd::ScratchLayout scratch;
  scratch.reserve(static_cast<std::ptrdiff_t>(kernel.scratch_bytes));
  const std::size_t parameters_at = scratch.reserve(most_rows * std::ptrdiff_t{sizeof(Affine)});
  const std::size_t quantized_at = scratch.reserve(most_rows * length);
  kernel.scratch_bytes = scratch.bytes();
  const std::int64_t output_bytes = fast->layer().output.shape.elements() / kernel.images * std::int64_t{sizeof(float)};
  kernel.run = [=, fast = std::move(fast), kernels = node.kernels()](const RowJob& job) {
    auto* parameters = reinterpret_cast<Affine*>(job.scratch + parameters_at);
    std::byte* quantized = job.scratch + quantized_at;
    simd::for_each_panel(job.rows.first, job.rows.count(), simd::panel_pixels, [&](std::int64_t first, int rows) {
      const float* input = reinterpret_cast<const float*>(job.inputs[0]) + (first - job.input_row) * length;
      simd::quantize_rows(kernels,
                          {input, rows, length, asymmetric, reinterpret_cast<std::int8_t*>(quantized), parameters});
      fast->convolution().run_rows(first, rows, quantized, first, job.output + (first - job.rows.first) * output_bytes,
                                   job.scratch, parameters);
    });
  };
  return by_rows(node, std::move(kernel));
}

// Rows of a fully connected layer go through the product together; images, whose padding differs, one by one.
inline Step fast_hybrid_step(const Preparation& node, const std::shared_ptr<AnyLayer>& layer, ConvolutionShape shape,
                             bool asymmetric) {
  if (!layer->is_constant) return {};
  const int batches = shape.window.batches;
  std::optional<simd::Convolution> all = layer->plan(node, shape);
  shape.window.batches = 1;
  std::optional<simd::Convolution> one = all ? std::nullopt : layer->plan(node, shape);
  if (!all && !one) return {};
  const bool is_fully_connected = shape.window.y.input == 1 && shape.window.x.input == 1 && shape.groups == 1;
  if (all && is_fully_connected && batches >= 2 * simd::panel_pixels)
    return hybrid_rows_step(node, std::make_unique<FastLayer>(node, layer, std::move(*all)), shape.depth(), asymmetric);
  const int together = all ? batches : 1;
  const std::int64_t inputs = layer->input.shape.elements() / batches;
  const std::size_t output_bytes = bytes_of(ElementType::float32, layer->output.shape.elements() / batches * together);
  auto fast = std::make_unique<FastLayer>(node, layer, std::move(all ? *all : *one),
                                          static_cast<std::size_t>(together * (inputs + std::int64_t{sizeof(Affine)})));
  fast->pack_once();
  return [=, fast = std::move(fast), kernels = node.kernels()] {
    const auto* input = reinterpret_cast<const float*>(fast->layer().input.data);
    std::byte* output = fast->layer().output.writable();
    auto* images = reinterpret_cast<Affine*>(fast->spare());
    auto* quantized = reinterpret_cast<std::int8_t*>(images + together);
    for (int first = 0; first < batches; first += together, output += output_bytes) {
      simd::quantize_rows(kernels, {input + first * inputs, together, inputs, asymmetric, quantized, images});
      fast->run(quantized, output, images);
    }
  };
}

[[gnu::cold]] inline Step prepare_hybrid(const Preparation& node, const LayerOperands& operands,
                                         const ConvolutionShape& shape, bool asymmetric) {
  if (node.output().shape.elements() == 0) return {};
  const std::shared_ptr<HybridLayer> layer = hybrid_layer(node, operands);
  Step fast =
      try_fast_path(node, fast_layer_name(shape), [&] { return fast_hybrid_step(node, layer, shape, asymmetric); });
  return fast ? std::move(fast) : hybrid_batches_step(node, layer, shape, asymmetric, &HybridLayer::convolve);
}

}  // namespace qgraph::detail
