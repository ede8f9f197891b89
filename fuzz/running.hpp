#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/runtime/interpreter.hpp"
#include "qgraph/runtime/summary.hpp"

// Runs a model that a fuzzer has made, within limits of time and memory.
namespace qgraph::fuzz {

inline constexpr std::size_t memory_limit = 1 << 18;
inline constexpr std::int64_t max_multiply_adds = 1 << 20;
inline constexpr std::int64_t max_results = 1 << 18;  // Elements, over all nodes and rounds of loops.

// Fills the inputs with bytes of the file, so that the fuzzer changes indices and values too.
inline void fill_inputs(Interpreter& interpreter, std::span<const std::uint8_t> file, bool small_values) {
  std::size_t next = 0;
  for (int position = 0; position < interpreter.input_count(); ++position) {
    const Value& input = interpreter.input_value(position);
    if (input.type == ElementType::string) continue;
    std::vector<std::uint8_t> bytes(input.bytes);
    const std::size_t step = small_values ? bytes_of(input.type, 1) : 1;
    const unsigned mask = small_values || input.type == ElementType::boolean ? 1 : 0xff;
    for (std::size_t at = 0; at < bytes.size(); at += step)
      bytes[at] = file[file.size() - 1 - next++ % file.size()] & mask;
    interpreter.set_input(position, {input.type, input.shape, Bytes::own(std::move(bytes))});
  }
}

// The outputs of two runs, or none after an Error.
inline std::vector<Array> outputs_of(const Model& model, InterpreterOptions options,
                                     std::span<const std::uint8_t> file) {
  std::int64_t results = 0;
  options.observer = [&](int /*graph*/, TensorId /*tensor*/, const Value& value) {
    results += 64 + value.shape.elements();
    require(results <= max_results, "enough");
  };
  try {
    std::vector<Array> outputs;
    Interpreter interpreter{model, options};
    for (const bool small_values : {true, false}) {
      fill_inputs(interpreter, file, small_values);
      interpreter.run();
      for (int at = 0; at < interpreter.output_count(); ++at) outputs.push_back(interpreter.output_array(at));
    }
    return outputs;
  } catch (const Error&) {
    return {};
  }
}

// Limits for a run, with the target that `choice` picks.
inline InterpreterOptions limited_options(std::size_t choice) {
  constexpr std::array targets{target::LiteRt::rules, target::Micro::rules, target::One::rules};
  return {.target = targets[choice % targets.size()],
          .kernels = Kernels::reference,
          .max_loop_iterations = 20,
          .memory_limit = memory_limit};
}

inline bool is_cheap_to_run(const Model& model, const InterpreterOptions& options) {
  const Summary summary = summarize(model, builtin_kernels(), options);
  return summary.arena_bytes && summary.multiply_adds <= max_multiply_adds;
}

inline bool has_floats(const Model& model) {
  for (const Graph& graph : model.graphs) {
    for (const TensorId id : graph.tensors()) {
      if (graph.tensor(id).type == ElementType::float32) return true;
    }
  }
  return false;
}

}  // namespace qgraph::fuzz
