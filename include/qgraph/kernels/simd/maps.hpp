#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/element_type.hpp"
#include "qgraph/core/isa.hpp"
#include "qgraph/kernels/binary_arithmetic.hpp"
#include "qgraph/kernels/map.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// Float functions with a vector form. Those before `exp` give the same bits as plain code.
enum class Formula : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  minimum,
  squared_difference,
  prelu,
  clamp,
  leaky_relu,
  hard_swish,
  absolute,
  negate,
  sign,
  square,
  root,
  inverse_root,
  floor,
  ceil,
  round,
  from_half,
  // These are within about 10^-5 of their true values, relatively.
  exp,
  log,
  sine,
  cosine,
  elu,
  logistic,
  swish,
  tanh,
  gelu,
  approximate_gelu,
  cube,
  complex_size,
  count,
};

/// The constants of a Formula.
struct FormulaConstants {
  Clamp<float> clamp{};  ///< Of the four basic operations, Formula::clamp and Formula::swish.
  float slope = 0;       ///< Of Formula::leaky_relu.
};

/// The constants of the routines whose inputs and output are all quantized.
struct SlopeConstants {
  std::array<Aligned, 2> inputs{};  ///< Only a squared difference uses more than their zero points.
  Multiplier positive{};
  Multiplier negative{};
  std::int32_t negative_sign = 1;  ///< A factor in front of `negative`.
  std::int32_t zero = 0;
  std::int32_t low = 0;
  std::int32_t high = 0;
  std::array<MultiplierEstimate, 2> estimates{};  ///< Of `positive` and `negative`, for the routines of two inputs.
};

/// The elementwise routines for one quantized type.
struct QuantizedMaps {
  MapRoutine quantize;            ///< Its constants are an Affine.
  MapRoutine dequantize;          ///< The same.
  MapRoutine to_other_width;      ///< TwoSlopes, from 8 bits to 16 or from 16 to 8.
  MapRoutine prelu;               ///< With 16 bits, the inputs' zero points must be 0.
  MapRoutine squared_difference;  ///< The same.
};

/// One instruction set's elementwise routines.
struct MapRoutines {
  std::array<MapRoutine, static_cast<std::size_t>(Formula::count)> formulas;
  std::array<QuantizedMaps, 3> quantized;  ///< By type_index().
  MapRoutine word_slopes;                  ///< TwoSlopes from int16 to int16.
  MapRoutine interpolate;                  ///< Its constants are an InterpolatedTable.
  MapRoutine word_sigmoid;                 ///< Its constants are a WordSigmoid whose multiplier is below 2^15.
};

/// Where uint8, int8, int16 and float stand in a table of routines.
constexpr std::size_t type_index(ElementType type) {
  if (type == ElementType::uint8 || type == ElementType::int8) return type == ElementType::uint8 ? 0 : 1;
  return type == ElementType::int16 ? 2 : 3;
}

/// The routines of `kernels`.
QGRAPH_API const MapRoutines& map_routines(Kernels kernels);

/// From int32 to `bytes` 1 or 2, by SlopeConstants::positive alone. This and the next two stand apart from MapRoutines,
/// so that a program for integer layers need not hold all those.
QGRAPH_API MapRoutine from_sums_routine(Kernels kernels, int bytes);

/// From bytes to bytes. Its constants are the 256 results.
QGRAPH_API MapRoutine byte_table_routine(Kernels kernels);

/// The SpreadRoutine of `kernels`. It reads nothing but its words, so it also serves the reference kernels.
QGRAPH_API SpreadRoutine spread_routine(Kernels kernels);

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/simd/maps_impl.hpp"
#endif
