#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/choices.hpp"
#include "qgraph/quant/detail/copies.hpp"
#include "qgraph/quant/detail/weight_statistics.hpp"
#include "qgraph/quant/set_scales.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

inline std::pair<std::size_t, TensorId> find_quantized_tensor(const Model& model, const std::string& name) {
  const auto [graph, id] = find_tensor(model, name);
  const Tensor& tensor = model.graphs[graph].tensor(id);
  require(types::quantized.contains(tensor.type) && !tensor.quantization.empty() && !tensor.quantization.details &&
              !tensor.sparsity,
          "tensor ", quote(name), " is ", tensor.type, ", and no dense, quantized uint8, int8 or int16");
  return {graph, id};
}

inline Affine wanted_affine(const Model& model, const TensorOptions& options, ElementType type, bool symmetric) {
  require_valid(options);
  if (options.parameters) return *options.parameters;
  if (options.range) return activation_affine(*options.range, type, symmetric);
  const auto [graph, id] = find_quantized_tensor(model, options.like);
  const Tensor& original = model.graphs[graph].tensor(id);
  require(original.type == type && !original.quantization.per_channel(), "tensor ", quote(options.name),
          " can copy only from a tensor of ", type, " with one scale, which ", quote(options.like), " is not");
  return original.quantization.channel(0);
}

// Gives a layer a copy of its bias, whose scales are again its input's times its weights'.
inline void rescale_bias(Graph& graph, NodeId id, const OperatorInfo& info, Copies& copies) {
  const auto operand = [&](Role::Kind kind) { return input_of(graph.node(id), info, kind); };
  if (!operand(Role::Kind::bias) || !operand(Role::Kind::activation) || !operand(Role::Kind::weight)) return;
  Tensor bias = graph.tensor(operand(Role::Kind::bias));
  if (!bias.is_constant() || !types::indices.contains(bias.type)) return;
  const Array real = real_values(bias);
  bias.quantization = bias_parameters(graph.tensor(operand(Role::Kind::activation)).quantization.channel(0),
                                      graph.tensor(operand(Role::Kind::weight)).quantization);
  require(all_of(bias.quantization.scales, [](float scale) { return std::isnormal(scale); }), graph.describe(id),
          ": its bias would get a scale of 0 or infinity");
  bias.data = store(real, bias.quantization, bias.type, true);
  std::string name = std::exchange(bias.name, {});
  const TensorId copy = graph.add_tensor(std::move(bias));
  copies.add(copy, std::move(name));
  graph.set_input({id, position_of(info, Role::Kind::bias)}, copy);
}

// Marks the layers that read the tensor in `is_stale`, by graph and node.
inline void set_scale(Model& model, const TensorOptions& options, const OperatorSet& operators,
                      std::vector<std::vector<bool>>& is_stale) {
  const auto [index, id] = find_quantized_tensor(model, options.name);
  Graph& graph = model.graphs[index];
  Tensor& tensor = graph.tensor(id);
  const auto require_no_state = [&](NodeId node) {
    const OperatorInfo* info = node ? operators.find(graph.node(node).operation) : nullptr;
    if (info == nullptr || position_of(*info, Role::Kind::state) < 0) return;
    fail("tensor ", quote(options.name), " belongs to ", graph.describe(node),
         ", whose state and biases depend on it; set it when you quantize");
  };
  require_no_state(graph.producer(id));
  std::vector<NodeId> layers;
  for (const Use use : graph.consumers(id)) {
    require_no_state(use.node);
    const OperatorInfo* info = operators.find(graph.node(use.node).operation);
    if (info != nullptr && is_layer(*info)) layers.push_back(use.node);
  }
  const bool symmetric = tensor.type == ElementType::int16 ||
                         (tensor.type == ElementType::int8 && tensor.is_constant() && !layers.empty());
  const Affine affine = wanted_affine(model, options, tensor.type, symmetric);
  require_zero_point(tensor.name, affine, tensor.type, symmetric);
  Quantization parameters{.axis = tensor.quantization.axis};
  parameters.scales.assign(tensor.quantization.scales.size(), affine.scale);
  parameters.zero_points.assign(parameters.scales.size(), affine.zero_point);
  if (tensor.is_constant()) tensor.data = store(real_values(tensor), parameters, tensor.type, symmetric);
  tensor.quantization = std::move(parameters);
  for (const NodeId layer : layers) is_stale[index][layer.index()] = true;
}

}  // namespace detail

QGRAPH_API Warnings set_scales(Model& model, const std::vector<TensorOptions>& tensors, const TargetInfo& target,
                               const KernelSet& kernels) {
  require(!tensors.empty(), "no tensor is given a range or a scale");
  const OperatorSet operators = operators_with(kernels);
  const CallGraph calls{model, operators};
  Model edited = model;
  std::vector<std::vector<bool>> is_stale;
  for (const Graph& graph : model.graphs) is_stale.emplace_back(graph.node_id_limit());
  for (const TensorOptions& tensor : tensors) detail::set_scale(edited, tensor, operators, is_stale);
  for (std::size_t index = 0; index < edited.graphs.size(); ++index) {
    Graph& graph = edited.graphs[index];
    detail::Copies copies;
    for (const NodeId id : graph.nodes()) {
      if (is_stale[index][id.index()])
        detail::rescale_bias(graph, id, *operators.find(graph.node(id).operation), copies);
    }
    copies.replace_originals(edited, index, calls);
  }
  require_none(verify(edited, target, nullptr, kernels), target.rules);
  Warnings warnings;
  drop_stale_metadata(edited, warnings);
  model = std::move(edited);
  return warnings;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
