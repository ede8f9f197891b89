#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "qgraph/core/array.hpp"

namespace qgraph::detail {

using RealElements = TypeList<float, double, Half, bool, std::uint8_t, std::int8_t, std::int16_t, std::uint16_t,
                              std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;

constexpr bool is_real(ElementType type) { return types::plain.contains(type) && type != ElementType::complex64; }
constexpr bool is_floating(ElementType type) { return (types::f16 | types::f32 | types::f64).contains(type); }

template <class From>
void widen_values(const Array& array, std::size_t first, std::size_t count, double* to) {
  const From* const from = reinterpret_cast<const From*>(array.bytes.data()) + first;
  for (std::size_t at = 0; at < count; ++at) {
    if constexpr (std::same_as<From, Half>) {
      to[at] = static_cast<float>(from[at]);
    } else {
      to[at] = static_cast<double>(from[at]);
    }
  }
}

template <class To>
void narrow_values(const double* from, std::size_t count, std::byte* bytes) {
  To* const to = reinterpret_cast<To*>(bytes);
  for (std::size_t at = 0; at < count; ++at) {
    const double value = from[at];
    if constexpr (std::integral<To>) {
      // From 2^53 on, a double may have rounded the integer that it came from.
      const bool fits = value == std::trunc(value) && std::abs(value) < 0x1p53 &&
                        value >= static_cast<double>(std::numeric_limits<To>::min()) &&
                        value <= static_cast<double>(std::numeric_limits<To>::max());
      require(fits, "it holds ", value, ", which does not fit ", element_type_of<To>);
      to[at] = static_cast<To>(value);
    } else if constexpr (std::same_as<To, double>) {
      to[at] = value;
    } else {
      const bool overflows = std::abs(value) > std::numeric_limits<float>::max();
      const auto single = static_cast<float>(overflows ? value * std::numeric_limits<double>::infinity() : value);
      if constexpr (std::same_as<To, Half>) {
        to[at] = Half::from(single);
      } else {
        to[at] = single;
      }
    }
  }
}

// The same real numbers in another type. Floats round; throws if an integer type cannot hold a value.
inline Array converted(const Array& array, ElementType type) {
  const auto widen = dispatch(RealElements{}, array.type, []<class T>() { return &widen_values<T>; });
  const auto narrow = dispatch(RealElements{}, type, []<class T>() { return &narrow_values<T>; });
  const auto size = static_cast<std::size_t>(array.shape.elements());
  std::vector<std::byte> result(size * bytes_of(type));
  std::array<double, 512> block{};
  for (std::size_t first = 0; first < size; first += block.size()) {
    const std::size_t count = std::min(block.size(), size - first);
    widen(array, first, count, block.data());
    narrow(block.data(), count, result.data() + first * bytes_of(type));
  }
  return {type, array.shape, Bytes::own(std::move(result))};
}

}  // namespace qgraph::detail
