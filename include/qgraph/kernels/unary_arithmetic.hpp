#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/fixed_point.hpp"
#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/rescale.hpp"

namespace qgraph {

/// Any function of a real number, so that one loop serves them all.
struct RealFunction {
  float (*function)(float) = nullptr;
  std::optional<float> unless_positive{};  ///< If there is one, the result for all that is not above 0.

  float operator()(float x) const { return unless_positive && !(x > 0) ? *unless_positive : function(x); }
};

/// A real function of a quantized value: it dequantizes, computes and quantizes, as the runtimes fill their tables.
template <class T>
struct ThroughFloat {
  RealFunction function;
  Affine input;
  Affine output;

  T operator()(T stored) const {
    return Affine{1, output.zero_point}.quantize<T>(function(input.dequantize(stored)) * (1 / output.scale));
  }
};

/// A function of a quantized value that is one straight line through 0 on each side: LeakyRelu, Abs and the ReLUs.
template <class T>
struct TwoSlopes {
  std::int32_t input_zero = 0;
  Rescale<T> positive;
  Rescale<T> negative;
  bool mirrors = false;  ///< Whether a negative value changes its sign before it is scaled.

  constexpr T operator()(T stored) const {
    const std::int32_t value = stored - input_zero;
    return value >= 0 ? positive(value) : negative(mirrors ? -value : value);
  }
};

/// `1 / sqrt(x)` of a quantized value in fixed point.
template <class T>
struct QuantizedRsqrt {
  static constexpr int fraction_bits = 20;

  std::int32_t input_zero = 0;
  Rescale<T> output;  ///< From `1 / sqrt(stored - input_zero)` with `fraction_bits`.

  constexpr T operator()(T stored) const {
    if (stored <= input_zero) return std::numeric_limits<T>::max();
    const Multiplier root = fixed::inverse_sqrt(stored - input_zero);
    return output.saturating(Multiplier{root.mantissa, root.exponent + fraction_bits}.apply(1));
  }
};

/// HardSwish of an 8-bit value, in 16-bit fixed point.
template <class T>
class QuantizedHardSwish {
 public:
  QuantizedHardSwish(Affine input, Affine output)
      : input_zero_{input.zero_point},
        output_zero_{output.zero_point},
        to_gate_{Multiplier::of(input.scale / 128 / (3.0F / 32768))},
        to_output_{Multiplier::of(input.scale / 128 / output.scale)} {}

  constexpr T operator()(T stored) const {
    const auto value = static_cast<std::int16_t>((stored - input_zero_) * 128);
    const std::int32_t product = gate(value) * multiply(value, to_output_) / 32768;
    const std::int32_t result = to_output_.exponent > 0 ? fixed::shift_left(product, to_output_.exponent)
                                                        : rounding_shift_right(product, -to_output_.exponent);
    return saturate<T>(std::int64_t{result} + output_zero_);
  }

 private:
  static constexpr std::int16_t multiply(std::int16_t value, Multiplier by) {
    return fixed::multiply<std::int16_t>(value, static_cast<std::int16_t>(by.short_mantissa()));
  }

  // `relu6(x + 3) / 6` with 15 fraction bits. The last doubling follows the product, so only it can saturate for good.
  [[nodiscard]] constexpr std::int32_t gate(std::int16_t value) const {
    const int exponent = to_gate_.exponent;
    const std::int16_t scaled = multiply(fixed::shift_left<std::int16_t>(value, std::max(exponent - 1, 0)), to_gate_);
    const std::int32_t third =
        exponent > 0 ? fixed::shift_left<std::int16_t>(scaled, 1) : rounding_shift_right(scaled, -exponent);
    return (third + 32768) / 2;
  }

  std::int32_t input_zero_;
  std::int32_t output_zero_;
  Multiplier to_gate_;
  Multiplier to_output_;
};

/// Logistic and tanh of an 8-bit value in 32-bit fixed point. The whole range of `T` stands for the function's.
template <class T>
class FixedPointSigmoid {
 public:
  explicit FixedPointSigmoid(Affine input)
      : input_zero_{input.zero_point},
        to_q4_{Multiplier::of(input.scale * 0x1p27)},
        radius_{std::floor(std::ldexp(15, 27 - to_q4_.exponent))} {}

  [[nodiscard]] T logistic(T stored) const {
    return apply(stored, [](std::int32_t x) { return rounding_shift_right(fixed::logistic(x, 4), 23); });
  }

  [[nodiscard]] T tanh(T stored) const {
    return apply(stored, [](std::int32_t x) { return rounding_shift_right(fixed::tanh(x, 4), 24) + 128; });
  }

 private:
  // `steps` gives the result's distance from the lowest stored value.
  template <class Steps>
  [[nodiscard]] T apply(T stored, const Steps& steps) const {
    const std::int32_t value = stored - input_zero_;
    if (value <= -radius_) return std::numeric_limits<T>::min();
    if (value >= radius_) return std::numeric_limits<T>::max();
    return saturate<T>(steps(to_q4_.apply(value)) + std::numeric_limits<T>::min());
  }

  std::int32_t input_zero_;
  Multiplier to_q4_;
  double radius_;
};

}  // namespace qgraph
