#include <cmath>

#include "qgraph/io/model_file.hpp"
#include "qgraph/quant/accurate/cholesky.hpp"
#include "qgraph/quant/accurate/clipping.hpp"
#include "qgraph/quant/accurate/products.hpp"
#include "quant/support.hpp"

// The accurate recipe. The float model is the judge, on samples that the quantizer never gets.
namespace qgraph::test {
namespace {

namespace accurate = detail::accurate;

const Shape image{1, 8, 8, 4};

// Like photos, they differ in colour and contrast, and neighbouring values are alike.
SampleList scenes(unsigned seed, std::size_t count, const Shape& shape = image) {
  Random random{seed};
  SampleList samples;
  while (samples.size() < count) {
    const std::vector<float> colour = values_of<float>(random.array<float>({4}));
    const float slope = random.real(-1, 1);
    std::vector<float> values = values_of<float>(random.array<float>(shape));
    for (std::size_t at = 0; at < values.size(); ++at) {
      const float position = static_cast<float>(at) / static_cast<float>(values.size());
      values[at] = std::clamp(0.1F * values[at] + 0.6F * colour[at % 4] + slope * (position - 0.5F), -1.0F, 1.0F);
    }
    samples.push_back({floats(shape, values)});
  }
  return samples;
}

class Net {
 public:
  GraphBuilder builder;
  TensorId x = builder.input("x", f32, image);

  // Between layers, three channels in four are a tenth as large as the rest, and are read with larger weights.
  TensorId learned(const Shape& shape, float size = 0.3F, bool reads_weak = false, bool writes_weak = false) {
    std::vector<float> values = values_of<float>(random_.array<float>(shape));
    for (std::int64_t at = 0; float& value : values) {
      value *=
          size * (reads_weak && at % 4 != 0 ? 10.0F : 1) * (writes_weak && at / shape.elements(1) % 4 != 0 ? 0.1F : 1);
      ++at;
    }
    return builder.constant(text("learned", builder.graph().tensor_id_limit()), floats(shape, values));
  }

  TensorId integers(const Shape& shape, std::vector<std::int32_t> values) {
    return builder.constant(text("integers", builder.graph().tensor_id_limit()), Array::of(shape, std::move(values)));
  }

  TensorId conv(TensorId input, int outputs, bool writes_weak = false, Conv2D op = {}, int groups = 1) {
    const int inputs = builder.graph().tensor(input).shape[3] / groups;
    return builder.add(
        op, {input, learned({outputs, 3, 3, inputs}, 0.3F, input != x, writes_weak), learned({outputs}, 0.02F)});
  }

  TensorId relu_conv(TensorId input, int outputs) {
    Conv2D op;
    op.activation = Activation::relu6;
    return conv(input, outputs, true, op);
  }

  Model finish(TensorId output) { return builder.finish_model({output}); }

 private:
  Random random_{3};
};

Model strides_and_groups() {
  Net net;
  Conv2D strided;
  strided.stride_h = 2;
  Conv2D dilated;
  dilated.dilation_w = 2;
  dilated.padding = Padding::valid;
  DepthwiseConv2D doubling;
  doubling.depth_multiplier = 2;
  const TensorId doubled =
      net.builder.add(doubling, {net.conv(net.x, 8, true, strided, 2), net.learned({1, 3, 2, 16})});
  return net.finish(net.conv(doubled, 4, false, dilated));
}

Model branches() {
  Net net;
  Concatenation side_by_side;
  side_by_side.axis = 3;
  const TensorId stem = net.relu_conv(net.x, 8);
  const TensorId padded =
      net.builder.add(Pad{}, {net.relu_conv(stem, 4), net.integers({4, 2}, {0, 0, 0, 0, 0, 0, 4, 0})});
  const TensorId sum = net.builder.add(Add{}, {stem, padded});
  const TensorId gated = net.builder.add(Mul{}, {net.builder.add(Logistic{}, {net.conv(sum, 8)}), sum});
  return net.finish(net.conv(net.builder.add(side_by_side, {net.relu_conv(net.x, 4), gated}), 4));
}

Model upsampling() {
  Net net;
  TransposeConv up;
  up.stride_h = up.stride_w = 2;
  return net.finish(net.builder.add(
      up, {net.integers({4}, {1, 16, 16, 4}), net.learned({4, 3, 3, 8}, 0.3F, true), net.relu_conv(net.x, 8)}));
}

// Its dense layer has several blocks of inputs.
Model flattening() {
  Net net;
  const TensorId flat = net.builder.add(Reshape{}, {net.relu_conv(net.x, 8), net.integers({2}, {1, 512})});
  return net.finish(net.builder.add(FullyConnected{}, {flat, net.learned({16, 512}, 0.3F, true)}));
}

Model float_island() {
  Net net;
  return net.finish(net.conv(net.relu_conv(net.builder.add(Sin{}, {net.conv(net.x, 8)}), 8), 4));
}

Model global_pool() {
  Net net;
  AveragePool2D pool;
  pool.padding = Padding::valid;
  pool.filter_height = pool.filter_width = 8;
  const TensorId scaled = net.builder.add(Mul{}, {net.relu_conv(net.x, 8), net.learned({8}, 1)});
  const TensorId pooled = net.builder.add(pool, {net.builder.add(Add{}, {scaled, net.learned({8}, 0.02F)})});
  return net.finish(net.builder.add(FullyConnected{}, {pooled, net.learned({16, 8}, 0.3F, true)}));
}

Model huge_logits() {
  Net net;
  return net.finish(net.builder.add(
      Logistic{}, {net.builder.add(Conv2D{}, {net.relu_conv(net.x, 8), net.learned({4, 1, 1, 8}, 200)})}));
}

// As a policy with a forbidden action has them.
Model masked_logits() {
  Net net;
  const TensorId logits = net.conv(net.relu_conv(net.x, 8), 4);
  const TensorId mask = net.builder.constant("mask", floats({4}, {0, 0, -INFINITY, 0}));
  return net.finish(net.builder.add(Softmax{}, {net.builder.add(Add{}, {logits, mask})}));
}

// The layers are in the branches of an If.
Model called_layers() {
  Net main;
  If choice;
  choice.then_graph = choice.else_graph = 1;
  const TensorId always = main.builder.constant("always", Array::of<bool>({1}, {true}));
  Model model = main.finish(main.builder.add(choice, {always, main.x}, {.shape = {1, 8, 8, 8}}));
  Net branch;
  model.graphs.push_back(branch.builder.finish({branch.conv(branch.x, 8)}));
  return model;
}

struct Trial {
  Model model;
  QuantizeReport report;
  double sqnr = 0;

