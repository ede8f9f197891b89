#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/kernels/simd/fourier.hpp"
#include "qgraph/kernels/strided_copy.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph::detail {

// An Rfft2D of single rows, as a spectrogram is made, in float. Each lane takes one of them.
class RowTransforms {
 public:
  static bool suits(const Preparation& node, const Shape& lengths) {
    return lengths[0] == 1 && lengths[1] >= 4 && lengths[1] <= 1 << 16 && node.input(0).shape.elements() > 0;
  }

  // Throws std::bad_alloc if there is not enough memory.
  RowTransforms(const Preparation& node, std::int64_t length)
      : routines_{&simd::fourier_routines(node.kernels())},
        session_{&node.session()},
        input_{&node.input(0).expect(types::f32)},
        output_{&node.output_slot()},
        length_{length},
        roots_{session_->allocate_for_fast_path(bytes_of(ElementType::float32, length + 2))} {
    session_->reserve_thread_scratch(bytes_of(ElementType::float32, (2 * length + 2) * routines_->lanes));
    for (std::int64_t k = 0; k <= length / 2; ++k) {
      const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(length);
      roots_.data<float>()[2 * k] = static_cast<float>(std::cos(angle));
      roots_.data<float>()[2 * k + 1] = static_cast<float>(std::sin(angle));
    }
  }

  void operator()() const {
    const std::int64_t lanes = routines_->lanes;
    const std::int64_t rows = output_->shape.elements() / output_->shape[-1];
    const auto part = [&](std::int64_t first, std::int64_t end, int worker) {
      for (std::int64_t row = first * lanes; row < std::min(end * lanes, rows); row += lanes)
        transform(row, std::min(lanes, rows - row), session_->thread_scratch().of(worker));
    };
    for_each_part(session_->executor(), divide_up(rows, lanes), 0.5 * static_cast<double>(rows * length_), part);
  }

 private:
  static Region matrix(Region::Axis down, Region::Axis across) {
    Region region;
    region.push_back(down);
    region.push_back(across);
    return region;
  }

  void transform(std::int64_t first, std::int64_t rows, std::byte* scratch) const {
    constexpr std::int64_t width = sizeof(float);
    const std::int64_t lanes = routines_->lanes;
    const std::int64_t given = std::min<std::int64_t>(input_->shape[-1], length_);
    const std::int64_t stride = input_->shape.elements(input_->shape.rank() - 2);
    const std::int64_t results = length_ + 2;
    std::byte* spectra = scratch + length_ * lanes * width;
    std::fill(scratch + (rows == lanes ? given * lanes * width : 0), spectra, std::byte{});
    StridedCopy{matrix({given, 1}, {rows, stride}), matrix({given, lanes}, {rows, 1}), width}(
        input_->data + first * stride * width, scratch);
    routines_->transform(
        {length_, roots_.data<float>(), reinterpret_cast<float*>(scratch), reinterpret_cast<float*>(spectra)});
    StridedCopy{matrix({rows, 1}, {results, lanes}), matrix({rows, results}, {results, 1}), width}(
        spectra, output_->writable() + first * results * width);
  }

  const simd::FourierRoutines* routines_;
  Session* session_;
  const Value* input_;
  const Slot* output_;
  std::int64_t length_;
  Buffer roots_;
};

}  // namespace qgraph::detail
