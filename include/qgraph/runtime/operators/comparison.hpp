#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/core/strings.hpp"
#include "qgraph/kernels/binary_arithmetic.hpp"
#include "qgraph/kernels/integers.hpp"
#include "qgraph/ops/comparison.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"

namespace qgraph {
namespace detail {

template <class T>
Step compare_numbers(const Preparation& node, Relation relation) {
  // Relation::holds() without branches, so that it vectorizes.
  return binary_step<T, sizeof(T) == 4>(
      node, [answers = std::array<int, 4>{relation.less, relation.equal, relation.greater, relation.unordered}](
                T left, T right) {
        const int less = left < right;
        const int equal = left == right;
        const int greater = left > right;
        return ((less & answers[0]) | (equal & answers[1]) | (greater & answers[2]) |
                (~(less | equal | greater) & answers[3])) != 0;
      });
}

template <class T>
Step compare_quantized(const Preparation& node, Relation relation) {
  const Affine left = node.input(0).affine();
  const Affine right = node.input(1).affine();
  if constexpr (sizeof(T) == 2) {
    return binary_step<T>(node, [=](T a, T b) { return relation.holds(left.dequantize(a), right.dequantize(b)); });
  } else {
    // The runtimes round both sides to multiples of 1/256.
    const auto rounded = [](Affine affine) { return Aligned{affine.zero_point, 8, Multiplier::of(affine.scale)}; };
    return binary_step<T>(node, [relation, first = rounded(left), second = rounded(right)](T a, T b) {
      return relation.holds(first(a), second(b));
    });
  }
}

inline Step compare_strings(const Preparation& node, Relation relation) {
  const auto strings_of = [](const Value& value) {
    std::vector<std::string_view> strings = unpack_strings({value.data, value.bytes});
    require(std::cmp_equal(strings.size(), value.shape.elements()), value, " holds ", strings.size(), " strings");
    return strings;
  };
  return [=, walk = Broadcast<3>{{node.input(0).shape, node.input(1).shape}, node.output().shape},
          &left = node.input(0), &right = node.input(1), output = node.out<bool>()] {
    const std::array strings{strings_of(left), strings_of(right)};
    const auto holds = [&](const Broadcast<3>::Offsets& at) {
      return relation.holds(strings[0].begin()[at[0]], strings[1].begin()[at[1]]);
    };
    reference::broadcast_positions(walk, holds, output.data());
  };
}

[[gnu::noinline]] inline Step compare_step(const Preparation& node, Relation relation, bool scaled) {
  const ElementType type = node.input(0).type;
  if (type == ElementType::string) return compare_strings(node, relation);
  using Types = TypeList<float, std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t, bool>;
  return dispatch(Types{}, type, [&]<class T>() {
    if constexpr (QuantizedElement<T>) {
      if (scaled) return compare_quantized<T>(node, relation);
    }
    return compare_numbers<T>(node, relation);
  });
}

// Only the size of `T` matters, and whether it is bool.
template <class T>
Step select_step(const Preparation& node, const Shape& condition_shape) {
  const auto select = [](bool takes_first, T a, T b) { return takes_first ? a : b; };
  return map_step(node, plain_mapping<sizeof(T) <= 4, bool, T, T>(select), &condition_shape);
}

}  // namespace detail

/// @cond
template <class Op>
requires ComparisonOps::contains<Op>
struct Kernel<Op> {
  static Step prepare(const Op& /*op*/, Preparation& node) {
    return detail::compare_step(node, Op::relation, detail::is_scaled<Op>(node.input(0), node.target()));
  }
};

template <class Op>
requires TypeList<Select, SelectV2>::contains<Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& /*op*/, Preparation& node) {
    return detail::select_step<std::conditional_t<std::same_as<T, bool>, bool, UnsignedOfSize<sizeof(T)>>>(
        node, Op::condition_shape(node));
  }
};
/// @endcond

}  // namespace qgraph
