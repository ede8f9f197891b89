#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/quant/accurate/cholesky.hpp"
#include "qgraph/quant/accurate/layer_fit.hpp"

namespace qgraph::detail::accurate {

// The values that the weights of one output can take: `step` times the whole numbers from `low` to `high`.
struct Grid {
  float step = 1;
  float low = 0;
  float high = 0;
};

// Error-compensated rounding of one block: weights are rounded input by input, and those that are left make up for
// the errors so far, as far as their inputs are correlated.
class Rounder {
 public:
  Rounder(const Block& block, std::size_t columns, bool compensates)
      : block_{block}, compensates_{compensates}, order_{by_variance(block)}, factor_{damped_moments(columns)} {}

  // The error that steps of 1 leave in an output, in the unit of Block::fitting.
  [[nodiscard]] double noise() const {
    double total = 0;
    for (std::size_t row = 0; row < order_.size(); ++row) total += factor_.innovation(row) / 12;
    return total;
  }

  // Tries as many grids for each output as `grids` holds, and gives the squared error of each.
  [[nodiscard]] std::vector<float> errors(const LayerFit& fit, std::span<const Grid> grids) const {
    std::vector<float> totals(grids.size());
    round(fit, grids, totals);
    return totals;
  }

  // `grids` has one for each output of the block.
  void apply(LayerFit& fit, std::span<const Grid> grids) const {
    std::vector<float> totals(grids.size());
    const Matrix changes = round(fit, grids, totals);
    for (std::size_t at = 0; at < grids.size(); ++at) {
      const std::size_t output = block_.outputs.first + at;
      const float* weights = fit.weights[output] + block_.weights.first;
      for (std::size_t row = 0; row < order_.size(); ++row) {
        fit.set_weight(block_, output, order_[row], weights[order_[row]] + changes[row][at]);
      }
    }
  }

 private:
  // The last is rounded first, so the strongest inputs have the most others to make up for them.
  static std::vector<std::size_t> by_variance(const Block& block) {
    std::vector<std::size_t> order(block.inputs.count);
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](std::size_t at) { return std::pair{block.fitting[at][at] + block.checking[at][at], at}; };
    std::sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) { return key(left) < key(right); });
    return order;
  }

  [[nodiscard]] Matrix damped_moments(std::size_t columns) const {
    Matrix moments{order_.size(), order_.size()};
    for (std::size_t row = 0; row < order_.size(); ++row) {
      const float* fitting = block_.fitting[order_[row]];
      const float* checking = block_.checking[order_[row]];
      for (std::size_t at = row; at < order_.size(); ++at)
        moments[row][at] = fitting[order_[at]] + checking[order_[at]];
    }
    for (std::size_t row = 0; !compensates_ && row < order_.size(); ++row)
      std::fill(moments[row] + row + 1, moments[row + 1], 0.0F);
    damp(moments, columns, 0.1F);
    return moments;
  }

  // What rounding adds to each weight, with a row for each input in order_ and a column for each grid.
  Matrix round(const LayerFit& fit, std::span<const Grid> grids, std::vector<float>& totals) const {
    const std::size_t tries = grids.size() / block_.outputs.count;
    const Matrix weights = transposed(fit.weights.part(block_.outputs, block_.weights));
    Matrix changes{order_.size(), grids.size()};
    Matrix rows{4, grids.size()};  // Steps, lower and upper bounds, and one input's weights.
    for (std::size_t at = 0; at < grids.size(); ++at) {
      rows[0][at] = grids[at].step;
      rows[1][at] = grids[at].low;
      rows[2][at] = grids[at].high;
    }
    for (std::size_t row = order_.size(); row-- > 0;) {
      for (std::size_t at = 0; at < block_.outputs.count; ++at)
        std::fill_n(rows[3] + at * tries, tries, weights[order_[row]][at]);
      factor_.add_offset(row, changes[row], changes);
      round_row(rows.view(), factor_.innovation(row), changes[row], totals.data());
    }
    return changes;
  }

  static void round_row(MatrixView rows, float innovation, float* changes, float* totals) {
    const auto loop = [=](float* __restrict change, float* __restrict total) {
      for (std::size_t at = 0; at < rows.columns; ++at) {
        const float wanted = rows[3][at] + change[at];
        const float rounded =
            rows[0][at] * static_cast<float>(round_within(wanted / rows[0][at], rows[1][at], rows[2][at]));
        total[at] += innovation * (rounded - wanted) * (rounded - wanted);
        change[at] = rounded - rows[3][at];
      }
    };
    vectorized([&] { loop(changes, totals); });
  }

  const Block& block_;
  bool compensates_;
  std::vector<std::size_t> order_;
  Cholesky factor_;
};

}  // namespace qgraph::detail::accurate
