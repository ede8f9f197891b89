#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/passes/unique_names.hpp"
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

// The real values of a tensor for which constant_behind() finds a constant.
inline Array values_behind(const Graph& graph, TensorId id) { return real_values(*constant_behind(graph, id)); }

// Has one input read other floats. The old constant stays for its other readers, or else for dead-node removal.
// `graph` is `source`, or started as a copy of it.
inline void replace_constant(const Graph& source, Graph& graph, Use use, const Bytes& values, UniqueNames& names) {
  const TensorId old = input_at(source.node(use.node), use.position);
  const Tensor& constant = *constant_behind(source, old);
  const bool stays = source.consumers(old).size() > 1 || is_among(old, source.outputs);
  graph.set_input(use, graph.add_tensor({.name = stays ? names.claim(constant.name) : constant.name,
                                         .shape = constant.shape,
                                         .has_rank = true,
                                         .data = values}));
}

inline Tensor constant_of(const Array& values, Quantization parameters = {}) {
  return {.type = values.type,
          .shape = values.shape,
          .has_rank = true,
          .quantization = std::move(parameters),
          .data = values.bytes};
}

// The nearest stored values. Infinities saturate, and NaN becomes 0.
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
        const double steps = std::isnan(values[at]) ? 0 : clamp(values[at] / scale);
        stored[at] = static_cast<T>(zero + static_cast<std::int64_t>(steps + std::copysign(0.5, steps)));
      }
    };
    for_each_run(real.shape, parameters.scales.size(), parameters.axis, store_run);
    return Bytes::own(std::move(stored));
  });
}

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

}  // namespace qgraph::detail
