#pragma once

#include <concepts>
#include <cstdint>

#include "qgraph/core/isa.hpp"
#include "qgraph/kernels/simd/dot.hpp"

#include "qgraph/core/define_macros.inc"

#ifdef QGRAPH_X86
#include <immintrin.h>

/// @cond
// What portable.hpp describes, in AVX-512 with VNNI, and what a ByteDot needs besides.
// Where an intrinsic has a mask of all ones, GCC 12 warns of an uninitialized value inside its plain form.
QGRAPH_BEGIN_AVX512
namespace qgraph::simd::avx512 {

inline constexpr int vector_bytes = 64;
inline constexpr int max_vectors = 4;
constexpr int tile_rows(int vectors) { return vectors == 4 ? 6 : 8; }
inline constexpr bool is_tuned = true;
using EightBitDot = ByteDot;

#include "qgraph/kernels/simd/body/vectors.inc"

template <class V>
QGRAPH_INLINE __m512i raw(V vector) {
  return as<__m512i>(vector);
}

QGRAPH_INLINE Floats dot(FloatDot /*kind*/, Floats sum, Floats inputs, Floats weights) {
  return _mm512_fmadd_ps(inputs, weights, sum);
}

// With the intrinsics for these two, GCC 12 copies every sum on every step, which halves the speed.
QGRAPH_INLINE Ints dot(WordDot /*kind*/, Ints sum, Ints inputs, Ints weights) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
  return sum;
}

QGRAPH_INLINE Ints dot(ByteDot /*kind*/, Ints sum, Ints inputs, Ints weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
  return sum;
}

QGRAPH_INLINE Longs multiply_even(Ints a, Ints b) { return as<Longs>(_mm512_maskz_mul_epi32(0xff, raw(a), raw(b))); }

QGRAPH_INLINE Ints odd_lanes(Ints vector) {
  return as<Ints>(_mm512_maskz_shuffle_epi32(0xffff, raw(vector), _MM_PERM_DDBB));
}

QGRAPH_INLINE Ints high_halves(Longs even, Longs odd) {
  return as<Ints>(_mm512_mask_shuffle_epi32(raw(odd), 0x5555, raw(even), _MM_PERM_DDBB));
}

template <std::integral T>
QGRAPH_INLINE Ints load_widened(const T* from) {
  if constexpr (sizeof(T) == 2) {
    return as<Ints>(_mm512_maskz_cvtepi16_epi32(0xffff, load<__m256i>(from)));
  } else if constexpr (std::signed_integral<T>) {
    return as<Ints>(_mm512_maskz_cvtepi8_epi32(0xffff, load<__m128i>(from)));
  } else {
    return as<Ints>(_mm512_maskz_cvtepu8_epi32(0xffff, load<__m128i>(from)));
  }
}

// Transposes the lanes as a 4x4 matrix, which undoes or prepares instructions that work inside each 128 bits.
QGRAPH_INLINE __m512i transpose_lanes(__m512i vector) {
  return _mm512_maskz_permutexvar_epi32(0xffff, raw(Ints{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}),
                                        vector);
}

QGRAPH_INLINE Words pack_words(Ints a, Ints b) { return as<Words>(_mm512_packs_epi32(raw(a), raw(b))); }

QGRAPH_INLINE Words order_words(Words packed) {
  return as<Words>(_mm512_maskz_permutexvar_epi64(0xff, raw(Longs{0, 2, 4, 6, 1, 3, 5, 7}), raw(packed)));
}

QGRAPH_INLINE Vector<std::uint8_t> pack_bytes(Words a, Words b) {
  return as<Vector<std::uint8_t>>(transpose_lanes(_mm512_packus_epi16(raw(a), raw(b))));
}

QGRAPH_INLINE Floats unfused(Floats product) {
  asm("" : "+v"(product));
  return product;
}

QGRAPH_INLINE Ints truncate(Floats values) { return as<Ints>(_mm512_maskz_cvttps_epi32(0xffff, values)); }

