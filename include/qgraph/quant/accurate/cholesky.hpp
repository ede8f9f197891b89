#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "qgraph/quant/accurate/matrix.hpp"

namespace qgraph::detail::accurate {

// The upper triangle R of a positive definite matrix H = RᵀR.
class Cholesky {
 public:
  explicit Cholesky(Matrix matrix) : r_{std::move(matrix)} {
    const std::size_t size = r_.rows();
    for (std::size_t row = 0; row < size; ++row) {
      float* rest = r_[row] + row;
      const float least = std::max(*rest * 1e-5F, 1e-20F);
      add_rows(rest, -1, r_[0] + row, size, r_.part({0, row}, {row, size - row}));
      *rest = std::max(*rest, least);
      divide(rest, size - row, std::sqrt(*rest));
    }
  }

  // The variance of one input that those before it do not explain.
  [[nodiscard]] float innovation(std::size_t row) const { return r_[row][row] * r_[row][row]; }

  // Replaces each column b by the x of H x = b.
  void solve(Matrix& columns) const {
    const std::size_t size = r_.rows();
    const Span all{0, columns.columns()};
    for (std::size_t row = 0; row < size; ++row) {
      add_rows(columns[row], -1, r_[0] + row, size, columns.part({0, row}, all));
      divide(columns[row], all.count, r_[row][row]);
    }
    for (std::size_t row = size; row-- > 0;) {
      add_later_rows(row, columns[row], -1, columns);
      divide(columns[row], all.count, r_[row][row]);
    }
  }

  // Adds to `to` the value for one row of `errors` that best offsets the rows after it, under the norm of H.
  void add_offset(std::size_t row, float* to, const Matrix& errors) const {
    add_later_rows(row, to, -1 / r_[row][row], errors);
  }

 private:
  static void divide(float* values, std::size_t count, float divisor) {
    const float factor = 1 / divisor;
    vectorized([=] {
      for (std::size_t at = 0; at < count; ++at) values[at] *= factor;
    });
  }

  void add_later_rows(std::size_t row, float* to, float sign, const Matrix& rows) const {
    add_rows(to, sign, r_[row] + row + 1, 1, rows.part({row + 1, r_.rows() - row - 1}, {0, rows.columns()}));
  }

  Matrix r_;
};

}  // namespace qgraph::detail::accurate
