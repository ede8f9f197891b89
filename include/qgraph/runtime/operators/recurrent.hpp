#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <utility>

#include "qgraph/kernels/reference/svdf.hpp"
#include "qgraph/ops/recurrent.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/lstm.hpp"
#include "qgraph/runtime/operators/recurrent_operands.hpp"

namespace qgraph {
namespace detail {

inline Step prepare_rnn(const Rnn& op, const Preparation& node, const Pass& pass) {
  const int first = pass.operands.weights;
  reference::RnnCell cell{real_matrix(node, first), real_matrix(node, first + 1), indirect<float>(node, first + 2),
                          activation_function(op.activation)};
  std::array memory{node.allocate<std::int8_t>(std::max(cell.from_input.columns, cell.from_input.rows)), Buffer{}};
  cell.product = {op.asymmetric_quantize_inputs, memory[0].data<std::int8_t>()};
  if (Step fast = fast_rnn_step(node, pass, cell)) return fast;
  return run_cell<float, float>(node, pass, boxed(cell), std::move(memory));
}

}  // namespace detail

/// @cond
template <class Op>
requires std::derived_from<Op, Rnn> || std::derived_from<Op, LstmOperator>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    bool time_major = true;
    if constexpr (requires { op.time_major; }) time_major = op.time_major;
    Step forward = prepare_pass<T>(op, node, detail::forward_pass(node, Op::forward, time_major));
    if constexpr (requires { Op::backward; }) {
      const int recurrent = Op::backward.weights + (std::derived_from<Op, Rnn> ? 1 : Lstm::from_output + 3);
      const detail::Pass pass = detail::backward_pass(node, Op::backward, time_major, node.input(recurrent).shape[-1]);
      return detail::in_turn(std::move(forward), prepare_pass<T>(op, node, pass));
    } else {
      return forward;
    }
  }

 private:
  template <class T>
  static Step prepare_pass(const Op& op, const Preparation& node, const detail::Pass& pass) {
    if constexpr (std::derived_from<Op, Rnn>) {
      return detail::prepare_rnn(op, node, pass);
    } else if constexpr (std::same_as<T, float>) {
      return detail::prepare_float_lstm(op, node, pass);
    } else {
      return detail::IntegerLstmPlan<T>{op, node}.step(pass);
    }
  }
};

template <>
struct Kernel<Svdf> {
  template <class T>
  static Step prepare(const Svdf& op, Preparation& node) {
    const reference::SvdfShape shape{node.input(0).shape[1], node.output().shape[1], op.rank, node.input(2).shape[1]};
    const detail::Pass pass = detail::forward_pass(node, {.state = 4}, true);
    if constexpr (std::same_as<T, float>) {
      reference::SvdfCell cell{shape, detail::real_matrix(node, 1), detail::real_matrix(node, 2),
                               detail::indirect<float>(node, 3), detail::activation_function(op.activation)};
      std::array memory{node.allocate<float>(cell.feature.rows), node.allocate<std::int8_t>(shape.inputs)};
      cell.features = memory[0].template data<float>();
      cell.product = {op.asymmetric_quantize_inputs, memory[1].template data<std::int8_t>()};
      if (Step fast = detail::fast_svdf_step(node, pass, cell)) return fast;
      return detail::run_cell<T, T>(node, pass, detail::boxed(cell), std::move(memory));
    } else {
      return node.input(4).type == ElementType::int8 ? prepare_integer<T>(node, shape, pass)
                                                     : prepare_integer<std::int16_t>(node, shape, pass);
    }
  }

 private:
  template <class State>
  static Step prepare_integer(const Preparation& node, const reference::SvdfShape& shape, const detail::Pass& pass) {
    const Affine input = node.input(0).affine();
    const Affine state = node.input(4).affine();
    const Affine output = node.output().affine();
    require(sizeof(State) == 1 || state.zero_point == 0, node.input(4), " must have a zero point of 0");
    const auto multiplier = [&](Affine from, int weights, Affine to) {
      const float scale = detail::recurrent_weight_scale(node.input(weights));
      return Multiplier::of(scale_ratio(node.target().svdf_math, from.scale, scale, to.scale));
    };
    const reference::IntegerSvdfCell<State> cell{.shape = shape,
                                                 .feature = detail::indirect<std::int8_t>(node, 1),
                                                 .time = detail::indirect<State>(node, 2),
                                                 .bias = detail::indirect<std::int32_t>(node, 3),
                                                 .input_zero = input.zero_point,
                                                 .state_zero = state.zero_point,
                                                 .output_zero = output.zero_point,
                                                 .to_state = multiplier(input, 1, state),
                                                 .to_output = multiplier(state, 2, output)};
    if constexpr (sizeof(State) == 2) {
      if (Step fast = detail::fast_svdf_step(node, pass, cell)) return fast;
    }
    return detail::run_cell<std::int8_t, State>(node, pass, detail::boxed(cell));
  }
};
/// @endcond

}  // namespace qgraph
