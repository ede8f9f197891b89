#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/kernels/lookup_table.hpp"
#include "qgraph/kernels/reference/elementwise.hpp"
#include "qgraph/kernels/rescale.hpp"
#include "qgraph/kernels/simd/vectorized.hpp"
#include "qgraph/ops/elementwise.hpp"
#include "qgraph/runtime/operators/map_step.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {

// Whether an 8- or 16-bit operand stands for real numbers here; see MathOperator::plain_integers.
template <class Op>
bool is_scaled(const Value& operand, const TargetRules& target) {
  if (!Op::plain_integers.contains(operand.type)) return types::quantized.contains(operand.type);
  return operand.is_quantized() &&
         (target.runtime == Runtime::one || Op::support.on(target.runtime).contains(operand.type));
}

// ONE verifies many int16 operators for which its interpreter has no arithmetic. They are computed in float.
template <class T>
bool is_int16_on_one(const Preparation& node) {
  return std::same_as<T, std::int16_t> && node.target().runtime == Runtime::one;
}

// For functions of a few instructions, which are worth the compiler's vectors on any processor.
template <class Function, class... Inputs>
[[QGRAPH_VECTORIZE]] void vectorized_map(const MapJob& job) {
  reference::map<Function, Inputs...>(job);
}

// The plain loop over `function`. Inference has made sure that the node's operands have its types.
template <bool Simple, class... Inputs, class Function>
Mapping plain_mapping(const Function& function) {
  if constexpr (Simple) {
    return {&vectorized_map<Function, Inputs...>, function, sizeof...(Inputs)};
  } else {
    return {&reference::map<Function, Inputs...>, function, sizeof...(Inputs)};
  }
}

// The Step that applies `function` to each element of the first input.
template <class In, class Function>
Step unary_step(const Preparation& node, const Function& function) {
  return map_step(node, {&reference::map<Function, In>, function});
}

// As map_step() for one input, but also with a table for int16 where that pays.
[[gnu::noinline]] inline Step tabulated_step(const Preparation& node, const Mapping& mapping) {
  const bool words = node.input(0).type == ElementType::int16 && node.output().type == ElementType::int16;
  Step fast = words ? word_table_step(node, mapping) : Step{};
  return fast ? std::move(fast) : map_step(node, mapping);
}

// The same for `function`.
template <class In, class Function>
Step tabulated_step(const Preparation& node, const Function& function) {
  if constexpr (sizeof(In) == 2) {
    return tabulated_step(node, {&reference::map<Function, In>, function});
  } else {
    return unary_step<In>(node, function);
  }
}

// The Step that applies `function` to the matching elements of two inputs.
template <class In, bool Simple = false, class Function>
Step binary_step(const Preparation& node, const Function& function) {
  return map_step(node, plain_mapping<Simple, In, In>(function));
}

// The two rescales have the same zero point and clamp.
template <class Out>
simd::SlopeConstants slope_constants(std::int32_t input_zero, const Rescale<Out>& positive,
                                     const Rescale<Out>& negative) {
  return {{Aligned{input_zero}}, positive.multiplier, negative.multiplier, 1,
          positive.zero_point,   positive.clamp.low,  positive.clamp.high};
}

// The parameters of each slice of a tensor along its quantized axis, or its one pair. A slice's scale may be 0.
[[gnu::cold]] inline std::vector<Affine> channel_affines(const Value& value) {
  const Quantization& quantization = value.quantization();
  if (quantization.details) unsupported("the quantization of ", value, " is not plain scales and zero points");
  const std::size_t count = quantization.scales.size();
  require(count <= 1 || (quantization.axis >= 0 && std::cmp_equal(count, value.shape[quantization.axis])), value,
          " has ", count, " scales along axis ", quantization.axis);
  std::vector<Affine> affines{value.channel_affine(0)};
  while (affines.size() < count) affines.push_back(value.channel_affine(affines.size()));
  return affines;
}

// For a kernel that never reads its output's parameters: throws unless they are what it computes with, to 0.1%.
[[gnu::cold]] inline void expect_output(const Value& output, Affine expected) {
  const Affine found = output.affine();
  require(found.zero_point == expected.zero_point && std::abs(found.scale - expected.scale) <= expected.scale / 1000,
          output, " must have scale ", expected.scale, " and zero point ", expected.zero_point, ", and has ",
          found.scale, " and ", found.zero_point);
}

template <class Op>
void expect_fixed_output(const Preparation& node) {
  expect_output(node.output(), Op::fixed_output(node.output().type, node.target()));
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
