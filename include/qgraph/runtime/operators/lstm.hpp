#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "qgraph/kernels/reference/integer_lstm.hpp"
#include "qgraph/kernels/rescale.hpp"
#include "qgraph/runtime/operators/fast_recurrent.hpp"

namespace qgraph::detail {

inline Step prepare_float_lstm(const LstmOperator& op, const Preparation& node, const Pass& pass) {
  const int first = pass.operands.weights;
  const auto limit = [](float clip) { return clip > 0 ? Clamp<float>{-clip, clip} : Clamp<float>{}; };
  reference::LstmCell cell{.cells = node.input(first + Lstm::from_input + reference::output_gate).shape[0],
                           .outputs = node.input(first + Lstm::from_output + reference::output_gate).shape[-1],
                           .projection = real_matrix(node, first + Lstm::projection),
                           .projection_bias = indirect<float>(node, first + Lstm::projection + 1),
                           .cell_clamp = limit(op.cell_clip),
                           .projection_clamp = limit(op.proj_clip),
                           .activate = activation_function(op.activation)};
  for (int gate = node.has_input(first) ? 0 : 1; gate < reference::lstm_gates; ++gate) {
    cell.gates.at(static_cast<std::size_t>(gate)) = {
        real_matrix(node, first + Lstm::from_input + gate), real_matrix(node, first + Lstm::from_output + gate),
        real_matrix(node, Lstm::peephole_of(pass.operands, gate)), indirect<float>(node, pass.operands.norms + gate),
        indirect<float>(node, first + Lstm::biases + gate)};
  }
  cell.product.asymmetric = op.asymmetric_quantize_inputs;
  if (op.activation == Activation::tanh) {
    if (Step fast = fast_lstm_step(node, pass, cell)) return fast;
  }
  std::array memory{node.allocate<float>(std::int64_t{reference::lstm_gates} * cell.cells),
                    node.allocate<std::int8_t>(std::max({pass.sequence.inputs, cell.cells, cell.outputs}))};
  cell.scratch = memory[0].data<float>();
  cell.product.quantized = memory[1].data<std::int8_t>();
  return run_cell<float, float, float>(node, pass, boxed(cell), std::move(memory));
}

// Works out the multipliers of an integer LSTM, in the precision that its runtime uses.
template <class T>
class IntegerLstmPlan {
 public:
  IntegerLstmPlan(const LstmOperator& op, const Preparation& node)
      : node_{node},
        input_{activations(0)},
        output_{activations(operands.state)},
        cell_scale_{node.input(operands.state + 1).affine().scale} {
    if (op.activation != Activation::tanh) unsupported("an integer LSTM must have tanh as its activation");
    cell_.composed = node.target().composed_lstm || sizeof(T) == 2;
    cell_.inputs = node.input(0).shape[-1];
    cell_.cells = node.input(first + Lstm::from_input + reference::output_gate).shape[0];
    cell_.outputs = node.output().shape[-1];
    cell_.input_zero = input_.zero_point;
    cell_.output_zero = output_.zero_point;
    plan_cell_state(op.cell_clip);
    plan_output(op.proj_clip);
    for (int gate = node.has_input(first) ? 0 : 1; gate < reference::lstm_gates; ++gate) plan_gate(gate);
  }

  Step step(const Pass& pass) {
    const bool has_peepholes =
        std::ranges::any_of(cell_.gates, [](auto& gate) { return bool{gate.from_cell.weights}; });
    const bool batched = pass.sequence.time_major && pass.sequence.batches > 1;
    if (has_peepholes && (cell_.outputs > cell_.cells || (cell_.outputs < cell_.cells && batched))) {
      unsupported("LiteRT misreads the peepholes of an integer LSTM with ", cell_.cells, " cells and ", cell_.outputs,
                  " outputs", batched ? " in several batches" : "");
    }
    if constexpr (sizeof(T) == 1) {
      if (Step fast = fast_lstm_step(node_, pass, cell_)) return fast;
    }
    std::array memory{node_.allocate<std::int16_t>(std::int64_t{reference::lstm_gates} * cell_.cells), Buffer{}};
    cell_.scratch = memory[0].template data<std::int16_t>();
    return run_cell<T, T, std::int16_t>(node_, pass, boxed(cell_), std::move(memory));
  }

 private:
  using Cell = reference::IntegerLstmCell<T>;
  static constexpr RecurrentOperator::Direction operands = LstmOperator::forward;
  static constexpr int first = operands.weights;
  static constexpr std::size_t hidden_intermediate = 4;

