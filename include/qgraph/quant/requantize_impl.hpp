#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/ops/unary.hpp"
#include "qgraph/quant/detail/copies.hpp"
#include "qgraph/quant/detail/weight_statistics.hpp"
#include "qgraph/quant/requantize.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Moves one graph to the other 8-bit type.
class GraphRequantizer {
 public:
  GraphRequantizer(Graph& graph, ElementType to, const TargetRules& target, const OperatorSet& operators)
      : graph_{graph},
        to_{to},
        from_{to == ElementType::uint8 ? ElementType::int8 : ElementType::uint8},
        target_{target},
        operators_{operators},
        node_moves_(graph.node_id_limit()) {}

  // Returns how many tensors have moved.
  std::size_t run(Warnings& warnings) {
    for (const NodeId id : graph_.nodes()) classify(id);
    std::size_t moved = 0;
    for (const TensorId id : graph_.tensors()) {
      if (!has_old_type(id) || (graph_.tensor(id).is_constant() && !set_apart(id))) continue;
      shift(graph_.tensor(id));
      ++moved;
    }
    for (const NodeId id : graph_.nodes()) {
      if (node_moves_[id.index()]) restate_fixed_scale(id, warnings);
    }
    return moved;
  }

 private:
  [[nodiscard]] bool has_old_type(TensorId id) const {
    return id && graph_.tensor(id).type == from_ && !graph_.tensor(id).quantization.empty();
  }

  void classify(NodeId id) {
    const Node& node = graph_.node(id);
    const auto moves = [&](TensorId operand) { return has_old_type(operand) && !graph_.tensor(operand).is_constant(); };
    if (!any_of(node.inputs, moves) && !any_of(node.outputs, moves)) {
      return;
    }
    node_moves_[id.index()] = true;
    require(operators_.find(node.operation) != nullptr, graph_.describe(id),
            ": qgraph does not know this operator, nor whether it takes ", to_);
    require(!is_any<Cast, ZerosLike>(node), graph_.describe(id),
            ": it works on stored values and ignores zero points, so its result would change");
  }

  // The int8 weights of float and 16-bit layers stay. Gives those a copy if need be; false if the constant stays.
  bool set_apart(TensorId id) {
    std::vector<Use> staying;
    for (const Use use : graph_.consumers(id)) {
      if (!node_moves_[use.node.index()]) staying.push_back(use);
    }
    if (staying.empty()) return true;
    if (staying.size() == graph_.consumers(id).size()) return false;
    Tensor copy = graph_.tensor(id);
    copy.name += text("/", from_);
    const TensorId kept = graph_.add_tensor(std::move(copy));
    for (const Use use : staying) graph_.set_input(use, kept);
    return true;
  }

  void shift(Tensor& tensor) const {
    require(!tensor.sparsity && tensor.external_buffer == 0 && tensor.compressed_data.empty(), "tensor ",
            quote(tensor.name), " is sparse, compressed or in another file, so its values cannot be moved");
    Quantization& parameters = tensor.quantization;
    if (parameters.zero_points.size() != 1) parameters.zero_points.resize(parameters.scales.size());
    for (std::int64_t& zero_point : parameters.zero_points) {
      require(zero_point >= -128 && zero_point <= 255, "tensor ", quote(tensor.name), " has zero point ", zero_point);
      zero_point += to_ == ElementType::uint8 ? 128 : -128;
    }
    tensor.type = to_;
    if (!tensor.data) return;
    std::vector<std::uint8_t> values = tensor.data->to_vector<std::uint8_t>();
    for (std::uint8_t& value : values) value ^= 0x80U;
    tensor.data = Bytes::own(std::move(values));
  }

