#pragma once

#include <cstddef>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/quant/accurate_options.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/detail/tasks.hpp"
#include "qgraph/quant/quantize.hpp"
#include "qgraph/runtime/kernel_set.hpp"

namespace qgraph::detail::accurate {

// What all passes of the recipe work with.
struct Job {
  const Model& source;  // The float model.
  const Samples& samples;
  const TargetInfo& target;
  const KernelSet& kernels;
  const OperatorSet& operators;
  ThreadPool& pool;

  [[nodiscard]] std::size_t workers() const { return static_cast<std::size_t>(pool.workers()); }
};

// The methods that are in use.
struct Methods : AccurateOptions {
  bool equalize;
  bool correct_bias;

  // Without those that rest most on the samples being typical.
  [[nodiscard]] Methods cautious() const {
    Methods rest = *this;
    rest.rewrite_nodes = rest.equalize = rest.choose_ranges = rest.refit_weights = false;
    return rest;
  }

  friend bool operator==(const Methods&, const Methods&) = default;
};

// How the quantizer treats one node.
struct NodeFormat {
  const SchemeInfo* scheme = nullptr;  // Null for a node that stays in float.
  bool per_channel = false;
  bool has_given_weights = false;
};

using Formats = std::vector<NodeFormat>;  // By node.

// The coarsest scheme in which a node writes or reads a tensor; null if it stays in float.
inline const SchemeInfo* scheme_of(const Graph& graph, const Formats& formats, TensorId id) {
  const SchemeInfo* coarsest = nullptr;
  const auto consider = [&](NodeId node) {
    const SchemeInfo* scheme = node.index() < formats.size() ? formats[node.index()].scheme : nullptr;
    if (scheme == nullptr) return;
    if (coarsest == nullptr || bits_of(scheme->activation) < bits_of(coarsest->activation)) coarsest = scheme;
  };
  consider(graph.producer(id));
  for (const Use use : graph.consumers(id)) consider(use.node);
  return coarsest;
}

}  // namespace qgraph::detail::accurate
