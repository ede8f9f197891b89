#pragma once

#include <cstddef>
#include <vector>

#include "qgraph/ir/model.hpp"
#include "qgraph/ops/control.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/rule.hpp"

namespace qgraph::detail {

// Reports the first of scale and zero point in which `operand` differs from `wanted`.
inline void expect_affine(NodeCheck& node, std::string_view rule, const Value& operand, Affine wanted,
                          const TextPiece& reason) {
  const Affine actual = operand.quantization().channel(0);
  if (node.expect(actual.scale == wanted.scale, {rule, &operand, "scale", actual.scale, wanted.scale, reason})) {
    node.expect(actual.zero_point == wanted.zero_point,
                {rule, &operand, "zero point", actual.zero_point, wanted.zero_point, reason});
  }
}

// Runtimes copy stored values into and out of a called graph, so both sides must give them one meaning.
inline void check_calls(const Model& model, const Operation& operation, const std::vector<int>& called,
                        NodeCheck& node) {
  const auto check = [&](const Value& operand, const Tensor& other, int graph) {
    if (!types::quantized.contains(operand.type) && !types::quantized.contains(other.type)) return;
    const std::string reason = text("it is copied to or from ", quote(other.name), " of subgraph ", graph);
    if (node.expect(operand.type == other.type, {"call", &operand, "type", operand.type, other.type, reason}) &&
        operand.is_quantized() && !other.quantization.empty()) {
      expect_affine(node, "call", operand, other.quantization.channel(0), reason);
    }
  };
  for (std::size_t call = 0; call < called.size(); ++call) {
    const Graph& graph = model.graphs[model.index_of(called[call])];
    // The graph takes the node's last inputs: If keeps the first for itself.
    for (int at = node.input_count() - static_cast<int>(graph.inputs.size()); const TensorId id : graph.inputs) {
      if (node.has_input(at)) check(node.input(at), graph.tensor(id), called[call]);
      ++at;
    }
    const bool loops = operation.is<While>();
    if ((loops && call == 0) || std::cmp_not_equal(graph.outputs.size(), node.output_count())) continue;
    for (int at = 0; const TensorId id : graph.outputs) {
      check(node.output(at), graph.tensor(id), called[call]);
      if (loops && node.has_input(at)) check(node.input(at), graph.tensor(id), called[call]);
      ++at;
    }
  }
}

}  // namespace qgraph::detail
