#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/runtime/kernel.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Fills a slot with what stands for the real number 0.
[[gnu::noinline]] inline void clear(Slot& slot) {
  if (slot.type == ElementType::string) {
    require(slot.shape.elements() <= 1 << 24, slot, " has more than 2^24 strings");
    const std::vector<std::string_view> blanks(static_cast<std::size_t>(slot.shape.elements()));
    return slot.assign(slot.shape, pack_strings(blanks).span());
  }
  const bool offset = slot.type == ElementType::int8 && slot.is_quantized();
  std::memset(slot.writable(), offset ? slot.quantization().channel(0).zero_point : 0, slot.bytes);
}

}  // namespace detail

QGRAPH_API GraphRunner::GraphRunner(Session& session, int index)
    : session_{session}, index_{index}, graph_{session.model().graphs[session.model().index_of(index)]} {
  if (graph_.channels_first) unsupported("subgraph ", index, " is marked as channels first, and kernels take NHWC");
  slots_.reserve(graph_.tensor_id_limit());
  for (std::size_t at = 0; at < graph_.tensor_id_limit(); ++at) {
    const Tensor* tensor = graph_.contains(TensorId{at}) ? &graph_.tensor(TensorId{at}) : nullptr;
    slots_.emplace_back(tensor, session.budget());
  }
  for (const TensorId id : graph_.inputs) {
    const Tensor& tensor = graph_.tensor(id);
    with_context([&] { return "input " + quote(tensor.name); },
                 [&] {
                   require(!graph_.producer(id), "a node writes it");
                   slot(id).storage = Slot::Storage::own;
                   slot(id).resize(tensor.shape);
                   detail::clear(slot(id));
                 });
  }
  for (const TensorId id : graph_.outputs) load(id);
  for (const NodeId node : graph_.nodes()) {
    for (const TensorId id : graph_.node(node).inputs) {
      if (id) load(id);
    }
  }
  reset_variables();
}

QGRAPH_API void GraphRunner::load(TensorId id) {
  const Tensor& tensor = graph_.tensor(id);
  Slot& loaded = slot(id);
  if (loaded.storage != Slot::Storage::none || graph_.producer(id)) return;
  const auto where = [&] { return "tensor " + quote(tensor.name); };
  with_context(where, [&] { tensor.shape.check(); });
  if (tensor.external_buffer != 0) unsupported(where(), ": its values are in another file, which qgraph does not read");
  if (!tensor.compressed_data.empty()) unsupported(where(), ": its values are compressed");
  if (tensor.is_variable) {
    loaded.storage = Slot::Storage::own;
    with_context(where, [&] { loaded.resize(tensor.shape); });
  } else if (tensor.is_constant() || tensor.shape.elements() == 0) {
    if (tensor.sparsity) {
      with_context(where,
                   [&] { session_.budget().take(bytes_of(expanded_type(tensor.type), tensor.shape.elements())); });
    }
    const Array values = expand_constant(tensor);
    loaded.storage = Slot::Storage::constant;
    loaded.type = values.type;
    loaded.bytes = values.bytes.size();
    // Never null, so that no kernel takes an empty constant for an omitted one.
    static constexpr std::max_align_t nothing{};
    loaded.data = values.bytes.empty() ? reinterpret_cast<const std::byte*>(&nothing) : values.bytes.data();
    expanded_.push_back(values.bytes);
  }
}

[[gnu::cold]] QGRAPH_API void GraphRunner::reset_variables() {
  for (Slot& variable : slots_) {
    if (variable.storage != Slot::Storage::own || !variable.tensor->is_variable) continue;
    if (variable.tensor->is_constant() && !variable.tensor->sparsity && variable.shape == variable.tensor->shape) {
      variable.assign(variable.shape, expand_constant(*variable.tensor).bytes.span());
    } else {
      detail::clear(variable);
    }
  }
}

QGRAPH_API const Slot& GraphRunner::input(int position) const {
  require(position >= 0 && position < input_count(), "there is no input ", position, ": the graph has ", input_count());
  return slots_[graph_.inputs[static_cast<std::size_t>(position)].index()];
}

QGRAPH_API const Slot& GraphRunner::output(int position) const {
  require(position >= 0 && position < output_count(), "there is no output ", position, ": the graph has ",
          output_count());
  return slots_[graph_.outputs[static_cast<std::size_t>(position)].index()];
}

QGRAPH_API void GraphRunner::resize_input(int position, const Shape& shape) {
  if (input(position).shape == shape) return;
  Slot& resized = slot(graph_.inputs[static_cast<std::size_t>(position)]);
  prepared_ = false;
  resized.resize(shape);
  detail::clear(resized);
}

QGRAPH_API void GraphRunner::set_input(int position, const Value& value) {
  prepared_ = input(position).shape == value.shape && prepared_;
  slot(graph_.inputs[static_cast<std::size_t>(position)]).assign(value);
}

QGRAPH_API std::string GraphRunner::describe(NodeId id) const { return session_.describe(index_, id); }

QGRAPH_API void GraphRunner::observe(const std::vector<TensorId>& tensors) {
  for (const TensorId id : tensors) session_.options().observer(index_, id, slot(id));
}

QGRAPH_API void GraphRunner::run_node(PreparedNode& node) {
  if (node.is_fused()) return;
  if (node.chain) return node.chain->run(session_.executor(), session_.thread_scratch());
  with_context([&] { return describe(node.id); },
               [&] {
                 if (node.timing == Timing::dynamic) rebind_if_changed(node);
                 node.step();
               });
}

QGRAPH_API void GraphRunner::profile_node(PreparedNode& node, std::vector<NodeProfile>& profile) {
  std::array<double, detail::FusedChain::most_links> shares{};
  const auto start = std::chrono::steady_clock::now();
  if (node.chain) {
    node.chain->run(session_.executor(), session_.thread_scratch(), shares);
  } else {
    run_node(node);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const auto count = node.info->multiply_adds;
  const Operands operands{node.inputs, node.outputs};
  profile.push_back(
      {node.id, node.kernel, count != nullptr ? count(graph_.node(node.id).operation, operands) : 0, elapsed.count()});

  // The nodes of a chain share its time.
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (std::size_t back = 0, link = total > 0 ? node.chain->size() : 0; link > 0; ++back) {
    if ((&node - back)->rows) profile[profile.size() - 1 - back].seconds = elapsed.count() * shares[--link] / total;
  }
}

QGRAPH_API void GraphRunner::run(std::vector<NodeProfile>* profile) {
  prepare();
  const bool observed = static_cast<bool>(session_.options().observer);
  if (observed) observe(graph_.inputs);
  for (PreparedNode& node : nodes_) {
    if (profile == nullptr) {
      run_node(node);
    } else {
      profile_node(node, *profile);
    }
    if (observed) observe(graph_.node(node.id).outputs);
  }
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
