#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/element_type.hpp"

namespace qgraph::reference {

/// `value` as an `Out`. Floats round toward zero and saturate, NaN becoming 0; integers wrap.
template <class Out, class In>
Out cast_value(In value) {
  if constexpr (std::same_as<In, Out>) {
    return value;
  } else if constexpr (std::same_as<In, Half>) {
    return cast_value<Out>(static_cast<float>(value));
  } else if constexpr (std::same_as<In, std::complex<float>>) {
    return cast_value<Out>(value.real());
  } else if constexpr (std::same_as<Out, Half>) {
    return Half::from(static_cast<float>(value));
  } else if constexpr (std::same_as<Out, std::complex<float>>) {
    return {static_cast<float>(value)};
  } else if constexpr (std::floating_point<In> && std::integral<Out> && !std::same_as<Out, bool>) {
    using Limits = std::numeric_limits<Out>;
    if (value >= static_cast<In>(Limits::max())) return Limits::max();
    if (value > static_cast<In>(Limits::min())) return static_cast<Out>(value);
    return std::isnan(value) ? 0 : Limits::min();
  } else {
    return static_cast<Out>(value);
  }
}

/// Casts `count` elements. The pointers are untyped so that one caller serves every pair of types.
template <class In, class Out>
void cast(const void* input, std::int64_t count, void* output) {
  for (std::int64_t at = 0; at < count; ++at) {
    if constexpr (std::same_as<In, bool>) {
      static_cast<Out*>(output)[at] = cast_value<Out>(static_cast<const std::uint8_t*>(input)[at] != 0);
    } else {
      static_cast<Out*>(output)[at] = cast_value<Out>(static_cast<const In*>(input)[at]);
    }
  }
}

/// An instance of cast().
using CastFunction = void (*)(const void*, std::int64_t, void*);

/// A type that holds every real `T` exactly, and is cast to all others as `T` is.
template <class T>
using Widest =
    std::conditional_t<std::integral<T>, std::int64_t, std::conditional_t<std::same_as<T, double>, T, float>>;

/// A cast by way of Widest, so that few pairs of types need a loop of their own.
struct CastInTwo {
  CastFunction widen;
  CastFunction narrow;
  std::int64_t input_bytes;  ///< Of an element.
  std::int64_t output_bytes;

  void operator()(const std::byte* input, std::int64_t count, std::byte* output) const {
    constexpr std::int64_t block = 256;
    alignas(8) std::array<std::byte, block * 8> wide{};
    for (std::int64_t first = 0; first < count; first += block) {
      widen(input + first * input_bytes, std::min(block, count - first), wide.data());
      narrow(wide.data(), std::min(block, count - first), output + first * output_bytes);
    }
  }
};

/// A cast between the real values of two tensors, of which one or both are quantized.
struct CastThroughFloat {
  /// One of the tensors.
  struct Side {
    CastFunction cast;  ///< To float for the input, and from float for the output.
    std::size_t element_bytes;
    std::optional<Affine> affine;
  };

  Side from;
  Side to;

  void operator()(const std::byte* input, std::int64_t count, std::byte* output) const {
    for (std::int64_t at = 0; at < count; ++at, input += from.element_bytes, output += to.element_bytes) {
      float value = 0;
      from.cast(input, 1, &value);
      if (from.affine) value = from.affine->dequantize(static_cast<std::int64_t>(value));
      if (to.affine) value = static_cast<float>(to.affine->quantize<std::int32_t>(value));
      to.cast(&value, 1, output);
    }
  }
};

/// Rounds a float to a grid of equal steps that holds 0 exactly.
class FakeQuantizer {
 public:
  /// The steps are numbered `lowest` to `highest`, and are moved as little as they can be from `min` to `max`.
  FakeQuantizer(float min, float max, float lowest, float highest) : step_{(max - min) / (highest - lowest)} {
    const float zero = std::round(Clamp<float>{lowest, highest}(lowest - min / step_));
    bounds_ = {(lowest - zero) * step_, (highest - zero) * step_};
  }

  float operator()(float value) const {
    return std::round((bounds_(value) - bounds_.low) * (1 / step_)) * step_ + bounds_.low;
  }

 private:
  float step_;
  Clamp<float> bounds_;
};

}  // namespace qgraph::reference
