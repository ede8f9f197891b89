#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/fixed_point.hpp"

namespace qgraph {

/// A function of an int16 value, as 512 straight pieces.
struct InterpolatedTable {
  std::array<std::int16_t, 513> knots{};

  /// Samples a real function in the precision of `Real`, for an output whose zero point is 0. Each knot is moved by
  /// half the error in the middle of its piece.
  template <std::floating_point Real, class Function>
  [[gnu::cold]] static InterpolatedTable of(const Function& function, Real input_scale, std::int32_t input_zero,
                                            Real output_scale) {
    const Real first = input_scale * static_cast<Real>(-32768 - input_zero);
    const Real last = input_scale * static_cast<Real>(32767 - input_zero);
    const Real step = (last - first) / 512;
    const Real gain = 65536 / (output_scale * 32767 + output_scale * 32768);
    InterpolatedTable table;
    for (std::size_t piece = 0; piece < 512; ++piece) {
      const Real start = first + static_cast<Real>(piece) * step;
      const Real knot = std::round(function(start) * gain);
      const Real chord = std::round((function(first + static_cast<Real>(piece + 1) * step) * gain + knot) / 2);
      const Real error = chord - std::round(function(start + step / 2) * gain);
      // Where the function overflows, the error is infinite or NaN, and the knot alone has the right sign.
      table.knots[piece] =
          saturate<std::int16_t>(round_to_int(std::isfinite(error) ? knot - std::round(error / 2) : knot));
    }
    table.knots.back() = saturate<std::int16_t>(round_to_int(function(last) * gain));
    return table;
  }

  std::int16_t operator()(std::int16_t value) const {
    const auto piece = static_cast<std::size_t>(value + 32768) / 128;
    const auto rise = static_cast<std::int16_t>(knots[piece + 1] - knots[piece]);
    return static_cast<std::int16_t>(knots[piece] + ((rise * (value & 127) + 64) >> 7));
  }
};

}  // namespace qgraph
