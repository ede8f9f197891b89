#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "qgraph/ir/graph.hpp"
#include "qgraph/ops/operator_info.hpp"

namespace qgraph {

/// A node's operands as its graph declares them, for calling an operator's functions outside the interpreter.
class NodeValues {
 public:
  [[gnu::noinline]] NodeValues(const Graph& graph, const Node& node) {
    values_.reserve(node.inputs.size() + node.outputs.size());
    inputs_.reserve(node.inputs.size());
    outputs_.reserve(node.outputs.size());
    for (const TensorId id : node.inputs) inputs_.push_back(id ? &add(graph.tensor(id)) : nullptr);
    for (const TensorId id : node.outputs) outputs_.push_back(&add(graph.tensor(id)));
  }

  NodeValues(const NodeValues&) = delete;
  NodeValues& operator=(const NodeValues&) = delete;
  ~NodeValues() = default;

  /// Valid while this object lives.
  [[nodiscard]] Operands operands() const { return {inputs_, outputs_}; }

  /// Whether the operator can infer its outputs: it has a rule, and every input that decides a shape is a constant.
  [[nodiscard]] bool can_infer(const OperatorInfo& info) const {
    for (std::size_t at = 0; at < inputs_.size(); ++at) {
      const bool decides_shape = info.role(static_cast<int>(at)).kind == Role::Kind::shape;
      if (decides_shape && inputs_[at] != nullptr && !inputs_[at]->tensor->is_constant()) return false;
    }
    return info.infer != nullptr;
  }

 private:
  Value& add(const Tensor& tensor) {
    Value& value = values_.emplace_back(Value{&tensor, tensor.type, tensor.shape});
    // Inference only reads integers and single values; weights are left where they are, whatever their alignment.
    const bool single = types::plain.contains(tensor.type) &&
                        std::count(tensor.shape.begin(), tensor.shape.end(), 1) == tensor.shape.rank();
    if (tensor.data && !tensor.sparsity && (single || types::indices.contains(tensor.type))) {
      const Bytes& bytes = aligned_.emplace_back(tensor.data->aligned(bytes_of(tensor.type)));
      value.data = bytes.data();
      value.bytes = bytes.size();
    }
    return value;
  }

  std::vector<Value> values_;
  std::vector<Bytes> aligned_;
  std::vector<const Value*> inputs_;
  std::vector<Value*> outputs_;
};

/// Sets the shape and type of a node's outputs from its inputs.
/// @return False, leaving them as declared, if they are only known at run time.
inline bool infer_outputs(const OperatorInfo& info, Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const NodeValues values{graph, node};
  Operands operands = values.operands();
  const bool known = with_context([&] { return graph.describe(id); },
                                  [&] {
                                    info.check(node);
                                    if (!values.can_infer(info)) return false;
                                    info.infer(node.operation, operands);
                                    return true;
                                  });
  for (int at = 0; known && at < operands.output_count(); ++at) {
    Tensor& output = graph.tensor(node.outputs[static_cast<std::size_t>(at)]);
    output.type = operands.output(at).type;
    output.shape = operands.output(at).shape;
  }
  return known;
}

}  // namespace qgraph
