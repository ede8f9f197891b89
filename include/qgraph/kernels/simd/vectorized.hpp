#pragma once

#include "qgraph/core/isa.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {
namespace detail {

template <class Loops>
[[QGRAPH_VECTORIZE]] void run_portable(Loops& loops) {
  loops();
}

#ifdef QGRAPH_X86
// Without FMA, so that floats round as they do in plain code. Wider vectors would leave short rows to scalar code.
template <class Loops>
[[QGRAPH_VECTORIZE, gnu::target("avx2")]] void run_avx2(Loops& loops) {
  loops();
}
#endif

}  // namespace detail

/// Calls `loops`, plain code that the compiler has vectorized for `kernels`. The results are the same for all.
template <class Loops>
void vectorized([[maybe_unused]] Kernels kernels, Loops&& loops) {
#ifdef QGRAPH_X86
  if (kernels == Kernels::avx2 || kernels == Kernels::avx512) return detail::run_avx2(loops);
#endif
  detail::run_portable(loops);
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
