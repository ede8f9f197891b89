#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "qgraph/kernels/simd/gates.hpp"
#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/runtime/operators/fast_path.hpp"
#include "qgraph/runtime/operators/fast_recurrent.hpp"
#include "qgraph/runtime/operators/recurrent_matrix.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {
namespace recurrent {

using reference::RealMatrix;

// Whether `count` inputs from `first` on are constant or omitted, and nothing is empty.
inline bool can_pack(const Preparation& node, int first, int count) {
  for (int at = first; at < first + count; ++at) {
    if (node.has_input(at) && !node.is_constant(at)) return false;
  }
  return node.input(0).shape.elements() > 0 && node.output().shape.elements() > 0;
}

// Some lists of `count` values, of which any may be omitted, in a row.
template <class T>
Buffer joined(const Preparation& node, std::span<const reference::Indirect<T>> lists, std::int64_t count) {
  Buffer buffer = zeroed<T>(node, std::ssize(lists) * count);
  for (T* to = buffer.data<T>(); const reference::Indirect<T> list : lists) {
    if (list) std::copy_n(list.get(), count, to);
    to += count;
  }
  return buffer;
}

// The parts of an LSTM that float and integer cells have alike. `Sum` is what its products give.
template <class Sum>
struct LstmWeights {
  std::array<RealMatrix, reference::lstm_gates> from_input{};
  std::array<RealMatrix, reference::lstm_gates> from_output{};
  std::array<reference::Indirect<Sum>, reference::lstm_gates> biases{};  // Null where a normalization adds them.
  RealMatrix projection;
  reference::Indirect<Sum> projection_bias;

  [[nodiscard]] std::size_t first() const { return from_input[0] ? 0 : 1; }

  [[nodiscard]] bool can_stack() const {
    return RecurrentMatrix::can_stack(std::span{from_input}.subspan(first())) &&
           RecurrentMatrix::can_stack(std::span{from_output}.subspan(first())) &&
           (!projection || RecurrentMatrix::can_stack({&projection, 1}));
  }
};

template <class Sum>
struct PackedLstm {
  std::size_t first;  // Of the gates that it has.
  RecurrentMatrix from_input;
  RecurrentMatrix from_output;
  RecurrentMatrix projection;
  Buffer biases;
  Buffer projection_bias;
  const simd::GateRoutines* routines;

  PackedLstm(const Preparation& node, const LstmWeights<Sum>& weights)
      : first{weights.first()},
        from_input{node, std::span{weights.from_input}.subspan(first)},
        from_output{node, std::span{weights.from_output}.subspan(first)},
        projection{weights.projection ? RecurrentMatrix{node, {&weights.projection, 1}} : RecurrentMatrix{}},
        biases{joined<Sum>(node, std::span{weights.biases}.subspan(first), weights.from_input[first].rows)},
        projection_bias{joined<Sum>(node, {&weights.projection_bias, 1}, projection.rows())},
        routines{&simd::gate_routines(node.kernels())} {}

  template <class T>
  [[nodiscard]] std::array<T*, reference::lstm_gates> gates_in(T* sums, std::int64_t cells) const {
    std::array<T*, reference::lstm_gates> gates{};
    for (std::size_t gate = first; gate < gates.size(); ++gate, sums += cells) gates[gate] = sums;
    return gates;
  }
};

// The products with all inputs come first, as one of two matrices.
struct FloatLstm {
  reference::LstmCell cell;
  PackedLstm<float> packed;
  Buffer hidden;

  void step(float* sums, float* output_state, float* cell_state, float* output) const {
    const bool asymmetric = cell.product.asymmetric;
    packed.from_output.multiply(output_state, 1, asymmetric, sums, sums);
    const simd::GateJob<float> job{cell.cells, packed.gates_in(sums, cell.cells), cell_state, hidden.data<float>(),
                                   cell.cell_clamp};
    for (std::size_t gate = packed.first; gate < reference::output_gate; ++gate)
      cell.finish_gate(cell.gates[gate], cell_state, job.sums[gate]);
    packed.routines->update_floats(job);
    cell.finish_gate(cell.gates[reference::output_gate], cell_state, job.sums[reference::output_gate]);
    packed.routines->emit_floats(job);
    if (packed.projection) {
      packed.projection.multiply(job.hidden, 1, asymmetric, packed.projection_bias.data<float>(), output);
      std::transform(output, output + cell.outputs, output, cell.projection_clamp);
    }
    if (!packed.projection) std::copy_n(job.hidden, cell.outputs, output);
    std::copy_n(packed.projection ? output : job.hidden, cell.outputs, output_state);
  }
};

struct IntegerLstm {
  reference::IntegerLstmCell<std::int8_t> cell;
  PackedLstm<std::int32_t> packed;
  Buffer products;  // Two for each gate of each cell, or one for each output.
  Buffer sums;      // One for each gate of each cell, then the hidden values.
  MapRoutine to_bytes;

