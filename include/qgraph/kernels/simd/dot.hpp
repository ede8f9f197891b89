#pragma once

#include <cstdint>

/// Fast kernels. Each is written once, in body/, and compiled for every instruction set in isa/.
///
/// They read up to 64 bytes past the end of their inputs, and never write past the end of their outputs.
namespace qgraph::simd {

/// A way to multiply: each 32-bit lane adds the products of `group` inputs and weights to its sum.
template <class InputType, class WeightType, class SumType>
struct Dot {
  using Input = InputType;
  using Weight = WeightType;
  using Sum = SumType;
  static constexpr int group = sizeof(Sum) / sizeof(Input);
};

/// One float in each lane.
using FloatDot = Dot<float, float, float>;

/// Two 16-bit integers in each lane. Where there is no ByteDot, 8-bit values are widened to this, because AVX2's own
/// byte product saturates.
using WordDot = Dot<std::int16_t, std::int16_t, std::int32_t>;

/// Four unsigned inputs and four signed weights in each lane.
using ByteDot = Dot<std::uint8_t, std::int8_t, std::int32_t>;

/// The same with signed inputs, as Arm has it. What is said of a ByteDot holds for this too.
using SignedByteDot = Dot<std::int8_t, std::int8_t, std::int32_t>;

/// Either way to multiply bytes.
template <class Kind>
concept OnBytes = Kind::group == ByteDot::group;

/// The bytes in a lane.
inline constexpr int lane_bytes = 4;

namespace detail {
template <class T, int Count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Count * sizeof(T))));  // NOLINT(modernize-use-using): GCC needs a typedef
};
}  // namespace detail

/// `Count` elements with the compiler's element-wise operators.
template <class T, int Count>
using Lanes = typename detail::VectorOf<T, Count>::Type;

}  // namespace qgraph::simd
