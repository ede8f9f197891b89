#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "qgraph/core/affine.hpp"
#include "qgraph/kernels/simd/dot.hpp"

namespace qgraph::simd {

/// What sums become.
enum class Ending : std::uint8_t {
  floats,           ///< They only need a clamp.
  bytes,            ///< 8-bit outputs.
  rectified_bytes,  ///< The same, where the zero point is the lowest output.
  words,            ///< 16-bit outputs of 32-bit sums.
  wide_words,       ///< 16-bit outputs of 64-bit sums.
  hybrid,           ///< Floats, of inputs that were quantized at run time.
};

/// Turns rows of 32-bit sums into outputs, exactly as Multiplier::apply() does.
///
/// That takes 14 instructions for each vector, so 8-bit outputs are first estimated in float, with 16 fraction bits
/// and a known error. An estimate that is further than that error from the next output is the exact result. The rows
/// with one that is not, about 1 in 100, are put aside and rescaled exactly.
struct RescaleJob {
  int rows = 0;
  int channels = 0;
  std::byte* sums = nullptr;             ///< [row][vector][lane]
  const std::byte* constants = nullptr;  ///< From RescaleConstants: [vector][constant][lane]
  std::byte* output = nullptr;
  std::ptrdiff_t output_stride = 0;  ///< In bytes.
  std::int32_t zero = 0;
  std::int32_t low = 0;
  std::int32_t high = 0;
  std::int32_t* doubts = nullptr;  ///< Estimates only: room to list every row.

  /// 64-bit sums arrive in 32-bit parts. These count `2^part_shift` times, and all but the last go to `totals`.
  int part_shift = 0;
  bool first_part = true;
  bool last_part = true;
  std::byte* totals = nullptr;

  const Affine* inputs = nullptr;  ///< Ending::hybrid only: how the first row's inputs were quantized.
  int input_step = 0;              ///< 1 if each row has its own.
  Clamp<float> clamp{};            ///< For float outputs.
};

/// How many vectors of constants each vector of channels has.
inline constexpr int rescale_constants = 8;

/// The real value 1 in an estimate.
inline constexpr double estimate_one = 65536;

/// The most that the estimate of a layer's output is off: rounding the sum and the factor to float costs 1 each, as
/// does truncating; rounding the offset, the product and the result costs 2 together.
inline constexpr int layer_estimate_error = 5;

/// As std::ldexp(1, exponent), without a call. `exponent` is within ±1022.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52U);
}

/// The factor that a Multiplier stands for; at most 2^32, past which every sum but 0 overflows anyway.
inline double real_factor(Multiplier multiplier) {
  return multiplier.mantissa * power_of_two(std::min(multiplier.exponent, 32) - 31);
}

/// A Multiplier as vectors apply it: shift left, multiply, add `half`, shift right.
struct MultiplierSteps {
  std::uint32_t left;
  std::int32_t mantissa;
  std::uint32_t right;
  std::uint32_t half;

  constexpr explicit MultiplierSteps(Multiplier multiplier)
      : left{static_cast<std::uint32_t>(std::clamp(multiplier.exponent, 0, 31))},
        mantissa{multiplier.exponent < 32 ? multiplier.mantissa : 0},  // Such a shift leaves nothing of a sum.
        right{static_cast<std::uint32_t>(std::max(-multiplier.exponent, 0))},
        half{(1U << right) / 2} {}
};

/// A Multiplier as `sum · factor + offset`, which estimates an output less its lowest value.
struct MultiplierEstimate {
  float factor = 0;
  float offset_if_positive = 0;
  float offset_if_negative = 0;

  MultiplierEstimate() = default;

  /// `zero` is the zero point, less the lowest output.
  MultiplierEstimate(Multiplier multiplier, int zero)
      : factor{static_cast<float>(real_factor(multiplier) * estimate_one)} {
    // The first of the two roundings moves each threshold of the second toward 0.
    const double drift = multiplier.exponent < 0 ? power_of_two(multiplier.exponent - 1) : 0;
    offset_if_positive = static_cast<float>((zero + 0.5 + drift) * estimate_one + layer_estimate_error);
    offset_if_negative = static_cast<float>((zero + 0.5 - drift) * estimate_one + layer_estimate_error);
  }
};

/// Writes the constants of one lane. They lie in `block` as [vector][constant][lane].
struct RescaleConstants {
  std::byte* block = nullptr;
  int lanes = 0;
  int lane = 0;  ///< Counted through all vectors.

  /// For 32-bit sums.
  void write_exact(Multiplier multiplier) const {
    const MultiplierSteps steps{multiplier};
    put_long(0, static_cast<std::uint64_t>(steps.mantissa));
    put(2, steps.left);
    put(3, steps.half);
    put(4, steps.right);
  }

  /// For a MultiplierEstimate.
  void write_estimate(Multiplier multiplier, int zero) const {
    const MultiplierEstimate estimate{multiplier, zero};
    put(5, estimate.factor);
    put(6, estimate.offset_if_positive);
    put(7, estimate.offset_if_negative);
  }

  /// For 64-bit sums, which do not include `bias`.
  void write_wide(Multiplier multiplier, std::uint64_t bias) const {
    const std::uint64_t one = 1;
    const int shift = multiplier.short_shift();
    const auto mantissa = static_cast<std::uint64_t>(multiplier.short_mantissa());
    put_long(0, mantissa);
    // Adding 2^63 lets a logical shift stand in for the arithmetic one that AVX2 lacks.
    put_long(2, bias * mantissa + (one << (shift - 1)) + (one << 63U));
    put_long(4, static_cast<std::uint64_t>(shift));
    put(6, static_cast<std::uint32_t>(one << (63 - shift)));
  }

  /// For Ending::hybrid.
  void write_hybrid(std::int32_t weight_sum, float weight_scale, float bias) const {
    put(0, weight_sum);
    put(1, weight_scale);
    put(2, bias);
  }

 private:
  template <class T>
  void put(int constant, T value) const {
    const int inner = lane & (lanes - 1);  // A power of two. Dividing would take most of the time of a BatchMatMul.
    const int at = sizeof(T) == lane_bytes ? inner : inner - inner % 2;
    const std::ptrdiff_t vector = std::ptrdiff_t{lane - inner} * rescale_constants + std::ptrdiff_t{constant} * lanes;
    std::memcpy(block + (vector + at) * lane_bytes, &value, sizeof(T));
  }

  // Products are 64 bits wide, so even and odd lanes are worked on apart, each with a vector of its own.
  void put_long(int constant, std::uint64_t value) const { put(constant + lane % 2, value); }
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/rescale.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond
