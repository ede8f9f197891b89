#include <memory_resource>

#include "qgraph/ops/matrix.hpp"
#include "support/layers.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

struct S16x8NarrowBias : S16x8 {
  using Bias = std::int32_t;
};

template <class Op>
Op random_options(Random& random) {
  Op op{.activation = random.pick({Activation::none, Activation::relu, Activation::relu6, Activation::relu_n1_to_1})};
  if constexpr (requires { op.padding; }) {
    op.padding = random.pick({Padding::same, Padding::valid});
    op.stride_h = random.pick({1, 1, 2, 3});
    op.stride_w = random.pick({1, 1, 2, 3});
    op.dilation_h = random.pick({1, 1, 1, 2});
    op.dilation_w = random.pick({1, 1, 1, 2, 5});
  }
  return op;
}

LayerSpec random_spec(Random& random, const Shape& input, const Shape& filter) {
  return {.input = input,
          .filter = filter,
          .per_channel = random.pick({true, false}),
          .has_bias = random.between(0, 4) > 0,
          .constant_weights = random.between(0, 4) > 0,
          .zero_is_lowest = random.pick({true, false}),
          .gain = random.pick({1.F, 1.F, 1.F, 1.F, 1e-7F, 300.F, 1e9F})};
}

// Sizes below, at and above each vector width and tile.
int random_channels(Random& random) {
  return random.pick({1, 2, 3, 7, 8, 9, 16, 17, 31, 32, 33, 48, 63, 64, 65, 81, 130});
}

template <class Op>
Shape random_image(Random& random, const Op& op, int rows, int columns, int channels) {
  const bool valid = op.padding == Padding::valid;
  return {random.pick({1, 1, 2}), random.between(1, 5) + (valid ? (rows - 1) * op.dilation_h : 0),
          random.pick({1, 2, 5, 7, 12, 37}) + (valid ? (columns - 1) * op.dilation_w : 0), channels};
}

// It counts the bytes in use, and fails after so many allocations.
class LimitedMemory : public std::pmr::memory_resource {
 public:
  explicit LimitedMemory(int successes = 1000) : successes_{successes} {}

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (successes_-- <= 0) throw std::bad_alloc{};
    bytes_ += bytes;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* data, std::size_t bytes, std::size_t alignment) override {
    bytes_ -= bytes;
    std::pmr::new_delete_resource()->deallocate(data, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  int successes_;
  std::size_t bytes_ = 0;
};

}  // namespace

TEST_CASE_TEMPLATE("Conv2D is the same on every path", S, F32, U8, S8, S16, S16x8, S16x8NarrowBias) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const auto op = random_options<Conv2D>(random);
    const int groups = random.pick({1, 1, 1, 2, 3});
    const Shape filter{random_channels(random) * groups, random.pick({1, 1, 2, 3}), random.pick({1, 1, 3, 4}),
                       random.pick({1, 3, 4, 5, 8, 16, 18, 70})};
    const Shape input = random_image(random, op, filter[1], filter[2], filter[3] * groups);
    const Layer layer = random_layer<S>(random, op, random_spec(random, input, filter));
    check_paths_agree(layer.model, layer.inputs);
  }
}

TEST_CASE_TEMPLATE("DepthwiseConv2D is the same on every path", S, F32, U8, S8, S16, S16x8, S16x8NarrowBias) {
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const auto op = random_options<DepthwiseConv2D>(random);
    const int channels = random_channels(random);
    const Shape filter{1, random.pick({1, 2, 3, 3, 3, 4, 5, 9}), random.pick({1, 2, 3, 3, 3, 5}),
                       channels * random.pick({1, 1, 1, 1, 2, 3, 8})};
    const Shape input = random_image(random, op, filter[1], filter[2], channels);
    const Layer layer = random_layer<S>(random, op, random_spec(random, input, filter));
    check_paths_agree(layer.model, layer.inputs);
  }
}

TEST_CASE_TEMPLATE("FullyConnected is the same on every path", S, F32, U8, S8, S16, S16x8, S16x8NarrowBias) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Shape filter{random_channels(random), random.pick({1, 2, 63, 64, 65, 511, 1100})};
    const Shape input{random.pick({1, 2, 6, 13, 49, 145}), filter[1]};
    const Layer layer =
        random_layer<S>(random, random_options<FullyConnected>(random), random_spec(random, input, filter));
    check_paths_agree(layer.model, layer.inputs);
  }
}

