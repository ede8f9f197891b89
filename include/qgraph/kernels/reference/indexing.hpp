#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>

#include "qgraph/core/view.hpp"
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
inline std::int64_t slice_at(const Shape& shape, Integers indices, int width, std::int64_t row) {
  std::int64_t slice = 0;
  std::int64_t at = row * width;
  for (const int dim : std::span{shape.begin(), shape.begin() + width})
    slice = slice * dim + indices.position(at++, dim);
  return slice;
}

/// Folds each row of `input` into the row of `output` that `target_of(row)` names, unless that is negative.
template <class T, class Fold, class TargetOf>
void scatter_rows(std::int64_t width, Fold fold, TargetOf target_of, View<const T> input, View<T> output) {
  std::fill(output.begin(), output.end(), fold.start);
  for (std::int64_t row = 0, rows = width > 0 ? input.size() / width : 0; row < rows; ++row) {
    const std::int64_t target = target_of(row);
    if (target < 0) continue;
    T* totals = output.data() + target * width;
    std::transform(totals, totals + width, input.data() + row * width, totals, fold);
  }
}

/// Writes the coordinates of each element that is not 0.
template <class T>
void find_nonzero(View<const T> input, std::int64_t* output) {
  const std::span dims{input.shape().begin(), input.shape().end()};
  for (std::int64_t at = 0, size = input.size(); at < size; ++at) {
    if (input[at] == T{}) continue;
    std::int64_t rest = at;
    for (std::size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) output[axis] = rest % dims[axis];
    output += dims.size();
  }
}

/// Sets each of `firsts` to the position of the first element that equals the one at its own position.
/// `order` is scratch of the same length.
template <class T>
void find_firsts(const T* input, std::span<std::uint32_t> order, std::span<std::uint32_t> firsts) {
  // NaN equals nothing, so it stays out of the sort.
  const auto is_number = [&](std::uint32_t at) { return !std::isnan(static_cast<float>(input[at])); };
  std::iota(firsts.begin(), firsts.end(), 0U);
  const auto end = std::copy_if(firsts.begin(), firsts.end(), order.begin(), is_number);
  const auto before = [&](std::uint32_t left, std::uint32_t right) {
    return input[left] < input[right] || (input[left] == input[right] && left < right);
  };
  std::make_heap(order.begin(), end, before);
  std::sort_heap(order.begin(), end, before);
  for (auto at = order.begin(); end - at > 1; ++at) {
    if (input[at[0]] == input[at[1]]) firsts[at[1]] = firsts[at[0]];
  }
}

}  // namespace qgraph::reference
