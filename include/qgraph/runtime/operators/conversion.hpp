#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "qgraph/kernels/reference/cast.hpp"
#include "qgraph/kernels/rescale.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"

namespace qgraph {
namespace detail {

// The Step that applies `convert(affine, element)`, with the parameters that `quantized` has for that element.
template <class In, class Convert>
Step per_channel_step(const Preparation& node, const Value& quantized, Convert convert) {
  return [convert, affines = channel_affines(quantized), axis = quantized.quantization().axis, input = node.in<In>(0),
          output = node.out<std::invoke_result_t<Convert, Affine, In>>()] {
    reference::unary_per_channel(convert, std::span{affines}, axis, input.view(), output.data());
  };
}

// The vector form of a conversion between floats and 8 or 16 bits with one scale; empty for any other.
inline Step fast_conversion_step(const Preparation& node, const Value& quantized, Affine affine) {
  const bool quantizes = &quantized == &node.output();
  const Value& real = quantizes ? node.input(0) : node.output();
  if (!types::quantized.contains(quantized.type) || real.type != ElementType::float32) return {};
  const simd::QuantizedMaps& routines = quantized_maps(node, quantized.type);
  return vector_map_step(node, {quantizes ? routines.quantize : routines.dequantize, affine}, quantizes ? 2 : 1);
}

inline Step fast_conversion_step(const Preparation& node, const Value& quantized) {
  const std::vector<Affine> affines = channel_affines(quantized);
  return affines.size() == 1 ? fast_conversion_step(node, quantized, affines[0]) : Step{};
}

}  // namespace detail

/// @cond
template <>
struct Kernel<QuantizeOp> {
  template <class T>
  static Step prepare(const QuantizeOp& /*op*/, Preparation& node) {
    const Value& output = node.output().expect(types::quantized | types::s32);
    return dispatch(TypeList<std::uint8_t, std::int8_t, std::int16_t, std::int32_t>{}, output.type, [&]<class Out>() {
      if constexpr (std::same_as<T, float>) {
        if (!output.quantization().per_channel()) static_cast<void>(output.affine());
        if (Step fast = detail::fast_conversion_step(node, output)) return fast;
        return detail::per_channel_step<T>(node, output, [](Affine to, float real) { return to.quantize<Out>(real); });
      } else {
        const Affine from = node.input(0).affine();
        const Affine to = output.affine();
        const Multiplier multiplier = Multiplier::of(static_cast<double>(from.scale) / to.scale);
        const ChangeScale<Out> change{from.zero_point, {multiplier, to.zero_point}};
        if constexpr (sizeof(T) <= 2 && sizeof(Out) <= 2 && sizeof(T) + sizeof(Out) > 2) {
          const MapRoutine routine = sizeof(T) == sizeof(Out)
                                         ? simd::map_routines(node.kernels()).word_slopes
                                         : detail::quantized_maps(node, element_type_of<T>).to_other_width;
          const simd::SlopeConstants constants = detail::slope_constants(from.zero_point, change.output, change.output);
          if (Step fast = detail::vector_map_step(node, {routine, constants}, 4)) return fast;
        }
        return detail::tabulated_step<T>(node, change);
      }
    });
  }
};

template <>
struct Kernel<Dequantize> {
  template <class T>
  static Step prepare(const Dequantize& /*op*/, Preparation& node) {
    if constexpr (std::same_as<T, Half>) {
      if (Step fast = detail::formula_step(node, simd::Formula::from_half)) return fast;
      return detail::unary_step<T>(node, [](Half value) { return static_cast<float>(value); });
    } else {
      if (Step fast = detail::fast_conversion_step(node, node.input(0))) return fast;
      return detail::per_channel_step<T>(node, node.input(0),
                                         [](Affine from, T value) { return from.dequantize(value); });
    }
  }
};

template <>
struct Kernel<Cast> {
  template <class T>
  static Step prepare(const Cast& /*op*/, Preparation& node) {
    const ElementType type = node.output().type;
    if constexpr (QuantizedElement<T>) {
      const Affine affine = is_scaled(node, node.input(0)) ? node.input(0).affine() : Affine{};
      if (Step fast = detail::fast_conversion_step(node, node.input(0), affine)) return fast;
    }
    if (is_scaled(node, node.input(0)) || is_scaled(node, node.output())) {
      const reference::CastThroughFloat cast{side(node, node.input(0), &reference::cast<T, float>),
                                             side(node, node.output(), function<float>(type))};
      return step(node, cast);
    }
    return step(node, function<T>(type));
  }

 private:
  static bool is_scaled(const Preparation& node, const Value& operand) {
    return detail::is_scaled<Cast>(operand, node.target());
  }

  static reference::CastThroughFloat::Side side(const Preparation& node, const Value& operand,
                                                reference::CastFunction cast) {
    return {cast, bytes_of(operand.type), is_scaled(node, operand) ? std::optional{operand.affine()} : std::nullopt};
  }

  template <class In>
  static reference::CastFunction function(ElementType to) {
    return dispatch(AllElements{}, to,
                    []<class Out>() -> reference::CastFunction { return &reference::cast<In, Out>; });
  }

  template <class Function>
  static Step step(const Preparation& node, Function cast) {
    return [cast, &input = node.input(0), &output = node.output_slot()] {
      cast(input.data, input.shape.elements(), output.writable());
    };
  }
};

// Constants reach every kernel in their dense form.
template <>
struct Kernel<Densify> {
  static Step prepare(const Densify& /*op*/, Preparation& node) { return node.forward(); }
};

template <>
struct Kernel<FakeQuant> {
  static Step prepare(const FakeQuant& op, Preparation& node) {
    require(op.num_bits >= 2 && op.num_bits <= 16, "it has ", op.num_bits, " bits and must have 2 to 16");
    require(op.min < op.max && std::isfinite(op.max - op.min), op.min, " to ", op.max, " is not a range");
    const float highest = std::ldexp(1.0F, op.num_bits) - 1;
    return detail::unary_step<float>(node,
                                     reference::FakeQuantizer{op.min, op.max, op.narrow_range ? 1.0F : 0, highest});
  }
};
/// @endcond

}  // namespace qgraph
