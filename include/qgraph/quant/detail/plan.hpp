#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/node_values.hpp"
#include "qgraph/quant/detail/learned.hpp"
#include "qgraph/quant/detail/lstm_quantizer.hpp"
#include "qgraph/quant/detail/masks.hpp"

namespace qgraph::detail {

inline constexpr std::string_view unmeasured = "calibration saw no numbers there";

// Decides which nodes of a graph are quantized, and the parameters of each activation.
class Plan {
 public:
  Plan(const Graph& graph, const Request& request)
      : graph_{graph},
        request_{request},
        order_{graph.nodes()},
        nodes_(graph.node_id_limit()),
        tensors_(graph.tensor_id_limit()) {
    for (const TensorId id : graph.tensors()) measure(id);
    for (const TensorId id : graph.outputs) {
      tensors_[id.index()].is_output = true;
      tensors_[id.index()].must_be_exact = request.keeps_results_exact;
    }
    std::for_each(order_.rbegin(), order_.rend(), [this](NodeId id) { infer_input_range(id); });
    for (const NodeId id : order_) choose_type(id);
    std::for_each(order_.rbegin(), order_.rend(), [this](NodeId id) { keep_indices_exact(id); });
    while (exclude_around_masks()) continue;
    for (const TensorId id : graph.tensors()) choose_own_parameters(id);
    for (const NodeId id : order_) choose_output_parameters(id);
    std::for_each(order_.rbegin(), order_.rend(), [this](NodeId id) { share_with_inputs(id); });
  }

  [[nodiscard]] bool is_quantized(NodeId id) const {
    return id.index() < nodes_.size() && nodes_[id.index()].quantized;
  }

  // The scheme and granularity of a quantized node.
  [[nodiscard]] Choice choice(NodeId id) const { return nodes_[id.index()].choice; }

  [[nodiscard]] bool stays_float(NodeId id) const { return nodes_[id.index()].computes && !is_quantized(id); }

  // Why a node stays in float, unless the options asked for that.
  [[nodiscard]] const std::string& obstacle(NodeId id) const { return nodes_[id.index()].obstacle; }

  // The activations that a quantized node reads and writes.
  [[nodiscard]] const std::vector<TensorId>& inputs(NodeId id) const { return nodes_[id.index()].inputs; }
  [[nodiscard]] const std::vector<TensorId>& outputs(NodeId id) const { return nodes_[id.index()].outputs; }

  [[nodiscard]] Interval range(TensorId id) const { return tensors_[id.index()].range; }
  [[nodiscard]] bool is_pinned(TensorId id) const { return tensors_[id.index()].pin != nullptr; }

  // Whether a tensor has a range that integers can hold.
  [[nodiscard]] bool is_measured(TensorId id) const {
    return !tensors_[id.index()].range.empty() && !tensors_[id.index()].is_masked;
  }

