#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace qgraph::reference {

/// An element of any type in an order: larger values come first, then earlier positions, and NaN last.
struct Ranked {
  static constexpr std::int64_t last_key = std::numeric_limits<std::int64_t>::max();  ///< That of NaN.

  std::int64_t key = 0;  ///< Smaller for a larger value, and equal for equal ones.
  std::uint32_t position = 0;

  /// The key of a number. Adding 0 makes the two zeros of floats one.
  template <class T>
  static std::int64_t key_of(T value) {
    if constexpr (std::same_as<T, float>) {
      const auto bits = std::bit_cast<std::int32_t>(value + 0.0F);
      return std::isnan(value) ? last_key : ~(bits < 0 ? bits ^ 0x7fffffff : bits);
    } else {
      return ~std::int64_t{value};
    }
  }

  friend bool operator<(const Ranked& left, const Ranked& right) {
    return left.key != right.key ? left.key < right.key : left.position < right.position;
  }
};

/// The first of all the elements that it is given. Until finish() they are a heap, with the last of them in front.
class Ranking {
 public:
  /// `best` holds the first elements.
  [[gnu::noinline]] explicit Ranking(std::span<Ranked> best) : first_{best.data()}, end_{first_ + best.size()} {
    std::make_heap(first_, end_);
  }

  /// Takes an element that comes before the one in front, and drops that.
  [[gnu::noinline]] void replace_last(Ranked element) const {
    std::pop_heap(first_, end_);
    end_[-1] = element;
    std::push_heap(first_, end_);
  }

  /// Puts them in order.
  [[gnu::noinline]] void finish() const { std::sort_heap(first_, end_); }

 private:
  Ranked* first_;
  Ranked* end_;
};

/// Fills `best` with the first of the `length` elements of `row`, in order. It is only empty if the row is.
template <class T>
void rank_largest(const std::byte* row, std::uint32_t length, std::span<Ranked> best) {
  const T* values = reinterpret_cast<const T*>(row);
  std::uint32_t at = 0;
  for (; at < best.size(); ++at) best[at] = {Ranked::key_of(values[at]), at};
  const Ranking ranking{best};
  for (; at < length; ++at) {
    if (const std::int64_t key = Ranked::key_of(values[at]); key < best.front().key) ranking.replace_last({key, at});
  }
  ranking.finish();
}

/// An instance of rank_largest().
using RankRoutine = void (*)(const std::byte*, std::uint32_t, std::span<Ranked>);

/// Sets each of `firsts` to the position of the first element that equals the one at its own position, and returns how
/// many differ. `ranked` has them all in order. NaN equals nothing.
inline std::int64_t find_firsts(std::span<const Ranked> ranked, bool are_floats, std::uint32_t* firsts) {
  std::int64_t count = 0;
  for (const Ranked* first = nullptr; const Ranked& element : ranked) {
    if (first == nullptr || first->key != element.key || (are_floats && element.key == Ranked::last_key)) {
      first = &element;
      ++count;
    }
    firsts[element.position] = first->position;
  }
  return count;
}

}  // namespace qgraph::reference
