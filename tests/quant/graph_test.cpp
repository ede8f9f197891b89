#include <limits>

#include "qgraph/io/model_file.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "quant/support.hpp"

// Scales that operators share, nodes that stay in float, and the interface.
namespace qgraph::test {
namespace {

template <class Pool>
Pool pool_of(int size) {
  Pool pool;
  pool.padding = Padding::valid;
  pool.filter_height = pool.filter_width = size;
  return pool;
}

Concatenation along(int axis) {
  Concatenation op;
  op.axis = axis;
  return op;
}

Setting on(const char* target, const char* scheme) { return {find_target(target), scheme, Granularity::channel}; }

TEST_CASE("the inputs of a Concatenation get its parameters, through a Quantize only where another node reads them") {
  GraphBuilder builder;
  const TensorId narrow = builder.input("narrow", f32, {1, 2});
  const TensorId wide = builder.input("wide", f32, {1, 2});
  const TensorId sum = builder.add(Add{}, {narrow, narrow});
  const std::vector<Array> sample{floats({1, 2}, {0, 1}), floats({1, 2}, {-6, 6})};
  const TensorId joined = builder.add(along(1), {narrow, wide, builder.add(Mul{}, {narrow, narrow})});
  Quantized quantized{builder.finish_model({joined, sum}), {sample}};

  const std::vector<TensorId> inputs = nodes_of<Concatenation>(quantized.model).at(0).inputs;
  for (const TensorId input : inputs)
    CHECK(quantized.tensor(input).quantization == quantized.tensor(joined).quantization);
  CHECK(nodes_of<QuantizeOp>(quantized.model).size() == 1);
  CHECK(quantized.tensor(narrow).quantization.scales[0] == doctest::Approx(1.0 / 255));
  CHECK(distance(quantized.run(sample), {0, 1, -6, 6, 0, 1}) <= quantized.step());

  quantized.model.main().set_input({quantized.model.main().producer(joined), 0}, narrow);
  CHECK(to_string(verify(quantized.model).at(0)).find("must share") != std::string::npos);
}

TEST_CASE("a fixed scale survives a Concatenation with a wider range") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 2});
  const std::vector<Array> sample{floats({1, 2}, {0, 4})};
  const Quantized quantized{builder.finish_model({builder.add(along(1), {x, builder.add(Logistic{}, {x})})}), {sample}};
  CHECK(distance(quantized.run(sample), {0, 4, 0.5F, 0.982F}) <= quantized.step());
}

TEST_CASE("a bound that no value reaches leaves the others their steps") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 3});
  const TensorId raised = builder.add(Maximum{}, {x, builder.constant("low", floats({3}, {-100, -100, 2}))});
  const Model model =
      builder.finish_model({builder.add(Minimum{}, {raised, builder.constant("high", filled({}, 1000))})});
  const std::vector<Array> sample{floats({1, 3}, {-1, 0.3F, 1})};
  for (const Setting& setting : all_settings()) {
    CAPTURE(to_string(setting));
    if (setting.scheme == S16::name) continue;  // ONE has neither operator for int16.
    CHECK(distance(Quantized{model, {sample}, setting}.run(sample), {-1, 0.3F, 2}) < 0.02F);
  }
}

TEST_CASE("an epsilon that guards a division, root or logarithm is not rounded away") {
  const auto guarded = [](const auto& finish) {
    GraphBuilder builder;
    const TensorId x = builder.input("x", f32, {1, 3});
    const TensorId y =
        builder.add(FullyConnected{}, {x, builder.constant("w", floats({3, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1}))});
    const TensorId energy = builder.add(Add{}, {builder.add(Mul{}, {y, y}), builder.constant("e", filled({}, 1e-6F))});
    return builder.finish_model({finish(builder, y, energy)});
  };
  const std::vector<Array> sample{floats({1, 3}, {0, 0.02F, 1.02F})};
  const SampleList samples{{floats({1, 3}, {1e-4F, 0.02F, 1.02F})}};
  const auto run = [&](const Model& model, RecipeOptions options = {}) {
    options.io = Io::float32;
    return Quantized{model, samples, litert_s8(), options}.run(sample);
  };
  const Model sign = guarded([](GraphBuilder& builder, TensorId y, TensorId energy) {
    return builder.add(Div{}, {y, builder.add(Sqrt{}, {energy})});
  });
  CHECK(distance(run(sign), {0, 1, 1}) < 0.01F);
  CHECK(distance(run(sign, {.recipe = Recipe::plain}), {0, 1, 1}) < 0.01F);
  const Model normal = guarded([](GraphBuilder& builder, TensorId y, TensorId energy) {
    return builder.add(Mul{}, {y, builder.add(Rsqrt{}, {energy})});
  });
  CHECK(distance(run(normal), {0, 1, 1}) < 0.01F);
  RecipeOptions real;
  real.io = Io::float32;
  CHECK(distance(Quantized{normal, {sample}, litert_s8(), real}.run(sample), {0, 1, 1}) < 0.01F);
  const Model level =
      guarded([](GraphBuilder& builder, TensorId /*y*/, TensorId energy) { return builder.add(Log{}, {energy}); });
  CHECK(distance(run(level), {-13.82F, -7.82F, 0.04F}) < 0.02F);

  RecipeOptions strict;
  strict.strict = true;
  CHECK(Quantized{level, samples, litert_s8(), strict}.summary.ends_with("float nodes: none"));
}

