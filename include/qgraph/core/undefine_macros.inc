// Undoes define_macros.inc.

#pragma pop_macro("QGRAPH_API")
#pragma pop_macro("QGRAPH_ARM")
#pragma pop_macro("QGRAPH_BEGIN_AVX2")
#pragma pop_macro("QGRAPH_BEGIN_AVX512")
#pragma pop_macro("QGRAPH_BEGIN_TARGET")
#pragma pop_macro("QGRAPH_END_TARGET")
#pragma pop_macro("QGRAPH_INLINE")
#pragma pop_macro("QGRAPH_PRAGMA")
#pragma pop_macro("QGRAPH_SIMD_SELECT")
#pragma pop_macro("QGRAPH_UNROLL")
#pragma pop_macro("QGRAPH_VECTORIZE")
#pragma pop_macro("QGRAPH_X86")
