#include "passes/fusion/cases.hpp"

namespace qgraph::test::fusion {
namespace {

constexpr TargetRules one = target::One::rules;

TEST_CASE("a clamp becomes the activation of the node before it") {
  check_cases(
      "fuse_activation_function",
      {
          {"relu", "Conv2D", [](Net& n) { return relu(conv(image(n))); }},
          {"relu6", "Add", [](Net& n) { return relu6(image(n) + image(n)); }},
          {"-1 to 1", "MaxPool2D", [](Net& n) { return apply<ReluN1To1>(apply<MaxPool2D>(image(n))); }},
          {"one end at a time", "FullyConnected", [](Net& n) { return minimum(maximum(dense(image(n)), 0), 6); }},
          {"integers", "Conv2D",
           [](Net& n) {
             return relu6(byte_conv(bytes(n, {1, 6, 6, 2})));
           }},
          {"integers with another scale", unchanged,
           [](Net& n) {
             return rescaled(relu(byte_conv(bytes(n, {1, 6, 6, 2}))));
           }},
          {"0 to 1", unchanged, [](Net& n) { return apply<ReluN1To1>(fused(conv(image(n)))); }},
          {"tanh, which kernels refuse", unchanged, [](Net& n) { return apply<Tanh>(conv(image(n))); }},
          {"a field that kernels ignore", unchanged, [](Net& n) { return relu(apply<L2Normalization>(image(n))); }},
          {"a TransposeConv for ONE", unchanged,
           [](Net& n) {
             return relu(tconv(image(n), n.noise({2, 2, 2, 3})));
           }},
      },
      one);
}

TEST_CASE("clamps in a row become one") {
  check_cases("transform_min_max_to_relu6",
              {
                  {"minimum, maximum", "Relu6", [](Net& n) { return maximum(minimum(image(n), 6), 0); }},
                  {"maximum, minimum", "Relu6", [](Net& n) { return minimum(maximum(image(n), 0), 6); }},
                  {"minimum, relu", "Relu6", [](Net& n) { return relu(minimum(image(n), 6)); }},
                  {"-1 to 1", "ReluN1To1", [](Net& n) { return minimum(maximum(image(n), -1), 1); }},
                  {"0 to 5", unchanged, [](Net& n) { return relu(minimum(image(n), 5)); }},
                  {"several limits", unchanged,
                   [](Net& n) {
                     return relu(apply<Minimum>(image(n), n.floats({3}, {6, 6, 5})));
                   }},
                  {"a limit that adds an axis", unchanged,
                   [](Net& n) {
                     return relu(apply<Minimum>(n.input({3}), n.floats({1, 1}, {6})));
                   }},
              });
  check_cases("fuse_clamps", {{"not for ONE", unchanged, [](Net& n) { return minimum(maximum(image(n), -1), 1); }}},
              one);
}

TEST_CASE("HardSwish is found in its parts, and taken apart") {
  check_cases("fuse_hardswish",
              {
                  {"divided last", "HardSwish", [](Net& n) { return hard_swish(image(n)); }},
                  {"a fused relu6", "HardSwish",
                   [](Net& n) {
                     const Term x = image(n);
                     return (fused(x + 3, Activation::relu6) * (1.0 / 6)) * x;
                   }},
                  {"as in ONNX", "HardSwish",
                   [](Net& n) {
                     const Term x = image(n);
                     return x * maximum(minimum(x / 6 + 0.5, 1), 0);
                   }},
                  {"a fifth", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return x * relu6(x + 3) / 5;
                   }},
                  {"relu", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return x * relu(x + 3) / 6;
                   }},
                  {"another shift", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return x * relu6(x + 2) / 6;
                   }},
                  {"two inputs", unchanged, [](Net& n) { return image(n) * relu6(image(n) + 3) / 6; }},
                  {"an activation on the product", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return fused(x * relu6(x + 3)) / 6;
                   }},
              });
  check_cases("decompose_hardswish", {{"floats", "Add Mul Mul", [](Net& n) { return apply<HardSwish>(image(n)); }},
                                      {"integers", unchanged, [](Net& n) { return apply<HardSwish>(bytes(n, {3})); }}});
  check_cases("decompose_softmax", {
                                       {"beta", "ReduceMax Sub Mul Exp Sum Div",
                                        [](Net& n) {
                                          Softmax op;
                                          op.beta = 0.3F;
                                          return n.add(op, {image(n)});
                                        }},
                                       {"integers", unchanged, [](Net& n) { return apply<Softmax>(bytes(n, {3})); }},
                                   });
}

