#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/kernels/simd/vectorized.hpp"
#include "qgraph/kernels/strided_copy.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

using CopyFunction = void (*)(CopyPlane, const std::byte*, std::byte*);

inline constexpr std::int64_t copy_vector_bytes = 16;

// A unit is `Bytes` long or, with `Longer`, up to twice that. A `Bytes` of 0 stands for any length.
template <std::size_t Bytes, bool Longer = false>
void copy_units(CopyPlane plane, const std::byte* from, std::byte* to) {
  const auto [rows, columns, unit, kernels] = plane;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (std::int64_t column = 0; column < columns.count; ++column) {
      const std::byte* source = from + (row * rows.from + column * columns.from);
      std::byte* target = to + (row * rows.to + column * columns.to);
      std::memcpy(target, source, Bytes > 0 ? Bytes : static_cast<std::size_t>(unit));
      if constexpr (Longer) std::memcpy(target + unit - Bytes, source + unit - Bytes, Bytes);
    }
  }
}

// Each row repeats one word, and is at least a vector long.
template <class Word>
void fill_rows(CopyPlane plane, const std::byte* from, std::byte* to) {
  const std::int64_t last = plane.columns.count * plane.unit - copy_vector_bytes;
  for (std::int64_t row = 0; row < plane.rows.count; ++row) {
    Word word = 0;
    std::memcpy(&word, from + row * plane.rows.from, sizeof(Word));
    std::array<Word, copy_vector_bytes / sizeof(Word)> pattern{};
    pattern.fill(word);
    std::byte* target = to + row * plane.rows.to;
    for (std::int64_t at = 0; at < last; at += copy_vector_bytes) std::memcpy(target + at, &pattern, sizeof(pattern));
    std::memcpy(target + last, &pattern, sizeof(pattern));
  }
}

// Interleaving the upper half of the lines with the lower half, log2(side) times, transposes a square.
template <class Word, std::size_t... Lane>
void transpose_square(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                      std::index_sequence<Lane...> /*lanes*/) {
  using Vector [[gnu::vector_size(copy_vector_bytes)]] = Word;
  struct Line {
    Vector words;
  };
  constexpr std::size_t side = sizeof...(Lane);
  std::array<Line, side> lines{};
  (std::memcpy(&lines[Lane], from + std::int64_t{Lane} * from_step, sizeof(Line)), ...);
#pragma GCC unroll 4
  for (std::size_t round = 1; round < side; round *= 2) {
    const std::array<Line, side> old = lines;
#pragma GCC unroll 8
    for (std::size_t line = 0; line < side / 2; ++line) {
      const Vector upper = old[line].words;
      const Vector lower = old[line + side / 2].words;
      lines[2 * line].words = __builtin_shufflevector(upper, lower, (Lane / 2 + Lane % 2 * side)...);
      lines[2 * line + 1].words = __builtin_shufflevector(upper, lower, (side / 2 + Lane / 2 + Lane % 2 * side)...);
    }
  }
  (std::memcpy(to + std::int64_t{Lane} * to_step, &lines[Lane], sizeof(Line)), ...);
}

// Rows are adjacent in the source and columns in the destination; both fill a vector. Squares overlap at the edges.
template <class Word>
void transpose_plane(CopyPlane plane, const std::byte* from, std::byte* to) {
  constexpr std::int64_t side = copy_vector_bytes / sizeof(Word);
  constexpr std::int64_t strip = 4 * side;  // One cache line of each destination row.
  const auto [rows, columns, unit, kernels] = plane;
  for (std::int64_t start = 0; start < columns.count; start += strip) {
    for (std::int64_t top = 0; top < rows.count; top += side) {
      for (std::int64_t left = start; left < std::min(start + strip, columns.count); left += side) {
        const std::int64_t row = std::min(top, rows.count - side);
        const std::int64_t column = std::min(left, columns.count - side);
        transpose_square<Word>(from + (row * unit + column * columns.from), columns.from,
                               to + (row * rows.to + column * unit), rows.to, std::make_index_sequence<side>{});
      }
    }
  }
}

// Makes pixels of a few planes or, with `Apart`, planes of pixels. Compilers know the shuffles for these.
template <std::int64_t Bytes, std::int64_t Planes, bool Apart>
void shuffle_planes(CopyPlane plane, const std::byte* from, std::byte* to) {
  const std::int64_t pixels = Apart ? plane.columns.count : plane.rows.count;
  const std::int64_t stride = Apart ? plane.rows.to : plane.columns.from;
  simd::vectorized(plane.kernels, [=] {
    const std::byte* __restrict source = from;
    std::byte* __restrict target = to;
    for (std::int64_t pixel = 0, count = pixels, step = stride; pixel < count; ++pixel) {
      QGRAPH_UNROLL for (std::int64_t at = 0; at < Planes; ++at) {
        const std::int64_t planar = at * step + pixel * Bytes;
        const std::int64_t packed = (pixel * Planes + at) * Bytes;
        std::memcpy(target + (Apart ? planar : packed), source + (Apart ? packed : planar), Bytes);
      }
    }
  });
}

