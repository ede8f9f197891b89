#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/ranges.hpp"

namespace qgraph {

/// The parameters that spread a finite `range`, widened to hold 0, over `type`, with a scale of at least `least_scale`.
inline Affine choose_affine(Interval range, ElementType type, bool symmetric, double least_scale) {
  const double low = std::min(range.min, 0.0F);
  const double high = std::max(range.max, 0.0F);
  const Clamp<std::int64_t> stored = detail::stored_range(type, symmetric);
  const double needed = symmetric ? std::max(-low, high) / static_cast<double>(stored.high)
                                  : (high - low) / static_cast<double>(stored.high - stored.low);
  const auto scale = static_cast<float>(std::clamp(std::max(needed, least_scale), 1e-30, 1e38));
  const std::int64_t zero_point = symmetric ? 0 : stored(stored.low + round_to_int(-low / scale));
  return {scale, static_cast<std::int32_t>(zero_point)};
}

/// The parameters of an activation. One that only held 0 gets a small range, to keep the biases after it precise.
inline Affine activation_affine(Interval range, ElementType type, bool symmetric) {
  if (range.empty() || (range.min == 0 && range.max == 0)) range = {0, 0x1p-7F};
  return choose_affine(range, type, symmetric, 1e-15);
}

namespace detail {

// The real values that `type` holds with these parameters.
inline Interval representable(Affine affine, ElementType type, bool symmetric) {
  const Clamp<std::int64_t> stored = stored_range(type, symmetric);
  return {affine.dequantize(stored.low), affine.dequantize(stored.high)};
}

// The parameters that give the same real values in the other 8-bit type.
inline Affine shifted(Affine affine, ElementType from, ElementType to) {
  return {affine.scale, affine.zero_point + static_cast<std::int32_t>(stored_range(to).low - stored_range(from).low)};
}

inline void require_zero_point(const std::string& name, Affine affine, ElementType type, bool symmetric) {
  const Clamp<std::int64_t> allowed = symmetric ? Clamp<std::int64_t>{0, 0} : stored_range(type);
  require(allowed(affine.zero_point) == affine.zero_point, "tensor ", quote(name), " is stored as ", type,
          ", so its zero point must be ", symmetric ? "0" : text(allowed.low, " to ", allowed.high), ", not ",
          affine.zero_point);
}

struct NudgedRange {
  Affine affine;
  Interval range;  // Moved so that 0 falls on a step.
};

// choose_affine() as ONE computes it.
inline NudgedRange nudge_as_one(Interval range, ElementType type, bool symmetric, double least_scale) {
  const Clamp<std::int64_t> stored = stored_range(type, symmetric);
  const auto steps = static_cast<double>(stored.high - stored.low);
  if (symmetric) {
    const Affine affine = choose_affine(range, type, true, std::max(least_scale, 1e-8));
    return {affine, representable(affine, type, true)};
  }
  const double low = std::min(range.min, 0.0F);
  const double scale = std::min(std::max({(std::max(range.max, 0.0F) - low) / steps, 1e-5, least_scale}), 1e38);
  const double zero = std::round(-low / scale);
  return {{static_cast<float>(scale), static_cast<std::int32_t>(stored.low) + round_to_int(zero)},
          {static_cast<float>(-zero * scale), static_cast<float>((steps - zero) * scale)}};
}

}  // namespace detail
}  // namespace qgraph
