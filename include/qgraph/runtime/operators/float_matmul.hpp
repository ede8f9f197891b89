#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "qgraph/kernels/matrix_shape.hpp"
#include "qgraph/kernels/simd/matmul.hpp"
#include "qgraph/kernels/strided_copy.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"

namespace qgraph::detail {

// A float BatchMatMul that reads its matrices where they lie. Attention has many small ones that change on every run.
class UnpackedMatMul {
 public:
  // Whether packing the right matrix would not pay: it is not constant, and fits the cache or meets few rows.
  static bool suits(const Preparation& node, const MatMulShape& shape) {
    const bool large = std::int64_t{shape.depth} * shape.columns > 1 << 17 && shape.rows >= 256;
    return !node.is_constant(1) && !large && shape.depth > 0 &&
           shape.batches.elements() * shape.rows <= std::numeric_limits<int>::max();
  }

  static Step step(const Preparation& node, const MatMulShape& shape) {
    const bool by_left_rows = !shape.left_transposed && shape.left_batches.elements() == shape.batches.elements();
    const std::int64_t lanes_across = round_up(shape.columns, 16);
    const std::size_t right_bytes = bytes_of(ElementType::float32, lanes_across * shape.depth);
    return by_rows(node, {.images = static_cast<int>(shape.batches.elements()),
                          .y = {.input = shape.rows, .output = shape.rows},
                          .inputs = {by_left_rows ? 0 : -1, -1},
                          .grain = 6,
                          .least_rows = std::min(shape.rows, shape.right_transposed ? 96 : 24),
                          .nanoseconds = static_cast<double>(shape.batches.elements() * shape.rows) *
                                         static_cast<double>(right_bytes) / 360,
                          .scratch_bytes = shape.right_transposed ? right_bytes + buffer_slack : 0,
                          .run = UnpackedMatMul{node, shape, by_left_rows}});
  }

  void operator()(const RowJob& job) const {
    for (std::int64_t done = 0; done < job.rows.count();) {
      const std::int64_t batch = (job.rows.first + done) / shape_.rows;
      const std::int64_t row = (job.rows.first + done) % shape_.rows;
      simd::MatMulJob product{.rows = std::min(shape_.rows - row, job.rows.count() - done),
                              .depth = shape_.depth,
                              .columns = shape_.columns,
                              .left_stride = shape_.left_transposed ? 1 : shape_.depth,
                              .left_step = shape_.left_transposed ? shape_.rows : 1,
                              .right = right_.data() + shape_.right_offset(batch),
                              .right_stride = shape_.columns,
                              .output = reinterpret_cast<float*>(job.output) + done * shape_.columns,
                              .output_stride = shape_.columns};
      product.left = by_left_rows_ ? reinterpret_cast<const float*>(job.inputs[0]) + done * shape_.depth
                                   : left_.data() + shape_.left_offset(batch) + row * product.left_stride;
      if (shape_.right_transposed) {
        transpose_(static_cast<const std::byte*>(product.right), job.scratch);
        product.right = job.scratch;
        product.right_stride = round_up(shape_.columns, 16);
      }
      multiply_(product);
      done += product.rows;
    }
  }

 private:
  UnpackedMatMul(const Preparation& node, const MatMulShape& shape, bool by_left_rows)
      : shape_{shape},
        left_{node.in<float>(0)},
        right_{node.in<float>(1)},
        by_left_rows_{by_left_rows},
        transpose_{Region{Shape{shape.columns, shape.depth}}.permuted({1, 0}),
                   Region{Shape{shape.depth, round_up(shape.columns, 16)}}.slice(1, 0, shape.columns), sizeof(float)},
        multiply_{simd::matmul_routines(node.kernels()).floats} {}

  MatMulShape shape_;
  Operand<const float> left_;
  Operand<const float> right_;
  bool by_left_rows_;
  StridedCopy transpose_;
  void (*multiply_)(const simd::MatMulJob&);
};

}  // namespace qgraph::detail
