#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/kernels/integers.hpp"
#include "qgraph/kernels/reference/cast.hpp"
#include "qgraph/kernels/rescale.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/real_operands.hpp"

namespace qgraph {
namespace detail {

// The vector form of a conversion between floats and 8 or 16 bits with one scale; empty for any other.
[[gnu::noinline]] inline Step fast_conversion_step(const Preparation& node, const Value& quantized, Affine affine) {
  const bool quantizes = &quantized == &node.output();
  const Value& real = quantizes ? node.input(0) : node.output();
  if (!types::quantized.contains(quantized.type) || real.type != ElementType::float32) return {};
  const simd::QuantizedMaps& routines = quantized_maps(node, quantized.type);
  return vector_map_step(node, {quantizes ? routines.quantize : routines.dequantize, affine}, quantizes ? 2 : 1);
}

// A conversion between floats and `quantized`, which is the node's input or its output.
[[gnu::cold, gnu::noinline]] inline Step conversion_step(const Preparation& node, const Value& quantized,
                                                         ChannelRoutine routine) {
  std::vector<Affine> affines = channel_affines(quantized);
  if (Step fast = affines.size() == 1 ? fast_conversion_step(node, quantized, affines[0]) : Step{}) return fast;
  return [routine, affines = std::move(affines), axis = quantized.quantization().axis, &input = node.input(0),
          &output = node.output_slot()] { routine(affines, axis, input, output.writable()); };
}

// The constants of `plain` are a ChangeScale to 32 bits, which clamps to `range`.
[[gnu::noinline]] inline Step requantize_step(const Preparation& node, Clamp<std::int32_t> range, MapRoutine plain) {
  const Value& input = node.input(0);
  const Affine from = input.affine();
  const Affine to = node.output().affine();
  const Multiplier multiplier = Multiplier::of(static_cast<double>(from.scale) / to.scale);
  const ChangeScale<std::int32_t> change{from.zero_point, {multiplier, to.zero_point, range}};
  const std::int64_t from_bytes = width_of(input);
  const std::int64_t to_bytes = width_of(node.output());
  if (std::max(from_bytes, to_bytes) == 2) {
    const MapRoutine routine = from_bytes == to_bytes ? simd::map_routines(node.kernels()).word_slopes
                                                      : quantized_maps(node, input.type).to_other_width;
    const simd::SlopeConstants constants = slope_constants(from.zero_point, change.output, change.output);
    if (Step fast = vector_map_step(node, {routine, constants}, 4)) return fast;
  }
  return tabulated_step(node, {plain, change});
}

template <class In, class... Outs>
reference::CastFunction cast_from(ElementType to, TypeList<Outs...> /*types*/) {
  reference::CastFunction found = nullptr;
  ((found = to == element_type_of<Outs> ? &reference::cast<In, Outs> : found), ...);
  if (found == nullptr) unsupported(to, " is not supported here");
  return found;
}

// The loops that start from one type.
struct CastSource {
  reference::CastFunction to_float;
  reference::CastFunction widen;  // Null for a type that is its own reference::Widest.
  reference::CastFunction (*narrow)(ElementType to, AllElements);
};

template <class Function>
Step cast_step(const Preparation& node, const Function& cast) {
  return [cast, &input = node.input(0), &output = node.output_slot()] {
    cast(input.data, input.shape.elements(), output.writable());
  };
}

[[gnu::noinline]] inline Step prepare_cast(Preparation& node, const CastSource& source) {
  const Value& input = node.input(0);
  const Value& output = node.output();
  const auto affine_of = [&](const Value& operand) {
    return is_scaled<Cast>(operand, node.target()) ? std::optional{operand.affine()} : std::nullopt;
  };
  const std::optional<Affine> from = affine_of(input);
  if (Step fast = fast_conversion_step(node, input, from.value_or(Affine{}))) return fast;
  if (const std::optional<Affine> to = affine_of(output); from || to) {
    return cast_step(
        node, reference::CastThroughFloat{{source.to_float, bytes_of(input.type), from},
                                          {cast_from<float>(output.type, AllElements{}), bytes_of(output.type), to}});
  }
  if (input.type == output.type && input.type != ElementType::boolean) return node.forward();
  if (output.type == ElementType::float32) return cast_step(node, source.to_float);
  const reference::CastFunction narrow = source.narrow(output.type, {});
  if (source.widen == nullptr) return cast_step(node, narrow);
  return cast_step(node, reference::CastInTwo{source.widen, narrow, width_of(input), width_of(output)});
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
        return detail::conversion_step(node, output, &detail::quantize_channels<Out>);
      } else {
        return detail::requantize_step(node, range_of<Out>,
                                       &reference::map_to<UnsignedOfSize<sizeof(Out)>, ChangeScale<std::int32_t>, T>);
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
      return detail::conversion_step(node, node.input(0), &detail::dequantize_channels<T>);
    }
  }
};

template <>
struct Kernel<Cast> {
  template <class T>
  static Step prepare(const Cast& /*op*/, Preparation& node) {
    using Wide = reference::Widest<T>;
    return detail::prepare_cast(
        node, {&reference::cast<T, float>, std::same_as<T, Wide> ? nullptr : &reference::cast<T, Wide>,
               &detail::cast_from<Wide>});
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
