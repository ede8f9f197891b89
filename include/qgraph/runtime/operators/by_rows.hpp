#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "qgraph/runtime/operators/fast_path.hpp"
#include "qgraph/runtime/rows.hpp"

namespace qgraph {

/// The Step of a node whose kernel works by rows. Throws std::bad_alloc if there is not enough memory.
[[gnu::cold]] inline Step by_rows(const Preparation& node, RowKernel rows) {
  if (node.output().shape.elements() == 0) return [] {};
  node.session().reserve_thread_scratch(rows.scratch_bytes);
  const auto kernel = std::make_shared<const RowKernel>(std::move(rows));
  std::array<std::optional<PaddedInput>, 2> inputs;
  for (std::size_t at = 0; at < 2; ++at) {
    if (kernel->inputs[at] >= 0) inputs[at].emplace(node, kernel->inputs[at]);
  }
  node.offer_rows(kernel);
  const int tasks = tasks_for(kernel->nanoseconds, node.session().executor().workers());
  return [kernel, tasks, inputs = std::move(inputs), &session = node.session(), &output = node.output_slot()] {
    session.executor().run(tasks, [&](int task, int worker) {
      RowJob job{.rows = tasks == 1 ? RowRange{0, kernel->output_rows()} : kernel->share(task, tasks),
                 .output = output.writable(),
                 .scratch = session.thread_scratch().of(worker)};
      if (job.rows.count() == 0) return;
      const auto offset = [](std::size_t bytes, std::int64_t rows_in_all, std::int64_t row) {
        return row == 0 ? 0 : static_cast<std::int64_t>(bytes) / rows_in_all * row;
      };
      job.input_row = job.rows.first == 0 ? 0 : kernel->reads(job.rows).first;
      job.output += offset(output.bytes, kernel->output_rows(), job.rows.first);
      for (std::size_t at = 0; at < 2; ++at) {
        if (const std::optional<PaddedInput>& input = inputs[at])
          job.inputs[at] = input->data() + offset(input->bytes(), kernel->input_rows(), job.input_row);
      }
      kernel->run(job);
    });
  };
}

}  // namespace qgraph
