#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "qgraph/kernels/reference/reduction.hpp"
#include "qgraph/kernels/reference/scalar.hpp"
#include "qgraph/ops/reduction.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"
#include "qgraph/runtime/operators/fast_top.hpp"

namespace qgraph {
namespace detail {

inline ReductionShape reduction_shape(const Preparation& node) {
  return ReductionShape::of(node.input(0).shape, ReduceOperator::axes(node));
}

// Empty unless the reduced axes are neighbours.
inline Step fast_reduce_step(const Preparation& node, simd::Sought sought, const Mapping& finish) {
  const ReductionShape shape = reduction_shape(node);
  const std::int64_t outputs = node.output().shape.elements();
  const std::int64_t inner = std::max<std::int64_t>(shape.run.from, 1);
  if (shape.runs.rounds() != 1) return {};
  return fast_reduce_step(node, sought, {outputs / inner, shape.run.count, inner}, finish);
}

template <class T, class Total, class Finish>
Step fast_reduce_step(const Preparation& node, simd::Sought sought, const Finish& finish) {
  node.output().expect(TypeSet{element_type_of<T>});
  if constexpr (std::same_as<Finish, SumRescale<T>>) {
    if (finish.form == Finish::Form::fixed_point && std::abs(finish.output_offset) < 1 << 24) {
      const simd::SlopeConstants constants{.inputs = {Aligned{scalar::negate(finish.input_offset)}},
                                           .positive = finish.multiplier,
                                           .zero = static_cast<std::int32_t>(finish.output_offset),
                                           .low = finish.clamp.low,
                                           .high = finish.clamp.high};
      return fast_reduce_step(node, sought, {simd::map_routines(node.kernels()).from_sums[sizeof(T) - 1], constants});
    }
    return fast_reduce_step(node, sought, {&reference::map<Finish, Total>, finish});
  } else {
    return fast_reduce_step(node, sought, {&vectorized_map<Finish, Total>, finish});
  }
}

// The finish of a fold whose total is the result.
struct AsItIs {
  template <class T>
  constexpr T operator()(T total) const {
    return total;
  }
};

template <class T, class Fold, class Finish = AsItIs>
Step reduce_step(Preparation& node, Fold fold, Finish finish = {}) {
  constexpr bool sums = std::same_as<Fold, fold::SumOf<T>>;
  constexpr bool largest = std::same_as<Fold, fold::Max<T>>;
  if constexpr ((QuantizedElement<T> || std::same_as<T, float>)&&(sums || largest ||
                                                                  std::same_as<Fold, fold::Min<T>>)) {
    using simd::Sought;
    const Sought sought = sums ? Sought::sum : (largest ? Sought::largest : Sought::smallest);
    if (Step fast = fast_reduce_step<T, decltype(fold.start)>(node, sought, finish)) return fast;
  }
  return [shape = reduction_shape(node), fold, finish, input = node.in<T>(0), output = node.out<T>()] {
    reference::reduce(shape, fold, finish, input.data(), output.data());
  };
}

// luci-interpreter has three formulas for uint8, and one for int16 that only serves the pixels of an image.
template <class T>
SumRescale<T> legacy_mean(const Mean& op, const Preparation& node, SumRescale<T> rescale) {
  using Form = typename SumRescale<T>::Form;
  const Affine input = node.input(0).affine();
  const Affine output = node.output().affine();
  const std::vector<std::int64_t> axes = node.input(1).integers();
  const bool over_pixels = op.keep_dims && node.input(0).shape.rank() == 4 && axes.size() == 2 &&
                           std::min(axes[0], axes[1]) == 1 && std::max(axes[0], axes[1]) == 2;
  const auto zero = static_cast<float>(input.zero_point);
  if constexpr (std::same_as<T, std::int16_t>) {
    rescale.clamp.low = node.target().int16_lowest;
    if (!over_pixels || input.zero_point != 0) return rescale;
    rescale.form = Form::divided_after;
    rescale.multiplier = Multiplier::of(static_cast<double>(input.scale) / output.scale);
  } else if constexpr (std::same_as<T, std::uint8_t>) {
    if (over_pixels) {
      return {.multiplier = Multiplier::of(input.scale / (static_cast<float>(rescale.count) * output.scale)),
              .output_offset = rescale.output_offset - round_to_int(zero * input.scale / output.scale)};
    }
    if (input == output) return {.form = Form::truncated, .count = rescale.count};
    rescale.form = Form::in_floating_point;
    rescale.scale = input.scale / output.scale;
    rescale.bias = -zero * rescale.scale;
  }
  return rescale;
}

// How a quantized Mean or Sum ends. With nothing to sum, the runtimes store 0 whatever the zero point.
template <class T, class Op>
SumRescale<T> sum_rescale(const Op& op, const Preparation& node) {
  const std::int64_t count = reduction_shape(node).count();
  if (count == 0) return {};
  const auto rescale = SumRescale<T>::of(node.input(0).affine(), node.output().affine(), count, std::same_as<Op, Mean>);
  if constexpr (std::same_as<Op, Mean>) {
    if (node.target().runtime == Runtime::one) return legacy_mean(op, node, rescale);
  }
  return rescale;
}

// Ends a fold of quantized values that has kept to one multiplier.
template <class T, class Total>
auto rescale_total(Multiplier multiplier, Affine output) {
  return [multiplier, zero = std::int64_t{output.zero_point}](std::optional<std::int32_t> total) {
    return saturate<T>(multiplier.apply(Total{total.value_or(0)}) + zero);
  };
}

template <class T>
Step prepare_reduce(const Mean& op, Preparation& node) {
  const std::int64_t count = reduction_shape(node).count();
  if constexpr (QuantizedElement<T>) {
    return reduce_step<T>(node, fold::SumOf<T>{}, sum_rescale<T>(op, node));
  } else if constexpr (std::same_as<T, float>) {
    const float divisor = count > 0 ? static_cast<float>(count) : std::numeric_limits<float>::quiet_NaN();
    return reduce_step<T>(node, fold::Sum<T>{}, [divisor](T total) { return total / divisor; });
  } else {
    return reduce_step<T>(node, fold::Sum<std::int64_t>{},
                          [count](std::int64_t total) { return static_cast<T>(count > 0 ? total / count : 0); });
  }
}

template <class T>
Step prepare_reduce(const Sum& op, Preparation& node) {
  if constexpr (QuantizedElement<T>) {
    return reduce_step<T>(node, fold::SumOf<T>{}, sum_rescale<T>(op, node));
  } else {
    return reduce_step<T>(node, fold::Sum<T>{});
  }
}

template <class T>
Step prepare_reduce(const ReduceProd& /*op*/, Preparation& node) {
  if constexpr (QuantizedElement<T>) {
    if (node.input(0).is_quantized()) {
      const Affine input = node.input(0).affine();
      const Affine output = node.output().affine();
      const auto count = static_cast<double>(reduction_shape(node).count());
      if (count == 0) return reduce_step<T>(node, fold::Product<T>{output.quantize<T>(1)});
      // Applied once for each factor, it gives input scale ^ count / output scale.
      const Multiplier multiplier = Multiplier::of(input.scale / std::pow(double{output.scale}, 1 / count));
      return reduce_step<T>(node, reference::RescaledProduct{.multiplier = multiplier, .input_zero = input.zero_point},
                            rescale_total<T, std::int64_t>(multiplier, output));
    }
  }
  return reduce_step<T>(node, fold::Product<T>{});
}

template <class T, class Op>
Step prepare_reduce(const Op& /*op*/, Preparation& node) {
  constexpr bool largest = std::same_as<Op, ReduceMax> || std::same_as<Op, ReduceAny>;
  return reduce_step<T>(node, std::conditional_t<largest, fold::Max<T>, fold::Min<T>>{});
}

template <class Index>
struct ToIndex {
  constexpr Index operator()(std::int32_t position) const { return position; }
};

}  // namespace detail

/// @cond
template <class Op>
requires ReduceOps::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    return node.output().shape.elements() > 0 ? detail::prepare_reduce<T>(op, node) : Step{};
  }
};

