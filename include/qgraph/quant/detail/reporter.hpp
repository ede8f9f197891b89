#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/findings.hpp"
#include "qgraph/quant/detail/plan.hpp"
#include "qgraph/quant/quantize_report.hpp"

namespace qgraph::detail {

// Gathers a QuantizeReport from the plans of a model's graphs.
class Reporter {
 public:
  Reporter(const Model& source, Warnings warnings) : source_{source}, report_{.warnings = std::move(warnings)} {
    for (const Graph& graph : source.graphs) report_.nodes.emplace_back(graph.node_id_limit());
  }

  // Nodes that are missing from `result` were dead.
  void add(const Request& request, const Plan& plan, const Graph& result) {
    const Graph& graph = source_.graphs[request.index];
    for (const NodeId id : graph.nodes()) {
      if (!result.contains(id) || is_marker(graph, graph.node(id))) continue;
      NodeReport& node = start(request, id);
      node.stays_float = plan.stays_float(id);
      node.obstacle = plan.obstacle(id);
      if (!node.obstacle.empty()) findings_.add("kept in float, because " + node.obstacle, node.where);
      if (!plan.is_quantized(id)) continue;
      node.scheme = plan.choice(id).scheme;
      check_resolution(request, plan, id);
    }
    for (const TensorId id : graph.tensors()) check_range(request, plan, id);
    for (const bool is_input : {true, false}) {
      for (const TensorId id : is_input ? graph.inputs : graph.outputs) {
        if (request.port_type(is_input) == ElementType::float32 || graph.tensor(id).type != ElementType::float32 ||
            !plan.port_encoding(id, is_input).is_float()) {
          continue;
        }
        add(request, id,
            "this input or output stays float32, because it is constant, becomes an index or holds a mask");
      }
    }
  }

  void add_unreached(const Request& request) {
    const Graph& graph = source_.graphs[request.index];
    for (const NodeId id : graph.nodes()) {
      NodeReport& node = start(request, id);
      node.stays_float = any_float(graph, graph.node(id).outputs);
      if (node.stays_float && request.choices[id.index()].scheme != nullptr) node.obstacle = unmeasured;
    }
    if (graph.node_count() == 0) return;
    findings_.add("left as it is, because calibration saw no floats there", text("subgraph ", request.index));
  }

  void add(const Request& request, NodeId id, const std::string& finding) {
    findings_.add(finding, describe(source_, request.index, id));
  }

  void mark_given_weights(const Request& request, NodeId id) {
    report_.nodes[request.index][id.index()].has_given_weights = true;
  }

  QuantizeReport report() {
    append(report_.warnings, findings_.lines());
    return std::move(report_);
  }

 private:
  NodeReport& start(const Request& request, NodeId id) {
    NodeReport& node = report_.nodes[request.index][id.index()];
    node.operation = source_.graphs[request.index].node(id).operation.name;
    node.where = describe(source_, request.index, id);
    return node;
  }

  void add(const Request& request, TensorId id, const std::string& finding) {
    const std::string prefix = request.index == 0 ? "" : text("subgraph ", request.index, ", ");
    findings_.add(finding, prefix + "tensor " + quote(source_.graphs[request.index].tensor(id).name));
  }

  // As when scores from 0 to 1 are joined with the coordinates of boxes.
  void check_resolution(const Request& request, const Plan& plan, NodeId id) {
    const Graph& graph = source_.graphs[request.index];
    if (plan.inputs(id).size() < 2 || !plan.shares_parameters(id)) return;
    for (const TensorId input : plan.inputs(id)) {
      const float width = plan.range(input).max - plan.range(input).min;
      if (plan.is_constant(input) || width <= 0 || width >= 4 * plan.encoding(plan.outputs(id)[0]).affine.scale)
        continue;
      add(request, input,
          text("fewer than 4 steps are left for it beside the other inputs of ", graph.describe(id),
               "; give that node and the outputs after it 16 bits, or keep them in float"));
    }
  }

  void check_range(const Request& request, const Plan& plan, TensorId id) {
    const Graph& graph = source_.graphs[request.index];
    const Interval range = request.ranges[id.index()];
    const NodeId writer = graph.producer(id);
    const std::span<const Use> uses = graph.consumers(id);
    const bool is_read = any_of(uses, [&](Use use) { return plan.is_quantized(use.node); });
    if (plan.is_pinned(id)) {
      if (!is_read && !plan.is_quantized(writer) && !plan.is_output(id))
        add(request, id, "its range is set, and it stays in float");
      return;
    }
    const bool own_range =
        plan.is_quantized(writer) ? !plan.shares_parameters(writer) : !plan.is_constant(id) && is_read;
    if (own_range && range.min == range.max) {
      add(request, id, text("every sample gave only ", range.min + 0.0F, ", so other values may be clipped"));
    }
  }

  const Model& source_;
  QuantizeReport report_;
  Findings findings_;
};

}  // namespace qgraph::detail