  void step(const std::int8_t* input, std::int8_t* output_state, std::int16_t* cell_state, std::int8_t* output) const {
    const std::int64_t rows = packed.from_input.rows();
    auto* direct = products.data<std::int32_t>();
    packed.from_input.multiply(input, cell.input_zero, packed.biases.data<std::int32_t>(), direct);
    packed.from_output.multiply(output_state, cell.output_zero, nullptr, direct + rows);
    const simd::GateJob<std::int16_t> job{cell.cells,      packed.gates_in(sums.data<std::int16_t>(), cell.cells),
                                          cell_state,      sums.data<std::int16_t>() + rows,
                                          cell.cell_clamp, cell.cell_exponent,
                                          cell.to_hidden,  cell.hidden_zero};
    for (std::size_t at = packed.first; at < reference::lstm_gates; ++at, direct += cell.cells) {
      const auto& gate = cell.gates[at];
      packed.routines->sum_words({cell.cells,
                                  {direct, direct + rows},
                                  {gate.from_input.multiplier, gate.from_output.multiplier},
                                  cell.composed,
                                  job.sums[at]});
      if (at != reference::output_gate) cell.finish_gate(gate, cell_state, job.sums[at]);
    }
    cell.composed ? cell.update(job.sums[0], job.sums[1], job.sums[2], cell_state) : packed.routines->update_words(job);
    cell.finish_gate(cell.gates[reference::output_gate], cell_state, job.sums[3]);
    cell.composed ? cell.emit(job.sums[3], cell_state, job.hidden) : packed.routines->emit_words(job);
    project(job.hidden, output);
    std::copy_n(output, cell.outputs, output_state);
  }

  void project(const std::int16_t* hidden, std::int8_t* output) const {
    if (!packed.projection) {
      std::transform(hidden, hidden + cell.outputs, output, [](int value) { return static_cast<std::int8_t>(value); });
      return;
    }
    packed.projection.multiply(hidden, cell.hidden_zero, packed.projection_bias.data<std::int32_t>(),
                               products.data<std::int32_t>());
    const simd::SlopeConstants constants{.positive = cell.projection.multiplier,
                                         .zero = cell.output_zero,
                                         .low = cell.projection_clamp.low,
                                         .high = cell.projection_clamp.high};
    to_bytes({&constants, {products.data()}, cell.outputs, reinterpret_cast<std::byte*>(output)});
  }
};

inline RealMatrix integer_matrix(reference::Indirect<std::int8_t> weights, int rows, int columns) {
  return weights ? RealMatrix{.integers = weights, .rows = rows, .columns = columns} : RealMatrix{};
}

// In place, and on vectors if it is tanh.
struct Activation {
  reference::Activate plain;
  MapRoutine vectors;

  Activation(const Preparation& node, reference::Activate function)
      : plain{function},
        vectors{function == &reference::quick_tanh
                    ? simd::map_routines(node.kernels()).formulas[static_cast<std::size_t>(simd::Formula::tanh)]
                    : nullptr} {}

  void operator()(const float* sums, std::int64_t count, float* output) const {
    constexpr simd::FormulaConstants none;
    if (vectors == nullptr) std::transform(sums, sums + count, output, plain);
    if (vectors != nullptr)
      vectors({&none, {reinterpret_cast<const std::byte*>(sums)}, count, reinterpret_cast<std::byte*>(output)});
  }
};

struct Rnn {
  RecurrentMatrix from_input;
  RecurrentMatrix from_state;
  Buffer bias;
  Buffer sums;
  Activation activate;
  bool asymmetric;

  void step(const float* input, float* state, float* output) const {
    from_input.multiply(input, 1, asymmetric, bias.data<float>(), sums.data<float>());
    from_state.multiply(state, 1, asymmetric, sums.data<float>(), sums.data<float>());
    activate(sums.data<float>(), from_input.rows(), state);
    std::copy_n(state, from_input.rows(), output);
  }
};

// What both kinds of SVDF do between their features and their outputs. `State` is also the type of the time weights.
template <class State, class Sum>
struct SvdfMemory {
  reference::SvdfShape shape;
  Buffer time;
  Buffer bias;
  Buffer features;
  Buffer totals;
  void (*multiply)(const simd::RowDotJob&);

