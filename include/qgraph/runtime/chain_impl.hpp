#pragma once

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>

#include "qgraph/runtime/chain.hpp"
#include "qgraph/runtime/memory.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {
namespace chain {

// Rough costs in nanoseconds. They only choose between plans that give the same results.
inline constexpr double per_action = 40;
inline constexpr double per_barrier = 1200;
inline constexpr double per_uncached_byte = 0.02;  // Written or read beyond the second cache.
inline constexpr double per_shared_byte = 0.05;    // In memory that another core has used.
inline constexpr double band_bytes = 256 << 10;
inline constexpr double cache_bytes = 512 << 10;

using Rows = std::array<RowRange, FusedChain::most_links>;

inline std::int64_t output_row_bytes(const ChainLink& link) {
  return static_cast<std::int64_t>(link.output->bytes) / link.kernel->output_rows();
}

inline std::int64_t input_row_bytes(const ChainLink& link, std::size_t input) {
  return static_cast<std::int64_t>(link.inputs[input]->bytes) / link.kernel->input_rows();
}

// The link that computes an input of link `at`, or `at` itself if none does.
inline std::size_t writer(std::span<const ChainLink> links, std::size_t at, std::size_t input) {
  const auto distance = static_cast<std::size_t>(links[at].distances[input]);
  return distance <= at ? at - distance : at;
}

// The rows of `from` that hold what `link` reads of it to make `rows`. The two may cut the tensor into other rows.
inline RowRange rows_read(const ChainLink& link, std::size_t input, RowRange rows, const ChainLink& from) {
  const RowRange read = link.kernel->reads(rows);
  const std::int64_t size = input_row_bytes(link, input);
  return {read.first * size / output_row_bytes(from), divide_up(read.end * size, output_row_bytes(from))};
}

// What each link must have computed for `last` rows of the last one.
[[gnu::noinline]] inline Rows reach(std::span<const ChainLink> links, RowRange last) {
  Rows rows;
  rows.fill({std::numeric_limits<std::int64_t>::max(), 0});
  rows[links.size() - 1] = last;
  for (std::size_t at = links.size(); at-- > 0;) {
    rows[at] = links[at].kernel->cover(rows[at]);
    for (std::size_t input = 0; input < 2; ++input) {
      const std::size_t from = writer(links, at, input);
      if (from == at) continue;
      const RowRange read = rows_read(links[at], input, rows[at], links[from]);
      rows[from] = {std::min(rows[from].first, read.first), std::max(rows[from].end, read.end)};
    }
  }
  return rows;
}

// The size of all buffers, if the last link's rows are cut into so many bands.
[[gnu::noinline]] inline double buffer_bytes(std::span<const ChainLink> links, std::int64_t bands) {
  const std::int64_t total = links.back().kernel->output_rows();
  const std::int64_t rows = divide_up(total, bands);
  const Rows held = reach(links, {(total - rows) / 2, (total - rows) / 2 + rows});
  double bytes = 0;
  for (std::size_t at = 0; at + 1 < links.size(); ++at)
    bytes += static_cast<double>(held[at].count() * output_row_bytes(links[at]));
  return bytes;
}

// The work of the slowest task. Rows at the border of two tasks are computed by both.
inline double longest_task(std::span<const ChainLink> links, int tasks) {
  double longest = 0;
  for (const int task : {tasks / 2, tasks - 1, 0}) {
    const RowRange share = links.back().kernel->share(task, tasks);
    if (share.count() == 0) continue;
    const Rows rows = reach(links, share);
    double time = 0;
    for (std::size_t at = 0; at < links.size(); ++at) {
      const RowKernel& kernel = *links[at].kernel;
      time += kernel.nanoseconds * static_cast<double>(rows[at].count()) / static_cast<double>(kernel.output_rows());
    }
    longest = std::max(longest, time);
  }
  return longest;
}

}  // namespace chain

QGRAPH_API ChainShape FusedChain::shape_for(std::span<const ChainLink> links, int workers) {
  double work = 0;
  double weights = 0;
  std::int64_t most_parts = divide_up(links.back().kernel->output_rows(), links.back().kernel->grain);
  ChainShape shape;
  for (const ChainLink& link : links) {
    work += link.kernel->nanoseconds;
    weights += static_cast<double>(link.kernel->weight_bytes);
  }
  shape.tasks =
      tasks_for(work, links.size() == 1 ? workers : static_cast<int>(std::min<std::int64_t>(workers, most_parts)));
  const auto output = static_cast<double>(links.back().output->bytes);
  shape.nanoseconds = shape.tasks > 1              ? chain::per_barrier + output * chain::per_shared_byte
                      : output > chain::band_bytes ? output * chain::per_uncached_byte
                                                   : 0;
  if (links.size() == 1) {  // It may divide its work in a better way than by rows.
    shape.nanoseconds += work / shape.tasks;
    return shape;
  }

  for (const ChainLink& link : links)
    most_parts = std::min(most_parts, link.kernel->output_rows() / link.kernel->least_rows);
  const std::int64_t most_bands = std::max<std::int64_t>(most_parts / shape.tasks, 1);
  double buffers = chain::buffer_bytes(links, shape.tasks);
  while (buffers > chain::band_bytes && shape.bands < most_bands) {
    shape.bands = std::min(shape.bands + 1 + shape.bands / 4, most_bands);
    buffers = chain::buffer_bytes(links, shape.tasks * shape.bands);
  }
  const auto bands = static_cast<double>(shape.bands);
  shape.nanoseconds +=
      chain::longest_task(links, shape.tasks) + bands * static_cast<double>(links.size()) * chain::per_action;
  // Alone, a node reads its weights once, and threads can each take a part of them.
  const double readings = (weights > chain::cache_bytes ? bands : 1) - 1.0 / shape.tasks;
  shape.nanoseconds += readings * weights * chain::per_uncached_byte / 4;
  if (buffers > chain::cache_bytes) shape.nanoseconds += bands * buffers * chain::per_uncached_byte;
  return shape;
}

