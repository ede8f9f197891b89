#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>

#include "qgraph/ops/flex_options.hpp"
#include "qgraph/ops/weighted.hpp"

namespace qgraph {

/// What the two transposed convolutions share. Both keep their [O, H, W, I] filter in input 1.
struct TransposedOperator : WeightedOperator {
  /// The window of the convolution that leads from `result` back to `operand`.
  template <class Op>
  static Window window_of(const Op& op, const Shape& operand, const Shape& filter, const Shape& result) {
    const auto axis = [&](int at, int stride) {
      WindowAxis reversed = WindowAxis::slide(op.padding, result[at], filter[at], stride);
      // Runtimes take an operand of any size, and drop what lands outside the result.
      require(std::int64_t{operand[at]} * stride < std::numeric_limits<int>::max() / 2, "a stride of ", stride, " on ",
              operand[at], " elements is too large");
      reversed.output = operand[at];
      return reversed;
    };
    return {operand[0], axis(1, op.stride_h), axis(2, op.stride_w)};
  }

 protected:
  template <class Op>
  static void set_result(const Op& op, Operands& node, const Shape& result) {
    const Value& input = node.input(Op::key_operand).expect_rank(4);
    const Value& filter = node.input(1).expect_rank(4);
    require(input.shape[3] > 0 && filter.shape[3] == input.shape[3], "filter ", filter, " does not fit input ", input);
    require(result.rank() == 4 && result[0] == input.shape[0] && result[3] == filter.shape[0], "output shape ", result,
            " does not fit input ", input, " and filter ", filter);
    check_bias(node, Op::key_operand == 0 ? 2 : 3, filter.shape[0]);
    node.set_output(0, input.type, result);
    window_of(op, input.shape, filter.shape, result);
  }
};

/// The reverse of a Conv2D: each input pixel adds a scaled copy of the filter to the output. Its inputs are the
/// output's shape, the filter, the images and the bias.
struct TransposeConv : TransposedOperator {
  static constexpr std::string_view name = "TransposeConv";
  static constexpr OpCode code = 67;
  static constexpr std::string_view table = "TransposeConvOptions";
  static constexpr std::array roles{role::shape, role::weight(0), role::activation, role::bias.optional()};
  static constexpr int key_operand = 2;

  Padding padding = Padding::same;
  int stride_h = 1;
  int stride_w = 1;
  Activation activation = Activation::none;
  ElementType quantized_bias_type = ElementType::float32;  ///< With int16 inputs: int32 or int64; float32 is unset.

  void fields(auto& field) {
    field("padding", padding);
    field("stride_h", stride_h);
    field("stride_w", stride_w);
    field("fused_activation_function", activation);
    field("quantized_bias_type", quantized_bias_type);
  }

  void check() const {
    check_window(padding, {stride_h, stride_w});
    check_activation(activation);
  }

  void infer(Operands& node) const { set_result(*this, node, Shape::from(node.input(0).integers())); }

  [[nodiscard]] int version(const Operands& node) const {
    if (node.input(2).type == ElementType::int16 && quantized_bias_type != ElementType::float32) return 5;
    if (activation != Activation::none) return 4;
    if (node.has_input(3)) return 3;
    return node.input(1).type == ElementType::int8 ? 2 : 1;
  }

  [[nodiscard]] static std::int64_t multiply_adds(const Operands& node) {
    return node.input(2).shape.elements() * node.input(1).shape.elements(0, 3);
  }
};

/// MediaPipe's transposed convolution with a bias. It works out its own output shape.
struct Convolution2DTransposeBias : TransposedOperator {
  static constexpr std::string_view name = "Convolution2DTransposeBias";
  static constexpr OpCode code = custom_code;
  static constexpr std::array roles{role::activation, role::weight(0), role::bias};
  static constexpr Support support{.litert = types::f32};

  Padding padding = Padding::same;
  int stride_h = 1;
  int stride_w = 1;

  /// The options are three int32: the padding, counted from 1, and the strides across and down.
  void decode(std::span<const std::byte> bytes) {
    std::array<std::int32_t, 3> words{};
    require(bytes.size() >= sizeof(words), "its custom options have ", bytes.size(), " bytes and need ", sizeof(words));
    std::memcpy(words.data(), bytes.data(), sizeof(words));
    require(words[0] == 1 || words[0] == 2, "padding ", words[0], " does not exist");
    padding = static_cast<Padding>(words[0] - 1);
    stride_w = words[1];
    stride_h = words[2];
  }

