#pragma once

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/memory_plan.hpp"

#include "qgraph/core/define_macros.inc"

// The part of GraphRunner that infers shapes, prepares kernels and plans memory.
namespace qgraph {
namespace detail {

// Whether its results are all that it does, and follow from its inputs.
inline bool is_pure(const OperatorInfo& info) {
  return !info.has_effects && info.subgraphs == nullptr && info.code != custom_code;
}

inline bool has_no_bytes(const Value* value) { return value->type != ElementType::string && value->bytes == 0; }

inline void keep_strings_apart(const std::vector<Value*>& outputs) {
  for (Value* value : outputs) {
    Slot& output = slot_of(value);
    if (output.type == ElementType::string && output.storage == Slot::Storage::arena)
      output.storage = Slot::Storage::own;
  }
}

// Its elements, with empty axes taken as 1: the steps of a walk over it.
inline double extent(const Value& value) {
  double steps = 1;
  for (const int dim : value.shape) steps *= std::max(dim, 1);
  return steps;
}

}  // namespace detail

QGRAPH_API void GraphRunner::prepare() {
  if (!prepared_) {
    const detail::PrepareBudget::Scope scope{session_.prepare_budget_};
    prepare_nodes();
    if (unsupported_.empty() && may_fuse()) fuse_chains();
    if (unsupported_.empty()) plan_arena();
    prepared_ = true;
  }
  if (!unsupported_.empty()) throw UnsupportedNodes{unsupported_};
}

QGRAPH_API void GraphRunner::prepare_nodes() {
  const std::int64_t round = session_.prepare_budget_.round();
  const bool repeated = std::exchange(prepared_in_round_, round) == round;
  nodes_ = std::vector<PreparedNode>(graph_.node_count());
  uses_ = std::vector<TensorUse>(slots_.size());
  for (const TensorId id : graph_.outputs) ++uses_[id.index()].readers;
  unsupported_.clear();
  const std::vector<NodeId> order = graph_.nodes();
  for (const NodeId id : order) {
    for (const TensorId input : graph_.node(id).inputs) {
      if (input) ++uses_[input.index()].readers;
    }
    for (const TensorId output : graph_.node(id).outputs) {
      slot(output) = Slot{&graph_.tensor(output), session_.budget()};
    }
  }
  for (std::size_t at = 0; const NodeId id : order) {
    PreparedNode& node = nodes_[at++];
    node.id = id;
    try {
      prepare_node(node, repeated);
      continue;
    } catch (const UnsupportedNodes& nested) {
      for (const std::string& line : nested.nodes()) unsupported_.push_back(line);
    } catch (const Unsupported& error) {
      unsupported_.push_back(text(describe(id), ": ", error.what()));
    } catch (const Error& error) {
      // After an unsupported node the shapes are only the declared ones, which may be placeholders.
      if (unsupported_.empty() || session_.prepare_budget_.is_spent()) fail(describe(id), ": ", error.what());
    }
    for (const TensorId output : graph_.node(id).outputs) slot(output).storage = Slot::Storage::arena;
  }
  for (const TensorId id : graph_.outputs) {
    require(slot(id).storage != Slot::Storage::none, "nothing writes output ", slot(id));
  }
}

QGRAPH_API void GraphRunner::prepare_node(PreparedNode& node, bool repeated) {
  const Node& declared = graph_.node(node.id);
  std::size_t weight_bytes = 0;
  for (const TensorId id : declared.inputs) {
    if (id) require(slot(id).storage != Slot::Storage::none, "it reads ", slot(id), " before anything writes it");
    if (id && slot(id).is_constant()) weight_bytes += slot(id).bytes;
    node.inputs.push_back(id ? &slot(id) : nullptr);
  }
  if (repeated) session_.prepare_budget_.repeat(weight_bytes);
  for (const TensorId id : declared.outputs) {
    require(slot(id).storage == Slot::Storage::none, "it writes ", slot(id), " twice");
    slot(id).storage = Slot::Storage::dynamic;
    node.outputs.push_back(&slot(id));
    uses_[id.index()].writer = &node;
  }
  for (const TensorId id : declared.intermediates) node.intermediates.push_back(id ? &graph_.tensor(id) : nullptr);
  node.info = session_.kernels().operators().find(declared.operation);
  node.prepare = session_.kernel_for(graph_, declared);
  node.info->check(declared);
  node.timing = timing_of(node);
  if (node.timing == Timing::dynamic) return;
  bind(node);
  if (node.timing != Timing::folded) return;
  node.step();
  node.step = {};
  node.kernel = "constant";
  for (Value* output : node.outputs) detail::slot_of(output).storage = Slot::Storage::constant;
}

QGRAPH_API GraphRunner::Timing GraphRunner::timing_of(const PreparedNode& node) {
  bool foldable = detail::is_pure(*node.info);
  for (std::size_t at = 0; at < node.inputs.size(); ++at) {
    if (node.inputs[at] == nullptr) continue;
    const Slot& input = detail::slot_of(node.inputs[at]);
    const bool decides_shape = node.info->role(static_cast<int>(at)).kind == Role::Kind::shape;
    if (input.is_dynamic() || (decides_shape && !input.is_constant())) return Timing::dynamic;
    foldable = foldable && (node.info->reads_only_shapes || (input.is_constant() && input.type != ElementType::string));
  }
  return foldable ? Timing::folded : Timing::planned;
}

// A rough upper bound on the work of a node whose shapes are inferred.
QGRAPH_API double GraphRunner::folding_work(const PreparedNode& node) const {
  double size = 0;
  if (!node.info->reads_only_shapes) {
    for (const Value* input : node.inputs) size += input != nullptr ? detail::extent(*input) : 0;
  }
  if (node.info->infer != nullptr) {
    for (const Value* output : node.outputs) size += detail::extent(*output);
  }
  // Past 2^31, the count of multiply-adds could overflow.
  if (node.info->quadratic || (node.info->multiply_adds != nullptr && size > 0x1p31)) return size * size;
  if (node.info->multiply_adds == nullptr) return size;
  const Operands operands{node.inputs, node.outputs};
  return size + static_cast<double>(node.info->multiply_adds(graph_.node(node.id).operation, operands));
}

// Infers a node's outputs from its present inputs, and has its kernel make the step.
QGRAPH_API void GraphRunner::bind(PreparedNode& node) {
  const Operation& operation = graph_.node(node.id).operation;
  Preparation preparation{*this, node};
  const bool inferred = node.info->infer != nullptr;
  if (inferred) node.info->infer(operation, preparation);
  if (node.timing == Timing::folded && !session_.prepare_budget_.try_fold(folding_work(node))) {
    node.timing = Timing::planned;
  }
  if (inferred) {
    for (Value* value : node.outputs) {
      Slot& output = detail::slot_of(value);
      require(output.type == output.tensor->type, "it computes ", output, ", which is declared as ",
              output.tensor->type);
      if (node.timing == Timing::planned) output.storage = Slot::Storage::arena;
    }
  }
  // Strings have no size in advance. A kernel must see that, and one without `infer` fixes its outputs only in prepare.
  detail::keep_strings_apart(node.outputs);
  node.step = {};
  node.kernel = "reference";
  node.step = node.prepare(operation, preparation);
  detail::keep_strings_apart(node.outputs);
  for (Value* value : node.outputs) {
    Slot& output = detail::slot_of(value);
    output.expect(types::any);
    if (output.storage == Slot::Storage::arena) {
      output.bytes = bytes_of(output.type, output.shape.elements());
    } else {
      output.resize(output.shape);
    }
  }
  // The other axes of an empty tensor may be huge, and a kernel would walk them all.
  if (inferred && detail::is_pure(*node.info) && std::ranges::all_of(node.outputs, detail::has_no_bytes))
    node.step = {};
}

QGRAPH_API void GraphRunner::rebind_if_changed(PreparedNode& node) {
  shape_key_.clear();
  shape_key_.push_back(0);  // So that no key is that of a node which is not prepared.
  for (std::size_t at = 0; at < node.inputs.size(); ++at) {
    const Value* input = node.inputs[at];
    if (input == nullptr) continue;
    shape_key_.push_back(input->shape.rank());
    for (const std::int64_t dim : input->shape) shape_key_.push_back(dim);
    if (node.info->role(static_cast<int>(at)).kind != Role::Kind::shape || input->bytes == 0) continue;
    const std::size_t start = shape_key_.size();
    shape_key_.resize(start + divide_up(input->bytes, sizeof(std::int64_t)));
    std::memcpy(&shape_key_[start], input->data, input->bytes);
  }
  if (shape_key_ == node.prepared_for) return;
  node.prepared_for.clear();
  bind(node);
  node.prepared_for = shape_key_;
}

QGRAPH_API void GraphRunner::plan_arena() {
  std::vector<Lifetime> lifetimes;
  std::vector<std::size_t> lifetime_of(slots_.size());
  const auto is_planned = [](const Value* value) {
    return value != nullptr && detail::slot_of(value).storage == Slot::Storage::arena;
  };
  // A kernel may read past the end of its input, where no other thread may then be writing.
  const std::size_t slack = session_.executor().workers() > 1 ? buffer_slack : 0;
  int time = 0;
  const auto keep_alive = [&](const Value* value) {
    if (is_planned(value)) lifetimes[lifetime_of[index_of(value)]].last = time;
  };

  for (const PreparedNode& node : nodes_) {
    for (const Value* input : node.inputs) keep_alive(input);
    for (const Value* input : node.chain_inputs) keep_alive(input);
    for (const Value* output : node.outputs) {
      if (!is_planned(output)) continue;
      require(session_.budget().allows(output->bytes), *output, " passes the memory limit of ",
              session_.options().memory_limit, " bytes");
      lifetime_of[index_of(output)] =
          node.forwarded != nullptr ? lifetime_of[index_of(node.forwarded)] : lifetimes.size();
      if (node.forwarded == nullptr)
        lifetimes.push_back({round_up(output->bytes, buffer_alignment) + slack, time, time});
    }
    ++time;
  }
  for (const TensorId id : graph_.outputs) keep_alive(&slot(id));

  const MemoryPlan plan = plan_memory(lifetimes);
  arena_ = {};
  arena_ = Buffer::on_heap(plan.bytes, session_.budget());
  peak_bytes_ = plan.peak_bytes;
  for (const PreparedNode& node : nodes_) {
    for (Value* output : node.outputs) {
      if (is_planned(output)) output->data = arena_.data() + plan.offsets[lifetime_of[index_of(output)]];
    }
  }
  // A caller who looks before the first run must not see what the heap held.
  for (const TensorId id : graph_.outputs) {
    if (is_planned(&slot(id))) std::memset(slot(id).writable(), 0, slot(id).bytes);
  }
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
