#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/passes/shared_buffers.hpp"
#include "qgraph/quant/calibrate.hpp"
#include "qgraph/quant/detail/choices.hpp"
#include "qgraph/quant/detail/embeddings.hpp"
#include "qgraph/quant/detail/graph_quantizer.hpp"
#include "qgraph/quant/detail/reporter.hpp"
#include "qgraph/quant/verify.hpp"

namespace qgraph::detail {

inline void require_ranges_of(const Model& model, const Ranges& ranges) {
  const auto fits = [&](const auto& graphs) {
    return std::equal(model.graphs.begin(), model.graphs.end(), graphs.begin(), graphs.end(),
                      [](const Graph& graph, const auto& of) { return graph.tensor_id_limit() == of.size(); });
  };
  require(fits(ranges.graphs) && (ranges.channels.empty() || fits(ranges.channels)),
          "the ranges are not those of this model: calibrate it after optimizing it");
}

// The ranges that ONE's record-minmax, and old converters, write into a float model.
inline std::vector<Interval> recorded_ranges(const Graph& graph) {
  std::vector<Interval> ranges(graph.tensor_id_limit());
  for (const TensorId id : graph.tensors()) {
    const Quantization& recorded = graph.tensor(id).quantization;
    if (recorded.min.size() == 1 && recorded.max.size() == 1 && recorded.min[0] <= recorded.max[0]) {
      ranges[id.index()] = {recorded.min[0], recorded.max[0]};
    }
  }
  return ranges;
}

// Turns the options into a Request for each graph, and carries those out.
class ModelQuantizer {
 public:
  ModelQuantizer(const Model& model, const Ranges& ranges, const TargetInfo& target, const SchemeInfo& scheme,
                 const QuantizeOptions& options, const KernelSet& kernels)
      : source_{model},
        target_{target},
        scheme_{scheme},
        options_{options},
        kernels_{kernels},
        operators_{operators_with(kernels)},
        calls_{model, operators_},
        has_samples_{!ranges.graphs.empty()} {
    granularity_for(target, scheme, options);
    require_port_types();
    require_float_model(model);
    has_samples_ ? require_ranges_of(model, ranges) : require_sound_nodes();
    for (std::size_t index = 0; index < source_.graphs.size(); ++index) {
      Graph& graph = source_.graphs[index];
      Request& request =
          requests_.emplace_back(Request{target, scheme, operators_, options, index, calls_.is_called(index),
                                         has_samples_ ? ranges.graphs[index] : recorded_ranges(graph)});
      if (has_samples_ && !ranges.channels.empty()) request.channels = ranges.channels[index];
      unpack_embeddings(graph, scheme.activation);
      add_lstm_intermediates(graph, request);
      request.ranges.resize(graph.tensor_id_limit());
      if (!is_reached(request)) continue;
      adopt_learned_ranges(graph, request);
      if (!request.is_called) MaskTamer{graph, request}.run();
    }
    const LayerChoices choices{source_, target, scheme, options, operators_, warnings_};
    for (Request& request : requests_) {
      request.choices = choices.of(request.index);
      request.excluded.resize(request.choices.size());
    }
    pin_by_hand();
  }

  // Some rules depend on the scales, so they show only in the result. Nodes that break one go back to float.
  QuantizeReport run(Model& result) {
    for (;;) {
      Model model = source_;
      Reporter reporter{source_, warnings_};
      bool is_complete = true;
      for (Request& request : requests_) is_complete &= quantize_graph(model, request, reporter);
      if (!is_complete) continue;
      QuantizeReport report = reporter.report();
      check_float_nodes(report);
      if (!passes_verifier(model, report)) continue;
      append(report.warnings, unverified_nodes(model, target_.rules, operators_));
      const auto is_quantized = [&](bool is_input) { return requests_[0].port_type(is_input) != ElementType::float32; };
      separate_shared_buffers(model, target_.rules);
      update_metadata(model, is_quantized(true) || is_quantized(false), report.warnings);
      keep_scalar_inputs(result, model);
      result = std::move(model);
      return report;
    }
  }

