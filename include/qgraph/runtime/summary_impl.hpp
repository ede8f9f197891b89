#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/ops/node_values.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"
#include "qgraph/runtime/summary.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

[[gnu::cold]] inline std::vector<Summary::Port> summarize_ports(const Graph& graph,
                                                                const std::vector<TensorId>& tensors,
                                                                const std::vector<Signature::Port>& aliases = {}) {
  std::map<TensorId, const std::string*> names;
  for (const Signature::Port& alias : aliases) names.emplace(alias.tensor, &alias.name);
  std::vector<Summary::Port> ports;
  ports.reserve(tensors.size());
  for (const TensorId id : tensors) {
    const Tensor& tensor = graph.tensor(id);
    ports.push_back({*names.emplace(id, &tensor.name).first->second, tensor.type,
                     tensor.signature.value_or(tensor.shape), tensor.quantization});
  }
  return ports;
}

// 0 for a node whose operands make no sense.
[[gnu::cold]] inline std::int64_t declared_multiply_adds(const OperatorInfo* info, const Graph& graph,
                                                         const Node& node) {
  if (info == nullptr || info->multiply_adds == nullptr) return 0;
  try {
    info->check(node);
    const NodeValues values{graph, node};
    Operands operands = values.operands();
    if (values.can_infer(*info)) info->infer(node.operation, operands);
    // No operator does more than two operands' worth of work, so this rules out overflow.
    double bound =
        static_cast<double>(std::max(operands.output().shape.elements(), operands.input(0).shape.elements()));
    if (operands.has_input(1)) bound *= static_cast<double>(operands.input(1).shape.elements());
    return bound < 0x1p62 ? info->multiply_adds(node.operation, operands) : 0;
  } catch (const Error&) {
    return 0;
  }
}

[[gnu::cold]] inline void add_saturating(std::int64_t& sum, std::int64_t term) {
  sum += std::clamp<std::int64_t>(term, 0, std::numeric_limits<std::int64_t>::max() - sum);
}

[[gnu::cold]] inline void count_contents(Summary& summary, const Model& model, const OperatorSet& known) {
  std::map<std::pair<std::string, bool>, Summary::OperatorUse> uses;
  summary.constant_bytes = constant_bytes(model);
  for (const Graph& graph : model.graphs) {
    summary.tensors += graph.tensors().size();
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      const std::int64_t work = declared_multiply_adds(known.find(node.operation), graph, node);
      Summary::OperatorUse& use = uses[{node.operation.name, node.operation.code == custom_code}];
      ++use.nodes;
      add_saturating(use.multiply_adds, work);
      add_saturating(summary.multiply_adds, work);
    }
    summary.nodes += graph.node_count();
  }
  for (const auto& [key, use] : uses)
    summary.operators.push_back({key.first, key.second, use.nodes, use.multiply_adds});
}

}  // namespace detail

[[gnu::cold]] QGRAPH_API Summary summarize(const Model& model, const KernelSet& kernels,
                                           const InterpreterOptions& options) {
  const Graph& main = model.main();
  Summary summary{
      .main = {main.name, detail::summarize_ports(main, main.inputs), detail::summarize_ports(main, main.outputs)},
      .description = model.description,
      .subgraphs = model.graphs.size()};
  for (const Signature& signature : model.signatures) {
    const Graph& graph = model.graphs[model.index_of(signature.graph)];
    summary.signatures.push_back({signature.key, detail::summarize_ports(graph, graph.inputs, signature.inputs),
                                  detail::summarize_ports(graph, graph.outputs, signature.outputs)});
  }
  for (const Metadata& entry : model.metadata) summary.metadata.push_back(entry.name);
  detail::count_contents(summary, model, kernels.operators());
  try {
    // Node by node, as a device's runtime plans it, and the same on every processor.
    InterpreterOptions plain = options;
    plain.kernels = Kernels::reference;
    summary.arena_bytes = BasicInterpreter{model, kernels, plain}.arena_bytes();
  } catch (const Error& error) {
    summary.cannot_run = error.what();
  } catch (const std::bad_alloc&) {
    summary.cannot_run = "there is not enough memory";
  }
  return summary;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
