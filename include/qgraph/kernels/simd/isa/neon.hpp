#pragma once

#include <concepts>
#include <cstdint>

#include "qgraph/kernels/simd/isa/portable.hpp"

#include "qgraph/core/define_macros.inc"

#ifdef QGRAPH_ARM
#include <arm_neon.h>

/// @cond
// What portable.hpp describes, in the NEON that every 64-bit Arm core has, and again with its dot products.
namespace qgraph::simd::neon {

using EightBitDot = WordDot;
using portable::widen_bytes;

#include "qgraph/kernels/simd/isa/neon.inc"

}  // namespace qgraph::simd::neon

namespace qgraph::simd::neon_dot {

using EightBitDot = SignedByteDot;

#include "qgraph/kernels/simd/isa/neon.inc"

// `sdot`, by its encoding. The GNU tools only take the name from Armv8.2 on, and to ask for that here would clash with
// a user's later -march. The symbols turn a register's name into its number.
QGRAPH_INLINE Ints dot(SignedByteDot /*kind*/, Ints sum, Ints inputs, Ints weights) {
  asm(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      ".set .Lqgraph_v\\n, \\n\n"
      ".endr\n"
      ".inst 0x4e809400 + .Lqgraph_%0 + .Lqgraph_%1 * 32 + .Lqgraph_%2 * 65536"
      : "+w"(sum)
      : "w"(inputs), "w"(weights));
  return sum;
}

// Lane i of the results, counted through all four, gets byte i of each row.
QGRAPH_INLINE void interleave_bytes(Ints (&rows)[4]) {
  const uint8x16x2_t upper = vzipq_u8(as<uint8x16_t>(rows[0]), as<uint8x16_t>(rows[1]));
  const uint8x16x2_t lower = vzipq_u8(as<uint8x16_t>(rows[2]), as<uint8x16_t>(rows[3]));
  QGRAPH_UNROLL for (int half = 0; half < 2; ++half) {
    const uint16x8x2_t both = vzipq_u16(as<uint16x8_t>(upper.val[half]), as<uint16x8_t>(lower.val[half]));
    rows[2 * half] = as<Ints>(both.val[0]);
    rows[2 * half + 1] = as<Ints>(both.val[1]);
  }
}

// The sums of neighbouring lanes: those of `a`, then those of `b`.
QGRAPH_INLINE Ints add_neighbours(Ints a, Ints b) { return as<Ints>(vpaddq_s32(as<int32x4_t>(a), as<int32x4_t>(b))); }

}  // namespace qgraph::simd::neon_dot
/// @endcond
#endif

#include "qgraph/core/undefine_macros.inc"
