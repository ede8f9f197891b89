#pragma once

#include <cstdint>

#include "qgraph/core/isa.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// Fourier transforms of real rows, one in each lane. `length` is a power of two, and at least 4.
struct FourierJob {
  std::int64_t length = 0;
  const float* roots = nullptr;  ///< The two parts of `e^(-2πik / length)`, for k from 0 to `length / 2`.
  float* values = nullptr;       ///< [length][lane]. They are overwritten.
  float* results = nullptr;      ///< [length / 2 + 1][part][lane]
};

/// One instruction set's transform.
struct FourierRoutines {
  int lanes;
  void (*transform)(const FourierJob&);
};

/// The routines of `kernels`.
QGRAPH_API const FourierRoutines& fourier_routines(Kernels kernels);

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/simd/fourier_impl.hpp"
#endif
