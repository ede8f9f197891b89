#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "qgraph/passes/simplify/no_ops.hpp"

// Passes that change the results, and so run only when they are named.
namespace qgraph {
namespace detail::rewrite {

// Removes the visited node in favour of `value`. Between an input and an output of the graph, a Reshape must stay.
inline void skip_to(Rewriter& rewriter, TensorId value) {
  if (!value || rewriter.bypass(value)) return;
  if (have_same_encoding(rewriter, value, rewriter.output())) reduce_to_reshape(rewriter, value);
}

}  // namespace detail::rewrite

/// Removes FakeQuant nodes, and with them the rounding and the ranges that training has learned.
struct RemoveFakeQuant {
  static constexpr std::string_view name = "remove_fakequant";
  static constexpr bool is_default = false;

  void operator()(const FakeQuant& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::skip_to(rewriter, rewriter.input());
  }
};

/// Removes pairs of Quantize and Dequantize, and with them their rounding.
struct RemoveQuantizeDequantize {
  static constexpr std::string_view name = "remove_quantdequant";
  static constexpr bool is_default = false;

  void operator()(const Dequantize& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::skip_to(rewriter, detail::rewrite::input_of<QuantizeOp>(rewriter, rewriter.input()));
  }
};

/// Of two Quantize nodes in a row, with or without a Dequantize between them, keeps the second.
struct RemoveRedundantQuantize {
  static constexpr std::string_view name = "remove_redundant_quantize";
  static constexpr auto aliases = std::to_array<std::string_view>({"remove_qdq_for_mpo"});
  static constexpr bool is_default = false;

  void operator()(const QuantizeOp& op, Rewriter& rewriter) const {
    const TensorId stored = detail::rewrite::input_of<Dequantize>(rewriter, rewriter.input());
    const TensorId source = detail::rewrite::input_of<QuantizeOp>(rewriter, stored ? stored : rewriter.input());
    // Runtimes requantize between some pairs of integer types only.
    if (source && rewriter.tensor(source).type == ElementType::float32) return rewriter.replace(op, {source});
    RemoveNoOps{}(rewriter);
  }
};

/// Turns `Gather(x, (i + n) mod n)` into `Gather(x, i)`, which is wrong for a negative `i`.
struct RemoveGatherGuard {
  static constexpr std::string_view name = "remove_gather_guard";
  static constexpr bool is_default = false;

  void operator()(const Gather& gather, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (!is_understood(rewriter, rewriter.node())) return;
    const auto wrapped = rewriter.producer<FloorMod>(rewriter.input(1));
    const auto shifted = wrapped ? rewriter.producer<Add>(wrapped->inputs[0]) : std::nullopt;
    if (!shifted || shifted->op.activation != Activation::none) return;
    const int length = signature_of(rewriter.tensor(rewriter.input(0)))[gather.axis];
    const TensorId indices = shifted->inputs[0];
    if (is_filled_with(rewriter, wrapped->inputs[1], length) && is_filled_with(rewriter, shifted->inputs[1], length) &&
        rewriter.tensor(indices).shape == rewriter.tensor(rewriter.input(1)).shape) {
      rewriter.replace(gather, {rewriter.input(0), indices});
    }
  }
};

}  // namespace qgraph
