#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/ops/weighted.hpp"
#include "qgraph/quant/accurate/matrix.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"

namespace qgraph::detail::accurate {

// Matrix products. Large ones run as a float layer of the caller's kernels, so no second GEMM is compiled or linked.
class Products {
 public:
  explicit Products(const KernelSet& kernels) : kernels_{kernels} {
    for (const Operation& layer : {Operation::of(Conv2D{}), Operation::of(FullyConnected{})}) {
      const OperatorInfo* info = kernels.operators().find(layer);
      if (info != nullptr && kernels.find(*info, ElementType::float32) != nullptr) layer_ = layer;
    }
  }

  // The dot product of each row of `left` with each row of `right`.
  [[nodiscard]] Matrix dots(MatrixView left, MatrixView right) const {
    if (suits_gemm(left.rows, left.columns, right.rows)) return gemm(left, right);
    Matrix result{left.rows, right.rows};
    const bool symmetric = left.data == right.data && left.rows == right.rows;
    for (std::size_t row = 0; row < left.rows; ++row) {
      for (std::size_t other = 0; other < right.rows; ++other) {
        result[row][other] = symmetric && other < row ? result[other][row] : dot(left[row], right[other], left.columns);
      }
    }
    return result;
  }

  [[nodiscard]] Matrix product(MatrixView left, MatrixView right) const {
    if (suits_gemm(left.rows, left.columns, right.columns) && left.rows >= 32) {
      return gemm(left, transposed(right).view());
    }
    Matrix result{left.rows, right.columns};
    for (std::size_t row = 0; row < left.rows; ++row) add_rows(result[row], 1, left[row], 1, right);
    return result;
  }

 private:
  [[nodiscard]] bool suits_gemm(std::size_t rows, std::size_t depth, std::size_t columns) const {
    return !layer_.name.empty() && std::min({rows, depth, columns}) >= 16 && rows * depth * columns >= 1U << 21U;
  }

  static void copy(MatrixView from, float* to) {
    for (std::size_t row = 0; row < from.rows; ++row) std::copy_n(from[row], from.columns, to + row * from.columns);
  }

  [[nodiscard]] Shape shape_of(std::size_t rows, std::size_t columns) const {
    const auto first = static_cast<std::int64_t>(rows);
    const auto last = static_cast<std::int64_t>(columns);
    return layer_.is<Conv2D>() ? Shape{first, 1, 1, last} : Shape{first, last};
  }

  [[nodiscard]] Matrix gemm(MatrixView left, MatrixView right) const {
    Matrix dense;
    if (right.stride != right.columns) {
      dense = {right.rows, right.columns};
      copy(right, dense[0]);
      right = dense.view();
    }
    const Bytes weights{std::as_bytes(std::span{right.data, right.rows * right.columns}), nullptr};
    Model model;
    Graph& graph = model.graphs.emplace_back();
    graph.inputs = {graph.add_tensor({.shape = shape_of(left.rows, left.columns)})};
    graph.outputs = {graph.add_tensor({.shape = shape_of(left.rows, right.rows)})};
    const TensorId constant = graph.add_tensor({.shape = shape_of(right.rows, right.columns), .data = weights});
    graph.add_node({.operation = layer_, .inputs = {graph.inputs[0], constant}, .outputs = graph.outputs});

    BasicInterpreter interpreter{std::move(model), kernels_};
    copy(left, interpreter.input<float>(0).data());
    interpreter.run();
    Matrix result{left.rows, right.rows};
    std::copy_n(interpreter.output<float>(0).data(), left.rows * right.rows, result[0]);
    return result;
  }

  const KernelSet& kernels_;
  Operation layer_;
};

}  // namespace qgraph::detail::accurate
