#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/ir/ids.hpp"
#include "qgraph/ir/operation.hpp"
#include "qgraph/ir/tensor.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// An operation applied to tensors.
struct Node {
  Operation operation{};
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
  std::vector<TensorId> intermediates{};  ///< Tensors that only carry inner quantization parameters.
  std::vector<bool> mutating_inputs{};
  std::vector<std::uint32_t> origins{};  ///< The source nodes that it came from: ascending keys of Model::sources.
  std::int32_t debug_index = -1;         ///< Its entry in the converter's debug metadata, or -1.
};

/// One input of one node.
struct Use {
  NodeId node;
  int position = 0;

  friend bool operator==(Use, Use) = default;
};

/// Tensors, and nodes in execution order. Ids and references stay valid as it grows; each edit takes constant time
/// for each operand that it touches.
class Graph {
 public:
  std::string name;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::int32_t debug_index = -1;  ///< Its entry in the converter's debug metadata, or -1.
  bool channels_first = false;    ///< A mark in old Circle files. It is kept, and not computed with.

  Graph() = default;
  /// @cond
  // Declared only to keep their long bodies out of every function that has a Graph or a Model.
  QGRAPH_API Graph(const Graph& other);
  QGRAPH_API Graph(Graph&& other);  // NOLINT(performance-noexcept-move-constructor): a deque's may throw
  QGRAPH_API Graph& operator=(const Graph& other);
  QGRAPH_API Graph& operator=(Graph&& other) noexcept;
  QGRAPH_API ~Graph();
  /// @endcond

  [[gnu::noinline]] TensorId add_tensor(Tensor tensor) {
    tensors_.push_back({.tensor = std::move(tensor)});
    return TensorId{tensors_.size() - 1};
  }

  /// Adds a node in front of `before`, or last. Throws if one of its outputs already has a producer.
  [[gnu::noinline]] NodeId add_node(Node node, NodeId before = {}) {
    for (const TensorId input : node.inputs) {
      if (input) entry(input);
    }
    for (const TensorId output : node.outputs) require_no_producer(output);
    const NodeId previous = before ? entry(before).previous : last_;
    const NodeId id{nodes_.size()};
    NodeEntry& added = nodes_.emplace_back(NodeEntry{.node = std::move(node), .previous = previous, .next = before});
    (previous ? entry(previous).next : first_) = id;
    (before ? entry(before).previous : last_) = id;
    ++node_count_;
    added.use_slots.resize(added.node.inputs.size());
    for (std::size_t position = 0; position < added.node.inputs.size(); ++position) link(id, position);
    for (const TensorId output : added.node.outputs) entry(output).producer = id;
    return id;
  }

  /// Removes a node. Its outputs stay, without a producer.
  [[gnu::noinline]] void remove_node(NodeId id) {
    NodeEntry& removed = entry(id);
    for (std::size_t position = 0; position < removed.node.inputs.size(); ++position) unlink(id, position);
    for (const TensorId output : removed.node.outputs) entry(output).producer = {};
    (removed.previous ? entry(removed.previous).next : first_) = removed.next;
    (removed.next ? entry(removed.next).previous : last_) = removed.previous;
    removed = {.alive = false};
    --node_count_;
  }

  /// Forgets a tensor that nothing refers to any more, so that it is not written.
  void remove_tensor(TensorId id) {
    if (producer(id) || !consumers(id).empty()) fail("tensor ", quote(tensor(id).name), " is still in use");
    entry(id) = {.alive = false};
  }

  /// Makes a node read `tensor`. A position past its last input adds inputs, omitted ones in between.
  [[gnu::noinline]] void set_input(Use use, TensorId tensor) {
    if (tensor) entry(tensor);
    NodeEntry& user = entry(use.node);
    const auto position = static_cast<std::size_t>(use.position);
    if (position >= user.node.inputs.size()) {
      user.node.inputs.resize(position + 1);
      user.use_slots.resize(position + 1);
    }
    unlink(use.node, position);
    user.node.inputs[position] = tensor;
    link(use.node, position);
  }

  /// Makes a node write `tensor`, which must have no producer.
  void set_output(NodeId id, int position, TensorId tensor) {
    require_no_producer(tensor);
    TensorId& output = entry(id).node.outputs.at(static_cast<std::size_t>(position));
    entry(output).producer = {};
    output = tensor;
    entry(tensor).producer = id;
  }

  [[nodiscard]] const Tensor& tensor(TensorId id) const { return entry(id).tensor; }
  [[nodiscard]] Tensor& tensor(TensorId id) { return entry(id).tensor; }
  [[nodiscard]] const Node& node(NodeId id) const { return entry(id).node; }
  [[nodiscard]] Operation& operation(NodeId id) { return entry(id).node.operation; }
  [[nodiscard]] std::vector<std::uint32_t>& origins(NodeId id) { return entry(id).node.origins; }

