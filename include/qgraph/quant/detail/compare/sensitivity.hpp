#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/quant/detail/compare/twin_team.hpp"

// How much noise each tensor of a quantized model puts into the outputs.
namespace qgraph::detail::comparing {

// What quantization does to one tensor of the reference, as sums of squares.
struct TensorNoise {
  double storage = 0;     // From rounding and clipping it.
  double other = 0;       // From the weights and arithmetic of the node that writes it.
  double gain = 0;        // Noise in the outputs, relative to their signals, for each unit of noise here.
  bool is_moved = false;  // It is not rounded: its node only passes values on, or was fused into the next.
};

// A few samples, evenly spread. Each runs once for each layer, so large models get fewer.
inline Samples probe_samples(const Model& reference, const Samples& samples, const KernelSet& kernels) {
  const Graph& graph = reference.main();
  double work = 1;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    const OperatorInfo* info = kernels.operators().find(node.operation);
    if (info == nullptr || info->multiply_adds == nullptr) continue;
    work += static_cast<double>(info->multiply_adds(node.operation, NodeValues{graph, node}.operands()));
  }
  const auto wanted = static_cast<std::size_t>(std::clamp(2e11 / (work * double(graph.node_count())), 4.0, 32.0));
  const std::size_t count = std::min(wanted, samples.size());
  std::vector<std::vector<Array>> chosen(count);
  for (std::size_t at = 0; at < count; ++at) chosen[at] = samples[at * samples.size() / count];
  return chosen;
}

// Rounds one tensor at a time in the float model, and measures what reaches the outputs.
inline void measure_gains(const Twins& twins, TwinTeam& team, const TwinSums& sums, std::vector<TensorNoise>& tensors) {
  // Of several forms of one tensor, the one that loses most.
  std::vector<std::optional<std::size_t>> coarsest(tensors.size());
  for (std::size_t pair = 0; pair < twins.pairs.size(); ++pair) {
    std::optional<std::size_t>& chosen = coarsest[twins.pairs[pair].reference.index()];
    if (sums.own[pair].storage_noise() > (chosen ? sums.own[*chosen].storage_noise() : 0)) chosen = pair;
  }
  struct Noises {
    std::vector<double> in;
    std::vector<double> out;
  };
  std::vector<Noises> parts(team.slots());
  std::vector<double> put_in(tensors.size());
  const auto work = [&](TwinRunner& runner, std::size_t sample) {
    Noises& part =
        parts[sample % parts.size()] = {std::vector<double>(tensors.size()), std::vector<double>(tensors.size())};
    runner.start(sample);
    runner.finish();
    for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
      if (!coarsest[tensor] || tensors[tensor].is_moved) continue;
      std::vector<OutputSums> outputs(sums.outputs.size());
      part.in[tensor] = runner.round_one(*coarsest[tensor], outputs);
      for (std::size_t at = 0; at < outputs.size(); ++at) {
        const double share = outputs[at].noise / sums.outputs[at].signal;
        const Graph& graph = twins.reference.main();
        if (std::isfinite(share) && is_measurement(graph.tensor(graph.outputs[at]))) part.out[tensor] += share;
      }
    }
  };
  team.run(work, [&](std::size_t sample) {
    for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
      put_in[tensor] += parts[sample % parts.size()].in[tensor];
      tensors[tensor].gain += parts[sample % parts.size()].out[tensor];
    }
  });
  for (std::size_t at = 0; at < tensors.size(); ++at)
    tensors[at].gain = put_in[at] > 0 ? tensors[at].gain / put_in[at] : 0;
}

// Whether a node picks among values that other nodes have rounded. One that reads a table brings its own rounding.
inline bool only_moves(const Graph& graph, NodeId id, const OperatorSet& operators) {
  const Node& node = graph.node(id);
  const OperatorInfo* info = operators.find(node.operation);
  if (info == nullptr || info->output_scale != OutputScale::same_as_input) return false;
  if (is_any<AveragePool2D, ResizeBilinear>(node)) return false;
  return any_of(node.inputs, [&](TensorId input) {
    return input && holds_reals(graph.tensor(input)) && constant_behind(graph, input) == nullptr;
  });
}

// By tensor of the reference.
inline std::vector<TensorNoise> measure_noise(Twins twins, bool with_gains) {
  TwinTeam team{twins};
  const TwinSums sums = run_all(twins, team);
  std::vector<TensorNoise> tensors(twins.reference.main().tensor_id_limit());
  for (const TensorId id : twins.reference.main().tensors()) {
    tensors[id.index()].is_moved = twins.reference.main().tensor(id).type == ElementType::float32;
  }
  for (const LayerPair& pair : twins.pairs) tensors[pair.reference.index()].is_moved = false;
  for (std::size_t at = 0; at < twins.pairs.size(); ++at) {
    const LayerPair& pair = twins.pairs[at];
    const ErrorSums& own = sums.own[at];
    TensorNoise& tensor = tensors[pair.reference.index()];
    tensor.storage += own.storage_noise();
    if (std::isfinite(own.noise)) tensor.other += std::max(own.noise - own.storage_noise(), 0.0);
    const NodeId writer = twins.reference.main().producer(pair.reference);
    if (converted_from(twins.model.main(), pair.tensor) || !writer) continue;
    tensor.is_moved =
        own.noise <= 1e-10 * own.signal || only_moves(twins.reference.main(), writer, twins.kernels.operators());
  }
  if (with_gains) measure_gains(twins, team, sums, tensors);
  return tensors;
}

}  // namespace qgraph::detail::comparing
