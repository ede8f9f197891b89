#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numbers>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/passes/fusion/fold_into_layer.hpp"
#include "qgraph/passes/fusion/fold_into_next_layer.hpp"

// Gelu and HardSwish are both `x · gate(x)`. Converters group their factors in many ways, so the passes work out what
// the nodes compute and compare coefficients.

namespace qgraph {
namespace custom {

/// TensorFlow's error function, which converters leave as a custom operator. It has no kernel.
struct Erf : SameShapeOperator {
  static constexpr std::string_view name = "Erf";
  static constexpr OpCode code = custom_code;
  static constexpr Support support{};
};

/// The same, as the converter names it for the Flex delegate.
struct FlexErf : Erf {
  static constexpr std::string_view name = "FlexErf";
};

}  // namespace custom

namespace detail::rewrite {

// Coefficients, the constant one first.
using Cubic = std::array<double, 4>;

inline bool is_near(const std::optional<Cubic>& found, const Cubic& wanted) {
  return found && std::equal(found->begin(), found->end(), wanted.begin(),
                             [](double left, double right) { return is_near(left, right); });
}

inline std::optional<Cubic> product_of(const std::optional<Cubic>& left, const std::optional<Cubic>& right) {
  if (!left || !right) return std::nullopt;
  Cubic product{};
  for (std::size_t i = 0; i < product.size(); ++i) {
    for (std::size_t j = 0; j < product.size(); ++j) {
      const double term = (*left)[i] * (*right)[j];
      if (i + j < product.size()) product[i + j] += term;
      if (i + j >= product.size() && term != 0) return std::nullopt;
    }
  }
  return product;
}

// Reads tensors as polynomials in `x`.
struct CubicReader {
  const Rewriter& rewriter;
  TensorId x;

  [[nodiscard]] std::optional<Cubic> of(TensorId id, int depth = 7) const {
    if (id == x) return Cubic{0, 1};
    return depth > 0 ? before_activation(plain_writer(rewriter, id), depth - 1) : std::nullopt;
  }

  [[nodiscard]] std::optional<Cubic> before_activation(const Node* node, int depth = 6) const {
    if (const std::optional<AffineStep> step = AffineStep::of(rewriter, node)) {
      const std::optional<Line> line = step->uniform();
      std::optional<Cubic> result = line ? product_of(of(step->data, depth), Cubic{line->scale}) : std::nullopt;
      if (result) (*result)[0] += line->shift;
      return result;
    }
    for (const float exponent : {2.0F, 3.0F}) {
      const TensorId base = base_of_power(rewriter, node, exponent);
      if (!base) continue;
      const std::optional<Cubic> once = of(base, depth);
      return product_of(once, exponent == 2 ? once : product_of(once, once));
    }
    std::optional<Cubic> left = is_any<Add, Mul>(node) ? of(node->inputs.at(0), depth) : std::nullopt;
    const std::optional<Cubic> right = left ? of(node->inputs.at(1), depth) : std::nullopt;
    if (!right || is_any<Mul>(node)) return product_of(left, right);
    for (std::size_t at = 0; at < left->size(); ++at) (*left)[at] += (*right)[at];
    return left;
  }
};

// A tensor as a Line in an earlier one, with nothing in between that has another use.
struct Peeled {
  TensorId core;
  Line line{};

  static Peeled of(const Rewriter& rewriter, TensorId id, bool is_root = false) {
    Peeled peeled{id};
    for (int depth = 0; depth < 3 && ((is_root && depth == 0) || rewriter.has_one_use(peeled.core)); ++depth) {
      const std::optional<AffineStep> step = AffineStep::of(rewriter, plain_writer(rewriter, peeled.core));
      const std::optional<Line> line = step ? step->uniform() : std::nullopt;
      if (!line) break;
      peeled = {step->data, peeled.line.after(*line)};
    }
    return peeled;
  }
};

// `x · gate.line(gate.core)`.
struct Gated {
  TensorId x;
  Peeled gate;

  // `side` says which operand of the product to take for `x`.
  static std::optional<Gated> of(const Rewriter& rewriter, TensorId id, std::size_t side) {
    const Peeled outer = Peeled::of(rewriter, id, true);
    const Node* product = plain_writer(rewriter, outer.core);
    if (!is_any<Mul>(product) || outer.line.shift != 0) return std::nullopt;
    const Peeled x = Peeled::of(rewriter, product->inputs.at(side));
    if (x.line.shift != 0) return std::nullopt;
    const Peeled gate = Peeled::of(rewriter, product->inputs.at(1 - side));
    return Gated{x.core, {gate.core, Line{outer.line.scale * x.line.scale}.after(gate.line)}};
  }
};

// Whether two layers on one input give `x` and `factor · x`, because a converter folded the factor into a copy.
inline bool is_scaled_twin(const Rewriter& rewriter, TensorId scaled, TensorId x, double factor) {
  const std::optional<Layer> first = Layer::of(rewriter.writer(x));
  const std::optional<Layer> second = Layer::of(rewriter.writer(scaled));
  if (!first || !second || !are_twins(rewriter, *first, *second)) return false;
  Parameters original{rewriter, *first};
  Parameters copy{rewriter, *second};
  const auto is_scaled = [factor](double from, double to) { return is_near(to, factor * from); };
  return std::equal(original.weights().begin(), original.weights().end(), copy.weights().begin(), is_scaled) &&
         std::equal(original.bias().begin(), original.bias().end(), copy.bias().begin(), is_scaled);
}

// `factor · op(x)`.
struct ScaledGelu {
  Gelu op;
  TensorId x;
  double factor;