TEST_CASE_TEMPLATE("layers large enough for threads are the same on every path", S, F32, U8, S8, S16) {
  Random random{1};
  for (const Layer& layer : {random_layer<S>(random, Conv2D{}, {{1, 30, 30, 8}, {40, 3, 3, 8}}),
                             random_layer<S>(random, Conv2D{.stride_h = 2}, {{3, 61, 33, 4}, {20, 3, 5, 4}}),
                             random_layer<S>(random, Conv2D{}, {{1, 7, 7, 200}, {330, 1, 1, 200}}),
                             random_layer<S>(random, DepthwiseConv2D{}, {{1, 9, 500, 40}, {1, 3, 3, 40}}),
                             random_layer<S>(random, DepthwiseConv2D{}, {{1, 7, 7, 1000}, {1, 3, 3, 1000}}),
                             random_layer<S>(random, DepthwiseConv2D{}, {{1, 24, 24, 3}, {1, 24, 24, 3}})}) {
    check_paths_agree(layer.model, layer.inputs);
  }
}

TEST_CASE_TEMPLATE("a 3x3 Conv2D is the same through Winograd's transforms", S, F32, U8, S8) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Conv2D op{.padding = random.pick({Padding::same, Padding::valid}),
                    .activation = random.pick({Activation::none, Activation::relu6})};
    const Shape input{random.pick({1, 2}), random.between(9, 14), random.pick({9, 10, 11, 12, 85}),
                      random.pick({16, 17, 40, 70, 122})};
    const Layer layer =
        random_layer<S>(random, op, random_spec(random, input, {random_channels(random), 3, 3, input[3]}));
    check_paths_agree(layer.model, layer.inputs);
  }
  Random random{0};
  const Layer typical = random_layer<S>(random, Conv2D{}, {{1, 12, 12, 32}, {32, 3, 3, 32}});
  const Kernels kernels = std::same_as<S, F32> ? Kernels::best : Kernels::avx2;
  if (is_available(kernels))
    CHECK(Interpreter{typical.model, {.kernels = kernels}}.profile().at(0).kernel.starts_with("winograd"));
}

TEST_CASE_TEMPLATE("a 3x3 Conv2D stays exact where its sums or their transforms are largest", T, std::uint8_t,
                   std::int8_t) {
  constexpr T low = std::numeric_limits<T>::min();
  constexpr T high = std::numeric_limits<T>::max();
  // The signs in the rows of the input transform that add up to most, after all low and all high.
  const std::vector<std::vector<T>> patterns{
      {low}, {high}, {high, high, low, low}, {high, low, low, high}, {low, high}};
  for (const int channels : {56, 58, 226, 228, 700}) {
    for (unsigned seed = 0; seed < 2 * patterns.size(); ++seed) {
      CAPTURE(channels);
      CAPTURE(seed);
      const std::vector<T>& pattern = patterns[seed / 2];
      std::vector<T> inputs;
      for (std::size_t pixel = 0; pixel < 64; ++pixel) {
        const T across = pattern[pixel % 8 % pattern.size()];
        const bool same = seed < 4 || pattern[pixel / 8 % pattern.size()] == high;
        inputs.insert(inputs.end(), static_cast<std::size_t>(channels), same ? across : T(low + high - across));
      }
      const Shape filter{8, 3, 3, channels};
      const std::vector<T> weights(static_cast<std::size_t>(filter.elements()), seed % 2 == 0 ? low : high);
      const int weight_zero = std::signed_integral<T> ? 0 : (seed % 2 == 0 ? high : low);
      const Array input = Array::of<T>({1, 8, 8, channels}, inputs);
      GraphBuilder builder;
      const TensorId output =
          builder.add(Conv2D{},
                      {builder.input("input", input.type, input.shape, affine(1, 3)),
                       builder.constant("filter", Array::of<T>(filter, weights), affine(1, weight_zero))},
                      {.quantization = affine(5000.F * static_cast<float>(channels), low + 128)});
      check_paths_agree(builder.finish_model({output}), std::vector{input});
    }
  }
}

TEST_CASE_TEMPLATE("depthwise filters that are long, wide or dilated are the same on every path", S, F32, U8, S8, S16) {
  Random random{3};
  const auto check = [&](const DepthwiseConv2D& op, const Shape& input, int rows, int columns) {
    CAPTURE(input);
    const Layer layer = random_layer<S>(random, op, {input, {1, rows, columns, input[3]}});
    check_paths_agree(layer.model, layer.inputs);
  };
  check({}, {2, 1, 450, 20}, 1, 17);
  check({.stride_w = 2, .dilation_w = 3}, {1, 1, 301, 70}, 1, 6);
  check({}, {1, 450, 1, 20}, 9, 1);
  check({}, {1, 7, 300, 9}, 5, 5);
  check({.stride_h = 2, .stride_w = 2}, {2, 45, 44, 24}, 5, 5);
  check({.stride_h = 3}, {1, 40, 30, 8}, 7, 2);
  check({.dilation_h = 11, .dilation_w = 11}, {1, 50, 20, 17}, 5, 5);
  check({.dilation_h = std::numeric_limits<int>::max()}, {1, 6, 6, 8}, 1, 2);
}

