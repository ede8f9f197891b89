#pragma once

#include <cstddef>
#include <cstdint>

#include "qgraph/core/isa.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// `output = start + left · right` for matrices as they lie in memory, where packing one would cost more than it gains.
///
/// Each element is 32 bits: a float, or two int16 values that follow each other in depth and make an int32 sum, which
/// wraps. Strides count such elements.
struct MatMulJob {
  std::int64_t rows = 0;
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  const void* left = nullptr;
  std::int64_t left_stride = 0;
  std::int64_t left_step = 1;  ///< Along a row.
  const void* right = nullptr;
  std::int64_t right_stride = 0;
  void* output = nullptr;
  std::int64_t output_stride = 0;
  const void* start = nullptr;  ///< Null for 0. It may be the output.
  std::int64_t start_stride = 0;
};

/// `totals[i] = start[i] + left row i · right row i`, for two matrices of floats or of int16 values.
struct RowDotJob {
  std::int64_t rows = 0;
  std::int64_t length = 0;
  const void* left = nullptr;
  const void* right = nullptr;
  const void* start = nullptr;
  void* totals = nullptr;
};

/// One instruction set's products of matrices that are not packed.
struct MatMulRoutines {
  void (*floats)(const MatMulJob&);
  void (*words)(const MatMulJob&);
  void (*float_rows)(const RowDotJob&);
  void (*word_rows)(const RowDotJob&);
};

/// The routines of `kernels`.
QGRAPH_API const MatMulRoutines& matmul_routines(Kernels kernels);

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/simd/matmul_impl.hpp"
#endif
