// The library's own macros. A header that uses one includes this file before its code, and undefine_macros.inc after
// it, so that none reaches a user's source. Such pairs may nest: the second file restores what the first one found.

#pragma push_macro("QGRAPH_API")
#pragma push_macro("QGRAPH_ARM")
#pragma push_macro("QGRAPH_BEGIN_AVX2")
#pragma push_macro("QGRAPH_BEGIN_AVX512")
#pragma push_macro("QGRAPH_BEGIN_TARGET")
#pragma push_macro("QGRAPH_END_TARGET")
#pragma push_macro("QGRAPH_INLINE")
#pragma push_macro("QGRAPH_PRAGMA")
#pragma push_macro("QGRAPH_SIMD_EITHER")
#pragma push_macro("QGRAPH_SIMD_SELECT")
#pragma push_macro("QGRAPH_UNROLL")
#pragma push_macro("QGRAPH_VECTORIZE")
#pragma push_macro("QGRAPH_X86")

// Marks a function whose body is in a *_impl.hpp header. By default the body is included and inline; with
// QGRAPH_COMPILED it comes from the qgraph::compiled library.
#ifdef QGRAPH_COMPILED
#define QGRAPH_API
#else
#define QGRAPH_API inline
#endif

#if defined(__x86_64__) && defined(__GNUC__)
#define QGRAPH_X86 1  // The AVX2 and AVX-512 kernels can be compiled.
#elif defined(__aarch64__) && defined(__GNUC__)
#define QGRAPH_ARM 1  // The NEON kernels can be compiled.
#endif

#define QGRAPH_PRAGMA(words) _Pragma(#words)

// Code between these is compiled for more instructions than the rest of the program, so users need no -march flag.
#ifdef __clang__
#define QGRAPH_BEGIN_TARGET(features) \
  QGRAPH_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define QGRAPH_END_TARGET QGRAPH_PRAGMA(clang attribute pop)
#else
#define QGRAPH_BEGIN_TARGET(features) QGRAPH_PRAGMA(GCC push_options) QGRAPH_PRAGMA(GCC target(features))
#define QGRAPH_END_TARGET QGRAPH_PRAGMA(GCC pop_options)
#endif

#define QGRAPH_BEGIN_AVX2 QGRAPH_BEGIN_TARGET("avx2,fma")
#define QGRAPH_BEGIN_AVX512 QGRAPH_BEGIN_TARGET("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")

#define QGRAPH_INLINE [[gnu::always_inline]] inline

// Arrays of vectors only stay in registers if every loop over them is unrolled.
#define QGRAPH_UNROLL QGRAPH_PRAGMA(GCC unroll 16)

// An entity of the instruction set that `kernels` names. Where a program has only one set, there is still a
// conditional: it resolves the name of a function template, where a comma would not.
#ifdef QGRAPH_KERNELS
#define QGRAPH_SIMD_SELECT(kernels, ...) QGRAPH_SIMD_EITHER(kernels, QGRAPH_KERNELS, QGRAPH_KERNELS, __VA_ARGS__)
#elif defined(QGRAPH_X86)
#define QGRAPH_SIMD_SELECT(kernels, ...)                                        \
  ((kernels) == ::qgraph::Kernels::avx512 ? ::qgraph::simd::avx512::__VA_ARGS__ \
                                          : QGRAPH_SIMD_EITHER(kernels, avx2, portable, __VA_ARGS__))
#elif defined(QGRAPH_ARM)  // Only 8-bit layers gain from dot products; see routines_for().
#define QGRAPH_SIMD_SELECT(kernels, ...) QGRAPH_SIMD_EITHER(kernels, portable, neon, __VA_ARGS__)
#else
#define QGRAPH_SIMD_SELECT(kernels, ...) QGRAPH_SIMD_EITHER(kernels, portable, portable, __VA_ARGS__)
#endif

#define QGRAPH_SIMD_EITHER(kernels, set, otherwise, ...) \
  ((kernels) == ::qgraph::Kernels::set ? ::qgraph::simd::set::__VA_ARGS__ : ::qgraph::simd::otherwise::__VA_ARGS__)

#ifdef __clang__
#define QGRAPH_VECTORIZE gnu::flatten
#else  // At -O2, GCC leaves every loop of unknown length scalar.
#define QGRAPH_VECTORIZE gnu::flatten, gnu::optimize("tree-vectorize", "vect-cost-model=dynamic")
#endif
