#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/window.hpp"
#include "qgraph/kernels/parts.hpp"
#include "qgraph/runtime/step.hpp"

namespace qgraph {

/// Rows from `first` up to `end`, counted through all images.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t count() const { return end - first; }
};

/// One call of a RowKernel.
struct RowJob {
  RowRange rows;                             ///< Of the output.
  std::array<const std::byte*, 2> inputs{};  ///< Each starts with row `input_row`, and may be read a vector too far.
  std::int64_t input_row = 0;
  std::byte* output = nullptr;   ///< Where row `rows.first` goes.
  std::byte* scratch = nullptr;  ///< This thread's own.
};

/// A kernel that can compute some rows of its one output from some rows of its inputs. Threads can then share the node,
/// and the interpreter can pass bands of rows from one such node to the next while they are in the cache.
struct RowKernel {
  int images = 1;
  WindowAxis y;                      ///< How many rows an image of each tensor has, and which make an output row.
  std::array<int, 2> inputs{0, -1};  ///< The positions of the inputs that it reads by rows; -1 for none.
  int grain = 1;                     ///< A job starts and ends at a multiple of this, or at the end of an image.
  int least_rows = 1;                ///< A job with fewer is slow.
  double nanoseconds = 0;            ///< A guess at all rows on one thread.
  std::size_t weight_bytes = 0;      ///< What every job reads, whatever its rows.
  std::size_t scratch_bytes = 0;
  Closure<const RowJob&> run{};  ///< It does not throw, and several threads may call it at once.

  [[nodiscard]] std::int64_t output_rows() const { return std::int64_t{images} * y.output; }
  [[nodiscard]] std::int64_t input_rows() const { return std::int64_t{images} * y.input; }

  /// The last place at or before `row` where a job may start.
  [[nodiscard]] std::int64_t boundary(std::int64_t row) const { return row_boundary(row, y.output, grain); }

  /// The least job that includes `rows`.
  [[nodiscard]] RowRange cover(RowRange rows) const {
    const std::int64_t last = boundary(rows.end - 1);
    return {boundary(rows.first), std::min(last + grain, last - last % y.output + y.output)};
  }

  /// Share number `part` of `parts` of the rows, as a job.
  [[nodiscard]] RowRange share(std::int64_t part, std::int64_t parts) const {
    return {share_start(part, parts, output_rows(), y.output, grain),
            share_start(part + 1, parts, output_rows(), y.output, grain)};
  }

  /// The input rows that a job reads; at least one.
  [[nodiscard]] RowRange reads(RowRange rows) const {
    const auto source = [&](std::int64_t row, int tap) {
      return row / y.output * y.input + std::clamp(y.source(static_cast<int>(row % y.output), tap), 0, y.input - 1);
    };
    return {source(rows.first, 0), source(rows.end - 1, y.taps - 1) + 1};
  }
};

}  // namespace qgraph
