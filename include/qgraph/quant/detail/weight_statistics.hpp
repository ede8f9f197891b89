#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/quant/detail/constants.hpp"

// From a layer's weights to their scales, and those of its bias.
namespace qgraph::detail {

// The range and the sum of magnitudes of each channel of some weights.
struct WeightStatistics {
  std::vector<Interval> ranges;
  std::vector<double> magnitudes;
  int axis;

  WeightStatistics(const Array& weights, int channel_axis)
      : axis{weights.shape.rank() > 0 ? weights.shape.resolve(channel_axis) : 0} {
    const float* values = weights.view<float>().data();
    ranges.resize(weights.shape.rank() > 0 ? static_cast<std::size_t>(weights.shape[axis]) : 1);
    magnitudes.resize(ranges.size());
    for_each_run(weights.shape, ranges.size(), axis, [&](std::size_t channel, std::size_t first, std::size_t end) {
      Interval range = ranges[channel];
      double magnitude = 0;
      for (std::size_t at = first; at < end; ++at) {
        range.include(values[at]);
        magnitude += std::abs(values[at]);
      }
      ranges[channel] = range;
      magnitudes[channel] += magnitude;
    });
  }

  [[nodiscard]] Interval range() const {
    Interval all;
    for (const Interval channel : ranges) all.include(channel);
    return all;
  }

  // `least_scales` has one entry for each channel.
  [[nodiscard]] Quantization choose(ElementType type, bool symmetric, bool per_channel,
                                    const std::vector<double>& least_scales,
                                    Formulas formulas = Formulas::standard) const {
    Quantization parameters;
    const auto add = [&](Interval values, double least) {
      Affine affine = choose_affine(values, type, symmetric, least);
      if (formulas == Formulas::one) {
        const NudgedRange nudged = nudge_as_one(values, type, symmetric, least);
        affine = nudged.affine;
        parameters.min.push_back(nudged.range.min);
        parameters.max.push_back(nudged.range.max);
      }
      parameters.scales.push_back(affine.scale);
      parameters.zero_points.push_back(affine.zero_point);
    };
    if (per_channel && ranges.size() > 1) {
      parameters.axis = axis;
      for (std::size_t channel = 0; channel < ranges.size(); ++channel) add(ranges[channel], least_scales[channel]);
    } else {
      add(range(), least_scales.empty() ? 0 : *std::max_element(least_scales.begin(), least_scales.end()));
    }
    return parameters;
  }
};

inline Quantization bias_parameters(Affine input, const Quantization& weights) {
  Quantization product{.scales = weights.scales, .zero_points = std::vector<std::int64_t>(weights.scales.size())};
  for (float& scale : product.scales) scale *= input.scale;
  return product;
}

// For each channel of a layer, the least weight scale at which its arithmetic holds whatever the input.
inline std::vector<double> least_weight_scales(const WeightStatistics& weights, const View<const float>& bias,
                                               Affine input, Affine output, const SchemeInfo& scheme,
                                               bool corrects_bias) {
  // Runtimes rescale only 48 bits of a 64-bit sum.
  const double sum_limit = 0.99 * (scheme.bias == ElementType::int64 ? 0x1p47 : 0x1p31);
  const Clamp<std::int64_t> stored = stored_range(scheme.activation);
  const auto reach = static_cast<double>(std::max(stored.high - input.zero_point, input.zero_point - stored.low));
  // A multiplier below 2^-32 becomes 0 and loses the bias, whose scale must also stay a normal float.
  const double least = std::max(0x1p-26 * output.scale, 1e-36) / input.scale;
  std::vector<double> scales;
  for (std::size_t channel = 0; channel < weights.ranges.size(); ++channel) {
    // Rounding at most doubles a weight, and correcting the bias adds the rounding error once more.
    const double products = (corrects_bias ? 3 : 2) * reach * weights.magnitudes[channel];
    const double offset = std::abs(static_cast<double>(bias[static_cast<std::int64_t>(channel)])) / input.scale;
    scales.push_back(std::max((offset + products) / sum_limit, least));
  }
  return scales;
}

}  // namespace qgraph::detail
