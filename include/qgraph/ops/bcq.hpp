#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "qgraph/ops/weighted.hpp"

namespace qgraph {

/// What Circle's two operators on a binary-coded matrix share. Each row of the matrix is a sum of scaled vectors of ±1.
/// Its `clusters` are int32 [K, 2]: the number of vectors in a row, and the number of such rows.
///
/// They have no kernel: ONE does not publish how the vectors are packed into bits.
struct BinaryCodedOperator : OperatorDefaults {
  static constexpr Support support{.one = types::f32};

 protected:
  static std::int64_t rows(const Value& clusters) {
    const std::vector<std::int64_t> pairs = clusters.expect(types::s32).integers();
    require(pairs.size() % 2 == 0, clusters, " must hold pairs of numbers");
    std::int64_t count = 0;
    for (std::size_t at = 1; at < pairs.size(); at += 2) {
      require(pairs[at] >= 0 && count < max_elements, clusters, " has a cluster of ", pairs[at], " rows");
      count += pairs[at];
    }
    return count;
  }
};

/// `activation(matrix · input + bias)` for an input of [hidden, batch]. Its inputs are that one, the matrix's scales
/// and codes, the bias and the clusters.
struct BCQFullyConnected : BinaryCodedOperator {
  static constexpr std::string_view name = "BCQFullyConnected";
  static constexpr OpCode code = -3;
  static constexpr std::string_view table = "BCQFullyConnectedOptions";
  static constexpr std::array roles{role::activation, role::other, role::other, role::other.optional(), role::shape};

  int weights_hidden_size = 0;
  Activation activation = Activation::none;

  void fields(auto& field) {
    field("weights_hidden_size", weights_hidden_size);
    field("fused_activation_function", activation);
  }

  void check() const { check_activation(activation); }

  static void infer(Operands& node) {
    const Shape shape{rows(node.input(4)), node.input(0).expect_rank(2).shape[1]};
    WeightedOperator::check_bias(node, 3, shape[0]);
    node.set_output(0, ElementType::float32, shape);
  }
};

/// Picks rows or columns of the matrix. Its inputs are the scales, the codes, the positions and the clusters.
struct BCQGather : BinaryCodedOperator {
  static constexpr std::string_view name = "BCQGather";
  static constexpr OpCode code = -4;
  static constexpr std::string_view table = "BCQGatherOptions";
  static constexpr std::array roles{role::other, role::other, role::index, role::shape};

  int input_hidden_size = 0;  ///< The matrix's columns. The codes round them up to a multiple of 32.
  int axis = 0;

  void fields(auto& field) {
    field("input_hidden_size", input_hidden_size);
    field("axis", axis);
  }

  void infer(Operands& node) const {
    const std::int64_t coded = std::int64_t{node.input(1).expect_rank(2).shape[1]} * 32;
    const Shape matrix{rows(node.input(3)), input_hidden_size > 0 ? input_hidden_size : coded};
    const bool picks_rows = matrix.resolve(axis) == 0;
    Shape shape = picks_rows ? Shape{} : Shape{matrix[0]};
    for (const int dim : node.input(2).expect(types::indices).shape) shape.push_back(dim);
    if (picks_rows) shape.push_back(matrix[1]);
    node.set_output(0, ElementType::float32, shape);
  }
};

/// The operators of this file. Having no kernels, they are in builtin_operators() and not in BuiltinOps.
using BinaryCodedOps = TypeList<BCQFullyConnected, BCQGather>;

}  // namespace qgraph