  SvdfMemory(const Preparation& node, const reference::SvdfShape& sizes, reference::Indirect<Sum> given_bias,
             void (*routine)(const simd::RowDotJob&))
      : shape{sizes},
        time{zeroed<State>(node, filters() * shape.memory)},
        bias{joined<Sum>(node, {&given_bias, 1}, shape.units)},
        features{zeroed<State>(node, filters())},
        totals{zeroed<Sum>(node, filters())},
        multiply{routine} {}

  [[nodiscard]] std::int64_t filters() const { return std::int64_t{shape.units} * shape.rank; }

  // One move shifts all histories: what enters the end of each is then replaced.
  void advance(State* state) const {
    const std::int64_t length = shape.memory;
    std::memmove(state, state + 1, static_cast<std::size_t>(filters() * length - 1) * sizeof(State));
    for (std::int64_t at = 0, end = filters(); at < end; ++at)
      state[(at + 1) * length - 1] = features.data<State>()[at];
    multiply({shape.units, shape.rank * length, time.data(), state, bias.data(), totals.data()});
  }
};

struct FloatSvdf {
  RecurrentMatrix feature;
  SvdfMemory<float, float> memory;
  Activation activate;
  bool asymmetric;

  void step(const float* input, float* state, float* output) const {
    feature.multiply(input, 1, asymmetric, nullptr, memory.features.data<float>());
    memory.advance(state);
    activate(memory.totals.data<float>(), memory.shape.units, output);
  }
};

struct IntegerSvdf {
  RecurrentMatrix feature;
  SvdfMemory<std::int16_t, std::int32_t> memory;
  std::array<MapRoutine, 2> from_sums;
  std::int32_t input_zero;
  simd::SlopeConstants to_state;
  simd::SlopeConstants to_output;

  void step(const std::int8_t* input, std::int16_t* state, std::int8_t* output) const {
    feature.multiply(input, input_zero, nullptr, memory.totals.data<std::int32_t>());
    from_sums[1]({&to_state, {memory.totals.data()}, memory.filters(), memory.features.data()});
    memory.advance(state);
    from_sums[0]({&to_output, {memory.totals.data()}, memory.shape.units, reinterpret_cast<std::byte*>(output)});
  }
};

}  // namespace recurrent

QGRAPH_API Step fast_lstm_step(const Preparation& node, const Pass& pass, const reference::LstmCell& cell) {
  recurrent::LstmWeights<float> weights{.projection = cell.projection, .projection_bias = cell.projection_bias};
  for (std::size_t at = 0; const reference::LstmCell::Gate& gate : cell.gates) {
    weights.from_input[at] = gate.from_input;
    weights.from_output[at] = gate.from_output;
    weights.biases[at++] = gate.norm ? reference::Indirect<float>{} : gate.bias;
  }
  if (!recurrent::can_pack(node, pass.operands.weights, Lstm::projection + 2) || !weights.can_stack()) return {};
  return try_fast_path(node, "packed", [&]() -> Step {
    auto lstm = boxed(recurrent::FloatLstm{cell, {node, weights}, zeroed<float>(node, cell.cells)});
    const std::int64_t rows = std::int64_t{pass.sequence.steps} * pass.sequence.batches;
    Session& session = node.session();
    session.reserve_scratch(bytes_of(ElementType::float32, rows * lstm->packed.from_input.rows()));
    const auto multiply_inputs = [&lstm = *lstm, &session, rows, input = node.in<float>(0)] {
      lstm.packed.from_input.multiply(input.data(), rows, lstm.cell.product.asymmetric,
                                      lstm.packed.biases.data<float>(), reinterpret_cast<float*>(session.scratch()));
    };
    auto step = [lstm = std::move(lstm), &session](const CellJob& job) {
      lstm->step(reinterpret_cast<float*>(session.scratch()) + job.row * lstm->packed.from_input.rows(),
                 reinterpret_cast<float*>(job.states[0]), reinterpret_cast<float*>(job.states[1]),
                 reinterpret_cast<float*>(job.output));
    };
    constexpr ElementType type = ElementType::float32;
    return in_turn(multiply_inputs, run_steps(node, pass, {type, type, type}, std::move(step), {}));
  });
}

