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

/// The gamma or beta of a normalization: one value, or one for each channel. No values stand for 0.
struct ChannelValues {
  std::span<const float> values;

  double operator[](std::size_t channel) const { return values.empty() ? 0 : values[values.size() == 1 ? 0 : channel]; }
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
struct LocalResponse {
  std::size_t radius;
  double bias;
  double alpha;
  double beta;

  void operator()(std::span<const float> row, float* output) const {
    for (std::size_t at = 0; at < row.size(); ++at) {
      float squares = 0;
      for (std::size_t near = at - std::min(at, radius); near <= std::min(at + radius, row.size() - 1); ++near) {
        squares += row[near] * row[near];
      }
      output[at] = row[at] * static_cast<float>(std::pow(bias + alpha * squares, -beta));
    }
  }
};

/// Root-mean-square normalization of a row.
struct RmsNormalization {
  ChannelValues gamma;
  ChannelValues beta;
  double epsilon;

  void operator()(std::span<const float> row, float* output) const {
    double squares = 0;
    for (const float value : row) squares += static_cast<double>(value) * value;
    const double root = std::sqrt(squares / static_cast<double>(row.size()) + epsilon);
    for (std::size_t at = 0; at < row.size(); ++at) {
      output[at] = static_cast<float>(gamma[at] * (row[at] / root) + beta[at]);
    }
  }
};

/// Instance normalization: each channel of each sample gets its own mean and variance.
struct InstanceNormalization {
  ChannelValues gamma;
  ChannelValues beta;
  double epsilon;
  Clamp<float> clamp;

  void operator()(const Shape& shape, int channel_axis, const float* input, float* output) const {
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

  void normalize(const Layout& layout, std::size_t first, const float* input, float* output) const {
    const std::size_t count = std::min(block, layout.channels - first);
    const auto for_each_element = [&](const auto& action) {
      for (std::size_t outer = 0; outer < layout.outer; ++outer) {
        std::size_t at = (outer * layout.channels + first) * layout.inner;
        for (std::size_t channel = 0; channel < count; ++channel) {
          for (std::size_t inner = 0; inner < layout.inner; ++inner, ++at) action(channel, at, double{input[at]});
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
      output[at] = clamp(static_cast<float>(value * gains[channel] + offsets[channel]));
    });
  }
};

}  // namespace qgraph::reference
