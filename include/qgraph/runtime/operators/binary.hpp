#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/kernels/binary_arithmetic.hpp"
#include "qgraph/kernels/reference/scalar.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/runtime/operators/add_n.hpp"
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

using simd::Formula;

// An operator's function of two floats, and its vector form if it has one.
struct Real {
  float (*function)(float, float) = nullptr;
  Formula vectors = Formula::count;
  Clamp<float> clamp{-std::numeric_limits<float>::infinity(), std::numeric_limits<float>::infinity()};

  float operator()(float a, float b) const { return clamp(function(a, b)); }
};

inline Clamp<float> clamp_of(const ArithmeticOperator& op) { return activation_clamp<float>(op.activation); }

// clang-format off
inline Real real(const Add& op) { return {scalar::add<float>, Formula::add, clamp_of(op)}; }
inline Real real(const Sub& op) { return {scalar::subtract<float>, Formula::subtract, clamp_of(op)}; }
inline Real real(const Mul& op) { return {scalar::multiply<float>, Formula::multiply, clamp_of(op)}; }
inline Real real(const Div& op) { return {scalar::divide<float>, Formula::divide, clamp_of(op)}; }
inline Real real(const FloorDiv& /*op*/) { return {scalar::floor_divide<float>}; }
inline Real real(const FloorMod& /*op*/) { return {scalar::floor_modulo<float>}; }
inline Real real(const Pow& /*op*/) { return {scalar::power<float>}; }
inline Real real(const SquaredDifference& /*op*/) { return {scalar::squared_difference<float>, Formula::squared_difference}; }
inline Real real(const Maximum& /*op*/) { return {scalar::maximum<float>, Formula::maximum}; }
inline Real real(const Minimum& /*op*/) { return {scalar::minimum<float>, Formula::minimum}; }
inline Real real(const PRelu& /*op*/) { return {[](float x, float alpha) { return choose(x >= 0, x, x * alpha); }, Formula::prelu}; }
inline Real real(const Atan2& /*op*/) { return {[](float y, float x) { return std::atan2(y, x); }}; }

// The functions of other plain numbers.
template <class T> auto formula(const Add& op) { return activated<T, scalar::add>(op); }
template <class T> auto formula(const Sub& op) { return activated<T, scalar::subtract>(op); }
template <class T> auto formula(const Mul& op) { return activated<T, scalar::multiply>(op); }
template <class T> auto formula(const Div& op) { return activated<T, scalar::divide>(op); }
template <class T> auto formula(const SquaredDifference& /*op*/) { return plain<T, scalar::squared_difference>(); }
template <class T> auto formula(const Maximum& /*op*/) { return plain<T, scalar::maximum>(); }
template <class T> auto formula(const Minimum& /*op*/) { return plain<T, scalar::minimum>(); }
template <class T> auto formula(const LogicalAnd& /*op*/) { return std::logical_and<T>{}; }
template <class T> auto formula(const LogicalOr& /*op*/) { return std::logical_or<T>{}; }
template <class T> auto formula(const BitwiseXor& /*op*/) { return std::bit_xor<T>{}; }
template <class T> auto formula(const RightShift& /*op*/) { return plain<T, scalar::shift_right>(); }

// These are slow beside a call, so they share one loop for each type.
template <class T> auto formula(const FloorDiv& /*op*/) { return &scalar::floor_divide<T>; }
template <class T> auto formula(const FloorMod& /*op*/) { return &scalar::floor_modulo<T>; }
template <class T> auto formula(const Pow& /*op*/) { return &scalar::power<T>; }
template <class T> auto formula(const Atan2& /*op*/) { return +[](T y, T x) { return std::atan2(y, x); }; }
// clang-format on

[[gnu::noinline]] inline Step float_step(const Preparation& node, const Real& function) {
  Step fast = function.vectors != Formula::count ? formula_step(node, function.vectors, {function.clamp}) : Step{};
  return fast ? std::move(fast) : binary_step<float>(node, function);
}

// The vector form of a Pow. Normalizations and Gelu, written out, square and cube with it.
inline Formula power_formula(const Preparation& node) {
  if (!node.is_constant(1) || node.input(1).shape.elements() != 1) return Formula::count;
  const float exponent = node.input(1).view<float>()[0];
  return exponent == 2 ? Formula::square : (exponent == 3 ? Formula::cube : Formula::count);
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

  [[gnu::noinline]] explicit Scales(const Preparation& node)
      : left{node.input(0).affine()}, right{node.input(1).affine()}, output{node.output().affine()} {}
};

template <class T>
[[gnu::noinline]] Rescale<T> activated_rescale(const ArithmeticOperator& op, const Preparation& node, double factor) {
  const Affine output = node.output().affine();
  return {Multiplier::of(factor), output.zero_point, activation_clamp<T>(op.activation, output, node.target())};
}

