#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "qgraph/core/shape.hpp"
#include "qgraph/kernels/integers.hpp"

namespace qgraph::reference {

/// `std::memcpy`, without a call for up to twice `Part` bytes. It then takes two parts, which may overlap.
template <std::size_t Part = 64>
[[gnu::always_inline]] inline void copy_piece(const std::byte* from, std::size_t bytes, std::byte* to) {
  if (Part == 64 && bytes > 2 * Part) {
    std::memcpy(to, from, bytes);
  } else if (bytes > Part) {
    std::memcpy(to, from, Part);
    std::memcpy(to + bytes - Part, from + bytes - Part, Part);
  } else if constexpr (Part > 1) {
    copy_piece<Part / 2>(from, bytes, to);
  } else if (bytes == 1) {
    *to = *from;
  }
}

/// Copies `count` pieces of `bytes` each to adjacent places, from the places `piece_of(0)`, `piece_of(1)`, ...
template <class PieceOf>
void gather_pieces(std::int64_t count, std::size_t bytes, const std::byte* from, std::byte* to, PieceOf piece_of) {
  for (std::int64_t at = 0; at < count; ++at, to += bytes)
    copy_piece(from + static_cast<std::size_t>(piece_of(at)) * bytes, bytes, to);
}

/// Gather reads an input of [batches, outer, length, piece] and indices of [batches, picks].
struct GatherShape {
  std::int64_t batches = 1;
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t picks = 1;
  std::size_t piece_bytes = 1;
};

/// Gather and EmbeddingLookup. Throws for an index out of range.
inline void gather(const GatherShape& shape, Integers indices, const std::byte* from, std::byte* to) {
  for (std::int64_t line = 0; line < shape.batches * shape.outer; ++line) {
    const std::int64_t first = line / shape.outer * shape.picks;
    gather_pieces(shape.picks, shape.piece_bytes, from, to,
                  [&](std::int64_t at) { return line * shape.length + indices.position(first + at, shape.length); });
    to += static_cast<std::size_t>(shape.picks) * shape.piece_bytes;
  }
}

/// The number, in row-major order, of the slice of `shape` that a row of `width` indices names. Throws if there is
/// none.
[[gnu::noinline]] inline std::int64_t slice_at(const Shape& shape, Integers indices, int width, std::int64_t row) {
  std::int64_t slice = 0;
  std::int64_t at = row * width;
  for (const int dim : std::span{shape.begin(), shape.begin() + width})
    slice = slice * dim + indices.position(at++, dim);
  return slice;
}

/// Folds each of `count` values into the total at its own position or, if there are no `values`, starts the totals.
template <class T, class Fold>
void fold_row(const std::byte* values, std::int64_t count, std::byte* totals) {
  constexpr Fold fold;
  T* row = reinterpret_cast<T*>(totals);
  for (std::int64_t at = 0; at < count; ++at)
    row[at] = values != nullptr ? fold(row[at], reinterpret_cast<const T*>(values)[at]) : fold.start;
}

/// An instance of fold_row().
using RowFold = void (*)(const std::byte*, std::int64_t, std::byte*);

/// Counts the elements that have one of the bits of `mask` and, unless `output` is null, writes their coordinates.
template <class Bits>
std::int64_t find_nonzero(const Shape& shape, const std::byte* input, std::uint64_t mask, std::int64_t* output) {
  const std::span dims{shape.begin(), shape.end()};
  std::int64_t count = 0;
  for (std::int64_t at = 0, size = shape.elements(); at < size; ++at) {
    const bool is_set = (reinterpret_cast<const Bits*>(input)[at] & mask) != 0;
    count += is_set ? 1 : 0;
    if (output == nullptr || !is_set) continue;
    std::int64_t rest = at;
    for (std::size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) output[axis] = rest % dims[axis];
    output += dims.size();
  }
  return count;
}

}  // namespace qgraph::reference
