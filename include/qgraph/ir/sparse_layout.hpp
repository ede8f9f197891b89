#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/ir/tensor.hpp"

namespace qgraph {

/// The layout of a sparse tensor, checked. It yields the dense position of each stored value.
class SparseLayout {
 public:
  /// Throws unless the levels describe `shape`. `sparsity` must outlive this object.
  SparseLayout(const Shape& shape, const Sparsity& sparsity) : levels_{sparsity.levels} {
    shape.check();
    const auto rank = static_cast<std::size_t>(shape.rank());
    const std::size_t count = rank + sparsity.block_map.size();
    require(count <= 2 * rank && sparsity.traversal_order.size() == count && levels_.size() == count,
            "its sparsity needs ", count, " levels and as many entries in its traversal order");

    std::vector<std::size_t> level_of(count, count);
    for (std::size_t level = 0; level < count; ++level) {
      const auto axis = static_cast<std::size_t>(sparsity.traversal_order[level]);
      require(axis < count && level_of[axis] == count, "its sparse traversal order is no permutation");
      level_of[axis] = level;
    }
    axes_.resize(count);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      axes_[level_of[static_cast<std::size_t>(axis)]] = {shape[axis], shape.elements(axis + 1)};
    }
    for (std::size_t block = 0; block < sparsity.block_map.size(); ++block) {
      const auto axis = static_cast<std::size_t>(sparsity.block_map[block]);
      require(axis < rank, "its sparse block map names dimension ", sparsity.block_map[block]);
      Axis& outer = axes_[level_of[axis]];
      const int size = levels_[level_of[rank + block]].dense_size;
      require(size > 0 && size <= outer.size && outer.size % size == 0, "sparse blocks of ", size,
              " do not divide dimension ", axis);
      axes_[level_of[rank + block]] = {size, outer.stride};
      outer = {outer.size / size, outer.stride * size};
    }
    for (std::size_t level = 0; level < count; ++level) stored_ = checked_children(level, stored_);
  }

  /// How many values the tensor stores.
  [[nodiscard]] std::int64_t stored() const { return stored_; }

  /// Calls `action(stored index, dense index)` for each stored value.
  template <class Action>
  void for_each(const Action& action) const {
    if (stored_ > 0) walk(0, 0, 0, action);
  }

 private:
  struct Axis {
    int size = 0;
    std::int64_t stride = 0;
  };

  [[nodiscard]] std::int64_t checked_children(std::size_t index, std::int64_t parents) const {
    const SparseLevel& level = levels_[index];
    const int size = axes_[index].size;
    if (!level.compressed) {
      require(level.dense_size == size, "sparse level ", index, " has size ", level.dense_size, ", not ", size);
      return parents * size;
    }
    require(level.segments && level.indices && std::ssize(level.segments->values) > parents, "sparse level ", index,
            " needs indices and ", parents + 1, " segment bounds");
    const std::vector<std::int32_t>& bounds = level.segments->values;
    const std::int64_t children = bounds[static_cast<std::size_t>(parents)];
    require(bounds[0] == 0 && std::is_sorted(bounds.begin(), bounds.begin() + parents + 1) &&
                children <= std::ssize(level.indices->values) && children <= parents * size,
            "the segments of sparse level ", index, " do not fit its indices");
    for (const std::int32_t at : level.indices->values) {
      require(at >= 0 && at < size, "sparse level ", index, " has index ", at, " in a dimension of ", size);
    }
    return children;
  }

  template <class Action>
  void walk(std::size_t index, std::size_t position, std::size_t dense, const Action& action) const {
    if (index == levels_.size()) return action(position, dense);
    const SparseLevel& level = levels_[index];
    const auto size = static_cast<std::size_t>(axes_[index].size);
    const auto bound = [&](std::size_t parent) {
      return level.compressed ? static_cast<std::size_t>(level.segments->values[parent]) : parent * size;
    };
    for (std::size_t first = bound(position), child = first; child < bound(position + 1); ++child) {
      const std::size_t at = level.compressed ? static_cast<std::size_t>(level.indices->values[child]) : child - first;
      walk(index + 1, child, dense + at * static_cast<std::size_t>(axes_[index].stride), action);
    }
  }

  const std::vector<SparseLevel>& levels_;
  std::vector<Axis> axes_;
  std::int64_t stored_ = 1;
};

}  // namespace qgraph