[[gnu::noinline]] inline AlignedPair aligned_terms(const AdditiveOperator& op, const Preparation& node) {
  const auto [left, right, output] = Scales{node};
  const TargetRules& target = node.target();
  const bool words = node.output().type == ElementType::int16;
  if (words && op.pot_scale_int16 && target.power_of_two_add) {
    if (const std::optional<AlignedPair> shifted = AlignedPair::by_shifting(left, right, output)) return *shifted;
  }
  return AlignedPair::of(left, right, words ? target.int16_add_shift : 20);
}

// The integer arithmetic of each operator that has one.
template <class T, std::derived_from<AdditiveOperator> Op>
auto arithmetic(const Op& op, const Preparation& node) {
  const AlignedPair inputs = aligned_terms(op, node);
  constexpr int sign = std::same_as<Op, Sub> ? -1 : 1;
  return QuantizedAdd<T, sign>{inputs, activated_rescale<T>(op, node, inputs.unit / node.output().affine().scale)};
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
  Step fast = fast_binary_step<T>(node, function);
  return fast ? std::move(fast) : binary_step<T>(node, function);
}

template <class T>
Step through_float(const Preparation& node, const Real& function) {
  return binary_step<T>(node, [function, scales = Scales{node}](T a, T b) {
    return scales.output.template quantize<T>(function(scales.left.dequantize(a), scales.right.dequantize(b)));
  });
}

// The Step of an operator on quantized values.
template <class T, class Op>
Step quantized(const Op& op, const Preparation& node) {
  if constexpr (std::same_as<Op, Div> && sizeof(T) == 2) {
    if (is_int16_on_one<T>(node)) return through_float<T>(node, real(op));
  }
  if constexpr (requires { arithmetic<T>(op, node); }) {
    return quantized_step<T>(node, arithmetic<T>(op, node));
  } else {
    return through_float<T>(node, real(op));
  }
}

// The arithmetic of a PRelu, in 32 bits.
struct Slopes {
  QuantizedPRelu<std::int32_t> function;
  std::vector<ChangeScale<std::int32_t>> channels{};  // By the slices of alpha.

  Slopes(const Preparation& node, Clamp<std::int32_t> range) {
    const Affine input = node.input(0).affine();
    const Affine output = node.output().affine();
    const std::vector<Affine> alphas = channel_affines(node.input(1));
    const ScaleMath math = alphas.size() > 1 ? node.target().channel_math : node.target().elementwise_math;
    const auto rescale = [&](ScaleMath how, float factor) -> Rescale<std::int32_t> {
      return {Multiplier::of(scale_ratio(how, input.scale, factor, output.scale)), output.zero_point, range};
    };
    channels.resize(alphas.size());
    for (std::size_t at = 0; at < alphas.size(); ++at)
      channels[at] = {alphas[at].zero_point, rescale(math, alphas[at].scale)};
    function = {input.zero_point, rescale(node.target().elementwise_math, 1)};
  }

  // The channels broadcast as a third input.
  template <class T>
  static void apply(const Slopes& slopes, const Broadcast<3>& walk, const MapJob& job) {
    const auto element = [&](const Broadcast<3>::Offsets& at) {
      return static_cast<T>(slopes.function(job.in<T>(0)[at[0]], job.in<T>(1)[at[1]], slopes.channels.begin()[at[2]]));
    };
    reference::broadcast_positions(walk, element, reinterpret_cast<T*>(job.output));
  }
};

[[gnu::noinline]] inline Step prelu_step(const Preparation& node, Clamp<std::int32_t> range,
                                         void (*apply)(const Slopes&, const Broadcast<3>&, const MapJob&)) {
  Slopes slopes{node, range};
  const Value& alpha = node.input(1);
  Shape channels{std::ssize(slopes.channels)};
  if (slopes.channels.size() == 1) {
    simd::SlopeConstants constants =
        slope_constants(slopes.function.input_zero, slopes.function.positive, slopes.channels[0].output);
    constants.inputs[1].zero_point = slopes.channels[0].input_zero;
    if (Step fast = fast_slopes_step(node, &simd::QuantizedMaps::prelu, constants)) return fast;
  } else {
    while (alpha.quantization().axis + channels.rank() < alpha.shape.rank()) channels.push_back(1);
  }
  return [apply, slopes = std::move(slopes), &input = node.input(0), &alpha, &output = node.output_slot(),
          walk = Broadcast<3>{{node.input(0).shape, alpha.shape, channels}, node.output().shape}] {
    apply(slopes, walk, {.inputs = {input.data, alpha.data}, .output = output.writable()});
  };
}

template <class T>
Step quantized(const PRelu& /*op*/, const Preparation& node) {
  return prelu_step(node, range_of<T>, &Slopes::apply<T>);
}

}  // namespace detail::binary

/// @cond
template <class Op>
requires ArithmeticOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    [[maybe_unused]] constexpr bool simple = detail::binary::is_simple<Op, T>;
    if constexpr (std::same_as<T, float>) {
      detail::binary::Real function = detail::binary::real(op);
      if constexpr (std::same_as<Op, Pow>) function.vectors = detail::binary::power_formula(node);
      return detail::binary::float_step(node, function);
    } else if constexpr (std::same_as<Op, Add> && std::same_as<T, std::int32_t>) {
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
/// @endcond

}  // namespace qgraph
