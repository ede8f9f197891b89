#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/view.hpp"
#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/lookup_table.hpp"
#include "qgraph/kernels/map.hpp"

namespace qgraph::reference {

/// Calls `function(input row, output row)` for each row along the last axis. No row is empty.
template <class In, class Out, class Function>
void for_each_row(const Function& function, View<const In> input, Out* output) {
  const int depth = input.shape()[-1];
  for (std::int64_t done = 0, size = input.size(); done < size; done += depth) {
    function(std::span<const In>{input.data() + done, static_cast<std::size_t>(depth)}, output + done);
  }
}

/// The MapRoutine whose constants are a function of a row, and whose job is one row.
template <class Function, class In, class Out>
void map_row(const MapJob& job) {
  (*static_cast<const Function*>(job.constants))(std::span{job.in<In>(0), static_cast<std::size_t>(job.count)},
                                                 reinterpret_cast<Out*>(job.output));
}

/// The largest value of a row.
template <class T>
T largest(std::span<const T> row) {
  T result = std::numeric_limits<T>::lowest();
  for (const T value : row) result = std::max(result, value);
  return result;
}

/// Softmax of a row of floats.
struct FloatSoftmax {
  float beta = 1;

  void operator()(std::span<const float> row, float* output) const {
    const float top = largest(row);
    float sum = 0;
    for (std::size_t at = 0; at < row.size(); ++at) sum += output[at] = std::exp((row[at] - top) * beta);
    for (std::size_t at = 0; at < row.size(); ++at) output[at] /= sum;
  }
};

/// The logarithm of Softmax of a row of floats.
inline void log_softmax(std::span<const float> row, float* output) {
  const float top = largest(row);
  float sum = 0;
  for (const float value : row) sum += std::exp(value - top);
  const float log_sum = std::log(sum);
  for (const float value : row) *output++ = value - top - log_sum;
}

/// The exponentials of 8-bit values, by their distance below the largest of their row.
struct ByteExponentials {
  Multiplier to_q5;                       ///< From a difference of stored values to a real one in Q5.
  int radius;                             ///< The largest distance that is sure to fit Q5.
  std::array<std::int32_t, 256> table{};  ///< In Q0; 0 past the radius.

  /// `step` is the real distance of neighbouring stored values; it is not negative.
  [[gnu::cold]] explicit ByteExponentials(double step)
      : to_q5{Multiplier::of(std::min(step * 0x1p26, 0x1p31 - 1))},
        radius{static_cast<int>(std::min(std::ldexp(31, 26 - to_q5.exponent), 255.0))} {
    for (int distance = 0; distance <= radius; ++distance) {
      table[static_cast<std::size_t>(distance)] = fixed::exp_of_negative(to_q5.apply(-distance), 5);
    }
  }

  std::int32_t operator()(int distance) const { return table[static_cast<std::size_t>(distance)]; }

  /// The sum over a row, with 19 fraction bits. It is at least 1.
  template <class T>
  [[nodiscard]] std::int64_t sum(std::span<const T> row, T top) const {
    std::int64_t total = 0;
    for (const T value : row) total += rounding_shift_right((*this)(top - value), 12);
    return total;
  }
};

/// Softmax of an 8-bit row in fixed point. The whole range of `Out` stands for 0 up to, but not including, 1.
template <class In, class Out>
struct ByteSoftmax {
  ByteExponentials exponentials;

  void operator()(std::span<const In> row, Out* output) const {
    const In top = largest(row);
    const Multiplier reciprocal = fixed::reciprocal(exponentials.sum(row, top));
    const int shift = 12 - reciprocal.exponent - 8 * static_cast<int>(sizeof(Out));
    for (const In value : row) {
      const std::int32_t share = fixed::multiply(reciprocal.mantissa, exponentials(top - value));
      *output++ = saturate<Out>(rounding_shift_right(share, shift) + std::numeric_limits<Out>::min());
    }
  }
};

/// The logarithm of Softmax of an 8-bit row in fixed point. The output has a scale of 1/16, and 0 at its top.
template <class T>
struct ByteLogSoftmax {
  ByteExponentials exponentials;

