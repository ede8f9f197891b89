#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "qgraph/core/element_type.hpp"
#include "qgraph/kernels/reference/scalar.hpp"

/// Ways to combine many elements into one: a `start`, and a call that takes in one more element.
namespace qgraph::fold {

/// The sum, in `Total`. Integers wrap, as they do on the device.
template <class Total>
struct Sum {
  Total start = 0;

  constexpr Total operator()(Total total, Total value) const { return scalar::add(total, value); }
};

/// The product, in `Total`.
template <class Total>
struct Product {
  Total start = 1;

  constexpr Total operator()(Total total, Total value) const { return scalar::multiply(total, value); }
};

/// The sum of squares.
struct SumOfSquares {
  float start = 0;

  constexpr float operator()(float total, float value) const { return total + value * value; }
};

/// The largest element that is not NaN.
template <class T>
struct Max {
  T start = std::numeric_limits<T>::lowest();

  constexpr T operator()(T best, T value) const { return scalar::maximum(value, best); }
};

/// The smallest element that is not NaN.
template <class T>
struct Min {
  T start = std::numeric_limits<T>::max();

  constexpr T operator()(T best, T value) const { return scalar::minimum(value, best); }
};

/// Whether some element is true. Booleans are bytes here, of which all but 0 are true.
struct Any {
  std::uint8_t start = 0;
  constexpr std::uint8_t operator()(std::uint8_t total, std::uint8_t value) const {
    return total | (value != 0 ? 1 : 0);
  }
};

/// Whether every element is true.
struct All {
  std::uint8_t start = 1;
  constexpr std::uint8_t operator()(std::uint8_t total, std::uint8_t value) const { return value != 0 ? total : 0; }
};

/// What the runtimes sum elements of type `T` in.
template <class T>
using SumOf = Sum<std::conditional_t<QuantizedElement<T>, std::int32_t, T>>;

/// `sum / count`, with ties away from zero.
inline std::int32_t rounded_quotient(std::int32_t sum, std::int64_t count) {
  // Exact in double, which vectors can divide.
  const auto half = static_cast<double>(count >> 1);
  return static_cast<std::int32_t>((sum + std::copysign(half, sum)) / static_cast<double>(count));
}

}  // namespace qgraph::fold
