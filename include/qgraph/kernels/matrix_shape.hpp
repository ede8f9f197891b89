#pragma once

#include <cstdint>

#include "qgraph/core/shape.hpp"
#include "qgraph/core/window.hpp"

namespace qgraph {

/// The sizes of a transposed convolution with an [O, H, W, I] filter.
struct TransposedShape {
  /// Of the convolution that it reverses: each axis's `input` is the size of the result, and its `output` that of the
  /// operand. Operand position `at` adds to result position `source(at, tap)`.
  Window window;
  int input_channels = 1;
  int output_channels = 1;
};

/// The sizes of a batch of matrix products, [rows, depth] times [depth, columns].
struct MatMulShape {
  Shape left_batches;  ///< The axes in front of the matrices; they broadcast.
  Shape right_batches;
  Shape batches;
  int rows = 1;
  int depth = 1;
  int columns = 1;
  bool left_transposed = false;   ///< Stored as [depth, rows].
  bool right_transposed = false;  ///< Stored as [columns, depth].

  /// Where the left matrix of product number `batch` starts.
  [[nodiscard]] std::int64_t left_offset(std::int64_t batch) const { return pick(left_batches, batch) * rows * depth; }

  /// Where the right matrix of product number `batch` starts.
  [[nodiscard]] std::int64_t right_offset(std::int64_t batch) const {
    return pick(right_batches, batch) * depth * columns;
  }

 private:
  [[nodiscard, gnu::noinline]] std::int64_t pick(const Shape& own, std::int64_t batch) const {
    std::int64_t index = 0;
    std::int64_t stride = 1;
    for (int back = 1; back <= own.rank(); ++back) {
      index += batch % own[-back] * stride;
      stride *= own[-back];
      batch /= batches[-back];
    }
    return index;
  }
};

}  // namespace qgraph
