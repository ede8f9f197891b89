#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/element_type.hpp"
#include "qgraph/kernels/map.hpp"
#include "qgraph/kernels/reference/reduction.hpp"
#include "qgraph/kernels/simd/folds.hpp"
#include "qgraph/kernels/simd/maps.hpp"

namespace qgraph::simd {

/// What a reduction looks for.
enum class Sought : std::uint8_t { sum, largest, smallest, first_largest, first_smallest };

/// A Fold, and the flip that makes it find what is sought.
struct FlippedFold {
  Fold fold;
  std::uint32_t flip = 0;

  /// `type` is float or quantized.
  static FlippedFold of(Kernels kernels, ElementType type, Sought sought) {
    const FoldRoutines& routines = fold_routines(kernels);
    const auto& folds =
        sought == Sought::sum ? routines.sum : (sought < Sought::first_largest ? routines.largest : routines.position);
    return {folds.at(type_index(type)), flip_for(type, sought)};
  }

  /// The same for a sum or the largest, without the routines of other types.
  template <class T, Sought What>
  requires(What <= Sought::largest) static FlippedFold of(Kernels kernels) {
    return {fold_of<T, What == Sought::largest>(kernels), flip_for(element_type_of<T>, What)};
  }

  static constexpr std::uint32_t flip_for(ElementType type, Sought sought) {
    constexpr std::uint32_t float_sign = 0x80000000U;
    if (sought == Sought::sum || sought == Sought::first_largest) return 0;
    if (sought == Sought::first_smallest) return float_sign;
    const std::uint32_t to_unsigned = type == ElementType::int8 ? 0x80808080U : 0;
    const std::uint32_t reversal = type == ElementType::float32 ? float_sign : ~0U;
    return to_unsigned ^ (sought == Sought::smallest ? reversal : 0);
  }
};

/// Folds an array along its middle axis, and gives the totals to a MapRoutine. No axis is empty.
struct Reduction {
  FlippedFold way;
  reference::Lines lines;
  std::int64_t input_bytes = 0;  ///< Of an element.
  std::int64_t output_bytes = 0;
  MapRoutine finish = nullptr;

  /// Makes `count` places of the outer axis.
  void run(const void* constants, const std::byte* input, std::int64_t count, std::byte* output) const {
    alignas(64) std::byte totals[room * 4 + 64];  // NOLINT(modernize-avoid-c-arrays): not cleared
    if (lines.inner == 1) {
      for (std::int64_t first = 0; first < count; first += room) {
        const std::int64_t rows = std::min(room, count - first);
        way.fold.rows({input + first * lines.length * input_bytes, rows, lines.length, lines.length, totals, way.flip});
        finish({constants, {totals}, rows, output + first * output_bytes});
      }
      return;
    }
    for (; count > 0; --count, input += lines.length * lines.inner * input_bytes) {
      for (std::int64_t first = 0; first < lines.inner; first += room) {
        const std::int64_t columns = std::min(room, lines.inner - first);
        fold_columns({input + first * input_bytes, lines.length, columns, lines.inner, totals, way.flip});
        finish({constants, {totals}, columns, output});
        output += columns * output_bytes;
      }
    }
  }

 private:
  static constexpr std::int64_t room = 1024;

  // Short rows fill no vectors, so several are first taken as one.
  void fold_columns(FoldJob job) const {
    const std::int64_t joined = std::min(256 / job.stride, job.rows / 16);
    if (joined < 2 || way.fold.totals == nullptr) return way.fold.columns(job);
    alignas(64) std::byte wide[256 * 4 + 64];  // NOLINT(modernize-avoid-c-arrays)
    way.fold.columns({job.input, job.rows / joined, joined * job.stride, joined * job.stride, wide, job.flip});
    way.fold.totals({wide, joined, job.columns, job.stride, job.totals, job.flip});
    job.input += job.rows / joined * joined * job.stride * input_bytes;
    job.rows %= joined;
    job.continues = true;
    if (job.rows > 0) way.fold.columns(job);
  }
};

}  // namespace qgraph::simd
