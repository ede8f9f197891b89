#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "qgraph/passes/stale_metadata.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// The least and the greatest of some real numbers. By default there are none.
struct Interval {
  float min = std::numeric_limits<float>::infinity();
  float max = -std::numeric_limits<float>::infinity();

  [[nodiscard]] bool empty() const { return min > max; }

  /// Widens it to hold `value`, unless that is NaN.
  void include(float value) {
    min = std::min(min, value);
    max = std::max(max, value);
  }

  /// Widens it to hold `other`.
  void include(Interval other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }

  friend bool operator==(Interval, Interval) = default;
};

/// The values at one position along a tensor's last axis.
struct Channel {
  Interval range;
  float mean = 0;
};

/// The channels of a tensor; none if they were not measured.
struct Channels {
  std::vector<Channel> each{};
  std::int64_t rows = 0;  ///< How many values each one held, over all samples.

  /// The range of all together.
  [[nodiscard]] Interval range() const {
    Interval all;
    for (const Channel& channel : each) all.include(channel.range);
    return all;
  }
};

/// What calibration found.
struct Ranges {
  std::vector<std::vector<Interval>> graphs{};  ///< By graph and TensorId. Empty for a tensor that no sample reached.
  Warnings warnings{};
  std::vector<std::vector<Channels>> channels{};  ///< By graph and TensorId, for the tensors around layers.
};

namespace detail {

// Values this low may be masks, which stand for minus infinity. BERT adds -10000.
inline constexpr float mask_level = -9999;

inline Interval overlap(Interval left, Interval right) {
  return {std::max(left.min, right.min), std::min(left.max, right.max)};
}

// Whether `inner` passes `outer`, widened to hold 0, by more than this share of its width. The default is what rounding
// does to a sum of terms that share a scale.
inline bool exceeds(Interval inner, Interval outer, float tolerance = 1e-4F) {
  outer.include(0.0F);
  const float slack = (outer.max - outer.min) * tolerance;
  return inner.min < outer.min - slack || inner.max > outer.max + slack;
}

struct Extent {
  Interval range;  // Without NaN.
  bool is_finite = true;
  bool has_nan = false;
};

QGRAPH_API Extent extent_of(std::span<const float> values);

}  // namespace detail

/// The statistics of one tensor. Merging those of two sets of samples gives those of their union, in any order.
template <class Method>
concept Calibrator = std::semiregular<Method> && requires(Method method, std::span<const float> values) {
  method.observe(values);
  method.merge(method);
  { method.range() } -> std::same_as<Interval>;
};

/// Calibrates a tensor to the least and greatest value that it held.
class MinMax {
 public:
  void observe(std::span<const float> values) { range_.include(detail::extent_of(values).range); }
  void merge(const MinMax& other) { range_.include(other.range_); }

  [[nodiscard]] Interval range() const { return range_; }

 private:
  Interval range_;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/ranges_impl.hpp"
#endif
