#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/kernels/reference/reduction.hpp"
#include "qgraph/kernels/reference/scalar.hpp"
#include "qgraph/ops/reduction.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"
#include "qgraph/runtime/operators/ranking.hpp"

namespace qgraph {
namespace detail {

[[gnu::noinline]] inline ReductionShape reduction_shape(const Preparation& node) {
  return ReductionShape::of(node.input(0).shape, ReduceOperator::axes(node));
}

// Empty unless the reduced axes are neighbours.
[[gnu::noinline]] inline Step fast_reduce_step(const Preparation& node, const simd::FlippedFold& way,
                                               const Mapping& finish) {
  const ReductionShape shape = reduction_shape(node);
  const std::int64_t outputs = node.output().shape.elements();
  const std::int64_t inner = std::max<std::int64_t>(shape.run.from, 1);
  if (shape.runs.rounds() != 1) return {};
  return fast_reduce_step(node, way, {outputs / inner, shape.run.count, inner}, finish);
}

// `finish` makes outputs of the totals.
[[gnu::noinline]] inline Step reduce_step(const Preparation& node, const reference::Folding& fold,
                                          const Mapping& finish) {
  return [shape = reduction_shape(node), fold, routine = finish.routine, constants = finish.copy_constants(),
          &input = node.input(0), &output = node.output_slot()] {
    reference::reduce(shape, fold, routine, {constants.data(), {input.data}, 0, output.writable()}, width_of(input));
  };
}

// Its constant is the size of an element.
inline void copy_totals(const MapJob& job) {
  std::memcpy(job.output, job.inputs[0],
              static_cast<std::size_t>(job.count * *static_cast<const std::int64_t*>(job.constants)));
}

// For a fold whose totals are the results. `sought` is the same for the fast kernels, if they have it.
[[gnu::noinline]] inline Step fold_step(const Preparation& node, const reference::Folding& fold,
                                        std::optional<simd::Sought> sought = {}) {
  const Mapping finish{&copy_totals, width_of(node.output())};
  Step fast = sought ? fast_reduce_step(node, way_to_find(node, *sought), finish) : Step{};
  return fast ? std::move(fast) : reduce_step(node, fold, finish);
}

// luci-interpreter has three formulas for uint8, and one for int16 that only serves the pixels of an image.
inline SumRescale legacy_mean(const Mean& op, const Preparation& node, SumRescale rescale) {
  using Form = SumRescale::Form;
  const Affine input = node.input(0).affine();
  const Affine output = node.output().affine();
  const std::vector<std::int64_t> axes = node.input(1).integers();
  const bool over_pixels = op.keep_dims && node.input(0).shape.rank() == 4 && axes.size() == 2 &&
                           std::min(axes[0], axes[1]) == 1 && std::max(axes[0], axes[1]) == 2;
  const auto zero = static_cast<float>(input.zero_point);
  if (node.output().type == ElementType::int16) {
    rescale.clamp.low = node.target().int16_lowest;
    if (!over_pixels || input.zero_point != 0) return rescale;
    rescale.form = Form::divided_after;
    rescale.multiplier = Multiplier::of(static_cast<double>(input.scale) / output.scale);
  } else if (node.output().type == ElementType::uint8) {
    if (over_pixels) {
      return {.multiplier = Multiplier::of(input.scale / (static_cast<float>(rescale.count) * output.scale)),
              .output_offset = rescale.output_offset - round_to_int(zero * input.scale / output.scale),
              .clamp = rescale.clamp};
    }
    if (input == output) return {.form = Form::truncated, .count = rescale.count, .clamp = rescale.clamp};
    rescale.form = Form::in_floating_point;
    rescale.scale = input.scale / output.scale;
    rescale.bias = -zero * rescale.scale;
  }
  return rescale;
}

// A quantized Sum or, given one, Mean. With nothing to sum, the runtimes store 0 whatever the zero point.
[[gnu::noinline]] inline Step quantized_sum_step(const Mean* mean, const Preparation& node,
                                                 const reference::Folding& sum, const simd::FlippedFold& fast_sum,
                                                 Clamp<std::int32_t> range) {
  const std::int64_t count = reduction_shape(node).count();
  SumRescale rescale;
  if (count > 0) rescale = SumRescale::of(node.input(0).affine(), node.output().affine(), count, mean != nullptr);
  rescale.clamp = range;
  if (count > 0 && mean != nullptr && node.target().runtime == Runtime::one)
    rescale = legacy_mean(*mean, node, rescale);
  const bool words = node.output().type == ElementType::int16;
  const Mapping finish{words ? &reference::map_to<std::uint16_t, SumRescale, std::int32_t>
                             : &reference::map_to<std::uint8_t, SumRescale, std::int32_t>,
                       rescale};
  const simd::SlopeConstants constants{.inputs = {Aligned{scalar::negate(rescale.input_offset)}},
                                       .positive = rescale.multiplier,
                                       .zero = static_cast<std::int32_t>(rescale.output_offset),
                                       .low = rescale.clamp.low,
                                       .high = rescale.clamp.high};
  const Mapping on_vectors{simd::from_sums_routine(node.kernels(), words ? 2 : 1), constants};
  const bool has_vectors = rescale.form == SumRescale::Form::fixed_point && std::abs(rescale.output_offset) < 1 << 24;
  Step fast = fast_reduce_step(node, fast_sum, has_vectors ? on_vectors : finish);
  return fast ? std::move(fast) : reduce_step(node, sum, finish);
}

// Ends a fold of quantized values that has kept to one multiplier.
template <class T, class Total>
auto rescale_total(Multiplier multiplier, Affine output) {
  return [multiplier, zero = std::int64_t{output.zero_point}](std::optional<std::int32_t> total) {
    return saturate<T>(multiplier.apply(Total{total.value_or(0)}) + zero);
  };
}

template <class T>
Step prepare_reduce(const Mean& op, const Preparation& node) {
  using reference::Folding;
  if constexpr (QuantizedElement<T>) {
    return quantized_sum_step(&op, node, Folding::of<T>(fold::SumOf<T>{}), way_to_sum<T>(node), range_of<T>);
  } else if constexpr (std::same_as<T, float>) {
    const std::int64_t count = reduction_shape(node).count();
    const float divisor = count > 0 ? static_cast<float>(count) : std::numeric_limits<float>::quiet_NaN();
    const Mapping finish = plain_mapping<true, T>([divisor](T total) { return total / divisor; });
    Step fast = fast_reduce_step(node, way_to_sum<T>(node), finish);
    return fast ? std::move(fast) : reduce_step(node, Folding::of<T>(fold::Sum<T>{}), finish);
  } else {
    const auto finish = [count = reduction_shape(node).count()](std::int64_t total) {
      return static_cast<T>(count > 0 ? total / count : 0);
    };
    return reduce_step(node, Folding::of<T>(fold::Sum<std::int64_t>{}), plain_mapping<false, std::int64_t>(finish));
  }
}

template <class T>
Step prepare_reduce(const Sum& /*op*/, const Preparation& node) {
  if constexpr (QuantizedElement<T>) {
    return quantized_sum_step(nullptr, node, reference::Folding::of<T>(fold::SumOf<T>{}), way_to_sum<T>(node),
                              range_of<T>);
  } else {
    return fold_step(node, reference::Folding::of<T>(fold::Sum<T>{}), simd::Sought::sum);
  }
}

template <class T>
Step prepare_reduce(const ReduceProd& /*op*/, const Preparation& node) {
  fold::Product<T> product;
  if constexpr (QuantizedElement<T>) {
    if (node.input(0).is_quantized()) {
      const Affine input = node.input(0).affine();
      const Affine output = node.output().affine();
      if (const auto count = static_cast<double>(reduction_shape(node).count()); count > 0) {
        // Applied once for each factor, it gives input scale ^ count / output scale.
        const Multiplier multiplier = Multiplier::of(input.scale / std::pow(double{output.scale}, 1 / count));
        const reference::RescaledProduct rescaled{.multiplier = multiplier, .input_zero = input.zero_point};
        return reduce_step(
            node, reference::Folding::of<T>(rescaled),
            plain_mapping<false, std::optional<std::int32_t>>(rescale_total<T, std::int64_t>(multiplier, output)));
      }
      product.start = output.quantize<T>(1);
    }
  }
  return fold_step(node, reference::Folding::of<T>(product));
}

template <class T>
Step prepare_reduce(const ReduceMax& /*op*/, const Preparation& node) {
  return fold_step(node, reference::Folding::of<T>(fold::Max<T>{}), simd::Sought::largest);
}

template <class T>
Step prepare_reduce(const ReduceMin& /*op*/, const Preparation& node) {
  return fold_step(node, reference::Folding::of<T>(fold::Min<T>{}), simd::Sought::smallest);
}

}  // namespace detail

/// @cond
template <class Op>
requires ReduceOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare([[maybe_unused]] const Op& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    if constexpr (std::same_as<T, bool>) {
      using Fold = std::conditional_t<TypeList<Sum, ReduceMax, ReduceAny>::contains<Op>, fold::Any, fold::All>;
      return detail::fold_step(node, reference::Folding::of<std::uint8_t>(Fold{}));
    } else {
      return detail::prepare_reduce<T>(op, node);
    }
  }
};

