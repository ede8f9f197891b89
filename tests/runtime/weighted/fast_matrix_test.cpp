#include "qgraph/ops/matrix.hpp"
#include "support/layers.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

Quantization weight_scales(Random& random, int count, int axis, float size, int zero_point = 0) {
  Quantization quantization{.axis = axis};
  for (int at = 0; at < count; ++at) {
    quantization.scales.push_back(size * random.real(0.5F, 1.5F));
    quantization.zero_points.push_back(zero_point);
  }
  return quantization;
}

// Parameters that keep sums of a few hundred products inside the output's range.
template <class S>
struct Scales {
  Quantization input;
  Quantization weights;
  Quantization output;

  Scales(Random& random, int channels) {
    if constexpr (std::integral<typename S::Activation>) {
      const int zero = S::symmetric_activations ? 0 : 100;
      input = affine(0.02F, zero);
      output = affine(0.02F, zero);
      weights = weight_scales(random, channels, 0, sizeof(typename S::Weight) == 1 ? 1e-3F : 4e-6F,
                              S::symmetric_weights ? 0 : 121);
    }
  }
};

}  // namespace

TEST_CASE_TEMPLATE("TransposeConv is the same on every path, whatever its filter, strides and padding", S, F32, U8, S8,
                   S16, S16x8) {
  using T = typename S::Activation;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Shape filter{random.pick({1, 4, 19}), random.between(1, 5), random.between(1, 5), random.pick({1, 3, 8})};
    const TransposeConv op{.padding = random.pick({Padding::same, Padding::valid}),
                           .stride_h = random.between(1, std::min(3, 2 * filter[1])),
                           .stride_w = random.between(1, std::min(3, 2 * filter[2])),
                           .activation = random.pick({Activation::none, Activation::relu})};
    const Shape input{random.between(1, 2), random.between(1, 5), random.pick({1, 2, 4, 9, 20}), filter[3]};
    const auto size = [&](int axis, int stride) {
      return (input[axis] - 1) * stride + (op.padding == Padding::same ? random.between(1, stride) : filter[axis]);
    };
    const Scales<S> scales{random, filter[0]};
    GraphBuilder builder;
    const TensorId output = builder.add(
        op,
        {builder.constant("shape",
                          Array::of<int>({4}, {input[0], size(1, op.stride_h), size(2, op.stride_w), filter[0]})),
         builder.constant("filter", random.array<typename S::Weight>(filter), scales.weights),
         builder.input("input", element_type_of<T>, input, scales.input),
         builder.constant("bias", random.array<typename S::Bias>({filter[0]}))},
        {.quantization = scales.output});
    check_paths_agree(builder.finish_model({output}), std::vector{random.array<T>(input)});
  }
}

TEST_CASE("Conv3D is the same on every path") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const auto some = [&] {
      return std::array{random.pick({1, 1, 2}), random.pick({1, 1, 2}), random.pick({1, 1, 2})};
    };
    const bool is_plain = seed % 4 == 0;  // As Winograd's method needs it.
    Conv3D op{.padding = random.pick({Padding::same, Padding::valid}),
              .activation = random.pick({Activation::none, Activation::relu})};
    if (!is_plain) op.strides = some();
    if (!is_plain) op.dilations = some();
    const Shape filter{random.between(1, 3), is_plain ? 3 : random.between(1, 3), is_plain ? 3 : random.between(1, 3),
                       random.pick({1, 3, 8}), random.pick({1, 9, 16})};
    const Shape input{random.between(1, 2), random.between(5, 6), random.pick({5, 26}), random.pick({6, 27}),
                      filter[3]};
    const Layer layer = random_layer<F32>(random, op, {.input = input, .filter = filter, .has_bias = seed % 3 > 0});
    check_paths_agree(layer.model, layer.inputs);
  }
}

TEST_CASE("Conv3DTranspose is the same on every path") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    Conv3DTranspose op;
    op.strides = {random.between(1, 3), random.between(1, 2), random.between(1, 3)};
    op.activation = random.pick({Activation::none, Activation::relu});
    const Shape filter{random.between(1, 3), random.between(1, 3), random.between(1, 4), random.pick({1, 5, 16}),
                       random.pick({1, 7, 40})};
    const Array input = random.array<float>(
        {random.between(1, 2), random.between(1, 3), random.between(1, 4), random.pick({1, 9}), filter[4]});
    const std::vector<int> sizes{input.shape[0], input.shape[1] * op.strides[0], input.shape[2] * op.strides[1],
                                 input.shape[3] * op.strides[2], filter[3]};
    GraphBuilder builder;
    const TensorId output = builder.add(
        op,
        {builder.constant("shape", Array::of<int>({5}, sizes)), builder.constant("filter", random.array<float>(filter)),
         builder.input("input", input.type, input.shape), builder.constant("bias", random.array<float>({filter[3]}))});
    check_paths_agree(builder.finish_model({output}), std::vector{input});
  }
}

TEST_CASE_TEMPLATE("BatchMatMul is the same on every path", S, F32, S8, S16, S16x8) {
  using T = typename S::Activation;
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const BatchMatMul op{.adj_x = random.pick({true, false}), .adj_y = random.pick({true, false})};
    const int rows = random.pick({1, 7, 30});
    const int depth = random.pick({1, 5, 66});
    const int columns = random.pick({1, 16, 70});
    const Array left = random.array<T>({random.pick({1, 2}), 3, op.adj_x ? depth : rows, op.adj_x ? rows : depth});
    const Array right =
        random.array<typename S::Weight>({random.pick({1, 3}), op.adj_y ? columns : depth, op.adj_y ? depth : columns});
    const Scales<S> scales{random, 1};
    GraphBuilder builder;
    std::vector inputs{left};
    const TensorId first = builder.input("left", left.type, left.shape, scales.input);
    if (seed % 2 == 0) inputs.push_back(right);
    const TensorId second = seed % 2 == 0 ? builder.input("right", right.type, right.shape, scales.weights)
                                          : builder.constant("right", right, scales.weights);
    check_paths_agree(builder.finish_model({builder.add(op, {first, second}, {.quantization = scales.output})}),
                      inputs);
  }
}

TEST_CASE("layers with float inputs and int8 weights give the same bits on every path") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const int depth = random.pick({2, 16, 37});
    const int channels = random.pick({1, 24, 70});
    const Array input = random.array<float>({random.between(1, 3), random.pick({1, 6}), random.pick({1, 11}), depth});
    GraphBuilder builder;
    const auto add = [&]<class Op>(const Op& op, const Shape& filter) {
      constexpr int axis = Op::roles[1].channel_axis;
      const Quantization scales = weight_scales(random, seed % 2 == 0 ? filter[axis] : 1, axis, 0.01F);
      return builder.add(op, {builder.input("input", input.type, input.shape),
                              builder.constant("filter", random.array<std::int8_t>(filter), scales),
                              builder.constant("bias", random.array<float>({filter[axis]}))});
    };
    const int side = random.pick({1, 3, 5});
    const TensorId output = seed % 3 == 0 ? add(Conv2D{.activation = Activation::relu}, {channels, side, side, depth})
                            : seed % 3 == 1
                                ? add(DepthwiseConv2D{}, {1, side, side, depth})
                                : add(FullyConnected{.asymmetric_quantize_inputs = seed % 4 < 2}, {channels, depth});
#ifdef __FP_FAST_FMAF  // The compiler may fuse the last product and sum of either path.
    check_paths_agree(builder.finish_model({output}), std::vector{input});
#else
    check_paths_agree(builder.finish_model({output}), std::vector{input}, std::equal_to{});
#endif
  }
}
