#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <limits>
#include <set>
#include <utility>
#include <vector>

#include "qgraph/runtime/memory_plan.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Every list and set here holds these, so that one sort and one tree serve them all.
using SizePair = std::pair<std::size_t, std::size_t>;

// The free parts of a block that grows at its top.
class FreeList {
 public:
  std::size_t take(std::size_t bytes) {
    const auto best = by_size_.lower_bound({bytes, 0});
    if (best == by_size_.end()) return std::exchange(top_, top_ + bytes);
    const auto [size, offset] = *best;
    erase({offset, size});
    if (size > bytes) insert(offset + bytes, size - bytes);
    return offset;
  }

  void release(std::size_t offset, std::size_t bytes) {
    if (bytes == 0) return;
    const auto above = by_offset_.lower_bound({offset, 0});
    const SizePair below = above != by_offset_.begin() ? *std::prev(above) : SizePair{};
    if (above != by_offset_.end() && above->first == offset + bytes) bytes += erase(*above);
    if (below.second > 0 && below.first + below.second == offset) {
      offset = below.first;
      bytes += erase(below);
    }

    if (offset + bytes == top_) {
      top_ = offset;
    } else {
      insert(offset, bytes);
    }
  }

 private:
  [[gnu::noinline]] void insert(std::size_t offset, std::size_t bytes) {
    by_offset_.insert({offset, bytes});
    by_size_.insert({bytes, offset});
  }

  [[gnu::noinline]] std::size_t erase(SizePair gap) {
    by_size_.erase(by_size_.find({gap.second, gap.first}));
    by_offset_.erase(by_offset_.find(gap));
    return gap.second;
  }

  std::set<SizePair> by_offset_;
  std::set<SizePair> by_size_;
  std::size_t top_ = 0;
};

// One sweep through time gives a valid plan for any graph. Where few lifetimes overlap, as in real networks, a search
// over placement orders then closes the gap to the lower bound.
class MemoryPlanner {
 public:
  explicit MemoryPlanner(std::span<const Lifetime> lifetimes) : lifetimes_{lifetimes}, rivals_(lifetimes.size()) {}

  MemoryPlan plan() {
    sweep();
    std::vector<std::size_t> order = sorted_by([](const Lifetime& each) { return ~each.bytes; });
    const std::size_t rounds = pairs_ > pair_limit ? 0 : std::min<std::size_t>(pair_limit / (pairs_ + 1), 200);
    for (std::size_t round = 0; round < rounds && best_.bytes > best_.peak_bytes; ++round) {
      const std::vector<std::size_t> offsets = place(order);
      keep_if_better(offsets);
      // What came to lie above the bound was placed too late.
      const std::vector<std::size_t> tried = order;
      auto next = order.begin();
      for (const bool above : {true, false}) {
        for (const std::size_t at : tried) {
          if ((offsets[at] + lifetimes_[at].bytes > best_.peak_bytes) == above) *next++ = at;
        }
      }
    }

    return std::move(best_);
  }

 private:
  static constexpr std::size_t pair_limit = std::size_t{1} << 21U;

  // A step as a number without a sign, in the same order.
  static std::size_t key_of(int step) { return static_cast<unsigned>(step) ^ (1U << std::numeric_limits<int>::digits); }

  // Lifetimes with equal keys keep their order.
  [[nodiscard]] std::vector<std::size_t> sorted_by(std::size_t (*key)(const Lifetime&)) const {
    std::vector<SizePair> keyed(lifetimes_.size());
    for (std::size_t at = 0; at < keyed.size(); ++at) keyed[at] = {key(lifetimes_[at]), at};
    std::sort(keyed.begin(), keyed.end());
    std::vector<std::size_t> order(keyed.size());
    for (std::size_t at = 0; at < keyed.size(); ++at) order[at] = keyed[at].second;
    return order;
  }

  [[gnu::cold]] void sweep() {
    FreeList memory;
    std::set<SizePair> alive;
    std::size_t alive_bytes = 0;
    best_.offsets.resize(lifetimes_.size());
    for (const std::size_t at : sorted_by([](const Lifetime& each) { return key_of(each.first); })) {
      const Lifetime& born = lifetimes_[at];
      for (; !alive.empty() && alive.begin()->first < key_of(born.first); alive.erase(alive.begin())) {
        const std::size_t dead = alive.begin()->second;
        memory.release(best_.offsets[dead], lifetimes_[dead].bytes);
        alive_bytes -= lifetimes_[dead].bytes;
      }
      pairs_ += alive.size();
      for (auto rival = alive.begin(); pairs_ <= pair_limit && rival != alive.end(); ++rival) {
        rivals_[at].push_back(rival->second);
        rivals_[rival->second].push_back(at);
      }
      alive.insert({key_of(born.last), at});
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
    std::vector<SizePair> taken;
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
