#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "qgraph/kernels/reference/matrix_vector.hpp"
#include "qgraph/kernels/simd/matmul.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph::detail {

// Zeroed room for `count` elements, which a fast kernel keeps. Throws std::bad_alloc if there is none.
template <class T>
[[gnu::noinline]] Buffer zeroed(const Preparation& node, std::int64_t count) {
  Buffer buffer = node.session().allocate_for_fast_path(static_cast<std::size_t>(count) * sizeof(T));
  std::memset(buffer.data(), 0, buffer.size() + buffer_slack);
  return buffer;
}

// Constant matrices of one size, stacked, and packed to meet one vector at a time. Their sums are not rescaled, since
// a recurrent layer adds those of several products.
class RecurrentMatrix {
 public:
  RecurrentMatrix() = default;

  // All `parts` hold floats, or all hold int8 values; none is diagonal. Throws std::bad_alloc if memory is short.
  RecurrentMatrix(const Preparation& node, std::span<const reference::RealMatrix> parts)
      : routines_{&simd::matmul_routines(node.kernels())},
        is_float_{bool{parts[0].floats}},
        rows_{std::ssize(parts) * parts[0].rows},
        columns_{parts[0].columns},
        steps_{is_float_ ? columns_ : divide_up<std::int64_t>(columns_, 2)},
        packed_{zeroed<float>(node, steps_ * round_up<std::int64_t>(rows_, 16))} {
    if (!is_float_) integers_ = zeroed<std::int32_t>(node, steps_ + rows_ + columns_);
    for (std::int64_t row = 0; row < rows_; ++row) {
      const reference::RealMatrix& part = parts.begin()[row / parts[0].rows];
      const std::int64_t from = row % part.rows * columns_;
      const std::int64_t to = row / panel * panel * steps_ + row % panel;
      const std::int64_t stride = stride_of(row / panel * panel);
      for (std::int64_t at = 0; at < columns_; ++at) {
        if (is_float_) packed_.data<float>()[to + at * stride] = part.floats[from + at];
        if (!is_float_) packed_.data<std::int16_t>()[2 * (to + at / 2 * stride) + at % 2] = part.integers[from + at];
      }
    }
    for (const reference::RealMatrix& part : parts) scales_.push_back(part.scale);
  }

  // Whether the constructor takes them.
  static bool can_stack(std::span<const reference::RealMatrix> parts) {
    return std::ranges::all_of(parts, [&](const reference::RealMatrix& part) {
      return part && part.columns > 0 && part.columns < 1 << 16 && !part.diagonal &&
             bool{part.floats} == bool{parts[0].floats};
    });
  }

  explicit operator bool() const { return rows_ > 0; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }

  // `sums = start + matrix · (vector - zero)` for int8 weights. `start` may be null, and is read a vector too far.
  template <class T>
  void multiply(const T* vector, std::int32_t zero, const std::int32_t* start, std::int32_t* sums) const {
    auto* centred = integers_.data<std::int16_t>();
    for_each_block(columns_, [=]<std::size_t Lanes>(std::int64_t first) {
      std::array<std::int16_t, Lanes> block{};  // Bytes may alias anything, so only a local block is vectorized.
      for (std::size_t at = 0; at < Lanes; ++at) block[at] = static_cast<std::int16_t>((vector + first)[at] - zero);
      std::memcpy(centred + first, block.data(), sizeof(block));
    });
    run(routines_->words, centred, 1, start, sums);
  }

  // The same for `count` adjacent vectors of floats, which are quantized as reference::MatrixVector does if the weights
  // are. All share one `start`.
  void multiply(const float* vectors, std::int64_t count, bool asymmetric, const float* start, float* sums) const {
    if (is_float_) return run(routines_->floats, vectors, count, start, sums);
    auto* products = integers_.data<std::int32_t>() + steps_;
    auto* quantized = reinterpret_cast<std::int8_t*>(products + rows_);
    for (; count > 0; --count, vectors += columns_, sums += rows_) {
      const Affine affine = quantize_row(vectors, columns_, asymmetric, quantized);
      multiply(quantized, affine.zero_point, nullptr, products);
      std::int64_t row = 0;
      for (const float scale : scales_) {
        for (const std::int64_t end = row + rows_ / std::ssize(scales_); row < end; ++row)
          sums[row] = (start != nullptr ? start[row] : 0) + static_cast<float>(products[row]) * (scale * affine.scale);
      }
    }
  }

 private:
  static constexpr std::int64_t panel = 64;  // Rows whose weights lie together.

  [[nodiscard]] std::int64_t stride_of(std::int64_t first_row) const {
    return std::min(panel, round_up<std::int64_t>(rows_ - first_row, 16));
  }

  template <class Sum>
  [[gnu::noinline]] void run(void (*routine)(const simd::MatMulJob&), const void* vectors, std::int64_t count,
                             const Sum* start, Sum* sums) const {
    for (std::int64_t first = 0; first < rows_; first += panel) {
      routine({count, steps_, std::min(panel, rows_ - first), vectors, steps_, 1, packed_.data<Sum>() + first * steps_,
               stride_of(first), sums + first, rows_, start != nullptr ? start + first : nullptr, 0});
    }
  }

  const simd::MatMulRoutines* routines_ = nullptr;
  bool is_float_ = true;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t steps_ = 0;
  Buffer packed_;
  Buffer integers_;  // A vector in 16 bits, its products, and a vector in 8 bits.
  std::vector<float> scales_;
};

}  // namespace qgraph::detail
