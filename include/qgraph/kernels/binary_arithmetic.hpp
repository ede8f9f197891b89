#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/fixed_point.hpp"
#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/rescale.hpp"

namespace qgraph {

/// Takes a stored value to a scale that two operands share.
struct Aligned {
  std::int32_t zero_point = 0;
  int fraction_bits = 0;
  Multiplier multiplier{};  ///< Below 1.

  [[nodiscard]] constexpr std::int32_t operator()(std::int32_t stored) const {
    return multiplier.apply((stored - zero_point) * (1 << fraction_bits));
  }
};

/// Both operands of a sum or difference, in units of `unit`.
struct AlignedPair {
  Aligned left;
  Aligned right;
  double unit = 1;

  /// The unit is twice the larger scale, over `2^fraction_bits`.
  [[gnu::cold]] static AlignedPair of(Affine left, Affine right, int fraction_bits) {
    const double twice = 2.0 * std::max(left.scale, right.scale);
    return {{left.zero_point, fraction_bits, Multiplier::of(left.scale / twice)},
            {right.zero_point, fraction_bits, Multiplier::of(right.scale / twice)},
            std::ldexp(twice, -fraction_bits)};
  }

  /// For scales that are powers of two, one being the output's and the other no larger: a rounding shift aligns them.
  [[gnu::cold]] static std::optional<AlignedPair> by_shifting(Affine left, Affine right, Affine output) {
    if (!binary_exponent(left) || !binary_exponent(right) || !binary_exponent(output)) return {};
    const auto shifted = [&](Affine input) -> Aligned {
      return {.multiplier = {fixed::one<std::int32_t>,
                             std::max(binary_exponent(input).value_or(0) - binary_exponent(output).value_or(0), -31)}};
    };
    const AlignedPair pair{shifted(left), shifted(right), output.scale};
    if (std::max(pair.left.multiplier.exponent, pair.right.multiplier.exponent) != 0) return {};
    return pair;
  }
};

/// The sum of two quantized values, or with a `Sign` of -1 their difference.
template <class T, int Sign = 1>
struct QuantizedAdd {
  AlignedPair inputs;
  Rescale<T> output;

  constexpr T operator()(T left, T right) const {
    const std::int32_t sum = inputs.left(left) + Sign * inputs.right(right);
    // No runtime takes a multiplier above 1 here, so there is no wrapping to match.
    return output.multiplier.exponent > 0 ? output.saturating(sum) : output(sum);
  }
};

/// The product of two quantized values.
template <class T>
struct QuantizedMul {
  std::int32_t left_zero = 0;
  std::int32_t right_zero = 0;
  Rescale<T> output;

  constexpr T operator()(T left, T right) const {
    return output(saturate<std::int32_t>(std::int64_t{left - left_zero} * (right - right_zero)));
  }
};

/// The quotient of two quantized values; throws if the divisor stands for 0.
template <class T>
struct QuantizedDiv {
  std::int32_t left_zero = 0;
  std::int32_t right_zero = 0;
  Rescale<T> output;
  /// A quotient below one step can need a shift by over 31 bits. This gives what LiteRT and Micro then compute on
  /// x86-64, which takes the shift modulo 32: far too large a result.
  bool shift_wraps = false;

  constexpr T operator()(T left, T right) const {
    const std::int32_t divisor = right - right_zero;
    require(divisor != 0, "it divides by zero");
    const std::int32_t dividend = divisor < 0 ? left_zero - left : left - left_zero;
    const Multiplier inverse = fixed::reciprocal(std::max(divisor, -divisor));
    const int headroom = std::countl_zero(static_cast<std::uint32_t>(dividend < 0 ? ~dividend : dividend)) - 1;
    const std::int32_t quotient = fixed::multiply(wrapping_shift_left(dividend, headroom), inverse.mantissa);
    const int shift = headroom - inverse.exponent - output.multiplier.exponent;
    if (shift > 31 && shift_wraps) {
      const std::int64_t scaled = fixed::multiply(quotient, output.multiplier.mantissa);
      return output.clamp((scaled >> (shift % 32)) + (scaled >= 0 ? 1 : 0) + output.zero_point);
    }
    const Rescale<T> rest{{output.multiplier.mantissa, -std::min(shift, 62)}, output.zero_point, output.clamp};
    return rest.saturating(quotient);
  }
};

/// The square of the difference of two quantized values.
template <class T>
struct QuantizedSquaredDifference {
  AlignedPair inputs;
  Rescale<T> output;

  constexpr T operator()(T left, T right) const {
    const std::int64_t difference = inputs.left(left) - inputs.right(right);
    return output(saturate<std::int32_t>(difference * difference));
  }
};

/// PRelu of a quantized value.
template <class T>
struct QuantizedPRelu {
  std::int32_t input_zero = 0;
  Rescale<T> positive;

  /// `negative` has the zero point of alpha, and the rescale of its products.
  constexpr T operator()(T stored, T alpha, const ChangeScale<T>& negative) const {
    const std::int32_t value = stored - input_zero;
    if (value >= 0) return positive(value);
    return negative.output(saturate<std::int32_t>(std::int64_t{value} * (alpha - negative.input_zero)));
  }
};

}  // namespace qgraph
