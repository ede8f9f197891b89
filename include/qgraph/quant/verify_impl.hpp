#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/quant/detail/call_verifier.hpp"
#include "qgraph/quant/detail/findings.hpp"
#include "qgraph/quant/detail/node_verifier.hpp"
#include "qgraph/quant/verify.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

inline Model model_of_node(const Graph& graph, Node node) {
  Model model;
  Graph& alone = model.graphs.emplace_back();
  for (std::vector<TensorId>* ids : {&node.inputs, &node.outputs, &node.intermediates}) {
    for (TensorId& id : *ids) {
      if (id) id = alone.add_tensor(graph.tensor(id));
    }
  }
  for (const TensorId id : node.inputs) {
    if (id && !alone.tensor(id).is_constant() && !alone.tensor(id).is_variable) alone.inputs.push_back(id);
  }
  alone.outputs = node.outputs;
  alone.add_node(std::move(node));
  return model;
}

// Kernels know the limits of their arithmetic. Throws what preparing this node alone throws.
inline void try_kernel(const Graph& graph, const Node& node, const TargetRules& target, const KernelSet& kernels) {
  const OperatorInfo* info = kernels.operators().find(node.operation);
  if (info == nullptr || info->has_effects || info->subgraphs != nullptr) return;
  if (kernels.find(*info, info->key_type(graph, node)) == nullptr) return;
  const Model model = model_of_node(graph, node);
  try {
    const BasicInterpreter prepared{model, kernels, {.target = target, .kernels = Kernels::reference}};
  } catch (const Error& error) {
    const std::string message = error.what();
    const std::string prefix = model.main().describe(NodeId{0}) + ": ";
    const std::size_t at = message.find(prefix);
    fail(at == std::string::npos ? message : message.substr(at + prefix.size()));
  }
}

// Why the verifier cannot vouch for a node; empty if it can.
inline std::string why_unchecked(const Graph& graph, const Node& node, const TargetRules& target,
                                 const OperatorSet& operators) {
  const OperatorInfo* info = operators.find(node.operation);
  if (info == nullptr) return "qgraph has no rules for this operator";
  const ElementType type = info->key_type(graph, node);
  if (!lists_all_operators(target) && !types::quantized.contains(type) &&
      !info->support.on(target.runtime).contains(expanded_type(type))) {
    return text("the interpreter of ", target.name, " has no ", info->name, " for ", type,
                "; check that your back end does");
  }
  for (const TensorId id : node.inputs) {
    if (id && graph.tensor(id).quantization.details) {
      return text("qgraph has no rules for the kind of quantization that ", quote(graph.tensor(id).name), " has");
    }
  }
  if (types::quantized.contains(type) && position_of(*info, Role::Kind::state) >= 0) {
    return text("qgraph has no rules for how the scales of an integer ", info->name, " relate");
  }
  return {};
}

class ModelVerifier {
 public:
  ModelVerifier(const Model& model, const TargetInfo& target, const SchemeInfo* scheme, const KernelSet& kernels)
      : model_{model}, target_{target}, scheme_{scheme}, kernels_{kernels}, operators_{operators_with(kernels)} {}

  VerifyReport run() {
    const CallGraph calls{model_, operators_};
    for (std::size_t index = 0; index < model_.graphs.size(); ++index) check_graph(index, calls.is_called(index));
    for (const Signature& signature : model_.signatures) check_signature(signature);
    if (scheme_ != nullptr && !uses_scheme_ && report_.violations.empty()) {
      report_.violations.push_back({.where = "the model",
                                    .problem = text("no node is quantized with ", scheme_->name),
                                    .rule = "scheme",
                                    .property = "scheme",
                                    .expected = std::string{scheme_->name},
                                    .actual = "float"});
    }
    return std::move(report_);
  }

 private:
  void check_graph(std::size_t index, bool is_called) {
    const Graph& declared = model_.graphs[index];
    Graph inferred = declared;
    inferred.outputs.clear();  // Inference would leave them as declared.
    ShapeInference shapes{inferred, operators_, is_called};
    for (const NodeId id : declared.nodes()) {
      const Node& node = declared.node(id);
      std::vector<Violation> found;
      std::string unchecked = why_unchecked(declared, node, target_.rules, operators_);
      const char* stage = "operands";
      try {
        const NodeValues values{declared, node};
        NodeCheck check{values.operands(), found};
        apply_rules(node, check, unchecked);
        shapes.infer(id);
        for (int at = 0; found.empty() && at < check.output_count(); ++at) {
          const Value& output = check.output(at);
          const ElementType type = inferred.tensor(node.outputs[static_cast<std::size_t>(at)]).type;
          check.expect(output.type == type, {"activation-type", &output, "type", output.type, type});
        }
        stage = "kernel";
        if (found.empty() && suits_a_trial(declared, node, shapes)) try_kernel(inferred, node, target_.rules, kernels_);
      } catch (const Error& error) {
        if (found.empty()) found.push_back({.problem = error.what(), .rule = stage});
      }
      // What one node gets wrong must not be blamed on those that read its outputs.
      for (const TensorId output : node.outputs) inferred.tensor(output).type = declared.tensor(output).type;
      if (found.empty() && !unchecked.empty()) {
        report_.unchecked.push_back({index, id, describe(model_, index, id), std::move(unchecked)});
      }
      for (Violation& violation : found) {
        violation.graph = index;
        violation.node = id;
        violation.where = describe(model_, index, id);
        report_.violations.push_back(std::move(violation));
      }
    }
  }

