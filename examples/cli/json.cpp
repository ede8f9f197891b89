#include <nlohmann/json.hpp>

#include "compare_text.hpp"
#include "console.hpp"
#include "reports.hpp"

namespace qgraph::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_document(const Json& document) {
  constexpr bool only_ascii = true;
  print_raw(document.dump(2, ' ', only_ascii, Json::error_handler_t::replace) + '\n');
}

template <class T>
Json list_of(const std::vector<T>& items, Json (*convert)(const T&)) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

Json port_json(const Summary::Port& port) {
  return {{"name", port.name},
          {"type", to_string(port.type)},
          {"shape", std::vector<int>(port.shape.begin(), port.shape.end())},
          {"scales", port.quantization.scales},
          {"zero_points", port.quantization.zero_points}};
}

Json signature_json(const Summary::Interface& signature) {
  return {{"key", signature.name},
          {"inputs", list_of(signature.inputs, port_json)},
          {"outputs", list_of(signature.outputs, port_json)}};
}

Json operator_json(const Summary::OperatorUse& use) {
  return {{"name", use.name}, {"custom", use.is_custom}, {"nodes", use.nodes}, {"multiply_adds", use.multiply_adds}};
}

Json layer_json(const BenchReport& report, const LayerTime& layer) {
  const std::optional<double> share = report.share_of_peak(layer);
  return {{"node", layer.node},
          {"operator", layer.operation},
          {"name", layer.name},
          {"kernel", layer.kernel},
          {"min_ms", layer.seconds * 1e3},
          {"multiply_adds", layer.multiply_adds},
          {"share_of_peak", share ? Json(*share) : Json()}};
}

Json node_json(NodeId node) { return node ? Json(node.index()) : Json(); }

Json violation_json(const Violation& violation) {
  const auto or_null = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  return {{"subgraph", violation.graph},
          {"node", node_json(violation.node)},
          {"where", violation.where},
          {"rule", violation.rule},
          {"operand", or_null(violation.operand)},
          {"tensor", or_null(violation.tensor)},
          {"property", or_null(violation.property)},
          {"expected", or_null(violation.expected)},
          {"actual", or_null(violation.actual)},
          {"message", violation.problem}};
}

Json unchecked_json(const UncheckedNode& node) {
  return {{"subgraph", node.graph}, {"node", node_json(node.node)}, {"where", node.where}, {"reason", node.reason}};
}

// JSON has no infinity.
double sqnr_json(double sqnr) { return std::clamp(sqnr, -999.0, 999.0); }

Json share_json(std::optional<double> share) { return share ? Json(*share) : Json(); }

Json compared_output_json(const OutputComparison& output) {
  return {{"name", output.name},
          {"sqnr_db", output.is_real ? Json(sqnr_json(output.sqnr)) : Json()},
          {"max_error", output.max_error},
          {"top1_agreement", share_json(output.agreement)},
          {"reference_accuracy", share_json(output.reference_accuracy)},
          {"accuracy", share_json(output.accuracy)}};
}

Json compared_layer_json(const LayerComparison& layer) {
  return {{"node", node_json(layer.node)},
          {"name", layer.name},
          {"operator", layer.operation},
          {"type", to_string(layer.type)},
          {"sources", layer.sources},
          {"matched_by", name_of(layer.matched_by)},
          {"rescaled", layer.rescaled},
          {"own_sqnr_db", sqnr_json(layer.own_sqnr)},
          {"accumulated_sqnr_db", sqnr_json(layer.accumulated_sqnr)},
          {"clipped", share_json(layer.clipped)},
          {"range_used", share_json(layer.range_used)},
          {"cause", name_of(layer.cause)}};
}

}  // namespace

void print_json(const Comparison& comparison) {
  print_document({{"samples", comparison.samples},
                  {"outputs", list_of(comparison.outputs, compared_output_json)},
                  {"layers", list_of(comparison.layers, compared_layer_json)},
                  {"warnings", comparison.warnings}});
}

void print_json(const VerifyReport& report, std::string_view target, bool passed) {
  Json schemes = Json::object();
  for (const auto& [scheme, nodes] : report.schemes) schemes[scheme] = nodes;
  print_document({{"target", target},
                  {"passed", passed},
                  {"nodes", schemes},
                  {"violations", list_of(report.violations, violation_json)},
                  {"unchecked", list_of(report.unchecked, unchecked_json)}});
}

void print_json(const InfoReport& report) {
  const Summary& model = report.model;
  print_document({{"format", report.format},
                  {"description", model.description},
                  {"inputs", list_of(model.main.inputs, port_json)},
                  {"outputs", list_of(model.main.outputs, port_json)},
                  {"signatures", list_of(model.signatures, signature_json)},
                  {"operators", list_of(model.operators, operator_json)},
                  {"metadata", model.metadata},
                  {"subgraphs", model.subgraphs},
                  {"nodes", model.nodes},
                  {"tensors", model.tensors},
                  {"file_bytes", report.file_bytes},
                  {"constant_bytes", model.constant_bytes},
                  {"multiply_adds", model.multiply_adds},
                  {"arena_bytes", model.arena_bytes ? Json(*model.arena_bytes) : Json()},
                  {"cannot_run", model.arena_bytes ? Json() : Json(model.cannot_run)}});
}

void print_json(const BenchReport& report) {
  Json document{{"min_ms", report.times.min_seconds * 1e3},
                {"median_ms", report.times.median_seconds * 1e3},
                {"read_ms", report.read_seconds * 1e3},
                {"prepare_ms", report.prepare_seconds * 1e3},
                {"arena_bytes", report.arena_bytes},
                {"runs", report.times.runs},
                {"kernels", report.kernels},
                {"threads", report.threads}};
  for (const LayerTime& layer : report.layers) document["layers"].push_back(layer_json(report, layer));
  print_document(document);
}

}  // namespace qgraph::cli
