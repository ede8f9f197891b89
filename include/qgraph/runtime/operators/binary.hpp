#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/kernels/binary_arithmetic.hpp"
#include "qgraph/kernels/reference/scalar.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/runtime/operators/comparison.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_binary.hpp"

namespace qgraph {
namespace detail::binary {

template <class T, T (*Function)(T, T)>
auto plain() {
  return [](T a, T b) { return Function(a, b); };
}

template <class T, T (*Function)(T, T)>
auto activated(const ArithmeticOperator& op) {
  return [clamp = activation_clamp<T>(op.activation)](T a, T b) { return clamp(Function(a, b)); };
}

// Each operator's function of two plain numbers.
// clang-format off
template <class T> auto formula(const Add& op) { return activated<T, scalar::add>(op); }
template <class T> auto formula(const Sub& op) { return activated<T, scalar::subtract>(op); }
template <class T> auto formula(const Mul& op) { return activated<T, scalar::multiply>(op); }
template <class T> auto formula(const Div& op) { return activated<T, scalar::divide>(op); }
template <class T> auto formula(const FloorDiv& /*op*/) { return plain<T, scalar::floor_divide>(); }
template <class T> auto formula(const FloorMod& /*op*/) { return plain<T, scalar::floor_modulo>(); }
template <class T> auto formula(const Pow& /*op*/) { return plain<T, scalar::power>(); }
template <class T> auto formula(const SquaredDifference& /*op*/) { return plain<T, scalar::squared_difference>(); }
template <class T> auto formula(const RightShift& /*op*/) { return plain<T, scalar::shift_right>(); }
template <class T> auto formula(const Maximum& /*op*/) { return [](T a, T b) { return a > b ? a : b; }; }
template <class T> auto formula(const Minimum& /*op*/) { return [](T a, T b) { return a < b ? a : b; }; }
template <class T> auto formula(const PRelu& /*op*/) { return [](T x, T alpha) { return choose(x >= 0, x, x * alpha); }; }
template <class T> auto formula(const Atan2& /*op*/) { return [](T y, T x) { return std::atan2(y, x); }; }
template <class T> auto formula(const LogicalAnd& /*op*/) { return std::logical_and<T>{}; }
template <class T> auto formula(const LogicalOr& /*op*/) { return std::logical_or<T>{}; }
template <class T> auto formula(const BitwiseXor& /*op*/) { return std::bit_xor<T>{}; }

// The vector form of those for floats.
using simd::Formula;
inline Step fast_activated(const ArithmeticOperator& op, const Preparation& node, Formula which) { return formula_step(node, which, {activation_clamp<float>(op.activation)}); }
inline Step fast(const Add& op, const Preparation& node) { return fast_activated(op, node, Formula::add); }
inline Step fast(const Sub& op, const Preparation& node) { return fast_activated(op, node, Formula::subtract); }
inline Step fast(const Mul& op, const Preparation& node) { return fast_activated(op, node, Formula::multiply); }
inline Step fast(const Div& op, const Preparation& node) { return fast_activated(op, node, Formula::divide); }
inline Step fast(const Maximum& /*op*/, const Preparation& node) { return formula_step(node, Formula::maximum); }
inline Step fast(const Minimum& /*op*/, const Preparation& node) { return formula_step(node, Formula::minimum); }
inline Step fast(const PRelu& /*op*/, const Preparation& node) { return formula_step(node, Formula::prelu); }
inline Step fast(const SquaredDifference& /*op*/, const Preparation& node) { return formula_step(node, Formula::squared_difference); }
// clang-format on

// Normalizations and Gelu, written out, square and cube with it.
inline Step fast(const Pow& /*op*/, const Preparation& node) {
  if (!node.is_constant(1) || node.input(1).shape.elements() != 1) return {};
  const float exponent = node.input(1).view<float>()[0];
  if (exponent != 2 && exponent != 3) return {};
  return formula_step(node, exponent == 2 ? Formula::square : Formula::cube);
}

// Integer functions of an instruction or two.
template <class Op, class T>
inline constexpr bool is_simple = (std::same_as<T, std::int32_t> && TypeList<Add, Sub, Mul>::contains<Op>) ||
                                  (sizeof(T) <= 2 && TypeList<Maximum, Minimum, LogicalAnd, LogicalOr>::contains<Op>);

// The parameters of a quantized node's operands.
struct Scales {
  Affine left;
  Affine right;
  Affine output;

