#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>

#include "qgraph/kernels/reference/ranking.hpp"
#include "qgraph/kernels/simd/reduction.hpp"
#include "qgraph/runtime/operators/fast_path.hpp"

namespace qgraph::detail {

// Ranks the few largest floats of a long row. It takes the row as a matrix: the `count` columns with the largest
// values hold all that can matter, and the least of those values rules out nearly everything else.
class TopOfRow {
 public:
  static bool suits(std::int64_t length, std::int64_t count) { return count > 0 && length >= 2 * columns_for(count); }

  // Throws std::bad_alloc if there is not enough memory.
  TopOfRow(const Preparation& node, std::int64_t length, std::int64_t count)
      : largest_{simd::fold_routines(node.kernels()).largest[simd::type_index(ElementType::float32)].columns},
        columns_{columns_for(count)},
        tops_{node.session().allocate_for_fast_path(bytes_of(ElementType::float32, 2 * columns_))},
        keys_{node.session().allocate_for_fast_path(bytes_of(ElementType::int64, length))} {}

  // The positions of reference::rank_largest(), for a row that may be read a vector too far. False if too few values
  // are numbers.
  bool operator()(std::span<const float> row, std::span<reference::Ranked> best) const {
    const std::int64_t rows = std::ssize(row) / columns_;
    const auto* bytes = reinterpret_cast<const std::byte*>(row.data());
    largest_({bytes, rows, columns_, columns_, tops_.data()});
    if (const std::int64_t rest = std::ssize(row) % columns_; rest > 0)
      include(row.last(static_cast<std::size_t>(rest)));
    const float* tops = tops_.data<float>();
    float* ordered = std::copy_n(tops, columns_, tops_.data<float>() + columns_) - columns_;
    std::nth_element(ordered, ordered + best.size() - 1, ordered + columns_, std::greater{});
    const float least = ordered[best.size() - 1];

    auto* keys = keys_.data<std::uint64_t>();
    std::size_t found = 0;
    for (std::int64_t column = 0; column < columns_; ++column) {
      if (tops[column] < least) continue;
      for (auto at = static_cast<std::size_t>(column); at < row.size(); at += static_cast<std::size_t>(columns_)) {
        keys[found] = key_of(row[at], at);
        found += row[at] >= least ? 1 : 0;
      }
    }
    if (found < best.size()) return false;
    if (found > 2 * best.size()) {
      std::nth_element(keys, keys + best.size(), keys + found);
      found = best.size();
    }
    std::sort(keys, keys + found);
    std::transform(keys, keys + best.size(), best.begin(),
                   [](std::uint64_t key) { return reference::Ranked{.position = static_cast<std::uint32_t>(key)}; });
    return true;
  }

 private:
  static std::int64_t columns_for(std::int64_t count) { return round_up<std::int64_t>(3 * count, 64); }

  // A reference::Ranked in one word, which sorts faster.
  static std::uint64_t key_of(float value, std::size_t position) {
    return (static_cast<std::uint64_t>(reference::Ranked::key_of(value)) ^ 0x80000000U) << 32U | position;
  }

  void include(std::span<const float> rest) const {
    auto* tops = tops_.data<float>();
    std::transform(rest.begin(), rest.end(), tops, tops,
                   [](float value, float top) { return value > top ? value : top; });
  }

  void (*largest_)(const simd::FoldJob&);
  std::int64_t columns_;
  Buffer tops_;  // Of each column, twice.
  Buffer keys_;
};

}  // namespace qgraph::detail
