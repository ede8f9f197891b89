#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/ops/reduction.hpp"
#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph {
namespace detail::rewrite {

// Replaces the visited node and those before it, `steps` from last to first, if a Mul and an Add take fewer nodes.
inline bool shorten(Rewriter& rewriter, const std::vector<AffineStep>& steps) {
  int axis = -1;
  std::int64_t freed = 0;
  for (const AffineStep& step : steps) {
    const Shape& shape = step.constant.shape();
    for (int at = -1; at >= -shape.rank(); --at) axis = shape[at] > 1 ? at : axis;
    freed += step.constant.own_bytes();
  }
  Lines all{{Line{}}};
  for (const AffineStep& step : steps) {
    const std::optional<Lines> lines = step.along(axis);
    if (!lines) return false;
    all = all.after(*lines);
  }
  const int nodes = all.scales() && all.shifts() ? 2 : 1;
  if (nodes >= std::ssize(steps) || 4 * nodes * std::ssize(all) > freed + 128) return false;

  std::vector<float> scales;
  std::vector<float> shifts;
  for (const Line line : all.lines) {
    scales.push_back(static_cast<float>(line.scale));
    shifts.push_back(static_cast<float>(line.shift));
    if (line.scale != 0 && !std::isnormal(scales.back())) return false;
  }
  if (!are_finite(shifts)) return false;
  Shape shape;
  for (int at = axis; all.size() > 1 && at < 0; ++at) shape.push_back(at == axis ? std::ssize(all) : 1);
  TensorId x = steps.back().data;
  if (nodes == 2) x = rewriter.add(Mul{}, {x, add_floats(rewriter, "scale", shape, scales)}, like(rewriter, x));
  const bool adds = all.shifts();
  const TensorId constant = add_floats(rewriter, adds ? "shift" : "scale", shape, adds ? shifts : scales);
  const Operation last = adds ? Operation::of(Add{}) : Operation::of(Mul{});
  rewriter.replace(with_activation(last, activation_of(rewriter.node())), {x, constant});
  return true;
}

// `c / (a · x)` becomes `(c / a) / x`.
inline void fuse_reciprocal(Rewriter& rewriter, const WithConstant& division) {
  const std::optional<AffineStep> step = AffineStep::of(rewriter, plain_writer(rewriter, division.data));
  const std::optional<Line> line = step ? step->uniform() : std::nullopt;
  const std::optional<float> numerator = division.constant.uniform();
  if (!line || line->shift != 0 || !numerator || !rewriter.has_one_use(division.data)) return;
  const auto quotient = static_cast<float>(*numerator / line->scale);
  if (!std::isnormal(quotient)) return;
  rewriter.replace(rewriter.node().operation, {add_floats(rewriter, "numerator", {}, {quotient}), step->data});
}

inline void fuse_arithmetic(Rewriter& rewriter) {
  const auto division = is_any<Div>(rewriter.node()) ? WithConstant::of(rewriter, rewriter.node()) : std::nullopt;
  if (division && division->constant_first) return fuse_reciprocal(rewriter, *division);
  std::vector<AffineStep> steps;
  for (const Node* node = &rewriter.node(); steps.size() < 3;) {
    const std::optional<AffineStep> step = AffineStep::of(rewriter, node);
    if (!step) return;
    steps.push_back(*step);
    if (steps.size() > 1 && shorten(rewriter, steps)) return;
    node = rewriter.has_one_use(step->data) ? plain_writer(rewriter, step->data) : nullptr;
  }
}

inline void fuse_mean(Rewriter& rewriter) {
  const std::optional<AffineStep> step = AffineStep::of(rewriter, plain_writer(rewriter, rewriter.output()));
  const Node* sum = step ? sole_writer(rewriter, step->data) : nullptr;
  if (!is_any<Sum>(sum) || !rewriter.has_known_shape(sum->inputs.at(0))) return;
  const IntegerList axes = integers_in(rewriter, sum->inputs.at(1));
  const Shape dims = dims_of(rewriter, sum->inputs[0]);
  double count = 1;
  for (int axis = 0; axis < dims.rank(); ++axis) {
    if (names_axis(axes, axis, dims.rank())) count *= std::max(dims[axis], 0);
  }
  const std::optional<Line> line = step->uniform();
  if (axes.empty() || !line || !is_near(line->scale * count, 1)) return;
  Mean mean;
  mean.keep_dims = sum->operation.as<Sum>().keep_dims;
  rewriter.replace(mean, sum->inputs);
}

}  // namespace detail::rewrite

/// Turns a row of Mul, Div, Add and Sub with constants into at most one Mul and one Add.
struct FuseArithmetic {
  static constexpr std::string_view name = "fuse_arithmetic";
  static constexpr auto aliases = std::to_array<std::string_view>({"fuse_mul_with_div"});

  template <detail::rewrite::OneOf<Add, Sub, Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_arithmetic(rewriter);
  }
};

/// Turns a Sum over the number of its terms into Mean.
struct FuseMean {
  static constexpr std::string_view name = "fuse_mean";

  template <detail::rewrite::OneOf<Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_mean(rewriter);
  }
};

}  // namespace qgraph
