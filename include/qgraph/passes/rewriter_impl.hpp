#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/passes/rewriter.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Fusing a long chain adds one origin at the end each time, which must not cost the length of the list.
inline void merge_origins(std::vector<std::uint32_t>& into, std::vector<std::uint32_t> from) {
  if (from.size() > into.size()) std::swap(into, from);
  for (const std::uint32_t origin : from) {
    const auto at = std::lower_bound(into.begin(), into.end(), origin);
    if (at == into.end() || *at != origin) into.insert(at, origin);
  }
}

}  // namespace detail

QGRAPH_API Rewriter::Rewriter(Model& model, std::size_t graph, detail::RewriteContext& context)
    : graph_{model.graphs[graph]},
      context_{context},
      shapes_{graph_, context.operators, context.calls.is_called(graph)},
      dead_{model, graph, context.calls} {}

QGRAPH_API bool Rewriter::is_constant(TensorId id) const {
  if (!id) return false;
  const Tensor& found = tensor(id);
  if (!found.is_constant() || found.sparsity || found.is_variable || graph_.producer(id)) return false;
  return !is_pinned(id) || std::find(graph_.inputs.begin(), graph_.inputs.end(), id) == graph_.inputs.end();
}

QGRAPH_API bool Rewriter::owns_bytes(TensorId id) const {
  if (!id || !tensor(id).data || !has_one_use(id)) return false;
  return context_.holders.get(detail::address_of(*tensor(id).data)) <= 1;
}

QGRAPH_API const Node* Rewriter::writer(TensorId id) const {
  const NodeId found = id ? graph_.producer(id) : NodeId{};
  return found && standing(found) == Standing::pure ? &graph_.node(found) : nullptr;
}

QGRAPH_API Rewriter::Standing Rewriter::standing(NodeId id) const {
  standings_.resize(graph_.node_id_limit());
  Standing& known = standings_[id.index()];
  if (known != Standing::unasked) return known;
  const Node& asked = graph_.node(id);
  try {
    if (const OperatorInfo* traits = info(asked)) traits->check(asked);
    known = has_effects(asked) ? Standing::has_effects : Standing::pure;
  } catch (const Error&) {
    known = Standing::malformed;
  }
  return known;
}

QGRAPH_API void* Rewriter::memory(const void* key, Memory (*make)()) {
  for (const auto& [known, object] : memories_) {
    if (known == key) return object.get();
  }
  return memories_.emplace_back(key, make()).second.get();
}

QGRAPH_API TensorId Rewriter::add_tensor(Tensor tensor, std::string_view purpose) {
  if (!names_) names_.emplace(graph_);
  if (tensor.name.empty()) tensor.name = text(node().outputs.empty() ? "" : graph_.tensor(output()).name, "/", purpose);
  tensor.name = names_->claim(tensor.name);
  return suspects_.emplace_back(graph_.add_tensor(std::move(tensor)));
}

QGRAPH_API TensorId Rewriter::add_constant(std::string_view purpose, const Array& values, Quantization quantization) {
  return add_tensor({.type = values.type,
                     .shape = values.shape,
                     .has_rank = true,
                     .quantization = std::move(quantization),
                     .data = values.bytes},
                    purpose);
}

QGRAPH_API TensorId Rewriter::add(Operation operation, std::vector<TensorId> inputs, Tensor output) {
  std::vector<Tensor> outputs;
  outputs.push_back(std::move(output));
  return add_multiple(std::move(operation), std::move(inputs), std::move(outputs)).front();
}

QGRAPH_API std::vector<TensorId> Rewriter::add_multiple(Operation operation, std::vector<TensorId> inputs,
                                                        std::vector<Tensor> outputs) {
  const OperatorInfo* traits = context_.operators.find(operation);
  if (traits == nullptr) fail("operator ", quote(operation.name), " has no struct");
  const auto key = static_cast<std::size_t>(traits->key_operand);
  const bool moves_values = traits->output_scale == OutputScale::same_as_input && key < inputs.size();
  std::vector<TensorId> results;
  for (Tensor& output : outputs) {
    if (moves_values && output.quantization.empty()) output.quantization = tensor(inputs[key]).quantization;
    results.push_back(add_tensor(std::move(output), operation.name));
  }
  shapes_.infer_new(heirs_.emplace_back(graph_.add_node({std::move(operation), std::move(inputs), results}, visited_)));
  return results;
}

QGRAPH_API void Rewriter::take_origins(NodeId id) {
  std::vector<std::uint32_t>& origins = graph_.origins(id);
  if (!origins.empty()) legacies_.push_back({graph_.node(id).operation.code, std::exchange(origins, {})});
}

QGRAPH_API Node Rewriter::remove_visited() {
  take_origins(visited_);
  Node removed = node();
  suspects_.insert(suspects_.end(), removed.inputs.begin(), removed.inputs.end());
  graph_.remove_node(std::exchange(visited_, {}));
  return removed;
}

QGRAPH_API void Rewriter::replace(Operation operation, std::vector<TensorId> inputs) {
  const NodeId next = graph_.next(visited_);
  Node replacement = remove_visited();
  if (operation.code != replacement.operation.code) replacement.intermediates.clear();
  if (inputs.size() != replacement.inputs.size()) replacement.mutating_inputs.clear();
  replacement.operation = std::move(operation);
  replacement.inputs = std::move(inputs);
  infer_from(heirs_.emplace_back(graph_.add_node(std::move(replacement), next)));
}

