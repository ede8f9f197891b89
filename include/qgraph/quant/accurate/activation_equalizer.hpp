#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/unique_names.hpp"
#include "qgraph/quant/accurate/channel_classes.hpp"

namespace qgraph::detail::accurate {

// Enlarges the weak channels of 8-bit activations, so that each uses more of its tensor's integers. No channel shrinks,
// so none passes a ReLU6 that it would have met.
class ActivationEqualizer {
 public:
  ActivationEqualizer(const Job& job, const Graph& graph, const Formats& formats,
                      const std::vector<TensorSurvey>& survey, const RangeChooser& chooser)
      : graph_{graph},
        formats_{formats},
        survey_{survey},
        chooser_{chooser},
        classes_{job, graph, formats, survey, chooser},
        gains_(classes_.limit(), infinity) {
    find_room();
    for (float& gain : gains_) gain = std::isinf(gain) ? 1 : std::clamp(gain, 1.0F, greatest_gain);
    gains_[ChannelClasses::fixed] = 1;
    spare_weights();
  }

  // By tensor and channel.
  [[nodiscard]] std::vector<std::vector<float>> gains() {
    std::vector<std::vector<float>> result(survey_.size());
    for (const TensorId id : graph_.tensors()) result[id.index()] = gains_of(id);
    return result;
  }

  // Gives the layers of `graph`, a copy of the one that was examined, their new weights.
  void apply(Graph& graph) {
    UniqueNames names{graph};
    for (const ScalableLayer& layer : classes_.layers()) {
      const std::vector<float> read = gains_of(layer.input);
      const std::vector<float> written = gains_of(layer.output);
      const auto is_one = [](float gain) { return gain == 1; };
      if (all_of(read, is_one) && all_of(written, is_one)) continue;
      std::vector<float> weights = values_at(layer.weights);
      layer.wiring.for_each(
          [&](std::size_t at, std::size_t from, std::size_t to) { weights[at] *= written[to] / read[from]; });
      replace_constant(graph_, graph, layer.weights, Bytes::own(std::move(weights)), names);
      std::vector<float> bias = values_at(layer.bias);
      if (bias.empty()) continue;
      for (std::size_t channel = 0; channel < bias.size(); ++channel) bias[channel] *= written.at(channel);
      replace_constant(graph_, graph, layer.bias, Bytes::own(std::move(bias)), names);
    }
  }

 private:
  static constexpr float greatest_gain = 16;

  // For each class: at a gain of g, its readers' outputs get the noise `rounding / g² + weights · g²`.
  struct Noise {
    double rounding = 0;
    double weights = 0;
  };

  [[nodiscard]] std::vector<float> gains_of(TensorId id) {
    std::vector<float> gains(classes_.width(id));
    for (std::size_t channel = 0; channel < gains.size(); ++channel)
      gains[channel] = gains_[classes_.class_of(id, channel)];
    return gains;
  }

  [[nodiscard]] std::vector<float> values_at(Use use) const {
    const TensorId id = input_at(graph_.node(use.node), use.position);
    return id ? values_behind(graph_, id).bytes.to_vector<float>() : std::vector<float>{};
  }

  // A class may grow until one of its channels needs all the range that its tensor has anyway.
  void find_room() {
    DisjointSets sharing{survey_.size()};
    std::vector<TensorId> written;
    for (const TensorId id : graph_.tensors()) {
      if (chooser_.inherits_range(id)) {
        for (const TensorId input : chooser_.activations_of(graph_.producer(id)))
          sharing.join(id.index(), input.index());
      }
      const bool clamps = graph_.producer(id) && clamp_of(graph_.node(graph_.producer(id))).max < infinity;
      if (chooser_.is_free(id) && (clamps || !chooser_.inherits_range(id))) written.push_back(id);
    }
    std::vector<Interval> shared(survey_.size());
    for (const TensorId id : written) {
      shared[sharing.find(id.index())].include(chooser_.whole_range(id));
    }
    ranges_.resize(survey_.size());
    for (const TensorId id : graph_.tensors()) ranges_[id.index()] = shared[sharing.find(id.index())];
    for (const TensorId id : written) {
      const Interval all = overlap(ranges_[id.index()], chooser_.bounds_of(id));
      const bool is_fine = bits_of(scheme_of(graph_, formats_, id)->activation) > 8;
      for (std::size_t channel = 0; channel < classes_.width(id); ++channel) {
        const std::size_t index = classes_.class_of(id, channel);
        if (index == ChannelClasses::fixed) continue;
        float& gain = gains_[index];
        const Interval own = is_fine ? all : chooser_.best_range(id, {channel, 1});
        if (own.max > 0) gain = std::min(gain, all.max / own.max);
        if (own.min < 0) gain = std::min(gain, all.min / own.min);
      }
    }
  }

  // A larger channel also picks up more of the error of the weights that read it, unless it has a filter of its own.
  void spare_weights() {
    std::vector<Noise> noises(gains_.size());
    for (const ScalableLayer& layer : classes_.layers()) {
      if (!graph_.node(layer.node).operation.is<DepthwiseConv2D>() && !ranges_[layer.input.index()].empty())
        add_noise(layer, noises);
    }
    for (std::size_t index = 0; index < gains_.size(); ++index) {
      if (noises[index].weights <= 0) continue;
      const double best = std::pow(noises[index].rounding / noises[index].weights, 0.25);
      gains_[index] = static_cast<float>(std::clamp<double>(best, 1, gains_[index]));
    }
  }

  void add_noise(const ScalableLayer& layer, std::vector<Noise>& noises) {
    constexpr double left_by_compensation = 0.3;
    const std::vector<float> read = gains_of(layer.input);
    const std::vector<float> weights = values_at(layer.weights);
    const TensorSurvey& input = survey_[layer.input.index()];
    const TensorSurvey& output = survey_[layer.output.index()];
    std::vector<double> energies(read.size());
    std::vector<double> peaks(output.channels.size());
    layer.wiring.for_each([&](std::size_t at, std::size_t from, std::size_t to) {
      if (input.channels[from].nonzero == 0 || output.channels[to].nonzero == 0) return;
      const double weight = weights[at];
      energies[from] += weight * weight;
      peaks[to] = std::max(peaks[to], std::abs(weight) / read[from]);
    });
    double weight_steps = 0;  // Squared, and summed over the outputs.
    for (const double peak : peaks) weight_steps += peak * peak / (127 * 127);
    if (weight_steps == 0) return;
    const double taps = static_cast<double>(weights.size()) / static_cast<double>(read.size() * peaks.size());
    const double step = (ranges_[layer.input.index()].max - ranges_[layer.input.index()].min) / 255;
    for (std::size_t channel = 0; channel < read.size(); ++channel) {
      const ChannelSurvey& values = input.channels[channel];
      Noise& noise = noises[classes_.class_of(layer.input, channel)];
      noise.rounding += energies[channel] * step * step * values.nonzero / input.rows / weight_steps;
      noise.weights +=
          left_by_compensation * taps * (values.squares - values.sum * values.sum / input.rows) / input.rows;
    }
  }

  const Graph& graph_;
  const Formats& formats_;
  const std::vector<TensorSurvey>& survey_;
  const RangeChooser& chooser_;
  ChannelClasses classes_;
  std::vector<float> gains_;      // By class.
  std::vector<Interval> ranges_;  // By tensor, before equalization.
};

}  // namespace qgraph::detail::accurate
