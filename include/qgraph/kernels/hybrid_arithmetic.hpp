#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/core/affine.hpp"

namespace qgraph {

/// How a row of floats is quantized to int8 over its own range.
struct RowScale {
  Affine affine{};
  float inverse = 1;  ///< What the values are multiplied by.
  float low = 0;      ///< The bounds of the products.
  float high = 0;

  /// For values from `least` to `greatest`, which include 0.
  static RowScale of(float least, float greatest, bool asymmetric) {
    RowScale row;
    if (least != greatest && asymmetric) {
      const double scale = (double{greatest} - least) / 255;
      const double below = least / scale;
      const double above = greatest / scale;
      const double offset = 128 - below < 127 + above ? -128 - below : 127 - above;
      row.affine = {static_cast<float>(scale), saturate<std::int8_t>(round_to_int(offset))};
      row.inverse = 1 / row.affine.scale;
    } else if (least != greatest) {
      row.affine.scale = std::max(-least, greatest) / 127;
      row.inverse = 127 / std::max(-least, greatest);
    }
    row.low = static_cast<float>((asymmetric ? -128 : -127) - row.affine.zero_point);
    row.high = static_cast<float>(127 - row.affine.zero_point);
    return row;
  }
};

/// Quantizes `count` floats, `stride` apart, to int8 over their own range, and returns the parameters that it chose.
inline Affine quantize_row(const float* values, std::int64_t count, bool asymmetric, std::int8_t* out,
                           std::int64_t stride = 1) {
  float least = 0;
  float greatest = 0;
  for (std::int64_t at = 0; at < count; ++at) {
    least = std::min(least, values[at * stride]);
    greatest = std::max(greatest, values[at * stride]);
  }
  const RowScale row = RowScale::of(least, greatest, asymmetric);
  for (std::int64_t at = 0; at < count; ++at) {
    out[at] = static_cast<std::int8_t>(round_within(values[at * stride] * row.inverse, row.low, row.high) +
                                       row.affine.zero_point);
  }
  return row.affine;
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
