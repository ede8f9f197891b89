#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/movement/slicing.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/detail/constants.hpp"
#include "qgraph/passes/fusion/layer.hpp"

namespace qgraph {
namespace detail::rewrite {

// The padding with which a TransposeConv gives the box `size` at `begin` of its present result.
inline std::optional<Padding> padding_for_box(const TransposeConv& op, const Shape& input, const Shape& filter,
                                              const Shape& whole, const Shape& begin, const Shape& size) {
  for (const Padding padding : {Padding::valid, Padding::same}) {
    const auto fits = [&](int axis, int stride) {
      if (padding == Padding::valid && size[axis] < filter[axis]) return false;
      const WindowAxis wanted = WindowAxis::slide(padding, size[axis], filter[axis], stride);
      // Optimized kernels count on an input of the size that the options imply.
      return wanted.output == input[axis] &&
             wanted.padding == WindowAxis::slide(op.padding, whole[axis], filter[axis], stride).padding + begin[axis];
    };
    if (fits(1, op.stride_h) && fits(2, op.stride_w)) return padding;
  }
  return std::nullopt;
}

// The part of a float32 constant that belongs to some output channels, which are its first axis.
inline TensorId add_channels(Rewriter& rewriter, TensorId id, int first, int count) {
  Tensor part = like(rewriter, id);
  const auto width = static_cast<std::size_t>(part.shape.elements(1)) * sizeof(float);
  part.data = Bytes::copy(
      part.data->slice(static_cast<std::size_t>(first) * width, static_cast<std::size_t>(count) * width).span());
  part.shape.set(0, count);
  part.signature.reset();
  return rewriter.add_tensor(std::move(part), "channels");
}

inline void fuse_slice(Rewriter& rewriter) {
  const Node* node = sole_writer(rewriter, rewriter.input());
  if (!is_any<TransposeConv>(node) || !have_same_encoding(rewriter, rewriter.input(), rewriter.output())) return;
  const Layer layer = *Layer::of(node);
  const IntegerList firsts = integers_in(rewriter, rewriter.input(1));
  for (const TensorId id : {layer.input(), layer.weights(), layer.output(), rewriter.output()}) {
    if (!rewriter.has_fixed_shape(id)) return;
  }
  const Shape& whole = rewriter.tensor(layer.output()).shape;
  const Shape& size = rewriter.tensor(rewriter.output()).shape;
  if (!are_lengths(firsts, 4) || size.elements() == 0 || size[0] != whole[0]) return;
  const Shape begin = Shape::from(firsts);
  TransposeConv op = node->operation.as<TransposeConv>();
  const std::optional<Padding> padding = padding_for_box(op, rewriter.tensor(layer.input()).shape,
                                                         rewriter.tensor(layer.weights()).shape, whole, begin, size);
  if (!padding) return;

  std::vector<TensorId> inputs = node->inputs;
  if (size[3] != whole[3]) {
    const auto is_plain = [&](TensorId id) { return rewriter.is_constant(id) && is_float(rewriter, id); };
    const TensorId bias = layer.bias();
    if (!is_plain(layer.weights()) || !rewriter.owns_bytes(layer.weights())) return;
    if (bias && (!is_plain(bias) || rewriter.tensor(bias).shape.rank() != 1)) return;
    inputs = layer.inputs_with(add_channels(rewriter, layer.weights(), begin[3], size[3]),
                               bias ? add_channels(rewriter, bias, begin[3], size[3]) : bias);
  }
  inputs[0] = add_list(rewriter, "shape", size);
  op.padding = *padding;
  Operation operation = node->operation;
  operation.set(op);
  rewriter.replace(std::move(operation), std::move(inputs));
}

}  // namespace detail::rewrite

/// Has a TransposeConv compute only what the Slice after it keeps.
struct FuseSliceWithTConv {
  static constexpr std::string_view name = "fuse_slice_with_tconv";

  void operator()(const Slice& /*op*/, Rewriter& rewriter) const { detail::rewrite::fuse_slice(rewriter); }
};

}  // namespace qgraph
