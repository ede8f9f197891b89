#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/runtime/kernel.hpp"

#include "qgraph/core/define_macros.inc"

// The Steps of elementwise operators. All types and functions share them, so that each adds only one loop to a program.
namespace qgraph::detail {

// A routine, and constants for it that the Step will copy.
struct Mapping {
  MapRoutine routine;
  std::span<const std::byte> constants;
  int inputs;  // How many of the node's it takes.

  template <class Constants>
  Mapping(MapRoutine with, const Constants& given, int count = 1)
      : routine{with}, constants{reinterpret_cast<const std::byte*>(&given), sizeof(Constants)}, inputs{count} {
    static_assert(std::is_trivially_copy_constructible_v<Constants> && alignof(Constants) <= alignof(std::max_align_t),
                  "a Step copies the constants of an elementwise function as bytes");
  }

  // The heap aligns it for any type.
  [[nodiscard]] std::vector<std::byte> copy_constants() const { return {constants.begin(), constants.end()}; }
};

// The bytes of one element.
inline std::int64_t width_of(const Value& value) { return static_cast<std::int64_t>(bytes_of(value.type)); }

// A node whose inputs all follow from one 8-bit tensor, or are single constants, becomes a table for that tensor if its
// own results have 8 bits. So do whole chains, such as Dequantize, a float function and Quantize. The functions below
// see to that first.

// For a routine of plain code, which may throw. If given, `first_shape` stands in for that of the first input.
QGRAPH_API Step map_step(const Preparation& node, const Mapping& mapping, const Shape* first_shape = nullptr);

// The rest are empty where try_fast_path() would be.

// For a routine that works on vectors. `effort` is its time over that of a plain copy.
QGRAPH_API Step vector_map_step(const Preparation& node, const Mapping& mapping, int effort = 1);

// For a plain function from int16 to int16, through a table. Also empty if that would not pay.
QGRAPH_API Step word_table_step(const Preparation& node, const Mapping& mapping);

// For a float function.
QGRAPH_API Step formula_step(const Preparation& node, simd::Formula formula,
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
