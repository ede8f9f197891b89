#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/fixed_point.hpp"
#include "qgraph/kernels/fixed_point_math.hpp"

namespace qgraph {

/// The values of an integer type, for arithmetic that is compiled once for all such types.
template <class T>
inline constexpr Clamp<std::int32_t> range_of{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

/// The last step of a quantized operator: it scales a 32-bit result, adds the output's zero point and clamps.
template <class Out>
struct Rescale {
  Multiplier multiplier;
  std::int32_t zero_point = 0;
  Clamp<Out> clamp{};

  /// With a multiplier above 1, large values wrap as they do on the device.
  constexpr Out operator()(std::int32_t value) const {
    return clamp(std::int64_t{multiplier.apply(value)} + zero_point);
  }

  /// The same where nothing wraps, and the nearer bound elsewhere.
  [[nodiscard]] constexpr Out saturating(std::int32_t value) const {
    const Rescale rest{{multiplier.mantissa, std::min(multiplier.exponent, 0)}, zero_point, clamp};
    return rest(fixed::shift_left(value, std::max(multiplier.exponent, 0)));
  }
};

/// The same real value with other parameters, within the output's clamp.
template <class Out>
struct ChangeScale {
  std::int32_t input_zero = 0;
  Rescale<Out> output;

  constexpr Out operator()(std::int32_t stored) const {
    return output(saturate<std::int32_t>(std::int64_t{stored} - input_zero));
  }
};

/// For symmetric parameters whose scale is a power of two, within the runtimes' tolerance: that power.
inline std::optional<int> binary_exponent(Affine affine) {
  const float exponent = std::log2(affine.scale);
  if (affine.zero_point != 0 || std::abs(exponent - std::round(exponent)) >= 1e-3F) return {};
  return round_to_int(exponent);
}

}  // namespace qgraph
