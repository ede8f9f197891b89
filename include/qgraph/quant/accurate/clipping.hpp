#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "qgraph/quant/ranges.hpp"

namespace qgraph::detail::accurate {

// Finds the range that gives some values the least squared error of clipping and rounding together.
class Clipping {
 public:
  // Clipping `value` by d costs `weight` times d squared.
  void add(float value, float weight) {
    if (value != 0) (value > 0 ? above_ : below_).push_back({std::abs(value), weight});
  }

  // Rounding with steps of s costs `rounding` times s squared; `steps` of them span the range.
  [[nodiscard]] Interval best_range(double rounding, double steps, bool symmetric) const {
    const double cost = rounding / (steps * steps);
    if (symmetric) {
      std::vector<Point> all = above_;
      all.insert(all.end(), below_.begin(), below_.end());
      const float bound = best_bound(all, 4 * cost, 0);
      return {-bound, bound};
    }
    const float low = best_bound(below_, cost, best_bound(above_, cost, 0));
    return {-low, best_bound(above_, cost, low)};
  }

 private:
  struct Point {
    float magnitude;
    float weight;
  };

  // Newton's method on a convex sum of parabolas: the bound only grows, and points that it passes drop out.
  static float best_bound(std::vector<Point> clipped, double cost, double other_bound) {
    double bound = 0;
    for (int round = 0; round < 64 && !clipped.empty(); ++round) {
      double weight = cost;
      double moment = -cost * other_bound;
      for (const Point point : clipped) {
        weight += point.weight;
        moment += static_cast<double>(point.weight) * point.magnitude;
      }
      if (weight > 0) bound = std::max(bound, moment / weight);
      if (std::erase_if(clipped, [=](Point point) { return point.magnitude <= bound; }) == 0) break;
    }
    return static_cast<float>(bound);
  }

  std::vector<Point> above_;
  std::vector<Point> below_;
};

}  // namespace qgraph::detail::accurate
