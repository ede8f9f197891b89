#include "passes/fusion/cases.hpp"

namespace qgraph::test::fusion {
namespace {

constexpr TargetRules one = target::One::rules;

Term upsampled(Net& n, int channels = 5) { return tconv(image(n), n.noise({channels, 3, 2, 3})); }

Term with_shared_filter(Net& n) {
  const Term x = image(n);
  const Term filter = n.noise({8, 3, 3, 3});
  n.keep(tconv(x, filter));
  return batch_norm(tconv(x, filter));
}

TEST_CASE("a batch norm is folded into the output channels of a TransposeConv") {
  check_cases(
      "fuse_batchnorm_with_tconv",
      {
          {"unequal channel counts", "TransposeConv", [](Net& n) { return batch_norm(upsampled(n)); }},
          {"equal channel counts", "TransposeConv", [](Net& n) { return batch_norm(upsampled(n, 3)); }},
          {"a bias", "TransposeConv",
           [](Net& n) {
             return batch_norm(tconv(image(n), n.noise({5, 2, 2, 3}), n.noise({5})));
           }},
          {"constants first, of rank 4", "TransposeConv",
           [](Net& n) {
             return n.noise({1, 1, 1, 5}) + n.noise({1, 1, 1, 5}) * upsampled(n);
           }},
          {"a shared filter", "TransposeConv TransposeConv", with_shared_filter},
          {"a second reader", "TransposeConv Neg TransposeConv",
           [](Net& n) {
             const Term y = upsampled(n);
             n.keep(-y);
             return batch_norm(y);
           }},
          {"the product is an output", "TransposeConv Mul TransposeConv",
           [](Net& n) { return n.keep(upsampled(n) * n.noise({5})) + n.noise({5}); }},
          {"relu", "TransposeConv Relu", [](Net& n) { return fused(batch_norm(upsampled(n))); }},
          {"relu6", "TransposeConv Relu6", [](Net& n) { return fused(batch_norm(upsampled(n)), Activation::relu6); }},
          {"tanh", unchanged, [](Net& n) { return fused(batch_norm(upsampled(n)), Activation::tanh); }},
          {"an activation on the Mul", unchanged,
           [](Net& n) { return fused(upsampled(n) * n.noise({5})) + n.noise({5}); }},
          {"an activation on the layer", unchanged, [](Net& n) { return batch_norm(fused(upsampled(n))); }},
          {"a computed bias", unchanged,
           [](Net& n) {
             return batch_norm(tconv(image(n), n.noise({5, 2, 2, 3}), n.input({5})));
           }},
          {"a scale for each column", unchanged,
           [](Net& n) {
             return upsampled(n, 12) * n.noise({12, 1}) + n.noise({12});
           }},
      },
      one);
  check_cases("fuse_batchnorm_with_tconv",
              {
                  {"LiteRT fuses the activation", "TransposeConv",
                   [](Net& n) { return fused(batch_norm(upsampled(n)), Activation::relu6); }},
              });
}

TEST_CASE("arithmetic with constants is folded into the layer before it") {
  check_cases(
      "fold_into_layer",
      {
          {"convolution", "Conv2D", [](Net& n) { return batch_norm(conv(image(n))); }},
          {"depthwise", "DepthwiseConv2D", [](Net& n) { return fused(batch_norm(depthwise(image(n), 2))); }},
          {"transposed", "TransposeConv", [](Net& n) { return batch_norm(upsampled(n)); }},
          {"no bias", "FullyConnected",
           [](Net& n) {
             return batch_norm(dense(image(n), n.noise({4, 3})));
           }},
          {"volumes", "Conv3D",
           [](Net& n) {
             return batch_norm(n.add(Conv3D{}, {n.input({1, 3, 3, 3, 2}), n.noise({2, 2, 2, 2, 3})}));
           }},
          {"volumes, transposed", "Conv3DTranspose",
           [](Net& n) {
             const Term filter = n.noise({2, 2, 2, 3, 2});
             return fused(
                 batch_norm(n.add(Conv3DTranspose{}, {n.list({1, 3, 3, 3, 3}), filter, n.input({1, 3, 3, 3, 2})})));
           }},
          {"MediaPipe's", "Convolution2DTransposeBias Relu",
           [](Net& n) {
             return fused(
                 batch_norm(n.add(Convolution2DTransposeBias{}, {image(n), n.noise({2, 2, 2, 3}), n.noise({2})})));
           }},
          {"Sub and Div", "Conv2D",
           [](Net& n) { return n.noise({4}) - (conv(image(n)) - n.noise({4})) / n.noise({4}, 1, 2); }},
          {"single numbers", "Conv2D", [](Net& n) { return conv(image(n)) * 3 + 1; }},
          {"a positive scale after relu", "Conv2D", [](Net& n) { return fused(conv(image(n))) * n.noise({4}, 1, 2); }},
          {"through a Reshape", "FullyConnected Reshape",
           [](Net& n) {
             return fused(batch_norm(reshape(dense(n.input({6, 3})), {2, 3, 4})));
           }},
          {"through a sum", "FullyConnected Add",
           [](Net& n) {
             return fused(n.input({6, 4}) + dense(n.input({6, 3})) + n.noise({4}));
           }},
          {"a bias beside float16 weights", "Dequantize FullyConnected",
           [](Net& n) {
             return dense(image(n), n.halves({4, 3})) + n.halves({4});
           }},
          {"float16 weights", unchanged,
           [](Net& n) {
             return dense(image(n), n.halves({4, 3})) * n.noise({4});
           }},
          {"a shared filter", unchanged, with_shared_filter},
          {"an output in between", unchanged, [](Net& n) { return batch_norm(n.keep(conv(image(n)))); }},
          {"a scale through a sum", unchanged,
           [](Net& n) {
             return (n.input({6, 4}) + dense(n.input({6, 3}))) * 2;
           }},
          {"other channels after a Reshape", unchanged,
           [](Net& n) {
             return batch_norm(reshape(dense(n.input({6, 3})), {4, 6}));
           }},
          {"a constant that adds an axis", unchanged,
           [](Net& n) {
             return dense(n.input({6, 3})) + n.noise({1, 1, 4});
           }},
          {"a constant that adds channels", unchanged, [](Net& n) { return conv(image(n), 1) * n.noise({4}); }},
          {"a constant over the layer", unchanged, [](Net& n) { return n.noise({4}) / conv(image(n)); }},
          {"division by zero", unchanged,
           [](Net& n) {
             return conv(image(n), 2) / n.floats({2}, {1, 0});
           }},
          {"a shift after relu", unchanged, [](Net& n) { return fused(conv(image(n))) + 1; }},
          {"integers", unchanged,
           [](Net& n) {
             return byte_conv(bytes(n, {1, 5, 5, 2})) + n.constant(n.random.array<std::int8_t>({4}), affine(0.2F));
           }},
      });
}

TEST_CASE("arithmetic with constants is folded into the layer after it") {
  check_cases(
      "fold_into_next_layer",
      {
          {"fully connected", "FullyConnected", [](Net& n) { return dense(batch_norm(image(n))); }},
          {"rows of several pixels", "FullyConnected",
           [](Net& n) {
             return n.add(FullyConnected{}, {batch_norm(image(n)), n.noise({4, 18})});
           }},
          {"no border", "Conv2D", [](Net& n) { return unpadded_conv(batch_norm(image(n))); }},
          {"groups", "Conv2D",
           [](Net& n) {
             return n.add(Conv2D{}, {batch_norm(n.input({1, 2, 2, 6})), n.noise({9, 1, 1, 2}), n.noise({9})});
           }},
          {"depthwise", "DepthwiseConv2D", [](Net& n) { return depthwise(batch_norm(image(n)), 2, Padding::valid); }},
          {"transposed", "TransposeConv",
           [](Net& n) {
             return tconv(image(n) * n.noise({3}), n.noise({4, 2, 2, 3}));
           }},
          {"a shift would reach the border", unchanged, [](Net& n) { return conv(image(n) + 1); }},
          {"an activation in between", unchanged, [](Net& n) { return dense(fused(image(n) * -2)); }},
      });
  check_cases("fold_factor_into_next_layer",
              {
                  {"one factor", "Conv2D", [](Net& n) { return conv(image(n) / 255); }},
                  {"several", unchanged, [](Net& n) { return conv(image(n) * n.noise({3})); }},
                  {"a shift", unchanged, [](Net& n) { return dense(image(n) + 1); }},
              });
}

TEST_CASE("like layers on one input are summed") {
  check_cases("fuse_horizontal_fc_layers",
              {
                  {"sum", "FullyConnected",
                   [](Net& n) {
                     const Term x = image(n);
                     return fused(dense(x, n.noise({4, 3})) + dense(x));
                   }},
                  {"difference", "Conv2D",
                   [](Net& n) {
                     const Term x = image(n);
                     return conv(x) - conv(x);
                   }},
                  {"two inputs", unchanged, [](Net& n) { return dense(image(n)) + dense(image(n)); }},
                  {"activations", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return fused(dense(x)) + fused(dense(x));
                   }},
                  {"broadcast", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return dense(x) + dense(x, 1);
                   }},
                  {"other options", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return conv(x) + conv(x, 4, {.dilation_h = 2});
                   }},
              });
}