Term erf(Term x, const char* name = "Erf") { return x.net->node({custom_code, name}, {x}, x.shape()); }
Term gelu(Net& n) { return apply<Gelu>(image(n)); }

// The converter has folded 1/√2 into a copy of the first layer, and 1/2 into the last.
Term gelu_between_layers(Net& n, float root_half) {
  const Term x = n.input({5, 2});
  const Term first = dense(x, n.floats({2, 2}, {1, -1, 0.5F, 0}), n.floats({2}, {1, 0}));
  const Term copy =
      dense(x, n.floats({2, 2}, {root_half, -root_half, root_half / 2, 0}), n.floats({2}, {root_half, 0}));
  return dense(first * (erf(copy) + 1), n.floats({1, 2}, {1, 3}));
}

TEST_CASE("Gelu is found in its parts") {
  check_cases(
      "fuse_gelu",
      {
          {"halved last", "Gelu",
           [](Net& n) {
             const Term x = image(n);
             return x * (erf(x * 0.70710678) + 1) * 0.5;
           },
           gelu},
          {"halved first", "Gelu",
           [](Net& n) {
             const Term x = image(n);
             return (erf(x / 1.41421356, "FlexErf") + 1) * (x / 2);
           },
           gelu},
          {"tanh", "Gelu", [](Net& n) { return tanh_gelu(image(n)); }},
          {"tanh, factored", "Gelu",
           [](Net& n) {
             const Term x = image(n);
             return x * (apply<Tanh>(x * 0.7978845608 * (x * x * 0.044715 + 1)) * 0.5 + 0.5);
           }},
          {"between layers", "FullyConnected Gelu FullyConnected",
           [](Net& n) { return gelu_between_layers(n, 0.70710678F); },
           [](Net& n) {
             const Term first = dense(n.input({5, 2}), n.floats({2, 2}, {1, -1, 0.5F, 0}), n.floats({2}, {1, 0}));
             return dense(apply<Gelu>(first), n.floats({1, 2}, {2, 6}));
           }},
          {"another copy", unchanged, [](Net& n) { return gelu_between_layers(n, 0.7F); }},
          {"another cubic", unchanged, [](Net& n) { return tanh_gelu(image(n), 0.045); }},
          {"not halved", unchanged,
           [](Net& n) {
             const Term x = image(n);
             return x * (erf(x * 0.70710678) + 1);
           }},
          {"another function", unchanged,
           [](Net& n) {
             const Term x = image(n);
             return x * (erf(x * 0.70710678, "Erfc") + 1) * 0.5;
           }},
      });
  check_cases("fuse_gelu", {{"not for Micro", unchanged, [](Net& n) { return tanh_gelu(image(n)); }}},
              target::Micro::rules);
}

TEST_CASE("two slopes become PRelu or LeakyRelu") {
  check_cases("fuse_prelu",
              {
                  {"as in Keras", "PRelu", [](Net& n) { return prelu(image(n)); }},
                  {"as in ONNX", "PRelu",
                   [](Net& n) {
                     const Term x = image(n);
                     return relu(x) + (x - apply<Abs>(x)) * n.noise({3}) * 0.5;
                   }},
                  {"float16 slopes", "Dequantize PRelu",
                   [](Net& n) {
                     const Term x = image(n);
                     return maximum(x, 0) + minimum(x, 0) * n.halves({5, 6, 3});
                   }},
                  {"the larger line", "LeakyRelu",
                   [](Net& n) {
                     const Term x = image(n);
                     return apply<Maximum>(x * 0.2, x);
                   }},
                  {"a steeper line", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return apply<Maximum>(x * 2, x);
                   }},
                  {"two inputs", unchanged, [](Net& n) { return relu(image(n)) + minimum(image(n), 0) * 0.1; }},
                  {"a bend at 1", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return relu(x) + minimum(x + 1, 0) * 0.1;
                   }},
                  {"relu6", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return fused(relu(x) + minimum(x, 0) * -2, Activation::relu6);
                   }},
                  {"slopes that add channels", unchanged,
                   [](Net& n) {
                     const Term x = n.input({4, 1});
                     return relu(x) + minimum(x, 0) * n.noise({3});
                   }},
              });
}

