#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/fusion/clamps.hpp"
#include "qgraph/passes/fusion/parameters.hpp"

namespace qgraph {
namespace detail::rewrite {

// A layer whose result reaches the visited node directly, or as the operand `position` of the node `between`.
struct FoldSite {
  Layer layer;
  const Node* between = nullptr;
  std::size_t position = 0;
};

// Has the layer compute what the visited node does, which is `lines` and its own activation. Without `freed`, the bytes
// of the constants that go, the file may grow.
inline bool fold_lines(Rewriter& rewriter, const FoldSite& site, const Lines& lines,
                       std::optional<std::int64_t> freed) {
  const Node& layer = *site.layer.node;
  const Activation own = activation_of(layer);
  const Activation last = activation_of(rewriter.node());
  // Only a scale that is not negative passes through a Relu, and nothing passes through a clamp with two ends.
  const auto keeps_sign = [](Line line) { return line.scale >= 0 && line.shift == 0; };
  const bool passes = own == Activation::none || (own == Activation::relu && all_of(lines.lines, keeps_sign));
  const bool ends_in_sum = is_any<Add>(site.between);
  const std::optional<Activation> activation = joined(own, Bounds::of(ends_in_sum ? Activation::none : last));
  if (!passes || !activation || (is_any<RmsNorm>(layer) && lines.shifts())) return false;

  const bool is_fused = *activation == own || takes_activation(rewriter, layer);
  const std::optional<Operation> clamp = is_fused ? std::nullopt : clamp_operation(rewriter, *Bounds::of(*activation));
  Parameters parameters{rewriter, site.layer};
  if (freed && lines.scales() && !parameters.has_room_for_weights(*freed)) return false;
  if ((!is_fused && !clamp) || !parameters.apply(lines) || (freed && parameters.grows_file(*freed))) return false;
  std::vector<TensorId> inputs = parameters.add_to(rewriter);
  if (inputs.empty()) return false;

  Operation operation = with_activation(layer.operation, is_fused ? *activation : own);
  const auto continue_with = [&](Operation next, std::vector<TensorId> operands, std::size_t position) {
    operands[position] = rewriter.add(operation, inputs, like(rewriter, site.layer.output()));
    operation = std::move(next);
    inputs = std::move(operands);
  };
  if (clamp) continue_with(*clamp, {TensorId{}}, 0);
  if (site.between != nullptr) {
    continue_with(with_activation(site.between->operation, last), site.between->inputs, site.position);
  }
  rewriter.replace(std::move(operation), std::move(inputs));
  return true;
}

// Where a layer's result has its channels, counted from the end; 0 if that is not known.
inline int channel_axis_of(const Rewriter& rewriter, const Layer& layer) {
  if (layer.kind.code != InstanceNorm::code) return -1;
  const int rank = dims_of(rewriter, layer.output()).rank();
  return rank == 3 ? -2 : -static_cast<int>(rank == 4);
}

// The layer that `step` could be folded into by way of input `at` of the node before it.
inline std::optional<FoldSite> fold_site(const Rewriter& rewriter, const AffineStep& step, std::size_t at) {
  const Node* writer = sole_writer(rewriter, step.data);
  if (const std::optional<Layer> layer = Layer::of(writer); layer && at == 0) return FoldSite{*layer};
  // A shift passes through a sum, as after the two products of an unrolled LSTM.
  const bool shifts_sum = is_any<Add>(writer) && activation_of(*writer) == Activation::none &&
                          (step.code == Add::code || (step.code == Sub::code && !step.constant_first));
  if (!shifts_sum && !(is_any<ReshapingOps>(writer) && at == 0)) return std::nullopt;
  const std::optional<Layer> layer = Layer::of(sole_writer(rewriter, writer->inputs.at(at)));
  if (!layer || channel_axis_of(rewriter, *layer) != -1) return std::nullopt;
  const Shape dims = dims_of(rewriter, layer->output());
  const Shape& constant = step.constant.shape();
  const bool same_channels = dims.rank() > 0 && constant.rank() > 0 && constant[-1] == dims[-1];
  return constant.elements() == 1 || same_channels ? std::optional{FoldSite{*layer, writer, at}} : std::nullopt;
}

// Folds the visited node into a layer before it: one of the operator `only`, if that is given.
inline bool fold_into_layer(Rewriter& rewriter, std::optional<OpCode> only = std::nullopt) {
  const std::optional<AffineStep> step = AffineStep::of(rewriter, &rewriter.node());
  if (!step) return false;
  for (const std::size_t at : {0U, 1U}) {
    const std::optional<FoldSite> site = fold_site(rewriter, *step, at);
    const int axis = site ? channel_axis_of(rewriter, site->layer) : 0;
    if (axis == 0 || only.value_or(site->layer.kind.code) != site->layer.kind.code) continue;
    const std::optional<Lines> lines = step->along(axis);
    if (lines && fold_lines(rewriter, *site, *lines, step->constant.own_bytes())) return true;
  }
  return false;
}

// `Add(Mul(data, scale), shift)`, with a scale and a shift for each position along the last axis.
struct BatchNorm {
  TensorId data;
  Lines lines;

