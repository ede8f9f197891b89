#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/quant/ranges.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {
struct HistogramAccess;
}

/// Counts finite values in 16 KB, with the same result for any order and grouping of them.
///
/// Bins are at most 1/64 as wide as they are far from 0, so an outlier costs the other values no resolution. They
/// reach down 16 powers of two from the largest magnitude; one more bin holds 0 and all that is smaller.
class Histogram {
 public:
  /// How many values lay from `low` to `high`.
  struct Bin {
    float low = 0;
    float high = 0;
    std::uint64_t count = 0;
  };

  void observe(std::span<const float> values) { observe(values, detail::extent_of(values)); }

  /// The same, for a caller that has scanned the values already.
  QGRAPH_API void observe(std::span<const float> values, const detail::Extent& extent);

  QGRAPH_API void merge(const Histogram& other);

  /// The least and the greatest value.
  [[nodiscard]] Interval range() const { return range_; }

  /// How many values there were.
  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// The bins that are not empty, in ascending order. None reaches past range().
  [[nodiscard]] QGRAPH_API std::vector<Bin> bins() const;

  friend bool operator==(const Histogram&, const Histogram&) = default;

 private:
  friend struct detail::HistogramAccess;

  // A magnitude's key is its exponent and the first bits of its fraction.
  static constexpr std::uint32_t key_shift = 17;
  static constexpr std::uint32_t octave = 1U << (23 - key_shift);
  static constexpr std::uint32_t side = 16 * octave;
  static constexpr std::uint32_t spares = 32;

  // Half of a Relu's results are 0. They go to spare counters in turn, so that no increment waits for the last one.
  static void find_slots(const float* values, std::uint32_t count, std::uint32_t first, std::uint32_t* slots) {
    for (std::uint32_t at = 0; at < count; ++at) {
      const auto bits = std::bit_cast<std::uint32_t>(values[at]);
      const std::uint32_t key = (bits << 1U >> (key_shift + 1)) - first;
      const std::uint32_t bin = key + (bits >> 31U) * side;
      const std::uint32_t spare = 2 * side + at % spares;
      slots[at] = key < side ? bin : spare;
    }
  }

  [[nodiscard]] QGRAPH_API std::uint32_t first_key() const;
  QGRAPH_API void widen(Interval range);
  QGRAPH_API void count_finite(std::span<const float> values);

  Interval range_;
  std::uint64_t count_ = 0;
  std::vector<std::uint64_t> counts_;  // Positive values by key, then negative ones. The bin around 0 has the rest.
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/histogram_impl.hpp"
#endif