TEST_CASE("a mask of -10000 leaves the other values their steps, as a pad value and in a bias") {
  GraphBuilder builder;
  TensorId x = builder.input("x", f32, {1, 1, 2, 1});
  x = builder.add(PadV2{}, {x, builder.constant("by", Array::of<int>({4, 2}, {0, 0, 1, 0, 1, 0, 0, 0})),
                            builder.constant("value", filled({}, -1e4F))});
  const std::vector<Array> image{floats({1, 1, 2, 1}, {-1, 0.5F})};
  const Quantized pooled{builder.finish_model({builder.add(pool_of<MaxPool2D>(2), {x})}), {image}};
  CHECK(distance(pooled.run(image), {-1, 0.5F}) < 0.01F);

  GraphBuilder other;
  x = other.add(Relu{}, {other.input("x", f32, {1, 1})});
  x = other.add(FullyConnected{},
                {x, other.constant("w", floats({3, 1}, {1, -1, 0})), other.constant("b", floats({3}, {0, 0, -1e4F}))});
  const std::vector<Array> one{filled({1, 1}, 1)};
  CHECK(distance(Quantized{other.finish_model({other.add(Softmax{}, {x})}), {one}}.run(one), {0.881F, 0.119F, 0}) <
        0.01F);
}

TEST_CASE("a pad value of minus infinity saturates, and leaves the input's scale") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 4, 4, 1});
  const TensorId padded =
      builder.add(PadV2{}, {x, builder.constant("by", Array::of<int>({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0})),
                            builder.constant("value", filled({}, -3.4e38F))});
  const Model model = builder.finish_model({builder.add(pool_of<MaxPool2D>(3), {padded})});
  const SampleList samples = noise({1, 4, 4, 1});
  const Quantized quantized{model, samples};

  CHECK(quantized.warnings.empty());
  CHECK(quantized.step() <= 2.0F / 255);
  CHECK(quantized.tensor(padded).quantization == quantized.tensor(x).quantization);
  CHECK(quantized.tensor(nodes_of<PadV2>(quantized.model).at(0).inputs[2]).values<std::int8_t>().at(0) == -128);
  CHECK(distance(quantized.run(samples[0]), values_of<float>(Interpreter{model}.run(samples[0])[0])) <=
        quantized.step());
}

TEST_CASE("an additive mask in front of Softmax is quantized, and still masks") {
  for (const float masked : {-1e9F, -std::numeric_limits<float>::infinity()}) {
    GraphBuilder builder;
    const TensorId x = builder.input("x", f32, {1, 3});
    const TensorId scores =
        builder.add(Add{}, {builder.add(Add{}, {x, x}), builder.constant("mask", floats({3}, {0, masked, 0}))});
    const Quantized quantized{builder.finish_model({builder.add(Softmax{}, {scores})}), noise({1, 3})};
    CHECK(quantized.warnings.empty());
    CHECK(distance(quantized.run({floats({1, 3}, {0.5F, 0.5F, 0})}), {0.731F, 0, 0.269F}) < 0.01);
  }
}

TEST_CASE("floats that are cast to indices stay exact, from the input on") {
  std::vector<float> table(1000);
  for (std::size_t row = 0; row < table.size(); ++row) table[row] = static_cast<float>(row % 7);
  GraphBuilder builder;
  const TensorId ids = builder.input("ids", f32, {3});
  const TensorId next = builder.add(Add{}, {ids, builder.constant("one", filled({1}, 1))});
  const TensorId rows = builder.add(Cast{}, {next}, {.type = ElementType::int32});
  const TensorId y = builder.add(Gather{}, {builder.constant("table", floats({1000}, table)), rows});
  const std::vector<Array> sample{floats({3}, {0, 500, 998})};
  const Quantized quantized{builder.finish_model({y}), {sample}};
  CHECK(mentions(quantized.warnings, "tensor 'ids': this input or output stays float32"));
  CHECK(distance(quantized.run(sample), {1, 4, 5}) <= quantized.step());
}

