#pragma once

#include <algorithm>
#include <cstdint>

#include "qgraph/kernels/hybrid_arithmetic.hpp"
#include "qgraph/kernels/simd/lanes.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// quantize_row() for adjacent rows. Nothing is read or written past their end.
struct QuantizeRowsJob {
  const float* input = nullptr;
  std::int64_t rows = 0;
  std::int64_t length = 0;
  bool asymmetric = false;
  std::int8_t* output = nullptr;
  Affine* parameters = nullptr;  ///< Receives those of each row.
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/row_quantizer.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

/// Does the job with `kernels`.
inline void quantize_rows(Kernels kernels, const QuantizeRowsJob& job) {
  QGRAPH_SIMD_SELECT(kernels, quantize_rows)(job);
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
