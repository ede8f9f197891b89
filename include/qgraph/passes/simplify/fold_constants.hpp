#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/all.hpp"
#include "qgraph/ops/node_values.hpp"
#include "qgraph/passes/detail/constants.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"

namespace qgraph {
namespace detail::rewrite {

// Whether the visited node's results follow from constants alone, and may become constants.
inline bool is_foldable(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  const auto is_given = [&](TensorId id) {
    return !id || rewriter.is_constant(id) || (rewriter.tensor(id).sparsity && node.operation.is<Densify>());
  };
  const auto may_go = [&](TensorId id) {
    return !rewriter.is_pinned(id) && types::plain.contains(rewriter.tensor(id).type);
  };
  if (node.outputs.empty() || !all_of(node.inputs, is_given)) return false;
  // TensorFlow's AddV2 is the one custom operator that is known to be pure.
  const bool is_pure =
      node.operation.code == custom_code ? node.operation.name == "AddV2" : !rewriter.has_effects(node);
  return is_pure && rewriter.kernels() != nullptr && all_of(node.outputs, may_go);
}

// The visited node's results, from the reference kernels; none if it fails, which is then left to the run.
inline std::vector<Array> compute_results(const Rewriter& rewriter, std::size_t memory_limit) {
  Model model;
  Graph& graph = model.graphs.emplace_back();
  const Node& original = rewriter.node();
  Node node{original.operation.code == custom_code ? Operation::of(Add{}) : original.operation};
  for (const TensorId id : original.inputs) node.inputs.push_back(id ? graph.add_tensor(rewriter.tensor(id)) : id);
  for (const TensorId id : original.outputs) node.outputs.push_back(graph.add_tensor(rewriter.tensor(id)));
  graph.outputs = node.outputs;
  graph.add_node(std::move(node));
  try {
    const InterpreterOptions options{
        .target = rewriter.target(), .kernels = Kernels::reference, .memory_limit = memory_limit};
    return BasicInterpreter{std::move(model), *rewriter.kernels(), options}.run({});
  } catch (const Error&) {
    return {};
  }
}

// A rough count of the steps that computing the visited node takes.
inline double folding_steps(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  const OperatorInfo* info = rewriter.info(node);
  double size = 0;
  for (const TensorId id : node.inputs) size += id ? static_cast<double>(rewriter.tensor(id).shape.elements()) : 0;
  if (info == nullptr) return size;
  if (info->quadratic || (info->multiply_adds != nullptr && !is_understood(rewriter, node))) return size * size;
  if (info->multiply_adds == nullptr) return size;
  const NodeValues values{rewriter.graph(), node};
  return size + static_cast<double>(info->multiply_adds(node.operation, values.operands()));
}

// Folds the visited node if its results take no more of the file than the node and the constants that go with it.
inline void fold_without_growth(Rewriter& rewriter) {
  constexpr std::size_t bytes_of_node = 64;
  std::size_t room = bytes_of_node;
  for (const TensorId id : rewriter.node().inputs)
    room += rewriter.owns_bytes(id) ? rewriter.tensor(id).data->size() : 0;
  std::size_t expected = 0;
  for (const TensorId id : rewriter.node().outputs) {
    const Tensor& result = rewriter.tensor(id);
    if (rewriter.has_known_shape(id)) expected += bytes_of(result.type, result.shape.elements());
  }
  // The time of folding stays in proportion to the size of the file.
  if (expected > room || folding_steps(rewriter) > 0x1p20 + 256 * static_cast<double>(room)) return;

  const std::vector<Array> results = compute_results(rewriter, 16 * room + (1U << 24U));
  std::size_t needed = 0;
  for (const Array& result : results) needed += result.bytes.size();
  if (!results.empty() && needed <= room) rewriter.replace_by_constants(results);
}

// Whether the node is how a file keeps weights small, or records a range that training has learned.
inline bool is_encoding_step(const Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (node.operation.is<Dequantize>() && rewriter.input()) {
    const Tensor& stored = rewriter.tensor(rewriter.input());
    return stored.type != ElementType::float16 || stored.shape.elements() > 1;
  }
  if (node.operation.is<QuantizeOp>()) {
    const std::span<const Use> uses = rewriter.graph().consumers(rewriter.output());
    return any_of(uses, [&](Use use) { return rewriter.graph().node(use.node).operation.is<Dequantize>(); });
  }
  return is_any<Densify, FakeQuant>(node);
}

// Folds the operators that need no kernel, as they read no value or change none.
inline bool fold_from_shapes(Rewriter& rewriter) {
  const Node& node = rewriter.node();
  if (!is_any<ReshapingOps, ShapeOf, Rank>(node) || !is_understood(rewriter, node)) return false;
  const Tensor& input = rewriter.tensor(rewriter.input());
  Array result{rewriter.tensor(rewriter.output()).type, rewriter.tensor(rewriter.output()).shape};
  if (rewriter.is_pinned(rewriter.output())) return false;
  if (node.operation.is<Rank>()) {
    result.bytes = Bytes::own(std::vector{input.shape.rank()});
  } else if (node.operation.is<ShapeOf>() && open_dimensions(input) == 0) {
    result.bytes = result.type == ElementType::int32
                       ? Bytes::own(std::vector<std::int32_t>(input.shape.begin(), input.shape.end()))
                       : Bytes::own(IntegerList(input.shape.begin(), input.shape.end()));
  } else if (rewriter.is_constant(rewriter.input()) && is_any<ReshapingOps>(node) && input.type == result.type) {
    result.bytes = *input.data;  // A file holds equal bytes once.
  } else {
    return false;
  }
  rewriter.replace_by_constants({&result, 1});
  return true;
}

}  // namespace detail::rewrite

/// Computes nodes whose inputs are constants, and Shape and Rank of fixed shapes, unless that would grow the file.
struct FoldConstants {
  static constexpr std::string_view name = "fold_constants";
  static constexpr auto aliases = std::to_array<std::string_view>(
      {"fold_add_v2", "fold_dwconv", "fold_fully_connected", "fold_mul", "fold_reshape", "fold_shape", "fold_squeeze"});
  static constexpr bool computes = true;

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (fold_from_shapes(rewriter) || !is_foldable(rewriter)) return;
    if (!is_encoding_step(rewriter)) fold_without_growth(rewriter);
  }
};

/// The base of a pass that computes every `Op` of constants, however large the result.
template <Operator Op>
struct FoldEvery {
  static constexpr bool is_default = false;
  static constexpr bool computes = true;

  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    if (!detail::rewrite::is_foldable(rewriter)) return;
    const std::vector<Array> results = detail::rewrite::compute_results(rewriter, InterpreterOptions{}.memory_limit);
    if (!results.empty()) rewriter.replace_by_constants(results);
  }
};

/// Stores each constant that is cast in the type that it is cast to.
struct FoldCast : FoldEvery<Cast> {
  static constexpr std::string_view name = "fold_cast";
};

/// Stores sparse weights densely.
struct FoldDensify : FoldEvery<Densify> {
  static constexpr std::string_view name = "fold_densify";
};

/// Stores float16 and quantized constants that are dequantized as float32.
struct FoldDequantize : FoldEvery<Dequantize> {
  static constexpr std::string_view name = "fold_dequantize";
};

/// Stores what a Gather takes from a constant.
struct FoldGather : FoldEvery<Gather> {
  static constexpr std::string_view name = "fold_gather";
};

/// Stores the dense result of a SparseToDense.
struct FoldSparseToDense : FoldEvery<SparseToDense> {
  static constexpr std::string_view name = "fold_sparse_to_dense";
};

}  // namespace qgraph
