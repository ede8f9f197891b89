#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/passes/driver.hpp"
#include "qgraph/passes/placeholder_inputs.hpp"
#include "qgraph/passes/shared_buffers.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// Runs passes over one graph to a fixed point. After a rewrite it looks again only at the neighbours.
class PassDriver {
 public:
  /// `report` has an entry for each of `passes`.
  PassDriver(Model& model, std::size_t graph, detail::RewriteContext& context, std::span<const PassInfo> passes,
             PassReport& report)
      : graph_{model.graphs[graph]},
        rewriter_{model, graph, context},
        passes_{passes},
        report_{report},
        rewrites_left_{rewrites_per_node * (graph_.node_count() + 1)},
        last_rewrite_(passes.size(), rewrites_left_) {}

  /// @return Whether a node or tensor was added or removed.
  bool run(const detail::PlaceholderInputs& placeholders, std::size_t graph) {
    placeholders.apply_to(rewriter_.shapes_, graph);
    bool changed = rewriter_.dead_.remove_all();
    for (const NodeId id : graph_.nodes()) infer(id);
    // A pattern may reach further than the neighbours, so only a sweep that finds nothing proves the fixed point.
    while (sweep()) changed = true;
    return changed;
  }

 private:
  static constexpr std::size_t rewrites_per_node = 32;

  bool infer(NodeId id) {
    return with_context([&] { return graph_.describe(id); }, [&] { return rewriter_.shapes_.infer(id); });
  }

  bool sweep() {
    rewriter_.memories_.clear();
    bool changed = false;
    // The neighbours of a rewrite settle before the sweep moves on, so a node sees its inputs in their final form.
    const std::vector<NodeId> order = graph_.nodes();
    is_reached_.resize(graph_.node_id_limit(), true);
    for (const NodeId id : order) is_reached_[id.index()] = false;
    for (const NodeId next : order) {
      is_reached_[next.index()] = true;
      enqueue(next);
      for (std::size_t done = 0; done < worklist_.size();) changed |= visit(worklist_[done++]);
      worklist_.clear();
    }
    return changed;
  }

  bool visit(NodeId id) {
    is_queued_[id.index()] = false;
    if (!graph_.contains(id) || rewriter_.standing(id) == Rewriter::Standing::malformed) return false;
    learn_shapes(id);
    for (std::size_t pass = 0; pass < passes_.size() && graph_.contains(id); ++pass) {
      if (passes_[pass].visit != nullptr && apply(pass, id)) return true;
    }
    return false;
  }

  // Once an operand has become a constant, shapes that only a run could tell may be known.
  void learn_shapes(NodeId id) {
    const std::vector<TensorId>& outputs = graph_.node(id).outputs;
    if (!outputs.empty() && !rewriter_.has_known_shape(outputs[0])) infer(id);
  }

  bool apply(std::size_t index, NodeId id) {
    const PassInfo& pass = passes_[index];
    const std::size_t nodes = graph_.node_count();
    rewriter_.visited_ = id;
    const auto where = [&] { return text(pass.name, graph_.contains(id) ? " on " + graph_.describe(id) : ""); };
    with_context(where, [&] { pass.visit(graph_.node(id).operation, rewriter_); });
    rewriter_.commit();
    if (!std::exchange(rewriter_.has_rewritten_, false)) return false;

    ++report_[index].rewrites;
    report_[index].nodes_removed += static_cast<std::int64_t>(nodes) - static_cast<std::int64_t>(graph_.node_count());
    last_rewrite_[index] = --rewrites_left_;
    if (rewrites_left_ == 0) give_up();
    for (const NodeId affected : rewriter_.affected_) enqueue(affected);
    rewriter_.affected_.clear();
    enqueue(id);
    return true;
  }

  [[noreturn]] void give_up() const {
    std::string names;
    int count = 0;
    for (std::size_t index = 0; index < passes_.size(); ++index) {
      if (last_rewrite_[index] >= rewrites_per_node / 2) continue;
      names += text(count++ == 0 ? "" : " and ", passes_[index].name);
    }
    fail("the passes reach no fixed point: ", names, count == 1 ? " keeps rewriting" : " undo each other");
  }

