#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/target.hpp"
#include "qgraph/ir/model.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/indexing/scattering.hpp"
#include "qgraph/ops/movement/joining.hpp"
#include "qgraph/ops/movement/reshaping.hpp"
#include "qgraph/ops/normalization.hpp"
#include "qgraph/passes/detail/node_kinds.hpp"
#include "qgraph/passes/unique_names.hpp"

// LiteRT 2.19 lets some operators write over their input. Of the tensors that then share a buffer, it counts the
// readers of the first and the last only. So through a Reshape, it can overwrite one in between that is still needed.
namespace qgraph::detail {

using OverwritingOps = TypeList<Add, Sub, Mul, Div, Softmax, DynamicUpdateSlice>;

// Whether LiteRT may put a node's result into the buffer of an input.
inline bool may_share_buffer(const Node& node) { return rewrite::is_any<ReshapingOps, OverwritingOps>(node); }

// Whether `node`, which only copies `source`, could need a copy after it if it became a Reshape.
inline bool keeps_buffers_apart(const Graph& graph, const Node& node, TensorId source, const TargetRules& target) {
  if (target.runtime != Runtime::litert || rewrite::is_any<ReshapingOps>(node)) return false;
  const NodeId writer = graph.producer(source);
  if (graph.consumers(source).size() < 2 || !writer || !may_share_buffer(graph.node(writer))) return false;
  for (const Use use : graph.consumers(node.outputs[0])) {
    if (may_share_buffer(graph.node(use.node))) return true;
  }
  return false;
}

// Whether `node` is what read_a_copy() adds. Removing it would only have it added again.
inline bool is_separating_copy(const Graph& graph, const Node& node, const TargetRules& target) {
  if (target.runtime != Runtime::litert || !node.operation.is<Concatenation>() || node.inputs.size() != 1) return false;
  const NodeId writer = graph.producer(node.inputs[0]);
  const std::span<const Use> uses = graph.consumers(node.outputs[0]);
  return writer && rewrite::is_any<ReshapingOps>(graph.node(writer)) && uses.size() == 1 &&
         rewrite::is_any<OverwritingOps>(graph.node(uses[0].node));
}

// Makes `use` read a copy. A Concatenation of one tensor takes any type and open dimensions, and never shares a buffer.
inline void read_a_copy(Graph& graph, Use use, UniqueNames& names) {
  const Node& reader = graph.node(use.node);
  const TensorId shared = reader.inputs[static_cast<std::size_t>(use.position)];
  Tensor tensor = graph.tensor(shared);
  tensor.name = names.claim(tensor.name + "_copy");
  const TensorId copy = graph.add_tensor(std::move(tensor));
  graph.add_node(
      {.operation = Operation::of(Concatenation{}), .inputs = {shared}, .outputs = {copy}, .origins = reader.origins},
      use.node);
  graph.set_input(use, copy);
}

inline void separate_shared_buffers(Graph& graph) {
  const std::vector<NodeId> order = graph.nodes();
  std::vector<std::size_t> last_read(graph.tensor_id_limit());
  for (std::size_t time = 0; time < order.size(); ++time) {
    for (const TensorId input : graph.node(order[time]).inputs) {
      if (input) last_read[input.index()] = time;
    }
  }
  // For the result of a Reshape: until when the earlier tensors in its buffer are read, unknown to LiteRT.
  std::vector<std::size_t> needed_until(graph.tensor_id_limit());
  std::optional<UniqueNames> names;
  for (std::size_t time = 0; time < order.size(); ++time) {
    const Node& node = graph.node(order[time]);
    if (!may_share_buffer(node) || node.inputs.empty() || !node.inputs[0] || node.outputs.empty()) continue;
    if (rewrite::is_any<ReshapingOps>(node)) {
      const TensorId input = node.inputs[0];
      const bool is_inner = graph.producer(input) && may_share_buffer(graph.node(graph.producer(input)));
      needed_until[node.outputs[0].index()] =
          std::max(needed_until[input.index()], is_inner ? last_read[input.index()] : 0);
      continue;
    }
    for (std::size_t at = 0; at < node.inputs.size(); ++at) {
      const TensorId input = node.inputs[at];
      if (!input || needed_until[input.index()] <= time || graph.consumers(input).size() > 1) continue;
      const Tensor& tensor = graph.tensor(input);
      if (tensor.shape.rank() == 0 || tensor.shape.elements() < graph.tensor(node.outputs[0]).shape.elements())
        continue;
      read_a_copy(graph, {order[time], static_cast<int>(at)}, names ? *names : names.emplace(graph));
    }
  }
}

// Puts a copy wherever an edited model would meet that fault.
inline void separate_shared_buffers(Model& model, const TargetRules& target) {
  if (target.runtime != Runtime::litert) return;
  for (Graph& graph : model.graphs) separate_shared_buffers(graph);
}

}  // namespace qgraph::detail
