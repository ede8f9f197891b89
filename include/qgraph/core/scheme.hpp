#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "qgraph/core/element_type.hpp"

namespace qgraph {

/// Whether weights have one scale, or one for each output channel.
enum class Granularity : std::uint8_t { layer, channel };

/// One scale for each weight tensor.
struct PerLayer {
  static constexpr Granularity value = Granularity::layer;
};

/// One scale for each output channel.
struct PerChannel {
  static constexpr Granularity value = Granularity::channel;
};

namespace detail {

// Whether `S` is meant as a scheme. If so, it must have every trait: a failed constraint would not say which it lacks.
template <class S>
constexpr bool has_scheme_traits() {
  constexpr bool activation = requires { typename S::Activation; };
  constexpr bool weight = requires { typename S::Weight; };
  constexpr bool bias = requires { typename S::Bias; };
  constexpr bool name = requires { std::string_view{S::name}; };
  constexpr bool activation_symmetry = requires { typename std::bool_constant<S::symmetric_activations>; };
  constexpr bool weight_symmetry = requires { typename std::bool_constant<S::symmetric_weights>; };
  constexpr bool meant = activation_symmetry || weight_symmetry || (activation && weight);
  static_assert(!meant || activation, "a scheme needs `using Activation`, such as std::int8_t");
  static_assert(!meant || weight, "a scheme needs `using Weight`, such as std::int8_t");
  static_assert(!meant || bias, "a scheme needs `using Bias`, such as std::int32_t");
  static_assert(!meant || name, "a scheme needs `static constexpr std::string_view name`");
  static_assert(!meant || activation_symmetry, "a scheme needs `static constexpr bool symmetric_activations`");
  static_assert(!meant || weight_symmetry, "a scheme needs `static constexpr bool symmetric_weights`");
  return meant;
}

}  // namespace detail

/// How a whole model is quantized: a `name`; the types `Activation`, `Weight` and `Bias`; and whether zero points must
/// be 0, as `symmetric_activations` and `symmetric_weights`.
template <class S>
concept Scheme = detail::has_scheme_traits<S>() && QuantizedElement<typename S::Activation> &&
    QuantizedElement<typename S::Weight> && std::signed_integral<typename S::Bias>;

/// Asymmetric uint8 activations and weights, int32 bias.
struct U8 {
  static constexpr std::string_view name = "u8";
  using Activation = std::uint8_t;
  using Weight = std::uint8_t;
  using Bias = std::int32_t;
  static constexpr bool symmetric_activations = false;
  static constexpr bool symmetric_weights = false;
};

/// Asymmetric int8 activations, symmetric int8 weights, int32 bias.
struct S8 {
  static constexpr std::string_view name = "s8";
  using Activation = std::int8_t;
  using Weight = std::int8_t;
  using Bias = std::int32_t;
  static constexpr bool symmetric_activations = false;
  static constexpr bool symmetric_weights = true;
};

/// Symmetric int16 activations and weights, int64 bias.
struct S16 {
  static constexpr std::string_view name = "s16";
  using Activation = std::int16_t;
  using Weight = std::int16_t;
  using Bias = std::int64_t;
  static constexpr bool symmetric_activations = true;
  static constexpr bool symmetric_weights = true;
};

/// Symmetric int16 activations, symmetric int8 weights, int64 bias.
struct S16x8 {
  static constexpr std::string_view name = "s16x8";
  using Activation = std::int16_t;
  using Weight = std::int8_t;
  using Bias = std::int64_t;
  static constexpr bool symmetric_activations = true;
  static constexpr bool symmetric_weights = true;
};

/// The built-in schemes.
using Schemes = TypeList<U8, S8, S16, S16x8>;

}  // namespace qgraph