QGRAPH_API void Rewriter::replace_by_constants(std::span<const Array> values) {
  require(values.size() == node().outputs.size(), "each output needs one value");
  const Node removed = remove_visited();
  for (std::size_t at = 0; at < values.size(); ++at) {
    const TensorId id = suspects_.emplace_back(removed.outputs[at]);
    if (is_pinned(id)) fail("output ", quote(tensor(id).name), " cannot become a constant");
    shapes_.make_constant(id, values[at]);
    const std::size_t address = detail::address_of(values[at].bytes);
    if (context_.holders.get(address) > 0) ++context_.holders[address];
    for (const Use use : graph_.consumers(id)) neighbour_ = affected_.emplace_back(use.node);
  }
}

QGRAPH_API bool Rewriter::can_stand_for(TensorId value, TensorId result) const {
  const Tensor& from = tensor(result);
  const Tensor& to = tensor(value);
  const bool alike = from.type == to.type && from.shape == to.shape &&
                     from.quantization.scales == to.quantization.scales &&
                     from.quantization.zero_points == to.quantization.zero_points &&
                     (!to.quantization.per_channel() || from.quantization.axis == to.quantization.axis);
  // A variable may be updated before the readers run.
  if (!alike || to.is_variable || from.is_variable || to.sparsity || value == result) return false;
  return !is_pinned(result) || (graph_.producer(value) && !is_pinned(value));
}

QGRAPH_API bool Rewriter::bypass(std::span<const TensorId> values) {
  require(values.size() == node().outputs.size(), "a node is bypassed with one tensor for each of its outputs");
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!can_stand_for(values[at], output(at))) return false;
  }
  // `values` may be the outputs of a node, which change below.
  const std::vector<TensorId> kept{values.begin(), values.end()};
  const Node removed = remove_visited();
  for (std::size_t at = 0; at < kept.size(); ++at) {
    const TensorId value = kept[at];
    const TensorId result = removed.outputs[at];
    const NodeId source = graph_.producer(value);
    if (is_pinned(result)) {
      const std::vector<TensorId>& outputs = graph_.node(source).outputs;
      const auto position = std::find(outputs.begin(), outputs.end(), value) - outputs.begin();
      graph_.set_output(source, static_cast<int>(position), result);
      redirect(value, result);
    } else {
      redirect(result, value);
    }
    if (source) {
      neighbour_ = source;
    } else if (!graph_.consumers(value).empty()) {
      neighbour_ = graph_.consumers(value).back().node;
    }
  }
  return true;
}

QGRAPH_API bool Rewriter::move_to(NodeId id) {
  commit();
  visited_ = graph_.contains(id) ? id : NodeId{};
  return graph_.contains(id);
}

QGRAPH_API void Rewriter::redirect(TensorId from, TensorId to) {
  while (!graph_.consumers(from).empty()) {
    const Use use = graph_.consumers(from).back();
    graph_.set_input(use, to);
    affected_.push_back(use.node);
  }
  suspects_.push_back(from);
}

QGRAPH_API void Rewriter::infer_from(NodeId first) {
  detail::NumberMap stale;
  std::size_t waiting = 1;
  for (NodeId id = first; id && waiting > 0; id = graph_.next(id)) {
    if (id != first && stale.get(id.index()) == 0) continue;
    --waiting;
    if (!shapes_.infer(id)) continue;
    affected_.push_back(id);
    for (const TensorId result : graph_.node(id).outputs) {
      for (const Use use : graph_.consumers(result)) waiting += stale.mark(use.node.index()) ? 1 : 0;
    }
  }
}

// A node that is rebuilt keeps its origins. Those of any other node go to all new ones, as each does a part of its
// work.
QGRAPH_API void Rewriter::pass_on_origins() {
  if (heirs_.empty() && graph_.contains(neighbour_)) heirs_.push_back(neighbour_);
  std::vector<std::uint32_t> common;
  NodeId rebuilt;
  for (Legacy& legacy : legacies_) {
    NodeId same;
    int alike = 0;
    for (const NodeId heir : heirs_) {
      if (graph_.node(heir).operation.code == legacy.code && alike++ == 0) same = heir;
    }
    if (alike == 1 && !rebuilt) rebuilt = same;
    detail::merge_origins(alike == 1 ? graph_.origins(same) : common, std::move(legacy.origins));
  }
  for (const NodeId heir : heirs_) {
    std::vector<std::uint32_t>& origins = graph_.origins(heir);
    detail::merge_origins(origins, heir == heirs_.back() ? std::exchange(common, {}) : common);
    if (origins.empty() && rebuilt) origins = graph_.origins(rebuilt);
  }
}

QGRAPH_API void Rewriter::commit() {
  if (suspects_.empty() && heirs_.empty()) return;
  std::vector<TensorId> released = suspects_;
  dead_.remove(std::exchange(suspects_, {}), [&](NodeId id) {
    take_origins(id);
    released.insert(released.end(), graph_.node(id).inputs.begin(), graph_.node(id).inputs.end());
  });
  std::erase_if(heirs_, [this](NodeId id) { return !graph_.contains(id); });
  for (const NodeId heir : heirs_) {
    affected_.push_back(heir);
    for (const TensorId result : graph_.node(heir).outputs) {
      for (const Use use : graph_.consumers(result)) affected_.push_back(use.node);
    }
  }
  pass_on_origins();
  heirs_.clear();
  legacies_.clear();
  neighbour_ = {};
  if (visited_) return;
  has_rewritten_ = true;
  // The last reader of a tensor may now absorb its producer.
  for (const TensorId id : released) {
    if (graph_.contains(id) && has_one_use(id)) affected_.push_back(graph_.consumers(id).front().node);
  }
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
