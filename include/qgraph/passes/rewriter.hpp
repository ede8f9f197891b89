#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/array.hpp"
#include "qgraph/core/type_list.hpp"
#include "qgraph/passes/dead_nodes.hpp"
#include "qgraph/passes/detail/number_map.hpp"
#include "qgraph/passes/shape_inference.hpp"
#include "qgraph/passes/unique_names.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

class KernelSet;

namespace detail {

// What the rewriters of one model's graphs share.
struct RewriteContext {
  OperatorSet& operators;
  const CallGraph& calls;
  TargetRules target;
  bool writes_tflite = false;
  const KernelSet* kernels = nullptr;
  NumberMap holders{};  // By address_of(): how many constants had these bytes.
};

inline std::size_t address_of(const Bytes& bytes) { return reinterpret_cast<std::uintptr_t>(bytes.data()); }

}  // namespace detail

/// A node that a pass has found: its options and its operands.
template <class Op>
struct Match {
  Op op;
  std::vector<TensorId> inputs;
};

/// How a pass reads and edits the graph around the node that it visits.
///
/// A pass adds nodes and constants, and then ends with replace() or bypass(). Only the visited node can be replaced, so
/// no other reader of a tensor or constant ever sees a change. Nodes that this leaves unread go, and their origins pass
/// to the new ones. Whatever a pass adds and does not use goes too.
class Rewriter {
 public:
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const TargetRules& target() const { return context_.target; }

  /// The kernels for computing with constants. They may be null, unless the pass says that it `computes`.
  [[nodiscard]] const KernelSet* kernels() const { return context_.kernels; }

  /// The traits of a node's operator; null if it has no struct.
  [[nodiscard]] const OperatorInfo* info(const Node& of) const { return context_.operators.find(of.operation); }

  /// Whether a node may do more than compute its outputs from its inputs.
  [[nodiscard]] bool has_effects(const Node& of) const { return context_.calls.has_effects(graph_, of); }

  /// The id of the visited node.
  [[nodiscard]] NodeId visited() const { return visited_; }

  /// The visited node.
  [[nodiscard]] const Node& node() const { return graph_.node(visited_); }

  /// An input of the visited node; false if it is omitted.
  [[nodiscard]] TensorId input(std::size_t position = 0) const {
    return position < node().inputs.size() ? node().inputs[position] : TensorId{};
  }

  /// An output of the visited node.
  [[nodiscard]] TensorId output(std::size_t position = 0) const { return node().outputs.at(position); }

  [[nodiscard]] const Tensor& tensor(TensorId id) const { return graph().tensor(id); }

  /// Whether the tensor has its shape on every run, but for the open dimensions of its signature.
  [[nodiscard]] bool has_known_shape(TensorId id) const { return shapes_.is_known(id); }

  /// Whether the tensor has exactly its shape on every run.
  [[nodiscard]] bool has_fixed_shape(TensorId id) const {
    return has_known_shape(id) && open_dimensions(tensor(id)) == 0;
  }

  /// Whether the tensor is a dense constant that no run can change. False for an omitted input.
  [[nodiscard]] QGRAPH_API bool is_constant(TensorId id) const;

  /// Whether the tensor is an input or output of the graph, or must stay for another reason than its readers.
  [[nodiscard]] bool is_pinned(TensorId id) const { return dead_.is_pinned(id); }

  /// Whether a constant's bytes leave the file with its one use: no other tensor shares them.
  [[nodiscard]] QGRAPH_API bool owns_bytes(TensorId id) const;

  /// Whether one input reads the tensor and nothing else does, the graph's outputs included.
  [[nodiscard]] bool has_one_use(TensorId id) const { return graph_.consumers(id).size() == 1 && !dead_.is_pinned(id); }

  /// The node that writes a tensor; null if there is none, or if it has effects.
  [[nodiscard]] QGRAPH_API const Node* writer(TensorId id) const;

  /// The node that writes a tensor, if it is an `Op` with no effects.
  template <Operator Op>
  [[nodiscard]] std::optional<Match<Op>> producer(TensorId id) const {
    const Node* found = writer(id);
    if (found == nullptr || !found->operation.is<Op>()) return std::nullopt;
    return Match<Op>{found->operation.as<Op>(), found->inputs};
  }

  /// Whether the target has a kernel of `Op` for `type`, and the output format has the operator.
  template <Operator Op>
  [[nodiscard]] bool target_runs(ElementType type) const {
    return Op::support.on(target().runtime).contains(type) && (Op::code >= 0 || !context_.writes_tflite);
  }

  /// An object that lasts for one sweep over the graph, for a pass that must remember what it has seen.
  template <class T>
  T& memory() {
    return *static_cast<T*>(memory(&detail::type_key<T>, [] { return Memory{new T{}, &destroy<T>}; }));
  }

