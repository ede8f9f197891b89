#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/reference/recurrent.hpp"
#include "qgraph/kernels/sigmoid_table.hpp"

namespace qgraph::reference {

/// An LSTM cell with int8 weights, int16 gates and cell state, and inputs and outputs of type `T`.
template <class T>
struct IntegerLstmCell {
  using Bias = std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>;

  /// A gate's sum is a multiple of 2^gate_exponent when it enters its activation function.
  static constexpr int gate_exponent = -12;

  /// Weights with the factor that takes their products to the scale of the result.
  template <class Weight>
  struct Scaled {
    Indirect<Weight> weights;
    Multiplier multiplier;
  };

  /// One gate's weights, as in LstmCell.
  struct Gate {
    Scaled<std::int8_t> from_input;
    Scaled<std::int8_t> from_output;
    Scaled<std::int16_t> from_cell;
    Scaled<std::int16_t> norm;
    Indirect<Bias> bias;
    std::int32_t least_variance = 1;  ///< What stands in for a variance of 0.
  };

  bool composed = false;  ///< See TargetRules::composed_lstm.
  SigmoidTable table;     ///< If `composed`.
  int inputs = 1;
  int cells = 1;
  int outputs = 1;
  std::int32_t input_zero = 0;
  std::int32_t hidden_zero = 0;
  std::int32_t output_zero = 0;
  int cell_exponent = -11;  ///< The cell state's scale is 2 to this power, from -15 to 0.
  std::array<Gate, lstm_gates> gates{};
  Multiplier to_cell;    ///< For the product of two gates, if `composed`.
  Multiplier to_hidden;  ///< For the product of the output gate and the squashed cell state.
  Scaled<std::int8_t> projection;
  Indirect<Bias> projection_bias;
  Clamp<std::int16_t> cell_clamp;
  Clamp<T> projection_clamp;
  std::int16_t* scratch = nullptr;  ///< Room for `lstm_gates · cells` values.

  /// One time step of one batch.
  void step(const T* input, T* output_state, std::int16_t* cell_state, T* output) const {
    const auto sums = [&](LstmGate gate) {
      std::int16_t* values = scratch + std::int64_t{gate} * cells;
      sum_gate(gates[gate], input, output_state, values);
      finish_gate(gates[gate], cell_state, values);
      return values;
    };
    const std::int16_t* admit = gates[input_gate].from_input.weights ? sums(input_gate) : nullptr;
    const std::int16_t* forget = sums(forget_gate);
    update(admit, forget, sums(cell_gate), cell_state);
    std::int16_t* hidden = sums(output_gate);
    emit(hidden, cell_state, hidden);
    for (int at = 0; at < outputs; ++at) {
      output_state[at] = output[at] =
          projection.weights
              ? projection_clamp(row(projection, at, hidden, cells, hidden_zero, projection_bias) + output_zero)
              : static_cast<T>(hidden[at]);
    }
  }

  /// Adds the peephole to the sums of a gate, and normalizes them, where the gate has these.
  [[gnu::noinline]] void finish_gate(const Gate& gate, const std::int16_t* cell_state, std::int16_t* sums) const {
    // LiteRT stops after as many peepholes as there are outputs, also where a projection makes those fewer.
    for (int at = 0; gate.from_cell.weights && at < std::min(cells, outputs); ++at) {
      const std::int64_t peephole = gate.from_cell.multiplier.apply(gate.from_cell.weights[at] * cell_state[at]);
      sums[at] = saturate<std::int16_t>(sums[at] + peephole);
    }
    if (gate.norm.weights) normalize(gate, sums);
  }

  /// The next cell state, from the sums of three gates. `admit` may be null.
  [[gnu::noinline]] void update(const std::int16_t* admit, const std::int16_t* forget, const std::int16_t* candidate,
                                std::int16_t* cell_state) const {
    for (int at = 0; at < cells; ++at) {
      const std::int32_t kept = logistic(forget[at]);
      const std::int32_t admitted = admit != nullptr ? logistic(admit[at]) : 32767 - kept;
      cell_state[at] = next_cell(kept * cell_state[at], admitted * tanh(candidate[at], gate_exponent));
    }
  }

