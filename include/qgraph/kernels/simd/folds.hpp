#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/isa.hpp"
#include "qgraph/core/window.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// Folds each row of a matrix, or each column, to one total. Neither is empty.
struct FoldJob {
  const std::byte* input = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t stride = 0;      ///< From one row to the next, in elements.
  std::byte* totals = nullptr;  ///< Those of columns need a vector to spare.
  std::uint32_t flip = 0;       ///< The bits of each lane to invert so that what is sought is the largest.
  bool continues = false;       ///< Whether the totals of columns start from what they hold.
};

/// Pools some rows of the output, counted through the batch.
struct PoolJob {
  Window window;
  std::int64_t channels = 0;
  std::uint32_t flip = 0;
  Clamp<float> clamp;                ///< Of the results, with `flip` applied.
  const std::byte* input = nullptr;  ///< It starts with `input_row`.
  std::int64_t input_row = 0;
  std::byte* output = nullptr;  ///< It starts with row `first`.
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// One way to fold one element type.
struct Fold {
  void (*rows)(const FoldJob&) = nullptr;
  void (*columns)(const FoldJob&) = nullptr;
  void (*totals)(const FoldJob&) = nullptr;  ///< `columns` for a matrix of totals; null if these cannot be joined.
  void (*pool)(const PoolJob&) = nullptr;    ///< A sum gives the mean, and must stay below 2^23 in size if quantized.
  int total_bytes = 0;
};

/// Normalizes rows of floats.
struct NormalizeJob {
  const float* input = nullptr;
  float* output = nullptr;
  std::int64_t rows = 0;
  std::int64_t depth = 0;
  float factor = 1;              ///< The beta of Softmax, or what a sum of squares is multiplied by.
  float epsilon = 0;             ///< Added to that.
  float least = 0;               ///< The least divisor.
  const float* gamma = nullptr;  ///< With `beta`, one for each column, or null.
  const float* beta = nullptr;
  Clamp<float> clamp{};
};

/// One instruction set's routines that make one value of many. Arrays go by uint8, int8, int16 and float.
struct FoldRoutines {
  std::array<Fold, 4> sum;       ///< Totals are int32, which wrap, or floats.
  std::array<Fold, 4> largest;   ///< int8 shares the routines of uint8, and needs a flip.
  std::array<Fold, 4> position;  ///< That of the first largest, as an int32. The flip applies to the value as a float.
  void (*softmax)(const NormalizeJob&);
  void (*log_softmax)(const NormalizeJob&);
  void (*divide_by_root)(const NormalizeJob&);  ///< By that of the row's sum of squares.
  /// Gives each of the first `count` columns a mean of 0 and a variance of 1.
  void (*standardize_columns)(const NormalizeJob&, std::int64_t count);
};

/// The routines of `kernels`.
QGRAPH_API const FoldRoutines& fold_routines(Kernels kernels);

/// One of their `sum` or `largest`. A program that only calls this does not hold the others.
template <class T, bool Largest>
Fold fold_of(Kernels kernels);

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/simd/folds_impl.hpp"
#endif