TEST_CASE_TEMPLATE("a Conv2D with few channels is the same when it makes several pixels at once", S, F32, U8, S8,
                   S16x8) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Conv2D op{.stride_h = random.pick({1, 2}), .stride_w = random.pick({1, 2})};
    const Shape filter{random.pick({1, 2, 3, 4, 8}), random.pick({1, 3}), random.pick({1, 2, 3}),
                       random.pick({1, 3, 8})};
    const Shape input{random.pick({1, 2}), random.between(1, 5), random.pick({4, 15, 16, 32}), filter[3]};
    const Layer layer = random_layer<S>(random, op, random_spec(random, input, filter));
    check_paths_agree(layer.model, layer.inputs);
  }
}

TEST_CASE("a float layer is the same when it skips the inputs that are 0") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const int side = random.pick({1, 1, 2});
    const Shape filter{random.pick({128, 129, 200, 256}), side, side, random.pick({32, 63, 64, 65, 150})};
    const Shape input{1, random.pick({1, 3, 13}), random.pick({1, 12}), filter[3]};
    Layer layer =
        random_layer<F32>(random, Conv2D{.activation = Activation::relu6}, random_spec(random, input, filter));
    const float least = random.pick({0.F, 0.F, 0.9F, 2.F});
    std::vector<float> values;
    for (const float value : layer.inputs[0].view<float>()) values.push_back(value < least ? 0 : value);
    layer.inputs[0] = Array::of<float>(input, values);
    check_paths_agree(layer.model, layer.inputs);
    CHECK(Interpreter{layer.model}.run(layer.inputs) == Interpreter{layer.model, {.threads = 3}}.run(layer.inputs));
  }
}

TEST_CASE_TEMPLATE("layers with the same weights keep one packed copy, and their own biases and scales", S, F32, U8, S8,
                   S16x8) {
  Random random{4};
  const Array input = random.array<typename S::Activation>({1, 200});
  const Array filter = random.array<typename S::Weight>({150, 200});
  const auto parameters = [](float scale, int zero) {
    return std::same_as<S, F32> ? Quantization{} : affine(scale, S::symmetric_weights ? 0 : zero);
  };
  const auto model_of = [&](int layers) {
    GraphBuilder builder;
    const TensorId shared = builder.input("input", input.type, input.shape, parameters(0.02F, 90));
    std::vector<TensorId> outputs;
    for (int at = 0; at < layers; ++at) {
      const int zero = at == 11 ? 100 : 128;  // The same bytes then stand for other values.
      outputs.push_back(builder.add(FullyConnected{},
                                    {shared, builder.constant(text("filter", at), filter, parameters(5e-4F, zero)),
                                     builder.constant(text("bias", at), random.array<typename S::Bias>({150}))},
                                    {.quantization = parameters(random.real(0.02F, 0.04F), 120)}));
    }
    return builder.finish_model(outputs);
  };
  const auto bytes_held = [](const Model& model) {
    LimitedMemory memory;
    const Interpreter interpreter{model, {.scratch_memory = &memory}};
    return memory.bytes();
  };
  check_paths_agree(model_of(12), std::vector{input});
  CHECK(bytes_held(model_of(12)) < 6 * bytes_held(model_of(1)));
}

TEST_CASE("a filter that meets mostly padding takes no memory for it") {
  Random random{5};
  for (const Layer& layer :
       {random_layer<F32>(random, DepthwiseConv2D{.dilation_w = 4095}, {{1, 4, 4, 16}, {1, 2, 90, 16}}),
        random_layer<S8>(random, DepthwiseConv2D{.dilation_w = 900}, {{1, 8, 8, 32}, {1, 31, 31, 32}}),
        random_layer<F32>(random, Conv3D{.strides = {1, 64, 64}}, {{1, 1, 64, 64, 1}, {2000, 1, 1, 1, 1}}),
        random_layer<F32>(random, Conv3D{.strides = {1, 8, 8}}, {{1, 64, 32, 32, 1}, {64, 1, 1, 1, 1}})}) {
    LimitedMemory memory;
    Interpreter interpreter{layer.model, {.scratch_memory = &memory}};
    CHECK(memory.bytes() < 1 << 20);
    CHECK(agree(Interpreter{layer.model, {.kernels = Kernels::reference}}.run(layer.inputs)[0],
                interpreter.run(layer.inputs)[0]));
  }
}

TEST_CASE("without memory for im2col, the reference path gives the result") {
  Random random{2};
  const Layer layer = random_layer<U8>(random, Conv2D{}, {{1, 9, 9, 5}, {7, 3, 3, 5}});
  Interpreter fast{layer.model};
  const std::vector<Array> expected = fast.run(layer.inputs);
  CHECK(fast.profile().at(0).kernel.starts_with("im2col"));
  // The first allocation is for the packed weights, the second for the scratch.
  for (const int successes : {0, 1}) {
    LimitedMemory memory{successes};
    Interpreter starved{layer.model, {.scratch_memory = &memory}};
    CHECK(starved.run(layer.inputs) == expected);
    CHECK(starved.profile().at(0).kernel == "reference");
  }
}