// Epsilon is added inside the root, or outside it.
Term divided(Term x, double inside, double outside) {
  const Term spread = mean(apply<Square>(x - mean(x)));
  return (x - mean(x)) / (apply<Sqrt>(spread + inside) + outside);
}

Term with_power(Term x, const Shape& mean_axes, double exponent) {
  const Term center = mean(x, mean_axes);
  return batch_norm((x - center) / apply<Pow>(variance(x, center) + 0.01, exponent));
}

TEST_CASE("instance normalization is found in its parts") {
  check_cases(
      "fuse_instnorm",
      {
          {"version 1", "InstanceNorm", [](Net& n) { return fused(instance_norm(image(n))); }},
          {"version 2", "InstanceNorm",
           [](Net& n) {
             return fused(with_power(image(n), {2, -3}, 0.5), Activation::relu6);
           }},
          {"version 3, epsilon inside", "InstanceNorm", [](Net& n) { return batch_norm(divided(image(n), 0.5, 0)); }},
          {"version 4, no epsilon", "InstanceNorm", [](Net& n) { return divided(image(n), 0, 0); }},
          {"version 5", "InstanceNorm", [](Net& n) { return normalized(image(n), {}, n.number(2)); }},
          {"version 6", "InstanceNorm",
           [](Net& n) {
             return normalized(n.input({2, 3, 3}), {}, n.noise({1, 3, 1}), {2});
           }},
          {"version 6, beta repeated", "InstanceNorm",
           [](Net& n) {
             return normalized(n.input({2, 2, 3}), {}, n.floats({1, 2, 3}, {1, 1, 1, 2, 2, 2}), {2});
           }},
          {"version 6, beta for each element", "InstanceNorm Add",
           [](Net& n) {
             return fused(normalized(n.input({2, 3, 4}), {}, n.noise({1, 3, 4}), {2}));
           }},
          {"shared gamma and beta", "Mul InstanceNorm",
           [](Net& n) {
             const Term c = n.noise({1, 1, 1, 3});
             n.keep(image(n) * c);
             return normalized(image(n), c, c);
           }},
          {"flat statistics", "InstanceNorm",
           [](Net& n) {
             const Term x = n.input({1, 4, 5});
             const Term center = mean(x, {0, 2}, false);
             const Term k = apply<Rsqrt>(variance(x, reshape(center, {1, 4, 1}), {0, 2}, false) + 0.01) * n.noise({4});
             return x * reshape(k, {1, 4, 1}) + reshape(n.number(0) - k * center, {1, 4, 1});
           }},
          {"epsilon outside the root", unchanged, [](Net& n) { return batch_norm(divided(image(n), 0, 0.5)); }},
          {"a mean over rows only", unchanged, [](Net& n) { return with_power(image(n), {1}, 0.5); }},
          {"another power", unchanged,
           [](Net& n) {
             return with_power(image(n), {1, 2}, 1);
           }},
          {"over the batch too", unchanged,
           [](Net& n) {
             return normalized(image(n), {}, n.number(2), {0, 1, 2});
           }},
          {"gamma for each sample", unchanged,
           [](Net& n) {
             return normalized(n.input({3, 2, 2, 3}), n.noise({3, 1, 1, 1}), n.number(2));
           }},
          {"a swapped Div", unchanged,
           [](Net& n) {
             const Term x = image(n);
             return apply<Sqrt>(variance(x, mean(x))) / (x - mean(x));
           }},
          {"an inner activation", unchanged,
           [](Net& n) {
             const Term x = image(n);
             return fused(x - mean(x)) / apply<Sqrt>(variance(x, mean(x)));
           }},
          {"statistics of the wrong sample", unchanged,
           [](Net& n) {
             const Term x = n.input({2, 2, 2, 3});
             return (x - mean(x, {1, 2}, false)) / apply<Sqrt>(variance(x, mean(x)));
           }},
      },
      one);
  check_cases("", {{"not for LiteRT", unchanged, [](Net& n) { return instance_norm(image(n)); }}});
}

