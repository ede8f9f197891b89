#pragma once

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/node_selection.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace qgraph::detail {

// A NodeSelection, and the parameters of each activation.
class Plan : public NodeSelection {
 public:
  Plan(const Graph& graph, const Request& request) : NodeSelection{graph, request} {
    for (const TensorId id : graph.tensors()) choose_own_parameters(id);
    for (const NodeId id : order_) choose_output_parameters(id);
    for (auto at = order_.rbegin(); at != order_.rend(); ++at) share_with_inputs(*at);
  }

  // How a tensor is written, or first quantized.
  [[nodiscard]] Encoding encoding(TensorId id) const { return tensors_[id.index()].encoding; }

  // How a quantized node reads an activation.
  [[nodiscard]] Encoding encoding(NodeId reader, TensorId id) const {
    const NodePlan& plan = nodes_[reader.index()];
    if (shares_parameters(reader) && (!plan.rescales || is_constant(id))) return encoding(plan.outputs.front());
    return encoding_in(id, plan.choice.scheme->activation, plan.choice.scheme->symmetric_activations);
  }

  // How the graph's caller sees an input or output.
  [[nodiscard]] Encoding port_encoding(TensorId id, bool is_input) const {
    const ElementType type = request_.port_type(is_input);
    if (type == ElementType::float32 || !is_measured(id) || is_constant(id) || must_be_exact(id)) return {};
    return encoding_in(id, type, is_symmetric(type));
  }

 private:
  [[nodiscard]] bool is_symmetric(ElementType type) const {
    return type == request_.scheme.activation ? request_.scheme.symmetric_activations : bits_of(type) > 8;
  }

  [[nodiscard]] Encoding encoding_of(Interval range, const SchemeInfo& scheme) const {
    return {scheme.activation,
            affine_of_range(range, scheme.activation, scheme.symmetric_activations, request_.options.formulas)};
  }

  [[nodiscard]] Encoding encoding_in(TensorId id, ElementType type, bool symmetric) const {
    const TensorPlan& tensor = tensors_[id.index()];
    if (tensor.encoding.type == type) return tensor.encoding;
    const Pin own{tensor.range, tensor.encoding.affine, tensor.encoding.type};
    return {type, pinned_affine(graph_.tensor(id), own, type, symmetric, request_.options.formulas)};
  }

  // A tensor is stored as its writer's scheme says, or else as that of its readers, if they agree.
  [[nodiscard]] const SchemeInfo& scheme_of(TensorId id) const {
    const NodeId writer = graph_.producer(id);
    if (is_quantized(writer)) return *choice(writer).scheme;
    const SchemeInfo* found = nullptr;
    for (const Use use : graph_.consumers(id)) {
      if (!is_quantized(use.node)) continue;
      if (found != nullptr && found != choice(use.node).scheme) return request_.scheme;
      found = choice(use.node).scheme;
    }
    return found != nullptr ? *found : request_.scheme;
  }

  [[nodiscard]] bool is_read_as_weights(TensorId id) const {
    const std::span<const Use> uses = graph_.consumers(id);
    return any_of(uses, [this](Use use) {
      const OperatorInfo* info = request_.operators.find(graph_.node(use.node).operation);
      return info != nullptr && info->role(use.position).kind == Role::Kind::weight;
    });
  }

  void choose_own_parameters(TensorId id) {
    if (!is_measured(id) && !is_constant(id)) return;
    TensorPlan& tensor = tensors_[id.index()];
    const SchemeInfo& scheme = scheme_of(id);
    tensor.encoding = encoding_of(tensor.range, scheme);
    if (tensor.pin == nullptr || (is_constant(id) && is_read_as_weights(id))) return;
    tensor.encoding.affine = pinned_affine(graph_.tensor(id), *tensor.pin, scheme.activation,
                                           scheme.symmetric_activations, request_.options.formulas);
    if (!tensor.pin->type && tensor.pin->affine) {
      tensor.range = representable(tensor.encoding.affine, scheme.activation, scheme.symmetric_activations);
    }
  }

  void choose_output_parameters(NodeId id) {
    const NodePlan& plan = nodes_[id.index()];
    if (!plan.quantized) return;
    const Operation& operation = graph_.node(id).operation;
    const SchemeInfo& scheme = *plan.choice.scheme;
    if (plan.scale == OutputScale::same_as_input) return choose_shared_parameters(id);
    for (const TensorId output : plan.outputs) {
      Affine& affine = tensors_[output.index()].encoding.affine;
      if (plan.scale == OutputScale::fixed) {
        const OperatorInfo& info = *request_.operators.find(operation);
        require(info.fixed_output != nullptr, info.name, " has a rule for a fixed output scale, and no fixed_output()");
        const Affine fixed = info.fixed_output(scheme.activation, request_.target.rules);
        require(!is_pinned(output) || affine == fixed, "tensor ", quote(graph_.tensor(output).name),
                " cannot be set: ", info.name, " always writes scale ", fixed.scale, " and zero point ",
                fixed.zero_point);
        affine = fixed;
      } else if (scheme.rules_for(operation).whole_scale && !is_pinned(output)) {
        // ONE keeps the zero point of the finer scale.
        affine = request_.follows_one() ? Affine{std::max(std::round(affine.scale), 1.0F), affine.zero_point}
                                        : choose_affine(range(output), scheme.activation, scheme.symmetric_activations,
                                                        std::ceil(affine.scale));
      }
    }
  }

  // ONE goes by the output's own range where several inputs meet, and where the target rescales.
  [[nodiscard]] bool keeps_own_range(const NodePlan& plan) const {
    const auto is_masked = [this](TensorId id) { return tensors_[id.index()].is_masked; };
    return request_.follows_one() && (plan.rescales || plan.inputs.size() > 1) && plan.outputs.size() == 1 &&
           !any_of(plan.inputs, is_masked);
  }

  // A constant bound may saturate on the side where it bounds nothing, as 1000 does in Minimum(x, 1000).
  [[nodiscard]] Interval needed_range(NodeId reader, TensorId id) const {
    Interval needed = range(id);
    if (!is_constant(id) || is_pinned(id)) return needed;
    if (graph_.node(reader).operation.is<Maximum>()) needed.min = 0;
    if (graph_.node(reader).operation.is<Minimum>()) needed.max = 0;
    return needed;
  }

  void choose_shared_parameters(NodeId id) {
    NodePlan& plan = nodes_[id.index()];
    if (keeps_own_range(plan)) return;
    plan.rescales = false;
    Interval all;
    bool may_widen = !request_.follows_one();
    for (const TensorId input : plan.inputs) {
      all.include(needed_range(id, input));
      may_widen = may_widen && !is_pinned(input);
    }
    Encoding shared = common_encoding(id).value_or(encoding_of(all, *plan.choice.scheme));
    for (const TensorId output : plan.outputs) {
      if (is_pinned(output)) {
        shared = encoding(output);
        all = range(output);
        break;
      }
      if (!may_widen || !is_measured(output) || !exceeds(range(output), all)) continue;
      all.include(range(output));
      shared = encoding_of(all, *plan.choice.scheme);
    }
    for (const TensorId output : plan.outputs) {
      require(!is_pinned(output) || encoding(output) == shared, "the outputs of ", graph_.describe(id),
              " share their scale, and are given different ones");
      tensors_[output.index()].range = all;
      tensors_[output.index()].encoding = shared;
    }
  }

  // The parameters that all computed inputs have, if they do and the constant ones fit them.
  [[nodiscard]] std::optional<Encoding> common_encoding(NodeId id) const {
    const NodePlan& plan = nodes_[id.index()];
    const SchemeInfo& scheme = *plan.choice.scheme;
    std::optional<Encoding> common;
    Interval constants;
    for (const TensorId input : plan.inputs) {
      if (is_constant(input) && !is_pinned(input)) {
        constants.include(needed_range(id, input));
        continue;
      }
      const Encoding own = encoding_in(input, scheme.activation, scheme.symmetric_activations);
      if (common && *common != own) return std::nullopt;
      common = own;
    }
    if (!common) return std::nullopt;
    const Interval held = representable(common->affine, common->type, false);
    return constants.min >= held.min && constants.max <= held.max ? common : std::nullopt;
  }

  // Whether the writer of a tensor may use the parameters that `reader` wants.
  [[nodiscard]] bool can_follow(NodeId reader, TensorId id) const {
    if (!is_only_reader(reader, id) || is_pinned(id)) return false;
    const NodeId writer = graph_.producer(id);
    if (!is_quantized(writer)) return true;
    const NodePlan& plan = nodes_[writer.index()];
    return plan.scale != OutputScale::fixed && (!shares_parameters(writer) || plan.outputs.size() == 1) &&
           plan.choice.scheme->activation == choice(reader).scheme->activation &&
           !plan.choice.scheme->rules_for(graph_.node(writer).operation).whole_scale;
  }

  // In ONE, a pool leaves its input alone, and an operator of one input rather follows that than its reader.
  [[nodiscard]] bool follows_in_one(NodeId reader, TensorId id) const {
    if (nodes_[reader.index()].inputs.size() == 1) return false;
    for (NodeId writer = graph_.producer(id); is_quantized(writer); writer = graph_.producer(id)) {
      const NodePlan& plan = nodes_[writer.index()];
      if (!shares_parameters(writer) || plan.rescales || plan.inputs.size() > 1) break;
      id = plan.inputs[0];
      if (!can_follow(writer, id)) return false;
    }
    return true;
  }

  // Has the producers write with the parameters that this node needs, which saves a Quantize and a rounding.
  void share_with_inputs(NodeId id) {
    if (!is_quantized(id) || !shares_parameters(id)) return;
    const NodePlan& plan = nodes_[id.index()];
    for (const TensorId input : plan.inputs) {
      if (!can_follow(id, input) || (plan.rescales && !follows_in_one(id, input))) continue;
      tensors_[input.index()].encoding = encoding(plan.outputs.front());
    }
  }
};

}  // namespace qgraph::detail
