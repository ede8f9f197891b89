#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace qgraph::detail {

// A map of numbers in one block of memory. On large graphs, allocating an unordered_map's nodes takes more time than
// the passes do. Every key maps to 0 at first, so an entry of 0 is the same as none.
class NumberMap {
 public:
  [[nodiscard]] std::size_t get(std::size_t key) const { return slots_.empty() ? 0 : slots_[place_of(key)].value; }

  // The reference lasts until the next call.
  [[gnu::noinline]] std::size_t& operator[](std::size_t key) {
    if (2 * used_ >= slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    if (!slot.is_used) ++used_;
    slot.is_used = true;
    slot.key = key;
    return slot.value;
  }

  // For use as a set. Returns whether the key is new.
  bool mark(std::size_t key) { return std::exchange((*this)[key], 1) == 0; }

 private:
  struct Slot {
    std::size_t key = 0;
    std::size_t value = 0;
    bool is_used = false;
  };

  [[nodiscard]] std::size_t place_of(std::size_t key) const {
    // Neighbouring keys stay neighbours, in groups of 4 that are spread over the table.
    const auto group = static_cast<std::size_t>(std::uint64_t{key / 4} * 0x9E3779B97F4A7C15U >> 32U);
    for (std::size_t place = 4 * group + key % 4;; ++place) {
      place &= slots_.size() - 1;
      if (!slots_[place].is_used || slots_[place].key == key) return place;
    }
  }

  void grow() {
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(2 * slots_.size(), 16)));
    for (const Slot& slot : old) {
      if (slot.is_used) slots_[place_of(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;  // Their number is a power of 2.
  std::size_t used_ = 0;
};

}  // namespace qgraph::detail