  [[nodiscard]] Bytes encode() const {
    return Bytes::copy(std::array<std::int32_t, 3>{static_cast<int>(padding) + 1, stride_w, stride_h});
  }

  void check() const { check_window(padding, {stride_h, stride_w}); }

  void infer(Operands& node) const {
    const Shape& input = node.input(0).expect_rank(4).shape;
    const Shape& filter = node.input(1).expect_rank(4).shape;
    const auto size = [&](int axis, std::int64_t stride) {
      const std::int64_t last = input[axis] - 1;
      const std::int64_t taps = filter[axis];
      return last * stride + (padding == Padding::same ? std::min(taps, last % stride + 1) : taps);
    };
    set_result(*this, node, {input[0], size(1, stride_h), size(2, stride_w), filter[0]});
  }

  [[nodiscard]] static std::int64_t multiply_adds(const Operands& node) {
    return node.input(0).shape.elements() * node.input(1).shape.elements(0, 3);
  }
};

/// A 3-D convolution of NDHWC volumes with a DHWIO filter.
struct Conv3D : WeightedOperator {
  static constexpr std::string_view name = "Conv3D";
  static constexpr OpCode code = 132;
  static constexpr std::string_view table = "Conv3DOptions";
  static constexpr std::array roles{role::activation, role::weight(4), role::bias.optional()};
  static constexpr Support support{.litert = types::f32};

  Padding padding = Padding::same;
  std::array<int, 3> strides{1, 1, 1};  ///< Depth, height, width.
  std::array<int, 3> dilations{1, 1, 1};
  Activation activation = Activation::none;

  void fields(auto& field) {
    field("padding", padding);
    field("stride_d", strides[0]);
    field("stride_h", strides[1]);
    field("stride_w", strides[2]);
    field("dilation_d_factor", dilations[0]);
    field("dilation_h_factor", dilations[1]);
    field("dilation_w_factor", dilations[2]);
    field("fused_activation_function", activation);
  }

  void check() const {
    check_window(padding, {strides[0], strides[1], strides[2], dilations[0], dilations[1], dilations[2]});
    check_activation(activation);
  }

  /// How the filter slides along depth (0), height (1) or width (2).
  [[nodiscard]] WindowAxis slide(const Operands& node, int axis) const {
    const auto at = static_cast<std::size_t>(axis);
    return WindowAxis::slide(padding, node.input(0).shape[axis + 1], node.input(1).shape[axis], strides.at(at),
                             dilations.at(at));
  }

  void infer(Operands& node) const {
    const Value& input = node.input(0).expect_rank(5);
    const Value& filter = node.input(1).expect_rank(5);
    require(input.shape[4] > 0 && filter.shape[3] == input.shape[4], "filter ", filter, " does not fit input ", input);
    check_bias(node, 2, filter.shape[4]);
    node.set_output(
        0, input.type,
        {input.shape[0], slide(node, 0).output, slide(node, 1).output, slide(node, 2).output, filter.shape[4]});
  }

  [[nodiscard]] static std::int64_t multiply_adds(const Operands& node) {
    return node.output().shape.elements() * node.input(1).shape.elements(0, 4);
  }
};

/// The reverse of a Conv3D. Its inputs are the output's shape, a DHWOI filter, the volumes and the bias.
struct Conv3DTranspose : Conv3D {
  static constexpr std::string_view name = "Conv3DTranspose";
  static constexpr OpCode code = 141;
  static constexpr std::array roles{role::shape, role::weight(3), role::activation, role::bias.optional()};
  static constexpr int key_operand = 2;

  /// How the filter slides in the Conv3D that leads from the output back to the volumes.
  [[nodiscard]] WindowAxis slide(const Operands& node, int axis) const {
    const auto at = static_cast<std::size_t>(axis);
    return WindowAxis::slide(padding, node.output().shape[axis + 1], node.input(1).shape[axis], strides.at(at),
                             dilations.at(at));
  }