// Null unless the planes are two, or the colours of an image.
template <std::int64_t Bytes, bool Apart>
CopyFunction shuffle_for(std::int64_t planes) {
  if constexpr (Bytes == 1 || Bytes == 4) {
    if (planes == 2) return &shuffle_planes<Bytes, 2, Apart>;
    if (planes == 3) return &shuffle_planes<Bytes, 3, Apart>;
  }
  return nullptr;
}

template <class Word>
CopyFunction copy_for_words(CopyPlane& plane) {
  constexpr std::int64_t unit = sizeof(Word);
  constexpr std::int64_t lanes = copy_vector_bytes / unit;
  Loop& rows = plane.rows;
  Loop& columns = plane.columns;
  if (columns.to == unit && columns.from == 0 && columns.count >= lanes) return &fill_rows<Word>;
  if (columns.to == unit && rows.from == unit) {
    if (rows.count >= lanes && columns.count >= lanes) return &transpose_plane<Word>;
    CopyFunction shuffle = nullptr;
    if (rows.count >= 32 && rows.to == columns.count * unit) shuffle = shuffle_for<unit, false>(columns.count);
    if (columns.count >= 32 && columns.from == rows.count * unit) shuffle = shuffle_for<unit, true>(rows.count);
    if (shuffle != nullptr) return shuffle;
  }
  if (columns.count <= 4 && rows.count > columns.count) std::swap(rows, columns);
  return &copy_units<sizeof(Word)>;
}

inline CopyFunction copy_for(CopyPlane& plane) {
  const std::int64_t unit = plane.unit;
  if (unit == 1) return copy_for_words<std::uint8_t>(plane);
  if (unit == 2) return copy_for_words<std::uint16_t>(plane);
  if (unit == 4) return copy_for_words<std::uint32_t>(plane);
  if (unit == 8) return copy_for_words<std::uint64_t>(plane);
  if (unit < 4) return &copy_units<2, true>;
  if (unit < 8) return &copy_units<4, true>;
  if (unit <= 16) return unit == 16 ? &copy_units<16> : &copy_units<8, true>;
  if (unit <= 32) return unit == 32 ? &copy_units<32> : &copy_units<16, true>;
  if (unit <= 64) return unit == 64 ? &copy_units<64> : &copy_units<32, true>;
  return unit <= 128 ? &copy_units<64, true> : &copy_units<0>;
}

}  // namespace detail

QGRAPH_API StridedCopy::StridedCopy(const Region& from, const Region& to, std::size_t element_bytes, Kernels kernels) {
  const auto width = static_cast<std::int64_t>(element_bytes);
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (to[axis].count == 0) return;
    outer_.push({to[axis].count, from[axis].stride * width, to[axis].stride * width});
  }
  start_ = {from.offset() * width, to.offset() * width};
  const bool adjacent = outer_.innermost().from == width && outer_.innermost().to == width;
  plane_.unit = adjacent ? outer_.pop().count * width : width;
  plane_.columns = outer_.pop();
  plane_.rows = outer_.extract(plane_.unit);
  planes_ = outer_.rounds();
  plane_.kernels = kernels;
  copy_plane_ = detail::copy_for(plane_);
}

QGRAPH_API void StridedCopy::operator()(const std::byte* from, std::byte* to, const AnyExecutor& executor) const {
  const double time = streaming_time(2 * planes_ * plane_.rows.count * plane_.columns.count * plane_.unit);
  const int tasks = tasks_for(time, executor.workers());
  if (tasks == 1) return (*this)(from, to);
  // Where planes are few, each is cut into slices, which stay wide enough for the loops that were chosen.
  constexpr std::int64_t least = 16;
  const bool by_rows = plane_.rows.count >= std::min(tasks * least, plane_.columns.count);
  const Loop whole = by_rows ? plane_.rows : plane_.columns;
  const std::int64_t slices = planes_ >= 8 * tasks ? 1 : std::clamp<std::int64_t>(whole.count / least, 1, tasks);
  for_each_part(executor, planes_ * slices, time, [&](std::int64_t item, std::int64_t end, int /*worker*/) {
    for (; item < end; ++item) {
      const LoopNest::Offsets offsets = outer_.at(item / slices);
      const std::int64_t first = whole.count * (item % slices) / slices;
      detail::CopyPlane slice = plane_;
      (by_rows ? slice.rows : slice.columns).count = whole.count * (item % slices + 1) / slices - first;
      copy_plane_(slice, from + (start_.from + offsets.from + first * whole.from),
                  to + (start_.to + offsets.to + first * whole.to));
    }
  });
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
