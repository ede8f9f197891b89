#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "qgraph/ops/movement/joining.hpp"
#include "qgraph/passes/fusion/matrix_products.hpp"

namespace qgraph {

/// TensorFlow's operators as old converters leave them: custom ones, for passes to replace.
namespace custom {

/// What they share. Another author's operator may have the same name, so the passes check the operands.
struct TensorFlowOperator : OperatorDefaults {
  static constexpr OpCode code = custom_code;
  static constexpr std::array roles{role::other.optional()};
  static constexpr bool variadic = true;
  static constexpr int outputs = any_number;
  static constexpr Support support{};
};

/// `left + right`.
struct AddV2 : TensorFlowOperator {
  static constexpr std::string_view name = "AddV2";
};

/// The product of two matrices. Its options say which are stored transposed.
struct MatMul : TensorFlowOperator {
  static constexpr std::string_view name = "MatMul";
};

/// As the built-in operator of that name.
struct BroadcastTo : TensorFlowOperator {
  static constexpr std::string_view name = "BroadcastTo";
};

/// As the built-in operator of that name.
struct SplitV : TensorFlowOperator {
  static constexpr std::string_view name = "SplitV";
};

}  // namespace custom

namespace detail::rewrite {

inline bool has_inputs(const Node& node, std::size_t count) {
  return node.inputs.size() == count &&
         std::find(node.inputs.begin(), node.inputs.end(), TensorId{}) == node.inputs.end();
}

// Whether the visited node has two inputs and one output of one type, on which `Op` computes what TensorFlow does.
template <class Op>
bool is_binary_for(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (!has_inputs(node, 2) || node.outputs.size() != 1) return false;
  const ElementType type = rewriter.tensor(node.outputs[0]).type;
  for (const TensorId id : {node.inputs[0], node.inputs[1], node.outputs[0]}) {
    const Tensor& operand = rewriter.tensor(id);
    if (operand.type != type || (types::quantized.contains(type) && operand.quantization.empty())) return false;
  }
  return rewriter.target_runs<Op>(type);
}

// The source of a BroadcastTo, if `other` enlarges it just as much; otherwise `id`.
inline TensorId without_broadcast(const Rewriter& rewriter, TensorId id, TensorId other) {
  const Node* node = rewriter.writer(id);
  if (!is_any<BroadcastTo, custom::BroadcastTo>(node) || !has_inputs(*node, 2)) return id;
  const TensorId source = node->inputs[0];
  const IntegerList wanted = integers_in(rewriter, node->inputs[1]);
  const Shape from = dims_of(rewriter, source);
  const Shape beside = dims_of(rewriter, other);
  const auto rank = static_cast<int>(wanted.size());
  if (rank == 0 || rank > std::max(from.rank(), beside.rank()) || !have_same_encoding(rewriter, source, id)) return id;
  for (int back = 1; back <= rank; ++back) {
    const std::int64_t size = wanted[static_cast<std::size_t>(rank - back)];
    const auto supplies = [&](const Shape& dims) { return back <= dims.rank() && dims[-back] == size; };
    if (size != 1 && !supplies(from) && !supplies(beside)) return id;
  }
  return source;
}

// An int64 constant as int32, which is all that ONE takes for shapes.
inline TensorId narrowed(Rewriter& rewriter, TensorId id) {
  const IntegerList wide = integers_in(rewriter, id);
  const std::vector<std::int32_t> narrow(wide.begin(), wide.end());
  if (rewriter.tensor(id).type != ElementType::int64 || wide.empty() ||
      !std::equal(wide.begin(), wide.end(), narrow.begin())) {
    return id;
  }
  return rewriter.add_constant("sizes", Array::of(rewriter.tensor(id).shape, narrow));
}

}  // namespace detail::rewrite

/// Turns the custom AddV2 into Add, and drops a BroadcastTo before it that Add makes needless.
struct ResolveCustomOpAdd {
  static constexpr std::string_view name = "resolve_customop_add";
  using Operators = TypeList<custom::AddV2, custom::BroadcastTo>;

  void operator()(const custom::AddV2& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (!is_binary_for<Add>(rewriter)) return;
    const TensorId left = without_broadcast(rewriter, rewriter.input(0), rewriter.input(1));
    rewriter.replace(Add{}, {left, without_broadcast(rewriter, rewriter.input(1), left)});
  }
};

/// Turns the custom BatchMatMulV2 into BatchMatMul.
struct ResolveCustomOpBatchMatMul {
  static constexpr std::string_view name = "resolve_customop_batchmatmul";

  void operator()(const BatchMatMulV2& op, Rewriter& rewriter) const {
    if (detail::rewrite::is_binary_for<BatchMatMul>(rewriter)) rewriter.replace(op.builtin, rewriter.node().inputs);
  }
};

/// Turns the custom MatMul into FullyConnected.
struct ResolveCustomOpMatMul {
  static constexpr std::string_view name = "resolve_customop_matmul";
  using Operators = TypeList<custom::MatMul>;

  void operator()(const custom::MatMul& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (!is_binary_for<FullyConnected>(rewriter)) return;
    const TensorId left = rewriter.input(0);
    const TensorId right = rewriter.input(1);
    const int rank = rewriter.tensor(left).shape.rank();
    const Tensor& matrix = rewriter.tensor(right);
    const FlexReader options{rewriter.node().operation.custom_options.span()};
    bool transpose_a = false;
    bool transpose_b = false;
    options("transpose_a", transpose_a);
    options("transpose_b", transpose_b);
    if (matrix.shape.rank() != 2 || (transpose_a && rank < 2) || matrix.quantization.per_channel()) return;
    if ((transpose_a || !transpose_b) && !rewriter.target_runs<Transpose>(matrix.type)) return;

    TensorId weights = transpose_b ? right : add_weight_rows(rewriter, right, false);
    if (!weights) weights = add_swapped_axes(rewriter, right);
    // An empty shape is a matrix whose shape the file does not give.
    rewriter.replace(product_by_rows(rank == 0 ? 2 : rank),
                     {transpose_a ? add_swapped_axes(rewriter, left) : left, weights, TensorId{}});
  }
};

/// Turns the custom SplitV into the built-in one.
struct ResolveCustomOpSplitV {
  static constexpr std::string_view name = "resolve_customop_splitv";
  using Operators = TypeList<custom::SplitV>;

  void operator()(const custom::SplitV& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node& node = rewriter.node();
    if (!has_inputs(node, 3) || !rewriter.target_runs<SplitV>(rewriter.tensor(node.inputs[0]).type)) return;
    if (node.outputs.empty() || rewriter.tensor(node.inputs[1]).shape != Shape{std::ssize(node.outputs)}) return;
    SplitV split;
    split.num_splits = static_cast<int>(node.outputs.size());
    rewriter.replace(split, {node.inputs[0], narrowed(rewriter, node.inputs[1]), narrowed(rewriter, node.inputs[2])});
  }
};

/// Turns the custom BroadcastTo into the built-in one.
struct ResolveFormerCustomOp {
  static constexpr std::string_view name = "resolve_former_customop";
  using Operators = TypeList<custom::BroadcastTo>;

  void operator()(const custom::BroadcastTo& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node& node = rewriter.node();
    if (!has_inputs(node, 2) || node.outputs.size() != 1) return;
    if (!types::indices.contains(rewriter.tensor(node.inputs[1]).type)) return;
    if (!rewriter.target_runs<BroadcastTo>(rewriter.tensor(node.inputs[0]).type)) return;
    rewriter.replace(BroadcastTo{}, {node.inputs[0], narrowed(rewriter, node.inputs[1])});
  }
};

}  // namespace qgraph
