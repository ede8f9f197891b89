#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/accurate/crew.hpp"
#include "qgraph/quant/accurate/summary.hpp"

namespace qgraph::detail::accurate {

// Masks, infinities and tensors of one value are the quantizer's business.
inline bool is_ordinary(Interval range) { return range.min < range.max && range.min > mask_level && range.max < 1e12F; }

struct ChannelSurvey {
  Tail above;
  Tail below;
  double sum = 0;
  double squares = 0;
  double nonzero = 0;
  double mean_squares = 0;  // The part of `squares` that each sample's mean explains.
};

struct TensorSurvey {
  std::vector<ChannelSurvey> channels;  // Along the last axis; none if it was not measured, or one for all.
  bool has_channels = false;
  double rows = 0;  // Values in each channel, over all samples.
  double samples = 0;
  std::size_t largest = 0;  // Elements, in any sample.

  // Of all values, and 0.
  [[nodiscard]] Interval range() const {
    Interval all{0, 0};
    for (const ChannelSurvey& channel : channels)
      all.include(Interval{-channel.below.furthest(), channel.above.furthest()});
    return all;
  }
};

// The float tensors of a model, channel by channel.
struct Survey {
  std::vector<std::vector<TensorSurvey>> graphs;
  std::vector<std::size_t> finite_samples;  // Those that it has counted.

  // How much of the variance of the average tensor lies between samples, and not within them.
  [[nodiscard]] double diversity() const {
    double shares = 0;
    double count = 0;
    for (const TensorSurvey& tensor : graphs.at(0)) {
      if (tensor.rows == tensor.samples || tensor.samples < 2) continue;
      double between = 0;
      double total = 0;
      for (const ChannelSurvey& channel : tensor.channels) {
        const double constant = channel.sum * channel.sum / tensor.rows;
        between += (channel.mean_squares - constant) * tensor.samples / (tensor.samples - 1);
        total += channel.squares - constant + 1e-4 * channel.squares;
      }
      if (total > 0) shares += between / total;
      if (total > 0) ++count;
    }
    return count > 0 ? shares / count : finite_samples.size() > 1 ? 1 : 0;
  }
};

// Runs samples through a float model, and leaves out those that lead to a NaN or infinity.
class Surveyor {
 public:
  Surveyor(const Job& job, const Model& model, const Ranges& ranges) : job_{job}, model_{model} {
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
      const Graph& graph = model.graphs[index];
      std::vector<TensorSurvey>& tensors = survey_.graphs.emplace_back(graph.tensor_id_limit());
      for (const TensorId id : graph.tensors()) {
        const Interval range = ranges.graphs[index][id.index()];
        if (!is_ordinary(range) || constant_behind(graph, id) != nullptr) continue;
        const Tensor& tensor = graph.tensor(id);
        const Shape& shape = tensor.signature.value_or(tensor.shape);
        TensorSurvey& entry = tensors[id.index()];
        entry.has_channels = shape.rank() > 0 && shape[-1] > 0 && shape[-1] <= most_channels;
        entry.channels.resize(entry.has_channels ? static_cast<std::size_t>(shape[-1]) : 1);
      }
    }
  }

  Survey run(std::span<const std::size_t> samples) && {
    std::vector<Record> records(job_.workers());
    std::vector<Record*> current(job_.workers());
    Crew crew{job_, model_, [&](std::size_t worker, std::size_t graph, TensorId id, const Value& value) {
                observe(*current[worker], survey_.graphs[graph][id.index()], value);
              }};
    // Sums are merged in the order of the samples, whatever the number of threads.
    for (; !samples.empty(); samples = samples.subspan(std::min(samples.size(), records.size()))) {
      const std::size_t count = std::min(samples.size(), records.size());
      for_each_task(job_.pool, count, [&](std::size_t at, std::size_t worker) {
        current[worker] = &records[at];
        records[at].clear();
        crew.run(worker, inputs_for(model_, model_, job_.samples[samples[at]]));
      });
      for (std::size_t at = 0; at < count; ++at) {
        if (merge(records[at])) survey_.finite_samples.push_back(samples[at]);
      }
    }
    return std::move(survey_);
  }

 private:
  static constexpr int most_channels = 8192;
  static constexpr std::size_t most_summaries = std::size_t{1} << 21U;

  struct Sighting {
    TensorSurvey* tensor;
    std::size_t elements;
    std::size_t first;  // In Record::summaries.
    bool is_regular;
  };

  // One sample. A tensor in a loop is seen in each round, and counts as that many samples.
  struct Record {
    std::vector<Sighting> sightings;
    std::vector<Summary> summaries;
    bool overflows = false;  // Whether a long loop gave more than it could hold.

    void clear() {
      sightings.clear();
      summaries.clear();
      overflows = false;
    }
  };

  static void observe(Record& record, TensorSurvey& tensor, const Value& value) {
    const std::size_t width = tensor.channels.size();
    if (width == 0 || value.type != ElementType::float32 || value.shape.elements() == 0) return;
    record.overflows |= record.summaries.size() > most_summaries;
    if (record.overflows) return;
    const View<const float> values = value.view<float>();
    const auto elements = static_cast<std::size_t>(values.size());
    const bool is_regular = !tensor.has_channels || (value.shape.rank() > 0 && std::cmp_equal(value.shape[-1], width));
    record.sightings.push_back({&tensor, elements, record.summaries.size(), is_regular});
    record.summaries.resize(record.summaries.size() + width);
    Summarizer::run({values.data(), elements}, std::span{record.summaries}.last(width));
  }

  static bool merge(const Record& record) {
    const auto is_finite = [](const Summary& summary) { return std::isfinite(summary.squares); };
    if (record.overflows || !all_of(record.summaries, is_finite)) return false;
    for (const Sighting& sighting : record.sightings) {
      TensorSurvey& tensor = *sighting.tensor;
      tensor.has_channels &= sighting.is_regular;
      const double rows = static_cast<double>(sighting.elements) / static_cast<double>(tensor.channels.size());
      tensor.rows += rows;
      tensor.samples += 1;
      tensor.largest = std::max(tensor.largest, sighting.elements);
      for (const Summary* summary = &record.summaries[sighting.first]; ChannelSurvey & channel : tensor.channels) {
        channel.above.add(summary->above);
        channel.below.add(summary->below);
        channel.sum += summary->sum;
        channel.squares += summary->squares;
        channel.mean_squares += static_cast<double>(summary->sum) * summary->sum / rows;
        channel.nonzero += summary->nonzero;
        ++summary;
      }
    }
    return true;
  }

  const Job& job_;
  const Model& model_;
  Survey survey_;
};

}  // namespace qgraph::detail::accurate