template <>
struct Kernel<CumSum> {
  template <class T>
  static Step prepare(const CumSum& op, Preparation& node) {
    if constexpr (QuantizedElement<T>) {
      using reference::RescaledSum;
      const Affine input = node.input(0).affine();
      const Affine output = node.output().affine();
      const double ratio = std::ldexp(2.0 * input.scale / output.scale, -RescaledSum::fraction_bits);
      RescaledSum sum{.multiplier = Multiplier::of(0.5), .input_zero = input.zero_point};
      // Micro starts from a stored 0, and not from a real one.
      if (node.target().runtime == Runtime::micro) sum.start = sum(0, 0);
      return step<T>(op, node, sum, detail::rescale_total<T, std::int32_t>(Multiplier::of(ratio), output));
    } else {
      return step<T>(op, node, fold::Sum<T>{}, std::identity{});
    }
  }

 private:
  template <class T, class Fold, class Finish>
  static Step step(const CumSum& op, Preparation& node, Fold fold, Finish finish) {
    if (node.output().shape.elements() == 0) return {};
    return [op, fold, finish, input = node.in<T>(0), &axis = node.input(1), output = node.out<T>()] {
      reference::scan(reference::Lines::along(input.shape(), axis.integer()), op.exclusive, op.reverse, fold, finish,
                      input.data(), output.data());
    };
  }
};
/// @endcond

}  // namespace qgraph
