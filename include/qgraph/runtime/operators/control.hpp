#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/ops/control.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/resource_variables.hpp"

namespace qgraph {
namespace detail {

// A graph that a node calls with its inputs from `first` on. Other nodes share the graph's runner, so every call
// passes all arguments again.
class Callee {
 public:
  // A guard may keep a graph from the very shapes that it cannot take, so its error must wait until it is called.
  enum class Called : std::uint8_t { always, if_guard_allows };

  // Checks the types, and prepares the graph for the present shapes.
  Callee(Preparation& node, int graph, Called called = Called::always, int first = 0)
      : runner_{&node.session().runner(graph)}, graph_{graph} {
    require(runner_->input_count() == node.input_count() - first, "it passes ", node.input_count() - first,
            " values to subgraph ", graph, ", which takes ", runner_->input_count());
    for (int at = 0; at < runner_->input_count(); ++at) {
      const Value& argument = node.input(first + at);
      const Slot& parameter = runner_->input(at);
      require(argument.type == parameter.type, argument, " cannot be passed to subgraph ", graph, " as ", parameter);
      runner_->resize_input(at, argument.shape);
      arguments_.push_back(&argument);
    }
    if (called == Called::always) runner_->prepare();
    prepared_ = try_prepare(*runner_);
  }

  // Makes the graph's outputs those of the node, and returns the shapes that follow from the inputs' shapes alone.
  std::vector<std::optional<Shape>> bind_results(Preparation& node) {
    require(runner_->output_count() == node.output_count(), "it has ", node.output_count(), " outputs, and subgraph ",
            graph_, " has ", runner_->output_count());
    std::vector<std::optional<Shape>> shapes;
    for (int at = 0; at < node.output_count(); ++at) {
      const Slot& result = runner_->output(at);
      require(result.type == node.output(at).type, "subgraph ", graph_, " returns ", result, " for ", node.output(at));
      results_.push_back(&node.output_slot(at));
      shapes.push_back(!prepared_ || result.is_dynamic() ? std::nullopt : std::optional{result.shape});
    }
    return shapes;
  }

  [[nodiscard]] GraphRunner& runner() const { return *runner_; }

  void pass_arguments() const {
    for (int at = 0; const Value* argument : arguments_) runner_->set_input(at++, *argument);
  }

  // Copies the graph's inputs or outputs into the node's outputs.
  void take_results(const Slot& (GraphRunner::*side)(int) const) const {
    for (int at = 0; Slot * result : results_) result->assign((runner_->*side)(at++));
  }

  void operator()() const {
    pass_arguments();
    runner_->run();
    take_results(&GraphRunner::output);
  }

 private:
  GraphRunner* runner_;
  int graph_;
  bool prepared_ = false;
  std::vector<const Value*> arguments_;
  std::vector<Slot*> results_;
};

inline bool holds(const Value& condition) {
  require(condition.type == ElementType::boolean && condition.shape.elements() == 1, "the condition ", condition,
          " must be one bool");
  return condition.view<bool>()[0];
}

// Whether running graph `from` can run graph `to`.
inline bool calls(Session& session, int from, int to, std::vector<bool>& seen) {
  const Graph& graph = session.runner(from).graph();
  for (const NodeId id : graph.nodes()) {
    const Operation& operation = graph.node(id).operation;
    const OperatorInfo* info = session.kernels().operators().find(operation);
    if (info == nullptr || info->subgraphs == nullptr) continue;
    for (const int called : info->subgraphs(operation)) {
      if (called == to) return true;
      if (seen[session.model().index_of(called)]) continue;
      seen[session.model().index_of(called)] = true;
      if (calls(session, called, to, seen)) return true;
    }
  }
  return false;
}

// A While. Its variables live in the body's inputs, so one that the body passes through is never copied.
class WhileLoop {
 public:
  WhileLoop(const While& op, Preparation& node)
      : session_{&node.session()},
        condition_{&Callee{node, op.condition_graph}.runner()},
        body_{node, op.body_graph, Callee::Called::if_guard_allows} {
    require(condition_->output_count() == 1, "its condition must have one output");
    std::vector<bool> seen(session_->model().graphs.size());
    if (calls(*session_, op.condition_graph, op.body_graph, seen)) unsupported("its condition calls its body");
    require(node.output_count() == node.input_count(), "it has ", node.input_count(), " inputs and ",
            node.output_count(), " outputs");
    const std::vector<std::optional<Shape>> shapes = body_.bind_results(node);
    const GraphRunner& body = body_.runner();
    bool steady = true;
    for (int at = 0; const std::optional<Shape>& shape : shapes) steady = shape == node.input(at++).shape && steady;
    for (int at = 0; at < node.input_count(); ++at) {
      const Slot& result = body.output(at);
      require(result.type == node.input(at).type, "its body turns ", node.input(at), " into ", result);
      const bool passes_through = &result == &body.input(at);
      if (steady || passes_through) node.fix_output(at, node.input(at).shape);
      if (!passes_through) add_update(at, result);
    }
  }

