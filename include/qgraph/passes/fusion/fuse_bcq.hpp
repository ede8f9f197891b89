#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/bcq.hpp"
#include "qgraph/ops/indexing/gathering.hpp"
#include "qgraph/ops/weighted.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/fusion/bcq_codes.hpp"
#include "qgraph/passes/simplify/permutation.hpp"
#include "qgraph/passes/unique_names.hpp"

namespace qgraph {
namespace detail::rewrite {

// Rewrites one graph. It works without a Rewriter, as the codes come from the main graph and may be dead tensors there.
class BcqFuser {
 public:
  BcqFuser(Graph& graph, const CodeBook& book)
      : graph_{graph}, book_{book}, names_{graph}, operands_(book.matrices().size()) {}

  bool run() {
    bool changed = false;
    for (const NodeId id : graph_.nodes()) {
      const Operation& operation = graph_.node(id).operation;
      if (!operation.is<Gather>() && !operation.is<FullyConnected>()) continue;
      visited_ = id;
      old_ = graph_.node(id);
      changed |= operation.is<Gather>() ? fuse(operation.as<Gather>()) : fuse(operation.as<FullyConnected>());
    }
    return changed;
  }

 private:
  struct Operands {
    TensorId scales;
    TensorId codes;
    TensorId clusters;
  };

  [[nodiscard]] const Tensor& input(std::size_t position) const { return graph_.tensor(old_.inputs.at(position)); }

  TensorId add_tensor(Tensor tensor, std::string_view purpose) {
    tensor.name = names_.claim(text(graph_.tensor(old_.outputs.at(0)).name, "/", purpose));
    return graph_.add_tensor(std::move(tensor));
  }

  TensorId add_constant(const Array& values, std::string_view purpose) {
    return add_tensor({.type = values.type, .shape = values.shape, .has_rank = true, .data = values.bytes}, purpose);
  }

  TensorId add_list(const Shape& values, std::string_view purpose) {
    return add_constant(Array::of<std::int32_t>({values.rank()}, {values.begin(), values.end()}), purpose);
  }

  Operands operands_of(const BinaryCodes& matrix) {
    Operands& operands = operands_[static_cast<std::size_t>(&matrix - book_.matrices().data())];
    if (!operands.scales) {
      operands = {add_tensor(matrix.scales, "alpha"), add_tensor(matrix.codes, "packed_binary_code"),
                  add_constant(matrix.clusters, "clusters")};
    }
    return operands;
  }

  TensorId add(Operation operation, std::vector<TensorId> inputs, const Shape& shape) {
    const TensorId result = add_tensor({.shape = shape}, operation.name);
    last_ = graph_.add_node({std::move(operation), std::move(inputs), {result}, {}, {}, old_.origins}, visited_);
    return result;
  }

  TensorId add_transpose(TensorId value, const Shape& order) {
    const Shape shape = permuted(graph_.tensor(value).shape, order);
    return add(Operation::of(Transpose{}), {value, add_list(order, "order")}, shape);
  }

  TensorId add_reshape(TensorId value, const Shape& dims, const Shape& shape) {
    return add(Operation::of(reshape_to(dims)), {value, add_list(dims, "shape")}, shape);
  }

  // The node that was added last takes over the visited one's output.
  bool finish() {
    graph_.remove_node(visited_);
    graph_.set_output(last_, 0, old_.outputs[0]);
    return true;
  }

  bool fuse(const Gather& gather) {
    const std::optional<CodedWeights> table = book_.find(input(0));
    if (!table || gather.batch_dims != 0 || gather.axis < -2 || gather.axis > 1) return false;
    if (!types::indices.contains(input(1).type)) return false;
    const Operands coded = operands_of(*table->codes);
    const int picked = input(0).shape.resolve(gather.axis);
    BCQGather op;
    op.input_hidden_size = input(0).shape[table->is_transposed ? 0 : 1];
    op.axis = table->is_transposed ? 1 - picked : picked;

    const Shape& positions = input(1).shape;
    Shape shape = op.axis == 0 ? Shape{} : Shape{table->codes->rows};
    for (const int dim : positions) shape.push_back(dim);
    if (op.axis == 0) shape.push_back(op.input_hidden_size);
    const TensorId result = add(Operation::of(op), {coded.scales, coded.codes, old_.inputs[1], coded.clusters}, shape);
    if (table->is_transposed && positions.rank() > 0) {
      // The axis that is not picked moves to the other end.
      const int shift = op.axis == 0 ? positions.rank() : 1;
      Shape order;
      for (int axis = 0; axis < shape.rank(); ++axis) order.push_back((axis + shift) % shape.rank());
      add_transpose(result, order);
    }
    return finish();
  }

