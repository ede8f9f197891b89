#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>

#include "qgraph/core/error.hpp"

namespace qgraph {

/// The most dimensions that a tensor may have.
inline constexpr int max_rank = 12;

/// The most elements that a tensor may have. Sizes in bytes cannot overflow below it.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 40;

/// A tensor's dimensions, outermost first. It never allocates.
class Shape {
 public:
  constexpr Shape() = default;

  /// Throws past max_rank, or if a dimension does not fit 32 bits.
  constexpr Shape(std::initializer_list<std::int64_t> dims) {
    for (const std::int64_t dim : dims) push_back(dim);
  }

  /// From any range of integers, with the same checks.
  template <class Range>
  static constexpr Shape from(const Range& dims) {
    Shape shape;
    for (const auto dim : dims) shape.push_back(dim);
    return shape;
  }

  [[nodiscard]] constexpr int rank() const { return rank_; }
  [[nodiscard]] constexpr const int* begin() const { return dims_.data(); }
  [[nodiscard]] constexpr const int* end() const { return dims_.data() + rank_; }

  /// The size of `axis`; a negative axis counts from the end. Throws if there is no such axis.
  constexpr int operator[](int axis) const { return dims_[static_cast<std::size_t>(resolve(axis))]; }

  /// `axis` counted from the front; throws if there is no such axis.
  [[nodiscard]] constexpr int resolve(std::int64_t axis) const {
    if (axis < -rank_ || axis >= rank_) refuse_axis(axis);
    return static_cast<int>(axis < 0 ? axis + rank_ : axis);
  }

  constexpr void set(int axis, std::int64_t dim) { dims_[static_cast<std::size_t>(resolve(axis))] = narrow(dim); }

  constexpr void push_back(std::int64_t dim) {
    if (rank_ == max_rank) refuse_rank();
    dims_[static_cast<std::size_t>(rank_++)] = narrow(dim);
  }

  /// The product of the axes from `first` up to, but not including, `last`.
  [[nodiscard]] constexpr std::int64_t elements(int first = 0, int last = max_rank) const {
    std::int64_t count = 1;
    for (int axis = first; axis < std::min(last, rank_); ++axis) count *= dims_[static_cast<std::size_t>(axis)];
    return count;
  }

  /// Throws unless all dimensions are at least 0 and those above 0 multiply to at most max_elements.
  constexpr void check() const {
    std::int64_t count = 1;
    for (const int dim : *this) {
      require(dim >= 0, "shape ", *this, " has a negative dimension");
      require(dim <= max_elements / count, "shape ", *this, " has more than 2^40 elements");
      count *= std::max(dim, 1);
    }
  }

  friend constexpr bool operator==(const Shape&, const Shape&) = default;

  /// As in "[1,224,224,3]".
  [[gnu::noinline]] friend std::string to_string(const Shape& shape) {
    std::string out;
    for (const int dim : shape) out += (out.empty() ? "" : ",") + std::to_string(dim);
    return "[" + out + "]";
  }

 private:
  static constexpr int narrow(std::int64_t dim) {
    if (dim != static_cast<int>(dim)) refuse_size(dim);
    return static_cast<int>(dim);
  }

  // Apart, since the functions that call them are inlined in a thousand places.
  [[noreturn, gnu::noinline]] void refuse_axis(std::int64_t axis) const {
    fail("axis ", axis, " is out of range for shape ", *this);
  }
  [[noreturn, gnu::noinline]] static void refuse_rank() { fail("a shape has more than ", max_rank, " dimensions"); }
  [[noreturn, gnu::noinline]] static void refuse_size(std::int64_t dim) {
    fail("dimension ", dim, " does not fit 32 bits");
  }

  std::array<int, max_rank> dims_{};
  int rank_ = 0;
};

/// The shape that `left` and `right` broadcast to, by NumPy's rule; throws if there is none.
constexpr Shape broadcast(const Shape& left, const Shape& right) {
  Shape result;
  for (int back = std::max(left.rank(), right.rank()); back > 0; --back) {
    const int a = back <= left.rank() ? left[-back] : 1;
    const int b = back <= right.rank() ? right[-back] : 1;
    require(a == b || a == 1 || b == 1, "shapes ", left, " and ", right, " do not broadcast");
    result.push_back(a == 1 ? b : a);
  }
  return result;
}

/// `count / step`, rounded up.
template <std::integral T>
constexpr T divide_up(T count, std::type_identity_t<T> step) {
  return (count + step - 1) / step;
}

/// The least multiple of `step` that is not below `count`.
template <std::integral T>
constexpr T round_up(T count, std::type_identity_t<T> step) {
  return divide_up(count, step) * step;
}

}  // namespace qgraph
