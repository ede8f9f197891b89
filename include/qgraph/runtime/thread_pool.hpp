#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "qgraph/core/executor.hpp"

namespace qgraph {

/// The default Executor. The caller works too, and waits for tasks rather than for threads, so a thread that the
/// system has put aside delays nothing that it has not begun. One thread at a time may call run().
class ThreadPool {
 public:
  /// `workers` counts the calling thread.
  explicit ThreadPool(int workers) : shares_(static_cast<std::size_t>(std::max(workers, 1))) {
    try {
      for (int worker = 1; worker < workers; ++worker) threads_.emplace_back([this, worker] { serve(worker); });
    } catch (...) {
      stop();
      throw;
    }
  }

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { stop(); }

  [[nodiscard]] int workers() const { return static_cast<int>(shares_.size()); }

  void run(int tasks, TaskRef body) {
    body_ = &body;
    unfinished_.store(tasks, std::memory_order_relaxed);
    const auto start = [&](std::size_t share) {
      return static_cast<std::int32_t>((static_cast<std::size_t>(tasks) * share + shares_.size() - 1) / shares_.size());
    };
    for (std::size_t at = 0; at < shares_.size(); ++at)
      shares_[at].unclaimed.store({start(at), start(at + 1)}, std::memory_order_release);
    announce();
    work(0);
    for (int spins = 0; unfinished_.load(std::memory_order_acquire) > 0; ++spins) relax(spins);
  }

 private:
  struct alignas(8) Span {
    std::int32_t begin;
    std::int32_t end;
  };

  struct alignas(64) Share {
    std::atomic<Span> unclaimed{Span{0, 0}};
  };

  static void relax(int spins) {
    if (spins % 256 == 255) std::this_thread::yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }

  void announce() {
    epoch_.fetch_add(1);
    if (sleepers_.load() > 0) epoch_.notify_all();
  }

  void stop() {
    stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  // Each worker has the same share of the tasks in every layer, so that it meets the rows that it has just written.
  // Then it takes from the far end of the others' shares.
  void work(int worker) {
    for (int turn = 0; turn < workers(); ++turn) {
      std::atomic<Span>& unclaimed = shares_[static_cast<std::size_t>((worker + turn) % workers())].unclaimed;
      Span left = unclaimed.load(std::memory_order_relaxed);
      while (left.begin < left.end) {
        const Span rest = turn == 0 ? Span{left.begin + 1, left.end} : Span{left.begin, left.end - 1};
        if (!unclaimed.compare_exchange_weak(left, rest, std::memory_order_acquire)) continue;
        (*body_)(turn == 0 ? left.begin : rest.end, worker);
        unfinished_.fetch_sub(1, std::memory_order_release);
        left = rest;
      }
    }
  }

  void serve(int worker) {
    for (std::uint32_t seen = 0; !stopping_; work(worker)) {
      // The next layer usually follows within microseconds, far sooner than a sleeping thread wakes.
      const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds{500};
      for (int spins = 0; epoch_.load() == seen; ++spins) {
        relax(spins);
        if (spins % 256 != 255 || std::chrono::steady_clock::now() < patience) continue;
        ++sleepers_;
        epoch_.wait(seen);
        --sleepers_;
      }
      seen = epoch_.load();
    }
  }

  std::vector<Share> shares_;
  alignas(64) std::atomic<std::uint32_t> epoch_{0};
  const TaskRef* body_ = nullptr;
  alignas(64) std::atomic<int> unfinished_{0};
  std::atomic<int> sleepers_{0};
  std::atomic<bool> stopping_{false};
  std::vector<std::thread> threads_;
};

}  // namespace qgraph
