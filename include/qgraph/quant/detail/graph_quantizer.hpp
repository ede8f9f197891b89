#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/quant/detail/forms.hpp"
#include "qgraph/quant/detail/plan.hpp"
#include "qgraph/quant/detail/rounding_error.hpp"
#include "qgraph/quant/detail/weights.hpp"

namespace qgraph::detail {

// Carries out a Plan. Nodes keep their ids, and the graph's inputs and outputs their ids and names. Constants are never
// changed: each reader gets a copy with its own parameters, and the originals are left for dead-node removal.
class GraphQuantizer {
 public:
  // `graph` starts as a copy of `source`.
  GraphQuantizer(const Graph& source, Graph& graph, const Plan& plan, const Request& request)
      : source_{source}, graph_{graph}, plan_{plan}, request_{request}, forms_{source, graph, request} {}

  void run() {
    for (const TensorId id : source_.inputs) {
      if (is_float(source_, id)) forms_.retype(id, plan_.port_encoding(id, true));
    }
    for (const NodeId id : source_.nodes()) {
      plan_.is_quantized(id) ? quantize_inputs(id) : dequantize_inputs(id);
      const std::vector<TensorId>& outputs = source_.node(id).outputs;
      for (std::size_t at = 0; at < outputs.size(); ++at) {
        if (is_float(source_, outputs[at])) write_output(id, static_cast<int>(at), outputs[at]);
      }
      if (!plan_.is_quantized(id)) fold_if_unsupported(id);
    }
    for (const NodeId id : source_.nodes()) {
      if (plan_.is_quantized(id) && is_marker(source_, source_.node(id))) bypass_if_idle(id);
    }
  }

  // The layers whose one weight scale loses many of their channels.
  [[nodiscard]] const std::vector<NodeId>& coarse_layers() const { return coarse_layers_; }

  // The layers whose weight scales were learned or set by hand.
  [[nodiscard]] const std::vector<NodeId>& given_layers() const { return given_layers_; }

  [[nodiscard]] const Copies& copies() { return forms_.copies(); }

 private:
  using Kind = Role::Kind;
  [[nodiscard]] const Channels& channels_of(TensorId id) const {
    static const Channels none;
    return id.index() < request_.channels.size() ? request_.channels[id.index()] : none;
  }

  void dequantize_inputs(NodeId id) {
    for (int at = 0; const TensorId input : source_.node(id).inputs) {
      if (is_float(source_, input)) graph_.set_input({id, at}, forms_.activation(input, id, {}));
      ++at;
    }
    if (request_.target.rules.runtime != Runtime::litert) unpack_weights(id);
  }

  // Only LiteRT runs a float layer with integer weights. Those of uint8 are ambiguous, and left for the verifier.
  void unpack_weights(NodeId id) {
    const Node& node = source_.node(id);
    const OperatorInfo* info = request_.operators.find(node.operation);
    if (info == nullptr || !is_layer(*info) || !is_float(source_, input_of(node, *info, Kind::activation))) return;
    const TensorId weights = input_of(node, *info, Kind::weight);
    if (!weights || !plan_.is_constant(weights) || expanded_type(source_.tensor(weights).type) != ElementType::int8)
      return;
    graph_.set_input({id, position_of(*info, Kind::weight)}, forms_.unpacked(weights));
  }