  explicit Scales(const Operands& node)
      : left{node.input(0).affine()}, right{node.input(1).affine()}, output{node.output().affine()} {}
};

template <class T>
Rescale<T> activated_rescale(const ArithmeticOperator& op, const Preparation& node, double factor) {
  const Affine output = node.output().affine();
  return {Multiplier::of(factor), output.zero_point, activation_clamp<T>(op.activation, output, node.target())};
}

// The integer arithmetic of each operator that has one.
template <class T, std::derived_from<AdditiveOperator> Op>
auto arithmetic(const Op& op, const Preparation& node) {
  const auto [left, right, output] = Scales{node};
  const TargetRules& target = node.target();
  const bool may_shift = sizeof(T) == 2 && op.pot_scale_int16 && target.power_of_two_add;
  const std::optional<AlignedPair> shifted = may_shift ? AlignedPair::by_shifting(left, right, output) : std::nullopt;
  const AlignedPair inputs =
      shifted.value_or(AlignedPair::of(left, right, sizeof(T) == 1 ? 20 : target.int16_add_shift));
  constexpr int sign = std::same_as<Op, Sub> ? -1 : 1;
  return QuantizedAdd<T, sign>{inputs, activated_rescale<T>(op, node, inputs.unit / output.scale)};
}

template <class T>
QuantizedMul<T> arithmetic(const Mul& op, const Preparation& node) {
  const auto [left, right, output] = Scales{node};
  const double factor = scale_ratio(node.target().mul_math, left.scale, right.scale, output.scale);
  return {left.zero_point, right.zero_point, activated_rescale<T>(op, node, factor)};
}

template <class T>
QuantizedDiv<T> arithmetic(const Div& op, const Preparation& node) {
  const auto [left, right, output] = Scales{node};
  const bool in_double = node.target().elementwise_math == ScaleMath::all_double;
  const double factor =
      in_double ? left.scale / (double{right.scale} * output.scale) : left.scale / (right.scale * output.scale);
  return {left.zero_point, right.zero_point, activated_rescale<T>(op, node, factor),
          sizeof(T) == 1 && node.target().runtime != Runtime::one};
}

template <class T>
QuantizedSquaredDifference<T> arithmetic(const SquaredDifference& /*op*/, const Preparation& node) {
  const auto [left, right, output] = Scales{node};
  const AlignedPair inputs = AlignedPair::of(left, right, sizeof(T) == 1 ? 7 : 0);
  return {inputs, {Multiplier::of(inputs.unit * inputs.unit / output.scale), output.zero_point}};
}

template <class T, class Function>
Step quantized_step(const Preparation& node, const Function& function) {
  const Mapping mapping = plain_mapping<false, T, T>(node, function);
  Step fast = fast_binary_step<T>(node, function);
  return fast ? std::move(fast) : map_step(node, mapping);
}

template <class T, class Op>
Step through_float(const Op& op, const Preparation& node) {
  return quantized_step<T>(node, [function = formula<float>(op), scales = Scales{node}](T a, T b) {
    return scales.output.template quantize<T>(function(scales.left.dequantize(a), scales.right.dequantize(b)));
  });
}

// The Step of an operator on quantized values.
template <class T, class Op>
Step quantized(const Op& op, const Preparation& node) {
  if constexpr (std::same_as<Op, Div> && sizeof(T) == 2) {
    if (is_int16_on_one<T>(node)) return through_float<T>(op, node);
  }
  if constexpr (requires { arithmetic<T>(op, node); }) {
    return quantized_step<T>(node, arithmetic<T>(op, node));
  } else {
    return through_float<T>(op, node);
  }
}

template <class T>
Step quantized(const PRelu& /*op*/, const Preparation& node) {
  const Affine input = node.input(0).affine();
  const Affine output = node.output().affine();
  const Value& alpha = node.input(1);
  const std::vector<Affine> channels = channel_affines(alpha);
  const ScaleMath math = channels.size() > 1 ? node.target().channel_math : node.target().elementwise_math;
  const auto rescale = [&](ScaleMath how, float factor) -> Rescale<T> {
    return {Multiplier::of(scale_ratio(how, input.scale, factor, output.scale)), output.zero_point};
  };
  std::vector<ChangeScale<T>> slopes;
  slopes.reserve(channels.size());
  for (const Affine channel : channels) slopes.push_back({channel.zero_point, rescale(math, channel.scale)});

  const QuantizedPRelu<T> function{input.zero_point, rescale(node.target().elementwise_math, 1)};
  const std::array operands{node.in<T>(0), node.in<T>(1)};
  const Operand<T> results = node.out<T>();
  if (slopes.size() == 1) {
    simd::SlopeConstants constants = slope_constants(input.zero_point, function.positive, slopes[0].output);
    constants.inputs[1].zero_point = slopes[0].input_zero;
    if (Step fast = fast_slopes_step(node, &simd::QuantizedMaps::prelu, constants)) return fast;
  }

  // The slopes broadcast as a third input, along the quantized axis of alpha.
  Shape slopes_shape{std::ssize(slopes)};
  while (slopes.size() > 1 && alpha.quantization().axis + slopes_shape.rank() < alpha.shape.rank())
    slopes_shape.push_back(1);
  return [=, walk = Broadcast<3>{{node.input(0).shape, alpha.shape, slopes_shape}, node.output().shape},
          slopes = std::move(slopes)] {
    const auto element = [&](const Broadcast<3>::Offsets& at) {
      return function(operands[0].data()[at[0]], operands[1].data()[at[1]], slopes.begin()[at[2]]);
    };
    reference::broadcast_positions(walk, element, results.data());
  };
}

}  // namespace detail::binary

/// @cond
template <class Op>
requires ArithmeticOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    constexpr bool simple = detail::binary::is_simple<Op, T>;
    if constexpr (std::same_as<T, float> && requires { detail::binary::fast(op, node); }) {
      if (Step fast = detail::binary::fast(op, node)) return fast;
    }
    if constexpr (std::same_as<Op, Add> && std::same_as<T, std::int32_t>) {
      // Micro ignores the fused activation here.
      return detail::binary_step<T, simple>(
          node, detail::binary::formula<T>(node.target().runtime == Runtime::micro ? Add{} : op));
    } else if constexpr (std::same_as<T, std::complex<float>>) {
      require(op.activation == Activation::none, "complex numbers cannot have a fused activation");
      return detail::binary_step<T>(node, std::multiplies<T>{});
    } else if constexpr (!QuantizedElement<T> || Op::output_scale != OutputScale::free) {
      return detail::binary_step<T, simple>(node, detail::binary::formula<T>(op));
    } else {
      if constexpr (Op::plain_integers.contains(element_type_of<T>)) {
        if (!detail::is_scaled<Op>(node.input(0), node.target())) {
          return detail::binary_step<T>(node, detail::binary::formula<T>(op));
        }
      }
      return detail::binary::quantized<T>(op, node);
    }
  }
};