  /// The hidden values, from the sums of the output gate.
  [[gnu::noinline]] void emit(const std::int16_t* sums, const std::int16_t* cell_state, std::int16_t* hidden) const {
    for (int at = 0; at < cells; ++at) {
      const std::int32_t product = logistic(sums[at]) * tanh(cell_state[at], cell_exponent);
      hidden[at] = std::int16_t{saturate<T>(std::int64_t{to_hidden.apply(product)} + hidden_zero)};
    }
  }

 private:
  template <class In>
  [[gnu::noinline]] static std::int64_t row(const Scaled<std::int8_t>& matrix, int index, const In* values, int count,
                                            std::int32_t zero, Indirect<Bias> bias = {}) {
    const std::int64_t sum = dot(&matrix.weights[std::int64_t{index} * count], values, count, zero);
    return matrix.multiplier.apply(biased(sum, bias, index));
  }

  [[nodiscard]] std::int32_t logistic(std::int16_t sum) const {
    return composed ? table.logistic(3 * sum) : fixed::logistic(sum, 15 + gate_exponent);
  }

  [[nodiscard]] std::int32_t tanh(std::int16_t value, int exponent) const {
    if (!composed) return fixed::tanh(value, 15 + exponent);
    const int shift = exponent - gate_exponent;
    return table.tanh(shift >= 0 ? 3 * value * (1 << shift) : (3 * value + (1 << (-shift - 1))) >> -shift);
  }

  [[nodiscard]] std::int16_t next_cell(std::int32_t kept, std::int32_t admitted) const {
    if (composed) {
      constexpr Multiplier drop_15_bits{1 << 30, -14};
      return cell_clamp(saturate<std::int16_t>(drop_15_bits.apply(kept)) +
                        saturate<std::int16_t>(to_cell.apply(admitted)));
    }
    return cell_clamp(rounding_shift_right(kept, 15) + rounding_shift_right(admitted, 30 + cell_exponent));
  }

  void sum_gate(const Gate& gate, const T* input, const T* output_state, std::int16_t* sums) const {
    const Indirect<Bias> bias = gate.norm.weights ? Indirect<Bias>{} : gate.bias;
    for (int at = 0; at < cells; ++at) {
      const std::int16_t direct = saturate<std::int16_t>(row(gate.from_input, at, input, inputs, input_zero, bias));
      const std::int64_t recurrent = row(gate.from_output, at, output_state, outputs, output_zero);
      sums[at] = saturate<std::int16_t>(direct + (composed ? saturate<std::int16_t>(recurrent) : recurrent));
    }
  }

  // The mean and the normalized values carry 10 more fraction bits than the sums.
  void normalize(const Gate& gate, std::int16_t* sums) const {
    constexpr std::int64_t unit = 1024;
    std::int64_t total = 0;
    std::int64_t squares = 0;
    for (int at = 0; at < cells; ++at) {
      total += sums[at];
      squares += std::int64_t{sums[at]} * sums[at];
    }
    const std::int64_t mean = total * unit / cells;
    const auto variance = static_cast<std::int32_t>((squares * (unit * unit / cells) - mean * mean) / (unit * unit));
    const Multiplier inverse_deviation = fixed::inverse_sqrt(variance < 1 ? gate.least_variance : variance);
    for (int at = 0; at < cells; ++at) {
      const std::int64_t normal = inverse_deviation.apply(static_cast<std::int32_t>(sums[at] * unit - mean));
      const std::int64_t weighted = static_cast<std::int32_t>(biased(normal * gate.norm.weights[at], gate.bias, at));
      const auto rounded = static_cast<std::int32_t>((weighted + (weighted > 0 ? unit : -unit) / 2) / unit);
      sums[at] = saturate<std::int16_t>(gate.norm.multiplier.apply(rounded));
    }
  }
};

}  // namespace qgraph::reference
