#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "qgraph/quant/accurate/saturation.hpp"
#include "qgraph/quant/accurate/survey.hpp"

namespace qgraph::detail::accurate {

// Gives the activations of one graph the ranges with the least expected squared error on new samples.
class RangeChooser {
 public:
  RangeChooser(const Job& job, const Graph& graph, const Formats& formats, const std::vector<TensorSurvey>& survey,
               const std::vector<Interval>& calibrated, bool changes_ranges)
      : job_{job},
        graph_{graph},
        formats_{formats},
        survey_{survey},
        calibrated_{calibrated},
        saturation_{graph, formats},
        is_free_(survey.size()),
        is_shown_(survey.size()),
        changes_ranges_{changes_ranges} {
    for (const TensorId id : graph.tensors()) {
      is_free_[id.index()] =
          survey[id.index()].samples > 0 && scheme_of(graph, formats, id) != nullptr && !was_clipped(id);
    }
    for (const TensorId id : graph.inputs) is_free_[id.index()] = false;
    for (const TensorId id : graph.outputs) is_shown_[id.index()] = true;
    const std::vector<NodeId> order = graph.nodes();
    for (auto at = order.rbegin(); at != order.rend(); ++at) {
      for (const TensorId output : graph.node(*at).outputs) {
        if (!is_shown_[output.index()] || !inherits_range(output)) continue;
        for (const TensorId input : activations_of(*at)) is_shown_[input.index()] = true;
      }
    }
  }

  [[nodiscard]] bool is_free(TensorId id) const { return is_free_[id.index()]; }

  [[nodiscard]] Interval bounds_of(TensorId id) const { return saturation_[id]; }

  // Whether the node that writes a tensor gives it the parameters of its inputs.
  [[nodiscard]] bool inherits_range(TensorId id) const {
    const NodeId writer = graph_.producer(id);
    if (!writer || formats_[writer.index()].scheme == nullptr) return false;
    const Operation& operation = graph_.node(writer).operation;
    const OutputScale scale = formats_[writer.index()].scheme->rules_for(operation).output_scale.value_or(
        job_.operators.find(operation)->output_scale);
    Interval inputs{0, 0};
    for (const TensorId input : activations_of(writer)) inputs.include(calibrated_[input.index()]);
    return scale == OutputScale::same_as_input && !exceeds(calibrated_[id.index()], inputs);
  }

  [[nodiscard]] std::vector<TensorId> activations_of(NodeId id) const {
    const Node& node = graph_.node(id);
    const OperatorInfo& info = *job_.operators.find(node.operation);
    std::vector<TensorId> inputs;
    for (int at = 0; const TensorId input : node.inputs) {
      if (info.role(at++).kind == Role::Kind::activation && input) inputs.push_back(input);
    }
    return inputs;
  }

  // The best range for some channels of a free tensor, after they are multiplied by `gains`, if there are any.
  [[nodiscard]] Interval best_range(TensorId id, Span channels, std::span<const float> gains = {}) const {
    const TensorSurvey& tensor = survey_[id.index()];
    const SchemeInfo& scheme = *scheme_of(graph_, formats_, id);
    const Interval bounds = saturation_[id];
    Clipping clipping;
    double rounded = 0;
    for (std::size_t at = channels.first; at < channels.end(); ++at) {
      const ChannelSurvey& channel = tensor.channels[at];
      const float gain = gains.empty() ? 1 : gains[at];
      if (bounds.max > 0) channel.above.describe(clipping, gain, bounds.max);
      if (bounds.min < 0) channel.below.describe(clipping, -gain, -bounds.min);
      rounded += channel.nonzero;
    }
    const double steps = std::ldexp(1.0, bits_of(scheme.activation)) - 1;
    Interval range = clipping.best_range(rounded / 12, steps, scheme.symmetric_activations);
    // A range that ends just short of a clamp would move every value that the clamp caught.
    if (range.max > 0.98F * bounds.max) range.max = bounds.max;
    if (range.min < 0.98F * bounds.min) range.min = bounds.min;
    return overlap(range, {std::max(bounds.min, -9990.0F), bounds.max});
  }

  // The range that a free tensor gets if its channels stay as they are.
  [[nodiscard]] Interval whole_range(TensorId id) const {
    return changes_ranges_ ? best_range(id, {0, survey_[id.index()].channels.size()}) : calibrated_[id.index()];
  }

  // `gains` are by tensor.
  [[nodiscard]] std::vector<Interval> choose(const std::vector<std::vector<float>>& gains) const {
    std::vector<Interval> ranges = calibrated_;
    for (const NodeId writer : graph_.nodes()) {
      for (const TensorId id : graph_.node(writer).outputs) {
        Interval range;
        if (inherits_range(id)) {
          for (const TensorId input : activations_of(writer)) range.include(ranges[input.index()]);
        } else if (is_free(id)) {
          range = best_range(id, {0, survey_[id.index()].channels.size()}, gains[id.index()]);
        }
        if (is_shown_[id.index()]) range.include(calibrated_[id.index()]);
        // It changes no scale, and tells the quantizer that a divisor is positive.
        if (const float least = calibrated_[id.index()].min; least > 0 && least < range.max) range.min = least;
        if (is_ordinary(range) && survey_[id.index()].samples > 0) ranges[id.index()] = range;
      }
    }
    return ranges;
  }

 private:
  // Whether the user's method of calibration has left out values.
  [[nodiscard]] bool was_clipped(TensorId id) const {
    return exceeds(survey_[id.index()].range(), calibrated_[id.index()], 1e-3F);
  }

  const Job& job_;
  const Graph& graph_;
  const Formats& formats_;
  const std::vector<TensorSurvey>& survey_;
  const std::vector<Interval>& calibrated_;
  Saturation saturation_;
  std::vector<bool> is_free_;
  std::vector<bool> is_shown_;  // Whether its values reach an output as they are.
  bool changes_ranges_;
};

}  // namespace qgraph::detail::accurate
