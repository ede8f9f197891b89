#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/quant/detail/equalizer.hpp"
#include "qgraph/quant/detail/model_quantizer.hpp"
#include "qgraph/quant/quantize.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

QGRAPH_API std::string QuantizeReport::summary() const {
  using Groups = std::map<std::string, std::vector<std::string>>;
  Groups schemes;
  Groups in_float;
  for (const std::vector<NodeReport>& graph : nodes) {
    for (const NodeReport& node : graph) {
      if (node.scheme != nullptr) schemes[std::string{node.scheme->name}].push_back(node.where);
      if (node.stays_float) in_float[node.operation].push_back(node.where);
    }
  }
  const auto listed = [](const Groups& groups) {
    std::string list;
    for (const auto& [name, members] : groups) list += text(list.empty() ? "" : ", ", members.size(), " ", name);
    return list.empty() ? "none" : list;
  };
  return text("quantized nodes: ", listed(schemes), "\nfloat nodes: ", listed(in_float));
}

QGRAPH_API QuantizeReport apply_quantization(Model& model, const Ranges& ranges, const TargetInfo& target,
                                             const SchemeInfo& scheme, const QuantizeOptions& options,
                                             const KernelSet& kernels) {
  return detail::ModelQuantizer{model, ranges, target, scheme, options, kernels}.run(model);
}

namespace detail {

QGRAPH_API void equalize_weights(Model& model, Ranges& ranges, const TargetInfo& target, const SchemeInfo& scheme,
                                 const QuantizeOptions& options, const KernelSet& kernels) {
  const bool per_channel = granularity_for(target, scheme, options) == Granularity::channel;
  // A range that is set by hand is meant for the channels as they are.
  if (per_channel || !options.equalize || ranges.channels.empty() || !options.tensors.empty() ||
      options.formulas == Formulas::one) {
    return;
  }
  require_ranges_of(model, ranges);
  const OperatorSet operators = operators_with(kernels);
  const CallGraph calls{model, operators};
  for (std::size_t graph = 0; graph < model.graphs.size(); ++graph) {
    Equalizer{model, ranges, graph, scheme, operators, calls}.run();
  }
}

QGRAPH_API QuantizeReport equalize_and_quantize(Model& model, const Ranges& ranges, const TargetInfo& target,
                                                const SchemeInfo& scheme, const QuantizeOptions& options,
                                                const KernelSet& kernels) {
  Model equalized = model;
  Ranges equalized_ranges = ranges;
  equalize_weights(equalized, equalized_ranges, target, scheme, options, kernels);
  return ModelQuantizer{equalized, equalized_ranges, target, scheme, options, kernels}.run(model);
}

}  // namespace detail
}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