Term product(Term left, Term right, bool adj_x = false, bool adj_y = false) {
  return left.net->add(BatchMatMul{.adj_x = adj_x, .adj_y = adj_y}, {left, right});
}

TEST_CASE("matrix products change their operator") {
  check_cases("replace_const_batch_matmul_with_fc",
              {
                  {"one matrix", "FullyConnected",
                   [](Net& n) {
                     return product(image(n), n.noise({1, 3, 4}));
                   }},
                  {"transposed", "FullyConnected",
                   [](Net& n) {
                     return product(n.input({2, 3}), n.noise({4, 3}), false, true);
                   }},
                  {"a batch of matrices", unchanged,
                   [](Net& n) {
                     return product(image(n), n.noise({5, 3, 4}));
                   }},
                  {"a higher rank", unchanged,
                   [](Net& n) {
                     return product(n.input({2, 3}), n.noise({1, 3, 4}));
                   }},
                  {"a transposed input", unchanged,
                   [](Net& n) {
                     return product(n.input({3, 3}), n.noise({3, 4}), true);
                   }},
              });
  check_cases("replace_non_const_fc_with_batch_matmul",
              {
                  {"plain", "BatchMatMul",
                   [](Net& n) {
                     return dense(image(n), n.input({4, 3}));
                   }},
                  {"relu", "BatchMatMul Relu",
                   [](Net& n) {
                     return fused(dense(image(n), n.input({4, 3})));
                   }},
                  {"a Transpose", "BatchMatMul",
                   [](Net& n) {
                     return dense(image(n), n.add(Transpose{}, {n.input({3, 4}), n.list({1, 0})}));
                   }},
                  {"flattened, with a bias", "Reshape BatchMatMul Add",
                   [](Net& n) {
                     return fused(n.add(FullyConnected{}, {image(n), n.input({4, 18}), n.noise({4})}));
                   }},
                  {"float16 weights", unchanged,
                   [](Net& n) {
                     return dense(image(n), n.halves({4, 3}));
                   }},
              });
  check_cases("replace_cw_mul_add_with_depthwise_conv",
              {
                  {"images", "DepthwiseConv2D", [](Net& n) { return fused(batch_norm(image(n))); }},
                  {"rows", unchanged,
                   [](Net& n) {
                     return batch_norm(n.input({2, 3}));
                   }},
              });
}