template <>
struct Kernel<AddN> {
  template <class T>
  static Step prepare(const AddN& /*op*/, Preparation& node) {
    if constexpr (QuantizedElement<T>) {
      Affine widest = node.input(0).affine();
      for (int at = 1; at < node.input_count(); ++at)
        widest.scale = std::max(widest.scale, node.input(at).affine().scale);
      const auto align = [&](const Value& input) { return AlignedPair::of(input.affine(), widest, 20); };
      const Affine output = node.output().affine();
      const Rescale<T> rescale{Multiplier::of(align(node.input(0)).unit / output.scale), output.zero_point};
      // Micro starts from a stored 0, which is wrong unless the zero point is 0.
      const std::int32_t start = node.target().runtime == Runtime::micro ? align(node.input(0)).left(0) : 0;
      return sum<T, std::int64_t>(
          node, [&](const Value& input) { return align(input).left; },
          [rescale, start](std::int64_t total) { return rescale.saturating(saturate<std::int32_t>(start + total)); });
    } else {
      return sum<T, T>(
          node, [](const Value& /*input*/) { return std::identity{}; }, std::identity{});
    }
  }

 private:
  // `reader_of(input)` gives the function that turns one of its elements into a `Sum`.
  template <class T, class Sum, class ReaderOf, class Finish>
  static Step sum(const Preparation& node, const ReaderOf& reader_of, Finish finish) {
    struct Term {
      Operand<const T> input;
      std::invoke_result_t<ReaderOf, const Value&> read;
    };
    std::vector<Term> terms;
    terms.reserve(static_cast<std::size_t>(node.input_count()));
    for (int at = 0; at < node.input_count(); ++at) terms.push_back({node.in<T>(at), reader_of(node.input(at))});
    return [terms = std::move(terms), finish, output = node.out<T>()] {
      const auto add = [](Sum total, const Term& term, std::int64_t at) {
        return scalar::add<Sum>(total, term.read(term.input.data()[at]));
      };
      reference::sum_of_inputs<Sum>(std::span{terms}, add, finish, output.size(), output.data());
    };
  }
};
/// @endcond

}  // namespace qgraph
