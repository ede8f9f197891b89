#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include "qgraph/core/error.hpp"

/// The arithmetic of elementwise operators on plain numbers. Integers wrap, where C++ would leave them undefined.
namespace qgraph::scalar {

/// A type in which sums and products of `T` wrap.
template <class T>
using Wrapping = std::conditional_t<std::integral<T>, std::uint64_t, T>;

template <class T>
constexpr T add(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
constexpr T subtract(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <class T>
constexpr T multiply(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
}

template <class T>
constexpr T negate(T value) {
  if constexpr (std::integral<T>) {
    return subtract<T>(0, value);
  } else {
    return -value;
  }
}

template <class T>
T absolute(T value) {
  return std::signbit(static_cast<double>(value)) ? negate(value) : value;
}

template <class T>
constexpr T maximum(T a, T b) {
  return a > b ? a : b;
}

template <class T>
constexpr T minimum(T a, T b) {
  return a < b ? a : b;
}

template <class T>
constexpr T squared_difference(T a, T b) {
  return multiply(subtract(a, b), subtract(a, b));
}

/// Integers round toward zero, and throw if `b` is 0.
template <class T>
constexpr T divide(T a, T b) {
  if constexpr (std::integral<T>) {
    require(b != 0, "it divides by zero");
    if (b == -1) return negate(a);
  }
  return static_cast<T>(a / b);
}

/// The remainder of divide().
template <class T>
T remainder(T a, T b) {
  if constexpr (std::integral<T>) {
    return subtract(a, multiply(divide(a, b), b));
  } else {
    return std::fmod(a, b);
  }
}

template <class T>
T floor_modulo(T a, T b) {
  const T rest = remainder(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? add(rest, b) : rest;
}

template <class T>
T floor_divide(T a, T b) {
  if constexpr (std::integral<T>) {
    return subtract<T>(divide(a, b), floor_modulo(a, b) != remainder(a, b) ? 1 : 0);
  } else {
    return static_cast<T>(std::floor(static_cast<double>(a) / b));
  }
}

/// Throws for a negative integer exponent.
template <class T>
T power(T base, T exponent) {
  if constexpr (std::integral<T>) {
    require(exponent >= 0, "an integer has no power of ", exponent);
    T result = 1;
    for (; exponent > 0; exponent /= 2, base = multiply(base, base)) {
      if (exponent % 2 != 0) result = multiply(result, base);
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
}

/// `bits` is limited to the shifts that `T` has.
template <std::integral T>
constexpr T shift_right(T value, T bits) {
  return static_cast<T>(value >> std::clamp<T>(bits, 0, sizeof(T) * 8 - 1));
}

inline float logistic(float x) { return 1 / (1 + std::exp(-x)); }

/// As logistic(), with the shortcuts that the runtimes' float kernel takes in both tails.
inline float logistic_with_cutoffs(float x) {
  if (x > 16.619047F) return 1;
  return x < -9 ? std::exp(x) : logistic(x);
}

inline float gelu(float x) { return 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2)); }

inline float approximate_gelu(float x) {
  constexpr auto root_of_2_over_pi = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return 0.5F * x * (1 + std::tanh(root_of_2_over_pi * (x + 0.044715F * (x * x * x))));
}

}  // namespace qgraph::scalar