QGRAPH_API FusedChain::FusedChain(std::span<const ChainLink> links, ChainShape shape)
    : links_{links.begin(), links.end()} {
  std::array<std::int64_t, most_links> capacities{};
  for (int task = 0; task < shape.tasks; ++task) schedule(task, shape, capacities);
  for (const ChainLink& link : links) scratch_bytes_ = std::max(scratch_bytes_, link.kernel->scratch_bytes);
  for (std::size_t at = 0; at + 1 < links.size(); ++at) {
    buffers_[at] = round_up(scratch_bytes_, buffer_alignment);
    scratch_bytes_ = buffers_[at] + static_cast<std::size_t>(capacities[at]) + buffer_slack;
  }
}

QGRAPH_API void FusedChain::schedule(int task, ChainShape shape, std::span<std::int64_t> capacities) {
  std::vector<Action>& actions = tasks_.emplace_back();
  chain::Rows held{};  // The rows in each link's buffer.
  for (std::int64_t band = 0; band < shape.bands; ++band) {
    const RowRange last = links_.back().kernel->share(task * shape.bands + band, shape.tasks * shape.bands);
    if (last.count() == 0) continue;
    const chain::Rows needed = chain::reach(links_, last);
    for (std::size_t at = 0; at < links_.size(); ++at) {
      const ChainLink& link = links_[at];
      if (needed[at].end <= held[at].end) continue;
      Action action{.link = at, .rows = {std::max(held[at].end, needed[at].first), needed[at].end}};
      action.input_row = link.kernel->reads(action.rows).first;
      for (std::size_t input = 0; input < 2 && link.inputs[input] != nullptr; ++input) {
        const std::size_t from = chain::writer(links_, at, input);
        const std::int64_t dropped = from == at ? 0 : held[from].first * chain::output_row_bytes(links_[from]);
        action.input_offsets[input] = action.input_row * chain::input_row_bytes(link, input) - dropped;
      }
      const std::int64_t row_bytes = chain::output_row_bytes(link);
      const std::int64_t start = at + 1 < links_.size() ? needed[at].first : 0;
      action.output_offset = (action.rows.first - start) * row_bytes;
      if (action.output_offset > 0) action.kept_from = (start - held[at].first) * row_bytes;
      held[at] = {start, action.rows.end};
      capacities[at] = std::max(capacities[at], held[at].count() * row_bytes);
      actions.push_back(action);
    }
  }
}

QGRAPH_API void FusedChain::perform(const Action& action, std::byte* scratch) const {
  const ChainLink& link = links_[action.link];
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the last link writes its own output.
  std::byte* output =
      action.link + 1 < size() ? scratch + buffers_[action.link] : const_cast<std::byte*>(link.output->data);
  if (action.kept_from > 0)
    std::memmove(output, output + action.kept_from, static_cast<std::size_t>(action.output_offset));
  RowJob job{
      .rows = action.rows, .input_row = action.input_row, .output = output + action.output_offset, .scratch = scratch};
  for (std::size_t input = 0; input < 2 && link.inputs[input] != nullptr; ++input) {
    const std::size_t from = chain::writer(links_, action.link, input);
    job.inputs[input] =
        (from == action.link ? link.inputs[input]->data : scratch + buffers_[from]) + action.input_offsets[input];
  }
  link.kernel->run(job);
}

QGRAPH_API void FusedChain::run(const AnyExecutor& executor, ThreadScratch scratch, std::span<double> seconds) const {
  executor.run(static_cast<int>(tasks_.size()), [this, scratch, seconds](int task, int worker) {
    for (const Action& action : tasks_[static_cast<std::size_t>(task)]) {
      if (task > 0 || seconds.empty()) {
        perform(action, scratch.of(worker));
        continue;
      }
      const auto start = std::chrono::steady_clock::now();
      perform(action, scratch.of(worker));
      seconds[action.link] += std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    }
  });
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
