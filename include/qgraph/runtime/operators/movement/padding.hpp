#pragma once

#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/runtime/operators/movement/moves.hpp"

namespace qgraph {
namespace detail {

// Whether a Pad only puts zeros around each image.
inline bool only_frames_images(const Preparation& node) {
  const Value& input = node.input(0);
  const Value& output = node.output();
  return !node.has_input(2) && input.shape.rank() == 4 && input.shape.elements() > 0 && !input.tensor->is_variable &&
         input.shape[0] == output.shape[0] && input.shape[3] == output.shape[3] &&
         input.quantization() == output.quantization();
}

// Copies the input, then grows it by one axis at a time from the innermost, so that no element is written twice.
// `mirror` is null for a border of one value.
inline Step prepare_pad(Preparation& node, const MirrorPad* mirror) {
  const Slot& input = node.input_slot(0);
  const Slot& output = node.output_slot();
  if (input.shape == output.shape) return node.forward();
  const std::vector<std::int64_t> borders = PadOperator::borders(node);
  const auto before = [&](int axis) { return borders[2 * static_cast<std::size_t>(axis)]; };
  const auto inside = [&](int axes) {
    Region region{output.shape};
    for (int axis = 0; axis < axes; ++axis) region = region.slice(axis, before(axis), input.shape[axis]);
    return region;
  };

  if (mirror == nullptr && only_frames_images(node))
    node.offer_border({static_cast<int>(before(1)), static_cast<int>(before(2))});

  Moves moves{node};
  moves.copy(input, Region{input.shape}, output, inside(input.shape.rank()));
  for (int axis = input.shape.rank() - 1; axis >= 0; --axis) {
    const Region slab = inside(axis);
    const auto add_border = [&](std::int64_t first, std::int64_t width, std::int64_t mirror_sum) {
      if (width == 0) return;
      const Region border = slab.slice(axis, first, width);
      if (mirror != nullptr) return moves.copy(output, slab.slice(axis, mirror_sum - first, width, -1), output, border);
      if (node.has_input(2)) return moves.copy(node.input_slot(2), border.repeated(), output, border);
      moves.clear(output, border);
    };
    // A position and its mirror image have a fixed sum.
    const int skipped = mirror != nullptr ? mirror->skipped() : 0;
    const std::int64_t end = before(axis) + input.shape[axis];
    add_border(0, before(axis), 2 * before(axis) - 1 + skipped);
    add_border(end, output.shape[axis] - end, 2 * end - 1 - skipped);
  }
  return moves;
}

}  // namespace detail

/// @cond
template <class Op>
requires PaddingOps::contains<Op>
struct Kernel<Op> {
  static Step prepare([[maybe_unused]] const Op& op, Preparation& node) {
    if constexpr (std::same_as<Op, MirrorPad>) {
      return detail::prepare_pad(node, &op);
    } else {
      return detail::prepare_pad(node, nullptr);
    }
  }
};
/// @endcond

}  // namespace qgraph