 private:
  static bool is_reached(const Request& request) {
    return request.index == 0 || any_of(request.ranges, [](Interval range) { return !range.empty(); });
  }

  // Calibration would have found such faults.
  void require_sound_nodes() const {
    Model checked = source_;
    run_passes(checked, {}, {.target = target_.rules, .operators = operators_, .kernels = &kernels_});
  }

  void require_port_types() const {
    for (const std::optional<ElementType> type : {options_.input_type, options_.output_type}) {
      std::string known = "float32";
      bool is_known = !type || *type == ElementType::float32;
      for (const SchemeInfo& scheme : target_.schemes) {
        known += text(", ", scheme.activation);
        is_known = is_known || scheme.activation == *type;
      }
      require(is_known, "inputs and outputs cannot be ", type.value_or(ElementType::float32), " on target ",
              target_.rules.name, "; they can be ", known);
    }
  }

  void pin_by_hand() {
    ByName uses;
    std::vector<const TensorOptions*> copies;
    for (const TensorOptions& tensor : options_.tensors) {
      const auto [graph, id] = find_float_tensor(tensor.name);
      require(++uses[tensor.name] == 1, "tensor ", quote(tensor.name), " is set twice");
      require_valid(tensor);
      if (tensor.range) {
        requests_[graph].pins[id] = {*tensor.range};
      } else if (tensor.parameters) {
        requests_[graph].pins[id] = {
            representable(*tensor.parameters, scheme_.activation, scheme_.symmetric_activations), tensor.parameters};
      } else {
        copies.push_back(&tensor);
      }
    }
    while (!copies.empty()) copy_parameters(copies);
  }

  // Carries out, and removes, those of `copies` whose original is not itself waiting for its parameters.
  void copy_parameters(std::vector<const TensorOptions*>& copies) {
    ByName waiting;
    for (const TensorOptions* copy : copies) ++waiting[copy->name];
    std::vector<Plan> plans;
    plans.reserve(requests_.size());
    for (const Request& request : requests_) plans.emplace_back(source_.graphs[request.index], request);
    const std::size_t done = std::erase_if(copies, [&](const TensorOptions* copy) {
      if (waiting.contains(copy->like)) return false;
      const auto [from_graph, from] = find_float_tensor(copy->like);
      const auto [to_graph, to] = find_float_tensor(copy->name);
      const Encoding encoding = plans[from_graph].encoding(from);
      require(!encoding.is_float(), "tensor ", quote(copy->like), " has no scale to copy");
      const Pin same{plans[from_graph].range(from), encoding.affine, encoding.type};
      requests_[to_graph].pins[to] = same;
      if (!plans[from_graph].is_constant(from)) requests_[from_graph].pins.emplace(from, same);
      return true;
    });
    if (done == 0) fail("tensor ", quote(copies[0]->name), " is part of a circle of tensors that copy each other");
  }

  [[nodiscard]] std::pair<std::size_t, TensorId> find_float_tensor(const std::string& name) const {
    const auto [index, id] = find_tensor(source_, name);
    const Graph& graph = source_.graphs[index];
    require(graph.tensor(id).type == ElementType::float32, "tensor ", quote(name), " is ", graph.tensor(id).type,
            ", and only float32 is quantized");
    for (const Use use : graph.consumers(id)) {
      const OperatorInfo* info = operators_.find(graph.node(use.node).operation);
      require(info == nullptr || info->role(use.position).kind != Role::Kind::bias, "tensor ", quote(name),
              " is a bias, whose scale is that of its layer's input times that of the weights");
    }
    return {index, id};
  }