  static std::optional<BatchNorm> ending_in(const Rewriter& rewriter, const Node& add) {
    const std::optional<AffineStep> shift = AffineStep::of(rewriter, &add);
    const auto scale = shift ? AffineStep::of(rewriter, plain_writer(rewriter, shift->data)) : std::nullopt;
    if (!scale || scale->code != Mul::code) return std::nullopt;
    const std::optional<Lines> inner = scale->along(-1);
    const std::optional<Lines> outer = shift->along(-1);
    if (!inner || !outer) return std::nullopt;
    return BatchNorm{scale->data, outer->after(*inner)};
  }
};

// Whether two linear layers differ only in the values of their parameters.
inline bool are_twins(const Rewriter& rewriter, const Layer& first, const Layer& second) {
  const Operation& left = first.node->operation;
  const Operation& right = second.node->operation;
  return !first.kind.is_normalization && left.code == right.code && left.attributes == right.attributes &&
         left.custom_options == right.custom_options && first.input() == second.input() &&
         first.node->inputs[0] == second.node->inputs[0] && activation_of(*first.node) == Activation::none &&
         rewriter.tensor(first.weights()).shape == rewriter.tensor(second.weights()).shape &&
         Parameters{rewriter, first}.knows_all() && Parameters{rewriter, second}.knows_all();
}

inline void fuse_parallel_layers(Rewriter& rewriter, float sign) {
  const std::optional<Layer> first = Layer::of(sole_writer(rewriter, rewriter.input(0)));
  const std::optional<Layer> second = Layer::of(sole_writer(rewriter, rewriter.input(1)));
  if (!first || !second || !are_twins(rewriter, *first, *second)) return;
  const Activation activation = activation_of(rewriter.node());
  if (!Bounds::of(activation) || (activation != Activation::none && !takes_activation(rewriter, *first->node))) return;

  Parameters sum{rewriter, *first};
  Parameters other{rewriter, *second};
  const auto accumulate = [sign](std::vector<float>& into, const std::vector<float>& values) {
    for (std::size_t at = 0; at < into.size(); ++at) into[at] += sign * values[at];
  };
  accumulate(sum.weights(), other.weights());
  accumulate(sum.bias(), other.bias());
  if (sum.grows_file(FloatConstant::find(rewriter, second->weights())->own_bytes())) return;
  std::vector<TensorId> inputs = sum.add_to(rewriter);
  if (!inputs.empty()) rewriter.replace(with_activation(first->node->operation, activation), std::move(inputs));
}

}  // namespace detail::rewrite

/// Folds a Mul, Div, Add or Sub with a constant for each channel into the weights and bias of the layer before it.
struct FoldIntoLayer {
  static constexpr std::string_view name = "fold_into_layer";
  static constexpr auto aliases = std::to_array<std::string_view>(
      {"fuse_add_with_conv", "fuse_add_with_fully_connected", "fuse_add_with_tconv", "fuse_batchnorm_with_conv",
       "fuse_batchnorm_with_dwconv", "fuse_mul_with_conv", "fuse_mul_with_fullyconnected", "fuse_mul_with_rmsnorm"});

  template <detail::rewrite::OneOf<Add, Sub, Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fold_into_layer(rewriter);
  }
};

/// Folds `Add(Mul(TransposeConv, scale), shift)` into a new TransposeConv. Unlike FoldIntoLayer, it also does so where
/// the filter or a result is shared: the other readers keep the old ones.
struct FuseBatchNormWithTConv {
  static constexpr std::string_view name = "fuse_batchnorm_with_tconv";
  static constexpr bool is_default = false;

  void operator()(const Add& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const std::optional<BatchNorm> norm = BatchNorm::ending_in(rewriter, rewriter.node());
    const Node* writer = norm ? rewriter.writer(norm->data) : nullptr;
    if (!is_any<TransposeConv, Convolution2DTransposeBias>(writer)) return;
    fold_lines(rewriter, {*Layer::of(writer)}, norm->lines, std::nullopt);
  }
};

/// Turns the sum or difference of two like layers on one input into one layer.
struct FuseParallelLayers {
  static constexpr std::string_view name = "fuse_parallel_layers";
  static constexpr auto aliases = std::to_array<std::string_view>({"fuse_horizontal_fc_layers"});

  void operator()(const Add& /*op*/, Rewriter& rewriter) const { detail::rewrite::fuse_parallel_layers(rewriter, 1); }
  void operator()(const Sub& /*op*/, Rewriter& rewriter) const { detail::rewrite::fuse_parallel_layers(rewriter, -1); }
};

}  // namespace qgraph