TEST_CASE("a row of arithmetic with constants is shortened") {
  check_cases("fuse_arithmetic",
              {
                  {"factors", "Mul", [](Net& n) { return fused(image(n) * n.noise({3}) / 7); }},
                  {"shifts", "Add",
                   [](Net& n) {
                     return image(n) + 1 - n.noise({5, 1, 1});
                   }},
                  {"an unfolded batch norm", "Mul Add",
                   [](Net& n) { return batch_norm((image(n) - n.noise({3})) / n.noise({3}, 1, 2)); }},
                  {"a reciprocal", "Div", [](Net& n) { return n.number(3) / (image(n) * 7); }},
                  {"a reciprocal of a sum", unchanged, [](Net& n) { return n.number(3) / (image(n) + 7); }},
                  {"short already", unchanged, [](Net& n) { return (image(n) + 1) * 2; }},
                  {"two axes", unchanged,
                   [](Net& n) {
                     return image(n) * n.noise({3}) * n.noise({6, 1});
                   }},
                  {"an activation in between", unchanged, [](Net& n) { return fused(image(n) * -1) * 2; }},
                  {"an output in between", unchanged, [](Net& n) { return n.keep(image(n) * 3) * 2; }},
                  {"a factor too small for floats", unchanged, [](Net& n) { return image(n) * 1e-30 * 1e-30; }},
              });
  check_cases("fuse_mean",
              {
                  {"its terms", "Mean",
                   [](Net& n) {
                     return apply<Sum>(image(n), n.list({1, -1, 3})) / 15;
                   }},
                  {"another number", unchanged, [](Net& n) { return apply<Sum>(image(n), n.list({1})) / 4; }},
                  {"an open dimension", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     x.tensor().signature = Shape{-1, 5, 6, 3};
                     return apply<Sum>(x, n.list({0})) / 2;
                   }},
              });
}

TEST_CASE("adding a huge number and taking it off again still rounds") {
  const Build after_input = [](Net& n) { return n.input({2, 1}) + 0x1.8p23 + -0x1.8p23; };
  const Build after_layer = [](Net& n) { return dense(n.input({2, 1}), n.floats({1, 1}, {1})) + 0x1.8p23 + -0x1.8p23; };
  const Array x = Array::of<float>({2, 1}, {1.25F, -2.75F});
  for (const Build build : {after_input, after_layer}) {
    CHECK(values_of<float>(Interpreter{optimized(model_of(build), "")}.run({&x, 1})[0]) == std::vector{1.F, -3.F});
  }
}

TEST_CASE("roots and their inverses") {
  check_cases("fuse_rmsnorm",
              {
                  {"with gamma", "RmsNorm",
                   [](Net& n) {
                     const Term x = image(n);
                     return x * apply<Rsqrt>(mean(x * x, {-1}) + 0.1) * n.noise({3});
                   }},
                  {"another axis", unchanged,
                   [](Net& n) {
                     const Term x = image(n);
                     return x * apply<Rsqrt>(mean(x * x, {1}) + 0.1);
                   }},
              },
              one);
  check_cases("fuse_rsqrt",
              {{"one", "Abs Rsqrt", [](Net& n) { return n.number(1) / apply<Sqrt>(apply<Abs>(image(n))); }},
               {"two", unchanged, [](Net& n) { return n.number(2) / apply<Sqrt>(image(n)); }}});
  check_cases(
      "transform_sqrt_div_to_rsqrt_mul",
      {
          {"below", "Abs Rsqrt Mul", [](Net& n) { return fused(image(n) / apply<Sqrt>(apply<Abs>(image(n)))); }},
          {"above", unchanged, [](Net& n) { return apply<Sqrt>(image(n)) / image(n); }},
      });
}