TEST_CASE("a pool has its input's parameters, which only ONE's verifier does not demand") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 2, 2, 1});
  const TensorId y = builder.add(pool_of<AveragePool2D>(2), {x});
  const std::vector<Array> sample{floats({1, 2, 2, 1}, {0, 0, 0, 8})};
  Quantized quantized{builder.finish_model({y}), {sample}, {find_target("litert"), "u8", Granularity::layer}};
  CHECK(quantized.tensor(y).quantization == quantized.tensor(x).quantization);
  CHECK(distance(quantized.run(sample), {2}) <= quantized.step());

  quantized.model.main().tensor(y).quantization = affine(2.0F / 255);
  CHECK(verify<U8, target::LiteRt>(quantized.model).size() == 1);
  CHECK(verify<U8, target::One>(quantized.model).empty());
}

TEST_CASE("on Micro, a sum that shares its inputs' scale fits it, and Relu6 keeps its input's") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {2});
  const std::vector<Array> sample{floats({2}, {-1, 3})};
  const Quantized quantized{
      builder.finish_model({builder.add(AddN{}, {x, x, x}), builder.add(Relu6{}, {x})}), {sample}, on("micro", "s8")};
  CHECK(distance(quantized.run(sample), {-3, 9}) <= 2 * quantized.step());
  CHECK(distance(quantized.run(sample, 1), {0, 3}) <= quantized.step(1));
}

TEST_CASE("open dimensions, signatures, names and metadata survive either interface and a file") {
  GraphBuilder builder;
  const TensorId x = builder.input("input", f32, {1, 4});
  const TensorId dense =
      builder.add(FullyConnected{}, {x, builder.constant("w", Random{1}.array<float>({2, 4}))}, {.name = "dense"});
  const TensorId y = builder.add(Relu{}, {dense}, {.name = "output"});
  Model model = builder.finish_model({y});
  model.main().tensor(x).signature = Shape{-1, 4};
  model.main().tensor(y).signature = Shape{-1, 2};
  model.signatures.push_back({"serve", 0, {{"x", x}}, {{"y", y}}});
  optimize(model);
  model.metadata = {{"TFLITE_METADATA", Bytes::copy(std::string{"kept"})},
                    {"OfflineMemoryAllocation", {}},
                    {"min_runtime_version", Bytes::copy(std::string{"1.5.0"})}};

  for (const Io io : {Io::quantized, Io::float32}) {
    Quantized quantized{model, noise({4}), litert_s8(), io};
    CHECK(mentions(quantized.warnings, "TFLITE_METADATA") == (io == Io::quantized));
    CHECK(mentions(quantized.warnings, "'OfflineMemoryAllocation' was dropped"));
    quantized.model = read_model(write_model(quantized.model, Format::tflite));
    const Graph& graph = quantized.model.main();
    CHECK(quantized.model.metadata == std::vector<Metadata>{model.metadata[0]});
    CHECK(quantized.model.signatures.at(0).inputs.at(0).tensor == graph.inputs[0]);
    CHECK(quantized.model.signatures.at(0).outputs.at(0).tensor == graph.outputs[0]);
    CHECK(graph.tensor(graph.inputs[0]).name == "input");
    CHECK(graph.tensor(graph.outputs[0]).name == "output");
    CHECK(graph.tensor(graph.outputs[0]).type == (io == Io::float32 ? f32 : ElementType::int8));
    for (const NodeId id : graph.nodes()) CHECK(open_dimensions(graph.tensor(graph.node(id).outputs[0])) == 1);
    CHECK(quantized.run({Random{2}.array<float>({3, 4})}).size() == 6);
  }
}

TEST_CASE("a node that the target has no integer kernel for stays in float, between Dequantize and Quantize") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 4});
  const TensorId sine = builder.add(Sin{}, {builder.add(Add{}, {x, x})}, {.name = "sine"});
  const Model model = builder.finish_model({builder.add(Mul{}, {sine, x}), sine});
  const SampleList samples = noise({1, 4});
  for (const Io io : {Io::quantized, Io::float32}) {
    const Quantized quantized{model, samples, litert_s8(), io};
    CHECK(quantized.warnings == Warnings{"node 1 (Sin 'sine'): kept in float, because litert has no Sin for int8"});
    const std::vector<Array> expected = Interpreter{model}.run(samples[0]);
    for (const std::size_t at : {0, 1})
      CHECK(distance(quantized.run(samples[0], at), values_of<float>(expected[at])) < 0.03);
  }
}

