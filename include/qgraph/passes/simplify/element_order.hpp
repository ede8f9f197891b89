#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/passes/simplify/permutation.hpp"

namespace qgraph::detail::rewrite {

// Where the elements of a tensor lie in another, of which transposes and reshapes have made it.
class ElementOrder {
 public:
  // A tensor of `shape`, which has elements, as it lies.
  explicit ElementOrder(const Shape& shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) runs_.push_back({shape[axis], shape.elements(axis + 1), axis});
  }

  // At most once for each shape.
  void transpose(const Shape& order) {
    Runs moved;
    for (const int axis : order) {
      for (const Run& run : runs_) {
        if (run.axis == axis) moved.push_back(run);
      }
    }
    runs_ = std::move(moved);
  }

  // False, leaving this useless, if a new axis would cut a run into uneven parts.
  bool reshape(const Shape& shape) {
    Runs left = runs();
    runs_.clear();
    auto run = left.begin();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      for (std::int64_t wanted = shape[axis]; wanted > 1;) {
        if (run == left.end()) return false;
        const std::int64_t taken = std::min(wanted, run->count);
        if (wanted % taken != 0 || run->count % taken != 0) return false;
        run->count /= taken;
        runs_.push_back({taken, run->stride * run->count, axis});
        wanted /= taken;
        if (run->count == 1) ++run;
      }
    }
    return true;
  }

  // The one Transpose of least rank that gives this order: the shape that it must read, and its order of axes.
  struct Move {
    Shape shape;
    Shape order;
  };

  [[nodiscard]] std::optional<Move> as_one_move() const {
    const Runs all = runs();
    if (std::ssize(all) > max_rank) return std::nullopt;
    Shape counts;
    Shape order;
    for (const Run& run : all) {
      counts.push_back(run.count);
      int outer = 0;
      for (const Run& other : all) outer += other.stride > run.stride ? 1 : 0;
      order.push_back(outer);
    }
    return Move{permuted(counts, inverse_of(order)), order};
  }

 private:
  struct Run {
    std::int64_t count;
    std::int64_t stride;
    int axis;  // Of the shape that it was last given, before any transpose.
  };
  using Runs = std::vector<Run>;

  // All runs from the outermost on, as few as can be.
  [[nodiscard]] Runs runs() const {
    Runs all;
    for (const Run& run : runs_) {
      if (run.count == 1) continue;
      const bool joins = !all.empty() && all.back().stride == run.count * run.stride &&
                         all.back().count * run.count <= std::numeric_limits<int>::max();
      if (joins) {
        all.back() = {all.back().count * run.count, run.stride, run.axis};
      } else {
        all.push_back(run);
      }
    }
    return all;
  }

  Runs runs_;
};

// As one move: a Transpose by `first` of a tensor of `shape`, a Reshape to `middle`, and a Transpose by `second`.
inline std::optional<ElementOrder::Move> combined_move(const Shape& shape, const Shape& first, const Shape& middle,
                                                       const Shape& second) {
  if (shape.elements() == 0) return std::nullopt;
  ElementOrder elements{shape};
  elements.transpose(first);
  if (!elements.reshape(middle)) return std::nullopt;
  elements.transpose(second);
  return elements.as_one_move();
}

}  // namespace qgraph::detail::rewrite
