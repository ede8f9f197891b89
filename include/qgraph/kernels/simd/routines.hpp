#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include "qgraph/kernels/simd/im2col.hpp"
#include "qgraph/kernels/simd/rescale.hpp"
#include "qgraph/kernels/simd/slide.hpp"
#include "qgraph/kernels/simd/tile.hpp"
#include "qgraph/kernels/simd/winograd.hpp"
#include "qgraph/kernels/simd/zeros.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// The routines for blocks of one width.
struct BlockRoutines {
  void (*dense)(const TileJob&) = nullptr;
  void (*depthwise)(const TileJob&) = nullptr;
  void (*interleave)(const InterleaveJob&) = nullptr;
  std::array<void (*)(const SlideJob&), 2> slide{};             ///< By the number of passes, less 1; may be null.
  std::array<void (*)(const RescaleJob&), 6> rescale{};         ///< By Ending.
  std::array<void (*)(const TileJob&), 6> dense_and_rescale{};  ///< By Ending; null where they do not come in one.
};

/// One instruction set's routines for one element type. The loops around them are the same for all.
struct Routines {
  int lanes = 0;
  int max_vectors = 0;
  int element_bytes = 0;  ///< Of the layer's inputs.
  int group = 0;          ///< Of the Dot.
  int input_offset = 0;
  void (*im2col)(const Im2colJob&) = nullptr;
  void (*pad_row)(const PadJob&) = nullptr;
  bool converts = false;  ///< Whether the Dot's inputs are of another type than the layer's.
  void (*sum_rows)(const RowSumJob&) = nullptr;
  winograd::Transforms winograd{};        ///< For floats, and for bytes that are multiplied as words.
  zeros::Routines zeros{};                ///< For floats.
  std::array<BlockRoutines, 4> blocks{};  ///< By the number of vectors, less 1.
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/routines.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

/// The routines of `kernels` for layers whose inputs and outputs are `T`.
template <class T>
const Routines& routines_for(Kernels kernels) {
#if defined(QGRAPH_ARM) && !defined(QGRAPH_KERNELS)
  if constexpr (sizeof(T) == 1) {
    if (kernels == Kernels::neon_dot) return neon_dot::routines<T>;
  }
#endif
  return QGRAPH_SIMD_SELECT(kernels, routines<T>);
}

#ifdef QGRAPH_COMPILED
/// @cond
extern template const Routines& routines_for<float>(Kernels);
extern template const Routines& routines_for<std::uint8_t>(Kernels);
extern template const Routines& routines_for<std::int8_t>(Kernels);
extern template const Routines& routines_for<std::int16_t>(Kernels);
/// @endcond
#endif

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