  void apply_rules(const Node& node, NodeCheck& check, std::string& unchecked) {
    const OperatorInfo* info = operators_.find(node.operation);
    if (info == nullptr) return count("other");
    info->check(node);
    const NodeKind kind = NodeVerifier{*info, node.operation, check, target_}.run();
    count(kind.name);
    if (kind.lacks_scheme && unchecked.empty()) {
      unchecked = text(target_.rules.name, " has no scheme with ", check.input(info->key_operand).type, " activations");
    }
    if (info->subgraphs != nullptr) check_calls(model_, node.operation, info->subgraphs(node.operation), check);
    if (scheme_ == nullptr || kind.scheme == nullptr) return;
    const bool matches = kind.scheme == scheme_ || (!is_layer(*info) && kind.scheme->activation == scheme_->activation);
    uses_scheme_ |= check.expect(matches, {"scheme", nullptr, "scheme", kind.name, scheme_->name});
  }

  static bool suits_a_trial(const Graph& graph, const Node& node, const ShapeInference& shapes) {
    const auto is_integer = [&](TensorId id) {
      return id && types::quantized.contains(expanded_type(graph.tensor(id).type));
    };
    const auto is_opaque = [&](TensorId id) { return id && graph.tensor(id).quantization.details; };
    return all_of(node.outputs, [&](TensorId id) { return shapes.is_known(id); }) && !any_of(node.inputs, is_opaque) &&
           (any_of(node.inputs, is_integer) || any_of(node.outputs, is_integer));
  }

  void count(std::string_view scheme) {
    for (VerifyReport::Count& entry : report_.schemes) {
      if (entry.scheme != scheme) continue;
      ++entry.nodes;
      return;
    }
    report_.schemes.push_back({std::string{scheme}, 1});
  }

  void check_signature(const Signature& signature) {
    const std::size_t index = model_.index_of(signature.graph);
    const auto check = [&](const char* kind, const std::vector<Signature::Port>& ports,
                           const std::vector<TensorId>& tensors) {
      std::vector<bool> is_port(model_.graphs[index].tensor_id_limit());
      for (const TensorId id : tensors) is_port.at(id.index()) = true;
      for (const Signature::Port& port : ports) {
        if (port.tensor.index() < is_port.size() && is_port[port.tensor.index()]) continue;
        report_.violations.push_back({.graph = index,
                                      .where = "signature " + quote(signature.key),
                                      .problem = text(kind, " ", quote(port.name), " refers to tensor ",
                                                      port.tensor.index(), ", which is no ", kind, " of its graph"),
                                      .rule = "signature",
                                      .operand = text(kind, " ", port.name),
                                      .property = "tensor",
                                      .expected = text("an ", kind, " of its graph"),
                                      .actual = text(port.tensor.index())});
      }
    };
    check("input", signature.inputs, model_.graphs[index].inputs);
    check("output", signature.outputs, model_.graphs[index].outputs);
  }

  const Model& model_;
  const TargetInfo& target_;
  const SchemeInfo* scheme_;
  const KernelSet& kernels_;
  OperatorSet operators_;
  VerifyReport report_;
  bool uses_scheme_ = false;
};

}  // namespace detail

QGRAPH_API VerifyReport verify_report(const Model& model, const TargetInfo& target, const SchemeInfo* scheme,
                                      const KernelSet& kernels) {
  return detail::ModelVerifier{model, target, scheme, kernels}.run();
}

QGRAPH_API std::vector<Violation> verify(const Model& model, const TargetInfo& target, const SchemeInfo* scheme,
                                         const KernelSet& kernels) {
  return verify_report(model, target, scheme, kernels).violations;
}

QGRAPH_API Warnings unverified_nodes(const Model& model, const TargetRules& target, const OperatorSet& operators) {
  detail::Findings findings;
  for (std::size_t index = 0; index < model.graphs.size(); ++index) {
    const Graph& graph = model.graphs[index];
    for (const NodeId id : graph.nodes()) {
      const std::string reason = detail::why_unchecked(graph, graph.node(id), target, operators);
      if (!reason.empty()) findings.add("not verified, because " + reason, detail::describe(model, index, id));
    }
  }
  return findings.lines();
}

QGRAPH_API void require_none(const std::vector<Violation>& violations, const TargetRules& target) {
  std::string lines;
  for (const Violation& violation : violations) lines += "\n  " + to_string(violation);
  require(violations.empty(), "target ", target.name, " would refuse or misread the model:", lines);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
