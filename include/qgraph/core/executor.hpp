#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace qgraph {

/// A borrowed `void(int task, int worker)` callable. It never allocates.
class TaskRef {
 public:
  template <std::invocable<int, int> Body>
  requires(!std::same_as<Body, TaskRef>) TaskRef(const Body& body)  // NOLINT(google-explicit-constructor)
      : body_{&body}, call_{[](const void* erased, int task, int worker) {
          (*static_cast<const Body*>(erased))(task, worker);
        }} {}

  void operator()(int task, int worker) const { call_(body_, task, worker); }

 private:
  const void* body_;
  void (*call_)(const void*, int, int);
};

/// A source of threads. `run(tasks, body)` calls `body(task, worker)` once for each task and returns when all are done.
/// `worker` is below `workers()`, and no two calls that overlap in time share one. Tasks do not throw.
template <class E>
concept Executor = requires(E& executor, TaskRef body) {
  { executor.workers() } -> std::convertible_to<int>;
  executor.run(int{}, body);
};

/// Into how many tasks to cut work that takes about so long on one thread. Handing one over costs a microsecond.
inline int tasks_for(double nanoseconds, int workers) {
  return static_cast<int>(std::clamp(nanoseconds / 3000, 1.0, static_cast<double>(workers)));
}

/// Memory for each worker. It is the same from one node to the next, so that it stays in that worker's cache.
struct ThreadScratch {
  std::byte* memory = nullptr;
  std::size_t stride = 0;

  [[nodiscard]] std::byte* of(int worker) const { return memory + static_cast<std::size_t>(worker) * stride; }
};

/// Any Executor, shared. By default it runs tasks on the calling thread.
class AnyExecutor {
 public:
  AnyExecutor() = default;

  template <Executor E>
  AnyExecutor(std::shared_ptr<E> executor)  // NOLINT(google-explicit-constructor)
      : workers_{executor->workers()}, executor_{std::move(executor)}, run_{[](void* erased, int tasks, TaskRef body) {
          static_cast<E*>(erased)->run(tasks, body);
        }} {}

  [[nodiscard]] int workers() const { return workers_; }

  void run(int tasks, TaskRef body) const {
    if (workers_ > 1 && tasks > 1) return run_(executor_.get(), tasks, body);
    for (int task = 0; task < tasks; ++task) body(task, 0);
  }

 private:
  int workers_ = 1;
  std::shared_ptr<void> executor_;
  void (*run_)(void*, int, TaskRef) = nullptr;
};

}  // namespace qgraph
