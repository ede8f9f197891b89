#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "qgraph/ops/node_values.hpp"
#include "qgraph/quant/detail/compare/twin_runner.hpp"

// Which nodes of a float model gain most from 16 bits.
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
  team.run(twins.samples.size(), work, [&](std::size_t sample) {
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
  if (node.operation.is<AveragePool2D>() || node.operation.is<ResizeBilinear>()) return false;
  return std::any_of(node.inputs.begin(), node.inputs.end(), [&](TensorId input) {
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

// The nodes in the order in which to widen them.
struct Ranking {
  // A count of nodes at which it makes sense to stop, and the share of the removable noise that they should remove.
  struct Stop {
    std::size_t nodes;
    double removed;
  };

  std::vector<NodeId> nodes;
  std::vector<Stop> stops{{0, 0}};
};

// A tensor only gains from 16 bits if its writer and all its readers have them, so nodes are ranked in groups: next
// comes the one that removes the most noise for each node that it adds.
class Ranker {
 public:
  Ranker(const Graph& graph, const std::vector<NodeId>& candidates, const std::vector<TensorNoise>& narrow,
         const std::vector<TensorNoise>& wide)
      : graph_{graph},
        candidates_{candidates},
        narrow_{narrow},
        gains_of_(graph.node_id_limit()),
        is_open_(graph.node_id_limit()) {
    for (const NodeId id : candidates) is_open_[id.index()] = true;
    for (const TensorId id : graph_.tensors()) {
      const TensorNoise& before = narrow[id.index()];
      const TensorNoise& after = wide[id.index()];
      const NodeId writer = graph_.producer(id);
      if (2 * after.storage < before.storage) add_gain(holders_of(id), before.gain * (before.storage - after.storage));
      if (writer && 2 * after.other < before.other) add_gain({writer}, before.gain * (before.other - after.other));
    }
  }

  Ranking run() && {
    double total = 0;
    for (const Gain& gain : gains_) total += gain.noise;
    for (double removed = 0;;) {
      std::vector<NodeId> best;
      double best_noise = 0;
      for (const Gain& gain : gains_) {
        std::vector<NodeId> added = gain.nodes;
        std::erase_if(added, [this](NodeId id) { return !is_open_[id.index()]; });
        const double noise = noise_removed_by(added);
        if (added.empty() || (!best.empty() && noise * double(best.size()) <= best_noise * double(added.size())))
          continue;
        best = std::move(added);
        best_noise = noise;
      }
      if (best.empty()) break;
      widen(best, (removed += best_noise) / total);
    }
    widen(candidates_, 1);
    return std::move(ranking_);
  }

 private:
  // Noise that leaves the outputs once all these nodes are wide.
  struct Gain {
    std::vector<NodeId> nodes;  // Sorted.
    double noise;
  };

  // The writer and the readers, and the readers of those that only move the values.
  [[nodiscard]] std::vector<NodeId> holders_of(TensorId id) const {
    std::vector<NodeId> nodes;
    if (graph_.producer(id)) nodes.push_back(graph_.producer(id));
    for (std::vector<TensorId> open{id}; !open.empty();) {
      const std::span<const Use> uses = graph_.consumers(open.back());
      open.pop_back();
      for (const Use use : uses) {
        if (std::find(nodes.begin(), nodes.end(), use.node) != nodes.end()) continue;
        nodes.push_back(use.node);
        for (const TensorId output : graph_.node(use.node).outputs) {
          if (narrow_[output.index()].is_moved) open.push_back(output);
        }
      }
    }
    return nodes;
  }

  void add_gain(std::vector<NodeId> nodes, double noise) {
    std::erase_if(nodes, [this](NodeId id) { return !is_open_[id.index()]; });
    if (nodes.empty() || !(noise > 0) || !std::isfinite(noise)) return;
    std::sort(nodes.begin(), nodes.end());
    for (const NodeId id : nodes) gains_of_[id.index()].push_back(gains_.size());
    gains_.push_back({std::move(nodes), noise});
  }

  [[nodiscard]] double noise_removed_by(const std::vector<NodeId>& added) const {
    double noise = 0;
    for (const NodeId id : added) {
      for (const std::size_t index : gains_of_[id.index()]) {
        const std::vector<NodeId>& needed = gains_[index].nodes;
        const auto is_narrow = [this](NodeId node) { return bool{is_open_[node.index()]}; };
        const auto is_left = [&](NodeId node) {
          return is_narrow(node) && !std::binary_search(added.begin(), added.end(), node);
        };
        // Its first narrow node counts it.
        if (*std::find_if(needed.begin(), needed.end(), is_narrow) != id) continue;
        if (std::none_of(needed.begin(), needed.end(), is_left)) noise += gains_[index].noise;
      }
    }
    return noise;
  }

  void widen(const std::vector<NodeId>& nodes, double removed) {
    for (const NodeId id : nodes) {
      if (is_open_[id.index()]) ranking_.nodes.push_back(id);
      is_open_[id.index()] = false;
    }
    if (ranking_.nodes.size() > ranking_.stops.back().nodes) ranking_.stops.push_back({ranking_.nodes.size(), removed});
  }

  const Graph& graph_;
  const std::vector<NodeId>& candidates_;
  const std::vector<TensorNoise>& narrow_;
  std::vector<Gain> gains_;
  std::vector<std::vector<std::size_t>> gains_of_;  // By node.
  std::vector<bool> is_open_;                       // By node: a candidate that is not yet wide.
  Ranking ranking_;
};

}  // namespace qgraph::detail::comparing
