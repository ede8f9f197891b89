#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph {
namespace detail::fusion {

// A window along the height or the width, with an explicit border of zeros.
struct BorderedAxis {
  std::int64_t size = 1;  // Without the border; -1 if open.
  std::int64_t reach = 1;
  std::int64_t stride = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;

  [[nodiscard]] bool has_border() const { return before != 0 || after != 0; }

  // Whether `same` padding gives the very windows that `valid` does with the border.
  [[nodiscard]] bool equals_same() const {
    if (size < 0) return stride == 1 && before == (reach - 1) / 2 && before + after == reach - 1;
    const std::int64_t windows = divide_up(size, stride);
    const std::int64_t overhang = std::max<std::int64_t>((windows - 1) * stride + reach - size, 0);
    return size > 0 && before == overhang / 2 && divide_up(before + size + after - reach + 1, stride) == windows;
  }
};

using Border = std::array<BorderedAxis, 2>;

// The padding that does the work of the border.
inline std::optional<Padding> padding_for(const Border& border) {
  if (!border[0].has_border() && !border[1].has_border()) return Padding::valid;
  return border[0].equals_same() && border[1].equals_same() ? std::optional{Padding::same} : std::nullopt;
}

// What Conv2D and DepthwiseConv2D have in common.
struct Convolution {
  const Node* node;
  Border axes;  // Their sizes are open, and they have no border.
  std::array<std::int64_t, 2> dilations;

  // If it pads nothing itself.
  static std::optional<Convolution> unpadded(const Rewriter& rewriter, const Node* node) {
    if (is_any<Conv2D>(node)) return of(rewriter, node, node->operation.as<Conv2D>());
    return is_any<DepthwiseConv2D>(node) ? of(rewriter, node, node->operation.as<DepthwiseConv2D>()) : std::nullopt;
  }

  [[nodiscard]] Operation with(Padding padding) const {
    Operation operation = node->operation;
    operation.attributes.set("padding", padding);
    operation.attributes.set("dilation_h_factor", dilations[0]);
    operation.attributes.set("dilation_w_factor", dilations[1]);
    return operation;
  }

  [[nodiscard]] std::vector<TensorId> reading(TensorId input) const {
    std::vector<TensorId> inputs = node->inputs;
    inputs[0] = input;
    return inputs;
  }

 private:
  template <class Op>
  static std::optional<Convolution> of(const Rewriter& rewriter, const Node* node, const Op& op) {
    const Shape& filter = rewriter.tensor(node->inputs.at(1)).shape;
    if (op.padding != Padding::valid || !rewriter.has_fixed_shape(node->inputs[1]) || filter.rank() != 4) {
      return std::nullopt;
    }
    op.check();
    const auto axis = [](std::int64_t taps, int dilation, int stride) {
      return BorderedAxis{.size = -1, .reach = (taps - 1) * dilation + 1, .stride = stride};
    };
    return Convolution{node,
                       {axis(filter[1], op.dilation_h, op.stride_h), axis(filter[2], op.dilation_w, op.stride_w)},
                       {op.dilation_h, op.dilation_w}};
  }
};

inline bool are_lengths(const std::vector<std::int64_t>& values, std::size_t count) {
  const auto is_length = [](std::int64_t value) { return value >= 0 && value < 1 << 24; };
  return values.size() == count && std::all_of(values.begin(), values.end(), is_length);
}

inline bool pads_with_zeros(const Rewriter& rewriter, const Node* node) {
  if (!is_any<Pad, PadV2>(node) || !same_numbers(rewriter, node->inputs.at(0), node->outputs.at(0))) return false;
  if (node->inputs.size() < 3 || !node->inputs[2]) return true;
  const std::optional<FloatConstant> fill = FloatConstant::find(rewriter, node->inputs[2]);
  return fill && fill->uniform() == 0.0F;
}

inline void fuse_pad(Rewriter& rewriter) {
  const Node* pad = rewriter.writer(rewriter.input());
  auto convolution = pads_with_zeros(rewriter, pad) ? Convolution::unpadded(rewriter, &rewriter.node()) : std::nullopt;
  if (!convolution) return;
  const std::vector<std::int64_t> widths = integers_in(rewriter, pad->inputs.at(1));
  if (!are_lengths(widths, 8) || widths[0] + widths[1] + widths[6] + widths[7] != 0) return;
  const Shape dims = dims_of(rewriter, pad->inputs[0]);
  for (std::size_t at = 2; BorderedAxis & axis : convolution->axes) {
    if (rewriter.has_known_shape(pad->inputs[0]) && dims.rank() == 4) axis.size = dims[static_cast<int>(at / 2)];
    axis.before = widths[at++];
    axis.after = widths[at++];
  }
  if (const std::optional<Padding> padding = padding_for(convolution->axes)) {
    rewriter.replace(convolution->with(*padding), convolution->reading(pad->inputs[0]));
  }
}

// SpaceToBatchND, a convolution and the visited BatchToSpaceND. Over sequences, the convolution sits between two nodes
// that add and drop an axis.
class DilationFuser {
 public:
  explicit DilationFuser(Rewriter& rewriter) : rewriter_{rewriter}, blocks_{integers_in(rewriter, rewriter.input(1))} {}

