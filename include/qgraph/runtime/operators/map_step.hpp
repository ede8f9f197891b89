#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/runtime/kernel.hpp"

#include "qgraph/core/define_macros.inc"

// The Steps of elementwise operators. All types and functions share them, so that each adds only one loop to a program.
namespace qgraph::detail {

// A routine, and a copy of its constants. They lie in place, so that the many callers need no code to free them.
class Mapping {
 public:
  MapRoutine routine;
  int inputs;  // How many of the node's it takes.

  template <class Constants>
  Mapping(MapRoutine with, const Constants& given, int count = 1)
      : routine{with}, inputs{count}, size_{sizeof(Constants)} {
    static_assert(std::is_trivially_copy_constructible_v<Constants> && sizeof(Constants) <= most_bytes &&
                      alignof(Constants) <= alignof(std::max_align_t),
                  "the constants of an elementwise function are copied as bytes, and fill about 2 KB at most");
    if constexpr (!std::is_empty_v<Constants>) std::memcpy(bytes_.data(), &given, sizeof(Constants));
  }

  [[nodiscard]] std::span<const std::byte> constants() const { return {bytes_.data(), size_}; }

  // For a Step to keep. The heap aligns it for any type.
  [[nodiscard, gnu::noinline]] std::vector<std::byte> copy_constants() const {
    return {bytes_.data(), bytes_.data() + size_};
  }

 private:
  static constexpr std::size_t most_bytes = 2112;

  std::size_t size_;
  alignas(std::max_align_t) std::array<std::byte, most_bytes> bytes_;  // Only the first `size_` are set.
};

// The bytes of one element.
inline std::int64_t width_of(const Value& value) { return static_cast<std::int64_t>(bytes_of(value.type)); }

// A node whose inputs all follow from one 8-bit tensor, or are single constants, becomes a table for that tensor if its
// own results have 8 bits. So do whole chains, such as Dequantize, a float function and Quantize. The functions below
// see to that first.

// For a routine of plain code, which may throw. If given, `first_shape` stands in for that of the first input.
[[gnu::cold]] QGRAPH_API Step map_step(const Preparation& node, const Mapping& mapping,
                                       const Shape* first_shape = nullptr);

// The rest are empty where try_fast_path() would be.

// For a routine that works on vectors. `effort` is its time over that of a plain copy.
[[gnu::cold]] QGRAPH_API Step vector_map_step(const Preparation& node, const Mapping& mapping, int effort = 1);

// For a plain function from int16 to int16, through a table. Also empty if that would not pay.
[[gnu::cold]] QGRAPH_API Step word_table_step(const Preparation& node, const Mapping& mapping);

// For a float function.
[[gnu::cold]] QGRAPH_API Step formula_step(const Preparation& node, simd::Formula formula,
                                           const simd::FormulaConstants& constants = {});

// The vector routines for a quantized type.
inline const simd::QuantizedMaps& quantized_maps(const Preparation& node, ElementType type) {
  return simd::map_routines(node.kernels()).quantized.at(simd::type_index(type));
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/operators/map_step_impl.hpp"
#endif
