#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "qgraph/ops/movement/arranging.hpp"
#include "qgraph/passes/fusion/clamps.hpp"

namespace qgraph {
namespace detail::rewrite {

inline TensorId add_swapped_axes(Rewriter& rewriter, TensorId matrices) {
  const int rank = rewriter.tensor(matrices).shape.rank();
  Shape order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis < rank - 2 ? axis : 2 * rank - 3 - axis);
  return rewriter.add(Transpose{}, {matrices, add_list(rewriter, "order", order)});
}

// The [O, I] weights that a float32 constant of one [I, O] matrix, or of its transpose, stands for. False if it is
// another tensor, or if a copy would grow the file.
inline TensorId add_weight_rows(Rewriter& rewriter, TensorId matrix, bool is_transposed) {
  const std::optional<FloatConstant> constant = FloatConstant::find(rewriter, matrix);
  if (!constant || constant->is_half() || constant->shape().rank() < 2) return {};
  const Shape& shape = constant->shape();
  if (is_transposed && shape.rank() == 2) return matrix;
  if (shape.elements(0, shape.rank() - 2) != 1 || constant->own_bytes() == 0) return {};
  if (is_transposed) return add_floats(rewriter, "weights", {shape[-2], shape[-1]}, constant->values());
  return add_floats(rewriter, "weights", {shape[-1], shape[-2]},
                    transposed(constant->values(), static_cast<std::size_t>(shape[-2])));
}

inline FullyConnected product_by_rows(int rank) {
  FullyConnected op;
  op.keep_num_dims = rank != 2;
  return op;
}

// Whether a tensor is a constant, perhaps stored as float16, integers or a sparse tensor.
inline bool is_learned(const Rewriter& rewriter, TensorId id) {
  for (int depth = 0; depth < 3; ++depth) {
    const Node* node = rewriter.writer(id);
    if (is_any<Dequantize, Densify, QuantizeOp, FakeQuant>(node)) id = node->inputs.at(0);
  }
  return rewriter.tensor(id).is_constant();
}

}  // namespace detail::rewrite

/// Turns a BatchMatMul by one constant matrix into a FullyConnected, which takes a bias, an activation and a scale for
/// each channel.
struct ReplaceBatchMatMulWithFC {
  static constexpr std::string_view name = "replace_const_batch_matmul_with_fc";

  void operator()(const BatchMatMul& op, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const TensorId x = rewriter.input(0);
    const int rank = dims_of(rewriter, x).rank();
    if (op.adj_x || !is_float(rewriter, x) || rank < 2 || rank < rewriter.tensor(rewriter.input(1)).shape.rank())
      return;
    if (const TensorId weights = add_weight_rows(rewriter, rewriter.input(1), op.adj_y)) {
      rewriter.replace(product_by_rows(rank), {x, weights, TensorId{}});
    }
  }
};

/// Turns a FullyConnected whose weights are computed at run time into BatchMatMul, an Add and an activation.
struct ReplaceNonConstFCWithBatchMatMul {
  static constexpr std::string_view name = "replace_non_const_fc_with_batch_matmul";
  static constexpr bool is_default = false;

  void operator()(const FullyConnected& op, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    TensorId x = rewriter.input(0);
    TensorId weights = rewriter.input(1);
    if (!is_float(rewriter, x) || !is_float(rewriter, weights) || is_learned(rewriter, weights)) return;
    const Shape dims = dims_of(rewriter, x);
    const Shape matrix = dims_of(rewriter, weights);
    const std::optional<Bounds> bounds = Bounds::of(op.activation);
    const std::optional<Operation> clamp = bounds ? clamp_operation(rewriter, *bounds) : std::nullopt;
    if (op.weights_format != 0 || matrix.rank() != 2 || (op.activation != Activation::none && !clamp)) return;
    if (op.keep_num_dims ? dims.rank() < 2 : matrix[1] <= 0) return;
    const TensorId bias = rewriter.input(2);
    if (bias && dims_of(rewriter, bias).rank() != 1) return;

    if (!op.keep_num_dims && (dims.rank() != 2 || dims[1] != matrix[1])) {
      const Shape rows{-1, matrix[1]};
      x = rewriter.add(reshape_to(rows), {x, add_list(rewriter, "shape", rows)});
    }
    // Converters transpose the right side of a MatMul to make weights of it.
    const Node* writer = rewriter.writer(weights);
    BatchMatMul product;
    product.adj_y = !is_any<Transpose>(writer) || integers_in(rewriter, writer->inputs.at(1)) != IntegerList{1, 0};
    if (!product.adj_y) weights = writer->inputs[0];

    if (!bias && !clamp) return rewriter.replace(product, {x, weights});
    const TensorId sums = rewriter.add(product, {x, weights}, like(rewriter, rewriter.output()));
    if (!bias) return rewriter.replace(*clamp, {sums});
    Add add;
    add.activation = op.activation;
    rewriter.replace(add, {sums, bias});
  }
};

}  // namespace qgraph
