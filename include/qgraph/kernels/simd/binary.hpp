#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "qgraph/kernels/binary_arithmetic.hpp"
#include "qgraph/kernels/simd/rescale.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// One row of a quantized sum or product. An input with a step of 0 is one value, repeated.
template <class T>
struct BinaryRow {
  std::array<const T*, 2> inputs{};
  std::array<std::int64_t, 2> steps{};
  std::int64_t count = 0;
  T* output = nullptr;
};

/// What the vector form of QuantizedAdd or QuantizedMul needs.
struct BinaryConstants {
  bool is_product = false;
  std::array<Aligned, 2> inputs{};  ///< A product only uses their zero points.
  std::int32_t sign = 1;
  Multiplier multiplier{};
  std::int32_t zero = 0;
  std::int32_t low = 0;
  std::int32_t high = 0;

  /// An 8-bit sum is first estimated, as RescaleJob explains, as `offset + left · factors[0] + right · factors[1]`.
  std::array<float, 2> factors{};
  float offset = 0;
  MultiplierEstimate product{};  ///< The same for an 8-bit product.
  int error = 0;                 ///< 0 if there is no estimate.

  /// Nothing if only the reference kernel can compute it.
  template <class T, int Sign>
  static std::optional<BinaryConstants> of(const QuantizedAdd<T, Sign>& add) {
    if (add.output.multiplier.exponent > 0) return {};
    BinaryConstants constants = with_output(add.output);
    constants.inputs = {add.inputs.left, add.inputs.right};
    constants.sign = Sign;
    if constexpr (sizeof(T) == 1) constants.plan_estimate();
    return constants;
  }

  /// Nothing if only the reference kernel can compute it.
  template <class T>
  static std::optional<BinaryConstants> of(const QuantizedMul<T>& mul) {
    if (sizeof(T) == 2 && (mul.left_zero != 0 || mul.right_zero != 0)) return {};
    BinaryConstants constants = with_output(mul.output);
    constants.is_product = true;
    constants.product = {constants.multiplier, constants.zero - constants.low};
    constants.error = layer_estimate_error;
    constants.inputs = {Aligned{mul.left_zero}, Aligned{mul.right_zero}};
    return constants;
  }

 private:
  template <class T>
  static BinaryConstants with_output(const Rescale<T>& output) {
    return {
        .multiplier = output.multiplier, .zero = output.zero_point, .low = output.clamp.low, .high = output.clamp.high};
  }

  void plan_estimate() {
    const double unit = real_factor(multiplier) * estimate_one;
    double constant = (zero - low + 0.5) * estimate_one;
    double size = 0;
    for (std::size_t at = 0; at < 2; ++at) {
      const double factor =
          std::ldexp(real_factor(inputs[at].multiplier), inputs[at].fraction_bits) * unit * (at == 1 ? sign : 1);
      constant -= factor * inputs[at].zero_point;
      size += 255 * std::abs(factor);
      factors[at] = static_cast<float>(factor);
    }
    // Floats round the three constants, two products and two sums; the exact way rounds three times before its last.
    const double bound = std::ceil(4 * (size + std::abs(constant)) * 0x1p-24 + 3 * unit) + 2;
    error = bound <= 128 ? static_cast<int>(bound) : 0;
    offset = static_cast<float>(constant + error);
  }
};

}  // namespace qgraph::simd

/// @cond
#define QGRAPH_SIMD_BODY "qgraph/kernels/simd/body/binary.inc"
#include "qgraph/kernels/simd/for_each_isa.inc"
/// @endcond

namespace qgraph::simd {

/// The routine of `kernels` for rows of a quantized sum or product.
template <class T>
auto binary_routine(Kernels kernels) {
  return QGRAPH_SIMD_SELECT(kernels, binary<T>);
}

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
