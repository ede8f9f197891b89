#pragma once

#include <cstdint>
#include <vector>

#include "qgraph/ir/model.hpp"
#include "qgraph/quant/range_methods.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// What measure() found. It can be merged and saved, and gives ranges by any method without the samples.
struct Statistics {
  std::uint64_t fingerprint = 0;  ///< Of the model's operators, shapes and weights.
  std::uint64_t samples = 0;      ///< How many ran.
  bool has_channels = false;
  bool has_sample_ranges = false;
  bool has_histograms = false;
  std::vector<TensorStatistics> tensors{};  ///< For each graph: its inputs, then the results of its nodes.
  Warnings warnings{};

  /// Adds the samples of `other`, as if they had come after these. Throws if it is of another model.
  QGRAPH_API void merge(const Statistics& other);

  /// The ranges for quantize(). Throws if `model` is not the one that was measured, or `method` reads what was not.
  [[nodiscard]] QGRAPH_API Ranges ranges(const Model& model, const RangeMethod& method = {}) const;
};

namespace detail {
// Statistics::ranges(), for a model that is known to be the measured one.
QGRAPH_API Ranges ranges_from(const Statistics& statistics, const Model& model, const RangeMethod& method);
QGRAPH_API bool looks_like_statistics(const Bytes& content);
}  // namespace detail

/// The content of a file that holds `statistics`, for replace_file().
QGRAPH_API Bytes statistics_bytes(const Statistics& statistics);

/// The statistics in such content, as from map_file().
QGRAPH_API Statistics read_statistics(const Bytes& content);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/statistics_file_impl.hpp"
#include "qgraph/quant/statistics_impl.hpp"
#endif