Term strided(Term x) { return conv(x, 4, {.padding = Padding::valid, .stride_h = 2, .stride_w = 2}); }

Term open_image(Net& n) {
  const Term x = image(n);
  x.tensor().signature = Shape{-1, -1, -1, 3};
  return x;
}

Term filled(Net& n, double value) {
  return unpadded_conv(n.add(PadV2{}, {image(n), n.integers({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}), n.number(value)}));
}

TEST_CASE("a Pad becomes a convolution's own padding") {
  check_cases("fuse_pad_with_conv",
              {
                  {"stride 1", "Conv2D", [](Net& n) { return padded_conv(open_image(n)); }},
                  {"stride 2", "Conv2D",
                   [](Net& n) {
                     return strided(pad(image(n), {1, 1, 0, 1}));
                   }},
                  {"depthwise", "DepthwiseConv2D",
                   [](Net& n) {
                     return depthwise(pad(image(n), {1, 1, 1, 1}), 1, Padding::valid);
                   }},
                  {"dilated", "Conv2D",
                   [](Net& n) {
                     return conv(pad(image(n), {2, 2, 1, 1}), 4, {.padding = Padding::valid, .dilation_h = 2});
                   }},
                  {"a fill of 0", "Conv2D", [](Net& n) { return filled(n, 0); }},
                  {"integers", "Conv2D",
                   [](Net& n) {
                     return byte_conv(pad(bytes(n, {1, 5, 6, 2}), {1, 1, 1, 1}));
                   }},
                  {"a fill of 1", unchanged, [](Net& n) { return filled(n, 1); }},
                  {"another scale", unchanged,
                   [](Net& n) {
                     return byte_conv(rescaled(pad(bytes(n, {1, 5, 6, 2}), {1, 1, 1, 1})));
                   }},
                  {"PyTorch's border on an even size", unchanged,
                   [](Net& n) {
                     return strided(pad(image(n), {1, 1, 1, 1}));
                   }},
                  {"a stride on open sizes", unchanged,
                   [](Net& n) {
                     return strided(pad(open_image(n), {1, 1, 0, 1}));
                   }},
                  {"padded twice", unchanged,
                   [](Net& n) {
                     return conv(pad(image(n), {1, 1, 1, 1}));
                   }},
              });
}

