#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "qgraph/kernels/simd/vectorized.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail::accurate {

template <class Loops>
void vectorized(Loops&& loops) {
  static const Kernels kernels = best_kernels();
  simd::vectorized(kernels, loops);
}

struct Span {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const { return first + count; }
};

struct MatrixView {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = 0;

  const float* operator[](std::size_t row) const { return data + row * stride; }

  [[nodiscard]] MatrixView part(Span some_rows, Span some_columns) const {
    return {data + some_rows.first * stride + some_columns.first, some_rows.count, some_columns.count, stride};
  }
};

// Row-major floats, zeros at first.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) : rows_{rows}, columns_{columns}, values_(rows * columns) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  float* operator[](std::size_t row) { return values_.data() + row * columns_; }
  const float* operator[](std::size_t row) const { return values_.data() + row * columns_; }
  [[nodiscard]] MatrixView view() const { return {values_.data(), rows_, columns_, columns_}; }
  [[nodiscard]] MatrixView part(Span rows, Span columns) const { return view().part(rows, columns); }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<float> values_;
};

inline void transpose(MatrixView from, float* to, std::size_t stride) {
  constexpr std::size_t tile = 16;
  for (std::size_t first = 0; first < from.rows; first += tile) {
    const std::size_t end = std::min(first + tile, from.rows);
    for (std::size_t column = 0; column < from.columns; ++column) {
      for (std::size_t row = first; row < end; ++row) to[column * stride + row] = from[row][column];
    }
  }
}

inline Matrix transposed(MatrixView from) {
  Matrix result{from.columns, from.rows};
  transpose(from, result[0], from.rows);
  return result;
}

// The sum of `term(0)` to `term(count - 1)`, in lanes that vectorize without reordering floats.
template <class Term>
float sum_of(std::size_t count, const Term& term) {
  constexpr std::size_t lanes = 16;
  std::array<float, lanes> sums{};
  std::size_t at = 0;
  for (; at + lanes <= count; at += lanes) {
    QGRAPH_UNROLL
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += term(at + lane);
  }
  float total = 0;
  for (; at < count; ++at) total += term(at);
  for (const float sum : sums) total += sum;
  return total;
}

inline float dot(const float* left, const float* right, std::size_t count) {
  float result = 0;
  vectorized([&] { result = sum_of(count, [=](std::size_t at) { return left[at] * right[at]; }); });
  return result;
}

inline float sum(const float* values, std::size_t count) {
  float result = 0;
  vectorized([&] { result = sum_of(count, [=](std::size_t at) { return values[at]; }); });
  return result;
}

// Adds `sign * factors[i * factor_stride] * rows[i]` to `to`, for each row.
inline void add_rows(float* to, float sign, const float* factors, std::size_t factor_stride, MatrixView rows) {
  vectorized([=] {
    const auto add_strips = [=]<std::size_t Width>(std::size_t first) {
      for (; first + Width <= rows.columns; first += Width) {
        std::array<float, Width> sums{};
        for (std::size_t row = 0; row < rows.rows; ++row) {
          const float factor = factors[row * factor_stride];
          const float* values = rows[row] + first;
          QGRAPH_PRAGMA(GCC unroll 32)
          for (std::size_t lane = 0; lane < Width; ++lane) sums[lane] += factor * values[lane];
        }
        for (std::size_t lane = 0; lane < Width; ++lane) to[first + lane] += sign * sums[lane];
      }
      return first;
    };
    add_strips.template operator()<1>(add_strips.template operator()<8>(add_strips.template operator()<32>(0)));
  });
}

}  // namespace qgraph::detail::accurate

#include "qgraph/core/undefine_macros.inc"