  void quantize_inputs(NodeId id) {
    const Node& node = source_.node(id);
    const OperatorInfo& info = *request_.operators.find(node.operation);
    const Choice choice = plan_.choice(id);
    const bool sums_weights = is_layer(info) || is_lstm(node.operation);
    for (int at = 0; std::cmp_less(at, node.inputs.size()); ++at) {
      const TensorId input = node.inputs[static_cast<std::size_t>(at)];
      const Role role = info.role(at);
      if (!input || role.kind == Kind::state ||
          (sums_weights && (role.kind == Kind::weight || role.kind == Kind::bias)))
        continue;
      if (role.kind == Kind::activation) {
        graph_.set_input({id, at}, quantize_activation(input, id));
      } else if (role.kind == Kind::weight) {
        graph_.set_input({id, at}, quantize_parameter(input, role.channel_axis, choice));
      } else if (is_float(source_, input)) {
        graph_.set_input({id, at}, forms_.activation(input, id, {}));
      }
    }
    if (is_layer(info)) quantize_layer(id, info);
    if (is_lstm(node.operation)) {
      quantize_lstm(source_, graph_, request_, id, *choice.scheme, plan_.encoding(id, node.inputs[0]).affine,
                    plan_.encoding(node.outputs[0]).affine, forms_.copies());
    }
    for (const RuleInfo* rule : choice.scheme->rules_for(node.operation).each) {
      if (rule->adapt != nullptr) rule->adapt(graph_.operation(id));
    }
  }

  TensorId quantize_activation(TensorId id, NodeId reader) {
    const Encoding encoding = plan_.encoding(reader, id);
    if (!plan_.is_constant(id)) return forms_.activation(id, reader, encoding);
    const bool symmetric = plan_.choice(reader).scheme->symmetric_activations;
    Quantization parameters = encoding.quantization();
    if (request_.follows_one() && !plan_.shares_parameters(reader) && !plan_.is_pinned(id)) {
      parameters.min = {nudge_as_one(plan_.range(id), encoding.type, symmetric, 0).range.min};
    }
    return forms_.constant(id, values_behind(source_, id), encoding.type, parameters, symmetric);
  }

  // Weights that are not summed, such as the slopes of PRelu.
  TensorId quantize_parameter(TensorId id, int channel_axis, Choice choice) {
    const ElementType type = choice.scheme->activation;
    const bool symmetric = choice.scheme->symmetric_activations;
    Weights weights{source_, id, channel_axis};
    const std::vector<Interval>& channels = weights.statistics.ranges;
    weights.choose(source_, request_, choice, type, symmetric, std::vector<double>(channels.size(), 1e-9));
    if (request_.follows_one() && choice.per_channel && !weights.is_given &&
        std::cmp_equal(channels.size(), weights.real.shape.elements())) {
      // ONE stores a channel's only value exactly, as one step.
      Quantization exact{.axis = weights.parameters.axis};
      for (const Interval channel : channels) {
        exact.scales.push_back(std::max(std::abs(channel.min), 1e-9F));
        exact.zero_points.push_back(symmetric ? 0 : stored_range(type).low + (channel.min < 0 ? 1 : 0));
      }
      weights.parameters = exact;
    }
    return forms_.constant(id, weights.real, type, weights.parameters, symmetric);
  }