TEST_CASE("a convolution between SpaceToBatchND and BatchToSpaceND is dilated") {
  check_cases("fuse_dilated_conv",
              {
                  {"same", "Conv2D", [](Net& n) { return dilated_conv(image(n)); }},
                  {"valid, depthwise", "DepthwiseConv2D",
                   [](Net& n) {
                     return in_batches(n.input({2, 9, 8, 3}), {2, 3}, {0, 1, 0, 1}, {0, 1, 0, 1},
                                       [](Term x) { return fused(depthwise(x, 2, Padding::valid)); });
                   }},
                  {"another border", "Pad Conv2D",
                   [](Net& n) {
                     return in_batches(image(n), {2, 2}, {3, 0, 4, 0}, {1, 0, 0, 0}, unpadded_conv);
                   }},
                  {"integers", "Conv2D",
                   [](Net& n) {
                     return in_batches(bytes(n, {1, 5, 6, 2}), {2, 2}, {2, 3, 2, 2}, {0, 1, 0, 0},
                                       [](Term x) { return byte_conv(x); });
                   }},
                  {"crops beyond the border", unchanged,
                   [](Net& n) {
                     return in_batches(image(n), {2, 2}, {0, 3, 2, 2}, {1, 0, 0, 0}, unpadded_conv);
                   }},
                  {"a stride", unchanged,
                   [](Net& n) {
                     return in_batches(image(n), {2, 2}, {2, 3, 2, 2}, {0, 0, 0, 0}, strided);
                   }},
                  {"padded twice", unchanged,
                   [](Net& n) {
                     return in_batches(image(n), {2, 2}, {2, 3, 2, 2}, {0, 1, 0, 0}, [](Term x) { return conv(x); });
                   }},
              });
}

Term sliced(Net& n, Padding padding, const Shape& begin, const Shape& size) {
  const Term y = tconv(n.input({1, 4, 4, 3}), n.noise({5, 4, 4, 3}), n.noise({5}), padding);
  return n.add(Slice{}, {y, n.list(begin), n.list(size)});
}

