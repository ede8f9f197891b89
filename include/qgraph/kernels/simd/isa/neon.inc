// What both NEON sets have.

inline constexpr int vector_bytes = 16;
inline constexpr int max_vectors = 4;
inline constexpr bool is_tuned = true;
// GCC loads the inputs of all rows first, so each row takes one register more.
constexpr int tile_rows(int vectors) { return vectors > 2 ? 9 - vectors : 8; }

#include "qgraph/kernels/simd/body/vectors.inc"

using portable::high_halves;
using portable::odd_lanes;
using portable::order_words;
using portable::store_first;

QGRAPH_INLINE Floats dot(FloatDot /*kind*/, Floats sum, Floats inputs, Floats weights) {
  return as<Floats>(vfmaq_f32(as<float32x4_t>(sum), as<float32x4_t>(inputs), as<float32x4_t>(weights)));
}

// Each operand is sorted into its even and its odd halves. In a tile that happens once for all its products.
QGRAPH_INLINE Ints dot(WordDot /*kind*/, Ints sum, Ints inputs, Ints weights) {
  const auto a = as<int16x8_t>(__builtin_shufflevector(as<Words>(inputs), Words{}, 0, 2, 4, 6, 1, 3, 5, 7));
  const auto b = as<int16x8_t>(__builtin_shufflevector(as<Words>(weights), Words{}, 0, 2, 4, 6, 1, 3, 5, 7));
  return as<Ints>(vmlal_high_s16(vmlal_s16(as<int32x4_t>(sum), vget_low_s16(a), vget_low_s16(b)), a, b));
}

QGRAPH_INLINE Longs multiply_even(Ints a, Ints b) {
  return as<Longs>(vmull_s32(vmovn_s64(as<int64x2_t>(a)), vmovn_s64(as<int64x2_t>(b))));
}

template <std::integral T>
QGRAPH_INLINE Ints load_widened(const T* from) {
  if constexpr (sizeof(T) == 2) {
    return as<Ints>(vmovl_s16(load<int16x4_t>(from)));
  } else if constexpr (std::signed_integral<T>) {
    return as<Ints>(vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(load<std::uint32_t>(from))))));
  } else {
    return as<Ints>(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(load<std::uint32_t>(from))))));
  }
}

QGRAPH_INLINE Words pack_words(Ints a, Ints b) {
  return as<Words>(vqmovn_high_s32(vqmovn_s32(as<int32x4_t>(a)), as<int32x4_t>(b)));
}

QGRAPH_INLINE Vector<std::uint8_t> pack_bytes(Words a, Words b) {
  return as<Vector<std::uint8_t>>(vqmovun_high_s16(vqmovun_s16(as<int16x8_t>(a)), as<int16x8_t>(b)));
}

QGRAPH_INLINE Floats unfused(Floats product) {
  asm("" : "+w"(product));
  return product;
}

QGRAPH_INLINE Floats square_root(Floats values) { return as<Floats>(vsqrtq_f32(as<float32x4_t>(values))); }

// The conversion saturates, and 2^31 - 1 is no multiple of 2^16.
QGRAPH_INLINE Ints truncate(Floats values) {
  return as<Ints>(vminq_s32(vcvtq_s32_f32(as<float32x4_t>(values)), vdupq_n_s32(0x7fff0000)));
}

#include "qgraph/kernels/simd/body/whole_parts.inc"

// One instruction takes 64 entries, and leaves the bytes whose index lies past them.
QGRAPH_INLINE Vector<std::uint8_t> look_up(const std::uint8_t* table, Vector<std::uint8_t> indices) {
  uint8x16_t found{};
  QGRAPH_UNROLL for (int part = 0; part < 4; ++part, indices -= 64, table += 64) {
    found = vqtbx4q_u8(found, vld1q_u8_x4(table), as<uint8x16_t>(indices));
  }
  return as<Vector<std::uint8_t>>(found);
}

QGRAPH_INLINE std::uint32_t nonzero_lanes(Floats values) {
  return vaddvq_u32(as<uint32x4_t>((values != 0) & Ints{1, 2, 4, 8}));
}

QGRAPH_INLINE bool any_below(Vector<std::uint16_t> vector, Vector<std::uint16_t> limit) {
  return vmaxvq_u32(as<uint32x4_t>(vector < limit)) != 0;
}
