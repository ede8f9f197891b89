#pragma once

#include "qgraph/ops/movement/arranging.hpp"
#include "qgraph/ops/movement/blocks.hpp"
#include "qgraph/ops/movement/slicing.hpp"
#include "qgraph/runtime/operators/movement/moves.hpp"

namespace qgraph {
namespace detail {

// The operators whose output is a region of one input. For each, source_region() finds it.
using RegionOps = Concat<SlicingOps, TypeList<Transpose, Tile, BroadcastTo, Fill, SpaceToDepth, DepthToSpace>>;

[[gnu::noinline]] inline Region selected(const Shape& input, const Selection& selection) {
  Region region{input};
  for (int axis = 0; const Selection::Span& span : selection.spans) {
    region = region.slice(axis++, span.first, span.count, span.step);
  }
  return region;
}

template <class Op>
requires SlicingOps::contains<Op> Region source_region(const Op& op, const Operands& node) {
  return selected(node.input(0).shape, op.select(node));
}

inline Region source_region(const Transpose& /*op*/, const Operands& node) {
  return Region{node.input(0).shape}.permuted(Transpose::order(node));
}

// The input, repeated along each axis until it has the output's shape. It may lack the leading axes.
[[gnu::cold]] inline Region tiled(const Shape& input, const Shape& output) {
  Region region;
  for (int back = output.rank(); back > 0; --back) {
    const int dim = back <= input.rank() ? input[-back] : 1;
    region.push_back({output[-back] / dim, 0});
    if (dim > 1) region.push_back({dim, input.elements(input.rank() - back + 1)});
  }
  return region;
}

template <class Op>
requires TypeList<Tile, BroadcastTo, Fill>::contains<Op> Region source_region(const Op& /*op*/, const Operands& node) {
  return tiled(node.input(Op::key_operand).shape, node.output().shape);
}

inline Region source_region(const SpaceToDepth& op, const Operands& node) {
  return Region{node.input(0).shape}.split(2, op.block_size).split(1, op.block_size).permuted({0, 1, 3, 2, 4, 5});
}

inline Region source_region(const DepthToSpace& op, const Operands& node) {
  const Region channels_apart = Region{node.input(0).shape}.split(3, node.output().shape[3]);
  return channels_apart.split(3, op.block_size).permuted({0, 1, 3, 2, 4, 5});
}

// Adds the copy of `source`, row by row, to the diagonals of the matrices in `output`.
inline Step with_diagonals(Moves moves, const Slot& source, const Slot& output) {
  Region diagonals;
  diagonals.push_back(
      {output.shape.elements(0, output.shape.rank() - 2), output.shape.elements(output.shape.rank() - 2)});
  diagonals.push_back({source.shape[-1], std::int64_t{output.shape[-1]} + 1});
  moves.copy(source, diagonals.dense(), output, diagonals);
  return moves;
}

}  // namespace detail

/// @cond
template <class Op>
requires detail::RegionOps::contains<Op>
struct Kernel<Op> {
  static Step prepare(const Op& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    return detail::region_step(node, detail::source_region(op, node), Op::key_operand);
  }
};

template <>
struct Kernel<ReverseV2> {
  static Step prepare(const ReverseV2& /*op*/, Preparation& node) {
    return detail::move_step(node, 0,
                             [&input = node.input(0), &axes = node.input(1)](const std::byte* from, std::byte* to) {
                               Region region{input.shape};
                               for (std::int64_t at = 0; at < axes.shape.elements(); ++at) {
                                 const int axis = input.shape.resolve(detail::integers_of(axes)[at]);
                                 require(region[axis].stride > 0, axes, " names axis ", axis, " twice");
                                 region = region.reversed(axis);
                               }
                               StridedCopy{region, region.dense(), detail::moved_bytes(input.type)}(from, to);
                             });
  }
};

template <>
struct Kernel<MatrixDiag> {
  static Step prepare(const MatrixDiag& /*op*/, Preparation& node) {
    detail::Moves moves{node};
    moves.fill(node.output_slot(), Region{node.output().shape}, 0);
    return detail::with_diagonals(std::move(moves), node.input_slot(0), node.output_slot());
  }
};

template <>
struct Kernel<MatrixSetDiag> {
  static Step prepare(const MatrixSetDiag& /*op*/, Preparation& node) {
    const Region all{node.output().shape};
    detail::Moves moves{node};
    moves.copy(node.input_slot(0), all, node.output_slot(), all);
    return detail::with_diagonals(std::move(moves), node.input_slot(1), node.output_slot());
  }
};
/// @endcond

}  // namespace qgraph
