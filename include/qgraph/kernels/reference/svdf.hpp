#pragma once

#include <algorithm>
#include <cstdint>

#include "qgraph/kernels/reference/recurrent.hpp"

namespace qgraph::reference {

/// The sizes of an SVDF layer. Each unit sums `rank` filters, and each filter remembers its last `memory` features.
struct SvdfShape {
  int inputs = 1;
  int units = 1;
  int rank = 1;
  int memory = 1;

  /// Drops a filter's oldest feature, appends `feature`, and returns the filter's part of `state`.
  template <class T>
  const T* remember(T* state, std::int64_t filter, T feature) const {
    T* history = state + filter * memory;
    std::copy(history + 1, history + memory, history);
    history[memory - 1] = feature;
    return history;
  }
};

/// An SVDF layer in float, with float or int8 weights.
struct SvdfCell {
  SvdfShape shape;
  RealMatrix feature;
  RealMatrix time;
  Indirect<float> bias;
  Activate activate = nullptr;
  MatrixVector product{};
  float* features = nullptr;  ///< Room for a value for each filter.

  /// One time step of one batch.
  void step(const float* input, float* state, float* output) const {
    start_sums(nullptr, feature.rows, features);
    product.add(feature, input, features);
    for (int unit = 0, filter = 0; unit < shape.units; ++unit) {
      float sum = 0;
      for (int part = 0; part < shape.rank; ++part, ++filter) {
        sum += time.row_times(filter, shape.remember(state, filter, features[filter]));
      }
      output[unit] = activate(bias ? sum + bias[unit] : sum);
    }
  }
};

/// An SVDF layer with int8 inputs and outputs, and a state and time weights of type `State`. No runtime applies the
/// fused activation here: converters give the output a range that starts at 0.
template <class State>
struct IntegerSvdfCell {
  SvdfShape shape;
  Indirect<std::int8_t> feature;
  Indirect<State> time;
  Indirect<std::int32_t> bias;
  std::int32_t input_zero = 0;
  std::int32_t state_zero = 0;
  std::int32_t output_zero = 0;
  Multiplier to_state;
  Multiplier to_output;

  /// One time step of one batch.
  void step(const std::int8_t* input, State* state, std::int8_t* output) const {
    std::int64_t filter = 0;
    for (int unit = 0; unit < shape.units; ++unit) {
      std::int64_t sum = 0;
      for (int part = 0; part < shape.rank; ++part, ++filter) {
        const auto raw =
            static_cast<std::int32_t>(dot(&feature[filter * shape.inputs], input, shape.inputs, input_zero));
        const State* history =
            shape.remember(state, filter, saturate<State>(std::int64_t{to_state.apply(raw)} + state_zero));
        sum += static_cast<std::int32_t>(dot(&time[filter * shape.memory], history, shape.memory, state_zero));
      }
      output[unit] = saturate<std::int8_t>(std::int64_t{to_output.apply(biased(sum, bias, unit))} + output_zero);
    }
  }
};

}  // namespace qgraph::reference