template <int Vectors>
QGRAPH_INLINE Vector<std::uint8_t> whole_parts(const Ints (&fixed)[Vectors]) {
  const __m512i upper = raw(Words{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31} *
                                2 +
                            1);
  const __m512i front = _mm512_permutex2var_epi16(raw(fixed[0]), upper, raw(fixed[Vectors > 1 ? 1 : 0]));
  const __m512i back =
      Vectors > 2 ? _mm512_permutex2var_epi16(raw(fixed[Vectors > 2 ? 2 : 0]), upper, raw(fixed[Vectors - 1])) : front;
  return as<Vector<std::uint8_t>>(order_words(as<Words>(_mm512_packus_epi16(front, back))));
}

// The table is read as 128 pairs, of which one permutation takes 64.
QGRAPH_INLINE Vector<std::uint8_t> look_up(const std::uint8_t* table, Vector<std::uint8_t> indices) {
  using Halves = Vector<std::uint16_t>;
  Halves found[2] = {as<Halves>(indices) & 255, as<Halves>(indices) >> 8};
  QGRAPH_UNROLL for (Halves& index : found) {
    const __m512i low = _mm512_permutex2var_epi16(load<__m512i>(table), raw(index >> 1), load<__m512i>(table + 64));
    const __m512i high =
        _mm512_permutex2var_epi16(load<__m512i>(table + 128), raw(index >> 1), load<__m512i>(table + 192));
    index = (index < 128 ? as<Halves>(low) : as<Halves>(high)) >> ((index & 1) << 3);
  }
  return as<Vector<std::uint8_t>>((found[0] & 255) | found[1] << 8);
}

template <class V>
QGRAPH_INLINE void store_first(void* to, V vector, int bytes) {
  _mm512_mask_storeu_epi8(to, ~std::uint64_t{0} >> (vector_bytes - bytes), raw(vector));
}

QGRAPH_INLINE bool any_below(Vector<std::uint16_t> vector, Vector<std::uint16_t> limit) {
  return _mm512_cmplt_epu16_mask(raw(vector), raw(limit)) != 0;
}

QGRAPH_INLINE std::uint32_t nonzero_lanes(Floats values) { return _mm512_cmp_ps_mask(values, Floats{}, _CMP_NEQ_UQ); }

// Lane i of the results, counted through all four, gets byte i of each row.
QGRAPH_INLINE void interleave_bytes(Ints (&rows)[4]) {
  __m512i ordered[4];
  QGRAPH_UNROLL for (int row = 0; row < 4; ++row) ordered[row] = transpose_lanes(raw(rows[row]));
  const __m512i low[2] = {_mm512_unpacklo_epi8(ordered[0], ordered[1]), _mm512_unpacklo_epi8(ordered[2], ordered[3])};
  const __m512i high[2] = {_mm512_unpackhi_epi8(ordered[0], ordered[1]), _mm512_unpackhi_epi8(ordered[2], ordered[3])};
  rows[0] = as<Ints>(_mm512_unpacklo_epi16(low[0], low[1]));
  rows[1] = as<Ints>(_mm512_unpackhi_epi16(low[0], low[1]));
  rows[2] = as<Ints>(_mm512_unpacklo_epi16(high[0], high[1]));
  rows[3] = as<Ints>(_mm512_unpackhi_epi16(high[0], high[1]));
}

// The sums of neighbouring lanes: those of `a`, then those of `b`.
QGRAPH_INLINE Ints add_neighbours(Ints a, Ints b) {
  const Ints even{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
  return wrapping_add(as<Ints>(_mm512_permutex2var_epi32(raw(a), raw(even), raw(b))),
                      as<Ints>(_mm512_permutex2var_epi32(raw(a), raw(even + 1), raw(b))));
}

QGRAPH_INLINE Floats square_root(Floats values) { return _mm512_maskz_sqrt_ps(0xffff, values); }

}  // namespace qgraph::simd::avx512
QGRAPH_END_TARGET
/// @endcond
#endif

#include "qgraph/core/undefine_macros.inc"
