#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

#include "qgraph/kernels/reference/scalar.hpp"
#include "qgraph/kernels/sigmoid_table.hpp"
#include "qgraph/kernels/unary_arithmetic.hpp"
#include "qgraph/ops/unary.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"

namespace qgraph {
namespace detail::unary {

template <class Op>
concept Clamping = requires {
  Op::bounds;
};

// Each operator's function of a plain number.
// clang-format off
inline auto formula(const Abs& /*op*/) { return [](auto x) { return scalar::absolute(x); }; }
inline auto formula(const Neg& /*op*/) { return [](auto x) { return scalar::negate(x); }; }
inline auto formula(const Ceil& /*op*/) { return [](float x) { return std::ceil(x); }; }
inline auto formula(const Floor& /*op*/) { return [](float x) { return std::floor(x); }; }
inline auto formula(const Round& /*op*/) { return [](float x) { return std::nearbyint(x); }; }
inline auto formula(const Sign& /*op*/) { return []<class T>(T x) { return static_cast<T>(int{x > 0} - int{x < 0}); }; }
inline auto formula(const Exp& /*op*/) { return [](float x) { return std::exp(x); }; }
inline auto formula(const Log& /*op*/) { return [](float x) { return std::log(x); }; }
inline auto formula(const Sin& /*op*/) { return [](float x) { return std::sin(x); }; }
inline auto formula(const Cos& /*op*/) { return [](float x) { return std::cos(x); }; }
inline auto formula(const Sqrt& /*op*/) { return [](float x) { return std::sqrt(x); }; }
inline auto formula(const Rsqrt& /*op*/) { return [](float x) { return 1 / std::sqrt(x); }; }
inline auto formula(const Square& /*op*/) { return [](float x) { return x * x; }; }
inline auto formula(const Elu& /*op*/) { return [](float x) { return x < 0 ? std::expm1(x) : x; }; }
inline auto formula(const Gelu& op) { return op.approximate ? scalar::approximate_gelu : scalar::gelu; }
inline auto formula(const HardSwish& /*op*/) { return [](float x) { return x * Relu6::bounds(x + 3) / 6; }; }
inline auto formula(const LeakyRelu& op) { return [alpha = op.alpha](float x) { return choose(x > 0, x, x * alpha); }; }
template <Clamping Op> auto formula(const Op& /*op*/) { return Op::bounds; }
inline auto formula(const Logistic& /*op*/) { return [](float x) { return scalar::logistic_with_cutoffs(x); }; }
inline auto formula(const Tanh& /*op*/) { return [](float x) { return std::tanh(x); }; }
inline auto formula(const LogicalNot& /*op*/) { return [](bool x) { return !x; }; }

// The vector form of those for floats.
using simd::Formula;
inline Step fast(const Abs& /*op*/, const Preparation& node) { return formula_step(node, Formula::absolute); }
inline Step fast(const Neg& /*op*/, const Preparation& node) { return formula_step(node, Formula::negate); }
inline Step fast(const Ceil& /*op*/, const Preparation& node) { return formula_step(node, Formula::ceil); }
inline Step fast(const Floor& /*op*/, const Preparation& node) { return formula_step(node, Formula::floor); }
inline Step fast(const Round& /*op*/, const Preparation& node) { return formula_step(node, Formula::round); }
inline Step fast(const Exp& /*op*/, const Preparation& node) { return formula_step(node, Formula::exp); }
inline Step fast(const Log& /*op*/, const Preparation& node) { return formula_step(node, Formula::log); }
inline Step fast(const Sqrt& /*op*/, const Preparation& node) { return formula_step(node, Formula::root); }
inline Step fast(const Rsqrt& /*op*/, const Preparation& node) { return formula_step(node, Formula::inverse_root); }
inline Step fast(const Square& /*op*/, const Preparation& node) { return formula_step(node, Formula::square); }
inline Step fast(const Elu& /*op*/, const Preparation& node) { return formula_step(node, Formula::elu); }
inline Step fast(const HardSwish& /*op*/, const Preparation& node) { return formula_step(node, Formula::hard_swish); }
inline Step fast(const Logistic& /*op*/, const Preparation& node) { return formula_step(node, Formula::logistic); }
inline Step fast(const Tanh& /*op*/, const Preparation& node) { return formula_step(node, Formula::tanh); }
inline Step fast(const Gelu& op, const Preparation& node) { return formula_step(node, op.approximate ? Formula::approximate_gelu : Formula::gelu); }
inline Step fast(const LeakyRelu& op, const Preparation& node) { return formula_step(node, Formula::leaky_relu, {.slope = op.alpha}); }
template <Clamping Op> Step fast(const Op& /*op*/, const Preparation& node) { return formula_step(node, Formula::clamp, {Op::bounds}); }
// clang-format on

// The parameters of a quantized node's operands.
struct Scales {
  Affine input;
  Affine output;
};

// The rescale that multiplies real values by `factor`.
template <class T>
Rescale<T> slope(const Preparation& node, Affine input, float factor, Affine output) {
  const double ratio = scale_ratio(node.target().elementwise_math, input.scale, factor, output.scale);
  return {Multiplier::of(ratio), output.zero_point};
}

template <class T, class Function>
Step through_float(const Preparation& node, Scales scales, Function function) {
  return tabulated_step<T>(node, ThroughFloat<T, Function>{function, scales.input, scales.output});
}

template <class T>
Step two_slopes(const Preparation& node, const TwoSlopes<T>& function) {
  if constexpr (sizeof(T) == 2) {
    node.output().expect(types::s16);
    simd::SlopeConstants constants = slope_constants(function.input_zero, function.positive, function.negative);
    constants.negative_sign = function.mirrors ? -1 : 1;
    if (Step fast = vector_map_step(node, {simd::map_routines(node.kernels()).word_slopes, constants}, 4)) return fast;
  }
  return tabulated_step<T>(node, function);
}

template <class Function>
InterpolatedTable interpolation(const Preparation& node, Scales scales, Function function) {
  const auto [input, output] = scales;
  require(output.zero_point == 0, node.output(), " must have a zero point of 0");
  return InterpolatedTable::of(function, input.scale, input.zero_point, output.scale);
}

// For an int16 function that is the constants of its own vector routine.
template <class Function>
Step word_step(const Preparation& node, MapRoutine simd::MapRoutines::*routine, const Function& function) {
  const Mapping plain = plain_mapping<false, std::int16_t>(node, function);
  Step fast = vector_map_step(node, {simd::map_routines(node.kernels()).*routine, function}, 8);
  return fast ? std::move(fast) : map_step(node, plain);
}

// As LiteRT samples a function: at every 8-bit value, or at every 128th int16 value.
template <class T, class Function>
Step sampled(const Preparation& node, Scales scales, Function function) {
  if constexpr (sizeof(T) == 1) {
    return through_float<T>(node, scales, function);
  } else {
    return word_step(node, &simd::MapRoutines::interpolate, interpolation(node, scales, function));
  }
}

// The Step of a root. A table serves only if no stored value is negative, since those throw.
template <class T, class Function>
Step root_step(const Preparation& node, Scales scales, const Function& root) {
  return tabulated_step<T>(node, [root, zero = scales.input.zero_point](T stored) {
    require(stored >= zero, "it takes the root of a negative number");
    return root(stored);
  });
}

// The Step of each operator on quantized values. This one is for those that have no integer arithmetic.
template <class T, class Op>
Step quantized(const Op& op, const Preparation& node, Scales scales) {
  return through_float<T>(node, scales, formula(op));
}

template <class T, Clamping Op>
Step quantized(const Op& /*op*/, const Preparation& node, Scales scales) {
  const auto [input, declared] = scales;
  const Affine output = std::same_as<Op, Relu6> && !node.target().relu6_rescales ? input : declared;
  Rescale<T> rescale = slope<T>(node, input, 1, output);
  rescale.clamp = {output.quantize<T>(Op::bounds.low), output.quantize<T>(Op::bounds.high)};
  return two_slopes(node, TwoSlopes<T>{input.zero_point, rescale, rescale});
}

template <class T>
Step quantized(const Abs& /*op*/, const Preparation& node, Scales scales) {
  const auto [input, output] = scales;
  const Rescale<T> rescale = slope<T>(node, input, 1, output);
  return two_slopes(node, TwoSlopes<T>{input.zero_point, rescale, rescale, true});
}

template <class T>
Step quantized(const LeakyRelu& op, const Preparation& node, Scales scales) {
  const auto [input, output] = scales;
  return two_slopes(
      node, TwoSlopes<T>{input.zero_point, slope<T>(node, input, 1, output), slope<T>(node, input, op.alpha, output)});
}

template <class T>
Step quantized(const HardSwish& /*op*/, const Preparation& node, Scales scales) {
  return tabulated_step<T>(node, QuantizedHardSwish<T>{scales.input, scales.output});
}

template <class T>
Step quantized(const Exp& op, const Preparation& node, Scales scales) {
  return sampled<T>(node, scales, formula(op));
}

template <class T>
Step quantized(const Log& /*op*/, const Preparation& node, Scales scales) {
  const float lowest = scales.output.dequantize(std::numeric_limits<T>::min());
  return sampled<T>(node, scales, [lowest](float x) { return x > 0 ? std::log(x) : lowest; });
}

template <class T>
Step quantized(const Sqrt& op, const Preparation& node, Scales scales) {
  return root_step<T>(node, scales, ThroughFloat<T, decltype(formula(op))>{formula(op), scales.input, scales.output});
}

template <class T>
Step quantized(const Rsqrt& /*op*/, const Preparation& node, Scales scales) {
  const auto [input, output] = scales;
  const float highest = output.dequantize(std::numeric_limits<T>::max());
  const auto real = [highest](float x) { return x > 0 ? 1 / std::sqrt(x) : highest; };
  const TargetRules& target = node.target();
  if (target.runtime == Runtime::one && !std::same_as<T, std::int8_t>)
    return root_step<T>(node, scales, ThroughFloat<T, decltype(real)>{real, input, output});
  if constexpr (sizeof(T) == 2) {
    if (!target.fixed_point_rsqrt) return root_step<T>(node, scales, interpolation(node, scales, real));
  }
  const double divisor = target.elementwise_math == ScaleMath::all_double
                             ? std::sqrt(double{input.scale}) * output.scale
                             : std::sqrt(input.scale) * output.scale;
  const Multiplier multiplier = Multiplier::of(std::ldexp(1 / divisor, -QuantizedRsqrt<T>::fraction_bits));
  return root_step<T>(node, scales, QuantizedRsqrt<T>{input.zero_point, {multiplier, output.zero_point}});
}

template <class T, class Op>
requires TypeList<Logistic, Tanh>::contains<Op> Step quantized(const Op& op, const Preparation& node, Scales scales) {
  constexpr bool is_tanh = std::same_as<Op, Tanh>;
  if (sizeof(T) == 1 ? !node.target().fixed_point_sigmoid : is_int16_on_one<T>(node)) {
    return is_tanh ? through_float<T>(node, scales, formula(op)) : through_float<T>(node, scales, scalar::logistic);
  }
  expect_fixed_output<Op>(node);
  if constexpr (sizeof(T) == 1) {
    const FixedPointSigmoid<T> sigmoid{scales.input};
    return tabulated_step<T>(node, [sigmoid](T x) { return is_tanh ? sigmoid.tanh(x) : sigmoid.logistic(x); });
  } else {
    require(scales.input.zero_point == 0, node.input(0), " must have a zero point of 0");
    // A scale that is all but 2^-12, or for tanh 2^-11, counts as exactly that.
    const int exponent = binary_exponent(scales.input).value_or(0);
    const bool exact = exponent == -12 || (is_tanh && exponent == -11);
    const auto argument = SigmoidArgument::of(exact ? std::ldexp(1.0F, exponent) : scales.input.scale);
    const WordSigmoid sigmoid{{}, argument, is_tanh};
    if (argument.multiplier >= 1 << 15) return unary_step<T>(node, sigmoid);
    return word_step(node, &simd::MapRoutines::word_sigmoid, sigmoid);
  }
}

}  // namespace detail::unary

/// @cond
template <class Op>
requires UnaryOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    if constexpr (std::same_as<T, float> && requires { detail::unary::fast(op, node); }) {
      if (Step fast = detail::unary::fast(op, node)) return fast;
    }
    if constexpr (!QuantizedElement<T>) {
      return detail::unary_step<T>(node, detail::unary::formula(op));
    } else {
      if constexpr (Op::plain_integers.contains(element_type_of<T>)) {
        if (!node.input(0).is_quantized()) return detail::unary_step<T>(node, detail::unary::formula(op));
      }
      return detail::unary::quantized<T>(op, node, {node.input(0).affine(), node.output().affine()});
    }
  }
};

template <>
struct Kernel<ZerosLike> {
  static Step prepare(const ZerosLike& /*op*/, Preparation& node) {
    return [&output = node.output_slot()] { std::fill_n(output.writable(), output.bytes, std::byte{}); };
  }
};
/// @endcond

}  // namespace qgraph
