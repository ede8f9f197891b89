#include "qgraph/io/model_file.hpp"
#include "quant/support.hpp"

// Equalization, bias correction, and layers that one scale cannot hold.
namespace qgraph::test {
namespace {

Setting litert_u8() { return {litert_s8().target, U8::name, Granularity::layer}; }

TensorId dense(GraphBuilder& builder, TensorId input, int outputs, const std::vector<float>& weights,
               Activation activation = Activation::none, const std::string& name = "layer") {
  FullyConnected layer;
  layer.activation = activation;
  const Array matrix = floats({outputs, std::ssize(weights) / outputs}, weights);
  return builder.add(layer, {input, builder.constant(name + "/w", matrix)}, {.name = name});
}

// -1 to 1 in steps of 1/8.
SampleList ramp() {
  SampleList samples;
  for (int step = -8; step <= 8; ++step) samples.push_back({floats({1, 1}, {static_cast<float>(step) / 8})});
  return samples;
}

bool is_all_integer(const Quantized& quantized) { return nodes_of<Dequantize>(quantized.model).empty(); }

// A convolution in two groups, a padded depthwise one that doubles the channels, a mean and a dense layer. The channels
// between them shrink by up to `imbalance`, and the weights that read them grow to match.
Model unbalanced_cnn(unsigned seed, float imbalance) {
  Random random{seed};
  GraphBuilder builder;
  const auto size = [&](int channel) { return std::pow(imbalance, static_cast<float>(channel % 4) / -3); };
  const auto learned = [&](const Shape& shape, float offset, const auto& factor) {
    std::vector<float> values = values_of<float>(random.array<float>(shape));
    for (int at = 0; float& value : values) value = (value + offset) * factor(at++);
    return builder.constant(text("learned", builder.graph().tensor_id_limit()), floats(shape, values));
  };
  DepthwiseConv2D depthwise;
  depthwise.activation = Activation::relu;
  depthwise.depth_multiplier = 2;
  TensorId x = builder.input("x", f32, {1, 4, 4, 4});
  x = builder.add(Conv2D{},
                  {x, learned({4, 3, 3, 2}, 0, [&](int at) { return size(at / 18); }), learned({4}, 0, size)});
  x = builder.add(Relu{}, {x});
  x = builder.add(Pad{}, {x, builder.constant("pad", Array::of<std::int32_t>({4, 2}, {0, 0, 1, 0, 0, 1, 0, 0}))});
  x = builder.add(depthwise, {x, learned({1, 3, 3, 8}, 0.3F, [&](int at) { return size(at) / size(at % 8 / 2); }),
                              learned({8}, 0, size)});
  x = builder.add(Mean{}, {x, builder.constant("axes", Array::of<std::int32_t>({2}, {1, 2}))});
  return builder.finish_model(
      {builder.add(FullyConnected{}, {x, learned({5, 8}, 0, [&](int at) { return 1 / size(at); })})});
}

TEST_CASE("channels that differ a thousandfold give the results of the balanced network") {
  const SampleList samples = noise({1, 4, 4, 4});
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    const Quantized quantized{unbalanced_cnn(seed, 1000), samples, litert_u8()};
    CHECK(quantized.warnings.empty());
    CHECK(is_all_integer(quantized));
    Interpreter balanced{unbalanced_cnn(seed, 1)};
    for (const std::vector<Array>& sample : samples) {
      CHECK(distance(quantized.run(sample), values_of<float>(balanced.run(sample)[0])) < 10 * quantized.step());
    }
  }
}

TEST_CASE("a per-layer pipeline equals the plain functions on any number of threads, and need not equalize") {
  using Stage = Quantize<U8, PerLayer>;
  Pipeline<target::LiteRt, Calibrate<>, Stage, Verify<U8>> deploy;
  deploy.stage<Stage>().accurate.reset();
  const SampleList samples = noise({1, 4, 4, 4});
  const Bytes expected = write_model(Quantized{unbalanced_cnn(1, 1000), samples, litert_u8()}.model, Format::tflite);
  for (const int threads : {1, 3, 16}) {
    Model model = unbalanced_cnn(1, 1000);
    deploy.stage<Calibrate<>>().threads = threads;
    CHECK(deploy.run(model, samples).empty());
    CHECK(write_model(model, Format::tflite) == expected);
  }
  Model model = unbalanced_cnn(1, 1000);
  deploy.stage<Stage>().equalize = false;
  CHECK(mentions(deploy.run(model, samples), "kept in float, because one scale"));
}

TEST_CASE("equalization leaves the clamp of Relu6 where it was") {
  // Channel 1 has the smaller weight and the larger reader, but it is clamped. Channel 2 is free to grow.
  GraphBuilder builder;
  const TensorId hidden = dense(builder, builder.input("x", f32, {1, 1}), 3, {32, 8, 0.01F}, Activation::relu6);
  const Model model = builder.finish_model({dense(builder, hidden, 1, {0.25F, 1, 200}, Activation::none, "y")});
  const Quantized quantized{model, ramp(), litert_u8()};
  CHECK(is_all_integer(quantized));
  for (const float x : {-1.0F, 0.125F, 0.5F, 1.0F}) {
    const float expected = std::clamp(32 * x, 0.0F, 6.0F) / 4 + std::clamp(8 * x, 0.0F, 6.0F) + std::max(2 * x, 0.0F);
    CHECK(distance(quantized.run({floats({1, 1}, {x})}), {expected}) < 0.15F);
  }
}

TEST_CASE("huge weights on a dead channel set no scale") {
  GraphBuilder builder;
  const TensorId x = builder.add(Relu{}, {builder.input("x", f32, {1, 1})});
  const TensorId hidden = builder.add(Relu{}, {dense(builder, x, 2, {1, -1e4F})});
  const Quantized quantized{builder.finish_model({dense(builder, hidden, 1, {2, 1e5F}, Activation::none, "y")}), ramp(),
                            litert_u8()};
  CHECK(is_all_integer(quantized));
  CHECK(distance(quantized.run({floats({1, 1}, {0.75F})}), {1.5F}) < 0.03F);
}

TEST_CASE("channels keep their size where anything but a layer sees them") {
  enum class Witness : std::uint8_t { output, sum, mean, tanh };
  for (const Witness witness : {Witness::output, Witness::sum, Witness::mean, Witness::tanh}) {
    CAPTURE(static_cast<int>(witness));
    GraphBuilder builder;
    const TensorId hidden = dense(builder, builder.input("x", f32, {1, 1}), 2, {1, 0.1F});
    TensorId seen = hidden;
    float expected = 0.1F;
    if (witness == Witness::sum) {
      seen = builder.add(Add{}, {hidden, builder.constant("half", floats({2}, {0.5F, 0.5F}))});
      expected = 0.6F;
    } else if (witness == Witness::mean) {
      seen = builder.add(Mean{}, {hidden, builder.constant("axis", Array::of<std::int32_t>({1}, {-1}))});
      expected = 0.55F;
    } else if (witness == Witness::tanh) {
      seen = dense(builder, builder.add(Tanh{}, {hidden}), 1, {0, 1}, Activation::none, "z");
      expected = std::tanh(0.1F);
    }
    const Model model = builder.finish_model({seen, dense(builder, hidden, 1, {0.1F, 1}, Activation::none, "y")});
    const Quantized quantized{model, ramp(), litert_u8()};
    CHECK(std::abs(quantized.run({floats({1, 1}, {1})}).back() - expected) < 0.02F);
  }
}

TEST_CASE("all layers that read a channel make up for its growth") {
  GraphBuilder builder;
  const TensorId hidden = dense(builder, builder.input("x", f32, {1, 1}), 2, {1, 0.001F});
  const Model model = builder.finish_model({dense(builder, hidden, 1, {1, 2000}, Activation::none, "y"),
                                            dense(builder, hidden, 1, {2, -1000}, Activation::none, "z")});
  const Quantized quantized{model, ramp(), litert_u8()};
  CHECK(is_all_integer(quantized));
  CHECK(distance(quantized.run({floats({1, 1}, {0.5F})}, 0), {1.5F}) < 0.05F);
  CHECK(distance(quantized.run({floats({1, 1}, {0.5F})}, 1), {0.5F}) < 0.05F);
}

TEST_CASE("a bias makes up for the mean error of the rounded weights") {
  // The scale of the weights is 1, so 100.25 loses 0.25. Its input averages 8, and has a scale of 1 too.
  GraphBuilder builder;
  const Model source = builder.finish_model({dense(builder, builder.input("x", f32, {1, 2}), 1, {255, 100.25F})});
  const SampleList samples{{floats({1, 2}, {0, 4})}, {floats({1, 2}, {255, 12})}};
  for (const bool correct : {true, false}) {
    Model model = source;
    quantize<U8>(model, calibrate(model, samples), {.correct_bias = correct});
    const Tensor& bias = model.main().tensor(nodes_of<FullyConnected>(model).at(0).inputs[2]);
    CHECK(bias.values<std::int32_t>() == std::vector<std::int32_t>{correct ? 2 : 0});
  }
}

TEST_CASE("a layer that one scale would ruin stays in float, or is named in an error") {
  GraphBuilder builder;
  const TensorId y = dense(builder, builder.input("x", f32, {1, 1}), 2, {1, 0.001F});
  Model alone;
  alone.graphs = {builder.graph()};
  alone.main().outputs = {y};
  CHECK_ERROR((Quantized{alone, ramp(), litert_u8()}), "'layer'): kept in float, because one scale");
  CHECK(Quantized{alone, ramp()}.warnings.empty());

  const Quantized quantized{builder.finish_model({y, builder.add(Relu{}, {y})}), ramp(), litert_u8(), Io::float32};
  CHECK(mentions(quantized.warnings, "'layer'): kept in float, because one scale"));
  CHECK(distance(quantized.run({floats({1, 1}, {1})}), {1, 0.001F}) < 1e-5F);
}

TEST_CASE("calibration measures each channel around a layer, over the finite samples") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {2, 2});
  const Model model = builder.finish_model({dense(builder, x, 1, {1, 1})});
  const SampleList samples{{floats({2, 2}, {1, -8, 2, 0})}, {filled({2, 2}, NAN)}, {floats({2, 2}, {3, 1, 6, 2})}};
  const Channels channels = calibrate(model, samples, {.threads = 2}).channels.at(0).at(x.index());
  REQUIRE(channels.each.size() == 2);
  CHECK(channels.rows == 4);
  CHECK(channels.each[0].range == Interval{1, 6});
  CHECK(channels.each[0].mean == 3);
  CHECK(channels.each[1].range == Interval{-8, 2});
  CHECK(channels.each[1].mean == -1.25F);
}

}  // namespace
}  // namespace qgraph::test
