#include <limits>

#include "qgraph/quant/quantize_weights.hpp"
#include "qgraph/quant/recipe.hpp"
#include "qgraph/quant/set_scales.hpp"
#include "quant/support.hpp"

// Recipes, schemes for layers, ranges that are set or learned, masks, and the steps that need no samples.
namespace qgraph::test {
namespace {

constexpr ElementType u8 = ElementType::uint8;
constexpr ElementType s8 = ElementType::int8;
constexpr ElementType s16 = ElementType::int16;

Setting on(const char* target, const char* scheme, Granularity granularity = Granularity::channel) {
  return {find_target(target), scheme, granularity};
}

RecipeOptions plain(const QuantizeOptions& options = {}) {
  RecipeOptions recipe{options, Recipe::plain};
  recipe.optimize = false;
  return recipe;
}

const Tensor& named(const Model& model, const std::string& name) {
  for (const TensorId id : model.main().tensors()) {
    if (model.main().tensor(id).name == name) return model.main().tensor(id);
  }
  fail("there is no tensor ", name);
}

std::vector<float> real_result(const Model& model, const std::vector<Array>& sample) {
  return values_of<float>(Interpreter{model}.run(sample)[0]);
}

// The model of Conv2D_004 in Samsung ONE's pota-quantization-value-test, whose expected values these tests take.
Model ones_convolution() {
  Conv2D conv;
  conv.padding = Padding::valid;
  conv.stride_h = 2;
  conv.activation = Activation::relu;
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 4, 3, 2});
  const Array filter = floats({2, 2, 2, 2}, {1, 2, -3, -4, -5, 6, -7, 8, 4, -2, 3, -1, -8, -6, 7, 5});
  return builder.finish_model({builder.add(
      conv, {x, builder.constant("w", filter), builder.constant("b", floats({2}, {1, 2}))}, {.name = "y"})});
}

TEST_CASE("the recipe one gives ONE's numbers, ties and float products included") {
  RecipeOptions options{{}, Recipe::one};
  options.tensors = {{"x", Interval{0, 24}}, {"y", Interval{0, 100}}};
  const Quantized layer{ones_convolution(), {}, on("one", "u8", Granularity::layer), options};
  CHECK(named(layer.model, "w").quantization == affine(16.0F / 255, 128));
  CHECK(named(layer.model, "w").values<std::uint8_t>()[12] == 1);
  CHECK(named(layer.model, "b").values<std::int32_t>() == std::vector<std::int32_t>{169, 339});

  options.tensors[0] = {"x", {}, Affine{0.00015105190686881542F}};
  const Quantized wide{ones_convolution(), {}, on("one", "s16"), options};
  CHECK(named(wide.model, "b").values<std::int64_t>() == std::vector<std::int64_t>{27115678, 54231356});
}

TEST_CASE("fake quantization clears old parameters, and quantizing keeps the grid that it chose") {
  Model model = ones_convolution();
  model.main().tensor(model.main().inputs[0]).quantization = affine(3);
  const TargetInfo& one = find_target("one");
  quantize_dequantize_weights(model, one, one.scheme("u8"),
                              {.granularity = Granularity::layer, .formulas = Formulas::one});
  CHECK(named(model, "x").quantization.empty());
  CHECK(named(model, "w").values<float>()[0] == doctest::Approx(1.0039216));
  CHECK(named(model, "w").values<float>()[12] == doctest::Approx(-7.9686275));
  const Quantized quantized{model, noise({4, 3, 2}), on("one", "u8", Granularity::layer), plain()};
  CHECK(named(quantized.model, "w").quantization == affine(16.0F / 255, 128));
}

TEST_CASE("the recipe one takes percentiles of the samples' extremes, and stores slopes as one step") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 3});
  const Model model =
      builder.finish_model({builder.add(PRelu{}, {x, builder.constant("alpha", floats({3}, {0.1F, -0.3F, 0}))})});
  const SampleList samples{{floats({1, 3}, {0, 0, 155})}, {floats({1, 3}, {0, 0, 255})}};
  const Quantized quantized{model, samples, on("one", "u8"), RecipeOptions{{}, Recipe::one}};
  CHECK(named(quantized.model, "x").quantization.scales[0] == doctest::Approx(254.0 / 255));
  const Tensor& alpha = named(quantized.model, "alpha");
  CHECK(alpha.values<std::uint8_t>() == std::vector<std::uint8_t>{1, 0, 0});
  CHECK(alpha.quantization.channel(1) == Affine{0.3F, 1});
  CHECK(alpha.quantization.scales[2] > 0);
}