TEST_CASE("a node whose scales would stop the device stays in float") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {2});
  Add sum;
  sum.pot_scale_int16 = true;
  const TensorId twice = builder.add(sum, {x, x});
  const TensorId tiny =
      builder.add(Sub{}, {twice, builder.constant("almost", floats({2}, {1999.99F, -1999.99F}))}, {.name = "tiny"});
  const Quantized quantized{builder.finish_model({tiny}), {{floats({2}, {1000, -1000})}}, on("litert", "s16x8")};
  CHECK(mentions(quantized.warnings, "(Sub 'tiny'): kept in float"));
  CHECK_FALSE(nodes_of<Add>(quantized.model).at(0).operation.as<Add>().pot_scale_int16);
}

TEST_CASE("in a loop only layers are quantized, and the boundary stays float") {
  const auto state = [](GraphBuilder& builder) {
    return std::pair{builder.input("count", f32, {1}), builder.input("x", f32, {1, 2})};
  };
  GraphBuilder builder;
  const auto [count, x] = state(builder);
  While loop;
  loop.condition_graph = 1;
  loop.body_graph = 2;
  Model model = builder.finish_model(builder.add_multiple(loop, {count, x}, {{.shape = {1}}, {.shape = {1, 2}}}));
  const TensorId checked = state(builder).first;
  model.graphs.push_back(builder.finish({builder.add(Less{}, {checked, builder.constant("end", filled({1}, 3))})}));
  const auto [round, value] = state(builder);
  model.graphs.push_back(
      builder.finish({builder.add(Add{}, {round, builder.constant("one", filled({1}, 1))}),
                      builder.add(FullyConnected{}, {value, builder.constant("w", floats({2, 2}, {2, 0, 0, 2}))})}));
  const std::vector<Array> sample{filled({1}, 0), floats({1, 2}, {1, -0.5F})};
  const Quantized quantized{model, {sample}, litert_s8(), Io::float32};
  CHECK(quantized.model.graphs[2].node_count() == 4);
  CHECK(quantized.run(sample, 0) == std::vector<float>{3});
  CHECK(distance(quantized.run(sample, 1), {8, -4}) < 0.1);
}

TEST_CASE("a scalar input stays one in a model that marks no ranks") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 2});
  const TensorId factor = builder.input("factor", f32, {});
  const TensorId y = builder.add(FullyConnected{}, {x, builder.constant("w", floats({2, 2}, {1, 2, 3, 4}))});
  Model model = builder.finish_model({builder.add(Mul{}, {y, factor})});
  for (const TensorId id : model.main().tensors()) model.main().tensor(id).has_rank = false;
  const Quantized quantized{model, {{floats({1, 2}, {1, -1}), filled({}, 2)}}};
  CHECK(!has_unknown_rank(quantized.model.main(), quantized.tensor(factor)));
}

TEST_CASE("what the target cannot run is an error that leaves the model as it was") {
  Model model = small_cnn(1);
  const Bytes before = write_model(model, Format::tflite);
  const Ranges ranges = calibrate(model, noise({6, 6, 3}));
  CHECK_ERROR(quantize<S16>(model, ranges), "target litert does not run scheme s16");
  CHECK_ERROR(quantize<U8>(model, ranges, {Granularity::channel}), "runs scheme u8 only per layer");
  CHECK_ERROR((quantize<S16, target::One>(model, ranges, {Granularity::layer})), "only per channel");
  CHECK_ERROR(quantize<S8>(model, Ranges{.graphs = {std::vector<Interval>(1)}}), "not those of this model");
  CHECK_ERROR(quantize<S8>(model, Ranges{}), "needs samples, because the ranges around node 0 (Conv2D 'conv')");
  CHECK(write_model(model, Format::tflite) == before);

  quantize<S8>(model, ranges);
  CHECK_ERROR(calibrate(model, noise({6, 6, 3})), "quantized already: node 0 (Conv2D 'conv')");
  CHECK_ERROR(quantize<S8>(model, ranges), "quantized already");
}

TEST_CASE("a node that the target runs in no form is named") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 2});
  Model model = builder.finish_model({builder.add(Sign{}, {builder.add(Add{}, {x, x})}, {.name = "sign"})});
  CHECK_ERROR((Quantized{model, noise({2}), on("micro", "s8")}), "(Sign 'sign'): micro has no Sign for float32");
  CHECK(mentions(Quantized{model, noise({2}), on("one", "u8")}.warnings, "the interpreter of one has no Sign"));
  CHECK(model.main().node_count() == 2);
}

}  // namespace
}  // namespace qgraph::test