  /// Adds a tensor, such as an edited copy of a constant. Without a name, it is named as by add_constant().
  QGRAPH_API TensorId add_tensor(Tensor tensor, std::string_view purpose);

  /// Adds a constant, named after the visited node and `purpose`.
  QGRAPH_API TensorId add_constant(std::string_view purpose, const Array& values, Quantization quantization = {});

  /// Adds a node in front of the visited one. `output` gives whatever cannot be inferred.
  template <Operator Op>
  TensorId add(const Op& op, std::vector<TensorId> inputs, Tensor output) {
    return add(operation_of(op), std::move(inputs), std::move(output));
  }

  /// The same, where all can be inferred. Not a default argument, which each caller would build and destroy.
  template <Operator Op>
  [[gnu::noinline]] TensorId add(const Op& op, std::vector<TensorId> inputs) {
    return add(op, std::move(inputs), Tensor{});
  }

  /// The same, for the operation of a node in the graph.
  QGRAPH_API TensorId add(Operation operation, std::vector<TensorId> inputs, Tensor output = {});

  /// The same, for a node with any number of outputs.
  QGRAPH_API std::vector<TensorId> add_multiple(Operation operation, std::vector<TensorId> inputs,
                                                std::vector<Tensor> outputs);

  /// Has `op` compute the visited node's outputs, which keep their names, quantization and readers.
  template <Operator Op>
  [[gnu::noinline]] void replace(const Op& op, std::vector<TensorId> inputs) {
    Operation operation = operation_of(op);
    if (node().operation.is<Op>()) {
      operation = node().operation;
      operation.set(op);
    }
    replace(std::move(operation), std::move(inputs));
  }

  /// The same, for the operation of a node in the graph.
  QGRAPH_API void replace(Operation operation, std::vector<TensorId> inputs);

  /// Removes the visited node, and makes its outputs constants with these values. No output may be pinned.
  QGRAPH_API void replace_by_constants(std::span<const Array> values);

  /// Removes the visited node, whose one output equals the earlier tensor `value`.
  /// @return False, with nothing changed, if the two differ in type, shape or quantization, or both must stay.
  bool bypass(TensorId value) { return bypass({&value, 1}); }

  /// The same, with one tensor for each output.
  QGRAPH_API bool bypass(std::span<const TensorId> values);

  /// Ends the edit of the visited node and visits another, for a rewrite that spans several.
  /// @return False, with no node visited, if that node has gone.
  QGRAPH_API bool move_to(NodeId id);

 private:
  friend class PassDriver;

  QGRAPH_API Rewriter(Model& model, std::size_t graph, detail::RewriteContext& context);

  using Memory = std::unique_ptr<void, void (*)(void*)>;

  template <class T>
  static void destroy(void* object) {
    delete static_cast<T*>(object);
  }

  QGRAPH_API void* memory(const void* key, Memory (*make)());

  template <Operator Op>
  [[gnu::noinline]] Operation operation_of(const Op& op) {
    Operation operation = Operation::of(op);
    if (context_.operators.find(operation) == nullptr) context_.operators.add(operator_info<Op>);
    return operation;
  }

  [[nodiscard]] QGRAPH_API bool can_stand_for(TensorId value, TensorId result) const;
  QGRAPH_API Node remove_visited();
  QGRAPH_API void take_origins(NodeId id);
  QGRAPH_API void redirect(TensorId from, TensorId to);
  QGRAPH_API void infer_from(NodeId first);
  QGRAPH_API void pass_on_origins();

  // Ends a visit. `affected_` then lists the nodes to look at again.
  QGRAPH_API void commit();

  // Passes never see a malformed node: one with operands or options that its operator does not have.
  enum class Standing : std::uint8_t { unasked, pure, has_effects, malformed };
  [[nodiscard]] QGRAPH_API Standing standing(NodeId id) const;

  // The origins of a node that has gone.
  struct Legacy {
    OpCode code;
    std::vector<std::uint32_t> origins;
  };

  Graph& graph_;
  detail::RewriteContext& context_;
  ShapeInference shapes_;
  DeadNodeRemover dead_;
  std::optional<UniqueNames> names_;
  mutable std::vector<Standing> standings_;  // By node, since each reader of a wide one asks.
  std::vector<std::pair<const void*, Memory>> memories_;

  NodeId visited_;
  bool has_rewritten_ = false;
  NodeId neighbour_;  // It takes the origins where no node is added.
  std::vector<NodeId> heirs_;
  std::vector<NodeId> affected_;
  std::vector<TensorId> suspects_;
  std::vector<Legacy> legacies_;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/passes/rewriter_impl.hpp"
#endif
