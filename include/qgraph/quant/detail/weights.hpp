#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "qgraph/quant/detail/learned.hpp"

namespace qgraph::detail {

// A quantized node's learned constant, and the parameters that it gets.
struct Weights {
  TensorId id;
  Array real;
  WeightStatistics statistics;
  Quantization parameters{};
  bool is_given = false;  // Whether the parameters were learned or set by hand.

  Weights(const Graph& graph, TensorId tensor, int channel_axis)
      : id{tensor}, real{values_behind(graph, id)}, statistics{real, channel_axis} {}

  void choose(const Graph& graph, const Request& request, Choice choice, ElementType type, bool symmetric,
              const std::vector<double>& least_scales) {
    std::optional<Quantization> given;
    if (const auto pin = request.pins.find(id); pin != request.pins.end()) {
      given = Quantization::of(pinned_affine(graph.tensor(id), pin->second, type, symmetric, request.options.formulas));
    } else {
      given = exact_parameters(*constant_behind(graph, id), real, statistics, type, symmetric);
    }
    parameters = statistics.choose(type, symmetric, choice.per_channel, least_scales, request.options.formulas);
    if (!given || (given->per_channel() && !parameters.per_channel())) return;
    is_given = true;
    parameters.min.clear();
    parameters.max.clear();
    const double greatest = least_scales.empty() ? 0 : *std::max_element(least_scales.begin(), least_scales.end());
    for (std::size_t channel = 0; channel < parameters.scales.size(); ++channel) {
      if (given->channel(channel).scale < (parameters.per_channel() ? least_scales[channel] : greatest)) continue;
      parameters.scales[channel] = given->channel(channel).scale;
      parameters.zero_points[channel] = given->channel(channel).zero_point;
    }
  }
};

}  // namespace qgraph::detail