  void operator()(std::span<const T> row, T* output) const {
    const T top = largest(row);
    const std::int64_t log_sum = fixed::log_of_sum(exponentials.sum(row, top));
    for (const T value : row) {
      const std::int64_t in_q5 = top - value > exponentials.radius ? -fixed::one<std::int32_t>
                                                                   : exponentials.to_q5.apply(value - top) - log_sum;
      *output++ = saturate<T>(rounding_shift_right(saturate<std::int32_t>(in_q5), 22) + std::numeric_limits<T>::max());
    }
  }
};

/// Softmax of an int16 row from two tables. The output has a scale of 2^-15.
struct Int16Softmax {
  Multiplier to_table;            ///< From a difference of stored values to the input of `exponential`.
  InterpolatedTable exponential;  ///< From -10 to 0.
  InterpolatedTable reciprocal;   ///< From 1 to 2.

  /// `step` is the real distance of neighbouring stored values; it is not negative. The tables are made in `Real`.
  template <class Real>
  [[gnu::cold]] static Int16Softmax of(double step) {
    constexpr Real steps = 65535;
    return {Multiplier::of(step / (10.0 / 65535)),
            InterpolatedTable::of([](Real x) { return std::exp(x); }, 10 / steps, 32767, 2 / steps),
            InterpolatedTable::of([](Real x) { return 1 / (1 + x); }, 1 / steps, -32768, 2 / steps)};
  }

  /// `1 / sum` as a factor with 15 fraction bits, and the width of the sum.
  [[nodiscard]] std::pair<std::int64_t, int> inverse_of(std::int64_t sum) const {
    const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sum)));
    const std::int64_t normalized = ((sum << (62 - bits)) + (std::int64_t{1} << 44)) >> 45;  // 2^16 to 2^17
    return {reciprocal(saturate<std::int16_t>(normalized - 98304)), bits};
  }

  void operator()(std::span<const std::int16_t> row, std::int16_t* output) const {
    const std::int16_t top = largest(row);
    std::int64_t sum = 0;
    for (std::size_t at = 0; at < row.size(); ++at) {
      sum += output[at] = exponential(saturate<std::int16_t>(std::int64_t{to_table.apply(row[at] - top)} + 32767));
    }
    const auto [factor, bits] = inverse_of(sum);
    for (std::size_t at = 0; at < row.size(); ++at) {
      output[at] = Clamp<std::int16_t>{.low = 0}((output[at] * factor + (std::int64_t{1} << (bits - 2))) >> (bits - 1));
    }
  }
};

/// Like ByteExponentials, in float and for any width.
class FloatExponentials {
 public:
  /// `step` is the real distance of neighbouring stored values.
  [[gnu::cold]] explicit FloatExponentials(float step) : step_{step} {
    for (std::size_t distance = 0; distance < near_.size(); ++distance) near_[distance] = compute(distance);
  }

  [[nodiscard]] float step() const { return step_; }

  float operator()(int distance) const {
    const auto at = static_cast<std::size_t>(distance);
    return at < near_.size() ? near_[at] : compute(at);
  }

  /// The sum over a row.
  template <class T>
  [[nodiscard]] float sum(std::span<const T> row, T top) const {
    float total = 0;
    for (const T value : row) total += (*this)(top - value);
    return total;
  }

 private:
  [[nodiscard]] float compute(std::size_t distance) const { return std::exp(-step_ * static_cast<float>(distance)); }

  float step_;
  std::array<float, 256> near_{};
};

/// Softmax of a quantized row that sums in float, and takes any output parameters.
template <class In, class Out>
struct SoftmaxInFloat {
  FloatExponentials exponentials;
  Affine to;

  void operator()(std::span<const In> row, Out* output) const {
    const In top = largest(row);
    const float factor = 1 / (exponentials.sum(row, top) * to.scale);
    for (const In value : row) *output++ = Affine{1, to.zero_point}.quantize<Out>(exponentials(top - value) * factor);
  }
};

/// The logarithm of Softmax of a quantized row that sums in float.
template <class T>
struct LogSoftmaxInFloat {
  FloatExponentials exponentials;
  Affine to;

  void operator()(std::span<const T> row, T* output) const {
    const T top = largest(row);
    const float gain = exponentials.step() / to.scale;
    const float offset = (exponentials.step() * top + std::log(exponentials.sum(row, top))) / to.scale;
    for (const T value : row) *output++ = Affine{1, to.zero_point}.quantize<T>(std::nearbyint(gain * value - offset));
  }
};

}  // namespace qgraph::reference
