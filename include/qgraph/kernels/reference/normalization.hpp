#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/shape.hpp"
#include "qgraph/kernels/fixed_point_math.hpp"

namespace qgraph::reference {

/// How an operator that computes in float reads and writes elements of type `T`.
template <class T>
struct RealValues {
  Affine input;
  Affine output{};

  [[nodiscard]] float read(T stored) const {
    if constexpr (std::same_as<T, float>) {
      return stored;
    } else {
      return input.dequantize(stored);
    }
  }

  [[nodiscard]] T write(float real) const {
    if constexpr (std::same_as<T, float>) {
      return real;
    } else {
      return output.quantize<T>(real);
    }
  }
};

/// The gamma or beta of a normalization. Each list has one entry, or one for each channel; no values stand for 0.
template <class T>
struct ChannelValues {
  std::span<const T> values;
  std::span<const Affine> affines;

  double operator[](std::size_t channel) const {
    if (values.empty()) return 0;
    return RealValues<T>{affines[affines.size() == 1 ? 0 : channel]}.read(values[values.size() == 1 ? 0 : channel]);
  }
};

/// A row of floats over its length.
inline void l2_normalize(std::span<const float> row, float* output) {
  float squares = 0;
  for (const float value : row) squares += value * value;
  const float length = std::max(std::sqrt(squares), 1e-6F);
  for (const float value : row) *output++ = value / length;
}

/// An 8-bit row over its length, with a scale of 1/128 and 0 in the middle of the type.
template <class T>
struct ByteL2Normalization {
  std::int32_t input_zero = 0;

  void operator()(std::span<const T> row, T* output) const {
    std::int64_t squares = 0;
    for (const T value : row) squares += std::int64_t{value - input_zero} * (value - input_zero);
    const Multiplier inverse = fixed::inverse_sqrt(squares);
    for (const T value : row) {
      // The runtimes put the factor 128 in different places for the two types, and so round differently.
      if constexpr (std::signed_integral<T>) {
        *output++ = saturate<T>(Multiplier{inverse.mantissa, inverse.exponent + 7}.apply(value - input_zero));
      } else {
        *output++ = saturate<T>(inverse.apply(128 * (value - input_zero)) + 128);
      }
    }
  }
};

/// Local response normalization of a row.
template <class T>
struct LocalResponse {
  RealValues<T> real;
  std::size_t radius;
  double bias;
  double alpha;
  double beta;

  void operator()(std::span<const T> row, T* output) const {
    for (std::size_t at = 0; at < row.size(); ++at) {
      float squares = 0;
      for (std::size_t near = at - std::min(at, radius); near <= std::min(at + radius, row.size() - 1); ++near) {
        squares += real.read(row[near]) * real.read(row[near]);
      }
      output[at] = real.write(real.read(row[at]) * static_cast<float>(std::pow(bias + alpha * squares, -beta)));
    }
  }
};

/// Root-mean-square normalization of a row.
template <class T>
struct RmsNormalization {
  RealValues<T> real;
  ChannelValues<T> gamma;
  ChannelValues<T> beta;
  double epsilon;

  void operator()(std::span<const T> row, T* output) const {
    double squares = 0;
    for (const T value : row) squares += static_cast<double>(real.read(value)) * real.read(value);
    const double root = std::sqrt(squares / static_cast<double>(row.size()) + epsilon);
    for (std::size_t at = 0; at < row.size(); ++at) {
      output[at] = real.write(static_cast<float>(gamma[at] * (real.read(row[at]) / root) + beta[at]));
    }
  }
};

/// Instance normalization: each channel of each sample gets its own mean and variance.
template <class T>
struct InstanceNormalization {
  RealValues<T> real;
  ChannelValues<T> gamma;
  ChannelValues<T> beta;
  double epsilon;
  Clamp<float> clamp;

  void operator()(const Shape& shape, int channel_axis, const T* input, T* output) const {
    if (shape.elements() == 0) return;
    const Layout layout{static_cast<std::size_t>(shape.elements(1, channel_axis)),
                        static_cast<std::size_t>(shape[channel_axis]),
                        static_cast<std::size_t>(shape.elements(channel_axis + 1))};
    for (std::int64_t done = 0; done < shape.elements(); done += shape.elements(1)) {
      for (std::size_t first = 0; first < layout.channels; first += block) {
        normalize(layout, first, input + done, output + done);
      }
    }
  }

 private:
  static constexpr std::size_t block = 64;  // Channels whose sums are kept at once.

  // One sample is [outer, channels, inner].
  struct Layout {
    std::size_t outer;
    std::size_t channels;
    std::size_t inner;
  };

  void normalize(const Layout& layout, std::size_t first, const T* input, T* output) const {
    const std::size_t count = std::min(block, layout.channels - first);
    const auto for_each_element = [&](const auto& action) {
      for (std::size_t outer = 0; outer < layout.outer; ++outer) {
        std::size_t at = (outer * layout.channels + first) * layout.inner;
        for (std::size_t channel = 0; channel < count; ++channel) {
          for (std::size_t inner = 0; inner < layout.inner; ++inner, ++at)
            action(channel, at, double{real.read(input[at])});
        }
      }
    };
    std::array<double, block> sums{};
    std::array<double, block> squares{};
    for_each_element([&](std::size_t channel, std::size_t /*at*/, double value) {
      sums[channel] += value;
      squares[channel] += value * value;
    });
    std::array<double, block> gains{};
    std::array<double, block> offsets{};
    const auto size = static_cast<double>(layout.outer * layout.inner);
    for (std::size_t channel = 0; channel < count; ++channel) {
      const double mean = sums[channel] / size;
      const double variance = std::max(squares[channel] / size - mean * mean, 0.0);
      gains[channel] = gamma[first + channel] / std::sqrt(variance + epsilon);
      offsets[channel] = beta[first + channel] - mean * gains[channel];
    }
    for_each_element([&](std::size_t channel, std::size_t at, double value) {
      output[at] = real.write(clamp(static_cast<float>(value * gains[channel] + offsets[channel])));
    });
  }
};

}  // namespace qgraph::reference