TEST_CASE("any layer may have any scheme of the target, or stay in float") {
  const std::vector<std::string> names{"conv", "depthwise", "sum", "pooled", "logits", "y"};
  const SampleList samples = noise({1, 6, 6, 3});
  Random random{3};
  for (unsigned seed = 0; const Setting& setting : all_settings()) {
    CAPTURE(to_string(setting));
    RecipeOptions options = plain({.strict = true});
    std::vector<ElementType> types;
    for (const std::string& name : names) {
      const std::size_t pick =
          random.array<std::uint8_t>({1}).view<std::uint8_t>()[0] % (setting.target.schemes.size() + 1);
      const bool is_float = pick == setting.target.schemes.size() && name != "conv";
      const SchemeInfo& scheme = setting.target.schemes[pick % setting.target.schemes.size()];
      options.layers.push_back({{name}, {}, is_float ? "float" : std::string{scheme.name}});
      types.push_back(is_float ? f32 : scheme.activation);
    }
    const Model model = small_cnn(++seed);
    const Quantized quantized{model, samples, setting, options};
    for (const NodeId id : model.main().nodes())
      CHECK(quantized.tensor(quantized.model.main().node(id).inputs[0]).type == types[id.index()]);
    CHECK(named(quantized.model, "y").type == setting.target.scheme(setting.scheme).activation);
    CHECK(distance(quantized.run(samples[0]), real_result(model, samples[0])) < 0.03);
  }
}

TEST_CASE("layers go by operator, by origin and by alternate names, and origins carry through") {
  Model model = small_cnn(1);
  for (const NodeId id : model.main().nodes()) {
    model.sources[id.index()] = text("source", id.index());
    model.main().origins(id) = {static_cast<std::uint32_t>(id.index())};
  }
  const Quantized quantized{model, noise({1, 6, 6, 3}), litert_s8(),
                            plain({.layers = {{{}, {"FULLY_CONNECTED"}, "", Granularity::layer},
                                              {{"old"}, {}, "int16", {}, {{"new", {"source1"}}}},
                                              {{}, {"Softmax"}, "float"}}})};
  CHECK(named(quantized.model, "weights").quantization.scales.size() == 1);
  CHECK(named(quantized.model, "filter").quantization.scales.size() == 4);
  CHECK(quantized.summary == "quantized nodes: 1 s16x8, 4 s8\nfloat nodes: 1 Softmax");
  CHECK(quantized.warnings.empty());
  for (const NodeId id : quantized.model.main().nodes()) CHECK(quantized.model.main().node(id).origins.size() == 1);
}

TEST_CASE("scores that are joined with boxes are named, and keep their resolution in 16 bits or float") {
  Concatenation join;
  join.axis = 1;
  GraphBuilder builder;
  const TensorId boxes = builder.input("boxes", f32, {1, 2});
  const TensorId scores = builder.add(Logistic{}, {builder.input("logits", f32, {1, 2})}, {.name = "scores"});
  const Model model = builder.finish_model({builder.add(join, {boxes, scores})});
  const std::vector<Array> sample{floats({1, 2}, {0, 290}), floats({1, 2}, {0.4055F, -2})};
  CHECK(mentions(Quantized{model, {sample}}.warnings, "tensor 'scores': fewer than 4 steps"));
  for (const auto& [scheme, type] : {std::pair{"s16x8", s16}, std::pair{"float", f32}}) {
    const Quantized quantized{
        model, {sample}, litert_s8(), plain({.output_type = type, .layers = {{{}, {"Concatenation"}, scheme}}})};
    CHECK(std::abs(quantized.run(sample)[2] - 0.6F) < 0.01F);
  }
}

TEST_CASE("each row of a fully connected layer has its own scale, unless an option gives them one") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 2});
  const Model model = builder.finish_model(
      {builder.add(FullyConnected{}, {x, builder.constant("w", floats({2, 2}, {1, 1, 100, 100}))})});
  const std::vector<Array> sample{filled({1, 2}, 1)};
  for (const Granularity granularity : {Granularity::channel, Granularity::layer}) {
    const Quantized quantized{
        model, {sample}, litert_s8(), plain({.layers = {{{}, {"FullyConnected"}, "", granularity}}})};
    CHECK(named(quantized.model, "w").quantization.per_channel() == (granularity == Granularity::channel));
    CHECK(distance(quantized.run(sample), {2, 200}) <= quantized.step());
  }
}

