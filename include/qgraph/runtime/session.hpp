#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/type_list.hpp"
#include "qgraph/ir/model.hpp"
#include "qgraph/runtime/graph_runner.hpp"
#include "qgraph/runtime/options.hpp"
#include "qgraph/runtime/prepare_budget.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// The deepest that subgraphs may call each other.
inline constexpr int max_call_depth = 64;

/// The most nodes and operands that a model may gain if every call is replaced by a copy of its subgraph.
inline constexpr std::int64_t max_inlined_growth = 1 << 22;

/// Nodes that cannot run. The message lists them all.
class UnsupportedNodes : public Unsupported {
 public:
  [[gnu::cold]] QGRAPH_API explicit UnsupportedNodes(std::vector<std::string> lines);

  /// One line for each node: its description and the cause.
  [[nodiscard]] const std::vector<std::string>& nodes() const { return *nodes_; }

 private:
  std::shared_ptr<const std::vector<std::string>> nodes_;
};

/// Prepares a graph, and returns false if it makes no sense for its inputs' present shapes. Running it would say why.
inline bool try_prepare(GraphRunner& runner) {
  try {
    runner.prepare();
    return true;
  } catch (const Unsupported&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

/// What all graphs of one Interpreter share: the model, options, memory, threads and state.
class Session {
 public:
  /// Checks every graph that can be called, and prepares the main one.
  [[gnu::cold]] QGRAPH_API Session(Model&& model, const KernelSet& kernels, InterpreterOptions&& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  [[gnu::cold]] QGRAPH_API ~Session();

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const KernelSet& kernels() const { return kernels_; }
  [[nodiscard]] const InterpreterOptions& options() const { return options_; }
  [[nodiscard]] const TargetRules& target() const { return target_; }
  [[nodiscard]] const AnyExecutor& executor() const { return executor_; }
  [[nodiscard]] MemoryBudget& budget() { return budget_; }

  /// The kernel of a node; throws Unsupported if there is none.
  [[nodiscard, gnu::cold]] QGRAPH_API KernelSet::Prepare kernel_for(const Graph& graph, const Node& node) const;

  /// The one runner of a graph. All nodes that call the graph share it.
  [[nodiscard]] QGRAPH_API GraphRunner& runner(int graph);

  /// The session's one `State`, for kernels that keep something between runs. reset() assigns `State{}` to it.
  template <class State>
  [[nodiscard]] State& state() {
    for (const SharedState& entry : states_) {
      if (entry.key == &detail::type_key<State>) return *static_cast<State*>(entry.value.get());
    }
    states_.push_back({&detail::type_key<State>, std::make_shared<State>(),
                       [](void* value) { *static_cast<State*>(value) = State{}; }});
    return *static_cast<State*>(states_.back().value.get());
  }

  /// Makes the scratch at least this large; throws std::bad_alloc if it cannot be.
  QGRAPH_API void reserve_scratch(std::size_t bytes);

  /// Memory that any one step may use while it runs.
  [[nodiscard]] std::byte* scratch() const { return scratch_.data(); }

  /// As reserve_scratch(), for a kernel that has nothing to fall back on: it takes from the heap, and throws Error.
  void reserve_workspace(std::size_t bytes) {
    if (bytes > workspace_.size()) workspace_ = Buffer::on_heap(bytes, budget_);
  }

  [[nodiscard]] std::byte* workspace() const { return workspace_.data(); }

  /// The same for memory that each thread needs for itself.
  QGRAPH_API void reserve_thread_scratch(std::size_t bytes);

  /// Memory that the threads of any one step may use while it runs.
  [[nodiscard]] ThreadScratch thread_scratch() const { return {thread_scratch_.data(), thread_scratch_bytes_}; }

  /// Memory for a fast kernel to keep; throws std::bad_alloc if there is none.
  [[nodiscard]] QGRAPH_API Buffer allocate_for_fast_path(std::size_t bytes);

  /// Counts one round of a loop; throws past InterpreterOptions::max_loop_iterations.
  void count_iteration() {
    require(++iterations_ <= options_.max_loop_iterations, "loops passed the limit of ", options_.max_loop_iterations,
            " iterations in one run");
  }

  /// Prepares a graph that will be run from outside. If its inputs' shapes are placeholders that it cannot take, the
  /// error waits for a run that still has them.
  QGRAPH_API void prepare_entry(int graph);

  /// Runs a graph from outside.
  QGRAPH_API void run(int graph, std::vector<NodeProfile>* profile = nullptr);

  /// Forgets all state.
  QGRAPH_API void reset();

  /// The sum of `GraphRunner::*figure` over the graphs that are in use.
  [[nodiscard]] QGRAPH_API std::size_t total(std::size_t (GraphRunner::*figure)() const) const;

  /// Names a node for a message, with its subgraph unless that is the main one.
  [[nodiscard, gnu::cold]] QGRAPH_API std::string describe(int graph, NodeId node) const;

 private:
  friend class GraphRunner;

  struct Survey;

  struct SharedState {
    const void* key = nullptr;
    std::shared_ptr<void> value;
    void (*reset)(void*) = nullptr;
  };

  [[gnu::cold]] QGRAPH_API void survey(int graph, int depth, Survey& found) const;

  Model model_;
  KernelSet kernels_;
  InterpreterOptions options_;
  TargetRules target_;
  AnyExecutor executor_;
  MemoryBudget budget_;
  detail::PrepareBudget prepare_budget_;
  Buffer scratch_;
  Buffer workspace_;
  Buffer thread_scratch_;
  std::size_t thread_scratch_bytes_ = 0;
  std::vector<SharedState> states_;
  std::vector<std::unique_ptr<GraphRunner>> runners_;
  std::int64_t iterations_ = 0;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
