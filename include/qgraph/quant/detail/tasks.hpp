#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <thread>
#include <vector>

#include "qgraph/core/error.hpp"
#include "qgraph/runtime/thread_pool.hpp"

namespace qgraph::detail {

// What an option `threads` stands for.
inline std::size_t thread_count(int threads) {
  require(threads >= 0 && threads <= 1024, "the number of threads must be 1 to 1024, or 0 for all, not ", threads);
  return threads > 0 ? static_cast<std::size_t>(threads) : std::clamp(std::thread::hardware_concurrency(), 1U, 1024U);
}

// ThreadPool::run() for tasks that may throw. It passes on the exception of the first task that has one.
[[gnu::noinline]] inline void run_tasks(ThreadPool& pool, std::size_t count, TaskRef body) {
  std::vector<std::exception_ptr> errors(count);
  pool.run(static_cast<int>(count), [&](int task, int worker) {
    try {
      body(task, worker);
    } catch (...) {
      errors[static_cast<std::size_t>(task)] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

// The same for an `action(task, worker)` that counts in `std::size_t`.
template <class Action>
void for_each_task(ThreadPool& pool, std::size_t count, const Action& action) {
  run_tasks(pool, count,
            [&](int task, int worker) { action(static_cast<std::size_t>(task), static_cast<std::size_t>(worker)); });
}

}  // namespace qgraph::detail
