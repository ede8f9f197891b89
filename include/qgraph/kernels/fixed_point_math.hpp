#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "qgraph/core/fixed_point.hpp"

/// Functions of fixed-point numbers, with the roundings of the devices' runtimes. "Qi" is a signed integer with `i`
/// integer bits; the rest, after the sign, are fraction bits.
namespace qgraph::fixed {

/// What holds a fixed-point number.
template <class T>
concept Raw = std::same_as<T, std::int16_t> || std::same_as<T, std::int32_t>;

/// The bits of `T` after its sign.
template <Raw T>
inline constexpr int digits = std::numeric_limits<T>::digits;

/// 1 in Q0, as nearly as it can be held.
template <Raw T>
inline constexpr T one = std::numeric_limits<T>::max();

/// A 32-bit constant, rounded to the width of `T`.
template <Raw T>
constexpr T constant(std::int32_t wide) {
  return static_cast<T>(rounding_shift_right(wide, 31 - digits<T>));
}

/// The product of a Qi and a Qj, in Q(i + j), with ties rounded up.
template <Raw T = std::int32_t>
constexpr T multiply(std::type_identity_t<T> a, std::type_identity_t<T> b) {
  return saturate<T>((std::int64_t{a} * b + (std::int64_t{1} << (digits<T> - 1))) >> digits<T>);
}

/// `value · 2^bits`, limited to `T`. `bits` is not negative.
template <Raw T = std::int32_t>
constexpr T shift_left(std::int32_t value, int bits) {
  return saturate<T>(value * (std::int64_t{1} << std::min(bits, 31)));
}

/// `1/3` in Q0.
inline constexpr std::int32_t third = 715827883;

/// `exp(-1/8)` in Q0.
inline constexpr std::int32_t exp_of_minus_eighth = 1895147668;

/// `exp(-1/4)`, `exp(-1/2)` and so on up to `exp(-16)`, in Q0.
inline constexpr std::array<std::int32_t, 7> exps_of_quarters{1672461947, 1302514674, 790015084, 290630308,
                                                              39332535,   720401,     242};

/// `48/17` and `-32/17` in Q2: the line from which Newton's method finds a reciprocal.
inline constexpr std::array<std::int32_t, 2> newton_start{1515870810, -1010580540};

/// `exp(value)` in Q0, for `value <= 0` with at most 7 integer bits.
template <Raw T>
[[gnu::noinline]] constexpr T exp_of_negative(T value, int integer_bits) {
  if (value == 0) return one<T>;
  const int quarter_bit = digits<T> - 2 - integer_bits;
  const std::int32_t fraction = (value & ((1 << quarter_bit) - 1)) - (1 << quarter_bit);
  std::int64_t quarters = (std::int64_t{fraction} - value) >> quarter_bit;
  if (quarters >= 128) return 0;

  // Four terms of the series around -1/8 cover the last quarter.
  constexpr T centre = constant<T>(exp_of_minus_eighth);
  const auto x = static_cast<T>(shift_left<T>(fraction, integer_bits) + constant<T>(1 << 28));
  const T x2 = multiply<T>(x, x);
  const auto x3_and_x4 = static_cast<T>(rounding_shift_right(multiply<T>(x2, x2), 2) + multiply<T>(x2, x));
  const auto series = static_cast<T>(x + rounding_shift_right(multiply<T>(x3_and_x4, constant<T>(third)) + x2, 1));
  T result = saturate<T>(std::int64_t{centre} + multiply<T>(centre, series));

  // Each bit of the whole quarters is a factor.
  for (const std::int32_t factor : exps_of_quarters) {
    if (quarters % 2 != 0) result = multiply<T>(result, constant<T>(factor));
    quarters /= 2;
  }
  return result;
}

/// `2 / (1 + value)` in Q2, for `value` from 0 to 1 in Q0, by three rounds of Newton's method.
template <Raw T>
[[gnu::noinline]] constexpr T two_over_one_plus(T value) {
  const auto half = static_cast<T>((value + (std::int64_t{1} << digits<T>)) >> 1);
  auto estimate = static_cast<T>(constant<T>(newton_start[0]) + multiply<T>(half, constant<T>(newton_start[1])));
  for (int round = 0; round < 3; ++round) {
    const auto error = static_cast<T>(constant<T>(1 << 29) - multiply<T>(half, estimate));
    estimate = static_cast<T>(estimate + shift_left<T>(multiply<T>(estimate, error), 2));
  }
  return estimate;
}

/// `1 / (1 + exp(-value))` in Q0, for at most 7 integer bits.
template <Raw T>
constexpr T logistic(T value, int integer_bits) {
  if (value == 0) return constant<T>(1 << 30);
  const T exponential = exp_of_negative(value < 0 ? value : static_cast<T>(-value), integer_bits);
  const T upper = shift_left<T>(two_over_one_plus(exponential), 1);
  return value > 0 ? upper : static_cast<T>(one<T> - upper);
}

/// `tanh(value)` in Q0, for at most 6 integer bits.
template <Raw T>
constexpr T tanh(T value, int integer_bits) {
  if (value == 0) return 0;
  const T exponential = exp_of_negative(value < 0 ? value : static_cast<T>(-value), integer_bits + 1);
  const T magnitude = shift_left<T>(two_over_one_plus(exponential) - constant<T>(1 << 29), 2);
  return value > 0 ? magnitude : static_cast<T>(-magnitude);
}

/// `1 / value` for a positive integer.
constexpr Multiplier reciprocal(std::int64_t value) {
  const int zeros = std::countl_zero(static_cast<std::uint64_t>(value));
  const auto fraction = static_cast<std::int32_t>((static_cast<std::uint64_t>(value) << zeros >> 32U) & 0x7fffffffU);
  return {shift_left(two_over_one_plus(fraction), 1), zeros - 63};
}

/// `sqrt(1/2)` in Q0.
inline constexpr std::int32_t root_of_half = 1518500250;

/// `1 / sqrt(value)`, by five rounds of Newton's method. A value below 1 counts as 1.
[[gnu::noinline]] constexpr Multiplier inverse_sqrt(std::int64_t value) {
  if (value <= 1) return {one<std::int32_t>, 0};
  int shift = 11;
  for (; value >= 1 << 29; value /= 4) ++shift;
  for (; value < 1 << 27; value *= 4) --shift;
  const std::int32_t half = rounding_shift_right(static_cast<std::int32_t>(value / 2), 1);  // All in Q3.
  std::int32_t estimate = 1 << 28;
  for (int round = 0; round < 5; ++round) {
    const std::int32_t cube = shift_left(multiply(multiply(estimate, estimate), estimate), 6);
    estimate = shift_left(multiply(3 << 27, estimate) - multiply(half, cube), 3);
  }
  return {shift_left(multiply(estimate, root_of_half), std::max(-shift, 0)), -std::max(shift, 0)};
}

/// The natural logarithm, in Q5, of a number of at least 1 with 19 fraction bits.
constexpr std::int32_t log_of_sum(std::int64_t sum) {
  const int excess = std::max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sum))) - 31, 0);
  const auto value = static_cast<std::int32_t>(sum >> excess);
  const auto headroom = [](std::int32_t x) { return std::countl_zero(static_cast<std::uint32_t>(x)) - 1; };

  // Split it into a power of sqrt(2), counted in Q6, and a rest near 2^(-1/4).
  const int even = headroom(value);
  const int odd = headroom(multiply(value, root_of_half));
  const std::int32_t rest = std::min(shift_left(multiply(value << even, root_of_half), 1), shift_left(value, odd));
  const std::int32_t power = (std::max(4 * (11 - even) + 1, 4 * (12 - odd) - 1) + 4 * excess) * (1 << 23);

  // A ratio of two cubics gives the logarithm of the rest.
  constexpr std::int32_t centre = 1805811301;
  const auto mean = static_cast<std::int32_t>((std::int64_t{rest} + centre + 1) / 2);
  const std::int32_t offset = 2 * (rest - centre);
  const std::int32_t square = multiply(offset, offset);
  const std::int32_t above = multiply(offset, rest) + multiply(multiply(offset, square), 117049297);
  const std::int32_t below =
      multiply(mean, 1057819769 + offset + multiply(127690142, square)) + multiply(638450708, offset);
  const std::int32_t ratio = multiply(rounding_shift_right(above, 6), shift_left(two_over_one_plus(below), 1));
  constexpr std::int32_t log_of_2 = 1488522236;
  return shift_left(multiply(power, log_of_2) + ratio, 1);
}

}  // namespace qgraph::fixed
