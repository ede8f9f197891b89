#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "qgraph/quant/detail/findings.hpp"
#include "qgraph/quant/detail/fingerprint.hpp"
#include "qgraph/quant/statistics.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

QGRAPH_API Ranges ranges_from(const Statistics& statistics, const Model& model, const RangeMethod& method) {
  require(statistics.has_sample_ranges || !method.reads_sample_ranges(),
          "this method needs the range of each sample: measure with `sample_ranges`");
  require(statistics.has_histograms || !method.reads_histogram(),
          "this method needs histograms: measure with `histograms`");
  const MeasuredTensors numbers{model};
  std::vector<Interval> ranges;
  std::vector<Channels> channels;
  for (const TensorStatistics& tensor : statistics.tensors) {
    ranges.push_back(method.range_of(tensor));
    channels.push_back(statistics.has_channels ? tensor.channels : Channels{});
  }
  return {.graphs = numbers.by_graph(std::move(ranges)),
          .warnings = statistics.warnings,
          .channels = numbers.by_graph(std::move(channels))};
}

}  // namespace detail

QGRAPH_API void Statistics::merge(const Statistics& other) {
  if (&other == this) return merge(Statistics{other});
  if (other.samples == 0) return;
  if (samples == 0) {
    *this = other;
    return;
  }
  require(fingerprint == other.fingerprint && tensors.size() == other.tensors.size(),
          "the statistics are of different models");
  samples += other.samples;
  has_channels &= other.has_channels;
  has_sample_ranges &= other.has_sample_ranges;
  has_histograms &= other.has_histograms;
  for (std::size_t at = 0; at < tensors.size(); ++at) tensors[at].merge(other.tensors[at]);
  detail::append(warnings, other.warnings);
}

QGRAPH_API Ranges Statistics::ranges(const Model& model, const RangeMethod& method) const {
  require(
      detail::MeasuredTensors{model}.count() == tensors.size() && detail::fingerprint_of(model) == fingerprint,
      "the statistics are of another model, or of this one with other weights or optimizations; calibrate it again, "
      "with the same target and recipe, and optimize in both steps or in neither (--no-optimize)");
  return detail::ranges_from(*this, model, method);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