TEST_CASE("inputs and outputs may have types of their own") {
  const SampleList samples = noise({1, 6, 6, 3});
  for (const auto& [input, output] : {std::pair{u8, u8}, std::pair{f32, s16}, std::pair{s16, f32}}) {
    const Quantized quantized{small_cnn(1), samples, litert_s8(), plain({.input_type = input, .output_type = output})};
    CHECK(named(quantized.model, "x").type == input);
    CHECK(named(quantized.model, "y").type == output);
    CHECK(distance(quantized.run(samples[0]), real_result(small_cnn(1), samples[0])) < 0.03);
  }
}

TEST_CASE("a tensor takes a range or a scale, or those of another") {
  const Quantized quantized{small_cnn(1), noise({1, 6, 6, 3}), litert_s8(),
                            plain({.tensors = {{"logits", {}, {}, "depthwise"},
                                               {"depthwise", {}, {}, "conv"},
                                               {"x", Interval{-1, 1.55F}},
                                               {"pooled", {}, Affine{0.5F, 3}},
                                               {"taps", {}, Affine{0.01F}}}})};
  CHECK(named(quantized.model, "x").quantization.zero_points[0] == -28);
  CHECK(named(quantized.model, "logits").quantization == named(quantized.model, "conv").quantization);
  CHECK(named(quantized.model, "pooled").quantization == affine(0.5F, 3));
  CHECK(named(quantized.model, "sum").quantization == affine(0.5F, 3));
  CHECK(named(quantized.model, "taps").quantization.scales == std::vector<float>(4, 0.01F));
}

TEST_CASE("options that cannot be met are errors that say what would do") {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<std::pair<QuantizeOptions, const char*>> cases{
      {{.layers = {{{"absent"}, {}, "s8"}}}, "no node 'absent'"},
      {{.layers = {{{"sum", "sum"}, {}, "s8"}}}, "'sum' is given a scheme twice"},
      {{.layers = {{{}, {"Convolution"}, "s8"}}}, "no operator 'Convolution'"},
      {{.layers = {{{"sum"}, {}, "int4"}}}, "it has s8 (int8), s16x8 (int16), u8 (uint8), float"},
      {{.layers = {{{"conv"}, {}, "u8", Granularity::channel}}}, "runs scheme u8 only per layer"},
      {{.layers = {{{"sum"}, {}, "s8", {}, {{"b", {"conv"}}}}}}, "2 of the alternate lists"},
      {{.input_type = ElementType::int32}, "they can be float32, int8, int16, uint8"},
      {{.tensors = {{"absent", Interval{0, 1}}}}, "no tensor 'absent'"},
      {{.tensors = {{"x"}}}, "needs exactly one of"},
      {{.tensors = {{"x", Interval{nan, 1}}}}, "cannot have the range"},
      {{.tensors = {{"x", {}, Affine{0}}}}, "must be 1e-30 to 1e30, not 0"},
      {{.tensors = {{"x", {}, Affine{1, 128}}}}, "must be -128 to 127, not 128"},
      {{.tensors = {{"bias", Interval{0, 1}}}}, "is a bias"},
      {{.tensors = {{"y", Interval{0, 2}}}}, "Softmax always writes scale 0.00390625"},
      {{.tensors = {{"x", {}, {}, "sum"}, {"sum", {}, {}, "x"}}}, "circle"}};
  for (const auto& entry : cases)
    CHECK_ERROR((Quantized{small_cnn(1), noise({1, 6, 6, 3}, 1), litert_s8(), plain(entry.first)}), entry.second);
}

TEST_CASE("strict quantization names every node that would stay in float") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {2});
  const Model model = builder.finish_model({builder.add(Sin{}, {builder.add(Add{}, {x, x})}, {.name = "sine"})});
  CHECK_ERROR((Quantized{model, noise({2}), litert_s8(), plain({.strict = true})}),
              "(Sin 'sine'): litert has no Sin for int8");
  CHECK(Quantized{model, noise({2}), litert_s8(), plain({.strict = true, .layers = {{{"sine"}, {}, "float"}}})}
            .warnings.empty());
}

// A dense layer whose input, weights and output are fake-quantized. Only the range of the output clips below 0.
Model trained_layer(bool with_pairs) {
  GraphBuilder builder;
  const auto learned = [&](TensorId tensor, const char* name, float min, float max, bool narrow) {
    const float scale = (max - min) / (narrow ? 254 : 255);
    if (with_pairs) {
      const int zero = narrow ? 0 : static_cast<int>(std::round(-min / scale)) - 128;
      tensor = builder.add(QuantizeOp{}, {tensor}, {.type = s8, .quantization = affine(scale, zero)});
      return builder.add(Dequantize{}, {tensor}, {.name = name});
    }
    return builder.add(FakeQuant{{}, min, max, 8, narrow}, {tensor}, {.name = name});
  };
  const TensorId x = learned(builder.input("x", f32, {1, 2}), "rounded", -2, 3.1F, false);
  const TensorId w = learned(builder.constant("raw", floats({2, 2}, {0.504F, 1, -1, 0.25F})), "w", -1.27F, 1.27F, true);
  return builder.finish_model({learned(builder.add(FullyConnected{}, {x, w}), "y", 0, 5.1F, false)});
}