  // Runtimes disagree on whether a Softmax counts to 255 or 256. Its result takes the scale that the target computes.
  void restate_fixed_scale(NodeId id, Warnings& warnings) {
    const Node& node = graph_.node(id);
    const OperatorInfo& info = *operators_.find(node.operation);
    if (info.fixed_output == nullptr || node.outputs.size() != 1) return;
    const Tensor& output = graph_.tensor(node.outputs[0]);
    const Quantization old = output.quantization;
    if (output.type != to_ || old.scales.size() != 1) return;
    const float scale = info.fixed_output(to_, target_).scale;
    const float change = std::abs(old.scales[0] / scale - 1);
    if (!(change > 0.003F && change < 0.005F)) return;
    warnings.push_back(text(graph_.describe(id), ": its output's scale is now 1/", std::round(1 / scale),
                            ", as target ", target_.name, " requires"));
    for (std::vector<TensorId> pending{node.outputs[0]}; !pending.empty();) {
      const TensorId next = pending.back();
      pending.pop_back();
      if (graph_.tensor(next).quantization.scales != old.scales) continue;
      graph_.tensor(next).quantization.scales = {scale};
      for (const Use use : graph_.consumers(next)) {
        const Node& user = graph_.node(use.node);
        const OperatorInfo* its = operators_.find(user.operation);
        if (its == nullptr || its->output_scale != OutputScale::same_as_input) continue;
        pending.insert(pending.end(), user.outputs.begin(), user.outputs.end());
      }
    }
  }

  Graph& graph_;
  ElementType to_;
  ElementType from_;
  const TargetRules& target_;
  const OperatorSet& operators_;
  std::vector<bool> node_moves_;
};

// Converters let layers of any scales share one bias of zeros, which ONE refuses. Such a layer gets one of its own.
inline bool rescale_zero_bias(Graph& graph, NodeId id, const OperatorSet& operators) {
  const Node& node = graph.node(id);
  const OperatorInfo& info = *operators.find(node.operation);
  const auto operand = [&](Role::Kind kind) -> const Tensor& { return graph.tensor(input_of(node, info, kind)); };
  Tensor bias = operand(Role::Kind::bias);
  if (!bias.data || !holds_only_zeros(bias.data->span())) return false;
  bias.name = graph.tensor(node.outputs.at(0)).name + "/bias";
  bias.quantization = bias_parameters(operand(Role::Kind::activation).quantization.channel(0),
                                      operand(Role::Kind::weight).quantization);
  graph.set_input({id, position_of(info, Role::Kind::bias)}, graph.add_tensor(std::move(bias)));
  return true;
}

// One cause usually breaks every layer, so a few of the violations are enough.
inline void require_runs(const std::vector<Violation>& violations, const TargetInfo& target, const SchemeInfo& scheme) {
  constexpr std::size_t most_shown = 5;
  std::string lines;
  for (std::size_t at = 0; at < std::min(violations.size(), most_shown); ++at)
    lines += "\n  " + to_string(violations[at]);
  if (violations.size() > most_shown) lines += text("\n  and ", violations.size() - most_shown, " more");
  const auto breaks = [&](std::string_view rule) {
    return any_of(violations, [&](const Violation& one) { return one.rule == rule; });
  };
  require(violations.empty(), "target ", target.rules.name, " could not run the model as ", scheme.activation,
          !scheme.per_channel && breaks("granularity") ? ", for which it takes only one weight scale for each layer"
          : breaks("symmetry")                         ? ", for which it takes only symmetric weights"
                                                       : "",
          ":", lines);
}

}  // namespace detail

QGRAPH_API Warnings requantize(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                               const KernelSet& kernels) {
  const ElementType to = scheme.activation;
  require(bits_of(to) == 8, "requantizing goes to u8 or s8, not to ", scheme.name);
  const OperatorSet operators = operators_with(kernels);
  Model result = model;
  Warnings warnings;
  std::size_t moved = 0;
  bool has_grown = false;
  for (Graph& graph : result.graphs) {
    const std::size_t tensors = graph.tensor_id_limit();
    moved += detail::GraphRequantizer{graph, to, target.rules, operators}.run(warnings);
    has_grown |= graph.tensor_id_limit() != tensors;
  }
  require(moved > 0, "the model computes nothing in quantized ", to == ElementType::uint8 ? "int8" : "uint8");
  std::vector<Violation> violations = verify(result, target, nullptr, kernels);
  bool repaired = false;
  for (const Violation& violation : violations) {
    if (violation.rule != "bias-scale") continue;
    repaired |= detail::rescale_zero_bias(result.graphs[violation.graph], violation.node, operators);
  }
  if (repaired) violations = verify(result, target, nullptr, kernels);
  detail::require_runs(violations, target, scheme);
  if (repaired || has_grown) drop_stale_metadata(result, warnings);
  detail::drop_runtime_version(result);
  model = std::move(result);
  return warnings;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
