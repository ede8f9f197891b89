#pragma once

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/passes/shape_inference.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

inline bool is_open(const Tensor& tensor, int axis) {
  return tensor.signature && tensor.signature->rank() == tensor.shape.rank() && (*tensor.signature)[axis] < 0;
}

}  // namespace detail

QGRAPH_API ShapeInference::ShapeInference(Graph& graph, const OperatorSet& operators, bool is_called)
    : graph_{graph},
      operators_{operators},
      is_called_{is_called},
      is_output_(graph.tensor_id_limit()),
      trust_(graph.tensor_id_limit()) {
  for (const TensorId id : graph.outputs) is_output_.at(id.index()) = true;
  std::optional<bool> scalars_are_open;
  for (const TensorId id : graph.inputs) {
    const Tensor& input = graph.tensor(id);
    if (input.shape.rank() > 0 || input.has_rank) continue;
    if (!scalars_are_open) scalars_are_open = is_called || has_unknown_rank(graph, input);
    if (*scalars_are_open) distrust(id);
  }
}

QGRAPH_API bool ShapeInference::infer(NodeId id) { return update(id, false); }

QGRAPH_API void ShapeInference::infer_new(NodeId id) { update(id, true); }

QGRAPH_API void ShapeInference::make_constant(TensorId id, const Array& values) {
  Tensor& tensor = graph_.tensor(id);
  tensor.type = values.type;
  tensor.shape = values.shape;
  tensor.signature.reset();
  tensor.shape_omitted = false;
  tensor.data = values.bytes;
  if (id.index() < trust_.size()) trust_[id.index()] = Trust::declared;
}

QGRAPH_API bool ShapeInference::update(NodeId id, bool is_new) {
  const Node& node = graph_.node(id);
  trust_.resize(graph_.tensor_id_limit());
  bool known = true;
  bool open = false;
  for (const TensorId input : node.inputs) {
    known = known && is_known(input);
    open = open || (input && open_dimensions(graph_.tensor(input)) > 0);
  }
  const Results results = known || is_new ? evaluate(id, !known || open || is_called_) : std::nullopt;
  const Results other_sizes = results && open ? evaluate_stretched(id) : std::nullopt;
  const Results& stretched = open ? other_sizes : results;
  bool changed = false;
  for (std::size_t at = 0; at < node.outputs.size(); ++at) {
    const TensorId output = node.outputs[at];
    if (!results) {
      trust_[output.index()] = Trust::unknown;
      continue;
    }
    const Result& result = (*results)[at];
    const Shape* other = stretched ? &(*stretched)[at].shape : nullptr;
    if (other != nullptr && other->rank() != result.shape.rank()) other = nullptr;
    changed |=
        assign(output, result, other, known && !open, known && other != nullptr ? Trust::inferred : Trust::unknown);
  }
  return changed;
}

QGRAPH_API bool ShapeInference::assign(TensorId id, const Result& result, const Shape* stretched, bool is_exact,
                                       Trust new_trust) {
  Tensor& tensor = graph_.tensor(id);
  const bool same = tensor.type == result.type && tensor.shape == result.shape;
  const bool is_output = id.index() < is_output_.size() && is_output_[id.index()];
  // Stretching can miss an open dimension, so those that the file declares stay, unless every input is fixed.
  const bool stays_open = tensor.shape.rank() == result.shape.rank() && (is_output || !is_exact);
  Shape signature = result.shape;
  for (int axis = 0; axis < signature.rank(); ++axis) {
    const bool follows = stretched != nullptr && (*stretched)[axis] != result.shape[axis];
    if (follows || (stays_open && detail::is_open(tensor, axis))) signature.set(axis, -1);
  }
  const bool changed = !same || signature != tensor.signature.value_or(tensor.shape);

  if (is_output) {
    if (!same && trust(id) == Trust::inferred) {
      fail("output ", quote(tensor.name), " would change from ", tensor.type, " ", tensor.shape, " to ", result.type,
           " ", result.shape);
    }
    trust_[id.index()] = changed ? Trust::unknown : new_trust;
    return false;
  }
  trust_[id.index()] = new_trust;
  tensor.type = result.type;
  tensor.shape = result.shape;
  if (tensor.signature || signature != result.shape) tensor.signature = signature;
  return changed;
}

QGRAPH_API ShapeInference::Results ShapeInference::evaluate(NodeId id, bool may_fail) const {
  const Node& node = graph_.node(id);
  const OperatorInfo* info = operators_.find(node.operation);
  if (info == nullptr) return std::nullopt;
  const NodeValues values{graph_, node};
  Operands operands = values.operands();
  try {
    info->check(node);
    if (!values.can_infer(*info)) return std::nullopt;
    info->infer(node.operation, operands);
  } catch (const Unsupported&) {
    return std::nullopt;
  } catch (const Error&) {
    if (!may_fail) throw;
    return std::nullopt;
  }
  std::vector<Result> results;
  results.reserve(node.outputs.size());
  for (int at = 0; at < operands.output_count(); ++at) {
    const Value& output = operands.output(at);
    // Kernels see packed constants widened, so a node that passes on their type writes the wide one.
    results.push_back({output.type == output.tensor->type ? output.type : expanded_type(output.type), output.shape});
  }
  return results;
}

// Operators only infer from plain sizes. The dimensions that move when the open ones are stretched are open too.
QGRAPH_API ShapeInference::Results ShapeInference::evaluate_stretched(NodeId id) {
  constexpr std::int64_t factor = 120;  // Above any usual stride, and a multiple of the usual block sizes.
  const std::vector<TensorId>& inputs = graph_.node(id).inputs;
  std::vector<Result> declared(inputs.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (inputs[at]) declared[at].shape = graph_.tensor(inputs[at]).shape;
  }
  bool fits = true;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!inputs[at]) continue;
    const Shape& shape = declared[at].shape;
    Tensor& tensor = graph_.tensor(inputs[at]);
    double elements = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const std::int64_t size = std::max(shape[axis], 1) * (detail::is_open(tensor, axis) ? factor : 1);
      elements *= static_cast<double>(size);
      fits = fits && size <= std::numeric_limits<int>::max() && elements <= static_cast<double>(max_elements);
      if (fits && detail::is_open(tensor, axis)) tensor.shape.set(axis, size);
    }
  }
  Results results = fits ? evaluate(id, true) : std::nullopt;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (inputs[at]) graph_.tensor(inputs[at]).shape = declared[at].shape;
  }
  return results;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