  void enqueue(NodeId id) {
    is_queued_.resize(graph_.node_id_limit());
    const bool comes_later = id.index() < is_reached_.size() && !is_reached_[id.index()];
    if (comes_later || is_queued_[id.index()]) return;
    is_queued_[id.index()] = true;
    worklist_.push_back(id);
  }

  Graph& graph_;
  Rewriter rewriter_;
  std::span<const PassInfo> passes_;
  PassReport& report_;
  std::size_t rewrites_left_;
  std::vector<std::size_t> last_rewrite_;  // For each pass, how many rewrites were left after its last one.
  std::vector<NodeId> worklist_;
  std::vector<bool> is_queued_;
  std::vector<bool> is_reached_;
};

namespace detail {

// Counts the constants that have each buffer. Returns whether any that counted as shared no longer is.
inline bool count_holders(const Model& model, RewriteContext& context) {
  const NumberMap before = std::exchange(context.holders, {});
  std::vector<std::size_t> were_shared;
  for (const Graph& graph : model.graphs) {
    for (const TensorId id : graph.tensors()) {
      if (!graph.tensor(id).data) continue;
      const std::size_t address = address_of(*graph.tensor(id).data);
      if (context.holders[address]++ == 0 && before.get(address) > 1) were_shared.push_back(address);
    }
  }
  return any_of(were_shared, [&](std::size_t address) { return context.holders.get(address) == 1; });
}

inline TargetRules target_of(const Model& model, const OptimizeOptions& options) {
  return options.target.value_or(default_target(options.format.value_or(model.format)));
}

inline bool visit_graphs(Model& model, std::span<const PassInfo> passes, const OptimizeOptions& options,
                         PassReport& report) {
  OperatorSet operators = options.operators;
  const KernelSet* kernels = options.kernels;
  for (const PassInfo& pass : passes) {
    pass.add_operators(operators);
    if (kernels == nullptr && pass.kernels != nullptr) kernels = &pass.kernels();
  }
  const CallGraph calls{model, operators};
  RewriteContext context{.operators = operators,
                         .calls = calls,
                         .target = target_of(model, options),
                         .writes_tflite = options.format == Format::tflite,
                         .kernels = kernels};
  const PlaceholderInputs placeholders{model, operators, calls};
  count_holders(model, context);
  bool changed = false;
  do {
    for (std::size_t graph = 0; graph < model.graphs.size(); ++graph) {
      const auto run = [&] { changed |= PassDriver{model, graph, context, passes, report}.run(placeholders, graph); };
      graph == 0 ? run() : with_context([&] { return text("subgraph ", graph); }, run);
    }
  } while (count_holders(model, context));
  return changed;
}

inline bool edit_model(Model& model, std::span<const PassInfo> passes, bool (*PassInfo::*step)(Model&),
                       PassReport& report) {
  bool changed = false;
  for (std::size_t index = 0; index < passes.size(); ++index) {
    const PassInfo& pass = passes[index];
    if (pass.*step == nullptr) continue;
    if (!with_context([&] { return text(pass.name); }, [&] { return (pass.*step)(model); })) continue;
    ++report[index].rewrites;
    changed = true;
  }
  return changed;
}

}  // namespace detail

QGRAPH_API Warnings run_passes(Model& model, std::span<const PassInfo> passes, const OptimizeOptions& options) {
  std::vector<PassInfo> distinct;
  PassReport report;
  for (const PassInfo& pass : passes) {
    const auto is_same = [&](const PassInfo& other) { return other.name == pass.name && other.visit == pass.visit; };
    if (detail::any_of(distinct, is_same)) continue;
    distinct.push_back(pass);
    report.push_back({pass.name});
  }

  Model edited = model;
  bool changed = detail::edit_model(edited, distinct, &PassInfo::start, report);
  changed |= detail::visit_graphs(edited, distinct, options, report);
  if (detail::edit_model(edited, distinct, &PassInfo::finish, report)) {
    detail::visit_graphs(edited, distinct, options, report);
    changed = true;
  }
  Warnings warnings;
  if (changed) {
    detail::separate_shared_buffers(edited, detail::target_of(model, options));
    keep_scalar_inputs(model, edited);
    drop_stale_metadata(edited, warnings);
  }
  std::erase_if(report, [](const PassActivity& activity) { return activity.rewrites == 0; });
  if (options.report != nullptr) *options.report = std::move(report);
  model = std::move(edited);
  return warnings;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