TEST_CASE("a model keeps the ranges that it learned, with samples or without") {
  const std::vector<Array> sample{floats({1, 2}, {1, 0.5F})};
  for (const bool with_pairs : {false, true}) {
    for (const Setting& setting : all_settings()) {
      CAPTURE(to_string(setting));
      const bool is_8_bit = setting.scheme.size() == 2;
      if (!is_8_bit && !with_pairs && setting.target.rules.runtime == Runtime::micro) continue;  // It has no FakeQuant.
      const Quantized quantized{trained_layer(with_pairs), is_8_bit && with_pairs ? SampleList{} : noise({1, 2}),
                                setting, RecipeOptions{}};
      CHECK(distance(quantized.run(sample), {1, 0}) < 0.011F);
      CHECK(named(quantized.model, "w").quantization.scales[0] == doctest::Approx(0.01));
      if (!is_8_bit) continue;
      CHECK(quantized.model.main().node_count() == 1);
      CHECK(named(quantized.model, "x").quantization.zero_points[0] == (setting.scheme == "u8" ? 100 : -28));
      CHECK(quantized.step() == doctest::Approx(0.02));
    }
  }
}

TEST_CASE("a mask hides its scores in integers, in each form that it takes, even if no sample uses it") {
  const auto hidden = [](bool last) { return Array::of<bool>({1, 3}, {false, false, last}); };
  for (const float huge : {-1e4F, -1e9F, -3.4e38F}) {
    for (int form = 0; form < 6; ++form) {
      CAPTURE(huge);
      CAPTURE(form);
      GraphBuilder builder;
      const TensorId x = builder.input("x", f32, {1, 3});
      const TensorId flags = builder.input("flags", form < 3 ? ElementType::boolean : f32, {1, 3});
      const TensorId low = builder.constant("low", filled({}, huge));
      const auto add = [&](TensorId mask) { return builder.add(Add{}, {x, builder.add(Squeeze{}, {mask})}); };
      const auto select = [&] {
        return builder.add(SelectV2{}, {flags, low, builder.constant("zero", filled({}, 0))});
      };
      TensorId scores;
      if (form == 0) scores = builder.add(SelectV2{}, {flags, low, x});
      if (form == 1 || form == 2) scores = add(select());
      if (form == 3 || form == 4) scores = add(builder.add(Mul{}, {flags, low}));
      if (form == 5) scores = add(flags);
      const Model model = builder.finish_model({builder.add(Softmax{}, {scores})});
      const auto mask = [&](bool last) {
        return form < 3 ? hidden(last) : floats({1, 3}, {0, 0, last ? (form == 5 ? huge : 1) : 0});
      };
      const SampleList samples{{floats({1, 3}, {-3, 0, 3}), mask(form % 2 == 1)}};
      const Quantized quantized{model, samples, litert_s8(), plain({.io = Io::float32, .strict = form < 5})};
      CHECK(quantized.tensor(scores).quantization.scales.at(0) < 0.07F);
      CHECK(distance(quantized.run({floats({1, 3}, {-3, -2, 3}), mask(true)}), {0.269F, 0.731F, 0}) < 0.02F);
    }
  }
}

TEST_CASE("a mask that reaches anything else stays in float, and one that is added before a maximum does not") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 1, 2, 1});
  const auto masked = [&] { return builder.add(Add{}, {x, builder.constant("mask", floats({2, 1}, {0, -1e9F}))}); };
  MaxPool2D pool;
  pool.padding = Padding::valid;
  pool.filter_height = 1;
  pool.filter_width = 2;
  const TensorId pooled = builder.add(pool, {masked()});
  const Model model = builder.finish_model({pooled, builder.add(Exp{}, {masked()})});
  const Quantized quantized{model, noise({1, 1, 2, 1}, 64), litert_s8(), plain()};
  CHECK(quantized.summary.ends_with("float nodes: 1 Add, 1 Exp"));
  const std::vector<Array> sample{floats({1, 1, 2, 1}, {-0.8F, 0.8F})};
  CHECK(distance(quantized.run(sample), {-0.8F}) < 0.02F);
  CHECK(distance(quantized.run(sample, 1), {0.449F, 0}) < 0.02F);
}

