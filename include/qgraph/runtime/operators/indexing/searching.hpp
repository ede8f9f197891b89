#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "qgraph/kernels/reference/indexing.hpp"
#include "qgraph/kernels/reference/ranking.hpp"
#include "qgraph/ops/indexing/searching.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph {

namespace detail {

[[gnu::noinline]] inline Step unique_step(Preparation& node, reference::RankRoutine rank) {
  const Shape& shape = node.input(0).expect_rank(1).shape;
  node.output(0).expect(TypeSet{node.input(0).type});
  node.output(1).expect(types::indices);
  node.fix_output(1, shape);
  return [rank, &input = node.input(0), &distinct = node.output_slot(0), &places = node.output_slot(1),
          order = node.allocate<reference::Ranked>(shape[0]), scratch = node.allocate<std::uint32_t>(shape[0])] {
    const auto size = static_cast<std::uint32_t>(input.shape[0]);
    const std::size_t width = bytes_of(input.type);
    const std::span ranked{order.data<reference::Ranked>(), size};
    auto* firsts = scratch.data<std::uint32_t>();
    rank(input.data, size, ranked);
    distinct.resize({reference::find_firsts(ranked, input.type == ElementType::float32, firsts)});
    // Each of `firsts` in turn becomes the place of its element among the distinct ones.
    for (std::uint32_t at = 0, count = 0; at < size; ++at) {
      if (firsts[at] == at) std::memcpy(distinct.writable() + count * width, input.data + at * width, width);
      firsts[at] = firsts[at] == at ? count++ : firsts[firsts[at]];
      store_integer(places.writable(), places.type, at, firsts[at]);
    }
  };
}

}  // namespace detail

/// @cond
template <>
struct Kernel<Where> {
  static Step prepare(const Where& /*op*/, Preparation& node) {
    const Value& input = node.input(0);
    const int bits = bits_of(input.type);
    const auto find = bits == 8    ? &reference::find_nonzero<std::uint8_t>
                      : bits == 32 ? &reference::find_nonzero<std::uint32_t>
                                   : &reference::find_nonzero<std::uint64_t>;
    const std::uint64_t mask = input.type == ElementType::float32 ? 0x7fffffffU : ~std::uint64_t{0};  // -0 is 0.
    return [find, mask, &input, positions = node.out<std::int64_t>(), &output = node.output_slot()] {
      output.resize({find(input.shape, input.data, mask, nullptr), input.shape.rank()});
      find(input.shape, input.data, mask, positions.data());
    };
  }
};

template <>
struct Kernel<Unique> {
  template <class T>
  static Step prepare(const Unique& /*op*/, Preparation& node) {
    return detail::unique_step(node, &reference::rank_largest<T>);
  }
};
/// @endcond

}  // namespace qgraph
