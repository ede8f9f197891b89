#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <string_view>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/model.hpp"
#include "qgraph/ops/all.hpp"
#include "qgraph/quant/detail/operands.hpp"

// What comparing asks of a model's interface and main graph.
namespace qgraph::detail::comparing {

inline bool holds_reals(const Tensor& tensor) {
  return tensor.type == ElementType::float32 ||
         (types::quantized.contains(tensor.type) && tensor.quantization.scales.size() == 1);
}

// The tensor that a Quantize or Dequantize makes `id` from, if one does.
inline TensorId converted_from(const Graph& graph, TensorId id) {
  if (!graph.producer(id)) return {};
  const Node& node = graph.node(graph.producer(id));
  return is_any<QuantizeOp, Dequantize>(node) ? input_at(node, 0) : TensorId{};
}

// For each of the reference's inputs or outputs, the position of the model's. Converters may reorder them.
inline std::vector<std::size_t> match_ports(const Model& reference, const Model& model, bool inputs) {
  const auto names = [inputs](const Model& of, bool by_signature) {
    const std::vector<TensorId>& ports = inputs ? of.main().inputs : of.main().outputs;
    std::vector<std::string_view> aliases(of.main().tensor_id_limit());
    for (const Signature& signature : of.signatures) {
      if (signature.graph != 0) continue;
      for (const auto& [name, id] : inputs ? signature.inputs : signature.outputs) {
        if (id.index() < aliases.size() && aliases[id.index()].empty()) aliases[id.index()] = name;
      }
    }
    std::map<std::string_view, std::size_t> positions;
    for (std::size_t at = 0; at < ports.size(); ++at) {
      positions.emplace(by_signature ? aliases[ports[at].index()] : of.main().tensor(ports[at]).name, at);
    }
    return positions;
  };
  const std::size_t count = (inputs ? reference.main().inputs : reference.main().outputs).size();
  const std::size_t other = (inputs ? model.main().inputs : model.main().outputs).size();
  require(count == other, "the models differ in their number of ", inputs ? "inputs" : "outputs", ": ", count, " and ",
          other);
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (const bool by_signature : {true, false}) {
    const auto wanted = names(reference, by_signature);
    const auto offered = names(model, by_signature);
    const auto is_offered = [&](const auto& entry) { return offered.contains(entry.first); };
    if (wanted.size() != count || !all_of(wanted, is_offered)) continue;
    for (const auto& [name, at] : wanted) order[at] = offered.at(name);
    break;
  }
  return order;
}

// A main graph, with what matching asks of it.
struct GraphFacts {
  const Model& model;
  const Graph& graph;
  std::vector<NodeId> order;
  std::vector<bool> is_live;  // By tensor: whether it depends on an input or on state.
  std::vector<bool> is_output;
  std::vector<std::size_t> place;                     // By node: where it stands in `order`.
  std::map<std::string_view, TensorId> named;         // Live tensors; false where a name is shared.
  std::map<std::string_view, std::size_t> last_heir;  // By a source node's name: the place of the last node from it.

  explicit GraphFacts(const Model& of)
      : model{of},
        graph{of.main()},
        order{graph.nodes()},
        is_live(graph.tensor_id_limit()),
        is_output(graph.tensor_id_limit()),
        place(graph.node_id_limit()) {
    for (const TensorId id : graph.inputs) add_live(id);
    for (const TensorId id : graph.outputs) is_output[id.index()] = true;
    for (std::size_t at = 0; at < order.size(); ++at) {
      const Node& node = graph.node(order[at]);
      place[order[at].index()] = at;
      if (node.outputs.empty() || (live_inputs(node).empty() && !node.operation.is<ReadVariable>())) continue;
      for (const TensorId id : node.outputs) add_live(id);
      if (converted_from(graph, node.outputs[0])) continue;
      for (const std::string_view source : sources(node)) last_heir[source] = at;
    }
    std::map<std::string_view, std::size_t> uses;
    for (const auto& [key, name] : model.sources) {
      if (++uses[name] > 1 || name.empty()) last_heir.erase(name);
    }
  }

  [[nodiscard]] std::vector<TensorId> live_inputs(const Node& node) const {
    std::vector<TensorId> ids;
    for (const TensorId id : node.inputs) {
      if (id && is_live[id.index()]) ids.push_back(id);
    }
    return ids;
  }

  [[nodiscard]] std::vector<std::string_view> sources(const Node& node) const {
    std::vector<std::string_view> names;
    for (const std::uint32_t origin : node.origins) {
      if (const auto found = model.sources.find(origin); found != model.sources.end())
        names.emplace_back(found->second);
    }
    return names;
  }

  // The last node that shares an origin with `node` of `other`.
  [[nodiscard]] NodeId last_relative(const GraphFacts& other, const Node& node) const {
    NodeId last;
    for (const std::string_view source : other.sources(node)) {
      const auto found = last_heir.find(source);
      if (found != last_heir.end() && (!last || found->second > place[last.index()])) last = order[found->second];
    }
    return last;
  }

 private:
  void add_live(TensorId id) {
    is_live[id.index()] = true;
    const std::string& name = graph.tensor(id).name;
    if (const auto [at, is_new] = named.emplace(name, id); !is_new || name.empty()) at->second = {};
  }
};

}  // namespace qgraph::detail::comparing
