#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

#include "qgraph/core/isa.hpp"
#include "qgraph/kernels/simd/dot.hpp"

#include "qgraph/core/define_macros.inc"

/// @cond
// The compiler's own 128-bit vectors. This file also says what each instruction set must provide.
namespace qgraph::simd::portable {

inline constexpr int vector_bytes = 16;

// The largest tile of sums that fits the registers: so many vectors of channels, times tile_rows().
inline constexpr int max_vectors = 2;
constexpr int tile_rows(int /*vectors*/) { return 4; }

// Whether a few percent of speed are worth more code. Every program holds this set, and few processors run it.
inline constexpr bool is_tuned = false;

// How 8-bit values are multiplied.
using EightBitDot = WordDot;

#include "qgraph/kernels/simd/body/vectors.inc"

QGRAPH_INLINE Floats dot(FloatDot /*kind*/, Floats sum, Floats inputs, Floats weights) {
  return sum + inputs * weights;
}

QGRAPH_INLINE Ints dot(WordDot /*kind*/, Ints sum, Ints inputs, Ints weights) {
  const Ints low = (as<Ints>(as<Uints>(inputs) << 16) >> 16) * (as<Ints>(as<Uints>(weights) << 16) >> 16);
  return wrapping_add(wrapping_add(sum, low), (inputs >> 16) * (weights >> 16));
}

// The signed 64-bit products of the even lanes.
QGRAPH_INLINE Longs multiply_even(Ints a, Ints b) {
  return Longs{static_cast<std::uint64_t>(std::int64_t{a[0]} * b[0]),
               static_cast<std::uint64_t>(std::int64_t{a[2]} * b[2])};
}

// Moves the odd lanes to the even ones.
QGRAPH_INLINE Ints odd_lanes(Ints vector) { return Ints{vector[1], vector[1], vector[3], vector[3]}; }

// The upper halves of `even` in the even lanes, and those of `odd` in the odd lanes.
QGRAPH_INLINE Ints high_halves(Longs even, Longs odd) {
  return Ints{as<Ints>(even)[1], as<Ints>(odd)[1], as<Ints>(even)[3], as<Ints>(odd)[3]};
}

// Loads one element for each lane.
template <std::integral T>
QGRAPH_INLINE Ints load_widened(const T* from) {
  return __builtin_convertvector(load<Lanes<T, lanes>>(from), Ints);
}

// Half a vector of bytes as words. Only a set whose EightBitDot is the WordDot needs it.
template <class Bytes>
QGRAPH_INLINE Words widen_bytes(Bytes bytes) {
  return __builtin_convertvector(bytes, Words);
}

template <class To, class From>
QGRAPH_INLINE Vector<To> narrow(Vector<From> a, Vector<From> b) {
  constexpr int count = vector_bytes / sizeof(From);
  const Vector<From> low = splat<From>(std::numeric_limits<To>::min());
  const Vector<From> high = splat<From>(std::numeric_limits<To>::max());
  const Lanes<To, count> halves[2] = {__builtin_convertvector(at_most(at_least(a, low), high), Lanes<To, count>),
                                      __builtin_convertvector(at_most(at_least(b, low), high), Lanes<To, count>)};
  return load<Vector<To>>(halves);
}

// Saturates to 16 bits, in an order that order_words() or pack_bytes() puts right.
QGRAPH_INLINE Words pack_words(Ints a, Ints b) { return narrow<std::int16_t, std::int32_t>(a, b); }

QGRAPH_INLINE Words order_words(Words packed) { return packed; }

// Saturates two results of pack_words() to unsigned bytes.
QGRAPH_INLINE Vector<std::uint8_t> pack_bytes(Words a, Words b) { return narrow<std::uint8_t, std::int16_t>(a, b); }

// Keeps a product from being fused with a sum, where the result must equal that of plain code.
QGRAPH_INLINE Floats unfused(Floats product) {
  const volatile Floats stored = product;
  return stored;
}

// Rounds toward 0. A value of 2^31 or more in size gives a multiple of 2^16.
QGRAPH_INLINE Ints truncate(Floats values) {
  return __builtin_convertvector(at_most(at_least(values, splat(-0x1p30F)), splat(0x1p30F)), Ints);
}

#include "qgraph/kernels/simd/body/whole_parts.inc"

// Replaces each byte by that entry of a table of 256.
QGRAPH_INLINE Vector<std::uint8_t> look_up(const std::uint8_t* table, Vector<std::uint8_t> indices) {
  QGRAPH_UNROLL for (int at = 0; at < vector_bytes; ++at) indices[at] = table[indices[at]];
  return indices;
}

[[gnu::noinline]] inline void store_part(void* to, Ints vector, int bytes) {
  if (bytes == vector_bytes / 2) return store(to, as<Longs>(vector)[0]);
  if (bytes == vector_bytes / 4) return store(to, vector[0]);
  __builtin_memcpy(to, &vector, static_cast<std::size_t>(bytes));
}

// Stores the first `bytes` of a vector.
template <class V>
QGRAPH_INLINE void store_first(void* to, V vector, int bytes) {
  if (bytes == vector_bytes) [[likely]]
    return store(to, vector);
  store_part(to, as<Ints>(vector), bytes);
}

// One bit for each lane that is not 0.
QGRAPH_INLINE std::uint32_t nonzero_lanes(Floats values) {
  const Ints bits = (values != 0) & Ints{1, 2, 4, 8};
  return static_cast<std::uint32_t>(bits[0] | bits[1] | bits[2] | bits[3]);
}

// Whether some element is below its limit.
QGRAPH_INLINE bool any_below(Vector<std::uint16_t> vector, Vector<std::uint16_t> limit) {
  const auto below = as<Longs>(vector < limit);
  return (below[0] | below[1]) != 0;
}

QGRAPH_INLINE Floats square_root(Floats values) {
  QGRAPH_UNROLL for (int at = 0; at < lanes; ++at) values[at] = __builtin_sqrtf(values[at]);
  return values;
}

}  // namespace qgraph::simd::portable
/// @endcond

#include "qgraph/core/undefine_macros.inc"
