#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/ops/reduction.hpp"
#include "qgraph/passes/fusion/fold_into_layer.hpp"

// Rewrites for accelerators that lack an operator, or that prefer another. None is a default.

namespace qgraph {

/// Turns HardSwish into Add with a Relu6, and two Mul.
struct DecomposeHardSwish {
  static constexpr std::string_view name = "decompose_hardswish";
  static constexpr bool is_default = false;

  void operator()(const HardSwish& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const TensorId x = rewriter.input();
    if (!is_float(rewriter, x)) return;
    Add ramp;
    ramp.activation = Activation::relu6;
    const TensorId gate = rewriter.add(ramp, {x, add_floats(rewriter, "three", {}, {3})});
    rewriter.replace(Mul{}, {x, rewriter.add(Mul{}, {gate, add_floats(rewriter, "sixth", {}, {1.0F / 6})})});
  }
};

/// Turns Softmax into ReduceMax, Sub, Exp, Sum and Div, with a Mul if beta is not 1.
struct DecomposeSoftmax {
  static constexpr std::string_view name = "decompose_softmax";
  static constexpr bool is_default = false;

  void operator()(const Softmax& op, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const TensorId x = rewriter.input();
    if (!is_float(rewriter, x)) return;
    const TensorId axis = add_list(rewriter, "axis", {-1});
    ReduceMax largest;
    Sum total;
    largest.keep_dims = total.keep_dims = true;
    TensorId exponent = rewriter.add(Sub{}, {x, rewriter.add(largest, {x, axis})});
    if (op.beta != 1) exponent = rewriter.add(Mul{}, {exponent, add_floats(rewriter, "beta", {}, {op.beta})});
    const TensorId powers = rewriter.add(Exp{}, {exponent});
    rewriter.replace(Div{}, {powers, rewriter.add(total, {powers, axis})});
  }
};

/// Turns `y / Sqrt(x)` into `y · Rsqrt(x)`.
struct TransformSqrtDivToRsqrtMul {
  static constexpr std::string_view name = "transform_sqrt_div_to_rsqrt_mul";
  static constexpr bool is_default = false;

  void operator()(const Div& div, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const Node* root = sole_writer(rewriter, rewriter.input(1));
    if (!is_any<Sqrt>(root) || !is_float(rewriter, rewriter.input(1))) return;
    Mul product;
    product.activation = div.activation;
    rewriter.replace(product,
                     {rewriter.input(0), rewriter.add(Rsqrt{}, root->inputs, like(rewriter, rewriter.input(1)))});
  }
};

/// Turns a Mul and an Add with a constant for each channel of NHWC images into a 1x1 DepthwiseConv2D.
struct ReplaceMulAddWithDepthwiseConv {
  static constexpr std::string_view name = "replace_cw_mul_add_with_depthwise_conv";
  static constexpr bool is_default = false;

  void operator()(const Add& add, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const std::optional<BatchNorm> norm = BatchNorm::ending_in(rewriter, rewriter.node());
    const Shape dims = norm ? dims_of(rewriter, norm->data) : Shape{};
    if (dims.rank() != 4 || dims[3] <= 0 || !rewriter.has_known_shape(norm->data)) return;
    if (norm->lines.size() != static_cast<std::size_t>(dims[3])) return;
    std::vector<float> weights;
    std::vector<float> bias;
    for (const Line line : norm->lines.lines) {
      weights.push_back(static_cast<float>(line.scale));
      bias.push_back(static_cast<float>(line.shift));
    }
    DepthwiseConv2D layer;
    layer.padding = Padding::valid;
    layer.activation = add.activation;
    rewriter.replace(layer, {norm->data, add_floats(rewriter, "weights", {1, 1, 1, dims[3]}, weights),
                             add_vector(rewriter, "bias", bias)});
  }
};

}  // namespace qgraph