  /// The node that writes a tensor, if there is one.
  [[nodiscard]] NodeId producer(TensorId id) const { return entry(id).producer; }

  /// Every input that reads a tensor, in no particular order. Graph outputs are not among them.
  [[nodiscard]] std::span<const Use> consumers(TensorId id) const { return entry(id).consumers; }

  [[nodiscard]] bool contains(TensorId id) const { return id.index() < tensors_.size() && tensors_[id.index()].alive; }
  [[nodiscard]] bool contains(NodeId id) const { return id.index() < nodes_.size() && nodes_[id.index()].alive; }

  /// The node that runs after `id`, if there is one.
  [[nodiscard]] NodeId next(NodeId id) const { return entry(id).next; }

  /// The nodes in execution order. The list is a copy, so a loop over it may edit the graph.
  [[nodiscard, gnu::noinline]] std::vector<NodeId> nodes() const {
    std::vector<NodeId> ids;
    ids.reserve(node_count_);
    for (NodeId id = first_; id; id = next(id)) ids.push_back(id);
    return ids;
  }

  /// The tensors, oldest first. The list is a copy.
  [[nodiscard, gnu::noinline]] std::vector<TensorId> tensors() const {
    std::vector<TensorId> ids;
    ids.reserve(tensors_.size());
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      if (tensors_[index].alive) ids.emplace_back(index);
    }
    return ids;
  }

  [[nodiscard]] std::size_t node_count() const { return node_count_; }

  /// One more than the highest index of a NodeId, for sizing tables.
  [[nodiscard]] std::size_t node_id_limit() const { return nodes_.size(); }

  /// One more than the highest index of a TensorId, for sizing tables.
  [[nodiscard]] std::size_t tensor_id_limit() const { return tensors_.size(); }

  /// Names a node for a message, as in `node 3 (Conv2D 'conv1')`. A node goes by the name of its first output.
  [[nodiscard, gnu::noinline]] std::string describe(NodeId id) const {
    const Node& named = node(id);
    const std::string& kind = named.operation.name;
    return text("node ", id.index(), " (", named.operation.code == custom_code ? "custom " + quote(kind) : kind,
                named.outputs.empty() ? "" : " " + quote(tensor(named.outputs[0]).name), ")");
  }

 private:
  struct TensorEntry {
    Tensor tensor{};
    NodeId producer{};
    std::vector<Use> consumers{};
    bool alive = true;
  };

  struct NodeEntry {
    Node node{};
    NodeId previous{};
    NodeId next{};
    std::vector<std::uint32_t> use_slots{};  // Where each input stands in its tensor's consumers, to unlink it at once.
    bool alive = true;
  };

  // Not inlined: there are thousands of calls, and each would bring a deque's arithmetic and an error along.
  [[nodiscard, gnu::noinline]] const TensorEntry& entry(TensorId id) const {
    require(contains(id), "the graph has no tensor ", id.index());
    return tensors_[id.index()];
  }

  [[nodiscard, gnu::noinline]] const NodeEntry& entry(NodeId id) const {
    require(contains(id), "the graph has no node ", id.index());
    return nodes_[id.index()];
  }

  TensorEntry& entry(TensorId id) { return const_cast<TensorEntry&>(std::as_const(*this).entry(id)); }
  NodeEntry& entry(NodeId id) { return const_cast<NodeEntry&>(std::as_const(*this).entry(id)); }

  void require_no_producer(TensorId id) const {
    if (producer(id)) fail("tensor ", quote(tensor(id).name), " is already written by ", describe(producer(id)));
  }

  void link(NodeId id, std::size_t position) {
    NodeEntry& user = entry(id);
    const TensorId input = user.node.inputs[position];
    if (!input) return;
    std::vector<Use>& uses = entry(input).consumers;
    user.use_slots[position] = static_cast<std::uint32_t>(uses.size());
    uses.push_back({id, static_cast<int>(position)});
  }

  void unlink(NodeId id, std::size_t position) {
    const NodeEntry& user = entry(id);
    const TensorId input = user.node.inputs[position];
    if (!input) return;
    std::vector<Use>& uses = entry(input).consumers;
    const std::uint32_t slot = user.use_slots[position];
    const Use moved = uses[slot] = uses.back();
    entry(moved.node).use_slots[static_cast<std::size_t>(moved.position)] = slot;
    uses.pop_back();
  }

  std::deque<TensorEntry> tensors_;
  std::deque<NodeEntry> nodes_;
  NodeId first_;
  NodeId last_;
  std::size_t node_count_ = 0;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/ir/graph_impl.hpp"
#endif
