#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/hybrid_arithmetic.hpp"
#include "qgraph/kernels/loops.hpp"

namespace qgraph::reference {

/// A pointer to elements that may move between runs: it refers to where their address is kept. It may be null.
template <class T>
class Indirect {
 public:
  Indirect() = default;
  explicit Indirect(const std::byte* const& address) : address_{&address} {}

  explicit operator bool() const { return address_ != nullptr; }
  [[nodiscard]] const T* get() const { return address_ != nullptr ? reinterpret_cast<const T*>(*address_) : nullptr; }
  const T& operator[](std::int64_t index) const { return reinterpret_cast<const T*>(*address_)[index]; }

 private:
  const std::byte* const* address_ = nullptr;
};

/// The sum of `count` products. Four partial sums fill a vector, which compilers use without leave to reorder.
template <class Weight>
[[gnu::noinline]] float dot(const Weight* weights, const float* values, int count) {
  std::array<float, 4> sums{};
  const auto product = [&](std::size_t at) { return static_cast<float>(weights[at]) * values[at]; };
  for (; count >= 16; count -= 16, weights += 16, values += 16) {
    for (std::size_t at = 0; at < 4; ++at) {
      sums[at] += (product(at) + product(at + 4)) + (product(at + 8) + product(at + 12));
    }
  }
  for (; count >= 4; count -= 4, weights += 4, values += 4) {
    for (std::size_t at = 0; at < 4; ++at) sums[at] += product(at);
  }
  float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; count > 0; --count, ++weights, ++values) sum += product(0);
  return sum;
}

/// The sum of `weights · (values - zero)`, where each difference fits 16 bits. With 16-bit weights, only the low 32
/// bits of the sum are right.
template <class Weight, class In>
[[gnu::noinline]] std::int64_t dot(const Weight* weights, const In* values, int count, std::int32_t zero) {
  std::int64_t sum = 0;
  for_each_block(count, [&]<int Lanes>(std::int64_t first) {
    std::uint32_t part = 0;
    for (int lane = 0; lane < Lanes; ++lane) {
      part +=
          static_cast<std::uint32_t>(weights[first + lane] * static_cast<std::int16_t>(values[first + lane] - zero));
    }
    sum += static_cast<std::int32_t>(part);
  });
  return sum;
}

/// Weights that meet float inputs: floats, or int8 with one scale. A diagonal matrix stores one column.
struct RealMatrix {
  Indirect<float> floats{};
  Indirect<std::int8_t> integers{};
  float scale = 1;
  int rows = 0;  ///< 0 for weights that are absent.
  int columns = 0;
  bool diagonal = false;

  explicit operator bool() const { return rows > 0; }

  /// One row times `values`, which stay floats.
  [[nodiscard]] float row_times(std::int64_t row, const float* values) const {
    if (floats) return dot(&floats[row * columns], values, columns);
    return dot(&integers[row * columns], values, columns) * scale;
  }
};

/// Multiplies a RealMatrix by a vector, which it first quantizes if the weights are integers.
struct MatrixVector {
  bool asymmetric = false;
  std::int8_t* quantized = nullptr;  ///< Room for the longest vector.

  /// Adds the product to `sums`.
  [[gnu::noinline]] void add(const RealMatrix& matrix, const float* vector, float* sums) const {
    if (matrix.diagonal) {
      for (int row = 0; row < matrix.rows; ++row) {
        sums[row] += (matrix.floats ? matrix.floats[row] : matrix.scale * float(matrix.integers[row])) * vector[row];
      }
    } else if (matrix.integers) {
      const Affine affine = quantize_row(vector, matrix.columns, asymmetric, quantized);
      for (std::int64_t row = 0; row < matrix.rows; ++row) {
        const auto sum = dot(&matrix.integers[row * matrix.columns], quantized, matrix.columns, affine.zero_point);
        sums[row] += static_cast<float>(sum) * (matrix.scale * affine.scale);
      }
    } else {
      for (int row = 0; row < matrix.rows; ++row) sums[row] += matrix.row_times(row, vector);
    }
  }
};

/// `sum` plus the bias at `index` if there is one, wrapping at the width of `Bias` as a device's accumulator does.
template <class Bias>
Bias biased(std::int64_t sum, Indirect<Bias> bias, int index) {
  return static_cast<Bias>(static_cast<std::uint64_t>(sum) + static_cast<std::uint64_t>(bias ? bias[index] : 0));
}

}  // namespace qgraph::reference
