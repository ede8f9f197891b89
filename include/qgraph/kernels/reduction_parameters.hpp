#pragma once

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstdint>

#include "qgraph/core/affine.hpp"
#include "qgraph/kernels/folds.hpp"
#include "qgraph/kernels/loops.hpp"

namespace qgraph {

/// How a reduction walks its input, in elements. Outputs come in the order of `outer`, then `lanes`.
/// The mean over the pixels of NHWC images has the batch as `outer`, the channels as `lanes` and the pixels as `run`.
struct ReductionShape {
  LoopNest outer;  ///< The axes that stay, but for the last.
  Loop lanes;      ///< The last axis that stays.
  LoopNest runs;   ///< The reduced axes, but for the last.
  Loop run;        ///< The last reduced axis.

  /// For a row-major input.
  [[gnu::cold]] static ReductionShape of(const Shape& input, std::bitset<max_rank> reduced) {
    ReductionShape shape;
    const bool empty = input.elements() == 0;
    for (int axis = 0; axis < input.rank(); ++axis) {
      LoopNest& nest = reduced[static_cast<std::size_t>(axis)] ? shape.runs : shape.outer;
      nest.push({input[axis], empty ? 0 : input.elements(axis + 1)});
    }
    shape.lanes = shape.outer.pop();
    shape.run = shape.runs.pop();
    return shape;
  }

  /// How many inputs make one output.
  [[nodiscard]] constexpr std::int64_t count() const { return runs.rounds() * run.count; }
};

/// Turns the int32 sum of stored values into the stored value of their Mean or Sum.
struct SumRescale {
  /// The formula for `total`, to which `output_offset` is added before the clamp.
  enum class Form : std::uint8_t {
    fixed_point,        ///< `multiplier.apply(total + input_offset)`
    divided_after,      ///< `multiplier.apply(total) / count`, rounded
    truncated,          ///< `total / count`
    in_floating_point,  ///< `total / count · scale + bias`, rounded
  };

  Form form = Form::fixed_point;
  Multiplier multiplier{};
  std::int32_t input_offset = 0;
  std::int64_t output_offset = 0;
  std::int64_t count = 1;
  float scale = 1;
  float bias = 0;
  Clamp<std::int32_t> clamp{};

  /// For the sum of `count` elements or, with `mean`, their mean, whose division becomes part of the multiplier.
  static SumRescale of(Affine input, Affine output, std::int64_t count, bool mean) {
    Multiplier multiplier = Multiplier::of(static_cast<double>(input.scale) / output.scale);
    if (mean) {
      const int log2 = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1;
      const int shift = std::min({log2, 32, 31 + multiplier.exponent});
      multiplier = {static_cast<std::int32_t>((std::int64_t{multiplier.mantissa} << shift) / count),
                    multiplier.exponent - shift};
    }
    return {.multiplier = multiplier,
            .input_offset = static_cast<std::int32_t>(-input.zero_point * count),
            .output_offset = output.zero_point,
            .count = count};
  }

  std::int32_t operator()(std::int32_t total) const { return clamp(scaled(total) + output_offset); }

 private:
  [[nodiscard]] std::int64_t scaled(std::int32_t total) const {
    if (form == Form::fixed_point) return multiplier.apply(fold::Sum<std::int32_t>{}(total, input_offset));
    if (form == Form::divided_after) return fold::rounded_quotient(multiplier.apply(total), count);
    if (form == Form::truncated) return total / count;
    return round_to_int(static_cast<float>(total) / static_cast<float>(count) * scale + bias);
  }
};

}  // namespace qgraph
