#pragma once

#include <array>
#include <cstdint>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/isa.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// One time step of an LSTM with tanh as its activation, from the sums of its gates on. `T` is float, or int16 as in a
/// reference::IntegerLstmCell that is not `composed`.
template <class T>
struct GateJob {
  int cells = 0;
  std::array<T*, 4> sums{};  ///< By reference::LstmGate. That of the input gate may be null.
  T* cell_state = nullptr;
  T* hidden = nullptr;  ///< With a vector to spare.
  Clamp<T> cell_clamp;
  int cell_exponent = 0;  ///< This and the rest are for int16.
  Multiplier to_hidden{};
  std::int32_t hidden_zero = 0;
};

/// Rescales the two products of an integer gate and adds them.
struct GateSumJob {
  int cells = 0;
  std::array<const std::int32_t*, 2> products{};  ///< With the input, and with the last output.
  std::array<Multiplier, 2> multipliers{};
  bool composed = false;
  std::int16_t* sums = nullptr;
};

/// One instruction set's routines for an LSTM. `update` gives the next cell state, and `emit` the hidden values.
struct GateRoutines {
  void (*update_floats)(const GateJob<float>&);
  void (*emit_floats)(const GateJob<float>&);
  void (*sum_words)(const GateSumJob&);
  void (*update_words)(const GateJob<std::int16_t>&);
  void (*emit_words)(const GateJob<std::int16_t>&);
};

/// The routines of `kernels`.
QGRAPH_API const GateRoutines& gate_routines(Kernels kernels);

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/simd/gates_impl.hpp"
#endif
