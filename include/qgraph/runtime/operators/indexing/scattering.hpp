#pragma once

#include <concepts>
#include <cstring>
#include <type_traits>

#include "qgraph/kernels/folds.hpp"
#include "qgraph/kernels/reference/indexing.hpp"
#include "qgraph/ops/indexing/scattering.hpp"
#include "qgraph/runtime/operators/movement/moves.hpp"

namespace qgraph {
namespace detail {

// The copy that fills a node's output with one element.
[[gnu::cold]] inline StridedCopy filling(const Operands& node) {
  const Region all{node.output().shape};
  return {all.repeated(), all, bytes_of(node.output().type)};
}

inline void copy_element(const Value& from, std::int64_t source, const Slot& to, std::int64_t target) {
  const std::size_t bytes = bytes_of(to.type);
  std::memcpy(to.writable() + static_cast<std::size_t>(target) * bytes,
              from.data + static_cast<std::size_t>(source) * bytes, bytes);
}

// Folds each row of an input into the row of the output that `width` of the indices name. With `are_segments`, a
// negative index drops its row.
[[gnu::noinline]] inline Step scatter_step(const Preparation& node, const Value& input, const Value& indices, int width,
                                           bool are_segments, reference::RowFold fold) {
  return [&input, &indices, width, are_segments, fold, &output = node.output_slot()] {
    fold(nullptr, output.shape.elements(), output.writable());
    const std::int64_t length = output.shape.elements(width);
    const auto row_bytes = static_cast<std::int64_t>(bytes_of(output.type, length));
    for (std::int64_t row = 0, rows = length > 0 ? input.shape.elements() / length : 0; row < rows; ++row) {
      if (are_segments && integers_of(indices)[row] < 0) continue;
      const std::int64_t target = reference::slice_at(output.shape, integers_of(indices), width, row);
      fold(input.data + row * row_bytes, length, output.writable() + target * row_bytes);
    }
  };
}

template <class Op, class T>
constexpr auto segment_fold() {
  if constexpr (std::same_as<Op, UnsortedSegmentProd>) {
    return fold::Product<T>{};
  } else if constexpr (std::same_as<Op, UnsortedSegmentMax>) {
    return fold::Max<T>{};
  } else if constexpr (std::same_as<Op, UnsortedSegmentMin>) {
    return fold::Min<T>{};
  } else {
    return fold::Sum<T>{};
  }
}

}  // namespace detail

/// @cond
template <>
struct Kernel<ScatterNd> {
  template <class T>
  static Step prepare(const ScatterNd& /*op*/, Preparation& node) {
    using Stored = std::conditional_t<sizeof(T) == 1, std::uint8_t, T>;
    using Fold = std::conditional_t<std::same_as<T, bool>, fold::Any, fold::Sum<Stored>>;
    return detail::scatter_step(node, node.input(1), node.input(0), node.input(0).shape[-1], false,
                                &reference::fold_row<Stored, Fold>);
  }
};

template <std::derived_from<SegmentOperator> Op>
struct Kernel<Op> {
  template <class T>
  static Step prepare(const Op& /*op*/, Preparation& node) {
    return detail::scatter_step(node, node.input(0), node.input(1), 1, true,
                                &reference::fold_row<T, decltype(detail::segment_fold<Op, T>())>);
  }
};

template <>
struct Kernel<SparseToDense> {
  static Step prepare(const SparseToDense& /*op*/, Preparation& node) {
    return [fill = detail::filling(node), &indices = node.input(0), &values = node.input(2), &others = node.input(3),
            &output = node.output_slot()] {
      fill(others.data, output.writable());
      for (std::int64_t row = 0; row < indices.shape.elements(0, 1); ++row) {
        const std::int64_t at =
            reference::slice_at(output.shape, detail::integers_of(indices), output.shape.rank(), row);
        detail::copy_element(values, values.shape.rank() > 0 ? row : 0, output, at);
      }
    };
  }
};

template <>
struct Kernel<OneHot> {
  static Step prepare(const OneHot& op, Preparation& node) {
    const Shape& shape = node.output().shape;
    return [fill = detail::filling(node), depth = shape[op.axis], inner = shape.elements(shape.resolve(op.axis) + 1),
            &indices = node.input(0), &on = node.input(2), &off = node.input(3), &output = node.output_slot()] {
      fill(off.data, output.writable());
      for (std::int64_t at = 0, count = indices.shape.elements(); at < count; ++at) {
        const std::int64_t index = detail::integers_of(indices)[at];
        if (index < 0 || index >= depth) continue;
        detail::copy_element(on, 0, output, (at / inner * depth + index) * inner + at % inner);
      }
    };
  }
};

template <>
struct Kernel<DynamicUpdateSlice> {
  static Step prepare(const DynamicUpdateSlice& /*op*/, Preparation& node) {
    return [&input = node.input(0), &update = node.input(1), &start = node.input(2), &output = node.output_slot()] {
      output.assign(input);
      Region box{input.shape};
      for (int axis = 0; axis < box.rank(); ++axis) {
        const std::int64_t last = input.shape[axis] - update.shape[axis];
        box = box.slice(axis, std::clamp<std::int64_t>(detail::integers_of(start)[axis], 0, last), update.shape[axis]);
      }
      StridedCopy{box.dense(), box, bytes_of(input.type)}(update.data, output.writable());
    };
  }
};
/// @endcond

}  // namespace qgraph
