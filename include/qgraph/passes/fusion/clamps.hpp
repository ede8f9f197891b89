#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>

#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph {
namespace detail::rewrite {

// The ends of a clamp, infinite where it has none.
struct Bounds {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  template <class Op>
  static constexpr Bounds of() {
    return {Op::bounds.low, Op::bounds.high};
  }

  static std::optional<Bounds> of(Activation activation) {
    if (activation == Activation::none) return Bounds{};
    if (activation == Activation::relu) return of<Relu>();
    if (activation == Activation::relu6) return of<Relu6>();
    return activation == Activation::relu_n1_to_1 ? std::optional{of<ReluN1To1>()} : std::nullopt;
  }

  [[nodiscard]] Bounds after(Bounds inner) const {
    const Clamp<float> clamp{low, high};
    return {clamp(inner.low), clamp(inner.high)};
  }

  [[nodiscard]] std::optional<Activation> activation() const {
    for (const Activation one : {Activation::none, Activation::relu, Activation::relu6, Activation::relu_n1_to_1}) {
      if (of(one) == *this) return one;
    }
    return std::nullopt;
  }

  friend bool operator==(Bounds, Bounds) = default;
};

// The one activation that does what `inner` and then `outer` do.
inline std::optional<Activation> joined(Activation inner, std::optional<Bounds> outer) {
  const std::optional<Bounds> first = Bounds::of(inner);
  return first && outer ? outer->after(*first).activation() : std::nullopt;
}

template <class Op>
concept ClampOperator = OneOf<Op, Relu, Relu6, ReluN1To1, Relu0To1, Minimum, Maximum>;

// A node that only clamps `data`.
struct ClampStep {
  TensorId data;
  Bounds bounds;

  static std::optional<ClampStep> of(const Rewriter& rewriter, const Node* node) {
    if (is_any<Relu>(node)) return ClampStep{node->inputs.at(0), Bounds::of<Relu>()};
    if (is_any<Relu6>(node)) return ClampStep{node->inputs.at(0), Bounds::of<Relu6>()};
    if (is_any<ReluN1To1>(node)) return ClampStep{node->inputs.at(0), Bounds::of<ReluN1To1>()};
    if (is_any<Relu0To1>(node)) return ClampStep{node->inputs.at(0), Bounds::of<Relu0To1>()};
    const auto operands = is_any<Minimum, Maximum>(node) ? WithConstant::of(rewriter, *node) : std::nullopt;
    const std::optional<float> limit = operands ? operands->constant.uniform() : std::nullopt;
    if (!limit || std::isnan(*limit)) return std::nullopt;
    return ClampStep{operands->data, is_any<Minimum>(node) ? Bounds{.high = *limit} : Bounds{.low = *limit}};
  }
};

// The operator that clamps floats to `bounds`, if the target has one.
template <class Op, class... Others>
std::optional<Operation> clamp_among(const Rewriter& rewriter, Bounds bounds) {
  if (bounds == Bounds::of<Op>() && rewriter.target_runs<Op>(ElementType::float32)) return Operation::of(Op{});
  if constexpr (sizeof...(Others) > 0) return clamp_among<Others...>(rewriter, bounds);
  return std::nullopt;
}

inline std::optional<Operation> clamp_operation(const Rewriter& rewriter, Bounds bounds) {
  return clamp_among<Relu, Relu6, ReluN1To1, Relu0To1>(rewriter, bounds);
}

inline void fuse_activation(Rewriter& rewriter) {
  const std::optional<ClampStep> clamp = ClampStep::of(rewriter, &rewriter.node());
  const Node* writer = clamp ? sole_writer(rewriter, clamp->data) : nullptr;
  if (writer == nullptr || !takes_activation(rewriter, *writer)) return;
  // Without its table, an int16 Add has other options than the table's defaults.
  if (!is_float(rewriter, clamp->data) && writer->operation.attributes.table.empty()) return;
  // An integer clamp that also rescales rounds twice, and a fused one would round once.
  const bool is_exact =
      is_float(rewriter, clamp->data) || (!rewriter.tensor(clamp->data).quantization.empty() &&
                                          have_same_encoding(rewriter, clamp->data, rewriter.output()));
  const std::optional<Activation> activation = joined(activation_of(*writer), clamp->bounds);
  if (is_exact && activation) rewriter.replace(with_activation(writer->operation, *activation), writer->inputs);
}

inline void fuse_clamps(Rewriter& rewriter) {
  const std::optional<ClampStep> outer = ClampStep::of(rewriter, &rewriter.node());
  if (!outer || !is_float(rewriter, outer->data)) return;
  if (const std::optional<ClampStep> inner = ClampStep::of(rewriter, rewriter.writer(outer->data))) {
    const std::optional<Operation> both = clamp_operation(rewriter, outer->bounds.after(inner->bounds));
    if (both) return rewriter.replace(*both, {inner->data});
  }
  if (!is_any<Maximum>(rewriter.node())) return;
  if (const auto relu = clamp_operation(rewriter, outer->bounds)) rewriter.replace(*relu, {outer->data});
}

}  // namespace detail::rewrite

/// Makes a clamp the fused activation of the node before it.
struct FuseActivationFunction {
  static constexpr std::string_view name = "fuse_activation_function";

  template <detail::rewrite::ClampOperator Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_activation(rewriter);
  }
};

/// Turns Minimum, Maximum and Relu in a row into one Relu, Relu6, ReluN1To1 or Relu0To1.
struct FuseClamps {
  static constexpr std::string_view name = "fuse_clamps";
  static constexpr auto aliases =
      std::to_array<std::string_view>({"transform_min_max_to_relu6", "transform_min_relu_to_relu6"});

  template <detail::rewrite::ClampOperator Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_clamps(rewriter);
  }
};

}  // namespace qgraph
