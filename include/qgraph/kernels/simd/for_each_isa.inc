// Compiles the file that QGRAPH_SIMD_BODY names once for each instruction set, in that set's namespace.
// A body includes nothing and has no lambdas, which would not get the instruction set on every compiler.

#include "qgraph/kernels/simd/isa/avx2.hpp"
#include "qgraph/kernels/simd/isa/avx512.hpp"
#include "qgraph/kernels/simd/isa/neon.hpp"
#include "qgraph/kernels/simd/isa/portable.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd::portable {
#include QGRAPH_SIMD_BODY
}

#ifdef QGRAPH_X86
QGRAPH_BEGIN_AVX2
namespace qgraph::simd::avx2 {
#include QGRAPH_SIMD_BODY
}
QGRAPH_END_TARGET

QGRAPH_BEGIN_AVX512
namespace qgraph::simd::avx512 {
#include QGRAPH_SIMD_BODY
}
QGRAPH_END_TARGET
#endif

#ifdef QGRAPH_ARM
namespace qgraph::simd::neon {
#include QGRAPH_SIMD_BODY
}

namespace qgraph::simd::neon_dot {
#include QGRAPH_SIMD_BODY
}
#endif

#undef QGRAPH_SIMD_BODY

#include "qgraph/core/undefine_macros.inc"
