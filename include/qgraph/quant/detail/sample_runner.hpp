#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/quant/calibrate_options.hpp"
#include "qgraph/quant/detail/channel_recorder.hpp"
#include "qgraph/quant/detail/fit_sample.hpp"
#include "qgraph/quant/detail/measured_tensors.hpp"
#include "qgraph/quant/detail/recorder.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"

namespace qgraph::detail {

// What one share of the samples showed.
struct Measured {
  static constexpr std::size_t most_reports = 5;

  std::vector<TensorStatistics> tensors;  // By number, and without their channels.
  ChannelRecorder channels;
  Warnings reports{};  // Of the first samples that were not finite.
  std::size_t not_finite = 0;
};

// Runs samples on one interpreter. It reads each tensor as soon as it is computed, while that is still in the cache.
class SampleRunner {
 public:
  // `recorder` may be null.
  SampleRunner(const Model& model, const KernelSet& kernels, const CalibrateOptions& options, int threads,
               Measured& total, Recorder* recorder)
      : options_{options},
        numbers_{model},
        total_{total},
        recorder_{recorder},
        sample_(numbers_.count()),
        interpreter_{
            model, kernels, {.threads = threads, .observer = [this](int graph, TensorId id, const Value& value) {
                               observe(static_cast<std::size_t>(graph), id, value);
                             }}} {}

  void run(const Samples& samples, std::size_t index) {
    const std::vector<Array> sample = samples[index];
    // A NaN in the state would spoil all the samples after it. An infinity may be a mask.
    if (!options_.keep_state || std::exchange(saw_nan_, false)) interpreter_.reset();
    culprit_ = nullptr;
    if (options_.signatures.empty()) run_graph(samples, index, sample);
    for (const std::string& key : options_.signatures) {
      interpreter_.select_signature(key);
      with_context([&] { return "signature " + quote(key); }, [&] { run_graph(samples, index, sample); });
    }
    end_sample(culprit_ == nullptr);
    if (culprit_ != nullptr && total_.not_finite++ < Measured::most_reports) {
      total_.reports.push_back(text("sample ", index, " has a NaN or infinity, first in ", quote(culprit_->name)));
    }
  }

 private:
  void run_graph(const Samples& samples, std::size_t index, const std::vector<Array>& sample) {
    const Graph& graph = interpreter_.graph();
    require_data_for_each_input(graph, sample.size());
    for (std::size_t at = 0; at < sample.size(); ++at) {
      const auto where = [&] { return index == 0 ? samples.origin(at) : text(samples.origin(at), ", sample ", index); };
      const auto fit = [&] { return fit_sample(sample[at], graph, graph.tensor(graph.inputs[at])); };
      interpreter_.set_input(static_cast<int>(at), with_context(where, fit));
    }
    with_context([&] { return text("sample ", index); }, [&] { interpreter_.run(); });
  }

  void observe(std::size_t graph, TensorId id, const Value& value) {
    if (value.type != ElementType::float32) return;
    const View<const float> view = value.view<float>();
    const std::span<const float> values{view.data(), static_cast<std::size_t>(view.size())};
    const Extent extent = extent_of(values);
    if (culprit_ == nullptr && !extent.is_finite) culprit_ = value.tensor;
    saw_nan_ |= extent.has_nan;
    const std::size_t number = numbers_.of(graph, id);
    TensorStatistics& tensor = sample_[number];
    tensor.range.include(extent.range);
    if (options_.sample_ranges) include_in_sample_range(tensor, values, extent.range);
    if (options_.histograms) tensor.histogram.observe(values, extent);
    total_.channels.observe(number, value.shape, values);
    if (recorder_ != nullptr) recorder_->observe(number, values);
  }

  // ONE passes over the lowest float, which pads the input of a maximum.
  static void include_in_sample_range(TensorStatistics& tensor, std::span<const float> values, Interval range) {
    constexpr float padding = std::numeric_limits<float>::lowest();
    if (range.min == padding) {
      range = {};
      for (const float value : values) {
        if (value != padding) range.include(value);
      }
    }
    if (range.empty()) return;
    tensor.sample_ranges.resize(1);
    tensor.sample_ranges[0].include(range);
  }

  void end_sample(bool finite) {
    for (std::size_t number = 0; number < sample_.size(); ++number) {
      sample_[number].is_tainted = !finite;
      total_.tensors[number].merge(sample_[number]);
      sample_[number] = {};
    }
    total_.channels.end_sample(finite);
    if (recorder_ != nullptr) recorder_->end_sample(finite);
  }

  const CalibrateOptions& options_;
  MeasuredTensors numbers_;
  Measured& total_;
  Recorder* recorder_;
  std::vector<TensorStatistics> sample_;
  BasicInterpreter interpreter_;
  const Tensor* culprit_ = nullptr;
  bool saw_nan_ = false;
};

}  // namespace qgraph::detail
