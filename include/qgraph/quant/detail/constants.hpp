#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/quant/parameters.hpp"
#include "qgraph/quant/quantize_options.hpp"
#include "qgraph/quant/target_info.hpp"

// Reading the real values of constants, and storing them as integers.
namespace qgraph::detail {

// Calls `action(channel, first, end)` for each run of elements in one of `channels` slices along `axis`.
template <class Action>
void for_each_run(const Shape& shape, std::size_t channels, int axis, const Action& action) {
  const auto count = static_cast<std::size_t>(shape.elements());
  const auto run = channels > 1 ? static_cast<std::size_t>(shape.elements(shape.resolve(axis) + 1)) : count;
  for (std::size_t first = 0, channel = 0; first < count; first += run) {
    action(channel, first, first + run);
    if (++channel == channels) channel = 0;
  }
}

// Calls `action(channel, index)` for each element.
template <class Action>
void for_each_element(const Shape& shape, std::size_t channels, int axis, const Action& action) {
  for_each_run(shape, channels, axis, [&](std::size_t channel, std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) action(channel, index);
  });
}

// The constant that a tensor is, or is unpacked from by Dequantize and Densify; null if there is none.
inline const Tensor* constant_behind(const Graph& graph, TensorId id) {
  const Tensor* quantized = nullptr;
  for (int steps = 0; steps < 2 && graph.producer(id); ++steps) {
    const Node& node = graph.node(graph.producer(id));
    if (!node.operation.is<Dequantize>() && !node.operation.is<Densify>()) return nullptr;
    if (node.inputs.empty() || !node.inputs[0]) return nullptr;
    id = node.inputs[0];
    if (quantized == nullptr && node.operation.is<Dequantize>()) quantized = &graph.tensor(id);
  }
  const Tensor& source = graph.tensor(id);
  const bool consistent = quantized == nullptr || quantized->quantization == source.quantization;
  const bool is_real = (types::f32 | types::f16).contains(source.type) ||
                       (types::quantized.contains(expanded_type(source.type)) && !source.quantization.empty());
  return source.is_constant() && !source.is_variable && !source.quantization.details && consistent && is_real ? &source
                                                                                                              : nullptr;
}

// The real values of a constant that constant_behind() found.
inline Array real_values(const Tensor& constant) {
  Array stored = expand_constant(constant);
  if (stored.type == ElementType::float32) return stored;
  std::vector<float> real(static_cast<std::size_t>(stored.shape.elements()));
  dispatch(TypeList<Half, std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t>{}, stored.type,
           [&]<class T>() {
             const T* values = stored.view<T>().data();
             if constexpr (std::same_as<T, Half>) {
               std::transform(values, values + real.size(), real.begin(),
                              [](Half value) { return static_cast<float>(value); });
             } else {
               const Quantization& parameters = constant.quantization;
               for_each_element(stored.shape, parameters.scales.size(), parameters.axis,
                                [&](std::size_t channel, std::size_t at) {
                                  real[at] = parameters.channel(channel).dequantize(values[at]);
                                });
             }
           });
  return Array::of<float>(stored.shape, std::move(real));
}

inline Tensor constant_of(const Array& values, Quantization parameters = {}) {
  return {.type = values.type,
          .shape = values.shape,
          .has_rank = true,
          .quantization = std::move(parameters),
          .data = values.bytes};
}

// The nearest stored values. Infinities saturate; there is no NaN.
inline Bytes store(const Array& real, const Quantization& parameters, ElementType type, bool symmetric) {
  const float* values = real.view<float>().data();
  const Clamp<std::int64_t> limits = stored_range(type, symmetric);
  using Integers = TypeList<std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t>;
  return dispatch(Integers{}, type, [&]<class T>() {
    std::vector<T> stored(static_cast<std::size_t>(real.shape.elements()));
    const auto store_run = [&](std::size_t channel, std::size_t first, std::size_t end) {
      const double scale = parameters.scales[channel];
      const std::int64_t zero = parameters.zero_points[channel];
      const Clamp<double> clamp{std::max(static_cast<double>(limits.low - zero), -0x1p62),
                                std::min(static_cast<double>(limits.high - zero), 0x1p62)};
      for (std::size_t at = first; at < end; ++at) {
        const double steps = clamp(values[at] / scale);
        stored[at] = static_cast<T>(zero + static_cast<std::int64_t>(steps + std::copysign(0.5, steps)));
      }
    };
    for_each_run(real.shape, parameters.scales.size(), parameters.axis, store_run);
    return Bytes::own(std::move(stored));
  });
}

// The range and the sum of magnitudes of each channel of some weights.
struct WeightStatistics {
  std::vector<Interval> ranges;
  std::vector<double> magnitudes;
  int axis;

