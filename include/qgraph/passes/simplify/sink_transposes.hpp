#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/simplify/copies.hpp"
#include "qgraph/passes/simplify/relayout.hpp"

namespace qgraph {
namespace detail::rewrite {

// The connected nodes after a Transpose that work in any layout. They change their layout together or not at all:
// moving a Transpose past one node at a time would have to add some before it could cancel any.
class LayoutRegion {
 public:
  // Finds the region around `start`, the result of a Transpose by `order`.
  LayoutRegion(Rewriter& rewriter, TensorId start, const Shape& order)
      : rewriter_{rewriter}, graph_{rewriter.graph()}, order_{order}, inverse_{inverse_of(order)} {
    reach(start);
    for (std::size_t at = 0; at < tensors_.size(); ++at) {  // NOLINT(modernize-loop-convert): it grows
      const TensorId id = tensors_[at];
      if (const NodeId writer = graph_.producer(id)) try_to_join(writer);
      for (const Use use : graph_.consumers(id)) try_to_join(use.node);
    }
  }

  [[nodiscard]] const std::vector<NodeId>& nodes() const { return nodes_; }

  // Whether the new layout needs fewer Transposes, and no more nodes or copying.
  bool pays() {
    for (const NodeId id : nodes_) {
      for (const TensorId input : laid_out_inputs(graph_.node(id))) weigh_input(input);
    }
    for (const TensorId id : tensors_) weigh_readers(id);
    // A Transpose that leads from the region back into it is needed in any layout.
    const auto leads_back = [&](NodeId id) {
      return graph_.node(id).operation.is<Transpose>() && reached_.get(graph_.node(id).outputs[0].index()) > 0;
    };
    if (any_of(absorbers_, leads_back)) return false;
    return !nodes_.empty() && added_transposes_ < 0 && added_nodes_ <= 0 && added_elements_ <= 0;
  }

  // After pays().
  void change_layout() {
    std::vector<TensorId> results;
    for (const NodeId id : in_order_of_use()) {
      if (!rewriter_.move_to(id)) continue;
      const std::vector<TensorId> more = relayout(rewriter_, order_);
      results.insert(results.end(), more.begin(), more.end());
    }
    for (const NodeId id : absorbers_) {
      if (rewriter_.move_to(id)) MergeTransposes{}(rewriter_);
    }
    for (const TensorId id : results) {
      if (!graph_.contains(id) || !graph_.producer(id) || !rewriter_.move_to(graph_.producer(id))) continue;
      const TensorId source = copied_by_visited(rewriter_).source;
      if (source && rewriter_.node().operation.is<Transpose>()) reduce_to_reshape(rewriter_, source);
    }
  }

 private:
  void reach(TensorId id) {
    if (reached_.mark(id.index())) tensors_.push_back(id);
  }

  [[nodiscard]] bool is_member(NodeId id) const { return id && members_.get(id.index()) > 0; }

  [[nodiscard]] bool has_member_writer(TensorId id) const { return is_member(graph_.producer(id)); }

  [[nodiscard]] bool is_full_rank(TensorId id) const { return graph_.tensor(id).shape.rank() == order_.rank(); }

  void try_to_join(NodeId id) {
    const Node& node = graph_.node(id);
    if (!tried_.mark(id.index()) || !can_relayout(rewriter_, node, inverse_)) return;
    members_.mark(id.index());
    nodes_.push_back(id);
    for (const TensorId output : node.outputs) reach(output);
    for (const TensorId input : laid_out_inputs(node)) {
      const Node* writer = rewriter_.writer(input);
      if (writer == nullptr || !is_full_rank(input)) continue;
      if (transposition(rewriter_, writer) || can_relayout_once(graph_.producer(input))) reach(input);
    }
  }

  // A node with many results is asked about once for each.
  bool can_relayout_once(NodeId id) {
    if (asked_.mark(id.index()) && can_relayout(rewriter_, graph_.node(id), inverse_)) movable_.mark(id.index());
    return movable_.get(id.index()) > 0;
  }

  void count_transpose(TensorId id, int sign) {
    added_transposes_ += sign;
    added_nodes_ += sign;
    added_elements_ += sign * static_cast<double>(graph_.tensor(id).shape.elements());
  }

  // What add_relaid_input() will add.
  void weigh_input(TensorId id) {
    if (has_member_writer(id) || is_single_value(graph_.tensor(id), order_.rank())) return;
    if (can_store_reordered(rewriter_, id, inverse_) || transposition(rewriter_, rewriter_.writer(id)) == order_)
      return;
    if (!can_reshape_into(rewriter_, id, inverse_)) return count_transpose(id, 1);
    const bool merges = rewriter_.has_one_use(id) && reshaped_by(rewriter_, rewriter_.writer(id));
    added_nodes_ += merges ? 0 : 1;
  }

  // The Transpose after a Reshape of `id` that the Transpose before it would cancel.
  [[nodiscard]] NodeId cancelled_across_reshape(TensorId id, const Node& reader) const {
    if (reshaped_by(rewriter_, &reader) != id || !rewriter_.has_one_use(reader.outputs[0])) return {};
    const TensorId middle = reader.outputs[0];
    const NodeId next = graph_.consumers(middle).front().node;
    const std::optional<Shape> second = transposition(rewriter_, &graph_.node(next));
    if (!second) return {};
    for (const TensorId tensor : {id, middle, graph_.node(next).outputs[0]}) {
      if (!rewriter_.has_fixed_shape(tensor)) return {};
    }
    const Tensor& result = graph_.tensor(graph_.node(next).outputs[0]);
    const auto move =
        combined_move(permuted(graph_.tensor(id).shape, inverse_), order_, graph_.tensor(middle).shape, *second);
    return move && is_identity(move->order) && can_reshape(rewriter_, result.type, result.shape) ? next : NodeId{};
  }

