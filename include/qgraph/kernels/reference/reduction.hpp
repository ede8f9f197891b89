#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>

#include "qgraph/kernels/reduction_parameters.hpp"

namespace qgraph::reference {

/// Folds the inputs of each output in row-major order, and writes `finish(total)`.
template <class T, class Fold, class Finish>
void reduce(const ReductionShape& shape, Fold fold, Finish finish, const T* input, T* output) {
  const std::int64_t runs = shape.run.count > 0 ? shape.runs.rounds() : 0;
  for (std::int64_t round = 0, rounds = shape.outer.rounds(); round < rounds; ++round) {
    for (std::int64_t lane = 0; lane < shape.lanes.count; ++lane) {
      const T* first = input + shape.outer.at(round).from + lane * shape.lanes.from;
      auto total = fold.start;
      for (std::int64_t run = 0; run < runs; ++run) {
        const T* values = first + shape.runs.at(run).from;
        for (std::int64_t at = 0; at < shape.run.count; ++at) total = fold(total, values[at * shape.run.from]);
      }
      *output++ = finish(total);
    }
  }
}

/// A fold for the product of quantized values. Each multiplication rescales, so that none overflows.
struct RescaledProduct {
  std::optional<std::int32_t> start{};
  Multiplier multiplier;
  std::int32_t input_zero = 0;

  constexpr std::int32_t operator()(std::optional<std::int32_t> total, std::int32_t value) const {
    return total ? multiplier.apply(std::int64_t{*total} * (value - input_zero)) : value - input_zero;
  }
};

/// A fold for the sum of 8-bit values, each of which first gets 20 fraction bits and is rescaled.
struct RescaledSum {
  static constexpr int fraction_bits = 20;

  std::int32_t start = 0;
  Multiplier multiplier;
  std::int32_t input_zero = 0;

  constexpr std::int32_t operator()(std::int32_t total, std::int32_t value) const {
    return fold::Sum<std::int32_t>{}(total, multiplier.apply((value - input_zero) * (1 << fraction_bits)));
  }
};

/// An array as [outer, length, inner], for work along the middle axis.
struct Lines {
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;

  /// Throws if `shape` has no such axis.
  static constexpr Lines along(const Shape& shape, std::int64_t axis) {
    const int middle = shape.resolve(axis);
    return {shape.elements(0, middle), shape[middle], shape.elements(middle + 1)};
  }
};

/// The position of the first element of each line that no other `beats`. Lines are not empty.
template <class T, class Index, class Beats>
void find_best(Lines lines, Beats beats, const T* input, Index* output) {
  for (std::int64_t outer = 0; outer < lines.outer; ++outer) {
    for (std::int64_t inner = 0; inner < lines.inner; ++inner) {
      const T* line = input + outer * lines.length * lines.inner + inner;
      T best = line[0];
      std::int64_t position = 0;
      for (std::int64_t at = 1; at < lines.length; ++at) {
        const T value = line[at * lines.inner];
        position = beats(value, best) ? at : position;
        best = beats(value, best) ? value : best;
      }
      *output++ = static_cast<Index>(position);
    }
  }
}

/// Writes `finish` of the running totals along each line. An `exclusive` one leaves out the element at its position.
template <class T, class Fold, class Finish>
void scan(Lines lines, bool exclusive, bool reverse, Fold fold, Finish finish, const T* input, T* output) {
  for (std::int64_t outer = 0; outer < lines.outer; ++outer) {
    for_each_block(lines.inner, [&]<std::size_t Lanes>(std::int64_t first) {
      std::array<decltype(fold.start), Lanes> totals{};
      totals.fill(fold.start);
      for (std::int64_t step = 0; step < lines.length; ++step) {
        const std::int64_t at =
            (outer * lines.length + (reverse ? lines.length - 1 - step : step)) * lines.inner + first;
        if (exclusive) std::transform(totals.begin(), totals.end(), output + at, finish);
        std::transform(totals.begin(), totals.end(), input + at, totals.begin(), fold);
        if (!exclusive) std::transform(totals.begin(), totals.end(), output + at, finish);
      }
    });
  }
}

/// Fills `best` with the positions of the largest values of `row`, largest first. Equal values keep their order, and
/// NaN comes last.
template <class T>
void rank_largest(std::span<const T> row, std::span<std::uint32_t> best) {
  const auto before = [row](std::uint32_t left, std::uint32_t right) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(row[left]) != std::isnan(row[right])) return std::isnan(row[right]);
    }
    return row[left] > row[right] || (!(row[right] > row[left]) && left < right);
  };
  std::iota(best.begin(), best.end(), 0U);
  std::make_heap(best.begin(), best.end(), before);
  for (auto position = static_cast<std::uint32_t>(best.size()); position < row.size(); ++position) {
    if (!before(position, best.front())) continue;
    std::pop_heap(best.begin(), best.end(), before);
    best.back() = position;
    std::push_heap(best.begin(), best.end(), before);
  }
  std::sort_heap(best.begin(), best.end(), before);
}

}  // namespace qgraph::reference
