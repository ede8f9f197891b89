#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>

#include "qgraph/kernels/integers.hpp"
#include "qgraph/kernels/map.hpp"
#include "qgraph/kernels/reduction_parameters.hpp"

namespace qgraph::reference {

/// One of the folds of `qgraph::fold`, for elements of one type. The loops around it are the same for all.
class Folding {
 public:
  /// Some outputs, and one run of the inputs of each.
  struct Job {
    const std::byte* input = nullptr;
    Loop lanes;
    Loop run;
    bool continues = false;  ///< Whether the totals start from what they hold.
    std::byte* totals = nullptr;
  };

  /// For elements of type `T`.
  template <class T, class Fold>
  static Folding of(const Fold& fold) {
    static_assert(std::is_trivially_copyable_v<Fold> && sizeof(Fold) <= sizeof(fold_) && sizeof(fold.start) <= 8);
    Folding folding;
    folding.routine_ = &fold_lanes<T, Fold>;
    std::memcpy(folding.fold_.data(), &fold, sizeof(Fold));
    return folding;
  }

  void operator()(const Job& job) const { routine_(fold_.data(), job); }

 private:
  template <class T, class Fold>
  static void fold_lanes(const void* erased, const Job& job) {
    const Fold fold = *static_cast<const Fold*>(erased);
    auto* totals = reinterpret_cast<decltype(Fold::start)*>(job.totals);
    for (std::int64_t lane = 0; lane < job.lanes.count; ++lane) {
      const T* values = reinterpret_cast<const T*>(job.input) + lane * job.lanes.from;
      auto total = job.continues ? totals[lane] : fold.start;
      for (std::int64_t at = 0; at < job.run.count; ++at) total = fold(total, values[at * job.run.from]);
      totals[lane] = total;
    }
  }

  void (*routine_)(const void*, const Job&) = nullptr;
  alignas(8) std::array<std::byte, 24> fold_{};
};

/// Folds the inputs of each output in row-major order, and has `finish` make outputs of the totals. `whole` has the
/// constants of `finish`, the input and the output, whose elements both have `width` bytes.
inline void reduce(const ReductionShape& shape, const Folding& fold, MapRoutine finish, const MapJob& whole,
                   std::int64_t width) {
  constexpr std::int64_t block = 64;
  alignas(8) std::array<std::byte, block * 8> totals{};
  const bool is_empty = shape.count() == 0;
  const std::int64_t runs = is_empty ? 1 : shape.runs.rounds();
  std::byte* output = whole.output;
  for (std::int64_t round = 0, rounds = shape.outer.rounds(); round < rounds; ++round) {
    for (std::int64_t first = 0; first < shape.lanes.count; first += block) {
      const Loop lanes{std::min(block, shape.lanes.count - first), shape.lanes.from};
      const std::int64_t start = shape.outer.at(round).from + first * lanes.from;
      for (std::int64_t run = 0; run < runs; ++run) {
        const std::int64_t at = is_empty ? 0 : start + shape.runs.at(run).from;
        fold({whole.inputs[0] + at * width, lanes, is_empty ? Loop{0} : shape.run, run > 0, totals.data()});
      }
      finish({whole.constants, {totals.data()}, lanes.count, output});
      output += lanes.count * width;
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

/// The position of the first element of each line that no other `Beats`, as int32 or int64. Lines are not empty.
template <class T, class Beats>
void find_best(const Lines& lines, const std::byte* elements, ElementType index_type, std::byte* output) {
  constexpr Beats beats;
  const T* input = reinterpret_cast<const T*>(elements);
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
      store_integer(output, index_type, outer * lines.inner + inner, position);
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

}  // namespace qgraph::reference
