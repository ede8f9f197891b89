#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "qgraph/quant/range_methods.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

inline void merge_channels(Channels& total, const Channels& part) {
  if (total.each.size() != part.each.size()) total = {};  // Runs gave the tensor different widths.
  if (total.each.empty()) return;
  const auto share =
      static_cast<double>(part.rows) / (static_cast<double>(total.rows) + static_cast<double>(part.rows));
  for (std::size_t at = 0; at < total.each.size(); ++at) {
    Channel& channel = total.each[at];
    channel.range.include(part.each[at].range);
    channel.mean = static_cast<float>(channel.mean + share * (double{part.each[at].mean} - channel.mean));
  }
  total.rows += part.rows;
}

// Like std::lerp, but an infinity at either end stays one.
inline double blend(double from, double to, double share) {
  if (share == 0 || share == 1) return share == 0 ? from : to;
  if (std::isinf(from) || std::isinf(to)) return std::isinf(from) ? from : to;
  return from + share * (to - from);
}

inline Interval between(double one, double other) {
  return {static_cast<float>(std::min(one, other)), static_cast<float>(std::max(one, other))};
}

inline double percentile_of(const std::vector<Interval>& ranges, float Interval::*end, double percent) {
  require(percent >= 0 && percent <= 100, "a percentile must be 0 to 100, not ", percent);
  std::vector<float> values;
  values.reserve(ranges.size());
  for (const Interval& range : ranges) values.push_back(range.*end);
  std::sort(values.begin(), values.end());
  const double position = static_cast<double>(values.size() - 1) * percent / 100;
  const auto below = static_cast<std::size_t>(position);
  return blend(values[below], values[std::min(below + 1, values.size() - 1)], position - std::floor(position));
}

// The magnitudes on one side of 0, with running sums that give the error of any limit and step quickly.
class HistogramSide {
 public:
  // Magnitudes must ascend.
  void add(double low, double high, std::uint64_t count) {
    const double middle = (low + high) / 2;
    const auto weight = static_cast<double>(count);
    const Sums& last = below_.back();
    below_.push_back({last.count + weight, last.sum + weight * middle, last.squares + weight * middle * middle});
    middles_.push_back(middle);
    limits_.push_back(high);
  }

  // Those that are worth trying, in ascending order.
  [[nodiscard]] const std::vector<double>& limits() const { return limits_; }

  // Values under half a step become 0, those past the limit become the limit, and the rest are off evenly.
  [[nodiscard]] double error(double limit, double step) const {
    const Sums& small = below(std::min(step / 2, limit));
    const Sums& kept = below(limit);
    const Sums& all = below_.back();
    const double clipping =
        (all.squares - kept.squares) - 2 * limit * (all.sum - kept.sum) + limit * limit * (all.count - kept.count);
    return small.squares + (kept.count - small.count) * step * step / 12 + std::max(clipping, 0.0);
  }

 private:
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;
  };

  [[nodiscard]] const Sums& below(double magnitude) const {
    const auto end = std::upper_bound(middles_.begin(), middles_.end(), magnitude);
    return below_[static_cast<std::size_t>(end - middles_.begin())];
  }

  std::vector<double> middles_;
  std::vector<double> limits_;
  std::vector<Sums> below_{Sums{}};
};

// The one of `best` and `candidates` with the least error.
inline double with_least(const auto& error, double best, const std::vector<double>& candidates) {
  double least = error(best);
  for (const double candidate : candidates) {
    if (const double its = error(candidate); its < least) {
      least = its;
      best = candidate;
    }
  }
  return best;
}

}  // namespace detail

// Tainted values only count while there are no others: even finite ones may be wrong, since kernels clamp infinities.
QGRAPH_API void TensorStatistics::merge(const TensorStatistics& other) {
  if (other.range.empty()) return;
  if (range.empty() || (is_tainted && !other.is_tainted)) {
    *this = other;
  } else if (is_tainted == other.is_tainted) {
    range.include(other.range);
    sample_ranges.insert(sample_ranges.end(), other.sample_ranges.begin(), other.sample_ranges.end());
    histogram.merge(other.histogram);
    detail::merge_channels(channels, other.channels);
  }
}

QGRAPH_API Interval Percentile::operator()(const TensorStatistics& tensor) const {
  if (tensor.sample_ranges.empty()) return tensor.range;
  return detail::between(detail::percentile_of(tensor.sample_ranges, &Interval::min, min),
                         detail::percentile_of(tensor.sample_ranges, &Interval::max, max));
}

QGRAPH_API Interval MovingAverage::operator()(const TensorStatistics& tensor) const {
  require(batch >= 1, "a batch of the moving average needs 1 sample or more, not ", batch);
  require(weight >= 0 && weight <= 1, "the weight of the moving average must be 0 to 1, not ", weight);
  const std::vector<Interval>& samples = tensor.sample_ranges;
  if (samples.empty()) return tensor.range;
  double low = 0;
  double high = 0;
  for (std::size_t at = 0; at < samples.size();) {
    const double share = at == 0 ? 1 : weight;
    Interval range;
    for (int taken = 0; taken < batch && at < samples.size(); ++taken) range.include(samples[at++]);
    low = detail::blend(low, range.min, share);
    high = detail::blend(high, range.max, share);
  }
  return detail::between(low, high);
}

QGRAPH_API Interval LeastError::operator()(const TensorStatistics& tensor) const {
  require(bits >= 2 && bits <= 32, "the number of bits must be 2 to 32, not ", bits);
  // The quantizer knows a mask by its size, and saturates it by itself.

  const Interval whole = tensor.range;
  if (whole.min <= detail::mask_level || std::isinf(whole.max) || whole.min >= whole.max) return whole;

  const std::vector<Histogram::Bin> bins = tensor.histogram.bins();
  detail::HistogramSide negative;
  detail::HistogramSide positive;
  for (std::size_t at = 0; at < bins.size(); ++at) {
    if (const auto& bin = bins[at]; bin.low > 0) positive.add(bin.low, bin.high, bin.count);
    if (const auto& bin = bins[bins.size() - 1 - at]; bin.high < 0) negative.add(-bin.high, -bin.low, bin.count);
  }
  const double steps = std::ldexp(1.0, bits) - (symmetric ? 2 : 1);
  const auto error = [&](double below, double above) {
    return negative.error(below, (below + above) / steps) + positive.error(above, (below + above) / steps);
  };
  double below = std::max(-whole.min, 0.0F);
  double above = std::max(whole.max, 0.0F);
  if (symmetric) {
    const auto of_both = [&](double limit) { return error(limit, limit); };
    above = detail::with_least(of_both, std::max(below, above), positive.limits());
    below = above = detail::with_least(of_both, above, negative.limits());
  } else {
    // Each end moves the other's optimum only through the step, so this settles at once.
    for (int round = 0; round < 3; ++round) {
      above = detail::with_least([&](double limit) { return error(below, limit); }, above, positive.limits());
      below = detail::with_least([&](double limit) { return error(limit, above); }, below, negative.limits());
    }
  }
  return {std::max(whole.min, static_cast<float>(0 - below)), std::min(whole.max, static_cast<float>(above))};
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
