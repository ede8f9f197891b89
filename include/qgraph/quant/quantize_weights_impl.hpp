#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/quant/calibrate.hpp"
#include "qgraph/quant/detail/choices.hpp"
#include "qgraph/quant/detail/copies.hpp"
#include "qgraph/quant/detail/weight_statistics.hpp"
#include "qgraph/quant/quantize_weights.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// The constant behind a float operand, unless it is sparse or stored in 8 bits already.
inline const Tensor* dense_real_constant(const Graph& graph, TensorId id) {
  const Tensor* constant = is_float(graph, id) ? constant_behind(graph, id) : nullptr;
  const bool is_real = constant != nullptr && (types::f32 | types::f16).contains(constant->type);
  return is_real && !constant->sparsity ? constant : nullptr;
}

inline bool all_within(const Array& real, float limit) {
  const View<const float> values = real.view<float>();
  return all_of(values, [limit](float value) { return std::abs(value) <= limit; });
}

inline Tensor fake_quantized(const Array& real, int axis, Choice choice, Formulas formulas) {
  const ElementType type = choice.scheme->weight;
  const bool symmetric = choice.scheme->symmetric_weights;
  const WeightStatistics statistics{real, axis};
  const Quantization parameters =
      statistics.choose(type, symmetric, choice.per_channel, std::vector<double>(statistics.ranges.size()), formulas);
  const Array stored{type, real.shape, store(real, parameters, type, symmetric, formulas)};
  return constant_of(real_values(constant_of(stored, parameters)), parameters);
}

inline void fake_quantize_graph(Graph& graph, const std::vector<Choice>& choices, const QuantizeOptions& options,
                                const OperatorSet& operators, Copies& copies) {
  std::map<std::tuple<TensorId, const SchemeInfo*, bool, int>, TensorId> made;
  for (const NodeId id : graph.nodes()) {
    const OperatorInfo* info = operators.find(graph.node(id).operation);
    const Choice choice = choices[id.index()];
    if (info == nullptr || !is_layer(*info) || choice.scheme == nullptr) continue;
    const TensorId weights = input_of(graph.node(id), *info, Role::Kind::weight);
    const Tensor* constant = dense_real_constant(graph, weights);
    const auto is_set = [&](const TensorOptions& tensor) { return tensor.name == graph.tensor(weights).name; };
    if (constant == nullptr || any_of(options.tensors, is_set)) continue;
    const int position = position_of(*info, Role::Kind::weight);
    const int axis = info->role(position).channel_axis;
    TensorId& rounded = made[{weights, choice.scheme, choice.per_channel, axis}];
    if (!rounded) {
      const Array real = real_values(*constant);
      if (!all_within(real, 1e38F)) continue;
      rounded = graph.add_tensor(fake_quantized(real, axis, choice, options.formulas));
      copies.add(rounded, graph.tensor(weights).name);
    }
    graph.set_input({id, position}, rounded);
  }
}

// Stores the weights and tables of one graph in a smaller type.
class WeightPacker {
 public:
  WeightPacker(Graph& graph, const OperatorSet& operators, const WeightOptions& options, Findings& findings)
      : graph_{graph}, operators_{operators}, options_{options}, findings_{findings} {}

  // Returns whether it stored any.
  bool run() {
    bool any = false;
    for (const NodeId id : graph_.nodes()) {
      const OperatorInfo* info = operators_.find(graph_.node(id).operation);
      if (info == nullptr || !can_hold_layer(graph_.node(id), *info)) continue;
      for (int at = 0; std::cmp_less(at, graph_.node(id).inputs.size()); ++at) any |= pack({id, at}, *info);
    }
    return any;
  }

  [[nodiscard]] const Copies& copies() const { return copies_; }

 private:
  static constexpr std::int64_t least_table = 1024;

  struct Packed {
    TensorId stored;
    TensorId unpacked;
  };