  // Whether a reader outside the region can do without the Transpose that will write `id`.
  bool absorbs(TensorId id, NodeId reader) {
    const Node& node = graph_.node(reader);
    if (const auto second = transposition(rewriter_, &node); second && second->rank() == order_.rank()) {
      if (*second == inverse_) count_transpose(id, -1);
    } else if (const NodeId next = cancelled_across_reshape(id, node)) {
      count_transpose(id, -1);
      reader = next;
    } else if (!absorbs_transpose(rewriter_, node, order_)) {
      return false;
    }
    absorbers_.push_back(reader);
    return true;
  }

  void weigh_readers(TensorId id) {
    const bool is_result = has_member_writer(id);
    bool is_needed = rewriter_.is_pinned(id);
    bool is_only_reshaped = !is_needed;
    for (const Use use : graph_.consumers(id)) {
      const Node& reader = graph_.node(use.node);
      if (is_member(use.node) && reads_in_layout(reader, use)) continue;
      if (is_result && absorbs(id, use.node)) continue;
      is_needed = true;
      is_only_reshaped = is_only_reshaped && reader.operation.is<Reshape>();
    }
    if (!is_result) {
      // The Transpose that writes it goes, unless a Reshape will read it.
      const bool goes =
          transposition(rewriter_, rewriter_.writer(id)) == order_ || !can_reshape_into(rewriter_, id, inverse_);
      if (!is_needed && goes) count_transpose(id, -1);
    } else if (is_needed && can_reshape_into(rewriter_, id, inverse_)) {
      added_nodes_ += is_only_reshaped ? 0 : 1;
    } else if (is_needed) {
      count_transpose(id, 1);
    }
  }

  static bool reads_in_layout(const Node& node, Use use) {
    const std::span<const TensorId> inputs = laid_out_inputs(node);
    const std::ptrdiff_t at = use.position - (inputs.data() - node.inputs.data());
    return at >= 0 && at < std::ssize(inputs);
  }

  // The members, each after those whose results it reads.
  std::vector<NodeId> in_order_of_use() {
    std::vector<NodeId> sorted;
    for (const NodeId id : nodes_) {
      std::size_t& waiting = waiting_[id.index()];
      for (const TensorId input : graph_.node(id).inputs) waiting += input && has_member_writer(input) ? 1 : 0;
      if (waiting == 0) sorted.push_back(id);
    }
    for (std::size_t at = 0; at < sorted.size(); ++at) {  // NOLINT(modernize-loop-convert): it grows
      for (const TensorId output : graph_.node(sorted[at]).outputs) {
        for (const Use use : graph_.consumers(output)) {
          if (is_member(use.node) && --waiting_[use.node.index()] == 0) sorted.push_back(use.node);
        }
      }
    }
    return sorted;
  }

  Rewriter& rewriter_;
  const Graph& graph_;
  Shape order_;
  Shape inverse_;
  std::vector<NodeId> nodes_;
  std::vector<TensorId> tensors_;  // The members' results, and the results of Transposes that they read.
  std::vector<NodeId> absorbers_;
  NumberMap reached_;
  NumberMap tried_;
  NumberMap asked_;
  NumberMap movable_;
  NumberMap members_;
  NumberMap waiting_;  // For each member, how many of its inputs are still to be written.
  std::int64_t added_transposes_ = 0;
  std::int64_t added_nodes_ = 0;
  double added_elements_ = 0;
};

// Many Transposes may border on one region, which is weighed once in a sweep for each order.
struct RejectedRegions {
  NumberMap members;

  static std::size_t key(NodeId id, const Shape& order) {
    std::size_t value = id.index();
    for (const int axis : order) value = value * max_rank + static_cast<std::size_t>(axis);
    return value;
  }
};

}  // namespace detail::rewrite

/// Does what MergeTransposes does, and changes the layout of the nodes between Transposes where some then cancel.
struct SinkTransposes {
  static constexpr std::string_view name = "sink_transposes";
  static constexpr auto aliases = std::to_array<std::string_view>({"convert_nchw_to_nhwc", "forward_transpose_op"});

  void operator()(const Transpose& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (merge_transposes(rewriter)) return;
    const std::optional<Shape> order = transposition(rewriter, &rewriter.node());
    if (!order || is_identity(*order) || !is_understood(rewriter, rewriter.node())) return;
    auto& rejected = rewriter.memory<RejectedRegions>();
    for (const Use use : rewriter.graph().consumers(rewriter.output())) {
      if (rejected.members.get(RejectedRegions::key(use.node, *order)) > 0) return;
    }
    LayoutRegion region{rewriter, rewriter.output(), *order};
    if (region.pays()) return region.change_layout();
    for (const NodeId id : region.nodes()) rejected.members.mark(RejectedRegions::key(id, *order));
  }
};

}  // namespace qgraph
