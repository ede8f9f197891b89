#pragma once

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstdint>
#include <utility>

#include "qgraph/kernels/reference/fourier.hpp"
#include "qgraph/ops/signal.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/detection.hpp"
#include "qgraph/runtime/operators/fast_fourier.hpp"
#include "qgraph/runtime/operators/fast_path.hpp"
#include "qgraph/runtime/operators/map_step.hpp"

namespace qgraph {

/// @cond
template <>
struct Kernel<Rfft2D> {
  template <class T>
  static Step prepare(const Rfft2D& /*op*/, Preparation& node) {
    using Complex = reference::Fourier::Complex;
    if (node.output().shape.elements() == 0) return {};
    const Shape lengths = Shape::from(node.input(1).integers());
    if (detail::RowTransforms::suits(node, lengths)) {
      const auto prepare_fast = [&]() -> Step { return detail::RowTransforms{node, lengths[1]}; };
      if (Step fast = try_fast_path(node, "vectors", prepare_fast)) return fast;
    }
    const std::int64_t longer = std::max(lengths[0], lengths[1]);
    Buffer memory = node.allocate<Complex>(2 * longer);
    auto* line = memory.data<Complex>();
    return [down = reference::Fourier{lengths[0], line + longer},
            across = reference::Fourier{lengths[1], line + longer + longer / 2}, line, memory = std::move(memory),
            input = node.in<T>(0), output = node.out<std::complex<T>>()] {
      const int rows = input.shape()[-2];
      const int columns = input.shape()[-1];
      const std::int64_t results = output.shape().elements(output.shape().rank() - 2);
      for (std::int64_t matrix = 0; matrix < output.size() / results; ++matrix) {
        reference::real_fourier_2d(down, across, input.data() + matrix * rows * columns, rows, columns, line,
                                   output.data() + matrix * results);
      }
    };
  }
};

template <std::derived_from<ComplexOperator> Op>
struct Kernel<Op> {
  static Step prepare(const Op& /*op*/, Preparation& node) {
    if constexpr (std::same_as<Op, ComplexAbs>) {
      if (Step fast = detail::formula_step(node, simd::Formula::complex_size)) return fast;
    }
    return [input = node.in<std::complex<float>>(0), output = node.out<float>()] {
      std::transform(input.data(), input.data() + input.size(), output.data(),
                     [](auto value) { return Op::apply(value); });
    };
  }
};
/// @endcond

}  // namespace qgraph