  void operator()() {
    GraphRunner& body = body_.runner();
    body_.pass_arguments();
    while (goes_on()) {
      session_->count_iteration();
      body.run();
      for (Update& update : updates_) {
        if (update.staged) update.staged->assign(*update.result);
      }
      for (const Update& update : updates_) {
        body.set_input(update.position, update.staged ? *update.staged : *update.result);
      }
    }
    body_.take_results(&GraphRunner::input);
  }

 private:
  struct Update {
    int position;
    const Slot* result;
    std::optional<Slot> staged{};  // For a result that is another of the inputs, which the updates overwrite.
  };

  void add_update(int position, const Slot& result) {
    Update& update = updates_.emplace_back(Update{position, &result});
    const Graph& graph = body_.runner().graph();
    if (result.is_constant() || graph.producer(graph.outputs[static_cast<std::size_t>(position)])) return;
    update.staged.emplace(result.tensor, session_->budget()).type = result.type;
  }

  bool goes_on() {
    const Graph& graph = condition_->graph();
    for (int at = 0; const TensorId input : graph.inputs) {
      // Most conditions only look at a counter.
      if (!graph.consumers(input).empty() || input == graph.outputs[0]) {
        condition_->set_input(at, body_.runner().input(at));
      }
      ++at;
    }
    condition_->run();
    return holds(condition_->output(0));
  }

  Session* session_;
  GraphRunner* condition_;
  Callee body_;
  std::vector<Update> updates_;
};

}  // namespace detail

/// @cond
template <>
struct Kernel<If> {
  static Step prepare(const If& op, Preparation& node) {
    // Each branch is read before the next is prepared: the second may call the first with other shapes.
    detail::Callee taken{node, op.then_graph, detail::Callee::Called::if_guard_allows, 1};
    const auto shapes = taken.bind_results(node);
    detail::Callee otherwise{node, op.else_graph, detail::Callee::Called::if_guard_allows, 1};
    const auto other_shapes = otherwise.bind_results(node);
    for (std::size_t at = 0; at < shapes.size(); ++at) {
      if (const auto& shape = shapes[at]; shape && shape == other_shapes[at]) node.fix_output(int(at), *shape);
    }
    return [&condition = node.input(0), taken = std::move(taken), otherwise = std::move(otherwise)] {
      (detail::holds(condition) ? taken : otherwise)();
    };
  }
};

template <>
struct Kernel<While> {
  static Step prepare(const While& op, Preparation& node) { return detail::WhileLoop{op, node}; }
};

template <>
struct Kernel<StablehloComposite> {
  static Step prepare(const StablehloComposite& op, Preparation& node) {
    detail::Callee decomposition{node, op.decomposition_graph};
    for (int at = 0; const std::optional<Shape>& shape : decomposition.bind_results(node)) {
      if (shape) node.fix_output(at, *shape);
      ++at;
    }
    return decomposition;
  }
};

template <>
struct Kernel<CallOnce> {
  static Step prepare(const CallOnce& op, Preparation& node) {
    struct Called {
      std::vector<bool> graphs;
    };
    const Model& model = node.session().model();
    return [graph = model.index_of(op.graph), count = model.graphs.size(), callee = detail::Callee{node, op.graph},
            &called = node.session().state<Called>().graphs] {
      if (called.empty()) called = std::vector<bool>(count);
      if (called[graph]) return;
      callee();
      called[graph] = true;
    };
  }
};
/// @endcond

}  // namespace qgraph
