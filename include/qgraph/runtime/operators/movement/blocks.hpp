#pragma once

#include <array>

#include "qgraph/ops/movement/blocks.hpp"
#include "qgraph/runtime/operators/movement/moves.hpp"

namespace qgraph {
namespace detail {

// Some adjacent blocks along one axis, and the same adjacent positions within each.
struct BlockRange {
  std::int64_t first_block;
  std::int64_t blocks;
  std::int64_t first_position;
  std::int64_t positions;

  [[nodiscard]] Region of(const Region& region, int axis) const {
    return region.slice(axis, first_block, blocks).slice(axis + 1, first_position, positions);
  }
};

// What lies between the margins: the end of one block, some whole ones, and the start of another. Any may be empty.
inline std::array<BlockRange, 3> between_margins(BatchBlockOperator::Side side, std::int64_t length) {
  const std::int64_t end = side.before + length;
  const std::int64_t first_whole = divide_up(side.before, side.block);
  const std::int64_t head = std::min(first_whole * side.block, end) - side.before;
  const std::int64_t whole = (length - head) / side.block;
  return {{{side.before / side.block, 1, side.before % side.block, head},
           {first_whole, whole, 0, side.block},
           {first_whole + whole, 1, 0, length - head - whole * side.block}}};
}

// Calls `pair(in_space, in_batch)` with regions that hold the same elements, until all of `space` is covered.
template <class Pair>
[[gnu::cold]] void pair_blocks(const Operands& node, Shape space, Shape batch, const Pair& pair) {
  if (space.elements() == 0) return;
  std::vector<BatchBlockOperator::Side> sides = BatchBlockOperator::sides(node);
  if (sides.size() == 1) {
    sides.emplace_back();
    for (Shape* shape : {&space, &batch}) *shape = {(*shape)[0], (*shape)[1], 1, (*shape)[2]};
  }
  const BatchBlockOperator::Side y = sides[0];
  const BatchBlockOperator::Side x = sides[1];
  // Both get the axes: image, block row, row within, block column, column within, channel.
  const Region with_margins =
      Region{space}.slice(1, -y.before, batch[1] * y.block).slice(2, -x.before, batch[2] * x.block);
  const Region in_space = with_margins.split(2, x.block).split(1, y.block);
  const Region in_batch = Region{batch}.split(0, space[0]).split(0, x.block).permuted({2, 3, 0, 4, 1, 5});
  for (const BlockRange& rows : between_margins(y, space[1])) {
    for (const BlockRange& columns : between_margins(x, space[2])) {
      pair(columns.of(rows.of(in_space, 1), 3), columns.of(rows.of(in_batch, 1), 3));
    }
  }
}

inline Step prepare_batch_blocks(Preparation& node, bool to_batch) {
  const Slot& input = node.input_slot(0);
  const Slot& output = node.output_slot();
  Moves moves{node};
  if (output.shape.elements() > input.shape.elements()) moves.clear(output, Region{output.shape});
  pair_blocks(node, to_batch ? input.shape : output.shape, to_batch ? output.shape : input.shape,
              [&](const Region& in_space, const Region& in_batch) {
                moves.copy(input, to_batch ? in_space : in_batch, output, to_batch ? in_batch : in_space);
              });
  return moves;
}

}  // namespace detail

/// @cond
template <std::derived_from<BatchBlockOperator> Op>
struct Kernel<Op> {
  static Step prepare(const Op& /*op*/, Preparation& node) {
    return detail::prepare_batch_blocks(node, std::same_as<Op, SpaceToBatchND>);
  }
};
/// @endcond

}  // namespace qgraph