  // The operators multiply columns, where a FullyConnected has rows.
  TensorId add_product(const BinaryCodes& matrix, const FullyConnected& layer, TensorId rows, int hidden) {
    const Operands coded = operands_of(matrix);
    const TensorId columns = add_transpose(rows, {1, 0});
    const TensorId bias = old_.inputs.size() > 2 ? old_.inputs[2] : TensorId{};
    return add(Operation::of(BCQFullyConnected{{}, hidden, layer.activation}),
               {columns, coded.scales, coded.codes, bias, coded.clusters},
               {matrix.rows, graph_.tensor(columns).shape[1]});
  }

  [[nodiscard]] const BinaryCodes* matrix_at(std::size_t position) const {
    const std::optional<CodedWeights> found = book_.find(input(position));
    if (!found) return nullptr;
    // A name does not tell which way round a square matrix is. As weights, converters have made it upright.
    const bool is_square = input(position).shape[0] == input(position).shape[1];
    const bool is_upright = !found->is_transposed || (position == 1 && is_square && !book_.has_metadata());
    return is_upright ? found->codes : nullptr;
  }

  bool fuse(const FullyConnected& layer) {
    if (layer.weights_format != 0 || input(0).type != ElementType::float32) return false;
    if (const BinaryCodes* matrix = matrix_at(1)) return fuse_weights(*matrix, layer);
    // Here the matrix is the input. A bias would go with the columns of the result, and the operator's goes with rows.
    const BinaryCodes* matrix = matrix_at(0);
    const Tensor& other = input(1);
    if (matrix == nullptr || other.is_constant() || (old_.inputs.size() > 2 && old_.inputs[2])) return false;
    if (other.type != ElementType::float32 || other.shape.rank() != 2 || other.shape[1] != input(0).shape[1])
      return false;
    add_product(*matrix, layer, old_.inputs[1], other.shape[1]);
    return finish();
  }

  bool fuse_weights(const BinaryCodes& matrix, const FullyConnected& layer) {
    const int hidden = input(1).shape[1];
    const Shape& shape = input(0).shape;
    const Shape dims = signature_of(input(0));
    const Tensor& output = graph_.tensor(old_.outputs.at(0));
    const Shape result_dims = signature_of(output);
    const bool restores_rank = layer.keep_num_dims && shape.rank() != 2;
    if (hidden == 0 || (restores_rank && (result_dims.rank() == 0 || count_open(result_dims) > 1))) return false;

    TensorId rows = old_.inputs[0];
    if (dims.rank() != 2 || dims[1] != hidden) {
      rows = add_reshape(rows, {-1, hidden}, {std::max<std::int64_t>(shape.elements() / hidden, 1), hidden});
    }
    const TensorId result = add_transpose(add_product(matrix, layer, rows, hidden), {1, 0});
    if (restores_rank) add_reshape(result, result_dims, output.shape);
    return finish();
  }

  Graph& graph_;
  const CodeBook& book_;
  UniqueNames names_;
  std::vector<Operands> operands_;  // For each matrix, once it is used.
  NodeId visited_;
  Node old_;
  NodeId last_;
};

inline void drop_code_outputs(Model& model, const CodeBook& book) {
  Graph& graph = model.main();
  std::vector<TensorId> kept;
  std::vector<bool> is_dropped(graph.tensor_id_limit());
  for (std::size_t at = 0; at < graph.outputs.size(); ++at) {
    is_dropped[graph.outputs[at].index()] = true;
    if (!book.is_extra(at)) kept.push_back(graph.outputs[at]);
  }
  for (const TensorId id : kept) is_dropped[id.index()] = false;
  graph.outputs = std::move(kept);
  for (Signature& signature : model.signatures) {
    if (signature.graph != 0) continue;
    std::erase_if(signature.outputs, [&](const Signature::Port& port) { return is_dropped.at(port.tensor.index()); });
  }
}

}  // namespace detail::rewrite

/// Replaces FullyConnected and Gather by Circle's BCQ operators where the model carries binary codes for their weights,
/// and drops the outputs that carried them. The codes only approximate the weights, so results change.
struct FuseBCQ {
  static constexpr std::string_view name = "fuse_bcq";
  static constexpr bool is_default = false;
  using Operators = BinaryCodedOps;

  /// Does all the work, on the whole model.
  static bool start(Model& model) {
    using namespace detail::rewrite;
    const CodeBook book{model.main()};
    bool changed = book.has_metadata();
    for (Graph& graph : model.graphs) changed |= BcqFuser{graph, book}.run();
    if (changed) drop_code_outputs(model, book);
    return changed;
  }
};

}  // namespace qgraph
