#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "qgraph/kernels/simd/curves.hpp"
#include "qgraph/kernels/simd/folds.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/normalize.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/folds.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

QGRAPH_API const FoldRoutines& fold_routines(Kernels kernels) {
  return QGRAPH_SIMD_SELECT(kernels, all_fold_routines());
}

template <class T, bool Largest>
Fold fold_of(Kernels kernels) {
  return QGRAPH_SIMD_SELECT(kernels, own_fold<T, Largest>());
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
