#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/accurate/crew.hpp"
#include "qgraph/quant/accurate/matrix.hpp"

namespace qgraph::detail::accurate {

// Takes many samples through a main graph together, a stretch of nodes at a time, and keeps only the tensors that
// later nodes read. Weights of nodes that it has not reached may change between steps.
class Stepper {
 public:
  Stepper(const Job& job, const Model& model, std::span<const std::size_t> samples)
      : job_{job},
        model_{model},
        graph_{model.main()},
        samples_{samples},
        positions_(graph_.node_id_limit()),
        lives_(graph_.tensor_id_limit()) {
    for (const TensorId id : graph_.inputs) lives_[id.index()].varies = true;
    for (const NodeId id : graph_.nodes()) {
      const Node& node = graph_.node(id);
      positions_[id.index()] = order_.size();
      if (node.outputs.size() == 1 && constant_behind(graph_, node.outputs[0]) != nullptr) continue;
      order_.push_back(id);
      for (const TensorId input : node.inputs) {
        if (input) lives_[input.index()].until = order_.size();
      }
      for (const TensorId output : node.outputs) lives_[output.index()] = {true, order_.size(), order_.size() + 1};
    }
  }

  // Whether the graph keeps its results when it is cut in two.
  static bool can_step(const Graph& graph, const OperatorSet& operators) {
    const std::vector<NodeId> nodes = graph.nodes();
    return !any_of(nodes, [&](NodeId id) {
      const OperatorInfo* info = operators.find(graph.node(id).operation);
      return info == nullptr || (info->has_effects && position_of(*info, Role::Kind::state) < 0);
    });
  }

  // How many nodes run before this one.
  [[nodiscard]] std::size_t position_before(NodeId id) const { return positions_[id.index()]; }

  // For each position, the most elements that one sample holds there or later.
  [[nodiscard]] std::vector<std::size_t> peaks(const std::vector<std::size_t>& elements) const {
    std::vector<std::size_t> changes(order_.size() + 2);
    for (std::size_t index = 0; index < elements.size(); ++index) {
      const Life& life = lives_[index];
      if (!life.varies) continue;
      changes[life.from] += elements[index];
      changes[life.until] -= elements[index];
    }
    for (std::size_t at = 1; at < changes.size(); ++at) changes[at] += changes[at - 1];
    for (std::size_t at = changes.size() - 1; at-- > 0;) changes[at] = std::max(changes[at], changes[at + 1]);
    return changes;
  }

  // Brings the first `count` samples to `position`. Neither may fall from one call to the next.
  void advance(std::size_t position, std::size_t count) {
    const std::size_t known = states_.size();
    states_.resize(count);
    run(position_, position, {0, known});
    run(0, position, {known, count - known});
    position_ = position;
  }

  // A tensor that was just written or is yet to be read, in each sample.
  [[nodiscard]] std::vector<Array> values(TensorId id) const {
    std::vector<Array> result;
    for (const State& state : states_) {
      for (const auto& [held, array] : state) {
        if (held == id) result.push_back(array);
      }
    }
    return result;
  }

 private:
  using State = std::vector<std::pair<TensorId, Array>>;

  // A tensor is held at the positions from `from` up to, but not including, `until`.
  struct Life {
    bool varies = false;
    std::size_t from = 0;
    std::size_t until = 0;
  };

  // Some nodes as a model of their own.
  struct Stretch {
    Model model;
    std::vector<TensorId> inputs{};  // This and `outputs` have the ids of the whole graph.
    std::vector<TensorId> outputs{};
    std::vector<TensorId> copies{};  // By tensor of the whole graph.
  };

  [[nodiscard]] Life life_of(TensorId id) const { return id.index() < lives_.size() ? lives_[id.index()] : Life{}; }

  TensorId copy_tensor(Stretch& stretch, TensorId id, std::size_t first) const {
    if (!id) return id;
    if (stretch.copies[id.index()]) return stretch.copies[id.index()];
    Graph& graph = stretch.model.main();
    const TensorId copy = stretch.copies[id.index()] = graph.add_tensor(graph_.tensor(id));
    if (const Life life = life_of(id); life.varies && life.from <= first) {
      stretch.inputs.push_back(id);
      graph.inputs.push_back(copy);
    } else if (!life.varies && graph_.producer(id)) {
      copy_node(stretch, graph_.producer(id), first);
    }
    return copy;
  }

  void copy_node(Stretch& stretch, NodeId id, std::size_t first) const {
    Node node = graph_.node(id);
    for (std::vector<TensorId>* operands : {&node.inputs, &node.intermediates, &node.outputs}) {
      for (TensorId& operand : *operands) operand = copy_tensor(stretch, operand, first);
    }
    stretch.model.main().add_node(std::move(node));
  }

  [[nodiscard]] Stretch cut(std::size_t first, std::size_t end) const {
    Stretch stretch{.model = {.format = model_.format}, .copies = std::vector<TensorId>(graph_.tensor_id_limit())};
    stretch.model.graphs.emplace_back();
    bool calls = false;
    for (std::size_t at = first; at < end; ++at) {
      calls |= job_.operators.find(graph_.node(order_[at]).operation)->subgraphs != nullptr;
      copy_node(stretch, order_[at], first);
      for (const TensorId id : graph_.node(order_[at]).outputs) {
        if (life_of(id).until <= end) continue;
        stretch.outputs.push_back(id);
        stretch.model.main().outputs.push_back(stretch.copies[id.index()]);
      }
    }
    for (std::size_t at = 1; calls && at < model_.graphs.size(); ++at)
      stretch.model.graphs.push_back(model_.graphs[at]);
    return stretch;
  }

  void run(std::size_t first, std::size_t end, Span samples) {
    if (samples.count == 0) return;
    Stretch stretch = cut(first, end);
    Crew crew{job_, std::move(stretch.model)};
    for_each_task(job_.pool, samples.count, [&](std::size_t at, std::size_t worker) {
      State& state = states_[samples.first + at];
      if (first == 0) {
        state.clear();
        for (Array& input : inputs_for(model_, job_.source, job_.samples[samples_[samples.first + at]])) {
          state.emplace_back(graph_.inputs[state.size()], std::move(input));
        }
      }
      if (first == end) return;
      std::vector<Array> inputs;
      for (const TensorId id : stretch.inputs) {
        const auto held =
            std::find_if(state.begin(), state.end(), [=](const auto& entry) { return entry.first == id; });
        require(held != state.end(), "a node reads a tensor before anything writes it");
        inputs.push_back(held->second);
      }
      std::erase_if(state, [&](const auto& entry) { return life_of(entry.first).until <= end; });
      for (std::size_t next = 0; Array & output : crew.run(worker, inputs)) {
        state.emplace_back(stretch.outputs[next++], std::move(output));
      }
    });
  }

  const Job& job_;
  const Model& model_;
  const Graph& graph_;
  std::span<const std::size_t> samples_;
  std::vector<NodeId> order_;  // Without the nodes that unpack constants.
  std::vector<std::size_t> positions_;
  std::vector<Life> lives_;
  std::vector<State> states_;
  std::size_t position_ = 0;
};

}  // namespace qgraph::detail::accurate
