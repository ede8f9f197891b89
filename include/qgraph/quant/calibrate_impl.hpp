#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/quant/calibrate.hpp"
#include "qgraph/quant/detail/findings.hpp"
#include "qgraph/quant/detail/fingerprint.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/detail/sample_runner.hpp"
#include "qgraph/quant/detail/tasks.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

QGRAPH_API void require_float_model(const Model& model) {
  for (const Graph& graph : model.graphs) {
    const auto is_quantized = [&](TensorId id) {
      return id && !graph.tensor(id).is_constant() && types::quantized.contains(graph.tensor(id).type) &&
             !graph.tensor(id).quantization.empty();
    };
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      const auto found = std::find_if(node.inputs.begin(), node.inputs.end(), is_quantized);
      if (found == node.inputs.end() || only_converts(node.operation)) continue;
      fail("the model is quantized already: ", graph.describe(id), " reads ", graph.tensor(*found).type,
           "; start from the float model");
    }
  }
}

// Roughly what one more interpreter takes: its packed copy of the weights, and its arena.
inline double interpreter_bytes(const Model& model) {
  double weights = 0;
  double largest = 0;
  for (const Graph& graph : model.graphs) {
    for (const TensorId id : graph.tensors()) {
      double bytes = sizeof(float);
      for (const int size : graph.tensor(id).shape) bytes *= size;
      if (graph.tensor(id).is_constant()) {
        weights += bytes;
      } else {
        largest = std::max(largest, bytes);
      }
    }
  }
  return weights + 3 * largest;
}

QGRAPH_API std::size_t calibration_shares(const Model& model, const Samples& samples, const CalibrateOptions& options) {
  require(samples.size() > 0, samples.origin(0), " holds no samples");
  if (options.keep_state) return 1;
  // Whole samples keep threads busiest. Past this much memory, threads share the layers of a sample instead.
  constexpr double most_bytes = 256 << 20;
  const double affordable = std::max(most_bytes / std::max(interpreter_bytes(model), 1.0), 1.0);
  return std::min({thread_count(options.threads), samples.size(), static_cast<std::size_t>(affordable)});
}

// Gives each share the same samples on every run, and throws the error of the first sample that has one.
inline void run_shares(const Model& model, const Samples& samples, const CalibrateOptions& options,
                       const KernelSet& kernels, std::span<Recorder* const> recorders, std::span<Measured> shares) {
  const std::size_t count = shares.size();
  const auto threads = static_cast<int>(thread_count(options.threads) / count);
  std::mutex mutex;
  std::size_t done = 0;
  std::exception_ptr error;
  std::atomic<std::size_t> wanted{count};  // The shares before the first that has failed.
  const auto report = [&] {
    const std::lock_guard lock{mutex};
    try {
      if (wanted > 0) options.progress(++done, samples.size());
    } catch (...) {
      error = std::current_exception();
      wanted = 0;
    }
  };
  const auto run_share = [&](int task, int /*worker*/) {
    const auto share = static_cast<std::size_t>(task);
    try {
      SampleRunner runner{model,   kernels,       options,
                          threads, shares[share], recorders.empty() ? nullptr : recorders[share]};
      const std::size_t end = samples.size() * (share + 1) / count;
      for (std::size_t at = samples.size() * share / count; at < end && share < wanted; ++at) {
        runner.run(samples, at);
        if (options.progress) report();
      }
    } catch (...) {
      const std::lock_guard lock{mutex};
      if (share >= wanted) return;
      error = std::current_exception();
      wanted = share;
    }
  };
  ThreadPool{static_cast<int>(count)}.run(static_cast<int>(count), run_share);
  if (error) std::rethrow_exception(error);
}

inline Measured merge_shares(std::vector<Measured> shares) {
  Measured total = std::move(shares[0]);
  for (const Measured& share : std::span{shares}.subspan(1)) {
    for (std::size_t at = 0; at < total.tensors.size(); ++at) total.tensors[at].merge(share.tensors[at]);
    total.channels.merge(share.channels);
    append(total.reports, share.reports);
    total.not_finite += share.not_finite;
  }
  total.reports.resize(std::min(total.reports.size(), Measured::most_reports));
  return total;
}

// measure(), but for the fingerprint.
inline Statistics record(const Model& model, const Samples& samples, CalibrateOptions options,
                         const RangeMethod& method, const KernelSet& kernels, std::span<Recorder* const> recorders) {
  require_float_model(model);
  options.sample_ranges |= method.reads_sample_ranges();
  options.histograms |= method.reads_histogram();
  const MeasuredTensors numbers{model};
  std::vector<Measured> shares(
      calibration_shares(model, samples, options),
      {std::vector<TensorStatistics>(numbers.count()),
       options.channels ? ChannelRecorder{model, numbers, kernels.operators()} : ChannelRecorder{}});
  run_shares(model, samples, options, kernels, recorders, shares);
  Measured total = merge_shares(std::move(shares));

  if (total.not_finite == samples.size()) {
    total.reports.emplace_back("every sample has a NaN or infinity; ranges leave out NaN");
  } else if (total.not_finite > 0) {
    total.reports.push_back(
        text("calibration left out ", total.not_finite, " of ", samples.size(), " samples for that reason"));
    for (TensorStatistics& tensor : total.tensors) {
      if (tensor.is_tainted) tensor = {};
    }
  }
  for (std::size_t at = 0; at < numbers.count(); ++at) total.tensors[at].channels = total.channels.channels(at);
  return {.samples = samples.size(),
          .has_channels = options.channels,
          .has_sample_ranges = options.sample_ranges,
          .has_histograms = options.histograms,
          .tensors = std::move(total.tensors),
          .warnings = std::move(total.reports)};
}

QGRAPH_API Ranges calibrate_by(const RangeMethod& method, const Model& model, const Samples& samples,
                               const CalibrateOptions& options, const KernelSet& kernels,
                               std::span<Recorder* const> recorders) {
  if (!options.statistics)
    return ranges_from(record(model, samples, options, method, kernels, recorders), model, method);
  return options.statistics->ranges(model, method);
}

QGRAPH_API std::vector<std::vector<Interval>> by_graph(const Model& model, std::vector<Interval> ranges) {
  return MeasuredTensors{model}.by_graph(std::move(ranges));
}

}  // namespace detail

QGRAPH_API Statistics measure(const Model& model, const Samples& samples, const CalibrateOptions& options,
                              const KernelSet& kernels) {
  Statistics statistics = detail::record(model, samples, options, options.method.value_or(RangeMethod{}), kernels, {});
  statistics.fingerprint = detail::fingerprint_of(model);
  return statistics;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
