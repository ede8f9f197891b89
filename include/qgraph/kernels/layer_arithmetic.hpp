#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/element_type.hpp"
#include "qgraph/core/fixed_point.hpp"

namespace qgraph {

/// How a layer turns inputs and weights into sums, and sums into outputs of type `Out`. Convolutions, fully connected
/// layers and matrix products share it. This is the quantized form; each list has an entry for each output channel.
template <class Out>
struct LayerArithmetic {
  using Sum = std::int64_t;

  std::int32_t input_zero = 0;
  std::vector<std::int32_t> weight_zeros{};
  std::vector<Multiplier> multipliers{};
  bool wide = false;  ///< Whether the device sums in 64 bits. If not, sums wrap at 32.
  std::int32_t output_zero = 0;
  Clamp<Out> clamp{};

  template <class In, class Weight>
  [[nodiscard]] Sum product(In input, Weight weight, int channel) const {
    return Sum{input - input_zero} * (weight - weight_zeros[static_cast<std::size_t>(channel)]);
  }

  /// The output for a sum of products. `bias` may be null.
  template <class Bias>
  [[nodiscard, gnu::noinline]] Out finish(Sum sum, const Bias* bias, int channel) const {
    if (bias != nullptr)
      sum = static_cast<Sum>(static_cast<std::uint64_t>(sum) + static_cast<std::uint64_t>(bias[channel]));
    const Multiplier multiplier = multipliers[static_cast<std::size_t>(channel)];
    return clamp(Sum{wide ? multiplier.apply(sum) : multiplier.apply(static_cast<std::int32_t>(sum))} + output_zero);
  }
};

/// The float form.
template <>
struct LayerArithmetic<float> {
  using Sum = float;

  Clamp<float> clamp;

  [[nodiscard]] static float product(float input, float weight, int /*channel*/) { return input * weight; }

  /// The output for a sum of products. `bias` may be null.
  [[nodiscard]] float finish(float sum, const float* bias, int channel) const {
    return clamp(bias != nullptr ? sum + bias[channel] : sum);
  }
};

}  // namespace qgraph
