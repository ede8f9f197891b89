#pragma once

#include <cstdint>

#include "qgraph/kernels/simd/binary.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"

// The vector forms of the arithmetic of two quantized values. Each is empty if there is none.
namespace qgraph::detail {

template <class T>
struct SumOrProduct {
  void (*routine)(const simd::BinaryConstants&, const simd::BinaryRow<T>&);
  simd::BinaryConstants constants;

  static void map(const MapJob& job) {
    const auto& own = *static_cast<const SumOrProduct*>(job.constants);
    own.routine(own.constants, {{job.in<T>(0), job.in<T>(1)}, {1, 1}, job.count, reinterpret_cast<T*>(job.output)});
  }
};

template <class T, class Function>
Step fast_binary_step([[maybe_unused]] const Preparation& node, [[maybe_unused]] const Function& function) {
  if constexpr (requires { simd::BinaryConstants::of(function); }) {
    if (const auto constants = simd::BinaryConstants::of(function)) {
      const SumOrProduct<T> own{simd::binary_routine<T>(node.kernels()), *constants};
      return vector_map_step(node, {&SumOrProduct<T>::map, own, 2}, 3);
    }
  }
  return {};
}

// Two 16-bit values with zero points can have a product that does not fit a lane.
inline Step fast_slopes_step(const Preparation& node, MapRoutine simd::QuantizedMaps::*routine,
                             simd::SlopeConstants constants) {
  const ElementType type = node.output().type;
  if (type == ElementType::int16 && (constants.inputs[0].zero_point != 0 || constants.inputs[1].zero_point != 0))
    return {};
  const int zero = constants.zero - constants.low;
  constants.estimates = {simd::MultiplierEstimate{constants.positive, zero}, {constants.negative, zero}};
  return vector_map_step(node, {quantized_maps(node, type).*routine, constants, 2}, 8);
}

template <class T>
Step fast_binary_step(const Preparation& node, const QuantizedSquaredDifference<T>& function) {
  simd::SlopeConstants constants = slope_constants(0, function.output, function.output);
  constants.inputs = {function.inputs.left, function.inputs.right};
  return fast_slopes_step(node, &simd::QuantizedMaps::squared_difference, constants);
}

}  // namespace qgraph::detail