  // Only the branches of an If may round their results. Returns false if it finds that out too late for a graph.
  bool mark_exact_callees(const Request& request, const Plan& plan) {
    const Graph& graph = source_.graphs[request.index];
    bool in_time = true;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      const OperatorInfo* info = operators_.find(node.operation);
      if (info == nullptr || info->subgraphs == nullptr) continue;
      const auto must_be_exact = [&](TensorId output) { return plan.must_be_exact(output); };
      if (node.operation.is<If>() && !any_of(node.outputs, must_be_exact)) continue;
      for (const int callee : info->subgraphs(node.operation)) {
        Request& called = requests_[source_.index_of(callee)];
        in_time &= std::exchange(called.keeps_results_exact, true) || called.index > request.index;
      }
    }
    return in_time;
  }

  // Returns false if it found nodes that must stay in float after all.
  bool quantize_graph(Model& model, Request& request, Reporter& reporter) {
    if (!is_reached(request)) {
      reporter.add_unreached(request);
      return true;
    }
    const Graph& source = source_.graphs[request.index];
    const Plan plan{source, request};
    if (!mark_exact_callees(request, plan)) return false;
    GraphQuantizer quantizer{source, model.graphs[request.index], plan, request};
    quantizer.run();
    quantizer.copies().replace_originals(model, request.index, calls_);
    reporter.add(request, plan, model.graphs[request.index]);
    for (const NodeId id : quantizer.given_layers()) reporter.mark_given_weights(request, id);
    const std::string loss = " many of its channels; a scheme and target with a scale for each channel avoid that";
    for (const NodeId id : quantizer.coarse_layers()) {
      if (options_.keep_coarse_in_float) {
        request.exclude(id, "one scale for its weights would lose" + loss);
      } else {
        reporter.add(request, id, "one scale for its weights loses" + loss);
      }
    }
    return !options_.keep_coarse_in_float || quantizer.coarse_layers().empty();
  }

  void check_float_nodes(QuantizeReport& report) const {
    bool any_quantized = false;
    std::string in_float;
    for (const std::vector<NodeReport>& nodes : report.nodes) {
      for (const NodeReport& node : nodes) {
        require(has_samples_ || node.obstacle != unmeasured, "quantizing needs samples, because the ranges around ",
                node.where, " are not all learned, recorded or set");
        any_quantized |= node.scheme != nullptr;
        if (!node.obstacle.empty()) in_float += text("\n  ", node.where, ": ", node.obstacle);
      }
    }
    require(!options_.strict || in_float.empty(),
            "strict quantization allows no node in float, and these would be:", in_float);
    if (any_quantized) return;
    std::string message = text("no node can be quantized with ", scheme_.name, " for target ", target_.rules.name);
    // A loop stays in float by design, and its caller may still want the interface.
    const auto is_exact = [](const Request& request) { return request.keeps_results_exact; };
    if (any_of(requests_, is_exact)) return report.warnings.push_back(message);
    for (const std::string& line : report.warnings) message += "\n  " + line;
    fail(message);
  }

  // Excludes the quantized nodes that break a rule. Throws if only others do.
  bool passes_verifier(const Model& model, const QuantizeReport& report) {
    std::vector<Violation> violations = verify(model, target_, nullptr, kernels_);
    bool can_improve = false;
    for (Violation& violation : violations) {
      if (!source_.graphs[violation.graph].contains(violation.node)) continue;
      // The user knows a node by the name that it has in the float model.
      violation.where = describe(source_, violation.graph, violation.node);
      if (report.nodes[violation.graph][violation.node.index()].scheme == nullptr) continue;
      requests_[violation.graph].exclude(violation.node, "quantized, " + violation.problem);
      can_improve = true;
    }
    if (!can_improve) require_none(violations, target_.rules);
    return !can_improve;
  }

  Model source_;  // With embeddings unpacked, learned ranges adopted and masks tamed.
  const TargetInfo& target_;
  const SchemeInfo& scheme_;
  const QuantizeOptions& options_;
  const KernelSet& kernels_;
  OperatorSet operators_;
  CallGraph calls_;
  bool has_samples_;
  std::vector<Request> requests_;
  Warnings warnings_;
};

}  // namespace qgraph::detail