TEST_CASE("a TransposeConv absorbs a Slice") {
  check_cases("fuse_slice_with_tconv", {
                                           {"the border", "TransposeConv",
                                            [](Net& n) {
                                              return sliced(n, Padding::valid, {0, 1, 1, 0}, {1, 8, 8, 5});
                                            }},
                                           {"channels", "TransposeConv",
                                            [](Net& n) {
                                              return sliced(n, Padding::same, {0, 0, 0, 2}, {1, 8, -1, 2});
                                            }},
                                           {"off centre", unchanged,
                                            [](Net& n) {
                                              return sliced(n, Padding::valid, {0, 2, 1, 0}, {1, 8, 8, 5});
                                            }},
                                           {"on top of padding", unchanged,
                                            [](Net& n) {
                                              return sliced(n, Padding::same, {0, 1, 1, 0}, {1, 7, 7, 5});
                                            }},
                                       });
}

// The values of each output in turn, after all default passes.
std::vector<float> optimized_values(Build build, std::vector<float> input) {
  const Model model = optimized(model_of(build), "");
  const Array fed = Array::of(model.main().tensor(model.main().inputs[0]).shape, std::move(input));
  std::vector<float> all;
  for (const Array& result : Interpreter{model}.run({&fed, 1})) {
    for (const float value : result.view<float>()) all.push_back(value);
  }
  return all;
}

Term identity_conv(Net& n) {
  return n.add(Conv2D{}, {n.input({1, 1, 2, 1}), n.floats({1, 1, 1, 1}, {1}), n.floats({1}, {0})});
}

TEST_CASE("nothing is folded across an activation") {
  CHECK(optimized_values([](Net& n) { return fused(identity_conv(n)) * -1 + 0.5; }, {-2, 3}) ==
        std::vector{0.5F, -2.5F});
  CHECK(optimized_values(
            [](Net& n) {
              return fused(dense(n.input({2, 1}), n.floats({1, 1}, {1}))) * -1 + 0.5;
            },
            {-2, 3}) == std::vector{0.5F, -2.5F});
  CHECK(optimized_values([](Net& n) { return fused(identity_conv(n), Activation::relu6) * 2; }, {5, 7}) ==
        std::vector{10.F, 12.F});
}

TEST_CASE("a value that others need keeps its sign") {
  CHECK(optimized_values(
            [](Net& n) {
              const Term t = identity_conv(n);
              return relu(t) + t;
            },
            {-2, 3}) == std::vector{-2.F, 6.F});
  const Build both = [](Net& n) { return relu(n.keep(identity_conv(n))); };
  CHECK(optimized_values(both, {-2, 3}) == std::vector{-2.F, 3.F, 0.F, 3.F});
  const Model before = model_of(both);
  const Model after = optimized(before, "");
  for (const std::size_t at : {0U, 1U}) {
    CHECK(after.main().tensor(after.main().outputs[at]).name == before.main().tensor(before.main().outputs[at]).name);
  }
}

TEST_CASE("a dilated convolution of a sequence reads zeros beyond its ends") {
  const Build build = [](Net& n) {
    return in_batches(n.input({1, 8, 1}), {2}, {2, 2}, {0, 0}, [](Term x) {
      const Term ones = x.net->floats({1, 1, 3, 1}, {1, 1, 1});
      return reshape(x.net->add(Conv2D{.padding = Padding::valid}, {reshape(x, {2, 1, 6, 1}), ones}), {2, 4, 1});
    });
  };
  const std::vector<float> expected{2, 2, 3, 3, 3, 3, 2, 2};
  const Array ones = Array::of({1, 8, 1}, std::vector<float>(8, 1));
  CHECK(values_of<float>(Interpreter{model_of(build)}.run({&ones, 1})[0]) == expected);
  CHECK(optimized_values(build, values_of<float>(ones)) == expected);
  CHECK(operations(optimized(model_of(build), "")) == "Reshape Conv2D Reshape");
}

}  // namespace
}  // namespace qgraph::test::fusion
