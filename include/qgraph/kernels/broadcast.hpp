#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "qgraph/core/shape.hpp"

namespace qgraph {

/// A walk over an output and the `N` inputs that broadcast to it, in rows that are as long as the shapes allow.
template <std::size_t N>
class Broadcast {
 public:
  /// A position in each input.
  using Offsets = std::array<std::int64_t, N>;

  /// One loop of the walk.
  struct Axis {
    std::int64_t size = 1;
    Offsets strides{};  ///< 0 where an input repeats.
  };

  /// Each of `inputs` must broadcast to `output`.
  [[gnu::cold]] Broadcast(const std::array<Shape, N>& inputs, const Shape& output) : size_{output.elements()} {
    Offsets dense;
    dense.fill(1);
    for (int back = 1; back <= output.rank(); ++back) {
      Axis axis{.size = output[-back]};
      if (axis.size == 1) continue;
      bool continues = rank_ > 0;
      for (std::size_t at = 0; at < N; ++at) {
        if (back <= inputs[at].rank() && inputs[at][-back] != 1) {
          axis.strides[at] = dense[at];
          dense[at] *= axis.size;
        }
        continues = continues && axis.strides[at] == axes_[rank_ - 1].strides[at] * axes_[rank_ - 1].size;
      }
      if (continues) {
        axes_[rank_ - 1].size *= axis.size;
      } else {
        axes_[rank_++] = axis;
      }
    }
  }

  /// Axis 0 runs along a row, where all strides are 0 or 1, and axis 1 down the rows of a plane.
  [[nodiscard]] const Axis& axis(std::size_t index) const { return axes_[index]; }

  /// Where a plane starts in each input or, with `first_axis` 1, a row.
  [[nodiscard]] Offsets plane_offsets(std::int64_t plane, std::size_t first_axis = 2) const {
    Offsets offsets{};
    for (std::size_t index = first_axis; index < rank_; plane /= axes_[index++].size) {
      for (std::size_t at = 0; at < N; ++at) offsets[at] += plane % axes_[index].size * axes_[index].strides[at];
    }
    return offsets;
  }

  /// Calls `action(inputs, output)` with the offsets at which each row starts.
  template <class Action>
  void for_each_row(const Action& action) const {
    for (std::int64_t row = 0; row * axes_[0].size < size_; ++row) action(plane_offsets(row, 1), row * axes_[0].size);
  }

 private:
  std::array<Axis, max_rank> axes_{};  // Innermost first.
  std::size_t rank_ = 0;
  std::int64_t size_;
};

}  // namespace qgraph