TEST_CASE("the default passes fuse each pattern in a random row into one node") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const Model before = model_of(
        [](Net& n) {
          Term x =
              n.input({n.random.between(1, 2), n.random.between(3, 6), n.random.between(3, 6), n.random.between(2, 4)});
          for (int step = 0; step < 4; ++step)
            x = patterns.at(static_cast<std::size_t>(n.random.between(0, patterns.size() - 1)))(x);
          return x;
        },
        seed);
    const Model after = optimized(before, "", one);
    CHECK_MESSAGE(after.main().node_count() == 4, operations(after));
    check_same(results_of(before), results_of(after));
  }
}

// A constant that fits [N, 3, 3, 3], so that every axis could be taken for the channels.
Term any_constant(Net& n) {
  if (n.random.between(0, 2) == 0) return n.number(n.random.pick({-1.0, 0.0, 0.5, 1.0, 3.0, 6.0}));
  const Shape shape = n.random.pick<Shape>({{3}, {3}, {1, 1, 1, 3}, {3, 1}, {3, 1, 1}, {3, 3}, {1}});
  return n.random.between(0, 5) == 0 ? n.halves(shape) : n.noise(shape, n.random.pick({-1.F, 0.F}), 1);
}

Term any_node(Term x, Term earlier) {
  Net& n = *x.net;
  const Term other = n.random.between(0, 2) == 0 ? earlier : any_constant(n);
  const bool swapped = n.random.between(0, 3) == 0;
  const Term left = swapped ? other : x;
  const Term right = swapped ? x : other;
  const auto activated = [&](Term y) {
    return n.random.between(0, 3) == 0 ? fused(y, static_cast<Activation>(n.random.between(1, 3))) : y;
  };
  switch (n.random.between(0, 11)) {
    case 0:
      return activated(left + right);
    case 1:
      return activated(left - right);
    case 2:
      return activated(x * any_constant(n));
    case 3:
      return activated(x / n.noise({3}, 1, 2));
    case 4:
      return apply<Minimum>(left, right);
    case 5:
      return apply<Maximum>(left, right);
    case 6:
      return relu(x);
    case 7:
      return -x;
    case 8:
      return activated(conv(x, 3));
    case 9:
      return activated(dense(x, 3));
    case 10:
      return reshape(dense(reshape(x, {-1, 3}), 3), {-1, 3, 3, 3});
    default:
      return n.random.pick({hard_swish, prelu, padded_conv})(x);
  }
}

TEST_CASE("random arithmetic around layers keeps its results and its open batch") {
  std::vector<PassInfo> passes;
  for (const char* name : {"fuse_prelu", "fuse_hardswish", "fuse_clamps", "fuse_activation_function", "fold_into_layer",
                           "fold_into_next_layer", "fuse_parallel_layers", "fuse_arithmetic", "fuse_pad_with_conv"}) {
    passes.push_back(find_pass(name));
  }
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const Model before = model_of(
        [](Net& n) {
          std::vector<Term> terms{n.input({2, 3, 3, 3})};
          terms[0].tensor().signature = Shape{-1, 3, 3, 3};
          const auto recent = [&](int count) {
            return terms.rbegin()[n.random.between(0, std::min<int>(count, std::ssize(terms)) - 1)];
          };
          for (int step = 0; step < 7; ++step) {
            const Term x = n.random.between(0, 4) == 0 ? recent(3) : terms.back();
            terms.push_back(any_node(x, recent(4)));
          }
          const Term y = terms.back() + recent(8) + 10;
          y.tensor().signature = terms[0].tensor().signature;
          return y;
        },
        seed);
    Model after = before;
    run_passes(after, passes, {.target = seed % 2 == 0 ? one : target::LiteRt::rules});
    CHECK(after.main().node_count() <= before.main().node_count());
    check_same(results_of(before), results_of(after));
    const Array batch = Random{seed}.array<float>({3, 3, 3, 3});
    check_same(Interpreter{before}.run({&batch, 1}), Interpreter{after}.run({&batch, 1}));
  }
}

}  // namespace
}  // namespace qgraph::test::fusion