QGRAPH_API Step fast_lstm_step(const Preparation& node, const Pass& pass,
                               const reference::IntegerLstmCell<std::int8_t>& cell) {
  using recurrent::integer_matrix;
  recurrent::LstmWeights<std::int32_t> weights{
      .projection = integer_matrix(cell.projection.weights, cell.outputs, cell.cells),
      .projection_bias = cell.projection_bias};
  for (std::size_t at = 0; const auto& gate : cell.gates) {
    weights.from_input[at] = integer_matrix(gate.from_input.weights, cell.cells, cell.inputs);
    weights.from_output[at] = integer_matrix(gate.from_output.weights, cell.cells, cell.outputs);
    weights.biases[at++] = gate.norm.weights ? reference::Indirect<std::int32_t>{} : gate.bias;
  }
  if (!recurrent::can_pack(node, pass.operands.weights, Lstm::projection + 2) || !weights.can_stack()) return {};
  return try_fast_path(node, "packed", [&] {
    const std::int64_t rows = std::int64_t{reference::lstm_gates} * cell.cells;
    auto lstm = boxed(recurrent::IntegerLstm{cell,
                                             {node, weights},
                                             zeroed<std::int32_t>(node, 2 * rows + cell.outputs),
                                             zeroed<std::int16_t>(node, rows + cell.cells),
                                             simd::from_sums_routine(node.kernels(), 1)});
    return run_cell<std::int8_t, std::int8_t, std::int16_t>(node, pass, std::move(lstm));
  });
}

QGRAPH_API Step fast_rnn_step(const Preparation& node, const Pass& pass, const reference::RnnCell& cell) {
  if (!recurrent::can_pack(node, pass.operands.weights, 3) || !RecurrentMatrix::can_stack({&cell.from_input, 1}) ||
      !RecurrentMatrix::can_stack({&cell.from_state, 1}))
    return {};
  return try_fast_path(node, "packed", [&] {
    const int units = cell.from_input.rows;
    auto rnn = boxed(recurrent::Rnn{{node, {&cell.from_input, 1}},
                                    {node, {&cell.from_state, 1}},
                                    recurrent::joined<float>(node, {&cell.bias, 1}, units),
                                    zeroed<float>(node, units),
                                    {node, cell.activate},
                                    cell.product.asymmetric});
    return run_cell<float, float>(node, pass, std::move(rnn));
  });
}

QGRAPH_API Step fast_svdf_step(const Preparation& node, const Pass& pass, const reference::SvdfCell& cell) {
  if (!recurrent::can_pack(node, 1, 3) || !RecurrentMatrix::can_stack({&cell.feature, 1}) || cell.shape.memory == 0)
    return {};
  return try_fast_path(node, "packed", [&] {
    auto svdf =
        boxed(recurrent::FloatSvdf{{node, {&cell.feature, 1}},
                                   {node, cell.shape, cell.bias, simd::matmul_routines(node.kernels()).float_rows},
                                   {node, cell.activate},
                                   cell.product.asymmetric});
    for (std::int64_t at = 0; at < svdf->memory.filters() * cell.shape.memory; ++at) {
      svdf->memory.time.data<float>()[at] =
          cell.time.floats ? cell.time.floats[at] : static_cast<float>(cell.time.integers[at]) * cell.time.scale;
    }
    return run_cell<float, float>(node, pass, std::move(svdf));
  });
}

QGRAPH_API Step fast_svdf_step(const Preparation& node, const Pass& pass,
                               const reference::IntegerSvdfCell<std::int16_t>& cell) {
  const auto feature = recurrent::integer_matrix(cell.feature, cell.shape.units * cell.shape.rank, cell.shape.inputs);
  if (!recurrent::can_pack(node, 1, 3) || !RecurrentMatrix::can_stack({&feature, 1}) || cell.shape.memory == 0)
    return {};
  return try_fast_path(node, "packed", [&] {
    auto svdf = boxed(
        recurrent::IntegerSvdf{{node, {&feature, 1}},
                               {node, cell.shape, cell.bias, simd::matmul_routines(node.kernels()).word_rows},
                               {simd::from_sums_routine(node.kernels(), 1), simd::from_sums_routine(node.kernels(), 2)},
                               cell.input_zero,
                               {.positive = cell.to_state, .low = -32768, .high = 32767},
                               {.positive = cell.to_output, .zero = cell.output_zero, .low = -128, .high = 127}});
    std::memcpy(svdf->memory.time.data(), cell.time.get(), svdf->memory.time.size());
    return run_cell<std::int8_t, std::int16_t>(node, pass, std::move(svdf));
  });
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
