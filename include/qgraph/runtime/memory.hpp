#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>
#include <utility>

#include "qgraph/core/error.hpp"

namespace qgraph {

/// The alignment of every Buffer: a cache line, and the widest vector.
inline constexpr std::size_t buffer_alignment = 64;

/// How far past the end of a Buffer a kernel may read, so that it can load whole vectors.
inline constexpr std::size_t buffer_slack = 64;

/// Counts the bytes that one interpreter holds, and refuses to pass a limit.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : limit_{limit} {}

  [[nodiscard]] bool allows(std::size_t bytes) const { return bytes <= limit_ - used_; }

  /// Throws Error past the limit.
  void take(std::size_t bytes) {
    require(allows(bytes), "it needs ", bytes, " more bytes, which passes the memory limit of ", limit_);
    used_ += bytes;
  }

  void give_back(std::size_t bytes) { used_ -= bytes; }

 private:
  std::size_t limit_;
  std::size_t used_ = 0;
};

/// Aligned, uninitialized bytes, charged to a budget that outlives them.
class Buffer {
 public:
  Buffer() = default;

  /// Throws Error past the budget, and whatever `memory` throws.
  [[gnu::noinline]] Buffer(std::size_t bytes, MemoryBudget& budget, std::pmr::memory_resource& memory)
      : held_{nullptr, bytes, &budget, &memory} {
    budget.take(bytes);
    try {
      held_.data = memory.allocate(bytes + buffer_slack, buffer_alignment);
    } catch (...) {
      budget.give_back(bytes);
      throw;
    }
  }

  Buffer(Buffer&& other) noexcept : held_{std::exchange(other.held_, {})} {}

  [[gnu::noinline]] Buffer& operator=(Buffer&& other) noexcept {
    Buffer old{std::move(other)};
    std::swap(held_, old.held_);
    return *this;
  }

  [[gnu::noinline]] ~Buffer() {
    if (held_.data == nullptr) return;
    held_.memory->deallocate(held_.data, held_.bytes + buffer_slack, buffer_alignment);
    held_.budget->give_back(held_.bytes);
  }

  /// From the heap; any failure is an Error.
  [[gnu::noinline]] static Buffer on_heap(std::size_t bytes, MemoryBudget& budget) {
    try {
      return {bytes, budget, *std::pmr::new_delete_resource()};
    } catch (const std::bad_alloc&) {
      fail("there is not enough memory for ", bytes, " bytes");
    }
  }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(held_.data);
  }

  [[nodiscard]] std::size_t size() const { return held_.bytes; }

 private:
  struct Held {
    void* data;
    std::size_t bytes;
    MemoryBudget* budget;
    std::pmr::memory_resource* memory;
  };

  Held held_{};
};

}  // namespace qgraph