  void run() {
    if (!find_nodes() || !find_axes() || !find_border()) return;
    TensorId input = gather_->inputs[0];
    const Shape result = dims_of(rewriter_, rewriter_.output());
    if (is_sequence()) {
      const Shape dims = dims_of(rewriter_, input);
      if (dims.rank() != 3 || result.rank() != 3 || count_open(dims) > 1 || count_open(result) > 1) return;
      const Shape image{dims[0], first_axis_ == 0 ? dims[1] : 1, first_axis_ == 0 ? 1 : dims[1], dims[2]};
      input = rewriter_.add(reshape_to(image), {input, rewriter_.add_constant("shape", list_of(image))});
    }
    const std::optional<Padding> padding = padding_for(convolution_->axes);
    if (!padding) {
      if (!rewriter_.target_runs<Pad>(rewriter_.tensor(input).type)) return;
      const auto [y, x] = convolution_->axes;
      Array widths = list_of({0, 0, y.before, y.after, x.before, x.after, 0, 0});
      widths.shape = {4, 2};
      input = rewriter_.add(Pad{}, {input, rewriter_.add_constant("paddings", widths)});
    }
    const Operation operation = convolution_->with(padding.value_or(Padding::valid));
    if (!is_sequence()) return rewriter_.replace(operation, convolution_->reading(input));
    const TensorId image = rewriter_.add(operation, convolution_->reading(input),
                                         {.quantization = rewriter_.tensor(rewriter_.output()).quantization});
    rewriter_.replace(reshape_to(result), {image, rewriter_.add_constant("shape", list_of(result))});
  }

 private:
  [[nodiscard]] bool is_sequence() const { return blocks_.size() == 1; }

  // The writer of `id`; for a sequence, the one before a reshaping node.
  [[nodiscard]] const Node* before(TensorId id) const {
    const Node* node = sole_writer(rewriter_, id);
    if (!is_sequence()) return node;
    const bool keeps_values = is_reshaping(node) && same_numbers(rewriter_, node->inputs.at(0), id);
    return keeps_values ? sole_writer(rewriter_, node->inputs[0]) : nullptr;
  }

  bool find_nodes() {
    if (!are_lengths(blocks_, 1) && !are_lengths(blocks_, 2)) return false;
    convolution_ = Convolution::unpadded(rewriter_, before(rewriter_.input()));
    gather_ = convolution_ ? before(convolution_->node->inputs[0]) : nullptr;
    if (!is_any<SpaceToBatchND>(gather_) || integers_in(rewriter_, gather_->inputs.at(1)) != blocks_) return false;
    // With float inputs and integer weights, each image of the batch is rounded with a scale of its own.
    const std::vector<TensorId>& operands = convolution_->node->inputs;
    return is_float(rewriter_, operands[0]) == is_float(rewriter_, operands[1]) &&
           same_numbers(rewriter_, gather_->inputs[0], gather_->outputs.at(0)) &&
           same_numbers(rewriter_, rewriter_.input(), rewriter_.output());
  }

