#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "qgraph/core/array.hpp"
#include "qgraph/core/target.hpp"

namespace qgraph {

/// How two models are compared.
struct CompareOptions {
  bool layers = true;  ///< Whether to compare layers too, and not only outputs.
  /// Along the first axis, each sample's class or classes, as numbers or one-hot. Negative ones are left out.
  std::optional<Array> labels{};
  std::optional<std::size_t> labelled_output{};  ///< By default the first output that the labels fit.
  std::optional<TargetRules> target{};           ///< Whose arithmetic; by default that of each model's format.
  int threads = 0;                               ///< 0 for one on each processor. The result does not depend on it.
  std::function<void(std::size_t done, std::size_t total)> progress{};  ///< Called on the calling thread.
};

}  // namespace qgraph