TEST_CASE("bounds at infinity are no mask") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {2});
  const TensorId bounded = builder.add(Minimum{}, {x, builder.constant("top", filled({}, 3.4e38F))});
  const Quantized quantized{builder.finish_model({builder.add(Add{}, {bounded, x})}), noise({2}), litert_s8(),
                            plain({.strict = true})};
  CHECK(distance(quantized.run({floats({2}, {0.5F, -0.25F})}), {1, -0.5F}) < 0.02F);
}

TEST_CASE("a branch is quantized, and what a loop carries only on request") {
  GraphBuilder builder;
  const auto inputs = [&] { return std::vector{builder.input("x", f32, {2}), builder.input("c", f32, {2})}; };
  const auto summing = [&](const char* name) {
    const std::vector<TensorId> given = inputs();
    return std::vector{builder.add(Add{}, given, {.name = name}), given[1]};
  };
  While loop;
  loop.condition_graph = 1;
  loop.body_graph = 2;
  If branch;
  branch.then_graph = branch.else_graph = 3;
  const std::vector<TensorId> looped = builder.add_multiple(loop, inputs(), {{.shape = {2}}, {.shape = {2}}});
  const TensorId yes = builder.constant("yes", Array::of<bool>({1}, {true}));
  Model model =
      builder.finish_model(builder.add_multiple(branch, {yes, looped[0], looped[1]}, {{.shape = {2}}, {.shape = {2}}}));
  const TensorId most = builder.add(ReduceMax{}, {inputs()[0], builder.constant("axis", Array::of<int>({1}, {0}))});
  model.graphs.push_back(builder.finish({builder.add(Less{}, {most, builder.constant("end", filled({}, 5))})}));
  for (const char* name : {"carried", "branch"}) model.graphs.push_back(builder.finish(summing(name)));

  const std::vector<Array> sample{filled({2}, 0), floats({2}, {1, 2})};
  for (const bool forces : {false, true}) {
    RecipeOptions options = plain({.io = Io::float32});
    if (forces) options.layers = {{{"carried"}, {}, "s8"}};
    const Quantized quantized{model, {sample}, litert_s8(), options};
    CHECK(quantized.summary.starts_with(forces ? "quantized nodes: 2 s8" : "quantized nodes: 1 s8"));
    CHECK(distance(quantized.run(sample), {4, 8}) < 0.08F);
  }
}

TEST_CASE("weights alone become int8 or float16") {
  const std::vector<Array> sample = noise({1, 6, 6, 3})[0];
  const std::vector<float> expected = real_result(small_cnn(1), sample);
  for (const WeightOptions& options :
       {WeightOptions{}, WeightOptions{.dynamic = true}, WeightOptions{ElementType::float16}}) {
    Model model = small_cnn(1);
    quantize_weights(model, options);
    CHECK(named(model, "weights").type == options.type);
    CHECK(named(model, "bias").type == (options.type == s8 ? f32 : options.type));
    CHECK(nodes_of<Dequantize>(model).size() == (options.dynamic ? 2 : options.type == s8 ? 3 : 4));
    CHECK(distance(real_result(model, sample), expected) < (options.type == s8 ? 0.01 : 0.001));
  }
  Model model = ones_convolution();
  CHECK_ERROR(quantize_weights(model, {s16}), "they can be int8 or float16");
  CHECK_ERROR(quantize_weights<target::Micro>(model, {s8, Granularity::channel}), "only per layer");
  quantize_weights(model);
  CHECK(named(model, "w").values<std::int8_t>()[3] == -64);
  CHECK_ERROR(quantize_weights(model), "no dense float weights");
}

TEST_CASE("a scale that is set in a quantized model takes the bias along, unless it breaks a rule") {
  const SampleList samples = noise({1, 6, 6, 3});
  Quantized quantized{small_cnn(1), samples};
  const auto set = [&](const std::vector<TensorOptions>& tensors) {
    set_scales(quantized.model, tensors, litert_s8().target, builtin_kernels());
  };
  set({{"x", Interval{-2, 2}}, {"filter", {}, Affine{0.004F}}, {"sum", {}, Affine{0.03F}}, {"pooled", {}, {}, "sum"}});
  CHECK(named(quantized.model, "bias").quantization.scales[0] == doctest::Approx(0.004 * 4 / 255));
  CHECK(distance(quantized.run(samples[0]), real_result(small_cnn(1), samples[0])) < 0.03);
  CHECK_ERROR(set({{"pooled", {}, Affine{1}}}), "AveragePool2D");
  CHECK(named(quantized.model, "pooled").quantization == affine(0.03F));
}

}  // namespace
}  // namespace qgraph::test
