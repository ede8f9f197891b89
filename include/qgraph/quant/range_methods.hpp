#pragma once

#include <concepts>
#include <functional>
#include <utility>
#include <vector>

#include "qgraph/quant/histogram.hpp"
#include "qgraph/quant/ranges.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// What the samples showed of one tensor.
struct TensorStatistics {
  Interval range{};                       ///< Empty if no sample reached it.
  std::vector<Interval> sample_ranges{};  ///< One for each sample that reached it, in order; without -FLT_MAX.
  Histogram histogram{};
  Channels channels{};
  bool is_tainted = false;  ///< Whether all this is from samples that led to a NaN or infinity somewhere.

  /// Adds the samples of `other`.
  QGRAPH_API void merge(const TensorStatistics& other);
};

/// Chooses a tensor's range from its statistics. It states `static constexpr bool needs_sample_ranges = true`, or
/// `needs_histogram`, if it reads those.
template <class Rule>
concept RangeRule = requires(const Rule rule, const TensorStatistics& tensor) {
  { rule(tensor) } -> std::same_as<Interval>;
};

/// ONE's default: a percentile of the samples' minima, and one of their maxima.
struct Percentile {
  static constexpr bool needs_sample_ranges = true;

  double min = 1;
  double max = 99;

  QGRAPH_API Interval operator()(const TensorStatistics& tensor) const;
};

/// ONE's moving average of the minima, and of the maxima, of batches of samples.
struct MovingAverage {
  static constexpr bool needs_sample_ranges = true;

  int batch = 16;
  double weight = 0.1;  ///< Of each new batch.

  QGRAPH_API Interval operator()(const TensorStatistics& tensor) const;
};

/// The range in which rounding and clipping together give the least squared error. One with a mask stays whole.
struct LeastError {
  static constexpr bool needs_histogram = true;

  int bits = 8;
  bool symmetric = false;  ///< Whether the zero point will be 0.

  QGRAPH_API Interval operator()(const TensorStatistics& tensor) const;
};

/// MinMax or any RangeRule, chosen at run time.
class RangeMethod {
 public:
  RangeMethod(MinMax /*method*/ = {}) {}  // NOLINT(google-explicit-constructor)

  template <RangeRule Rule>
  RangeMethod(Rule rule) : rule_{std::move(rule)} {  // NOLINT(google-explicit-constructor)
    if constexpr (requires { Rule::needs_sample_ranges; }) reads_sample_ranges_ = Rule::needs_sample_ranges;
    if constexpr (requires { Rule::needs_histogram; }) reads_histogram_ = Rule::needs_histogram;
  }

  [[nodiscard]] bool reads_sample_ranges() const { return reads_sample_ranges_; }
  [[nodiscard]] bool reads_histogram() const { return reads_histogram_; }

  /// The range for a tensor; an empty one if no sample reached it.
  [[nodiscard]] Interval range_of(const TensorStatistics& tensor) const {
    return rule_ && !tensor.range.empty() ? rule_(tensor) : tensor.range;
  }

 private:
  std::function<Interval(const TensorStatistics&)> rule_;
  bool reads_sample_ranges_ = false;
  bool reads_histogram_ = false;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/range_methods_impl.hpp"
#endif
