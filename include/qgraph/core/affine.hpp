#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "qgraph/core/fixed_point.hpp"

namespace qgraph {

/// One scale and zero point: `real = scale · (stored - zero_point)`.
struct Affine {
  float scale = 1;
  std::int32_t zero_point = 0;

  /// The nearest stored value, ties away from zero, limited to `T`.
  template <class T>
  [[nodiscard]] T quantize(float real) const {
    const float steps = real / scale;
    if constexpr (sizeof(T) > 2) {
      return saturate<T>(std::int64_t{round_to_int(steps)} + zero_point);
    } else {
      const std::int32_t zero = std::clamp(zero_point, -(1 << 23), 1 << 23);  // So that floats hold the bounds exactly.
      return static_cast<T>(zero + round_within(choose(std::isnan(steps), 0, steps),
                                                static_cast<float>(std::numeric_limits<T>::min() - zero),
                                                static_cast<float>(std::numeric_limits<T>::max() - zero)));
    }
  }

  /// The real value of `stored`.
  template <std::integral T>
  [[nodiscard]] constexpr float dequantize(T stored) const {
    // The difference is exact in float, so one rounding gives what the runtimes get by way of double.
    if constexpr (sizeof(T) <= 2) return scale * (static_cast<float>(stored) - static_cast<float>(zero_point));
    return static_cast<float>(static_cast<double>(scale) * static_cast<double>(std::int64_t{stored} - zero_point));
  }

  friend constexpr bool operator==(Affine, Affine) = default;
};

/// Inclusive bounds; by default the whole finite range of `T`.
template <class T>
struct Clamp {
  T low = std::numeric_limits<T>::lowest();
  T high = std::numeric_limits<T>::max();

  /// `value` within the bounds. NaN stays NaN.
  template <class Wide>
  constexpr T operator()(Wide value) const {
    using Both = std::common_type_t<Wide, T>;
    return static_cast<T>(
        std::min(std::max(static_cast<Both>(value), static_cast<Both>(low)), static_cast<Both>(high)));
  }
};

}  // namespace qgraph
