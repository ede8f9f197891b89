#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "qgraph/kernels/reference/indexing.hpp"
#include "qgraph/kernels/reference/ranking.hpp"
#include "qgraph/kernels/reference/reduction.hpp"
#include "qgraph/ops/reduction.hpp"
#include "qgraph/runtime/operators/elementwise.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"
#include "qgraph/runtime/operators/fast_top.hpp"

// ArgMax, ArgMin and TopKV2.
namespace qgraph {

namespace detail {

[[gnu::noinline]] inline Step position_step(const Preparation& node, simd::Sought sought,
                                            void (*find)(const reference::Lines&, const std::byte*, ElementType,
                                                         std::byte*)) {
  if (node.output().shape.elements() == 0) return {};
  const auto lines = reference::Lines::along(node.input(0).shape, node.input(1).integer());
  const MapRoutine store = node.output().type == ElementType::int64
                               ? &reference::map_to<std::int64_t, std::identity, std::int32_t>
                               : &reference::map_to<std::int32_t, std::identity, std::int32_t>;
  if (Step fast = fast_reduce_step(node, way_to_find(node, sought), lines, {store, std::identity{}})) return fast;
  return [lines, find, &input = node.input(0), &output = node.output_slot()] {
    find(lines, input.data, output.type, output.writable());
  };
}

class TopStep {
 public:
  // `shortcut` may be null.
  TopStep(const Preparation& node, reference::RankRoutine rank, std::unique_ptr<const TopOfRow> shortcut)
      : rank_{rank},
        shortcut_{std::move(shortcut)},
        input_{&node.input(0)},
        values_{&node.output_slot(0)},
        positions_{&node.output_slot(1)},
        best_{node.allocate<reference::Ranked>(values_->shape[-1])} {
    positions_->expect(types::s32 | types::s16);
  }

  void operator()() const {
    const std::size_t width = bytes_of(input_->type);
    const auto length = static_cast<std::uint32_t>(input_->shape[-1]);
    const std::span best{best_.data<reference::Ranked>(), best_.size() / sizeof(reference::Ranked)};
    std::size_t done = 0;
    for (const std::byte* row = input_->data; done * width < values_->bytes; row += length * width) {
      if (!shortcut_ || !(*shortcut_)({reinterpret_cast<const float*>(row), length}, best)) rank_(row, length, best);
      for (const reference::Ranked& element : best) {
        reference::copy_piece<4>(row + element.position * width, width, values_->writable() + done * width);
        store_integer(positions_->writable(), positions_->type, static_cast<std::int64_t>(done++), element.position);
      }
    }
  }

 private:
  reference::RankRoutine rank_;
  std::unique_ptr<const TopOfRow> shortcut_;
  const Value* input_;
  const Slot* values_;
  const Slot* positions_;
  Buffer best_;
};

[[gnu::noinline]] inline Step top_step(const Preparation& node, reference::RankRoutine rank) {
  if (node.output().shape.elements() == 0) return {};
  const std::int64_t length = node.input(0).shape[-1];
  const std::int64_t count = node.output().shape[-1];
  if (node.input(0).type == ElementType::float32 && !node.is_constant(0) && TopOfRow::suits(length, count)) {
    const auto prepare_fast = [&]() -> Step {
      return TopStep{node, rank, std::make_unique<const TopOfRow>(node, length, count)};
    };
    if (Step fast = try_fast_path(node, "vectors", prepare_fast)) return fast;
  }
  return TopStep{node, rank, nullptr};
}

}  // namespace detail

/// @cond
template <std::derived_from<ArgOperator> Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& /*op*/, Preparation& node) {
    constexpr bool largest = std::same_as<Op, ArgMax>;
    using Beats = std::conditional_t<largest, std::greater<>, std::less<>>;
    return detail::position_step(node, largest ? simd::Sought::first_largest : simd::Sought::first_smallest,
                                 &reference::find_best<reference::Stored<T>, Beats>);
  }
};

template <>
struct Kernel<TopKV2> {
  template <class T>
  static Step prepare(const TopKV2& /*op*/, Preparation& node) {
    return detail::top_step(node, &reference::rank_largest<T>);
  }
};
/// @endcond

}  // namespace qgraph