  [[nodiscard]] bool must_be_exact(TensorId id) const { return tensors_[id.index()].must_be_exact; }
  [[nodiscard]] bool is_constant(TensorId id) const { return tensors_[id.index()].is_constant; }
  [[nodiscard]] bool is_output(TensorId id) const { return tensors_[id.index()].is_output; }
  [[nodiscard]] bool shares_parameters(NodeId id) const {
    return nodes_[id.index()].scale == OutputScale::same_as_input;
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
  using Kind = Role::Kind;

  struct NodePlan {
    bool computes = false;  // With floats, so that it could be quantized.
    bool quantized = false;
    bool rescales = false;  // Whether it leaves its inputs their own parameters, although it only moves values.
    Choice choice;
    OutputScale scale = OutputScale::none;
    std::vector<TensorId> inputs;   // Its activations.
    std::vector<TensorId> outputs;  // Those that hold floats.
    std::string obstacle;
  };

  struct TensorPlan {
    Interval range;
    Encoding encoding;
    const Pin* pin = nullptr;
    bool is_constant = false;
    bool is_finite = true;
    bool is_masked = false;
    bool is_output = false;
    bool must_be_exact = false;
  };

  // By more than rounding, as a sum of terms that share its scale may.
  static bool exceeds(Interval inner, Interval outer) {
    outer.include(0.0F);
    const float slack = (outer.max - outer.min) * 1e-4F;
    return inner.min < outer.min - slack || inner.max > outer.max + slack;
  }

  [[nodiscard]] bool is_float(TensorId id) const { return id && graph_.tensor(id).type == ElementType::float32; }

  [[nodiscard]] bool is_symmetric(ElementType type) const {
    return type == request_.scheme.activation ? request_.scheme.symmetric_activations : bits_of(type) > 8;
  }

  [[nodiscard]] bool is_only_reader(NodeId reader, TensorId id) const {
    const std::span<const Use> uses = graph_.consumers(id);
    return !is_output(id) && std::all_of(uses.begin(), uses.end(), [&](Use use) { return use.node == reader; });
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

  void measure(TensorId id) {
    TensorPlan& tensor = tensors_[id.index()];
    const Tensor* constant = graph_.consumers(id).empty() ? nullptr : constant_behind(graph_, id);
    tensor.is_constant = constant != nullptr;
    tensor.range = request_.ranges[id.index()];
    tensor.is_masked = holds_mask(tensor.range);
    if (constant != nullptr) measure_constant(real_values(*constant), tensor);
    if (const auto pin = request_.pins.find(id); pin != request_.pins.end()) {
      tensor.pin = &pin->second;
      tensor.range = pin->second.range;
      tensor.is_masked = false;
    }
  }

  static void measure_constant(const Array& real, TensorPlan& tensor) {
    const Extent extent = extent_of({real.view<float>().data(), static_cast<std::size_t>(real.shape.elements())});
    Interval all{0, 0};
    all.include(extent.range);
    tensor.is_finite = extent.is_finite;
    tensor.is_masked = holds_mask(all);
    if (tensor.is_masked) {
      all = {0, 0};
      for (const float value : real.view<float>()) {
        if (std::abs(value) < 1e8F) all.include(value);
      }
    }
    tensor.range = extent.has_nan ? Interval{} : all;
  }

  // Without samples, what a node only moves into a tensor of known range has that range.
  void infer_input_range(NodeId id) {
    const Node& node = graph_.node(id);
    const OperatorInfo* info = request_.operators.find(node.operation);
    const bool moves = is_marker(graph_, node) || (info != nullptr && info->output_scale == OutputScale::same_as_input);
    if (!moves || node.outputs.size() != 1) return;
    for (const TensorId input : node.inputs) {
      if (is_float(input) && range(input).empty() && !is_constant(input) && is_measured(node.outputs[0]) &&
          is_only_reader(id, input)) {
        tensors_[input.index()].range = range(node.outputs[0]);
      }
    }
  }

  // The same forward, and for outputs of a fixed scale. It also follows masks that no sample selected.
  void infer_output_ranges(NodeId id, const OperatorInfo& info) {
    const Node& node = graph_.node(id);
    const NodePlan& plan = nodes_[id.index()];
    Interval known;
    bool is_complete = true;
    bool is_masked = false;
    for (int at = 0; const TensorId input : node.inputs) {
      if (info.role(at++).kind != Kind::activation || !is_float(input)) continue;
      known.include(range(input));
      is_complete = is_complete && !range(input).empty();
      is_masked |= tensors_[input.index()].is_masked;
    }
    if (plan.scale == OutputScale::fixed && info.fixed_output != nullptr) {
      known = representable(info.fixed_output(request_.scheme.activation, request_.target.rules),
                            request_.scheme.activation, false);
    } else if (plan.scale != OutputScale::same_as_input) {
      known = {};
    }
    for (const TensorId output : plan.outputs) {
      if (is_pinned(output)) continue;
      if (is_lstm(node.operation) && lstm_obstacle(graph_, node).empty() && is_single_step(graph_, node))
        tensors_[output.index()].range.include(Interval{-1, 1});
      if (range(output).empty() && is_complete) tensors_[output.index()].range = known;
      tensors_[output.index()].is_masked |= is_masked && passes_masks_on(node.operation, plan.scale);
    }
  }

  void choose_type(NodeId id) {
    const Node& node = graph_.node(id);
    NodePlan& plan = nodes_[id.index()];
    plan.choice = request_.choices[id.index()];
    std::copy_if(node.outputs.begin(), node.outputs.end(), std::back_inserter(plan.outputs),
                 [this](TensorId output) { return is_float(output); });
    if (is_marker(graph_, node) && is_pinned(node.outputs[0])) {
      if (plan.choice.scheme == nullptr) plan.choice.scheme = &request_.scheme;
      plan.quantized = true;
      plan.scale = OutputScale::same_as_input;
      plan.inputs = node.inputs;
      return;
    }
    const bool reads_floats =
        std::any_of(node.inputs.begin(), node.inputs.end(), [this](TensorId input) { return is_float(input); });
    const bool converts =
        node.operation.is<QuantizeOp>() || node.operation.is<Dequantize>() || node.operation.is<Densify>();
    plan.computes = !converts && (reads_floats || !plan.outputs.empty());
    if (!plan.computes) return;
    const OperatorInfo* info = request_.operators.find(node.operation);
    const SchemeInfo& scheme = plan.choice.scheme != nullptr ? *plan.choice.scheme : request_.scheme;
    const OperatorRules& rules = scheme.rules_for(node.operation);
    if (info != nullptr) {
      plan.scale = rules.output_scale.value_or(info->output_scale);
      infer_output_ranges(id, *info);
    }
    if (plan.choice.scheme == nullptr) return;
    plan.choice.per_channel = plan.choice.per_channel && !rules.per_layer_weights;
    plan.rescales = request_.follows_one() && rules.any_output_scale;
    plan.obstacle = find_obstacle(id, plan);
    plan.quantized = plan.obstacle.empty();
  }

  std::string find_obstacle(NodeId id, NodePlan& plan) const {
    const Node& node = graph_.node(id);
    const OperatorInfo* info = request_.operators.find(node.operation);
    if (info == nullptr) return "qgraph has no rules for this operator";
    if (const auto found = request_.excluded.find(id); found != request_.excluded.end()) return found->second;
    const SchemeInfo& scheme = *plan.choice.scheme;
    const auto key = static_cast<std::size_t>(info->key_operand);
    const bool has_state = info->has_effects || position_of(*info, Kind::state) >= 0;
    if (key >= node.inputs.size() || !is_float(node.inputs[key]) ||
        info->role(info->key_operand).kind != Kind::activation || (has_state && !is_lstm(node.operation)) ||
        info->subgraphs != nullptr || plan.outputs.empty() != (plan.scale == OutputScale::none)) {
      return text("qgraph has no quantized form of ", info->name);
    }
    if (!info->support.on(request_.target.rules.runtime).contains(scheme.activation)) {
      return text(request_.target.rules.name, " has no ", info->name, " for ", scheme.activation);
    }
    if (std::string reason = has_state ? lstm_obstacle(graph_, node) : ""; !reason.empty()) return reason;
    const NodeValues values{graph_, node};
    for (const RuleInfo* rule : scheme.rules_for(node.operation).each) {
      const std::string_view reason = rule->objection != nullptr ? rule->objection(values.operands()) : "";
      if (!reason.empty()) return std::string{reason};
    }
    return find_unfit_operand(node, *info, plan);
  }

  std::string find_unfit_operand(const Node& node, const OperatorInfo& info, NodePlan& plan) const {
    for (std::size_t at = 0; at < node.inputs.size(); ++at) {
      if (!node.inputs[at]) continue;
      const Kind kind = info.role(static_cast<int>(at)).kind;
      if (kind == Kind::activation) plan.inputs.push_back(node.inputs[at]);
      if (kind != Kind::weight && kind != Kind::bias) continue;
      const TensorPlan& learned = tensors_[node.inputs[at].index()];
      // Old converters stored signed weights of float layers as uint8.
      const bool ambiguous = graph_.tensor(node.inputs[at]).type == ElementType::uint8;
      if (!learned.is_constant || !learned.is_finite || ambiguous)
        return "its weights or bias are not finite constants";
    }
    for (const std::vector<TensorId>* operands : {&plan.inputs, &plan.outputs}) {
      for (const TensorId operand : *operands) {
        if (!is_float(operand)) return text("qgraph has no quantized form of ", info.name, " for these types");
        if (tensors_[operand.index()].range.empty()) return std::string{unmeasured};
      }
    }
    return {};
  }

  // An index that is off by one names something else. What leads to one stays in float, back to the nearest layers.
  void keep_indices_exact(NodeId id) {
    const Node& node = graph_.node(id);
    const auto needs_exact = [&](TensorId output) {
      return must_be_exact(output) ||
             (node.operation.is<Cast>() && types::indices.contains(graph_.tensor(output).type));
    };
    const OperatorInfo* info = request_.operators.find(node.operation);
    if (std::none_of(node.outputs.begin(), node.outputs.end(), needs_exact) || info == nullptr || is_layer(*info))
      return;
    if (is_marker(graph_, node)) return;
    if (request_.keeps_results_exact && choice(id).is_explicit) return;
    if (is_quantized(id)) {
      keep_in_float(id, request_.keeps_results_exact
                            ? "the results of a loop or composite stay exact, back to the nearest layers"
                            : "its result becomes an index");
    }
    for (const TensorId input : node.inputs) {
      if (is_float(input) || (input && request_.keeps_results_exact)) tensors_[input.index()].must_be_exact = true;
    }
  }

  void keep_in_float(NodeId id, std::string reason) {
    nodes_[id.index()].quantized = false;
    nodes_[id.index()].obstacle = std::move(reason);
  }

  // A mask may saturate as long as it is only moved, until an operator such as a maximum drops it.
  [[nodiscard]] bool may_saturate(NodeId id, TensorId masked) const {
    if (!shares_parameters(id)) return false;
    const NodeId writer = graph_.producer(masked);
    if (writer != id) return is_constant(masked) || is_quantized(writer);
    // Each reader must see the lowest value of its own parameters, which a Quantize in between would not give it.
    const std::span<const Use> uses = graph_.consumers(masked);
    return !is_output(masked) && nodes_[id.index()].outputs.size() == 1 &&
           std::all_of(uses.begin(), uses.end(), [&](Use use) {
             const NodePlan& reader = nodes_[use.node.index()];
             return reader.quantized && reader.choice.scheme == choice(id).scheme &&
                    (uses.size() == 1 || graph_.node(use.node).operation.is<MaxPool2D>());
           });
  }

  bool exclude_around_masks() {
    bool changed = false;
    const auto examine = [&](NodeId id) {
      const NodePlan& plan = nodes_[id.index()];
      for (const std::vector<TensorId>* operands : {&plan.inputs, &plan.outputs}) {
        for (const TensorId operand : *operands) {
          if (!plan.quantized || !plan.computes || !tensors_[operand.index()].is_masked || may_saturate(id, operand))
            continue;
          keep_in_float(id, quote(graph_.tensor(operand).name) + " holds infinite or masking values");
          changed = true;
        }
      }
    };
    std::for_each(order_.begin(), order_.end(), examine);
    std::for_each(order_.rbegin(), order_.rend(), examine);
    return changed;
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
    return std::any_of(uses.begin(), uses.end(), [this](Use use) {
      const OperatorInfo* info = request_.operators.find(graph_.node(use.node).operation);
      return info != nullptr && info->role(use.position).kind == Kind::weight;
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
           std::none_of(plan.inputs.begin(), plan.inputs.end(), is_masked);
  }

  void choose_shared_parameters(NodeId id) {
    NodePlan& plan = nodes_[id.index()];
    if (keeps_own_range(plan)) return;
    plan.rescales = false;
    Interval all;
    bool may_widen = !request_.follows_one();
    for (const TensorId input : plan.inputs) {
      all.include(range(input));
      may_widen = may_widen && !is_pinned(input);
    }
    Encoding shared = common_encoding(plan).value_or(encoding_of(all, *plan.choice.scheme));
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
  [[nodiscard]] std::optional<Encoding> common_encoding(const NodePlan& plan) const {
    const SchemeInfo& scheme = *plan.choice.scheme;
    std::optional<Encoding> common;
    Interval constants;
    for (const TensorId input : plan.inputs) {
      if (is_constant(input) && !is_pinned(input)) {
        constants.include(range(input));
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

  const Graph& graph_;
  const Request& request_;
  std::vector<NodeId> order_;
  std::vector<NodePlan> nodes_;
  std::vector<TensorPlan> tensors_;
};

}  // namespace qgraph::detail
