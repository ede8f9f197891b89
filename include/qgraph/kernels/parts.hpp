#pragma once

#include <algorithm>
#include <cstdint>

#include "qgraph/core/executor.hpp"

namespace qgraph {

/// A guess at the nanoseconds that simple vector code takes to read or write so many bytes.
constexpr double streaming_time(std::int64_t bytes) { return 0.012 * static_cast<double>(bytes); }

/// The last row at or before `row` that is a multiple of `grain` into its image. Rows are counted through all images.
constexpr std::int64_t row_boundary(std::int64_t row, int image_rows, int grain) {
  return row - row % image_rows % grain;
}

/// The row_boundary() where share number `part` of `parts` of so many `rows` starts.
constexpr std::int64_t share_start(std::int64_t part, std::int64_t parts, std::int64_t rows, int image_rows,
                                   int grain) {
  if (part == 0 || part == parts) return part == 0 ? 0 : rows;
  return row_boundary(std::min(rows * part / parts + grain / 2, rows), image_rows, grain);
}

/// Covers 0 to `items` with calls of `body(first, end, worker)`, on as many threads as so many `nanoseconds` deserve.
template <class Body>
void for_each_part(const AnyExecutor& executor, std::int64_t items, double nanoseconds, const Body& body) {
  const auto parts = static_cast<int>(std::min<std::int64_t>(tasks_for(nanoseconds, executor.workers()), items));
  const auto task = [&](int part, int worker) { body(items * part / parts, items * (part + 1) / parts, worker); };
  executor.run(parts, task);
}

}  // namespace qgraph
