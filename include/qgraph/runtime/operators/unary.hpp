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

using simd::Formula;

// An operator's function of a float, and its vector form if it has one.
struct Real {
  float (*function)(float) = nullptr;
  Formula vectors = Formula::count;
};

// clang-format off
inline Real real(const Abs& /*op*/) { return {scalar::absolute<float>, Formula::absolute}; }
inline Real real(const Neg& /*op*/) { return {scalar::negate<float>, Formula::negate}; }
inline Real real(const Ceil& /*op*/) { return {[](float x) { return std::ceil(x); }, Formula::ceil}; }
inline Real real(const Floor& /*op*/) { return {[](float x) { return std::floor(x); }, Formula::floor}; }
inline Real real(const Round& /*op*/) { return {[](float x) { return std::nearbyint(x); }, Formula::round}; }
inline Real real(const Exp& /*op*/) { return {[](float x) { return std::exp(x); }, Formula::exp}; }
inline Real real(const Log& /*op*/) { return {[](float x) { return std::log(x); }, Formula::log}; }
inline Real real(const Sin& /*op*/) { return {[](float x) { return std::sin(x); }, Formula::sine}; }
inline Real real(const Cos& /*op*/) { return {[](float x) { return std::cos(x); }, Formula::cosine}; }
inline Real real(const Sqrt& /*op*/) { return {[](float x) { return std::sqrt(x); }, Formula::root}; }
inline Real real(const Rsqrt& /*op*/) { return {[](float x) { return 1 / std::sqrt(x); }, Formula::inverse_root}; }
inline Real real(const Square& /*op*/) { return {[](float x) { return x * x; }, Formula::square}; }
inline Real real(const Elu& /*op*/) { return {[](float x) { return x < 0 ? std::expm1(x) : x; }, Formula::elu}; }
inline Real real(const Gelu& op) { return op.approximate ? Real{scalar::approximate_gelu, Formula::approximate_gelu} : Real{scalar::gelu, Formula::gelu}; }
inline Real real(const HardSwish& /*op*/) { return {[](float x) { return x * Relu6::bounds(x + 3) / 6; }, Formula::hard_swish}; }
inline Real real(const Logistic& /*op*/) { return {scalar::logistic_with_cutoffs, Formula::logistic}; }
inline Real real(const Tanh& /*op*/) { return {[](float x) { return std::tanh(x); }, Formula::tanh}; }

// The functions of other plain numbers.
inline auto plain(const Abs& /*op*/) { return [](auto x) { return scalar::absolute(x); }; }
inline auto plain(const Neg& /*op*/) { return [](auto x) { return scalar::negate(x); }; }
inline auto plain(const Sign& /*op*/) { return []<class T>(T x) { return static_cast<T>(int{x > 0} - int{x < 0}); }; }
inline auto plain(const LogicalNot& /*op*/) { return [](bool x) { return !x; }; }
// clang-format on

// The Step of each operator on floats.
[[gnu::noinline]] inline Step float_step(const Preparation& node, Real function) {
  Step fast = function.vectors != Formula::count ? formula_step(node, function.vectors) : Step{};
  return fast ? std::move(fast) : unary_step<float>(node, function.function);
}

[[gnu::noinline]] inline Step float_step(const Preparation& node, Clamp<float> bounds) {
  Step fast = formula_step(node, Formula::clamp, {bounds});
  return fast ? std::move(fast) : unary_step<float>(node, bounds);
}

inline Step float_step(const Preparation& node, const LeakyRelu& op) {
  if (Step fast = formula_step(node, Formula::leaky_relu, {.slope = op.alpha})) return fast;
  return unary_step<float>(node, [alpha = op.alpha](float x) { return choose(x > 0, x, x * alpha); });
}

inline Step float_step(const Preparation& node, const Sign& op) {
  return float_step(node, Real{plain(op), Formula::sign});
}

template <class Op>
Step float_step(const Preparation& node, [[maybe_unused]] const Op& op) {
  if constexpr (Clamping<Op>) {
    return float_step(node, Op::bounds);
  } else {
    return float_step(node, real(op));
  }
}

// The parameters of a quantized node's operands.
struct Scales {
  Affine input;
  Affine output;

  [[gnu::noinline]] explicit Scales(const Preparation& node)
      : input{node.input(0).affine()}, output{node.output().affine()} {}
};

// The rescale that multiplies real values by `factor`.
template <class T>
Rescale<T> slope(const Preparation& node, Affine input, float factor, Affine output) {
  const double ratio = scale_ratio(node.target().elementwise_math, input.scale, factor, output.scale);
  return {Multiplier::of(ratio), output.zero_point};
}

template <class T>
Step through_float(const Preparation& node, Scales scales, RealFunction function) {
  return tabulated_step<T>(node, ThroughFloat<T>{function, scales.input, scales.output});
}