  [[nodiscard]] Affine activations(int position) const {
    const Value& value = node_.input(position);
    require(sizeof(T) == 1 || value.affine().zero_point == 0, value, " must have a zero point of 0");
    return value.affine();
  }

  [[nodiscard]] Affine intermediate(std::size_t index, ElementType type) const {
    const auto& tensors = node_.intermediates();
    if (tensors.size() != hidden_intermediate + 1 || tensors[index] == nullptr) {
      unsupported("an integer LSTM needs 5 intermediate tensors, and it has ", tensors.size());
    }
    return Value{tensors[index], type}.affine();
  }

  // The weights at `position`, if there are any, for values of scale `from` and results of scale `to`.
  template <class Weight>
  typename Cell::template Scaled<Weight> scaled(int position, float from, float to) const {
    if (!node_.has_input(position)) return {};
    const float scale = recurrent_weight_scale(node_.input(position));
    const ScaleMath math = cell_.composed ? node_.target().fully_connected_math : ScaleMath::all_float;
    return {indirect<Weight>(node_, position), Multiplier::of(scale_ratio(math, scale, from, to))};
  }

  template <class Stored>
  Clamp<Stored> limit(float clip, float scale) const {
    const double steps = cell_.composed ? double{clip} / scale : double{clip / scale};
    const auto bound = static_cast<Stored>(std::min(steps, double{std::numeric_limits<Stored>::max()}));
    return (cell_.composed ? clip > 0 : bound > 0) ? Clamp<Stored>{static_cast<Stored>(-bound), bound}
                                                   : Clamp<Stored>{};
  }

  void plan_cell_state(float clip) {
    const int exponent = binary_exponent({cell_scale_}).value_or(1);
    const int highest = cell_.composed ? 0 : -9;
    if (exponent < -15 || exponent > highest) {
      unsupported("the scale of its cell state must be a power of two from 2^-15 to 2^", highest, ", not ",
                  cell_scale_);
    }
    cell_.cell_exponent = exponent;
    cell_.to_cell = Multiplier::of(0x1p-30 / cell_scale_);
    cell_.cell_clamp = limit<std::int16_t>(clip, cell_scale_);
  }

  void plan_output(float clip) {
    const bool projects = node_.has_input(first + Lstm::projection);
    const Affine hidden = cell_.composed && !projects ? output_ : intermediate(hidden_intermediate, ElementType::int8);
    const double factor = 0x1p-30 / hidden.scale;
    // In front of a projection LiteRT subtracts the zero point and later adds it, which only moves where it saturates.
    cell_.hidden_zero = projects ? -hidden.zero_point : hidden.zero_point;
    cell_.to_hidden = Multiplier::of(cell_.composed ? factor : double{0x1p-30F / hidden.scale});
    if (!projects) return;
    cell_.projection = scaled<std::int8_t>(first + Lstm::projection, hidden.scale, output_.scale);
    cell_.projection_bias = indirect<typename Cell::Bias>(node_, first + Lstm::projection + 1);
    cell_.projection_clamp = limit<T>(clip, node_.output().affine().scale);
  }

  void plan_gate(int index) {
    const int recurrent = first + Lstm::from_output + index;
    if (node_.input(recurrent).shape.rank() == 1) unsupported("an integer LSTM cannot have diagonal weights");
    const int norm = operands.norms + index;
    const float activation_scale = std::ldexp(1.0F, Cell::gate_exponent);
    const auto at = static_cast<std::size_t>(index);
    const float sum_scale = node_.has_input(norm) ? intermediate(at, ElementType::int16).scale : activation_scale;
    typename Cell::Gate& gate = cell_.gates.at(at);
    gate = {scaled<std::int8_t>(first + Lstm::from_input + index, input_.scale, sum_scale),
            scaled<std::int8_t>(recurrent, output_.scale, sum_scale),
            scaled<std::int16_t>(Lstm::peephole_of(operands, index), std::ldexp(1.0F, cell_.cell_exponent), sum_scale),
            scaled<std::int16_t>(norm, 1, activation_scale),
            indirect<typename Cell::Bias>(node_, first + Lstm::biases + index)};
    if (!node_.has_input(norm)) return;
    gate.least_variance = std::max(round_to_int(std::trunc(10000 * recurrent_weight_scale(node_.input(norm)))), 1);
  }

  const Preparation& node_;
  Affine input_;
  Affine output_;
  float cell_scale_;
  Cell cell_;
};

}  // namespace qgraph::detail
