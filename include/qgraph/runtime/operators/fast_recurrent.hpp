#pragma once

#include <cstdint>

#include "qgraph/kernels/reference/integer_lstm.hpp"
#include "qgraph/kernels/reference/svdf.hpp"
#include "qgraph/runtime/operators/recurrent_operands.hpp"

#include "qgraph/core/define_macros.inc"

// The vector forms of recurrent layers, made from their reference cells. Each is empty where try_fast_path() would be,
// and unless all weights are constant.
namespace qgraph::detail {

// `cell` has tanh as its activation.
[[gnu::cold]] QGRAPH_API Step fast_lstm_step(const Preparation& node, const Pass& pass,
                                             const reference::LstmCell& cell);

[[gnu::cold]] QGRAPH_API Step fast_lstm_step(const Preparation& node, const Pass& pass,
                                             const reference::IntegerLstmCell<std::int8_t>& cell);

[[gnu::cold]] QGRAPH_API Step fast_rnn_step(const Preparation& node, const Pass& pass, const reference::RnnCell& cell);

[[gnu::cold]] QGRAPH_API Step fast_svdf_step(const Preparation& node, const Pass& pass,
                                             const reference::SvdfCell& cell);

[[gnu::cold]] QGRAPH_API Step fast_svdf_step(const Preparation& node, const Pass& pass,
                                             const reference::IntegerSvdfCell<std::int16_t>& cell);

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/operators/fast_recurrent_impl.hpp"
#endif
