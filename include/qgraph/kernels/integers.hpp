#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "qgraph/core/element_type.hpp"

namespace qgraph {

/// An integer of so many bytes, for kernels that only move or test bits. It may stand for a value of any type.
template <std::size_t Bytes>
using UnsignedOfSize = std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                                          std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

/// Someone else's int16, int32 or int64 elements. Kernels that take it are compiled once for all three.
struct Integers {
  const std::byte* data = nullptr;
  ElementType type = ElementType::int32;

  std::int64_t operator[](std::int64_t at) const {
    if (type == ElementType::int32) return reinterpret_cast<const std::int32_t*>(data)[at];
    if (type == ElementType::int64) return reinterpret_cast<const std::int64_t*>(data)[at];
    return reinterpret_cast<const std::int16_t*>(data)[at];
  }

  /// An element that is a position along an axis; throws if it lies outside.
  [[nodiscard]] std::int64_t position(std::int64_t at, std::int64_t length) const {
    const std::int64_t index = (*this)[at];
    require(index >= 0 && index < length, "index ", index, " is out of range for an axis of length ", length);
    return index;
  }
};

/// Writes element `at` of an array of int16, int32 or int64.
inline void store_integer(std::byte* data, ElementType type, std::int64_t at, std::int64_t value) {
  if (type == ElementType::int64) {
    reinterpret_cast<std::int64_t*>(data)[at] = value;
  } else if (type == ElementType::int16) {
    reinterpret_cast<std::int16_t*>(data)[at] = static_cast<std::int16_t>(value);
  } else {
    reinterpret_cast<std::int32_t*>(data)[at] = static_cast<std::int32_t>(value);
  }
}

}  // namespace qgraph