  Trial(const Model& source, const SampleList& samples, bool fits, const Setting& setting = litert_s8(),
        int threads = 1, QuantizeOptions options = {}, const AccurateOptions& methods = {})
      : model{source} {
    options.io = Io::float32;
    options.granularity = setting.granularity;
    report = quantize_accurately(model, calibrate(source, samples, {.threads = threads}), fits ? samples : SampleList{},
                                 setting.target, setting.target.scheme(setting.scheme), options, methods, threads,
                                 builtin_kernels());
    CHECK(verify(model, setting.target, nullptr, builtin_kernels()).empty());
    Interpreter exact{source};
    Interpreter rounded{model, {.target = setting.target.rules}};
    double signal = 0;
    double noise = 0;
    for (const std::vector<Array>& sample : scenes(99, 24)) {
      const std::vector<float> actual = values_of<float>(rounded.run(sample)[0]);
      for (std::size_t at = 0; const float expected : values_of<float>(exact.run(sample)[0])) {
        signal += expected * expected;
        noise += std::pow(expected - actual[at++], 2);
      }
    }
    sqnr = 10 * std::log10(signal / noise);
  }
};

double gain(const Model& model, const SampleList& samples, const Setting& setting = litert_s8()) {
  return Trial{model, samples, true, setting}.sqnr - Trial{model, samples, false, setting}.sqnr;
}

Setting litert_s16x8() { return {litert_s8().target, S16x8::name, Granularity::channel}; }

TEST_CASE("the accurate recipe gains on the activations of every kind of graph") {
  const SampleList samples = scenes(1, 96);
  for (int number = 0; const auto make : {strides_and_groups, branches, upsampling, flattening, global_pool,
                                          huge_logits, masked_logits}) {
    CAPTURE(number);
    CHECK(gain(make(), samples) > 3);
    ++number;
  }
}

TEST_CASE("it gains on the weights of every kind of layer, whose error 16-bit activations lay bare") {
  const SampleList samples = scenes(1, 96);
  for (int number = 0; const auto make : {strides_and_groups, upsampling, flattening, float_island, called_layers}) {
    CAPTURE(number);
    const Trial fitted{make(), samples, true, litert_s16x8(), 1, {}, {.choose_ranges = false}};
    CHECK(fitted.report.held_out.sqnr > fitted.report.held_out.unfitted_sqnr + 3);
    ++number;
  }
}

TEST_CASE("it gains in every scheme with 8-bit weights, on every target") {
  const SampleList samples = scenes(2, 64);
  for (const Setting& setting : all_settings()) {
    CAPTURE(to_string(setting));
    CHECK(gain(branches(), samples, setting) >= (setting.scheme == S16::name ? 0 : 0.5));
  }
}

TEST_CASE("few, equal, alike or broken samples make it no worse than rounding") {
  SampleList broken = scenes(3, 32);
  broken[5] = {filled(image, NAN)};
  broken[6] = {filled(image, INFINITY)};
  const std::vector<SampleList> sets{scenes(3, 1),
                                     scenes(3, 2),
                                     scenes(3, 3),
                                     scenes(3, 5),
                                     SampleList(20, scenes(3, 1)[0]),
                                     noise(image, 32),
                                     {{filled(image, 0)}, {filled(image, 1)}},
                                     broken};
  for (int number = 0; const SampleList& samples : sets) {
    CAPTURE(number);
    CHECK(gain(branches(), samples) > -0.25);
    ++number;
  }
}

TEST_CASE("its file does not depend on the threads, and its report on held-out samples is right") {
  const SampleList samples = scenes(4, 400);
  const Trial one{branches(), samples, true};
  const Trial three{branches(), samples, true, litert_s8(), 3};
  CHECK(write_model(one.model, Format::tflite) == write_model(three.model, Format::tflite));
  CHECK(one.report.held_out.samples == 32);
  CHECK(std::abs(one.report.held_out.sqnr - one.sqnr) < 2);
  CHECK(to_string(HeldOut{12, 21.44, 11}) == "21.4 dB on 12 held-out samples (11 dB without fitting)");
}

TEST_CASE("it heeds the options: schemes of layers, and methods that are off") {
  const SampleList samples = scenes(5, 48);
  const Trial rewritten{global_pool(), samples, true};
  CHECK(nodes_of<Mean>(rewritten.model).size() == 1);
  CHECK(nodes_of<DepthwiseConv2D>(rewritten.model).size() == 1);
  const Trial kept{global_pool(), samples, true, litert_s8(), 1, {}, {.rewrite_nodes = false}};
  CHECK(nodes_of<AveragePool2D>(kept.model).size() == 1);

  const Trial mixed{
      global_pool(), samples, true,
      litert_s8(),   1,       {.layers = {{.operators = {"AveragePool2D", "FullyConnected"}, .scheme = "s16x8"}}}};
  CHECK(mixed.report.held_out.sqnr > mixed.report.held_out.unfitted_sqnr);
  CHECK(mixed.model.main().tensor(nodes_of<AveragePool2D>(mixed.model).at(0).outputs[0]).type == ElementType::int16);
}

TEST_CASE("no channel grows into a Relu6, though it shares its scale with a larger tensor") {
  Net net;
  Concatenation side_by_side;
  side_by_side.axis = 3;
  const TensorId large = net.builder.add(Conv2D{}, {net.x, net.learned({4, 1, 1, 4}, 20)});
  const TensorId joined = net.builder.add(side_by_side, {net.relu_conv(net.x, 4), large});
  std::vector<float> weights(8, 0.01F);
  weights[0] = weights[1] = 1;
  const Model model =
      net.finish(net.builder.add(Conv2D{}, {joined, net.builder.constant("w", floats({1, 1, 1, 8}, weights))}));
  CHECK(gain(model, scenes(8, 64)) > 6);
}

TEST_CASE("samples may differ along open dimensions") {
  Model model = branches();
  for (const TensorId id : model.main().tensors()) {
    Tensor& tensor = model.main().tensor(id);
    if (!tensor.is_constant()) tensor.signature = Shape{1, -1, -1, tensor.shape[3]};
  }
  SampleList samples = scenes(6, 32, {1, 5, 11, 4});
  for (const std::vector<Array>& sample : scenes(7, 32, {1, 9, 3, 4})) samples.push_back(sample);
  CHECK(gain(model, samples) > 3);
}

TEST_CASE("products and solutions agree with their definitions, with and without the GEMM") {
  Random random{8};
  for (const std::size_t size : {3U, 41U, 150U}) {
    accurate::Matrix x{size, 2 * size + 1};
    for (std::size_t at = 0; at < x.rows() * x.columns(); ++at) x[0][at] = random.real(-1, 1);
    const accurate::Products products{builtin_kernels()};
    const accurate::Matrix moments = products.dots(x.view(), x.view());
    double expected = 0;
    for (std::size_t at = 0; at < x.columns(); ++at) expected += x[size - 1][at] * x[1][at];
    CHECK(moments[size - 1][1] == doctest::Approx(expected).epsilon(1e-4));
    accurate::Matrix solution = products.product(moments.view(), x.view());
    accurate::Cholesky{moments}.solve(solution);
    CHECK(distance({solution[0], solution[size]}, {x[0], x[size]}) < 1e-3F);
  }
}

TEST_CASE("a range balances clipping and rounding") {
  // (10 - t)² + t² is least at 5, where the value 4 is not clipped.
  accurate::Clipping clipping;
  clipping.add(10, 1);
  clipping.add(4, 100);
  CHECK(clipping.best_range(100, 10, false) == Interval{0, 5});
  CHECK(clipping.best_range(25, 10, true) == Interval{-5, 5});
  CHECK(clipping.best_range(0, 10, false) == Interval{0, 10});
}

}  // namespace
}  // namespace qgraph::test
