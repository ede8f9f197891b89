#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "qgraph/core/isa.hpp"
#include "qgraph/kernels/simd/dot.hpp"

#include "qgraph/core/define_macros.inc"

#ifdef QGRAPH_X86
#include <immintrin.h>

/// @cond
// What portable.hpp describes, in AVX2 with FMA.
QGRAPH_BEGIN_AVX2
namespace qgraph::simd::avx2 {

inline constexpr int vector_bytes = 32;
inline constexpr int max_vectors = 2;
constexpr int tile_rows(int vectors) { return vectors == 1 ? 8 : 6; }
inline constexpr bool is_tuned = true;
using EightBitDot = WordDot;

#include "qgraph/kernels/simd/body/vectors.inc"

template <class V>
QGRAPH_INLINE __m256i raw(V vector) {
  return as<__m256i>(vector);
}

QGRAPH_INLINE Floats dot(FloatDot /*kind*/, Floats sum, Floats inputs, Floats weights) {
  return _mm256_fmadd_ps(inputs, weights, sum);
}

QGRAPH_INLINE Ints dot(WordDot /*kind*/, Ints sum, Ints inputs, Ints weights) {
  // With intrinsics, GCC 12 does all products first and spills the sums.
  Ints products;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(inputs), "x"(weights));
  return sum;
}

QGRAPH_INLINE Longs multiply_even(Ints a, Ints b) { return as<Longs>(_mm256_mul_epi32(raw(a), raw(b))); }

QGRAPH_INLINE Ints odd_lanes(Ints vector) { return as<Ints>(_mm256_shuffle_epi32(raw(vector), 0xf5)); }

QGRAPH_INLINE Ints high_halves(Longs even, Longs odd) {
  return as<Ints>(_mm256_blend_epi32(raw(even >> 32), raw(odd), 0xaa));
}

template <std::integral T>
QGRAPH_INLINE Ints load_widened(const T* from) {
  if constexpr (sizeof(T) == 2) {
    return as<Ints>(_mm256_cvtepi16_epi32(load<__m128i>(from)));
  } else if constexpr (std::signed_integral<T>) {
    return as<Ints>(_mm256_cvtepi8_epi32(_mm_loadu_si64(from)));
  } else {
    return as<Ints>(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
  }
}

// GCC 12 makes four instructions of the portable form.
template <class Bytes>
QGRAPH_INLINE Words widen_bytes(Bytes bytes) {
  if constexpr (std::same_as<Bytes, Lanes<std::int8_t, vector_bytes / 2>>) {
    return as<Words>(_mm256_cvtepi8_epi16(as<__m128i>(bytes)));
  } else {
    return as<Words>(_mm256_cvtepu8_epi16(as<__m128i>(bytes)));
  }
}

QGRAPH_INLINE Words pack_words(Ints a, Ints b) { return as<Words>(_mm256_packs_epi32(raw(a), raw(b))); }

QGRAPH_INLINE Words order_words(Words packed) { return as<Words>(_mm256_permute4x64_epi64(raw(packed), 0xd8)); }

QGRAPH_INLINE Vector<std::uint8_t> pack_bytes(Words a, Words b) {
  const __m256i bytes = _mm256_packus_epi16(raw(a), raw(b));
  return as<Vector<std::uint8_t>>(_mm256_permutevar8x32_epi32(bytes, raw(Ints{0, 4, 1, 5, 2, 6, 3, 7})));
}

QGRAPH_INLINE Floats unfused(Floats product) {
  asm("" : "+x"(product));
  return product;
}

QGRAPH_INLINE Ints truncate(Floats values) { return as<Ints>(_mm256_cvttps_epi32(values)); }

#include "qgraph/kernels/simd/body/whole_parts.inc"

// A shuffle takes 16 entries, and gives 0 for an index whose top bit is set.
QGRAPH_INLINE Vector<std::uint8_t> look_up(const std::uint8_t* table, Vector<std::uint8_t> indices) {
  __m256i found[8];
  QGRAPH_UNROLL for (int part = 0; part < 8; ++part) {
    const __m256i low = _mm256_broadcastsi128_si256(load<__m128i>(table + 16 * part));
    const __m256i high = _mm256_broadcastsi128_si256(load<__m128i>(table + 16 * part + 128));
    found[part] = _mm256_shuffle_epi8(low, raw(indices)) | _mm256_shuffle_epi8(high, raw(indices ^ 128));
  }
  // Bits 6, 5 and 4 of an index each halve the choice.
  QGRAPH_UNROLL for (int half = 4; half > 0; half /= 2) {
    indices += indices;
    QGRAPH_UNROLL for (int part = 0; part < half; ++part) {
      found[part] = _mm256_blendv_epi8(found[part], found[part + half], raw(indices));
    }
  }
  return as<Vector<std::uint8_t>>(found[0]);
}

QGRAPH_INLINE void store_few(std::byte* to, std::uint64_t bits, int bytes) {
  if (bytes == 4) return store(to, static_cast<std::uint32_t>(bits));
  for (; bytes > 0; --bytes, bits >>= 8U) *to++ = static_cast<std::byte>(bits);
}

template <class V>
QGRAPH_INLINE void store_first(void* to, V vector, int bytes) {
  if (bytes == vector_bytes) [[likely]]
    return store(to, vector);
  // A masked store is slow on AMD's cores, and a call to memcpy would spill every register.
  auto* next = static_cast<std::byte*>(to);
  __m128i half = _mm256_castsi256_si128(raw(vector));
  if (bytes >= 16) {
    store(std::exchange(next, next + 16), half);
    if (bytes == 16) return;
    half = _mm256_extracti128_si256(raw(vector), 1);
  }
  if ((bytes & 8) != 0) {
    store(std::exchange(next, next + 8), half[0]);
    half = _mm_unpackhi_epi64(half, half);
  }
  if ((bytes & 7) != 0) store_few(next, static_cast<std::uint64_t>(half[0]), bytes & 7);
}

QGRAPH_INLINE std::uint32_t nonzero_lanes(Floats values) {
  return static_cast<std::uint32_t>(_mm256_movemask_ps(as<Floats>(values != 0)));
}

QGRAPH_INLINE bool any_below(Vector<std::uint16_t> vector, Vector<std::uint16_t> limit) {
  const __m256i shortfall = _mm256_subs_epu16(raw(limit), raw(vector));
  return _mm256_testz_si256(shortfall, shortfall) == 0;
}

QGRAPH_INLINE Floats square_root(Floats values) { return _mm256_sqrt_ps(values); }

}  // namespace qgraph::simd::avx2
QGRAPH_END_TARGET
/// @endcond
#endif

#include "qgraph/core/undefine_macros.inc"