  WeightStatistics(const Array& weights, int channel_axis)
      : axis{weights.shape.rank() > 0 ? weights.shape.resolve(channel_axis) : 0} {
    const float* values = weights.view<float>().data();
    ranges.resize(weights.shape.rank() > 0 ? static_cast<std::size_t>(weights.shape[axis]) : 1);
    magnitudes.resize(ranges.size());
    for_each_run(weights.shape, ranges.size(), axis, [&](std::size_t channel, std::size_t first, std::size_t end) {
      Interval range = ranges[channel];
      double magnitude = 0;
      for (std::size_t at = first; at < end; ++at) {
        range.include(values[at]);
        magnitude += std::abs(values[at]);
      }
      ranges[channel] = range;
      magnitudes[channel] += magnitude;
    });
  }

  [[nodiscard]] Interval range() const {
    Interval all;
    for (const Interval channel : ranges) all.include(channel);
    return all;
  }

  // `least_scales` has one entry for each channel.
  [[nodiscard]] Quantization choose(ElementType type, bool symmetric, bool per_channel,
                                    const std::vector<double>& least_scales,
                                    Formulas formulas = Formulas::standard) const {
    Quantization parameters;
    const auto add = [&](Interval values, double least) {
      Affine affine = choose_affine(values, type, symmetric, least);
      if (formulas == Formulas::one) {
        const NudgedRange nudged = nudge_as_one(values, type, symmetric, least);
        affine = nudged.affine;
        parameters.min.push_back(nudged.range.min);
        parameters.max.push_back(nudged.range.max);
      }
      parameters.scales.push_back(affine.scale);
      parameters.zero_points.push_back(affine.zero_point);
    };
    if (per_channel && ranges.size() > 1) {
      parameters.axis = axis;
      for (std::size_t channel = 0; channel < ranges.size(); ++channel) add(ranges[channel], least_scales[channel]);
    } else {
      add(range(), least_scales.empty() ? 0 : *std::max_element(least_scales.begin(), least_scales.end()));
    }
    return parameters;
  }
};

// store() in ONE's float arithmetic, which breaks near-ties differently. It counts steps from the nudged minimum where
// the parameters have one.
inline Bytes store_as_one(const Array& real, const Quantization& parameters, ElementType type, bool symmetric) {
  const float* values = real.view<float>().data();
  const auto lowest = static_cast<float>(stored_range(type).low);
  std::vector<float> steps(static_cast<std::size_t>(real.shape.elements()));
  for_each_element(real.shape, parameters.scales.size(), parameters.axis, [&](std::size_t channel, std::size_t at) {
    const auto inverse = static_cast<float>(1.0 / parameters.scales[channel]);
    if (parameters.min.empty() && types::quantized.contains(type)) {
      steps[at] = static_cast<float>(std::round(static_cast<double>(values[at]) * inverse) +
                                     static_cast<double>(parameters.zero_points[channel]));
    } else {
      steps[at] = symmetric ? std::round(values[at] * inverse)
                            : std::round((values[at] - parameters.min[channel]) * inverse) + lowest;
    }
  });
  return store(Array::of(real.shape, std::move(steps)), Quantization::of({}), type, symmetric);
}

inline Bytes store(const Array& real, const Quantization& parameters, ElementType type, bool symmetric,
                   Formulas formulas) {
  return formulas == Formulas::one ? store_as_one(real, parameters, type, symmetric)
                                   : store(real, parameters, type, symmetric);
}

inline Quantization bias_parameters(Affine input, const Quantization& weights) {
  Quantization product{.scales = weights.scales, .zero_points = std::vector<std::int64_t>(weights.scales.size())};
  for (float& scale : product.scales) scale *= input.scale;
  return product;
}

// For each channel of a layer, the least weight scale at which its arithmetic holds whatever the input.
inline std::vector<double> least_weight_scales(const WeightStatistics& weights, const View<const float>& bias,
                                               Affine input, Affine output, const SchemeInfo& scheme,
                                               bool corrects_bias) {
  // Runtimes rescale only 48 bits of a 64-bit sum.
  const double sum_limit = 0.99 * (scheme.bias == ElementType::int64 ? 0x1p47 : 0x1p31);
  const Clamp<std::int64_t> stored = stored_range(scheme.activation);
  const auto reach = static_cast<double>(std::max(stored.high - input.zero_point, input.zero_point - stored.low));
  // A multiplier below 2^-32 becomes 0 and loses the bias, whose scale must also stay a normal float.
  const double least = std::max(0x1p-26 * output.scale, 1e-36) / input.scale;
  std::vector<double> scales;
  for (std::size_t channel = 0; channel < weights.ranges.size(); ++channel) {
    // Rounding at most doubles a weight, and correcting the bias adds the rounding error once more.
    const double products = (corrects_bias ? 3 : 2) * reach * weights.magnitudes[channel];
    const double offset = std::abs(static_cast<double>(bias[static_cast<std::int64_t>(channel)])) / input.scale;
    scales.push_back(std::max((offset + products) / sum_limit, least));
  }
  return scales;
}

}  // namespace qgraph::detail
