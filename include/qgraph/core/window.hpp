#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "qgraph/core/error.hpp"
#include "qgraph/core/shape.hpp"

namespace qgraph {

/// Whether a sliding window may hang over the edge.
enum class Padding : std::int8_t { same = 0, valid = 1 };

/// How a window slides along one axis.
struct WindowAxis {
  int input = 1;
  int taps = 1;
  int stride = 1;
  int dilation = 1;
  int output = 1;
  int padding = 0;  ///< Before the first input element.

  /// Works out `output` and `padding`. Throws unless every position of every tap fits an `int`.
  static WindowAxis slide(Padding mode, int input, int taps, int stride, int dilation = 1) {
    require(taps > 0 && stride > 0 && dilation > 0, "a window of ", taps, " with stride ", stride, " and dilation ",
            dilation, " is not valid");
    const std::int64_t reach = std::int64_t{taps - 1} * dilation + 1;
    require(input + reach + stride < std::numeric_limits<int>::max() / 2, "a window of ", reach, " with stride ",
            stride, " on ", input, " elements is too large");
    const std::int64_t span = mode == Padding::same ? input : input - reach + 1;
    require(span >= 0, "a window of ", reach, " does not fit ", input, " elements");
    const std::int64_t output = divide_up(span, stride);
    const std::int64_t overhang = std::max<std::int64_t>((output - 1) * stride + reach - input, 0);
    return {input, taps, stride, dilation, static_cast<int>(output), static_cast<int>(overhang / 2)};
  }

  /// The input position that `tap` reads for output position `at`. It may lie outside.
  [[nodiscard]] constexpr int source(int at, int tap) const { return at * stride - padding + tap * dilation; }

  [[nodiscard]] constexpr bool inside(std::int64_t position) const { return position >= 0 && position < input; }
};

/// A window over a batch of NHWC images.
struct Window {
  int batches = 1;
  WindowAxis y{};
  WindowAxis x{};

  [[nodiscard]] constexpr std::int64_t taps() const { return std::int64_t{y.taps} * x.taps; }
  [[nodiscard]] constexpr std::int64_t output_pixels() const { return std::int64_t{batches} * y.output * x.output; }
  [[nodiscard]] constexpr Shape output_shape(std::int64_t channels) const {
    return {batches, y.output, x.output, channels};
  }
};

}  // namespace qgraph
