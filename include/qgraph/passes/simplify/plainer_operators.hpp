#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "qgraph/ops/movement/arranging.hpp"
#include "qgraph/ops/movement/blocks.hpp"
#include "qgraph/ops/movement/joining.hpp"
#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/ops/movement/slicing.hpp"
#include "qgraph/ops/unary.hpp"
#include "qgraph/passes/detail/activations.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/detail/constants.hpp"

namespace qgraph {

/// Turns a SplitV whose parts are equal into a Split.
struct SubstituteSplitVToSplit {
  static constexpr std::string_view name = "substitute_splitv_to_split";

  void operator()(const SplitV& split_v, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node& node = rewriter.node();
    if (!is_understood(rewriter, node)) return;
    const Tensor& input = rewriter.tensor(rewriter.input());
    const std::optional<IntegerList> listed = constant_integers(rewriter, rewriter.input(2));
    if (!listed || !rewriter.target_runs<Split>(input.type)) return;
    const int axis = input.shape.resolve(listed->at(0));
    for (const TensorId part : node.outputs) {
      if (std::int64_t{rewriter.tensor(part).shape[axis]} * split_v.num_splits != signature_of(input)[axis]) return;
    }
    Split split;
    split.num_splits = split_v.num_splits;
    rewriter.replace(split, {add_list(rewriter, "axis", {}, {axis}), rewriter.input()});
  }
};

/// Turns a float PadV2 into a Pad where its value is 0, or lies below 0 between a Relu and a MaxPool2D.
struct SubstitutePadV2ToPad {
  static constexpr std::string_view name = "substitute_padv2_to_pad";

  void operator()(const PadV2& /*op*/, Rewriter& rewriter) const {
    const auto constant = detail::rewrite::FloatConstant::find(rewriter, rewriter.input(2));
    if (!constant || constant->size() != 1) return;
    if (const float fill = (*constant)[0];
        fill == 0 || (fill < 0 && is_never_negative(rewriter) && border_never_wins(rewriter))) {
      rewriter.replace(Pad{}, {rewriter.input(0), rewriter.input(1)});
    }
  }

 private:
  static bool is_never_negative(const Rewriter& rewriter) {
    using namespace detail::rewrite;
    const Node* before = rewriter.writer(rewriter.input());
    if (before == nullptr) return false;
    if (is_any<Relu, Relu6>(*before)) return true;
    const Activation activation = activation_of(*before);
    return (activation == Activation::relu || activation == Activation::relu6) &&
           is_any<WeightedOps, Add, Mul>(*before);
  }

  // Whether the one reader is a MaxPool2D that finds an element of the input in each window.
  static bool border_never_wins(const Rewriter& rewriter) {
    if (!rewriter.has_one_use(rewriter.output())) return false;
    const Operation& reader =
        rewriter.graph().node(rewriter.graph().consumers(rewriter.output()).front().node).operation;
    const detail::rewrite::IntegerList widths = detail::rewrite::integers_in(rewriter, rewriter.input(1));
    if (!reader.is<MaxPool2D>() || widths.size() != 8) return false;
    const auto pool = reader.as<MaxPool2D>();
    const Shape window{1, pool.filter_height, pool.filter_width, 1};
    for (int at = 0; const std::int64_t width : widths) {
      if (width >= window[at++ / 2]) return false;
    }
    return pool.padding == Padding::valid;
  }
};

/// Pads, slices or rearranges quantized values as they are, where a graph dequantizes them only for that.
struct MoveQuantized {
  static constexpr std::string_view name = "move_quantized";

  void operator()(const QuantizeOp& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node* move = sole_writer(rewriter, rewriter.input());
    if (!is_any<ReshapingOps, SlicingOps, Pad, MirrorPad, Transpose, SpaceToDepth, DepthToSpace>(move)) return;
    const TensorId stored = input_of<Dequantize>(rewriter, move->inputs[0]);
    // A Quantize and a Dequantize in a row record a learned range.
    if (!stored || rewriter.is_constant(stored) || input_of<QuantizeOp>(rewriter, stored)) return;
    if (!have_same_encoding(rewriter, stored, rewriter.output())) return;
    if (!rewriter.info(*move)->support.on(rewriter.target().runtime).contains(rewriter.tensor(stored).type)) return;
    rewriter.replace(move->operation, inputs_from(stored, *move));
  }
};

}  // namespace qgraph