template <class T>
Step two_slopes(const Preparation& node, const TwoSlopes<T>& function) {
  if constexpr (sizeof(T) == 2) {
    simd::SlopeConstants constants = slope_constants(function.input_zero, function.positive, function.negative);
    constants.negative_sign = function.mirrors ? -1 : 1;
    if (Step fast = vector_map_step(node, {simd::map_routines(node.kernels()).word_slopes, constants}, 4)) return fast;
  }
  return tabulated_step<T>(node, function);
}

inline InterpolatedTable interpolation(const Preparation& node, Scales scales, RealFunction function) {
  const auto [input, output] = scales;
  require(output.zero_point == 0, node.output(), " must have a zero point of 0");
  return InterpolatedTable::of(function, input.scale, input.zero_point, output.scale);
}

// For an int16 function that is the constants of its own vector routine.
template <class Function>
Step word_step(const Preparation& node, MapRoutine simd::MapRoutines::*routine, const Function& function) {
  Step fast = vector_map_step(node, {simd::map_routines(node.kernels()).*routine, function}, 8);
  return fast ? std::move(fast) : unary_step<std::int16_t>(node, function);
}

// As LiteRT samples a function: at every 8-bit value, or at every 128th int16 value.
template <class T>
Step sampled(const Preparation& node, Scales scales, RealFunction function) {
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
  return through_float<T>(node, scales, {real(op).function});
}

template <class T>
Step clamp_step(const Preparation& node, Affine input, Affine output, Clamp<float> bounds) {
  Rescale<T> rescale = slope<T>(node, input, 1, output);
  rescale.clamp = {output.quantize<T>(bounds.low), output.quantize<T>(bounds.high)};
  return two_slopes(node, TwoSlopes<T>{input.zero_point, rescale, rescale});
}

template <class T, Clamping Op>
Step quantized(const Op& /*op*/, const Preparation& node, Scales scales) {
  const bool ignores_output = std::same_as<Op, Relu6> && !node.target().relu6_rescales;
  return clamp_step<T>(node, scales.input, ignores_output ? scales.input : scales.output, Op::bounds);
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
  return sampled<T>(node, scales, {real(op).function});
}

template <class T>
Step quantized(const Log& op, const Preparation& node, Scales scales) {
  const float lowest = scales.output.dequantize(std::numeric_limits<T>::min());
  return sampled<T>(node, scales, {real(op).function, lowest});
}

template <class T>
Step quantized(const Sqrt& op, const Preparation& node, Scales scales) {
  return root_step<T>(node, scales, ThroughFloat<T>{{real(op).function}, scales.input, scales.output});
}

template <class T>
Step quantized(const Rsqrt& op, const Preparation& node, Scales scales) {
  const auto [input, output] = scales;
  const RealFunction function{real(op).function, output.dequantize(std::numeric_limits<T>::max())};
  const TargetRules& target = node.target();
  if (target.runtime == Runtime::one && !std::same_as<T, std::int8_t>)
    return root_step<T>(node, scales, ThroughFloat<T>{function, input, output});
  if constexpr (sizeof(T) == 2) {
    if (!target.fixed_point_rsqrt) return root_step<T>(node, scales, interpolation(node, scales, function));
  }
  const double divisor = target.elementwise_math == ScaleMath::all_double
                             ? std::sqrt(double{input.scale}) * output.scale
                             : std::sqrt(input.scale) * output.scale;
  const Multiplier multiplier = Multiplier::of(std::ldexp(1 / divisor, -QuantizedRsqrt<T>::fraction_bits));
  return root_step<T>(node, scales, QuantizedRsqrt<T>{input.zero_point, {multiplier, output.zero_point}});
}

// Logistic or tanh in integers.
template <class T>
Step sigmoid_step(const Preparation& node, Scales scales, bool is_tanh) {
  if constexpr (sizeof(T) == 1) {
    const FixedPointSigmoid<T> sigmoid{scales.input};
    return unary_step<T>(node, [sigmoid, is_tanh](T x) { return is_tanh ? sigmoid.tanh(x) : sigmoid.logistic(x); });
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

template <class T, class Op>
requires TypeList<Logistic, Tanh>::contains<Op> Step quantized(const Op& op, const Preparation& node, Scales scales) {
  constexpr bool is_tanh = std::same_as<Op, Tanh>;
  if (sizeof(T) == 1 ? !node.target().fixed_point_sigmoid : is_int16_on_one<T>(node))
    return through_float<T>(node, scales, {is_tanh ? real(op).function : scalar::logistic});
  expect_fixed_output<Op>(node);
  return sigmoid_step<T>(node, scales, is_tanh);
}

}  // namespace detail::unary

/// @cond
template <class Op>
requires UnaryOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    if constexpr (std::same_as<T, float>) {
      return detail::unary::float_step(node, op);
    } else if constexpr (!QuantizedElement<T>) {
      return detail::unary_step<T>(node, detail::unary::plain(op));
    } else {
      if constexpr (Op::plain_integers.contains(element_type_of<T>)) {
        if (!node.input(0).is_quantized()) return detail::unary_step<T>(node, detail::unary::plain(op));
      }
      return detail::unary::quantized<T>(op, node, detail::unary::Scales{node});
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
