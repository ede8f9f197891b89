#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/core/executor.hpp"
#include "qgraph/ir/value.hpp"
#include "qgraph/runtime/rows.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {

// One node of a FusedChain.
struct ChainLink {
  const RowKernel* kernel = nullptr;
  std::array<const Value*, 2> inputs{};
  const Value* output = nullptr;
  std::array<int, 2> distances{};  // How many links back each input is computed. Past the first link, it is outside.
};

// How a chain divides the rows of its last link, and how long that should take.
struct ChainShape {
  int tasks = 1;
  std::int64_t bands = 1;  // In each task.
  double nanoseconds = 0;
};

// Nodes that run together, a band of rows at a time. Only the last one's output is in the arena: the others' stay in
// buffers of each thread, which fit its cache and which no other core touches.
class FusedChain {
 public:
  static constexpr std::size_t most_links = 10;

  // Every link but the last must be read by a later one, and by nothing else.
  QGRAPH_API static ChainShape shape_for(std::span<const ChainLink> links, int workers);

  [[gnu::cold]] QGRAPH_API FusedChain(std::span<const ChainLink> links, ChainShape shape);

  // For each thread.
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] std::size_t size() const { return links_.size(); }

  // With `seconds`, the first task adds the time of each link.
  QGRAPH_API void run(const AnyExecutor& executor, ThreadScratch scratch, std::span<double> seconds = {}) const;

 private:
  // One job of one link. Offsets count from the start of the tensor or buffer.
  struct Action {
    std::size_t link = 0;
    RowRange rows;
    std::int64_t input_row = 0;
    std::array<std::int64_t, 2> input_offsets{};
    std::int64_t output_offset = 0;
    std::int64_t kept_from = 0;  // Where the rows that are still needed lie. They move to the buffer's start first.
  };

  [[gnu::cold]] QGRAPH_API void schedule(int task, ChainShape shape, std::span<std::int64_t> capacities);
  QGRAPH_API void perform(const Action& action, std::byte* scratch) const;

  std::vector<ChainLink> links_;
  std::vector<std::vector<Action>> tasks_;
  std::array<std::size_t, most_links> buffers_{};
  std::size_t scratch_bytes_ = 0;
};

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
