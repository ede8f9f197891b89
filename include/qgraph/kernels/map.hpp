#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "qgraph/kernels/broadcast.hpp"

namespace qgraph {

/// The most inputs that an elementwise function has.
inline constexpr std::size_t max_map_inputs = 3;

/// `count` outputs, at least one, each a function of the elements at its own position in the inputs.
struct MapJob {
  const void* constants = nullptr;  ///< Whatever the routine needs besides.
  std::array<const std::byte*, max_map_inputs> inputs{};
  std::int64_t count = 0;
  std::byte* output = nullptr;

  /// An input as elements.
  template <class T>
  [[nodiscard]] const T* in(std::size_t position) const {
    return reinterpret_cast<const T*>(inputs[position]);
  }
};

/// One elementwise function for one set of element types.
using MapRoutine = void (*)(const MapJob&);

/// Repeats each of `words` adjacent words, of 1, 2, 4 or 8 bytes, over `bytes_each`. It may write 64 bytes more.
using SpreadRoutine = void (*)(const std::byte* from, std::int64_t words, std::int64_t word_bytes,
                               std::int64_t bytes_each, std::byte* to);

/// Feeds a MapRoutine with inputs that broadcast, so that no routine has to know of shapes.
///
/// The output is cut into pieces: some whole rows, or part of a long one. An input that repeats within a piece is
/// first written out in a small buffer, which serves for as long as its content stays the same.
class MapWalk {
 public:
  /// An element of each input.
  using Offsets = Broadcast<max_map_inputs>::Offsets;

  /// One tensor. Inputs that are not used have no bytes.
  struct Side {
    Shape shape;
    std::int64_t element_bytes = 0;
  };

  /// `output` is not empty.
  MapWalk(const std::array<Side, max_map_inputs>& inputs, const Side& output, SpreadRoutine spread)
      : walk_{{inputs[0].shape, inputs[1].shape, inputs[2].shape}, output.shape},
        columns_{walk_.axis(0).size},
        rows_{walk_.axis(1).size},
        output_bytes_{output.element_bytes},
        spread_{spread} {
    std::int64_t widest = 1;
    for (std::size_t at = 0; at < max_map_inputs && inputs[at].element_bytes > 0; ++at, ++inputs_) {
      input_bytes_[at] = inputs[at].element_bytes;
      widest = std::max(widest, input_bytes_[at]);
      flat_ = flat_ && inputs[at].shape.elements() == output.shape.elements();
    }
    const std::int64_t room = buffer_bytes / widest;
    piece_columns_ = std::min(columns_, room);
    const auto fitting = static_cast<std::int64_t>(std::bit_floor(static_cast<std::size_t>(room / columns_)));
    if (fitting >= 4) piece_rows_ = std::min(rows_, fitting);
  }

  /// Makes `whole.count` outputs from number `first` on. Each of `whole.inputs` points to its element `origins`.
  void run(MapRoutine routine, const MapJob& whole, std::int64_t first, const Offsets& origins) const {
    MapJob job = whole;
    if (flat_) {
      for (std::size_t at = 0; at < inputs_; ++at) job.inputs[at] += (first - origins[at]) * input_bytes_[at];
      return routine(job);
    }
    alignas(64) std::byte buffers[max_map_inputs][buffer_bytes + 64];  // NOLINT(modernize-avoid-c-arrays): not cleared
    std::array<const std::byte*, max_map_inputs> held{};
    std::int64_t row = first / columns_ % rows_;
    std::int64_t column = first % columns_;
    for (std::int64_t plane = first / columns_ / rows_, left = whole.count; left > 0; ++plane, row = 0) {
      const Offsets offsets = walk_.plane_offsets(plane);
      for (; row < rows_ && left > 0; left -= job.count, job.output += job.count * output_bytes_) {
        std::int64_t rows = column == 0 ? std::min(piece_rows_, rows_ - row) : 1;
        if (rows * columns_ > left) rows = std::max<std::int64_t>(left / columns_, 1);
        for (std::size_t at = 0; at < inputs_; ++at) {
          const std::int64_t along = walk_.axis(0).strides[at];
          const std::int64_t down = walk_.axis(1).strides[at];
          const std::int64_t position = offsets[at] - origins[at] + row * down + column * along;
          const std::byte* from = whole.inputs[at] + position * input_bytes_[at];
          const bool in_place = along != 0 && (rows == 1 || down != 0);
          if (!in_place && std::exchange(held[at], from) != from) write_out(at, from, rows, buffers[at]);
          job.inputs[at] = in_place ? from : buffers[at];
        }
        const std::int64_t columns = std::min({piece_columns_, columns_ - column, left});
        job.count = rows * columns;
        routine(job);
        column = column + columns < columns_ ? column + columns : 0;
        if (column == 0) row += rows;
      }
    }
  }

 private:
  static constexpr std::int64_t buffer_bytes = 4096;

  // What does not change down the rows is written for a whole piece, since a later one may use it.
  void write_out(std::size_t input, const std::byte* from, std::int64_t rows, std::byte* to) const {
    const std::int64_t width = input_bytes_[input];
    const std::int64_t row_bytes = piece_columns_ * width;
    const std::int64_t all = piece_rows_ * row_bytes;
    if (walk_.axis(0).strides[input] == 0) {
      const bool varies = walk_.axis(1).strides[input] != 0;
      return spread_(from, varies ? rows : 1, width, varies ? row_bytes : all, to);
    }
    if (row_bytes == 2 || row_bytes == 4 || row_bytes == 8) return spread_(from, 1, row_bytes, all, to);
    std::memcpy(to, from, static_cast<std::size_t>(row_bytes));
    for (std::int64_t done = row_bytes; done < all; done *= 2) {
      std::memcpy(to + done, to, static_cast<std::size_t>(std::min(done, all - done)));
    }
  }

  Broadcast<max_map_inputs> walk_;
  std::int64_t columns_;
  std::int64_t rows_;
  std::int64_t output_bytes_;
  SpreadRoutine spread_;
  std::array<std::int64_t, max_map_inputs> input_bytes_{};
  std::size_t inputs_ = 0;
  bool flat_ = true;
  std::int64_t piece_columns_ = 1;
  std::int64_t piece_rows_ = 1;
};

}  // namespace qgraph
