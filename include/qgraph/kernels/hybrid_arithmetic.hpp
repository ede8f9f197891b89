#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/core/affine.hpp"

namespace qgraph {

/// Quantizes `count` floats, `stride` apart, to int8 over their own range, and returns the parameters that it chose.
inline Affine quantize_row(const float* values, std::int64_t count, bool asymmetric, std::int8_t* out,
                           std::int64_t stride = 1) {
  // One range for each lane of a few vectors: a compiler may not reorder a single one.
  constexpr std::int64_t width = 32;
  std::array<float, width> lows{};
  std::array<float, width> highs{};
  const auto include = [&](std::int64_t first, std::int64_t lanes) {
    for (std::size_t lane = 0; lane < static_cast<std::size_t>(lanes); ++lane) {
      const float value = values[(first + static_cast<std::int64_t>(lane)) * stride];
      lows[lane] = value < lows[lane] ? value : lows[lane];
      highs[lane] = value > highs[lane] ? value : highs[lane];
    }
  };
  for (std::int64_t first = 0; first + width <= count; first += width) include(first, width);
  include(count - count % width, count % width);
  const float low = *std::min_element(lows.begin(), lows.end());
  const float high = *std::max_element(highs.begin(), highs.end());
  Affine row;
  float inverse = 1;
  if (low != high && asymmetric) {
    const double scale = (double{high} - low) / 255;
    const double offset = 128 - low / scale < 127 + high / scale ? -128 - low / scale : 127 - high / scale;
    row = {static_cast<float>(scale), saturate<std::int8_t>(round_to_int(offset))};
    inverse = 1 / row.scale;
  } else if (low != high) {
    row.scale = std::max(-low, high) / 127;
    inverse = 127 / std::max(-low, high);
  }
  const auto zero = static_cast<float>(row.zero_point);
  const float lowest = asymmetric ? -128 : -127;
  for (std::int64_t at = 0; at < count; ++at) {
    out[at] = static_cast<std::int8_t>(round_within(values[at * stride] * inverse, lowest - zero, 127 - zero) +
                                       row.zero_point);
  }
  return row;
}

/// The counterpart of LayerArithmetic for int8 weights and float inputs, one quantized row of them at a time.
struct HybridArithmetic {
  using Sum = std::int64_t;

  std::vector<float> weight_scales{};  ///< One for each output channel.
  Clamp<float> clamp;
  Affine row{};  ///< What quantize_row() chose for the present inputs.

  [[nodiscard]] Sum product(std::int8_t input, std::int8_t weight, int /*channel*/) const {
    return Sum{input - row.zero_point} * weight;
  }

  /// The output for a sum of products. `bias` may be null.
  [[nodiscard]] float finish(Sum sum, const float* bias, int channel) const {
    const float real = static_cast<float>(sum) * (weight_scales[static_cast<std::size_t>(channel)] * row.scale);
    return clamp(bias != nullptr ? real + bias[channel] : real);
  }
};

}  // namespace qgraph
