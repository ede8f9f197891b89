#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "qgraph/kernels/reference/recurrent.hpp"
#include "qgraph/ops/recurrent.hpp"
#include "qgraph/runtime/kernel.hpp"

// How the operands of a recurrent node become the parts of a cell.
namespace qgraph::detail {

// Null if the input is omitted.
template <Element T>
reference::Indirect<T> indirect(const Preparation& node, int position) {
  if (!node.has_input(position)) return {};
  return reference::Indirect<T>{node.input(position).expect(TypeSet{element_type_of<T>}).data};
}

[[gnu::cold]] inline float recurrent_weight_scale(const Value& weights) {
  const Quantization& quantization = weights.quantization();
  if (quantization.per_channel() || quantization.details || weights.channel_affine(0).zero_point != 0) {
    unsupported(weights, " must have one scale and a zero point of 0");
  }
  return weights.channel_affine(0).scale;
}

// Weights with one axis are a diagonal.
[[gnu::cold]] inline reference::RealMatrix real_matrix(const Preparation& node, int position) {
  if (!node.has_input(position)) return {};
  const Value& weights = node.input(position).expect(types::f32 | types::s8 | types::u8);
  reference::RealMatrix matrix{
      .rows = weights.shape[0], .columns = weights.shape[-1], .diagonal = weights.shape.rank() == 1};
  if (weights.type == ElementType::float32) {
    matrix.floats = reference::Indirect<float>{weights.data};
  } else {
    matrix.integers = reference::Indirect<std::int8_t>{weights.data};
    matrix.scale = recurrent_weight_scale(weights);
  }
  return matrix;
}

inline reference::Activate activation_function(Activation activation) {
  switch (activation) {
    case Activation::relu:
      return [](float value) { return std::max(value, 0.0F); };
    case Activation::relu_n1_to_1:
      return [](float value) { return std::clamp(value, -1.0F, 1.0F); };
    case Activation::relu6:
      return [](float value) { return std::clamp(value, 0.0F, 6.0F); };
    case Activation::tanh:
      return reference::quick_tanh;
    case Activation::sign_bit:
      return [](float value) { return std::signbit(value) ? 1.0F : 0.0F; };
    default:
      return [](float value) { return value; };
  }
}

// One direction of a node: its operands, its rows, and the output that it writes.
struct Pass {
  RecurrentOperator::Direction operands;
  reference::Sequence sequence;
  int output = 0;
};

[[gnu::cold]] inline Pass forward_pass(const Preparation& node, const RecurrentOperator::Direction& operands,
                                       bool time_major) {
  const Value& input = node.input(0);
  return {operands,
          {.steps = input.shape.rank() == 3 ? input.shape[time_major ? 0 : 1] : 1,
           .batches = RecurrentOperator::batches_of(input, time_major),
           .inputs = input.shape[-1],
           .output_stride = node.output().shape[-1],
           .time_major = time_major}};
}

// It writes the last `length` values of each row of the last output.
inline Pass backward_pass(const Preparation& node, const RecurrentOperator::Direction& operands, bool time_major,
                          int length) {
  Pass pass = forward_pass(node, operands, time_major);
  pass.output = node.output_count() - 1;
  pass.sequence.output_stride = node.output(pass.output).shape[-1];
  pass.sequence.output_offset = pass.sequence.output_stride - length;
  pass.sequence.backward = true;
  return pass;
}

// What one time step of one batch works on.
struct CellJob {
  std::int64_t row = 0;  // The number of `input`.
  const std::byte* input = nullptr;
  std::array<std::byte*, 2> states{};
  std::byte* output = nullptr;
};

// The types of a cell's input and output, and of the states that follow each other among its node's inputs.
struct CellTypes {
  ElementType values;
  ElementType state;
  std::optional<ElementType> second_state{};
};

// Runs `step` over a pass. `memory` is what it points into.
[[gnu::cold, gnu::noinline]] inline Step run_steps(const Preparation& node, const Pass& pass, const CellTypes& types,
                                                   Closure<const CellJob&> step, std::array<Buffer, 2>&& memory) {
  std::array<const Slot*, 2> states{&node.variable(pass.operands.state, types.state)};
  if (types.second_state) states[1] = &node.variable(pass.operands.state + 1, *types.second_state);
  node.output(pass.output).expect(TypeSet{types.values});
  return [sequence = pass.sequence, step = std::move(step), memory = std::move(memory), states,
          &input = node.input(0).expect(TypeSet{types.values}), &output = node.output_slot(pass.output)] {
    const auto width = static_cast<std::int64_t>(bytes_of(input.type));
    CellJob job;
    for (std::int64_t batch = 0; batch < sequence.batches; ++batch) {
      for (std::size_t at = 0; at < 2 && states[at] != nullptr; ++at)
        job.states[at] =
            states[at]->writable() + static_cast<std::int64_t>(states[at]->bytes) / sequence.batches * batch;
      for (std::int64_t time = 0; time < sequence.steps; ++time) {
        job.row = sequence.row_at(batch, time);
        job.input = input.data + job.row * sequence.inputs * width;
        job.output = output.writable() + (job.row * sequence.output_stride + sequence.output_offset) * width;
        step(job);
      }
    }
  };
}

// The same for `cell.step(input, a batch's part of each state..., output)`. `Second` is void if there is one state.
template <class T, class State, class Second = void, class Cell>
Step run_cell(const Preparation& node, const Pass& pass, std::unique_ptr<Cell> cell,
              std::array<Buffer, 2>&& memory = {}) {
  CellTypes types{element_type_of<T>, element_type_of<State>};
  if constexpr (!std::is_void_v<Second>) types.second_state = element_type_of<Second>;
  auto step = [cell = std::move(cell)](const CellJob& job) {
    const auto* input = reinterpret_cast<const T*>(job.input);
    auto* state = reinterpret_cast<State*>(job.states[0]);
    if constexpr (std::is_void_v<Second>) {
      cell->step(input, state, reinterpret_cast<T*>(job.output));
    } else {
      cell->step(input, state, reinterpret_cast<Second*>(job.states[1]), reinterpret_cast<T*>(job.output));
    }
  };
  return run_steps(node, pass, types, std::move(step), std::move(memory));
}

inline Step in_turn(Step first, Step second) {
  return [first = std::move(first), second = std::move(second)] {
    first();
    second();
  };
}

// A cell on the heap, for run_cell(). Cells are large, and so are only moved once.
template <class Cell>
[[gnu::cold]] auto boxed(Cell&& cell) {
  return std::make_unique<std::remove_cvref_t<Cell>>(std::forward<Cell>(cell));
}

}  // namespace qgraph::detail
