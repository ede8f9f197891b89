#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/quant/detail/learned.hpp"
#include "qgraph/quant/detail/lstm_quantizer.hpp"
#include "qgraph/quant/detail/masks.hpp"

namespace qgraph::detail {

inline constexpr std::string_view unmeasured = "calibration saw no numbers there";

// Decides which nodes of a graph are quantized, and finds the range of each tensor. Plan goes on from there.
class NodeSelection {
 public:
  NodeSelection(const Graph& graph, const Request& request)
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
    for (auto at = order_.rbegin(); at != order_.rend(); ++at) infer_input_range(*at);
    for (const NodeId id : order_) choose_type(id);
    for (auto at = order_.rbegin(); at != order_.rend(); ++at) keep_indices_exact(*at);
    for (auto at = order_.rbegin(); at != order_.rend(); ++at) keep_divisors_positive(*at);
    while (exclude_around_masks()) continue;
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

 protected:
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
    bool must_stay_positive = false;
  };

  [[nodiscard]] bool is_only_reader(NodeId reader, TensorId id) const {
    const std::span<const Use> uses = graph_.consumers(id);
    return !is_output(id) && all_of(uses, [&](Use use) { return use.node == reader; });
  }

  const Graph& graph_;
  const Request& request_;
  std::vector<NodeId> order_;
  std::vector<NodePlan> nodes_;
  std::vector<TensorPlan> tensors_;

 private:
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
      if (is_float(graph_, input) && range(input).empty() && !is_constant(input) && is_measured(node.outputs[0]) &&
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
      if (info.role(at++).kind != Kind::activation || !is_float(graph_, input)) continue;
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
      tensors_[output.index()].is_masked |= is_masked && passes_masks_on(node, plan.scale);
    }
  }

  void choose_type(NodeId id) {
    const Node& node = graph_.node(id);
    NodePlan& plan = nodes_[id.index()];
    plan.choice = request_.choices[id.index()];
    for (const TensorId output : node.outputs) {
      if (is_float(graph_, output)) plan.outputs.push_back(output);
    }
    if (is_marker(graph_, node) && is_pinned(node.outputs[0])) {
      if (plan.choice.scheme == nullptr) plan.choice.scheme = &request_.scheme;
      plan.quantized = true;
      plan.scale = OutputScale::same_as_input;
      plan.inputs = node.inputs;
      return;
    }
    plan.computes =
        !is_any<QuantizeOp, Dequantize, Densify>(node) && (any_float(graph_, node.inputs) || !plan.outputs.empty());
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
    if (!request_.excluded[id.index()].empty()) return request_.excluded[id.index()];
    const SchemeInfo& scheme = *plan.choice.scheme;

    const bool has_state = info->has_effects || position_of(*info, Kind::state) >= 0;
    if (!is_float(graph_, input_at(node, info->key_operand)) ||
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
        if (!is_float(graph_, operand)) return text("qgraph has no quantized form of ", info.name, " for these types");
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
    if (!any_of(node.outputs, needs_exact) || info == nullptr || is_layer(*info)) return;
    if (is_marker(graph_, node)) return;
    if (request_.keeps_results_exact && choice(id).is_explicit) return;
    if (is_quantized(id)) {
      keep_in_float(id, request_.keeps_results_exact
                            ? "the results of a loop or composite stay exact, back to the nearest layers"
                            : "its result becomes an index");
    }
    for (const TensorId input : node.inputs) {
      if (is_float(graph_, input) || (input && request_.keeps_results_exact))
        tensors_[input.index()].must_be_exact = true;
    }
  }

  // The input at whose 0 a node has a pole, if it has one.
  [[nodiscard]] TensorId divisor_of(const Node& node) const {
    if (is_any<Div, FloorDiv, FloorMod>(node)) return input_at(node, 1);
    const bool inverts = node.operation.is<Pow>() && input_at(node, 1) && range(node.inputs[1]).min < 0;
    return inverts || is_any<Log, Rsqrt>(node) ? input_at(node, 0) : TensorId{};
  }

  // Whether a tensor is positive, and its greatest value is more than `ratio` times its least.
  [[nodiscard]] bool spans(TensorId id, float ratio) const {
    return !is_pinned(id) && range(id).min > 0 && range(id).max > ratio * range(id).min;
  }

  // Whether a node keeps a tensor above 0, as by adding an epsilon, and 8 bits would undo that. So would 16 bits, which
  // runtimes look up in a table of 512 entries.
  [[nodiscard]] bool loses_its_floor(TensorId id) const {
    const NodeId writer = graph_.producer(id);
    if (!writer || choice(writer).is_explicit || !spans(id, 512)) return false;
    const Node& node = graph_.node(writer);
    if (!is_any<Add, Maximum>(node)) return is_any<Softmax, Logistic, Exp>(node);
    return node.inputs.size() == 2 && (is_constant(node.inputs[0]) || is_constant(node.inputs[1]));
  }

  // A sum of squares counts too, though a row of zeros makes it 0: rounding would do that to a faint row as well.
  void protect_if_positive(TensorId id) {
    if (!is_float(graph_, id) || is_pinned(id) || !graph_.producer(id)) return;
    const bool is_energy =
        is_any<Mean, Sum, Square, SquaredDifference, Mul, Abs, Sqrt, Reshape>(graph_.node(graph_.producer(id)));
    tensors_[id.index()].must_stay_positive |= range(id).min > 0 || (range(id).min == 0 && is_energy);
  }

  // A divisor that is rounded to 0 gives a float node infinity or NaN. So the positive values that lead to it stay in
  // float too, back to the nearest layers.
  void keep_divisors_positive(NodeId id) {
    const Node& node = graph_.node(id);
    const OperatorInfo* info = request_.operators.find(node.operation);
    if (request_.follows_one() || nodes_[id.index()].outputs.empty() || info == nullptr || is_layer(*info)) return;
    if (!nodes_[id.index()].computes || (is_quantized(id) && choice(id).is_explicit)) return;
    if (tensors_[node.outputs[0].index()].must_stay_positive) {
      if (is_quantized(id))
        keep_in_float(id, "its result leads to a division, root or logarithm, and must not become 0");
      for (const TensorId input : node.inputs) protect_if_positive(input);
    }
    const TensorId divisor = divisor_of(node);
    if (!divisor) return;
    if (request_.options.keep_coarse_in_float && !request_.options.strict) avoid_pole(id, divisor);
    if (!is_quantized(id)) protect_if_positive(divisor);
  }

  // Near a pole, as in the normalization of a row of zeros, no one scale suits a node's input, nor its result.
  void avoid_pole(NodeId id, TensorId divisor) {
    if (is_quantized(id) && loses_its_floor(divisor)) keep_in_float(id, "its smallest inputs would be rounded to 0");
    const TensorId result = graph_.node(id).outputs[0];
    if (is_quantized(id) || !spans(result, 64)) return;
    for (const Use use : graph_.consumers(result)) {
      if (is_quantized(use.node) && !choice(use.node).is_explicit && graph_.node(use.node).operation.is<Mul>())
        keep_in_float(use.node, "the smallest of its factors would get fewer than 4 steps");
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
    return !is_output(masked) && nodes_[id.index()].outputs.size() == 1 && all_of(uses, [&](Use use) {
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
};

}  // namespace qgraph::detail
