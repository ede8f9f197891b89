#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph {
namespace detail::fusion {

// Sums, extremes, Relu, Abs and constant factors all commute with a positive scale. A function of `x` that is made of
// them is thus a line on either side of 0, and its values at 1 and -1 say all about it.
class TwoSlopeReader {
 public:
  // The values at 1 and -1.
  struct Ends {
    double positive;
    double negative;
  };

  // For each element of the constants, or one for all; none if the function is of another kind.
  using Values = std::vector<Ends>;

  explicit TwoSlopeReader(const Rewriter& rewriter) : rewriter_{rewriter} {}

  Values of(const Node& node) {
    const Activation activation = activation_of(node);
    if (++nodes_ > 12 || (activation != Activation::none && activation != Activation::relu)) return {};
    const Values values = before_activation(node);
    return activation == Activation::relu ? combine(values, {{0, 0}}, Maximum::code) : values;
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
      const Ends first = left[at % left.size()];
      const Ends second = right[at % right.size()];
      result[at] = {apply(first.positive, second.positive, code), apply(first.negative, second.negative, code)};
    }
    return result;
  }

  // `x` is where the nodes that serve only this function end.
  Values of(TensorId id) {
    const Node* node = sole_writer(rewriter_, id);
    if (is_any<Add, Sub, Mul, Div, Maximum, Minimum, Neg, Abs, Relu>(node)) return of(*node);
    if (!x_) x_ = id;
    return id == x_ ? Values{{1, -1}} : Values{};
  }

  Values of(const FloatConstant& constant) {
    if (varying_ && constant.size() > 1 && varying_->shape() != constant.shape()) return {};
    if (constant.size() > 1) varying_ = constant;
    Values values;
    for (const float value : constant.values()) values.push_back({value, value});
    return are_finite(constant.values()) ? values : Values{};
  }

  Values before_activation(const Node& node) {
    const OpCode code = node.operation.code;
    if (node.inputs.size() == 1) {
      const Values values = of(node.inputs[0]);
      const Values negated = combine({{0, 0}}, values, Sub::code);
      return code == Neg::code ? negated : combine(values, code == Abs::code ? negated : Values{{0, 0}}, Maximum::code);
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
    const Values constant = is_factor ? of(operands->constant) : Values{{0, 0}};
    return operands->constant_first ? combine(constant, data, code) : combine(data, constant, code);
  }

  const Rewriter& rewriter_;
  TensorId x_;
  int nodes_ = 0;
  std::optional<FloatConstant> varying_;
};

// Slopes that came as float16 stay so.
inline TensorId add_slopes(Rewriter& rewriter, const FloatConstant& source, std::vector<float> slopes) {
  std::vector<Half> halves;
  for (const float slope : slopes) {
    if (source.is_half() && static_cast<float>(Half::from(slope)) == slope) halves.push_back(Half::from(slope));
  }
  if (halves.size() < slopes.size()) return add_floats(rewriter, "alpha", source.shape(), std::move(slopes));
  return rewriter.add(Dequantize{}, {rewriter.add_constant("alpha", Array::of(source.shape(), std::move(halves)))});
}

inline void fuse_prelu(Rewriter& rewriter) {
  if (!is_float(rewriter, rewriter.output())) return;
  TwoSlopeReader reader{rewriter};
  std::vector<float> slopes;
  for (const auto [positive, negative] : reader.of(rewriter.node())) {
    if (!is_near(positive, 1)) return;
    slopes.push_back(static_cast<float>(-negative));
  }
  if (slopes.empty() || reader.nodes() < 2 || !are_finite(slopes) || rewriter.is_constant(reader.x())) return;
  if (!reader.varying()) {
    LeakyRelu leaky;
    leaky.alpha = slopes[0];
    return rewriter.replace(leaky, {reader.x()});
  }
  // The runtimes broadcast slopes over at most 4 dimensions.
  if (!rewriter.has_known_shape(reader.x()) || rewriter.tensor(reader.x()).shape.rank() > 4) return;
  rewriter.replace(PRelu{}, {reader.x(), add_slopes(rewriter, *reader.varying(), std::move(slopes))});
}

}  // namespace detail::fusion

/// Turns nodes that compute `x` above 0 and `alpha · x` below into PRelu, or into LeakyRelu where alpha is one number.
struct FusePRelu {
  static constexpr std::string_view name = "fuse_prelu";

  template <detail::fusion::OneOf<Add, Sub, Maximum, Minimum> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::fusion::fuse_prelu(rewriter);
  }
};

}  // namespace qgraph
