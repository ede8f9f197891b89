#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "qgraph/kernels/reference/matrix_vector.hpp"
#include "qgraph/kernels/reference/scalar.hpp"

namespace qgraph::reference {

/// How the rows of a recurrent layer's input and output are laid out, and in which order they are taken.
struct Sequence {
  int steps = 1;
  int batches = 1;
  int inputs = 1;         ///< The length of an input row.
  int output_stride = 1;  ///< The length of an output row, which two directions may share.
  int output_offset = 0;  ///< Where in that row this direction writes.
  bool time_major = true;
  bool backward = false;

  /// Which row of the input and the output a batch takes at its step number `step`.
  [[nodiscard]] std::int64_t row_at(std::int64_t batch, std::int64_t step) const {
    const std::int64_t time = backward ? steps - 1 - step : step;
    return time_major ? time * batches + batch : batch * steps + time;
  }
};

/// An activation function.
using Activate = float (*)(float);

/// tanh with a relative error of about 1e-6. `std::tanh` would take most of the time of a small LSTM.
inline float quick_tanh(float value) {
  const float square = value * value;
  if (square < 0.01F) return value * (1 + square * (-1.0F / 3 + square * (2.0F / 15)));
  return 1 - 2 / (1 + std::exp(2 * value));
}

/// Starts `count` sums at their bias, or at 0 if there is none.
inline void start_sums(const float* bias, int count, float* sums) {
  for (int at = 0; at < count; ++at) sums[at] = bias != nullptr ? bias[at] : 0;
}

/// A plain recurrent cell: `state = activate(from_input · input + from_state · state + bias)`.
struct RnnCell {
  RealMatrix from_input;
  RealMatrix from_state;
  Indirect<float> bias;
  Activate activate = nullptr;
  MatrixVector product{};

  /// One time step of one batch.
  void step(const float* input, float* state, float* output) const {
    start_sums(bias.get(), from_input.rows, output);
    product.add(from_input, input, output);
    product.add(from_state, state, output);
    for (int at = 0; at < from_input.rows; ++at) state[at] = output[at] = activate(output[at]);
  }
};

/// The gates of an LSTM, in the order of its operands.
enum LstmGate : std::uint8_t { input_gate, forget_gate, cell_gate, output_gate, lstm_gates };

/// An LSTM cell in float, with float or int8 weights.
struct LstmCell {
  /// One gate's weights. Without an input gate, one minus the forget gate takes its place.
  struct Gate {
    RealMatrix from_input;
    RealMatrix from_output;
    RealMatrix from_cell;  ///< The peephole, if there is one.
    Indirect<float> norm;  ///< The factors of layer normalization, if there is any.
    Indirect<float> bias;
  };

  int cells = 1;
  int outputs = 1;
  std::array<Gate, lstm_gates> gates{};
  RealMatrix projection;
  Indirect<float> projection_bias;
  Clamp<float> cell_clamp;
  Clamp<float> projection_clamp;
  Activate activate = nullptr;
  MatrixVector product{};
  float* scratch = nullptr;  ///< Room for `lstm_gates · cells` values.

  /// One time step of one batch.
  void step(const float* input, float* output_state, float* cell_state, float* output) const {
    const auto sums = [&](LstmGate gate) {
      float* values = scratch + std::int64_t{gate} * cells;
      start_sums(gates[gate].norm ? nullptr : gates[gate].bias.get(), cells, values);
      product.add(gates[gate].from_input, input, values);
      product.add(gates[gate].from_output, output_state, values);
      finish_gate(gates[gate], cell_state, values);
      return values;
    };
    const float* admit = gates[input_gate].from_input ? sums(input_gate) : nullptr;
    const float* forget = sums(forget_gate);
    const float* candidate = sums(cell_gate);
    for (int at = 0; at < cells; ++at) {
      const float kept = scalar::logistic(forget[at]);
      const float admitted = admit != nullptr ? scalar::logistic(admit[at]) : 1 - kept;
      cell_state[at] = cell_clamp(kept * cell_state[at] + admitted * activate(candidate[at]));
    }
    float* hidden = sums(output_gate);
    for (int at = 0; at < cells; ++at) hidden[at] = scalar::logistic(hidden[at]) * activate(cell_state[at]);
    if (projection) {
      start_sums(projection_bias.get(), outputs, output);
      product.add(projection, hidden, output);
    }
    for (int at = 0; at < outputs; ++at) {
      output_state[at] = output[at] = projection ? projection_clamp(output[at]) : hidden[at];
    }
  }

  /// Adds the peephole to the products of a gate, and normalizes them, where the gate has these.
  void finish_gate(const Gate& gate, const float* cell_state, float* sums) const {
    if (gate.from_cell) product.add(gate.from_cell, cell_state, sums);
    if (!gate.norm) return;
    float mean = 0;
    float squares = 0;
    for (int at = 0; at < cells; ++at) mean += sums[at];
    mean /= static_cast<float>(cells);
    for (int at = 0; at < cells; ++at) squares += (sums[at] - mean) * (sums[at] - mean);
    const float inverse_deviation = 1 / std::sqrt(squares / static_cast<float>(cells) + 1e-8F);
    for (int at = 0; at < cells; ++at) sums[at] = (sums[at] - mean) * inverse_deviation * gate.norm[at] + gate.bias[at];
  }
};

}  // namespace qgraph::reference