  void infer(Operands& node) const {
    const Value& input = node.input(2).expect_rank(5);
    const Value& filter = node.input(1).expect_rank(5);
    require(input.shape[4] > 0 && filter.shape[4] == input.shape[4], "filter ", filter, " does not fit input ", input);
    check_bias(node, 3, filter.shape[3]);
    const Shape result = Shape::from(node.input(0).integers());
    node.set_output(0, input.type, result);
    bool fits = result.rank() == 5 && result[0] == input.shape[0] && result[4] == filter.shape[3];
    for (int axis = 0; axis < 3; ++axis) fits = fits && slide(node, axis).output == input.shape[axis + 1];
    require(fits, "output shape ", result, " does not fit input ", input, " and filter ", filter);
  }

  [[nodiscard]] static std::int64_t multiply_adds(const Operands& node) {
    return node.input(2).shape.elements() * node.input(1).shape.elements(0, 4);
  }
};

/// Products of the matrices in the last two axes of its inputs. The other axes broadcast.
struct BatchMatMul : OperatorDefaults {
  static constexpr std::string_view name = "BatchMatMul";
  static constexpr OpCode code = 126;
  static constexpr std::string_view table = "BatchMatMulOptions";
  static constexpr std::array roles{role::activation, role::activation};
  static constexpr Support support{
      .litert = types::f32 | types::s8 | types::s16, .micro = types::f32 | types::s8 | types::s16, .one = types::f32};

  bool adj_x = false;                       ///< Whether the left matrices are stored transposed.
  bool adj_y = false;                       ///< Whether the right ones are.
  bool asymmetric_quantize_inputs = false;  ///< With floats on the left and integers on the right.

  void fields(auto& field) {
    field("adj_x", adj_x);
    field("adj_y", adj_y);
    field("asymmetric_quantize_inputs", asymmetric_quantize_inputs);
  }

  /// The axes in front of the matrices.
  static Shape batches_of(const Value& matrices) {
    require(matrices.shape.rank() >= 2, matrices, " must have at least 2 dimensions");
    return Shape::from(std::span{matrices.shape.begin(), matrices.shape.end() - 2});
  }

  void infer(Operands& node) const {
    const Value& left = node.input(0);
    const Value& right = node.input(1);
    Shape shape = broadcast(batches_of(left), batches_of(right));
    require(left.shape[adj_x ? -2 : -1] == right.shape[adj_y ? -1 : -2], left, " cannot be multiplied by ", right);
    shape.push_back(left.shape[adj_x ? -1 : -2]);
    shape.push_back(right.shape[adj_y ? -2 : -1]);
    const bool unscaled = left.type == ElementType::int8 && node.output().type == ElementType::int32;
    node.set_output(0, unscaled ? ElementType::int32 : left.type, shape);
  }

  [[nodiscard]] int version(const Operands& node) const {
    if (asymmetric_quantize_inputs && WeightedOperator::is_hybrid(node.input(0), node.input(1))) return 4;
    return TypeVersions{2, 3}.of(node.input(0).type);
  }

  [[nodiscard]] std::int64_t multiply_adds(const Operands& node) const {
    const Shape& left = node.input(0).shape;
    return left.rank() < 2 ? 0 : node.output().shape.elements() * left[adj_x ? -2 : -1];
  }
};

/// TensorFlow's BatchMatMul as a custom operator, which old converters left in Circle files.
struct BatchMatMulV2 : OperatorDefaults {
  static constexpr std::string_view name = "BatchMatMulV2";
  static constexpr OpCode code = custom_code;
  static constexpr std::array roles = BatchMatMul::roles;
  static constexpr Support support{.one = types::f32};

  BatchMatMul builtin;  ///< The operator that does the same.

  void fields(auto& field) {
    field("adj_x", builtin.adj_x);
    field("adj_y", builtin.adj_y);
  }

  void decode(std::span<const std::byte> bytes) { decode_flex(*this, bytes); }
  [[nodiscard]] Bytes encode() const { return encode_flex(*this); }
  void infer(Operands& node) const { builtin.infer(node); }
  [[nodiscard]] std::int64_t multiply_adds(const Operands& node) const { return builtin.multiply_adds(node); }
};

/// The operators of this file.
using MatrixOps =
    TypeList<TransposeConv, Convolution2DTransposeBias, Conv3D, Conv3DTranspose, BatchMatMul, BatchMatMulV2>;

}  // namespace qgraph
