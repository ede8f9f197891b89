#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "qgraph/runtime/memory_plan.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// The free parts of a block that grows at its top.
class FreeList {
 public:
  std::size_t take(std::size_t bytes) {
    const auto best = by_size_.lower_bound({bytes, 0});
    if (best == by_size_.end()) return std::exchange(top_, top_ + bytes);
    const auto [size, offset] = *best;
    erase(by_offset_.find(offset));
    if (size > bytes) insert(offset + bytes, size - bytes);
    return offset;
  }

  void release(std::size_t offset, std::size_t bytes) {
    if (bytes == 0) return;
    if (const auto above = by_offset_.find(offset + bytes); above != by_offset_.end()) bytes += erase(above);
    if (const auto next = by_offset_.lower_bound(offset); next != by_offset_.begin()) {
      if (const auto below = std::prev(next); below->first + below->second == offset) {
        offset = below->first;
        bytes += erase(below);
      }
    }
    if (offset + bytes == top_) {
      top_ = offset;
    } else {
      insert(offset, bytes);
    }
  }

 private:
  void insert(std::size_t offset, std::size_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  std::size_t erase(std::map<std::size_t, std::size_t>::iterator gap) {
    const std::size_t bytes = gap->second;
    by_size_.erase({bytes, gap->first});
    by_offset_.erase(gap);
    return bytes;
  }

  std::map<std::size_t, std::size_t> by_offset_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
  std::size_t top_ = 0;
};

// One sweep through time gives a valid plan for any graph. Where few lifetimes overlap, as in real networks, a search
// over placement orders then closes the gap to the lower bound.
class MemoryPlanner {
 public:
  explicit MemoryPlanner(std::span<const Lifetime> lifetimes) : lifetimes_{lifetimes}, rivals_(lifetimes.size()) {}

  MemoryPlan plan() {
    sweep();
    std::vector<std::size_t> order = sorted_by([](const Lifetime& a, const Lifetime& b) { return a.bytes > b.bytes; });
    const std::size_t rounds = pairs_ > pair_limit ? 0 : std::min<std::size_t>(pair_limit / (pairs_ + 1), 200);
    for (std::size_t round = 0; round < rounds && best_.bytes > best_.peak_bytes; ++round) {
      const std::vector<std::size_t> offsets = place(order);
      keep_if_better(offsets);
      // What came to lie above the bound was placed too late.
      const auto is_above = [&](std::size_t at) { return offsets[at] + lifetimes_[at].bytes > best_.peak_bytes; };
      std::vector<std::size_t> below;
      std::remove_copy_if(order.begin(), order.end(), std::back_inserter(below), is_above);
      std::erase_if(order, [&](std::size_t at) { return !is_above(at); });
      order.insert(order.end(), below.begin(), below.end());
    }
    return std::move(best_);
  }

 private:
  static constexpr std::size_t pair_limit = std::size_t{1} << 21U;

  template <class Less>
  [[nodiscard]] std::vector<std::size_t> sorted_by(Less less) const {
    std::vector<std::size_t> order(lifetimes_.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    // Not std::stable_sort, inside which Clang 19 warns with GCC 12's library.
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return a < b ? !less(lifetimes_[b], lifetimes_[a]) : less(lifetimes_[a], lifetimes_[b]);
    });
    return order;
  }

  void sweep() {
    FreeList memory;
    std::set<std::pair<int, std::size_t>> alive;
    std::size_t alive_bytes = 0;
    best_.offsets.resize(lifetimes_.size());
    for (const std::size_t at : sorted_by([](const Lifetime&a, const Lifetime&b) { return a.first < b.first; })) {
      const Lifetime& born = lifetimes_[at];
      for (; !alive.empty() && alive.begin()->first < born.first; alive.erase(alive.begin())) {
        const std::size_t dead = alive.begin()->second;
        memory.release(best_.offsets[dead], lifetimes_[dead].bytes);
        alive_bytes -= lifetimes_[dead].bytes;
      }
      pairs_ += alive.size();
      for (auto rival = alive.begin(); pairs_ <= pair_limit && rival != alive.end(); ++rival) {
        rivals_[at].push_back(rival->second);
        rivals_[rival->second].push_back(at);
      }
      alive.emplace(born.last, at);
      alive_bytes += born.bytes;
      best_.offsets[at] = memory.take(born.bytes);
      best_.bytes = std::max(best_.bytes, best_.offsets[at] + born.bytes);
      best_.peak_bytes = std::max(best_.peak_bytes, alive_bytes);
    }
  }

  // Gives each lifetime in turn the lowest offset that its rivals leave free.
  [[nodiscard]] std::vector<std::size_t> place(const std::vector<std::size_t>& order) const {
    std::vector<std::size_t> offsets(order.size());
    std::vector<bool> placed(order.size());
    std::vector<std::pair<std::size_t, std::size_t>> taken;
    for (const std::size_t at : order) {
      taken.clear();
      for (const std::size_t rival : rivals_[at]) {
        if (placed[rival]) taken.emplace_back(offsets[rival], offsets[rival] + lifetimes_[rival].bytes);
      }
      std::sort(taken.begin(), taken.end());
      for (const auto& [begin, end] : taken) {
        if (begin >= offsets[at] + lifetimes_[at].bytes) break;
        offsets[at] = std::max(offsets[at], end);
      }
      placed[at] = true;
    }
    return offsets;
  }

  void keep_if_better(const std::vector<std::size_t>& offsets) {
    std::size_t bytes = 0;
    for (std::size_t at = 0; at < offsets.size(); ++at) bytes = std::max(bytes, offsets[at] + lifetimes_[at].bytes);
    if (bytes < best_.bytes) best_ = {offsets, bytes, best_.peak_bytes};
  }

  std::span<const Lifetime> lifetimes_;
  std::vector<std::vector<std::size_t>> rivals_;
  std::size_t pairs_ = 0;
  MemoryPlan best_;
};

}  // namespace detail

QGRAPH_API MemoryPlan plan_memory(std::span<const Lifetime> lifetimes) {
  return detail::MemoryPlanner{lifetimes}.plan();
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
