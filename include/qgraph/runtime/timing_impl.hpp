#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "qgraph/kernels/simd/peak.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"
#include "qgraph/runtime/timing.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Which values integers that are not quantized get.
enum class IntegerFill : std::uint8_t { mixed, zeros, ones };

// Writes one value that suits an input, and returns its size.
inline std::size_t write_plausible(const Value& input, std::uint32_t bits, IntegerFill integers, std::byte* to) {
  const auto write = [to](const auto value, std::size_t bytes = 0) {
    std::memcpy(to, &value, bytes > 0 ? bytes : sizeof(value));
    return bytes > 0 ? bytes : sizeof(value);
  };
  const float real = static_cast<float>(bits) * 0x1p-24F;
  if (input.type == ElementType::float32) return write(real);
  if (input.type == ElementType::float64) return write(double{real});
  if (input.type == ElementType::float16) return write(Half::from(real));
  if (input.type == ElementType::complex64) return write(std::array{real, 0.0F});
  if (!input.is_quantized() || !types::quantized.contains(input.type))
    bits = integers == IntegerFill::mixed ? bits >> 23U : (integers == IntegerFill::ones ? 1U : 0U);
  return write(std::uint64_t{bits}, bytes_of(input.type));  // Its first bytes are the same value in a narrower type.
}

inline void fill_and_run(BasicInterpreter& interpreter, std::uint64_t state, IntegerFill integers) {
  for (int position = 0; position < interpreter.input_count(); ++position) {
    const Value& input = interpreter.input_value(position);
    if (!types::plain.contains(input.type)) continue;
    for (std::size_t at = 0; at < input.bytes;) {
      state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator; its high bits are good.
      at += write_plausible(input, static_cast<std::uint32_t>(state >> 40U), integers, slot_of(&input).writable() + at);
    }
  }
  interpreter.reset();
  interpreter.run();
  interpreter.reset();
}

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

// In multiply-adds a second: the best of many short bursts, a few milliseconds in all.
inline double measure_peak(Kernels kernels, std::size_t input_bytes) {
  constexpr std::int64_t steps = 64;
  alignas(64) std::array<std::byte, steps * simd::peak_step_bytes> memory{};
  const auto burst = QGRAPH_SIMD_SELECT(kernels, run_at_peak);
  double peak = 0;
  for (int round = 0; round < 100; ++round) {
    const auto start = std::chrono::steady_clock::now();
    const auto done = static_cast<double>(burst(input_bytes, memory.data(), steps, 200));
    peak = std::max(peak, done / std::max(seconds_since(start), 1e-9));
  }
  return peak;
}

// The width of the inputs that a node multiplies. Floats that meet 8-bit weights are quantized first.
inline std::size_t multiplied_bytes(const Graph& graph, const Node& node) {
  if (graph.tensor(node.outputs.at(0)).type == ElementType::int16) return 2;
  const auto is_narrow = [&](TensorId id) { return id && bits_of(graph.tensor(id).type) <= 8; };
  return std::ranges::any_of(node.inputs, is_narrow) ? 1 : 4;
}

}  // namespace detail

QGRAPH_API void fill_inputs(BasicInterpreter& interpreter, std::uint32_t seed) {
  using detail::IntegerFill;
  std::string refusal;
  // An axis of size 1 has no index 1, and nothing divides by 0.
  for (const IntegerFill integers : {IntegerFill::mixed, IntegerFill::zeros, IntegerFill::ones}) {
    try {
      return detail::fill_and_run(interpreter, seed, integers);
    } catch (const Error& error) {
      if (refusal.empty()) refusal = error.what();
    }
  }
  fail("the model needs real inputs; on made-up ones, ", refusal);
}

QGRAPH_API RunTimes time_runs(BasicInterpreter& interpreter, double seconds) {
  interpreter.run();
  // A count for each duration, so that memory does not grow with the millions of runs of a tiny model.
  std::map<double, std::int64_t> counts;
  RunTimes times;
  for (const auto begun = std::chrono::steady_clock::now();
       times.runs == 0 || detail::seconds_since(begun) < seconds;) {
    const auto start = std::chrono::steady_clock::now();
    interpreter.run();
    ++counts[detail::seconds_since(start)];
    ++times.runs;
  }
  auto median = counts.begin();
  for (std::int64_t seen = median->second; seen <= times.runs / 2;) seen += (++median)->second;
  times.min_seconds = counts.begin()->first;
  times.median_seconds = median->first;
  return times;
}

QGRAPH_API std::vector<LayerTime> time_layers(BasicInterpreter& interpreter, double seconds) {
  const Graph& graph = interpreter.graph();
  std::vector<LayerTime> layers;
  std::array<double, 5> peaks{};  // By multiplied_bytes().
  for (const NodeProfile& profile : interpreter.profile()) {
    const Node& node = graph.node(profile.node);
    layers.push_back({profile.node.index(), node.operation.name,
                      node.outputs.empty() ? "" : graph.tensor(node.outputs[0]).name, profile.kernel,
                      profile.multiply_adds, std::numeric_limits<double>::infinity()});
    if (profile.multiply_adds == 0) continue;
    const std::size_t bytes = detail::multiplied_bytes(graph, node);
    if (peaks.at(bytes) == 0) peaks.at(bytes) = detail::measure_peak(interpreter.kernels(), bytes);
    layers.back().peak = peaks.at(bytes);
  }
  const auto begun = std::chrono::steady_clock::now();
  do {
    for (auto layer = layers.begin(); const NodeProfile& profile : interpreter.profile()) {
      layer->seconds = std::min(layer->seconds, profile.seconds);
      ++layer;
    }
  } while (detail::seconds_since(begun) < seconds);
  return layers;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