  // Which of the convolution's two axes the first block belongs to.
  bool find_axes() {
    if (!is_sequence()) return true;
    const auto is_image_of = [&](TensorId image, TensorId sequence) {
      const Shape dims = dims_of(rewriter_, sequence);
      return rewriter_.has_known_shape(image) && dims.rank() == 3 && count_open(dims) <= 1 &&
             dims_of(rewriter_, image) ==
                 Shape{dims[0], first_axis_ == 0 ? dims[1] : 1, first_axis_ == 0 ? 1 : dims[1], dims[2]};
    };
    const Node& node = *convolution_->node;
    for (first_axis_ = 0; first_axis_ < 2; ++first_axis_) {
      if (is_image_of(node.inputs[0], gather_->outputs[0]) && is_image_of(node.outputs.at(0), rewriter_.input())) {
        return convolution_->axes[1 - first_axis_].reach == 1;
      }
    }
    return false;
  }

  bool find_border() {
    const std::vector<std::int64_t> pads = integers_in(rewriter_, gather_->inputs.at(2));
    const std::vector<std::int64_t> crops = integers_in(rewriter_, rewriter_.input(2));
    if (!are_lengths(pads, 2 * blocks_.size()) || !are_lengths(crops, 2 * blocks_.size())) return false;
    for (std::size_t at = 0; at < blocks_.size(); ++at) {
      BorderedAxis& axis = convolution_->axes[first_axis_ + at];
      if (!are_lengths({axis.reach}, 1)) return false;
      axis.reach = (axis.reach - 1) * blocks_[at] + 1;
      axis.before = pads[2 * at] - crops[2 * at];
      axis.after = pads[2 * at + 1] - crops[2 * at + 1];
      std::int64_t& dilation = convolution_->dilations[first_axis_ + at];
      dilation = axis.reach == 1 ? 1 : dilation * blocks_[at];
      // LiteRT keeps a dilation in 16 bits.
      if (dilation < 1 || dilation >= 1 << 15 || axis.before < 0 || axis.after < 0) return false;
    }
    return convolution_->axes[0].stride == 1 && convolution_->axes[1].stride == 1;
  }

  Rewriter& rewriter_;
  std::vector<std::int64_t> blocks_;
  std::optional<Convolution> convolution_;
  const Node* gather_ = nullptr;
  std::size_t first_axis_ = 0;
};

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
  if (!is_any<TransposeConv>(node) || !same_numbers(rewriter, rewriter.input(), rewriter.output())) return;
  const Layer layer = *Layer::of(node);
  const std::vector<std::int64_t> firsts = integers_in(rewriter, rewriter.input(1));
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
  inputs[0] = rewriter.add_constant("shape", list_of(size));
  op.padding = *padding;
  Operation operation = node->operation;
  operation.set(op);
  rewriter.replace(std::move(operation), std::move(inputs));
}

}  // namespace detail::fusion

/// Turns a Pad with zeros before a convolution into that convolution's `same` padding, where the two agree.
struct FusePadWithConv {
  static constexpr std::string_view name = "fuse_pad_with_conv";

  template <detail::fusion::OneOf<Conv2D, DepthwiseConv2D> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::fusion::fuse_pad(rewriter);
  }
};

/// Turns SpaceToBatchND, a convolution and BatchToSpaceND into one dilated convolution.
struct FuseDilatedConv {
  static constexpr std::string_view name = "fuse_dilated_conv";

  void operator()(const BatchToSpaceND& /*op*/, Rewriter& rewriter) const {
    detail::fusion::DilationFuser{rewriter}.run();
  }
};

/// Has a TransposeConv compute only what the Slice after it keeps.
struct FuseSliceWithTConv {
  static constexpr std::string_view name = "fuse_slice_with_tconv";

  void operator()(const Slice& /*op*/, Rewriter& rewriter) const { detail::fusion::fuse_slice(rewriter); }
};

}  // namespace qgraph
