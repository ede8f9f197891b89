#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph {
namespace detail::rewrite {

// Sums, extremes, Relu, Abs and constant factors all commute with a positive scale. A function of `x` that is made of
// them is thus a line on either side of 0, and its values at 1 and -1 say all about it.
class TwoSlopeReader {
 public:
  // The values at 1 and at -1, in turn, for each element of the constants or once for all. Empty if the function is of
  // another kind.
  using Values = std::vector<double>;

  explicit TwoSlopeReader(const Rewriter& rewriter) : rewriter_{rewriter} {}

  Values of(const Node& node) {
    const Activation activation = activation_of(node);
    if (++nodes_ > 12 || (activation != Activation::none && activation != Activation::relu)) return {};
    const Values values = before_activation(node);
    return activation == Activation::relu ? combine(values, {0, 0}, Maximum::code) : values;
  }

  [[nodiscard]] TensorId x() const { return x_; }
  [[nodiscard]] int nodes() const { return nodes_; }

  // A constant that differs between elements, if there is one.
  [[nodiscard]] const std::optional<FloatConstant>& varying() const { return varying_; }

 private:
  static double apply(double left, double right, OpCode code) {
    if (code == Add::code || code == Sub::code) return code == Add::code ? left + right : left - right;
    if (code == Mul::code || code == Div::code) return code == Mul::code ? left * right : left / right;
    return code == Maximum::code ? std::max(left, right) : std::min(left, right);
  }

  static Values combine(const Values& left, const Values& right, OpCode code) {
    Values result(left.empty() || right.empty() ? 0 : std::max(left.size(), right.size()));
    for (std::size_t at = 0; at < result.size(); ++at) {
      result[at] = apply(left[at % left.size()], right[at % right.size()], code);
    }
    return result;
  }

  // `x` is where the nodes that serve only this function end.
  Values of(TensorId id) {
    const Node* node = sole_writer(rewriter_, id);
    if (is_any<Add, Sub, Mul, Div, Maximum, Minimum, Neg, Abs, Relu>(node)) return of(*node);
    if (!x_) x_ = id;
    return id == x_ ? Values{1, -1} : Values{};
  }

  Values of(const FloatConstant& constant) {
    if (varying_ && constant.size() > 1 && varying_->shape() != constant.shape()) return {};
    if (constant.size() > 1) varying_ = constant;
    Values values(2 * constant.size());
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = constant[at / 2];
    return are_finite(constant.values()) ? values : Values{};
  }

  Values before_activation(const Node& node) {
    const OpCode code = node.operation.code;
    if (node.inputs.size() == 1) {
      const Values values = of(node.inputs[0]);
      const Values negated = combine({0, 0}, values, Sub::code);
      return code == Neg::code ? negated : combine(values, code == Abs::code ? negated : Values{0, 0}, Maximum::code);
    }
    const std::optional<WithConstant> operands = WithConstant::of(rewriter_, node);
    const bool is_factor = code == Mul::code || code == Div::code;
    if (!operands) {
      const Values left = is_factor ? Values{} : of(node.inputs.at(0));
      return left.empty() ? left : combine(left, of(node.inputs.at(1)), code);
    }
    if (is_factor ? code == Div::code && operands->constant_first : operands->constant.uniform() != 0.0F) return {};
    const Values data = of(operands->data);
    if (data.empty()) return {};
    const Values constant = is_factor ? of(operands->constant) : Values{0, 0};
    return operands->constant_first ? combine(constant, data, code) : combine(data, constant, code);
  }

  const Rewriter& rewriter_;
  TensorId x_;
  int nodes_ = 0;
  std::optional<FloatConstant> varying_;
};

// Slopes that came as float16 stay so.
inline TensorId add_slopes(Rewriter& rewriter, const FloatConstant& source, std::vector<float> slopes) {
  const auto is_exact = [](float slope) { return static_cast<float>(Half::from(slope)) == slope; };
  if (!source.is_half() || !all_of(slopes, is_exact))
    return add_floats(rewriter, "alpha", source.shape(), std::move(slopes));
  std::vector<std::byte> halves(slopes.size() * sizeof(Half));
  for (std::size_t at = 0; at < slopes.size(); ++at) {
    const Half half = Half::from(slopes[at]);
    std::memcpy(&halves[at * sizeof(Half)], &half, sizeof(Half));
  }
  const Array stored{ElementType::float16, source.shape(), Bytes::own(std::move(halves))};
  return rewriter.add(Dequantize{}, {rewriter.add_constant("alpha", stored)});
}

inline void fuse_prelu(Rewriter& rewriter) {
  if (!is_float(rewriter, rewriter.output())) return;
  TwoSlopeReader reader{rewriter};
  std::vector<float> slopes;
  const TwoSlopeReader::Values ends = reader.of(rewriter.node());
  for (std::size_t at = 0; at < ends.size(); at += 2) {
    if (!is_near(ends[at], 1)) return;
    slopes.push_back(static_cast<float>(-ends[at + 1]));
  }
  if (slopes.empty() || reader.nodes() < 2 || !are_finite(slopes) || rewriter.is_constant(reader.x())) return;
  if (!reader.varying()) {
    LeakyRelu leaky;
    leaky.alpha = slopes[0];
    return rewriter.replace(leaky, {reader.x()});
  }

  if (!rewriter.has_known_shape(reader.x()) || rewriter.tensor(reader.x()).shape.rank() > highest_broadcast_rank)
    return;
  rewriter.replace(PRelu{}, {reader.x(), add_slopes(rewriter, *reader.varying(), std::move(slopes))});
}

}  // namespace detail::rewrite

/// Turns nodes that compute `x` above 0 and `alpha · x` below into PRelu, or into LeakyRelu where alpha is one number.
struct FusePRelu {
  static constexpr std::string_view name = "fuse_prelu";

  template <detail::rewrite::OneOf<Add, Sub, Maximum, Minimum> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_prelu(rewriter);
  }
};

}  // namespace qgraph
