#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qgraph/kernels/loops.hpp"

namespace qgraph {

/// Some elements of a row-major array, in some order: what NumPy calls a view. It checks no bounds.
class Region {
 public:
  /// A stride is in elements, and may be 0 or negative.
  struct Axis {
    std::int64_t count = 1;
    std::int64_t stride = 0;
  };

  /// The first element alone.
  constexpr Region() = default;

  /// All of an array.
  [[gnu::noinline]] constexpr explicit Region(const Shape& shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) push_back({shape[axis], shape.elements(axis + 1)});
  }

  [[nodiscard]] constexpr int rank() const { return rank_; }
  [[nodiscard]] constexpr std::int64_t offset() const { return offset_; }
  constexpr const Axis& operator[](std::int64_t axis) const { return axes_.at(static_cast<std::size_t>(axis)); }

  /// Adds an innermost axis.
  constexpr void push_back(Axis axis) { at(rank_++) = axis; }

  /// Along `axis`, `count` elements from `first` on, `step` apart.
  [[nodiscard, gnu::noinline]] constexpr Region slice(int axis, std::int64_t first, std::int64_t count,
                                                      std::int64_t step = 1) const {
    Region part = *this;
    const std::int64_t stride = (*this)[axis].stride;
    if (count > 0) part.offset_ += first * stride;
    part.at(axis) = {count, count > 1 ? stride * step : stride};
    return part;
  }

  /// The same elements with `axis` backwards.
  [[nodiscard]] constexpr Region reversed(int axis) const {
    return slice(axis, (*this)[axis].count - 1, (*this)[axis].count, -1);
  }

  /// The same elements with `axis` cut into blocks: an axis of blocks, then one within a block. `block` divides it.
  [[nodiscard, gnu::noinline]] constexpr Region split(int axis, std::int64_t block) const {
    Region result = *this;
    result.push_back({});
    for (int later = rank_; later > axis; --later) result.at(later) = (*this)[later - 1];
    result.at(axis) = {(*this)[axis].count / block, (*this)[axis].stride * block};
    result.at(axis + 1).count = block;
    return result;
  }

  /// The same elements with the axes that `order` names, in that order.
  [[nodiscard, gnu::noinline]] constexpr Region permuted(const Shape& order) const {
    Region result = *this;
    for (int axis = 0; axis < order.rank(); ++axis) result.at(axis) = (*this)[order[axis]];
    return result;
  }

  /// All of an array that has the lengths of this region.
  [[nodiscard, gnu::noinline]] constexpr Region dense() const {
    Region result = repeated();
    std::int64_t stride = 1;
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      result.at(axis).stride = stride;
      stride *= result[axis].count;
    }
    return result;
  }

  /// The first element of an array, once for each element of this region.
  [[nodiscard, gnu::noinline]] constexpr Region repeated() const {
    Region result;
    for (int axis = 0; axis < rank_; ++axis) result.push_back({(*this)[axis].count, 0});
    return result;
  }

 private:
  constexpr Axis& at(int axis) { return axes_.at(static_cast<std::size_t>(axis)); }

  std::array<Axis, max_loops> axes_{};
  std::int64_t offset_ = 0;
  int rank_ = 0;
};

}  // namespace qgraph
