#include "quant/support.hpp"

namespace qgraph::test {

std::vector<Setting> all_settings() {
  std::vector<Setting> settings;
  Targets::for_each([&]<Target T>() {
    for (const SchemeInfo& scheme : target_info<T>().schemes) {
      if (scheme.per_layer) settings.push_back({target_info<T>(), scheme.name, Granularity::layer});
      if (scheme.per_channel) settings.push_back({target_info<T>(), scheme.name, Granularity::channel});
    }
  });
  return settings;
}

Setting litert_s8() { return {target_info<target::LiteRt>(), S8::name, Granularity::channel}; }

Quantized::Quantized(Model source, const SampleList& samples, const Setting& setting, Io io)
    : model{std::move(source)}, target{setting.target.rules} {
  const Ranges ranges = calibrate(model, samples);
  const SchemeInfo& scheme = setting.target.scheme(setting.scheme);
  warnings = quantize(model, ranges, setting.target, scheme, {setting.granularity, io}, builtin_kernels());
  warnings.insert(warnings.end(), ranges.warnings.begin(), ranges.warnings.end());
  require_none(verify(model, setting.target, &scheme, builtin_kernels()), target);
}

Quantized::Quantized(Model source, const SampleList& samples, const Setting& setting, RecipeOptions options)
    : model{std::move(source)}, target{setting.target.rules} {
  options.granularity = setting.granularity;
  const QuantizeReport report = quantize_by_recipe(model, samples, setting.target,
                                                   setting.target.scheme(setting.scheme), options, builtin_kernels());
  warnings = report.warnings;
  summary = report.summary();
  require_none(verify(model, setting.target, nullptr, builtin_kernels()), target);
}

std::vector<float> Quantized::run(std::vector<Array> inputs, std::size_t output) const {
  using Stored = TypeList<std::uint8_t, std::int8_t, std::int16_t>;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const Tensor& input = tensor(model.main().inputs[at]);
    if (input.type == inputs[at].type) continue;
    inputs[at] = dispatch(Stored{}, input.type, [&]<class T>() {
      std::vector<T> stored;
      for (const float real : inputs[at].view<float>())
        stored.push_back(input.quantization.channel(0).quantize<T>(real));
      return Array::of(inputs[at].shape, stored);
    });
  }
  const Array result = Interpreter{model, {.target = target}}.run(inputs).at(output);
  if (result.type == f32) return values_of<float>(result);
  const Affine parameters = tensor(model.main().outputs[output]).quantization.channel(0);
  return dispatch(Stored{}, result.type, [&]<class T>() {
    std::vector<float> real;
    for (const T stored : result.view<T>()) real.push_back(parameters.dequantize(stored));
    return real;
  });
}

Model small_cnn(unsigned seed) {
  Random random{seed};
  GraphBuilder builder;
  const auto learned = [&](const char* name, const Shape& shape) {
    std::vector<float> values = values_of<float>(random.array<float>(shape));
    for (float& value : values) value /= 3;
    return builder.constant(name, floats(shape, values));
  };
  Conv2D convolution;
  convolution.activation = Activation::relu6;
  AveragePool2D pool;
  pool.filter_height = pool.filter_width = pool.stride_h = pool.stride_w = 2;
  const TensorId x = builder.input("x", f32, {1, 6, 6, 3});
  const TensorId conv =
      builder.add(convolution, {x, learned("filter", {4, 3, 3, 3}), learned("bias", {4})}, {.name = "conv"});
  const TensorId depthwise =
      builder.add(DepthwiseConv2D{}, {conv, learned("taps", {1, 3, 3, 4})}, {.name = "depthwise"});
  const TensorId sum = builder.add(Add{}, {conv, depthwise}, {.name = "sum"});
  const TensorId pooled = builder.add(pool, {sum}, {.name = "pooled"});
  const TensorId logits = builder.add(FullyConnected{}, {pooled, learned("weights", {5, 36})}, {.name = "logits"});
  return builder.finish_model({builder.add(Softmax{}, {logits}, {.name = "y"})});
}

TEST_CASE("each target lists the schemes that it runs, per layer and (starred) per channel") {
  std::string listed;
  for (const Setting& setting : all_settings()) {
    listed +=
        text(setting.target.rules.name, "/", setting.scheme, setting.granularity == Granularity::layer ? " " : "* ");
  }
  CHECK(listed ==
        "litert/s8 litert/s8* litert/s16x8 litert/s16x8* litert/u8 micro/s8 micro/s8* micro/s16x8 micro/s16x8* "
        "one/u8 one/u8* one/s16* ");
}

}  // namespace qgraph::test
