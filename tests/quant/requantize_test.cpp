#include "qgraph/quant/requantize.hpp"

#include "quant/support.hpp"

namespace qgraph::test {
namespace {

constexpr ElementType s8 = ElementType::int8;

Array flipped(const Array& array) {
  std::vector<std::uint8_t> values = array.bytes.to_vector<std::uint8_t>();
  for (std::uint8_t& value : values) value = static_cast<std::uint8_t>(value + 128);
  return {array.type == s8 ? ElementType::uint8 : s8, array.shape, Bytes::own(std::move(values))};
}

std::vector<Tensor> tensors_of(const Model& model) {
  std::vector<Tensor> tensors;
  for (const TensorId id : model.main().tensors()) tensors.push_back(model.main().tensor(id));
  return tensors;
}

TEST_CASE("requantize moves values and zero points by 128, -128 too, and a shared bias stays") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", s8, {1, 2, 2, 1}, affine(0.5F, -128));
  const TensorId filter = builder.constant("w", Array::of<std::int8_t>({1, 2, 2, 1}, {-128, 127, 0, 5}), affine(0.25F));
  const TensorId bias = builder.constant("b", Array::of<std::int32_t>({1}, {-300}), affine(0.125F));
  const TensorId size = builder.constant("size", Array::of<std::int32_t>({4}, {1, 2, 2, 1}));
  const Tensor output{.type = s8, .quantization = affine(32, 3)};
  const Model original = builder.finish_model({builder.add(Conv2D{}, {x, filter, bias}, output),
                                               builder.add(TransposeConv{}, {size, filter, x, bias}, output)});
  Model model = original;
  CHECK(requantize<U8, target::One>(model).empty());
  CHECK(model.main().tensor(x).quantization == affine(0.5F, 0));
  CHECK(model.main().tensor(filter).quantization == affine(0.25F, 128));
  CHECK(model.main().tensor(filter).values<std::uint8_t>() == std::vector<std::uint8_t>{0, 255, 128, 133});
  CHECK(model.main().tensor(bias) == original.main().tensor(bias));
  const Array input = Array::of<std::int8_t>({1, 2, 2, 1}, {-128, 127, -20, 64});
  const std::vector<Array> expected = Interpreter{original}.run(std::vector{input});
  CHECK(Interpreter{model}.run(std::vector{flipped(input)}) == std::vector{flipped(expected[0]), flipped(expected[1])});
  requantize<S8>(model);
  CHECK(tensors_of(model) == tensors_of(original));
}

TEST_CASE("requantize gives Softmax the target's scale, and says when a target cannot run the result") {
  const Model original = Quantized{small_cnn(1), noise({6, 6, 3})}.model;
  Model model = original;
  CHECK_ERROR(requantize<U8>(model), "could not run the model as uint8, for which it takes only one weight scale");
  CHECK_ERROR(requantize<S8>(model), "computes nothing in quantized uint8");
  CHECK(tensors_of(model) == tensors_of(original));
  CHECK(mentions(requantize<U8, target::One>(model), "scale is now 1/255"));
  CHECK(mentions(requantize<S8>(model), "scale is now 1/256"));
  CHECK(tensors_of(model) == tensors_of(original));

  model = Quantized{small_cnn(1), noise({6, 6, 3}), {find_target("litert"), "u8", Granularity::layer}}.model;
  CHECK_ERROR(requantize<S8>(model), "only symmetric weights");
}

TEST_CASE("requantize gives a layer its own bias of zeros where a shared one has the wrong scale") {
  for (const int value : {0, 1}) {
    GraphBuilder builder;
    const TensorId x = builder.input("x", s8, {1, 1, 1, 1}, affine(0.5F));
    const TensorId filter = builder.constant("w", Array::of<std::int8_t>({1, 1, 1, 1}, {3}), affine(0.25F));
    const TensorId bias = builder.constant("b", Array::of<std::int32_t>({1}, {value}), affine(0.125F));
    const Tensor output{.type = s8, .quantization = affine(2)};
    const TensorId y = builder.add(Conv2D{}, {builder.add(Conv2D{}, {x, filter, bias}, output), filter, bias}, output);
    Model model = builder.finish_model({y});
    if (value != 0) {
      CHECK_ERROR((requantize<U8, target::One>(model)), "the input's scale times the weights'");
      continue;
    }
    requantize<U8, target::One>(model);
    CHECK(model.main().tensor(nodes_of<Conv2D>(model)[1].inputs[2]).quantization == affine(0.5F));
    CHECK(model.main().tensor(bias).quantization == affine(0.125F));
  }
}

TEST_CASE("requantize leaves the weights of a float layer, and refuses a Cast") {
  GraphBuilder builder;
  const TensorId weights = builder.constant("w", Array::of<std::int8_t>({1, 2}, {-7, 9}), affine(0.25F));
  const TensorId bias = builder.constant("b", Array::of<std::int32_t>({1}, {0}), affine(0.125F));
  const TensorId x = builder.input("x", s8, {1, 2}, affine(0.5F));
  const TensorId hybrid = builder.add(FullyConnected{}, {builder.input("real", f32, {1, 2}), weights});
  Model model = builder.finish_model(
      {hybrid, builder.add(FullyConnected{}, {x, weights, bias}, {.type = s8, .quantization = affine(1)})});
  requantize<U8>(model);
  const Graph& graph = model.main();
  CHECK(graph.tensor(weights).values<std::uint8_t>() == std::vector<std::uint8_t>{121, 137});
  CHECK(graph.tensor(graph.node(graph.producer(hybrid)).inputs[1]).values<std::int8_t>() ==
        std::vector<std::int8_t>{-7, 9});

  model = builder.finish_model({builder.add(Cast{}, {builder.input("x", s8, {2}, affine(1))}, {.type = f32})});
  CHECK_ERROR(requantize<U8>(model), "ignores zero points");
}

}  // namespace
}  // namespace qgraph::test
