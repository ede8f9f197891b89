#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <utility>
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

// The best way to run the links up to one: where its own chain starts, and the time of them all.
struct ChainChoice {
  std::size_t first = 0;
  ChainShape shape{};
  double nanoseconds = 0;
};

inline std::vector<ChainChoice> best_chains(std::span<const ChainLink> links,
                                            std::span<const ChainCandidate> candidates, int workers) {
  std::vector<ChainChoice> choices(links.size());
  for (std::size_t last = 0; last < links.size(); ++last) {
    for (std::size_t count = 1; count <= std::min(last + 1, FusedChain::most_links); ++count) {
      const std::size_t first = last + 1 - count;
      const ChainCandidate& inner = candidates[first];
      if (count > 1 && (inner.unread_uses > 0 || inner.last_reader <= first || inner.last_reader > last)) break;
      const ChainShape shape = FusedChain::shape_for(links.subspan(first, count), workers);
      const double time = (first > 0 ? choices[first - 1].nanoseconds : 0) + shape.nanoseconds;
      if (count == 1 || time < choices[last].nanoseconds) choices[last] = {first, shape, time};
    }
  }
  return choices;
}

}  // namespace detail

QGRAPH_API bool GraphRunner::may_fuse() const {
  return session_.options().kernels != Kernels::reference && !session_.options().observer;
}

// For a node that no longer runs, since its readers do without its output.
QGRAPH_API void GraphRunner::drop(PreparedNode& node) {
  detail::slot_of(node.outputs[0]).storage = Slot::Storage::fused;
  node.step = {};
  node.rows = nullptr;
  node.kernel = "fused";
}

QGRAPH_API bool GraphRunner::read_only(PreparedNode& node, const Value& source) {
  if (!may_fuse() || node.timing != Timing::planned) return false;
  ++use_of(&source).readers;
  // An elementwise node that loses its last reader is dropped, and then lets go of its own inputs.
  for (std::vector<PreparedNode*> pending{&node}; !pending.empty();) {
    PreparedNode& reader = *pending.back();
    pending.pop_back();
    for (const Value*& input : reader.inputs) {
      if (input == nullptr) continue;
      TensorUse& use = use_of(std::exchange(input, nullptr));
      if (--use.readers > 0 || use.writer == nullptr || use.writer->function.source == nullptr) continue;
      drop(*use.writer);
      pending.push_back(use.writer);
    }
  }
  node.inputs[0] = &source;
  return true;
}

QGRAPH_API std::optional<Border> GraphRunner::absorb_border(PreparedNode& node, int position) {
  const Value*& input = node.inputs[static_cast<std::size_t>(position)];
  const auto [pad, readers] = use_of(input);
  if (pad == nullptr || !pad->border || !may_fuse() || node.timing != Timing::planned || readers != 1) return {};
  input = pad->inputs[0];
  drop(*pad);
  return pad->border;
}

QGRAPH_API void GraphRunner::fuse_chains() {
  std::vector<detail::ChainLink> links;
  std::vector<detail::ChainCandidate> candidates;
  std::vector<std::size_t> link_of(slots_.size());  // Valid for a tensor if that link is there, and writes it.
  const auto finish_run = [&] {
    const std::vector<detail::ChainChoice> choices =
        detail::best_chains(links, candidates, session_.executor().workers());
    for (std::size_t end = links.size(); end > 0; end = choices[end - 1].first) {
      const auto [first, shape, time] = choices[end - 1];
      if (end - first == 1) continue;
      make_chain(std::span{links}.subspan(first, end - first), shape,
                 {&nodes_[candidates[first].node], &nodes_[candidates[end - 1].node] + 1});
    }
    links.clear();
    candidates.clear();
  };
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const PreparedNode& node = nodes_[index];
    if (!node.rows || !session_.budget().allows(node.outputs[0]->bytes)) {
      if (node.timing != Timing::folded && !node.is_fused() && !links.empty()) finish_run();
      continue;
    }
    detail::ChainLink link{.kernel = node.rows.get(), .output = node.outputs[0]};
    for (std::size_t input = 0; input < 2 && node.rows->inputs[input] >= 0; ++input) {
      link.inputs[input] = node.inputs[static_cast<std::size_t>(node.rows->inputs[input])];
      const std::size_t writer = link_of[index_of(link.inputs[input])];
      if (writer >= links.size() || links[writer].output != link.inputs[input]) continue;
      link.distances[input] = static_cast<int>(links.size() - writer);
      --candidates[writer].unread_uses;
      candidates[writer].last_reader = links.size();
    }
    link_of[index_of(link.output)] = links.size();
    links.push_back(link);
    candidates.push_back({index, use_of(link.output).readers});
  }
  finish_run();
}

// `nodes` are those of the links, and between them any that do not run.
QGRAPH_API void GraphRunner::make_chain(std::span<const detail::ChainLink> links, detail::ChainShape shape,
                                        std::span<PreparedNode> nodes) {
  auto chain = std::make_unique<const detail::FusedChain>(links, shape);
  try {
    session_.reserve_thread_scratch(chain->scratch_bytes());
  } catch (const std::bad_alloc&) {
    return;
  }
  PreparedNode& end = nodes.back();
  for (PreparedNode& node : nodes.first(nodes.size() - 1)) {
    for (const Value* input : node.inputs) end.chain_inputs.push_back(input);
    if (!node.rows) continue;
    node.kernel += ", fused";
    detail::slot_of(node.outputs[0]).storage = Slot::Storage::fused;
  }
  end.kernel += ", fused";
  end.chain = std::move(chain);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
