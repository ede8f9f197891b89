#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/thread_pool.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Drops repeated lines, and lists the rest.
[[gnu::cold]] inline std::string list_unsupported(std::vector<std::string>& lines) {
  std::set<std::string> seen;
  std::erase_if(lines, [&](const std::string& line) { return !seen.insert(line).second; });
  std::string message = text(lines.size(), lines.size() == 1 ? " node" : " nodes", " cannot run:");
  for (const std::string& line : lines) message += "\n  " + line;
  return message;
}

inline AnyExecutor executor_for(const InterpreterOptions& options) {
  if (options.executor) return *options.executor;
  require(options.threads >= 1 && options.threads <= 1024, "the number of threads must be 1 to 1024, not ",
          options.threads);
  return options.threads > 1 ? AnyExecutor{std::make_shared<ThreadPool>(options.threads)} : AnyExecutor{};
}

}  // namespace detail

/// @cond
struct Session::Survey {
  struct Calls {
    int height = 0;                 // How deep its calls nest, itself included.
    std::int64_t inlined_size = 0;  // Its nodes and operands, with those of a subgraph counted for each call.
  };

  std::vector<Calls> graphs;
  std::int64_t size = 0;  // All nodes and operands so far, each counted once.
  std::vector<std::string> missing{};
};
/// @endcond

QGRAPH_API UnsupportedNodes::UnsupportedNodes(std::vector<std::string> lines)
    : Unsupported{detail::list_unsupported(lines)},
      nodes_{std::make_shared<const std::vector<std::string>>(std::move(lines))} {}

QGRAPH_API Session::~Session() = default;

QGRAPH_API Session::Session(Model&& model, const KernelSet& kernels, InterpreterOptions&& options)
    : model_{std::move(model)},
      kernels_{kernels},
      options_{std::move(options)},
      target_{options_.target.value_or(default_target(model_.format))},
      executor_{detail::executor_for(options_)},
      budget_{options_.memory_limit},
      prepare_budget_{model_},
      runners_(model_.graphs.size()) {
  require(is_available(options_.kernels), "this processor cannot run the ", options_.kernels, " kernels");
  if (options_.kernels == Kernels::best) options_.kernels = best_kernels();

  Survey found{.graphs = std::vector<Survey::Calls>(model_.graphs.size())};
  std::vector<std::string>& missing = found.missing;
  survey(0, 1, found);
  for (const Signature& signature : model_.signatures) survey(signature.graph, 1, found);
  try {
    prepare_entry(0);
  } catch (const UnsupportedNodes& error) {
    for (std::string& line : std::exchange(missing, error.nodes())) missing.push_back(std::move(line));
  } catch (const Error&) {
    if (missing.empty()) throw;
  }
  if (!missing.empty()) throw UnsupportedNodes{std::move(missing)};
}

// Lists the nodes without a kernel in a graph and in all that it calls, and checks how those calls nest.
QGRAPH_API void Session::survey(int graph, int depth, Survey& found) const {
  constexpr int in_progress = -1;
  Survey::Calls& calls = found.graphs[model_.index_of(graph)];
  require(calls.height != in_progress, "subgraph ", graph, " calls itself");
  require(depth + std::max(calls.height - 1, 0) <= max_call_depth, "subgraphs nest deeper than ", max_call_depth);
  if (calls.height > 0) return;

  calls.height = in_progress;
  int deepest = 0;
  const Graph& surveyed = model_.graphs[model_.index_of(graph)];
  for (const NodeId id : surveyed.nodes()) {
    const Node& node = surveyed.node(id);
    try {
      static_cast<void>(kernel_for(surveyed, node));
    } catch (const Unsupported& error) {
      found.missing.push_back(text(describe(graph, id), ": ", error.what()));
    }
    const std::int64_t size = 1 + std::ssize(node.inputs) + std::ssize(node.outputs);
    found.size += size;
    calls.inlined_size += size;
    const OperatorInfo* info = kernels_.operators().find(node.operation);
    if (info == nullptr || info->subgraphs == nullptr) continue;
    for (const int called : info->subgraphs(node.operation)) {
      survey(called, depth + 1, found);
      const Survey::Calls& nested = found.graphs[model_.index_of(called)];
      deepest = std::max(deepest, nested.height);
      calls.inlined_size += nested.inlined_size;
      require(calls.inlined_size - found.size <= max_inlined_growth, describe(graph, id),
              ": subgraphs are called so often that they unfold into more than ", max_inlined_growth,
              " nodes and operands");
    }
  }
  calls.height = deepest + 1;
}

QGRAPH_API KernelSet::Prepare Session::kernel_for(const Graph& graph, const Node& node) const {
  const OperatorInfo* info = kernels_.operators().find(node.operation);
  if (info == nullptr) unsupported("there is no kernel for this operator");
  const ElementType key = info->key_type(graph, node);
  const auto position = static_cast<std::size_t>(info->key_operand);
  const bool expanded = expanded_type(key) != key && graph.tensor(node.inputs[position]).is_constant();
  const KernelSet::Prepare prepare = kernels_.find(*info, expanded ? expanded_type(key) : key);
  if (prepare == nullptr) unsupported("there is no kernel for ", key);
  return prepare;
}

QGRAPH_API GraphRunner& Session::runner(int graph) {
  std::unique_ptr<GraphRunner>& runner = runners_[model_.index_of(graph)];
  if (!runner) runner = std::make_unique<GraphRunner>(*this, graph);
  return *runner;
}

QGRAPH_API Buffer Session::allocate_for_fast_path(std::size_t bytes) {
  if (!budget_.allows(bytes)) throw std::bad_alloc{};
  return {bytes, budget_, *options_.scratch_memory};
}

QGRAPH_API void Session::reserve_scratch(std::size_t bytes) {
  if (bytes > scratch_.size()) scratch_ = allocate_for_fast_path(bytes);
}

QGRAPH_API void Session::reserve_thread_scratch(std::size_t bytes) {
  if (bytes <= thread_scratch_bytes_) return;
  // Processors fetch ahead within a page, so two threads should not share one.
  const auto workers = static_cast<std::size_t>(executor_.workers());
  const std::size_t stride = workers == 1 ? bytes : round_up(bytes, 4096) + 4096;
  thread_scratch_ = allocate_for_fast_path(stride * workers);
  thread_scratch_bytes_ = stride;
}

QGRAPH_API void Session::run(int graph, std::vector<NodeProfile>* profile) {
  iterations_ = 0;
  runner(graph).run(profile);
}

QGRAPH_API void Session::prepare_entry(int graph) {
  GraphRunner& entry = runner(graph);
  if (has_open_inputs(entry.graph())) {
    try_prepare(entry);
  } else {
    entry.prepare();
  }
}

QGRAPH_API void Session::reset() {
  for (const SharedState& entry : states_) entry.reset(entry.value.get());
  for (const std::unique_ptr<GraphRunner>& used : runners_) {
    if (used) used->reset_variables();
  }
}

QGRAPH_API std::size_t Session::total(std::size_t (GraphRunner::*figure)() const) const {
  std::size_t sum = 0;
  for (const std::unique_ptr<GraphRunner>& used : runners_) sum += used ? (*used.*figure)() : 0;
  return sum;
}

QGRAPH_API std::string Session::describe(int graph, NodeId node) const {
  return (graph == 0 ? "" : text("subgraph ", graph, ", ")) + model_.graphs[model_.index_of(graph)].describe(node);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
