#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/fixed_point.hpp"

namespace qgraph {

/// Logistic and tanh with int16 results of scale 2^-15, interpolated in the table that LiteRT and Micro share.
/// Arguments have a scale of `1 / (3 · 4096)`.
class SigmoidTable {
 public:
  SigmoidTable() {
    for (std::size_t at = 0; at < knots_.size(); ++at) {
      knots_[at] = static_cast<std::uint16_t>(std::lround(65536 / (1 + std::exp(static_cast<double>(at) / -24))));
    }
    // The runtimes' knots are one higher here, which centres the error of the chords.
    for (const int at :
         {4,  8,  12, 14, 15, 16, 17, 19, 20, 21, 22, 25, 27, 28, 29, 30, 31,  33,  34,  35,  37,  39,
          40, 41, 43, 44, 45, 46, 49, 50, 54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255}) {
      ++knots_[static_cast<std::size_t>(at)];
    }
  }

  [[nodiscard]] std::int16_t logistic(std::int32_t value) const {
    const std::int32_t upper = interpolate(value, 9, 32767 << 10);
    return static_cast<std::int16_t>((value >= 0 ? upper + 512 : (1 << 25) - upper + 511) >> 10);
  }

  [[nodiscard]] std::int16_t tanh(std::int32_t value) const {
    const std::int32_t magnitude = interpolate(value, 8, 65535 << 8) - (1 << 23);
    return static_cast<std::int16_t>((value >= 0 ? magnitude + 128 : 127 - magnitude) >> 8);
  }

  /// The logistic function of 0, 1/24 and so on, with 16 fraction bits.
  [[nodiscard]] const std::array<std::uint16_t, 256>& knots() const { return knots_; }

 private:
  [[nodiscard]] std::int32_t interpolate(std::int32_t value, int fraction_bits, std::int32_t beyond) const {
    const std::int64_t magnitude = std::abs(std::int64_t{value});
    const auto piece = static_cast<std::size_t>(magnitude >> fraction_bits);
    if (piece >= 255) return beyond;
    const auto fraction = static_cast<std::int32_t>(magnitude & ((1 << fraction_bits) - 1));
    return (knots_[piece] << fraction_bits) + fraction * (knots_[piece + 1] - knots_[piece]);
  }

  std::array<std::uint16_t, 256> knots_{};
};

/// Takes an int16 value to the scale of SigmoidTable's arguments, with a 15-bit multiplier.
struct SigmoidArgument {
  std::int32_t multiplier = 3;
  int shift = 0;

  static SigmoidArgument of(float scale) {
    double factor = scale * 12288.0;
    int shift = 0;
    for (; factor <= 16383.5 && shift <= 30; ++shift) factor *= 2;
    return {static_cast<std::int32_t>(std::min(factor, 0x1p30)), shift};
  }

  constexpr std::int32_t operator()(std::int32_t stored) const {
    return saturate<std::int32_t>((std::int64_t{stored} * multiplier + ((std::int64_t{1} << shift) >> 1)) >> shift);
  }
};

/// Logistic or tanh of an int16 value.
struct WordSigmoid {
  SigmoidTable table;
  SigmoidArgument argument;
  bool is_tanh = false;

  std::int16_t operator()(std::int16_t stored) const {
    return is_tanh ? table.tanh(argument(stored)) : table.logistic(argument(stored));
  }
};

}  // namespace qgraph