  // A layer without a bias gets one of zeros: some runtimes need it, and its type sets the width of the sum.
  void quantize_layer(NodeId id, const OperatorInfo& info) {
    const Node& node = source_.node(id);
    const auto operand = [&](Kind kind) { return input_of(node, info, kind); };
    const Choice choice = plan_.choice(id);
    const SchemeInfo& scheme = *choice.scheme;
    const int weights_at = position_of(info, Kind::weight);
    Weights weights{source_, operand(Kind::weight), info.role(weights_at).channel_axis};
    const std::size_t channels = weights.statistics.ranges.size();
    const TensorId bias_id = operand(Kind::bias);
    const Shape bias_shape{static_cast<std::int64_t>(channels)};
    Array bias = bias_id ? values_behind(source_, bias_id) : Array::of(bias_shape, std::vector<float>(channels));
    require(std::cmp_equal(bias.shape.elements(), channels), source_.describe(id),
            ": its bias does not match its weights");
    bias.shape = bias_shape;

    const Affine input = plan_.encoding(id, operand(Kind::activation)).affine;
    const bool corrects_bias =
        request_.options.correct_bias && !request_.follows_one() && !request_.channels.empty() && !choice.per_channel;
    weights.choose(source_, request_, choice, scheme.weight, scheme.symmetric_weights,
                   least_weight_scales(weights.statistics, bias.view<float>(), input,
                                       plan_.encoding(node.outputs.at(0)).affine, scheme, corrects_bias));
    const TensorId stored =
        forms_.constant(weights.id, weights.real, scheme.weight, weights.parameters, scheme.symmetric_weights);
    graph_.set_input({id, weights_at}, stored);
    if (weights.is_given) given_layers_.push_back(id);
    if (!choice.per_channel) {
      const RoundingError error{weights.real,
                                real_values(graph_.tensor(stored)),
                                weights.statistics.axis,
                                channel_flow(source_, node, scheme),
                                channels_of(operand(Kind::activation)),
                                channels_of(node.outputs[0])};
      if (error.is_ruinous() && !weights.is_given) coarse_layers_.push_back(id);
      if (corrects_bias) bias = error.corrected(bias);
    }

    const Quantization product = bias_parameters(input, weights.parameters);
    const Tensor zeros{.name = source_.tensor(node.outputs[0]).name + "/bias", .has_rank = true};
    const Tensor& original = bias_id ? *constant_behind(source_, bias_id) : zeros;
    // A corrected bias suits only this layer.
    graph_.set_input({id, position_of(info, Kind::bias)},
                     bias_id && !corrects_bias ? forms_.constant(bias_id, bias, scheme.bias, product, true)
                                               : forms_.own_constant(original, bias, scheme.bias, product, true));
  }

  void write_output(NodeId writer, int position, TensorId id) {
    const Encoding computed = plan_.is_quantized(writer) ? plan_.encoding(id) : Encoding{};
    const Encoding shown = plan_.is_output(id) ? plan_.port_encoding(id, false) : computed;
    forms_.write(writer, position, id, computed, shown);
  }

  void redirect(TensorId from, TensorId to) {
    while (!graph_.consumers(from).empty()) graph_.set_input(graph_.consumers(from).back(), to);
  }

  // A marker reads its input with the learned parameters, so it has nothing left to do but to give a name.
  void bypass_if_idle(NodeId id) {
    const TensorId from = graph_.node(id).inputs[0];
    const TensorId to = graph_.node(id).outputs[0];
    const auto is_output = [this](TensorId any) {
      return any.index() < source_.tensor_id_limit() && plan_.is_output(any);
    };
    const NodeId writer = graph_.producer(from);
    if (is_output(to) && (!writer || is_output(from))) return;
    graph_.remove_node(id);
    if (!is_output(to)) return redirect(to, from);
    const std::vector<TensorId>& outputs = graph_.node(writer).outputs;
    graph_.set_output(writer, static_cast<int>(std::find(outputs.begin(), outputs.end(), from) - outputs.begin()), to);
    redirect(from, to);
  }

  // Nodes that stay in float keep their packed constants, unless the target could not unpack them.
  void fold_if_unsupported(NodeId id) {
    const Node& node = source_.node(id);
    if (node.outputs.size() != 1 || !is_float(source_, node.outputs[0]) || !plan_.is_constant(node.outputs[0])) return;
    if (plan_.is_output(node.outputs[0])) return;
    const OperatorInfo& info = *request_.operators.find(node.operation);
    const bool is_sparse = constant_behind(source_, node.outputs[0])->sparsity.has_value();
    const Runtime runtime = request_.target.rules.runtime;
    if (info.support.on(runtime).contains(expanded_type(info.key_type(source_, node))) &&
        !(is_sparse && Densify::support.on(runtime).empty())) {
      return;
    }
    graph_.remove_node(id);
    graph_.tensor(node.outputs[0]).data = values_behind(source_, node.outputs[0]).bytes;
  }

  const Graph& source_;
  Graph& graph_;
  const Plan& plan_;
  const Request& request_;
  Forms forms_;
  std::vector<NodeId> coarse_layers_;
  std::vector<NodeId> given_layers_;
};

}  // namespace qgraph::detail
