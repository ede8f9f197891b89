#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ir/value.hpp"
#include "qgraph/quant/detail/operands.hpp"

namespace qgraph::detail {

// The sum that some input drives one channel of a layer to.
struct ExtremeSum {
  std::size_t channel = 0;
  double sum = 0;
};

// The stored values of a constant bias; zeros for any other.
inline std::vector<double> stored_bias(const Value* bias, std::size_t channels) {
  std::vector<double> values(channels);
  if (bias == nullptr || !bias->tensor->is_constant() || std::cmp_not_equal(bias->shape.elements(), channels)) {
    return values;
  }
  const Array stored = expand_constant(*bias->tensor);
  const std::vector<std::int64_t> integers =
      Value{bias->tensor, stored.type, stored.shape, stored.bytes.data(), stored.bytes.size()}.integers();
  std::copy(integers.begin(), integers.end(), values.begin());
  return values;
}

// The first channel of a layer whose bias plus products some input takes past `limit` in size, if there is one.
inline std::optional<ExtremeSum> find_overflow(const Value& input, const Value& weights, int axis, const Value* bias,
                                               double limit) {
  if (!weights.tensor->is_constant() || weights.shape.elements() == 0) return std::nullopt;
  // A small file can declare sparse weights of any size. The kernel's memory limit deals with those.
  if (weights.tensor->sparsity && weights.shape.elements() > 1 << 26) return std::nullopt;
  const auto channels = static_cast<std::size_t>(weights.shape[axis]);
  const std::vector<double> offsets = stored_bias(bias, channels);
  const Clamp<std::int64_t> stored = stored_range(input.type);
  const std::int32_t zero = input.quantization().channel(0).zero_point;
  const auto above = static_cast<double>(stored.high - zero);
  const auto below = static_cast<double>(zero - stored.low);
  const std::int64_t run = weights.shape.elements(axis + 1);
  const std::int64_t runs = weights.shape.elements(0, axis);
  const double bound = static_cast<double>(run * runs) * std::max(above, below) * std::exp2(bits_of(weights.type));

  std::optional<Array> values;  // Few channels are long enough to need a look at their weights.
  for (std::size_t channel = 0; channel < channels; ++channel) {
    if (std::abs(offsets[channel]) + bound < limit) continue;
    if (!values) values = expand_constant(*weights.tensor);
    const std::int64_t weight_zero = weights.quantization().channel(channel).zero_point;
    std::int64_t positive = 0;
    std::int64_t negative = 0;
    dispatch(TypeList<std::uint8_t, std::int8_t, std::int16_t>{}, values->type, [&]<class T>() {
      for (std::int64_t outer = 0; outer < runs; ++outer) {
        const T* first = values->view<T>().data() + (outer * weights.shape[axis] + std::int64_t(channel)) * run;
        for (const T* weight = first; weight != first + run; ++weight) {
          positive += std::max<std::int64_t>(*weight - weight_zero, 0);
          negative += std::max<std::int64_t>(weight_zero - *weight, 0);
        }
      }
    });
    const double most = offsets[channel] + above * double(positive) + below * double(negative);
    const double least = offsets[channel] - below * double(positive) - above * double(negative);
    if (most >= limit) return ExtremeSum{channel, most};
    if (least < -limit) return ExtremeSum{channel, least};
  }
  return std::nullopt;
}

}  // namespace qgraph::detail