  // The axis along which the operand's scales may differ; nothing if it is not worth storing, or needs its precision.
  [[nodiscard]] std::optional<int> channel_axis(Use use, const OperatorInfo& info, const Shape& shape) const {
    const Operation& operation = graph_.node(use.node).operation;
    const Role role = info.role(use.position);
    // XNNPACK refuses a layer that has only one of its weights and its bias in float16.
    if (role.kind == Role::Kind::bias && is_layer(info) && options_.type == ElementType::float16) return 0;
    if (shape.rank() < 2 || shape.elements() == 0) return std::nullopt;
    if (role.kind == Role::Kind::weight) {
      return position_of(info, Role::Kind::bias) >= 0 ? std::optional{role.channel_axis} : std::nullopt;
    }
    if (shape.elements() < least_table) return std::nullopt;
    if (operation.is<Gather>() || operation.is<EmbeddingLookup>()) return 0;
    if (operation.is<BatchMatMul>() && use.position == 1) return operation.as<BatchMatMul>().adj_y ? -2 : -1;
    return std::nullopt;
  }

  // XNNPACK computes wrongly where a row of weights spans several of the input's rows, and LiteRT needs a bias.
  [[nodiscard]] bool reads_integers(Use use) const {
    const Node& node = graph_.node(use.node);
    const bool is_convolution = node.operation.is<Conv2D>() && input_at(node, 2);
    if (!options_.dynamic || use.position != 1 || !node.inputs[0]) return false;
    const Shape& input = graph_.tensor(node.inputs[0]).shape;
    const Shape& weights = graph_.tensor(node.inputs[1]).shape;
    return (is_convolution || node.operation.is<FullyConnected>()) && input.rank() > 0 && weights.rank() > 0 &&
           input[-1] == weights[-1];
  }

  [[nodiscard]] Tensor packed(const Array& real, int axis) const {
    if (options_.type == ElementType::float16) {
      const View<const float> values = real.view<float>();
      std::vector<Half> halves(static_cast<std::size_t>(values.size()));
      std::transform(values.begin(), values.end(), halves.begin(), Half::from);
      return constant_of(Array::of(real.shape, std::move(halves)));
    }
    const WeightStatistics statistics{real, axis};
    Quantization parameters = statistics.choose(ElementType::int8, true, options_.granularity == Granularity::channel,
                                                std::vector<double>(statistics.ranges.size(), 1e-20));
    // LiteRT takes a filter whose scales are all equal for one that has a single scale.
    const std::vector<float>& scales = parameters.scales;
    if (std::adjacent_find(scales.begin(), scales.end(), std::not_equal_to{}) == scales.end()) {
      parameters = Quantization::of(parameters.channel(0));
    }
    return constant_of({ElementType::int8, real.shape, store(real, parameters, ElementType::int8, true)}, parameters);
  }

  bool can_hold(const Tensor& constant) {
    if (all_within(real_values(constant), options_.type == ElementType::float16 ? 65504 : 1e38F)) return true;
    findings_.add(text("left as it is, because ", options_.type, " cannot hold its values"),
                  "tensor " + quote(constant.name));
    return false;
  }

  // Whether a layer's weights and bias can both be float16. All else is decided for each operand.
  bool can_hold_layer(const Node& node, const OperatorInfo& info) {
    if (!is_layer(info) || options_.type != ElementType::float16) return true;
    const auto fits = [&](TensorId id) {
      const Tensor* constant = dense_real_constant(graph_, id);
      return constant != nullptr && can_hold(*constant);
    };
    const TensorId bias = input_of(node, info, Role::Kind::bias);
    return fits(input_of(node, info, Role::Kind::weight)) && (!bias || fits(bias));
  }

