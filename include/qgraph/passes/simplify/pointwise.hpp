#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/ops/unary.hpp"
#include "qgraph/passes/detail/additions.hpp"

// Pointwise nodes, which can do their work before or after a move.
namespace qgraph::detail::rewrite {

// The operators that compute each element from the matching ones of their inputs, which broadcast.
using PointwiseOps =
    Concat<UnaryOps, ArithmeticOps, ComparisonOps, TypeList<Cast, QuantizeOp, Dequantize, FakeQuant, AddN, SelectV2>>;

// The one input of a pointwise node that is no constant; false if there are more.
inline TensorId sole_variable(const Rewriter& rewriter, const Node& node) {
  if (!is_any<PointwiseOps>(node) || !is_understood(rewriter, node)) return {};
  if (is_any<AddN, Atan2>(node)) return {};  // Their constants do not broadcast.
  TensorId found;
  for (const TensorId id : node.inputs) {
    if (!is_uniform(rewriter.tensor(id))) return {};
    if (rewriter.is_constant(id)) continue;
    if (found && found != id) return {};
    found = id;
  }
  const Tensor& result = rewriter.tensor(node.outputs[0]);
  if (!found || !is_uniform(result)) return {};
  return signature_of(result) == signature_of(rewriter.tensor(found)) ? found : TensorId{};
}

// Whether each constant input of `node` is one value, or a list along `axis` of `rank` axes.
inline bool varies_only_along(const Rewriter& rewriter, const Node& node, int rank, int axis) {
  return all_of(node.inputs, [&](TensorId id) {
    const Shape& shape = rewriter.tensor(id).shape;
    return !rewriter.is_constant(id) || shape.elements() == 1 ||
           (axis >= 0 && with_rank(shape, rank)[axis] == shape.elements());
  });
}

// Adds a copy of a pointwise node that reads `source`, and has its constants along the last axis.
inline TensorId add_pointwise(Rewriter& rewriter, const Node& node, TensorId source) {
  std::vector<TensorId> inputs = node.inputs;
  for (TensorId& id : inputs) {
    const Shape& shape = rewriter.tensor(id).shape;
    const Shape list = shape.elements() == 1 ? Shape{} : Shape{shape.elements()};
    const bool fits = shape.rank() <= std::min(rewriter.tensor(source).shape.rank(), 1);
    id = !rewriter.is_constant(id) ? source : fits ? id : add_variant(rewriter, id, list);
  }
  return rewriter.add(node.operation, std::move(inputs), encoded_like(rewriter.tensor(node.outputs[0])));
}

}  // namespace qgraph::detail::rewrite
