#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "qgraph/quant/statistics.hpp"

namespace qgraph {

/// How samples are run, and what is kept of them.
struct CalibrateOptions {
  int threads = 0;       ///< 0 for one on each processor. The result does not depend on it.
  bool channels = true;  ///< Whether to measure single channels too, which only per-layer quantization needs.

  bool sample_ranges = false;  ///< Whether to keep each sample's range even if `method` does not read it.
  bool histograms = false;     ///< Whether to keep histograms even if `method` does not read them.

  std::optional<RangeMethod> method{};  ///< In place of calibrate()'s template argument.

  /// The signatures that each sample runs through, in turn and on one state. By default it runs the main graph.
  std::vector<std::string> signatures{};

  /// Whether the samples are the steps of one stream: they then run in order, each on the state that the last has left.
  bool keep_state = false;

  /// Called after each sample, on any thread but on one at a time. It may throw to stop the run.
  std::function<void(std::size_t done, std::size_t total)> progress{};

  /// Statistics from before, which calibrate() then uses in place of the samples.
  std::shared_ptr<const Statistics> statistics{};
};

}  // namespace qgraph