  bool pack(Use use, const OperatorInfo& info) {
    const TensorId id = input_at(graph_.node(use.node), use.position);
    const Tensor* constant = dense_real_constant(graph_, id);
    if (constant == nullptr || constant->type == options_.type) return false;
    const std::optional<int> axis = channel_axis(use, info, constant->shape);
    if (!axis) return false;
    Packed& forms = packed_[{id, options_.type == ElementType::int8 ? constant->shape.resolve(*axis) : 0}];
    if (!forms.stored) {
      if (!can_hold(*constant)) return false;
      forms.stored = graph_.add_tensor(packed(real_values(*constant), *axis));
      copies_.add(forms.stored, constant->name);
    }
    if (reads_integers(use)) {
      read_dynamically(use, forms.stored);
      return true;
    }
    if (!forms.unpacked) {
      forms.unpacked = graph_.add_tensor({.shape = constant->shape, .has_rank = true});
      copies_.add(forms.unpacked, constant->name);
      graph_.add_node({.operation = Operation::of(Dequantize{}),
                       .inputs = {forms.stored},
                       .outputs = {forms.unpacked},
                       .origins = graph_.node(use.node).origins},
                      use.node);
    }
    graph_.set_input(use, forms.unpacked);
    return true;
  }

  void read_dynamically(Use use, TensorId stored) {
    graph_.set_input(use, stored);
    if (Operation& operation = graph_.operation(use.node); operation.is<FullyConnected>()) {
      auto dense = operation.as<FullyConnected>();
      dense.asymmetric_quantize_inputs = true;
      operation.set(dense);
    }
  }

  Graph& graph_;
  const OperatorSet& operators_;
  const WeightOptions& options_;
  Findings& findings_;
  std::map<std::pair<TensorId, int>, Packed> packed_;
  Copies copies_;
};

// The options with their granularity; throws unless the target runs the result.
inline WeightOptions checked(WeightOptions options, const TargetRules& target) {
  const bool is_litert = target.runtime == Runtime::litert;
  const bool has_halves = Dequantize::support.on(target.runtime).contains(ElementType::float16);
  require(options.type == ElementType::int8 || (options.type == ElementType::float16 && has_halves), "target ",
          target.name, " cannot have only its weights in ", options.type, "; they can be int8",
          has_halves ? " or float16" : "");
  require(!options.dynamic || (is_litert && options.type == ElementType::int8),
          "only target litert quantizes inputs as it runs, and only with int8 weights");
  require(options.granularity != Granularity::channel || is_litert, "target ", target.name,
          " dequantizes weights only per layer; litert also does per channel");
  if (!options.granularity) options.granularity = is_litert ? Granularity::channel : Granularity::layer;
  return options;
}

}  // namespace detail

QGRAPH_API Warnings quantize_dequantize_weights(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                                                const QuantizeOptions& options, const OperatorSet& operators) {
  detail::require_float_model(model);
  Warnings unused;  // quantize() gives them.
  const detail::LayerChoices choices{model, target, scheme, options, operators, unused};
  const CallGraph calls{model, operators};
  Model edited = model;
  for (std::size_t index = 0; index < edited.graphs.size(); ++index) {
    Graph& graph = edited.graphs[index];
    for (const TensorId id : graph.tensors()) {
      if (graph.tensor(id).type == ElementType::float32) graph.tensor(id).quantization = {};
    }
    detail::Copies copies;
    detail::fake_quantize_graph(graph, choices.of(index), options, operators, copies);
    copies.replace_originals(edited, index, calls);
  }
  Warnings warnings;
  drop_stale_metadata(edited, warnings);
  keep_scalar_inputs(model, edited);
  model = std::move(edited);
  return warnings;
}

QGRAPH_API Warnings quantize_weights(Model& model, const TargetInfo& target, const WeightOptions& options,
                                     const KernelSet& kernels) {
  const WeightOptions chosen = detail::checked(options, target.rules);
  const OperatorSet operators = operators_with(kernels);
  const CallGraph calls{model, operators};
  Model edited = model;
  detail::Findings findings;
  bool any = false;
  for (std::size_t index = 0; index < edited.graphs.size(); ++index) {
    detail::WeightPacker packer{edited.graphs[index], operators, chosen, findings};
    any |= packer.run();
    packer.copies().replace_originals(edited, index, calls);
  }
  require(any, "the model has no dense float weights to store as ", options.type);
  require_none(verify(edited, target, nullptr, kernels), target.rules);
  Warnings warnings = findings.lines();
  detail::update_metadata(edited, false, warnings);
  keep_scalar_inputs(model, edited);
  model = std::move(edited);
  return warnings;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
