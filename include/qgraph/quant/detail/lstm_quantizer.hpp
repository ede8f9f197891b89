#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/copies.hpp"
#include "qgraph/quant/detail/weights.hpp"

// The integer LSTM: 8-bit weights with one scale each, 16-bit gates and cell state, and a hidden state like its output.
namespace qgraph::detail {

inline constexpr std::size_t lstm_intermediates = 5;  // The sums of the four gates, and the hidden state.

inline bool is_lstm(const Operation& operation) {
  return operation.is<Lstm>() || operation.is<UnidirectionalSequenceLstm>();
}

inline LstmOperator lstm_options(const Operation& operation) {
  if (operation.is<Lstm>()) return operation.as<Lstm>();
  return operation.as<UnidirectionalSequenceLstm>();
}

// Why an LSTM has no integer form here; empty if it has one.
inline std::string lstm_obstacle(const Graph& graph, const Node& node) {
  constexpr Lstm::Direction operands = Lstm::forward;
  const auto has = [&](int position) { return bool{input_at(node, position)}; };
  for (int gate = 0; gate < 4; ++gate) {
    const TensorId recurrent = input_at(node, operands.weights + Lstm::from_output + gate);
    if (!recurrent || graph.tensor(recurrent).shape.rank() != 2 || has(Lstm::peephole_of(operands, gate)) ||
        has(operands.norms + gate) || has(operands.weights + Lstm::projection) ||
        lstm_options(node.operation).activation != Activation::tanh) {
      return "qgraph quantizes an LSTM only with four gates and tanh, and no peepholes, projection or normalization";
    }
  }
  for (const int position : {operands.state, operands.state + 1}) {
    const TensorId state = input_at(node, position);
    if (!state || !graph.tensor(state).is_variable || graph.tensor(state).is_constant() ||
        graph.consumers(state).size() != 1 || is_among(state, graph.inputs) || is_among(state, graph.outputs)) {
      return "its state is not a variable of its own";
    }
  }
  return {};
}

// Whether a run is one time step, so that samples from a fresh state say little about later outputs.
inline bool is_single_step(const Graph& graph, const Node& node) {
  const Shape& input = graph.tensor(node.inputs[0]).shape;
  if (node.operation.is<Lstm>() || input.rank() != 3) return true;
  return input[node.operation.as<UnidirectionalSequenceLstm>().time_major ? 0 : 1] == 1;
}

// Replaces each LSTM that lacks tensors of its own for its inner parameters with one that has them.
inline void add_lstm_intermediates(Graph& graph, const Request& request) {
  std::vector<bool> is_taken(graph.tensor_id_limit());
  for (const NodeId id : graph.nodes()) {
    if (!is_lstm(graph.node(id).operation) || !lstm_obstacle(graph, graph.node(id)).empty()) continue;
    Node node = graph.node(id);
    const auto is_own = [&](TensorId inner) {
      if (!inner || !graph.consumers(inner).empty() || graph.producer(inner) || is_taken[inner.index()]) return false;
      is_taken[inner.index()] = true;
      return true;
    };
    const bool has_them = node.intermediates.size() == lstm_intermediates && all_of(node.intermediates, is_own);
    const TypeSet supported = request.operators.find(node.operation)->support.on(request.target.rules.runtime);
    const bool may_be_quantized = !request.options.layers.empty() || supported.contains(request.scheme.activation);
    if (has_them || !may_be_quantized) continue;
    node.intermediates.clear();
    for (std::size_t at = 0; at < lstm_intermediates; ++at) {
      node.intermediates.push_back(
          graph.add_tensor({.name = text(graph.tensor(node.outputs.at(0)).name, "/inner_", at), .shape = {0}}));
    }
    const NodeId next = graph.next(id);
    graph.remove_node(id);
    graph.add_node(std::move(node), next);
  }
}

// Quantizes the weights, biases, state and intermediates of one LSTM. `graph` started as a copy of `source`.
inline void quantize_lstm(const Graph& source, Graph& graph, const Request& request, NodeId id,
                          const SchemeInfo& scheme, Affine input, Affine output, Copies& copies) {
  constexpr Lstm::Direction operands = Lstm::forward;
  constexpr Affine gate_sum{0x1p-12F};
  const Node& node = source.node(id);
  const auto values_at = [&](int position) { return values_behind(source, input_at(node, position)); };
  const auto put = [&](int position, const Array& real, ElementType type, const Quantization& parameters) {
    const TensorId copy =
        graph.add_tensor(constant_of({type, real.shape, store(real, parameters, type, true)}, parameters));
    copies.add(copy, source.tensor(input_at(node, position)).name);
    graph.set_input({id, position}, copy);
  };
  const auto put_weights = [&](int position, const Array& bias, Affine from) {
    Weights weights{source, input_at(node, position), 0};
    require(std::cmp_equal(bias.shape.elements(), weights.statistics.ranges.size()), source.describe(id),
            ": a bias does not match its weights");
    weights.choose(source, request, {&scheme, false}, scheme.weight, true,
                   least_weight_scales(weights.statistics, bias.view<float>(), from, gate_sum, scheme, false));
    Quantization parameters = Quantization::of(weights.parameters.channel(0));
    put(position, weights.real, scheme.weight, parameters);
    return parameters;
  };
  for (int gate = 0; gate < 4; ++gate) {
    const int bias_at = operands.weights + Lstm::biases + gate;
    const Array bias = values_at(bias_at);
    const Array none = Array::of(bias.shape, std::vector<float>(static_cast<std::size_t>(bias.shape.elements())));
    put(bias_at, bias, scheme.bias,
        bias_parameters(input, put_weights(operands.weights + Lstm::from_input + gate, bias, input)));
    put_weights(operands.weights + Lstm::from_output + gate, none, output);
  }

  const auto retype = [&](TensorId tensor, ElementType type, Affine affine) {
    graph.tensor(tensor).type = type;
    graph.tensor(tensor).quantization = Quantization::of(affine);
  };
  // The cell state takes the widest range that runtimes allow, in which tanh has long saturated.
  const float clip = lstm_options(node.operation).cell_clip;
  const float cell_limit = clip > 0 ? std::clamp(std::exp2(std::ceil(std::log2(clip))), 8.0F, 64.0F) : 64;
  retype(input_at(node, operands.state), scheme.activation, output);
  retype(input_at(node, operands.state + 1), ElementType::int16, {cell_limit * 0x1p-15F});
  for (std::size_t gate = 0; gate + 1 < lstm_intermediates; ++gate)
    retype(node.intermediates[gate], ElementType::int16, gate_sum);
  retype(node.intermediates.back(), scheme.activation, output);
}

}  // namespace qgraph::detail