  static std::optional<ScaledGelu> of(const Rewriter& rewriter, TensorId id) {
    constexpr double root_half = 1 / std::numbers::sqrt2;
    constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    if (!rewriter.target_runs<Gelu>(rewriter.tensor(id).type)) return std::nullopt;
    for (const std::size_t side : {0U, 1U}) {
      const std::optional<Gated> gated = Gated::of(rewriter, id, side);
      const Node* curve = gated ? rewriter.writer(gated->gate.core) : nullptr;
      if (!is_any<custom::Erf, custom::FlexErf, Tanh>(curve) ||
          !is_near(gated->gate.line.scale, gated->gate.line.shift))
        continue;

      Gelu op;
      op.approximate = is_any<Tanh>(curve);
      const TensorId inner = curve->inputs.at(0);
      const std::optional<Cubic> argument = CubicReader{rewriter, gated->x}.of(inner);
      if (op.approximate ? is_near(argument, {0, slope, 0, slope * 0.044715})
                         : is_near(argument, {0, root_half}) || is_scaled_twin(rewriter, inner, gated->x, root_half)) {
        return ScaledGelu{op, gated->x, 2 * gated->gate.line.shift};
      }
    }
    return std::nullopt;
  }
};

// Whether the gate is `clamp(x / 6 + 1 / 2, 0, 1)`.
inline bool is_hard_sigmoid(const Rewriter& rewriter, const Gated& gated) {
  TensorId inner = gated.gate.core;
  Bounds bounds;
  for (int depth = 0; depth < 2; ++depth) {
    const std::optional<ClampStep> clamp = ClampStep::of(rewriter, rewriter.writer(inner));
    if (!clamp) break;
    bounds = bounds.after(clamp->bounds);
    inner = clamp->data;
  }
  const Node* ramp = rewriter.writer(inner);
  const std::optional<Bounds> fused = ramp != nullptr ? Bounds::of(activation_of(*ramp)) : std::nullopt;
  if (!fused) return false;
  bounds = bounds.after(*fused);
  const Line& line = gated.gate.line;
  return line.shift == 0 && bounds.low == 0 && is_near(line.at(bounds.high), 1) &&
         is_near(CubicReader{rewriter, gated.x}.before_activation(ramp), {bounds.high / 2.0, bounds.high / 6.0});
}

}  // namespace detail::rewrite

/// Turns `x · (1 + erf(x / √2)) / 2`, or its approximation with tanh, into Gelu.
struct FuseGelu {
  static constexpr std::string_view name = "fuse_gelu";
  static constexpr auto aliases = std::to_array<std::string_view>({"replace_with_fc_gelu_fc"});
  using Operators = TypeList<custom::Erf, custom::FlexErf>;

  template <detail::rewrite::OneOf<Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const std::optional<ScaledGelu> gelu = ScaledGelu::of(rewriter, rewriter.output());
    if (gelu && is_near(gelu->factor, 1)) rewriter.replace(gelu->op, {gelu->x});
  }

  /// A converter may have folded the half into the weights of the next layer.
  template <detail::rewrite::LinearLayer Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    restore_factor(rewriter);
  }

 private:
  static void restore_factor(Rewriter& rewriter) {
    using namespace detail::rewrite;
    const std::optional<Layer> layer = Layer::of(&rewriter.node());
    if (!layer || !rewriter.has_one_use(layer->input())) return;
    const std::optional<ScaledGelu> gelu = ScaledGelu::of(rewriter, layer->input());
    if (!gelu) return;
    Parameters parameters{rewriter, *layer};
    if (!absorb_input(parameters, *layer, {{Line{gelu->factor}}}) || parameters.grows_file(0)) return;
    std::vector<TensorId> inputs = parameters.add_to(rewriter);
    if (inputs.empty()) return;
    inputs[layer->kind.input] = rewriter.add(gelu->op, {gelu->x}, like(rewriter, layer->input()));
    rewriter.replace(layer->node->operation, std::move(inputs));
  }
};

/// Turns `x · relu6(x + 3) / 6`, however it is spelt, into HardSwish.
struct FuseHardSwish {
  static constexpr std::string_view name = "fuse_hardswish";

  template <detail::rewrite::OneOf<Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    for (const std::size_t side : {0U, 1U}) {
      const std::optional<Gated> gated = Gated::of(rewriter, rewriter.output(), side);
      if (gated && is_hard_sigmoid(rewriter, *gated)) return rewriter.replace(HardSwish{}, {gated->x});
    }
  }
};

}  // namespace qgraph
