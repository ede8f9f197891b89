#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "qgraph/kernels/reference/indexing.hpp"
#include "qgraph/kernels/resize_axis.hpp"

namespace qgraph::reference {

/// ResizeNearestNeighbor of NHWC images. `rows` and `columns` have the source of each row and column of the output.
/// It makes the rows from `first` to `end`, counted through the batch.
inline void resize_nearest(const Shape& shape, std::size_t element_bytes, std::span<const std::int32_t> rows,
                           std::span<const std::int32_t> columns, const std::byte* input, std::size_t first,
                           std::size_t end, std::byte* output) {
  const std::size_t pixel_bytes = static_cast<std::size_t>(shape[3]) * element_bytes;
  const std::size_t row_bytes = columns.size() * pixel_bytes;
  output += first * row_bytes;
  for (std::int64_t before = -1; first < end; ++first, output += row_bytes) {
    const std::int64_t source = static_cast<std::int64_t>(first / rows.size()) * shape[1] + rows[first % rows.size()];
    if (std::exchange(before, source) == source) {
      std::memcpy(output, output - row_bytes, row_bytes);
      continue;
    }
    gather_pieces(std::ssize(columns), pixel_bytes, input, output,
                  [columns, start = source * shape[2]](std::int64_t x) { return start + columns.begin()[x]; });
  }
}

/// Mixes four pixels in float32. With `WeightsFirst`, the two shares of each are multiplied before its value is.
template <class T, bool WeightsFirst>
struct FloatBlend {
  float y;
  float x;

  T operator()(float top_left, float top_right, float bottom_left, float bottom_right) const {
    // Stored, so that no compiler fuses a product with the sum: that would move integer results.
    using Term = std::conditional_t<std::same_as<T, float>, const float, const volatile float>;
    Term first = WeightsFirst ? top_left * ((1 - y) * (1 - x)) : top_left * (1 - y) * (1 - x);
    Term second = WeightsFirst ? top_right * ((1 - y) * x) : bottom_left * y * (1 - x);
    Term third = WeightsFirst ? bottom_left * (y * (1 - x)) : top_right * (1 - y) * x;
    Term fourth = WeightsFirst ? bottom_right * (y * x) : bottom_right * y * x;
    const float sum = first + second + third + fourth;
    if constexpr (std::same_as<T, float>) {
      return sum;
    } else {
      return static_cast<T>(static_cast<std::int32_t>(sum + 0.5F));  // NOLINT(bugprone-incorrect-roundings)
    }
  }
};

/// Mixes four pixels of signed integers exactly, and rounds ties away from zero.
template <class T>
struct FixedPointBlend {
  using Sum = std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>;

  std::int32_t y;
  std::int32_t x;

  T operator()(T top_left, T top_right, T bottom_left, T bottom_right) const {
    constexpr int one = 1 << resize_fraction_bits;
    const Sum top = top_left * (one - x) + top_right * x;
    const Sum bottom = bottom_left * (one - x) + bottom_right * x;
    const Sum sum = top * one + (bottom - top) * y;
    return static_cast<T>((sum + one * one / 2 - (sum < 0 ? 1 : 0)) >> (2 * resize_fraction_bits));
  }
};

/// ResizeBilinear of NHWC images, with a tap for each row and column of the output.
template <class Blend, class T, class Tap>
void resize_bilinear(const Shape& shape, std::span<const Tap> rows, std::span<const Tap> columns, const T* input,
                     T* output) {
  const std::int64_t channels = shape[3];
  const std::int64_t row_length = shape[2] * channels;
  for (std::int64_t batch = 0; batch < shape[0]; ++batch) {
    for (const Tap& row : rows) {
      const T* top = input + (batch * shape[1] + row.low) * row_length;
      const T* bottom = input + (batch * shape[1] + row.high) * row_length;
      for (const Tap& column : columns) {
        const Blend blend{row.fraction, column.fraction};
        const std::int64_t left = column.low * channels;
        const std::int64_t right = column.high * channels;
        for (std::int64_t at = 0; at < channels; ++at)
          *output++ = blend(top[left + at], top[right + at], bottom[left + at], bottom[right + at]);
      }
    }
  }
}

}  // namespace qgraph::reference
