#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "qgraph/quant/compare.hpp"
#include "qgraph/quant/detail/compare/twin_team.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail::comparing {

inline std::size_t find_labelled_output(const Graph& graph, const CompareOptions& options, std::size_t samples) {
  const Array& labels = *options.labels;
  require(is_real(labels.type), "the labels are ", labels.type, ", not numbers");
  require(labels.shape.rank() > 0 && std::cmp_equal(labels.shape[0], samples), "the labels are ", labels.shape,
          ", and there are ", samples, " samples");
  if (options.labelled_output) {
    require(*options.labelled_output < graph.outputs.size(), "there is no output ", *options.labelled_output,
            " for the labels: the models have ", graph.outputs.size());
    return *options.labelled_output;
  }
  for (std::size_t at = 0; at < graph.outputs.size(); ++at) {
    const Shape& shape = graph.tensor(graph.outputs[at]).shape;
    const std::int64_t count = labels.shape.elements(1);
    if (count == shape.elements() || count == shape.elements(0, shape.rank() - 1)) return at;
  }
  require(!graph.outputs.empty(), "the models have no output for the labels");
  return 0;
}

inline ErrorCause cause_of(const LayerPair& pair, const LayerComparison& layer, const ErrorSums& own,
                           bool input_is_clipped) {
  if (layer.own_sqnr > 100) return ErrorCause::none;
  if (2 * own.storage_noise() < own.noise) {
    if (pair.has_weights)
      return layer.accumulated_sqnr > layer.own_sqnr + 3 ? ErrorCause::correction : ErrorCause::weights;
    return input_is_clipped ? ErrorCause::clipped_input : ErrorCause::arithmetic;
  }
  if (own.clipping_noise > own.rounding_noise) return ErrorCause::clipping;
  return layer.range_used < 0.25 ? ErrorCause::unused_range : ErrorCause::rounding;
}

inline void report_layers(const Twins& twins, const TwinSums& sums, Comparison& result) {
  const Graph& reference = twins.reference.main();
  std::vector<bool> was_spared(reference.tensor_id_limit());
  std::vector<bool> is_compared(twins.model.main().node_id_limit());
  for (std::size_t at = 0; at < twins.pairs.size(); ++at) {
    const LayerPair& pair = twins.pairs[at];
    const ErrorSums& own = sums.own[at];
    if (pair.layer.node) is_compared[pair.layer.node.index()] = true;
    if (own.count == 0) continue;
    LayerComparison& layer = result.layers.emplace_back(pair.layer);
    layer.own_sqnr = sqnr_of(own.signal, own.noise);
    layer.accumulated_sqnr = sqnr_of(sums.accumulated[at].signal, sums.accumulated[at].noise);
    if (layer.type != ElementType::float32) {
      layer.clipped = own.clipped / own.count;
      layer.range_used = (own.highest - own.lowest + 1) / std::exp2(bits_of(layer.type));
    }
    const NodeId writer = reference.producer(pair.reference);
    const TensorId input = writer ? input_at(reference.node(writer), 0) : TensorId{};
    layer.cause = cause_of(pair, layer, own, input && was_spared[input.index()]);
    if (pair.saturates && own.clipped > 0) was_spared[pair.reference.index()] = true;
  }
  const GraphFacts facts{twins.model};
  std::size_t unmatched = 0;
  for (const NodeId id : facts.order) {
    const Node& node = facts.graph.node(id);
    if (is_compared[id.index()] || node.outputs.empty() || only_converts(node.operation)) continue;
    unmatched += facts.is_live[node.outputs[0].index()] && holds_reals(facts.graph.tensor(node.outputs[0]));
  }
  if (unmatched == 0) return;
  result.warnings.push_back(text(unmatched, unmatched == 1 ? " node has" : " nodes have",
                                 " no counterpart in the reference; the next layer that has one takes the error"));
}

inline void report_outputs(const Twins& twins, const TwinSums& sums, Comparison& result) {
  for (std::size_t at = 0; at < sums.outputs.size(); ++at) {
    const OutputSums& output = sums.outputs[at];
    const Tensor& tensor = twins.reference.main().tensor(twins.reference.main().outputs[at]);
    const Tensor& other = twins.model.main().tensor(twins.model.main().outputs[twins.outputs[at]]);
    const std::string name = "output " + quote(tensor.name);
    if (!is_real(tensor.type)) {
      result.warnings.push_back(text(name, " holds ", tensor.type, ", which is not compared"));
      continue;
    }
    require(output.misfits < static_cast<double>(result.samples), name, " is ", tensor.type, " ", tensor.shape,
            " in the reference, and ", other.type, " ", other.shape, " in the compared model");
    if (output.misfits > 0) {
      result.warnings.push_back(
          text(name, " differs in size for ", std::int64_t(output.misfits), " samples, which are left out"));
    }
    if (output.left_out > 0) {
      result.warnings.push_back(text(name, " of the reference has ", std::int64_t(output.left_out),
                                     " values that are NaN or infinite, which are left out"));
    }
    OutputComparison& compared = result.outputs.emplace_back(
        OutputComparison{tensor.name, is_measurement(tensor), sqnr_of(output.signal, output.noise), output.max_error});
    if (output.rows > 0) compared.agreement = output.agreeing / output.rows;
    if (output.labelled == 0) continue;
    compared.reference_accuracy = output.reference_right / output.labelled;
    compared.accuracy = output.right / output.labelled;
  }
}

}  // namespace detail::comparing

QGRAPH_API Comparison compare(const Model& reference, const Model& model, const Samples& samples,
                              const CompareOptions& options, const KernelSet& kernels) {
  using namespace detail::comparing;
  CompareOptions checked = options;
  Twins twins{reference, model, samples, checked, kernels};
  if (options.labels) {
    twins.labelled_output = find_labelled_output(reference.main(), options, samples.size());
    checked.labels = with_context([] { return "the labels"; }, [&] { return checked_values(*options.labels); });
  }
  TwinTeam team{twins};
  const TwinSums sums = run_all(twins, team);
  Comparison result{.samples = samples.size()};
  report_outputs(twins, sums, result);
  if (options.layers) report_layers(twins, sums, result);
  return result;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
