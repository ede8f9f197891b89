#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <unordered_map>
#include <vector>

#include "qgraph/runtime/chain_impl.hpp"
#include "qgraph/runtime/kernel.hpp"

#include "qgraph/core/define_macros.inc"

// The part of GraphRunner that joins nodes at run time. No result changes, and the model stays as it is.
namespace qgraph {
namespace detail {

// A node that could be in a FusedChain, and what limits the chains around it.
struct ChainCandidate {
  std::size_t node = 0;
  std::size_t unread_uses = 0;  // Of its output: those that no link so far reads by rows.
  std::size_t last_reader = 0;
};

// Where the chain that ends at each link should start, for the least time in all.
inline std::vector<std::size_t> best_starts(std::span<const ChainLink> links,
                                            std::span<const ChainCandidate> candidates, int workers) {
  std::vector<double> times(links.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<std::size_t> starts(links.size());
  times[0] = 0;
  for (std::size_t last = 0; last < links.size(); ++last) {
    for (std::size_t count = 1; count <= std::min(last + 1, FusedChain::most_links); ++count) {
      const std::size_t first = last + 1 - count;
      const ChainCandidate& inner = candidates[first];
      if (count > 1 && (inner.unread_uses > 0 || inner.last_reader <= first || inner.last_reader > last)) break;
      const double time = times[first] + FusedChain::shape_for(links.subspan(first, count), workers).nanoseconds;
      if (time >= times[last + 1]) continue;
      times[last + 1] = time;
      starts[last] = first;
    }
  }
  return starts;
}

}  // namespace detail

QGRAPH_API bool GraphRunner::may_fuse() const {
  return session_.options().kernels != Kernels::reference && !session_.options().observer;
}

QGRAPH_API std::size_t GraphRunner::uses_of(TensorId id) const {
  const auto added = added_uses_.find(&slots_[id.index()]);
  return static_cast<std::size_t>(std::ssize(graph_.consumers(id)) + (graph_outputs_[id.index()] ? 1 : 0) +
                                  (added != added_uses_.end() ? added->second : 0));
}

// One reader less. An elementwise node that loses its last one no longer runs.
QGRAPH_API void GraphRunner::release(const Value* value) {
  for (std::vector<const Value*> pending{value}; !pending.empty();) {
    const Value* released = pending.back();
    pending.pop_back();
    --added_uses_[released];
    const auto found = functions_.find(released);
    if (found == functions_.end()) continue;
    PreparedNode& writer = *found->second.first;
    const TensorId id = graph_.node(writer.id).outputs[0];
    if (uses_of(id) > 0) continue;
    slot(id).storage = Slot::Storage::fused;
    writer.step = {};
    writer.rows = nullptr;
    writer.kernel = "fused";
    for (const Value*& input : writer.inputs) pending.push_back(std::exchange(input, nullptr));
  }
}

QGRAPH_API bool GraphRunner::read_only(PreparedNode& node, const Value& source) {
  if (!may_fuse() || node.timing != Timing::planned) return false;
  ++added_uses_[&source];
  for (const Value*& input : node.inputs) release(std::exchange(input, nullptr));
  node.inputs[0] = &source;
  return true;
}

QGRAPH_API std::optional<Border> GraphRunner::absorb_border(PreparedNode& node, int position) {
  const auto at = static_cast<std::size_t>(position);
  const TensorId padded = graph_.node(node.id).inputs[at];
  const auto found = borders_.find(node.inputs[at]);
  if (found == borders_.end() || !may_fuse() || node.timing != Timing::planned || uses_of(padded) != 1) return {};
  const auto [pad, border] = found->second;
  node.inputs[at] = pad->inputs[0];
  slot(padded).storage = Slot::Storage::fused;
  pad->step = {};
  pad->rows = nullptr;
  pad->kernel = "fused";
  return border;
}

QGRAPH_API void GraphRunner::fuse_chains() {
  std::vector<detail::ChainLink> links;
  std::vector<detail::ChainCandidate> candidates;
  std::unordered_map<const Value*, std::size_t> writers;
  const auto finish_run = [&] {
    const std::vector<std::size_t> starts = detail::best_starts(links, candidates, session_.executor().workers());
    for (std::size_t end = links.size(); end > 0; end = starts[end - 1]) {
      const std::size_t first = starts[end - 1];
      if (end - first > 1)
        make_chain(std::span{links}.subspan(first, end - first), candidates[first].node, candidates[end - 1].node);
    }
    links.clear();
    candidates.clear();
    writers = {};
  };
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const PreparedNode& node = nodes_[index];
    if (!node.rows || !session_.budget().allows(node.outputs[0]->bytes)) {
      if (node.timing != Timing::folded && node.kernel != "fused" && !links.empty()) finish_run();
      continue;
    }
    detail::ChainLink link{.kernel = node.rows.get(), .output = node.outputs[0]};
    for (std::size_t input = 0; input < 2 && node.rows->inputs[input] >= 0; ++input) {
      link.inputs[input] = node.inputs[static_cast<std::size_t>(node.rows->inputs[input])];
      const auto writer = writers.find(link.inputs[input]);
      if (writer == writers.end()) continue;
      link.distances[input] = static_cast<int>(links.size() - writer->second);
      --candidates[writer->second].unread_uses;
      candidates[writer->second].last_reader = links.size();
    }
    writers.emplace(link.output, links.size());
    links.push_back(link);
    candidates.push_back({index, uses_of(graph_.node(node.id).outputs[0])});
  }
  finish_run();
}

QGRAPH_API void GraphRunner::make_chain(std::span<const detail::ChainLink> links, std::size_t first, std::size_t last) {
  auto chain = std::make_shared<const detail::FusedChain>(
      links, detail::FusedChain::shape_for(links, session_.executor().workers()));
  try {
    session_.reserve_thread_scratch(chain->scratch_bytes());
  } catch (const std::bad_alloc&) {
    return;
  }
  PreparedNode& end = nodes_[last];
  for (PreparedNode& node : std::span{nodes_}.subspan(first, last - first)) {
    end.chain_inputs.insert(end.chain_inputs.end(), node.inputs.begin(), node.inputs.end());
    if (!node.rows) continue;
    node.is_chained = true;
    node.kernel += ", fused";
    detail::slot_of(node.outputs[0]).storage = Slot::Storage::fused;
  }
  end.kernel += ", fused";
  end.chain = std::move(chain);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
