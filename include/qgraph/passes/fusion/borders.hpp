#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/ops/movement/blocks.hpp"
#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/detail/constants.hpp"
#include "qgraph/passes/fusion/layer.hpp"

namespace qgraph {
namespace detail::rewrite {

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

inline bool pads_with_zeros(const Rewriter& rewriter, const Node* node) {
  if (!is_any<Pad, PadV2>(node) || !have_same_encoding(rewriter, node->inputs.at(0), node->outputs.at(0))) return false;
  if (node->inputs.size() < 3 || !node->inputs[2]) return true;
  const std::optional<FloatConstant> fill = FloatConstant::find(rewriter, node->inputs[2]);
  return fill && fill->uniform() == 0.0F;
}

inline void fuse_pad(Rewriter& rewriter) {
  const Node* pad = rewriter.writer(rewriter.input());
  auto convolution = pads_with_zeros(rewriter, pad) ? Convolution::unpadded(rewriter, &rewriter.node()) : std::nullopt;
  if (!convolution) return;
  const IntegerList widths = integers_in(rewriter, pad->inputs.at(1));
  if (!are_lengths(widths, 8) || widths[0] + widths[1] + widths[6] + widths[7] != 0) return;
  const Shape dims = dims_of(rewriter, pad->inputs[0]);
  for (std::size_t at = 2; BorderedAxis & axis : convolution->axes) {
    if (rewriter.has_known_shape(pad->inputs[0]) && dims.rank() == 4) axis.size = dims[static_cast<int>(at / 2)];
    axis.before = widths[at++];
    axis.after = widths[at++];
  }
  if (const std::optional<Padding> padding = padding_for(convolution->axes)) {
    rewriter.replace(convolution->with(*padding), inputs_from(pad->inputs[0], *convolution->node));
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
      input = add_reshape(rewriter_, input, image);
    }
    const std::optional<Padding> padding = padding_for(convolution_->axes);
    if (!padding) {
      if (!rewriter_.target_runs<Pad>(rewriter_.tensor(input).type)) return;
      const auto [y, x] = convolution_->axes;
      const Shape widths{0, 0, y.before, y.after, x.before, x.after, 0, 0};
      input = rewriter_.add(Pad{}, {input, add_list(rewriter_, "paddings", {4, 2}, {widths.begin(), widths.end()})});
    }
    const Operation operation = convolution_->with(padding.value_or(Padding::valid));
    if (!is_sequence()) return rewriter_.replace(operation, inputs_from(input, *convolution_->node));
    const TensorId image = rewriter_.add(operation, inputs_from(input, *convolution_->node),
                                         {.quantization = rewriter_.tensor(rewriter_.output()).quantization});
    replace_by_reshape(rewriter_, image, result);
  }

 private:
  [[nodiscard]] bool is_sequence() const { return blocks_.size() == 1; }

  // The writer of `id`; for a sequence, the one before a reshaping node.
  [[nodiscard]] const Node* before(TensorId id) const {
    const Node* node = sole_writer(rewriter_, id);
    if (!is_sequence()) return node;
    const bool keeps_values = is_any<ReshapingOps>(node) && have_same_encoding(rewriter_, node->inputs.at(0), id);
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
           have_same_encoding(rewriter_, gather_->inputs[0], gather_->outputs.at(0)) &&
           have_same_encoding(rewriter_, rewriter_.input(), rewriter_.output());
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
    const IntegerList pads = integers_in(rewriter_, gather_->inputs.at(2));
    const IntegerList crops = integers_in(rewriter_, rewriter_.input(2));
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
  IntegerList blocks_;
  std::optional<Convolution> convolution_;
  const Node* gather_ = nullptr;
  std::size_t first_axis_ = 0;
};

}  // namespace detail::rewrite

/// Turns a Pad with zeros before a convolution into that convolution's `same` padding, where the two agree.
struct FusePadWithConv {
  static constexpr std::string_view name = "fuse_pad_with_conv";

  template <detail::rewrite::OneOf<Conv2D, DepthwiseConv2D> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_pad(rewriter);
  }
};

/// Turns SpaceToBatchND, a convolution and BatchToSpaceND into one dilated convolution.
struct FuseDilatedConv {
  static constexpr std::string_view name = "fuse_dilated_conv";

  void operator()(const BatchToSpaceND& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::DilationFuser{rewriter}.run();
  }
};

}  // namespace qgraph
