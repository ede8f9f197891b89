#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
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

inline float recurrent_weight_scale(const Value& weights) {
  const Quantization& quantization = weights.quantization();
  if (quantization.per_channel() || quantization.details || weights.channel_affine(0).zero_point != 0) {
    unsupported(weights, " must have one scale and a zero point of 0");
  }
  return weights.channel_affine(0).scale;
}

// Weights with one axis are a diagonal.
inline reference::RealMatrix real_matrix(const Preparation& node, int position) {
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

inline Pass forward_pass(const Preparation& node, const RecurrentOperator::Direction& operands, bool time_major) {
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

// Runs `cell.step(input, a batch's part of each state..., output)` over a pass. `memory` is what the cell points into.
template <class T, class Cell, class... States>
Step run_cell(const Preparation& node, const Pass& pass, Cell cell, std::array<Buffer, 2> memory,
              Operand<States>... states) {
  return [sequence = pass.sequence, cell = std::move(cell), memory = std::move(memory), input = node.in<T>(0),
          output = node.out<T>(pass.output), states...] {
    sequence.for_each(input.data(), output.data(), [&](std::int64_t batch, const T* row, T* result) {
      cell.step(row, states.data() + batch * (states.size() / sequence.batches)..., result);
    });
  };
}

}  // namespace qgraph::detail