template <std::derived_from<ArgOperator> Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    const auto lines = reference::Lines::along(node.input(0).shape, node.input(1).integer());
    return dispatch(TypeList<std::int32_t, std::int64_t>{}, op.output_type, [&]<class Index>() -> Step {
      const auto sought = std::same_as<Op, ArgMax> ? simd::Sought::first_largest : simd::Sought::first_smallest;
      const detail::ToIndex<Index> to_index{};  // A Mapping only refers to it.
      const detail::Mapping finish{&reference::map<detail::ToIndex<Index>, std::int32_t>, to_index};
      if (Step fast = detail::fast_reduce_step(node, sought, lines, finish)) return fast;
      return [lines, input = node.in<T>(0), output = node.out<Index>()] {
        using Beats = std::conditional_t<std::same_as<Op, ArgMax>, std::greater<>, std::less<>>;
        reference::find_best(lines, Beats{}, input.data(), output.data());
      };
    });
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

template <>
struct Kernel<TopKV2> {
  template <class T>
  static Step prepare(const TopKV2& /*op*/, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    if constexpr (std::same_as<T, float>) {
      const std::int64_t length = node.input(0).shape[-1];
      const std::int64_t count = node.output().shape[-1];
      Step fast = try_fast_path(node, "vectors", [&]() -> Step {
        if (node.is_constant(0) || !detail::TopOfRow::suits(length, count)) return {};
        return step<T>(node, detail::TopOfRow{node, length, count});
      });
      if (fast) return fast;
    }
    return step<T>(node, [](std::span<const T> /*row*/, std::span<std::uint32_t> /*best*/) { return false; });
  }

 private:
  // `shortcut(row, best)` says whether it has done the ranking.
  template <class T, class Shortcut>
  static Step step(const Preparation& node, Shortcut shortcut) {
    return [shortcut = std::move(shortcut), input = node.in<T>(0), values = node.out<T>(0),
            &positions = node.output_slot(1), order = node.allocate<std::uint32_t>(node.output().shape[-1])] {
      const auto length = static_cast<std::size_t>(input.shape()[-1]);
      const std::span best{order.template data<std::uint32_t>(), order.size() / sizeof(std::uint32_t)};
      for (std::size_t row = 0; row < static_cast<std::size_t>(input.size()) / length; ++row) {
        const std::span<const T> candidates{input.data() + row * length, length};
        if (!shortcut(candidates, best)) reference::rank_largest(candidates, best);
        std::transform(best.begin(), best.end(), values.data() + row * best.size(),
                       [&](std::uint32_t position) { return candidates[position]; });
        store(best, positions, row * best.size());
      }
    };
  }

  static void store(std::span<const std::uint32_t> best, const Slot& positions, std::size_t first) {
    dispatch(TypeList<std::int32_t, std::int16_t>{}, positions.type, [&]<class Index>() {
      std::transform(best.begin(), best.end(), Operand<Index>{positions}.data() + first,
                     [](std::uint32_t position) { return static_cast<Index>(position); });
    });
  }
};
/// @endcond

}  // namespace qgraph
