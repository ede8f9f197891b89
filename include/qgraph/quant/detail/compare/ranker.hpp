#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/compare/sensitivity.hpp"

// Which nodes of a float model gain most from 16 bits.
namespace qgraph::detail::comparing {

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
        if (!any_of(needed, is_left)) noise += gains_[index].noise;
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
