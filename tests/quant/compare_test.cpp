#include "qgraph/quant/compare.hpp"

#include "qgraph/io/model_file.hpp"
#include "quant/support.hpp"

namespace qgraph::test {
namespace {

using doctest::Approx;

const LayerComparison& layer_named(const Comparison& comparison, std::string_view name) {
  for (const LayerComparison& layer : comparison.layers) {
    if (layer.name == name) return layer;
  }
  fail("no layer is named ", name);
}

const LayerComparison& worst_of(const Comparison& comparison) {
  return *std::min_element(comparison.layers.begin(), comparison.layers.end(),
                           [](const auto& left, const auto& right) { return left.own_sqnr < right.own_sqnr; });
}

// Multiplies element i of a float constant by factor i / run, cycling through the factors.
void scale(Model& model, std::string_view name, const std::vector<float>& factors, std::size_t run = 1) {
  for (const TensorId id : model.main().tensors()) {
    Tensor& tensor = model.main().tensor(id);
    if (tensor.name != name) continue;
    std::vector<float> values = tensor.values<float>();
    for (std::size_t at = 0; at < values.size(); ++at) values[at] *= factors[at / run % factors.size()];
    tensor.data = Bytes::own(std::move(values));
  }
}

// Three dense layers, of weights w0 to w2 and results t0 to t2, on [1,3].
Model dense_chain() {
  Random random{3};
  GraphBuilder builder;
  TensorId value = builder.input("x", f32, {1, 3});
  for (int at = 0; at < 3; ++at) {
    value = builder.add(FullyConnected{}, {value, builder.constant(text("w", at), random.array<float>({3, 3}))},
                        {.name = text("t", at)});
  }
  return builder.finish_model({value});
}

Model identity(const Shape& shape) {
  GraphBuilder builder;
  return builder.finish_model({builder.add(Relu{}, {builder.input("x", f32, shape)}, {.name = "y"})});
}

TEST_CASE("errors, clipping and the range in use are what a plain calculation gives") {
  // A length that fills neither the last block nor its last vector.
  const Shape shape{1, 2501};
  const SampleList samples = noise(shape, 5);
  const Affine input{1 / 100.0F, 0};
  const Affine output{1 / 200.0F, 0};
  GraphBuilder builder;
  const TensorId x = builder.input("x", ElementType::int8, shape, Quantization::of(input));
  const Model model =
      builder.finish_model({builder.add(Relu{}, {x}, {.name = "y", .quantization = Quantization::of(output)})});

  struct {
    double signal = 0, noise = 0;
    void add(double exact, double given) { signal += exact * exact, noise += (exact - given) * (exact - given); }
    [[nodiscard]] double sqnr() const { return 10 * std::log10(signal / noise); }
  } rounded, own, accumulated;
  double clipped = 0;
  for (const std::vector<Array>& sample : samples) {
    for (const double value : values_of<float>(sample[0])) {
      const double steps = std::round(value * 100);
      const double result = std::clamp(2 * steps, 0.0, 127.0) / 200;
      rounded.add(value, steps / 100);
      own.add(std::max(steps / 100, 0.0), result);
      accumulated.add(std::max(value, 0.0), result);
      clipped += 2 * steps > 128;
    }
  }
  const Comparison found = compare(identity(shape), model, samples);
  REQUIRE(found.layers.size() == 2);
  CHECK(found.layers[0].own_sqnr == Approx(rounded.sqnr()).epsilon(1e-4));
  CHECK(found.layers[0].range_used == 201 / 256.0);
  CHECK(found.layers[0].clipped == 0);
  CHECK(found.layers[0].cause == ErrorCause::rounding);
  CHECK(found.layers[1].own_sqnr == Approx(own.sqnr()).epsilon(1e-4));
  CHECK(found.layers[1].accumulated_sqnr == Approx(accumulated.sqnr()).epsilon(1e-4));
  CHECK(*found.layers[1].clipped == Approx(clipped / (5 * 2501)).epsilon(0.01));
  CHECK(found.layers[1].range_used == 0.5);
  CHECK(found.layers[1].cause == ErrorCause::clipping);
  CHECK(found.outputs.at(0).sqnr == Approx(accumulated.sqnr()).epsilon(1e-4));
  CHECK(found.outputs[0].max_error == Approx(1 - 127 / 200.0).epsilon(0.01));
}

TEST_CASE("a layer that is wrong by a factor takes the blame alone") {
  Model model = dense_chain();
  scale(model, "w1", {1.1F});
  const Comparison found = compare(dense_chain(), model, noise({3}));
  CHECK(found.layers.at(0).accumulated_sqnr > 100);
  CHECK(found.layers.at(1).own_sqnr == Approx(20).epsilon(1e-4));
  CHECK(found.layers.at(1).cause == ErrorCause::weights);
  CHECK(found.layers.at(2).own_sqnr > 100);
  CHECK(found.layers.at(2).accumulated_sqnr == Approx(20).epsilon(1e-4));
}

TEST_CASE("a layer that undoes the error before it is told from one that adds error") {
  Model model = dense_chain();
  scale(model, "w0", {1.05F});
  scale(model, "w1", {1 / 1.05F});
  const Comparison found = compare(dense_chain(), model, noise({3}));
  CHECK(found.layers.at(0).cause == ErrorCause::weights);
  CHECK(found.layers.at(1).cause == ErrorCause::correction);
}

TEST_CASE("factors on channels that the next layer undoes are no error") {
  Model model = dense_chain();
  scale(model, "w0", {2, 0.25F, 8}, 3);
  scale(model, "w1", {0.5F, 4, 0.125F});
  const Comparison found = compare(dense_chain(), model, noise({3}));
  CHECK(found.layers.at(0).rescaled);
  CHECK(!found.layers.at(1).rescaled);
  CHECK(worst_of(found).own_sqnr > 100);
  CHECK(found.layers.at(0).accumulated_sqnr > 100);
}

TEST_CASE("a quantized model is as close as its bits allow, on any number of threads, and equals itself") {
  const SampleList samples = noise({6, 6, 3}, 21);
  for (const Setting& setting : all_settings()) {
    CAPTURE(to_string(setting));
    const Model model = Quantized{small_cnn(1), samples, setting, Io::float32}.model;
    const Comparison found = compare(small_cnn(1), model, samples, {.target = setting.target.rules});
    CHECK(found.layers.size() == 7);
    CHECK(found.warnings.empty());
    CHECK(worst_of(found).own_sqnr > 30);
    const Comparison threaded = compare(small_cnn(1), model, samples, {.target = setting.target.rules, .threads = 3});
    CHECK(threaded.outputs.at(0).sqnr == found.outputs.at(0).sqnr);
    CHECK(worst_of(threaded).own_sqnr == worst_of(found).own_sqnr);
    CHECK(std::isinf(worst_of(compare(model, model, samples, {.target = setting.target.rules})).own_sqnr));
  }
}

TEST_CASE("layers are matched by origin across a fusion, and without origins or names by structure") {
  const auto build = [](bool fused, const std::string& prefix) {
    GraphBuilder builder;
    const TensorId weights = builder.constant("w", Random{1}.array<float>({3, 3}));
    TensorId value = builder.add(FullyConnected{}, {builder.input("x", f32, {1, 3}), weights}, {.name = prefix + "a"});
    value = builder.add(FullyConnected{.activation = fused ? Activation::relu : Activation::none}, {value, weights},
                        {.name = prefix + "b"});
    if (!fused) value = builder.add(Relu{}, {value}, {.name = prefix + "relu"});
    return read_model(write_model(builder.finish_model({builder.add(Neg{}, {value}, {.name = "y"})}), Format::tflite));
  };
  const Model reference = build(false, "");
  Model model = build(true, "other/");
  const Comparison blind = compare(reference, model, noise({3}));
  CHECK(layer_named(blind, "other/a").matched_by == MatchedBy::structure);
  CHECK(mentions(blind.warnings, "1 node has no counterpart"));
  CHECK(blind.layers.back().sources == std::vector<std::string>{"b", "relu", "y"});

  model.sources = reference.sources;
  model.main().origins(NodeId{1}) = {1, 2};
  model.main().origins(NodeId{2}) = {3};
  const Comparison found =
      compare(reference, read_model(write_model(model, Format::tflite, {.origins = true})), noise({3}));
  CHECK(layer_named(found, "other/b").matched_by == MatchedBy::origin);
  CHECK(layer_named(found, "other/b").sources == std::vector<std::string>{"b", "relu"});
  CHECK(worst_of(found).own_sqnr > 100);
}

TEST_CASE("where names are kept, a layer with a new name is not taken for its look-alike") {
  const auto build = [](bool folded) {
    GraphBuilder builder;
    const TensorId weights = builder.constant("w", Random{1}.array<float>({3, 3}));
    const TensorId bias = builder.constant("b", filled({3}, 1));
    const TensorId x = builder.add(Neg{}, {builder.input("x", f32, {1, 3})}, {.name = "negated"});
    TensorId value =
        builder.add(FullyConnected{}, {x, weights, folded ? bias : TensorId{}}, {.name = folded ? "new" : "old"});
    value = builder.add(Add{}, {value, x}, {.name = folded ? "y" : "sum"});
    return builder.finish_model({folded ? value : builder.add(Add{}, {value, bias}, {.name = "y"})});
  };
  CHECK(worst_of(compare(build(false), build(true), noise({3}))).own_sqnr > 100);
}

TEST_CASE("scores that share a scale with boxes are named as having lost their resolution") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 8});
  const TensorId boxes = builder.add(Mul{}, {x, builder.constant("size", filled({1}, 145))}, {.name = "boxes"});
  const Model reference =
      builder.finish_model({builder.add(Concatenation{}, {boxes, builder.add(Logistic{}, {x}, {.name = "scores"})})});
  const Comparison found = compare(reference, Quantized{reference, noise({8})}.model, noise({8}));
  CHECK(found.outputs.at(0).sqnr > 30);
  CHECK(worst_of(found).name.starts_with("scores"));
  CHECK(worst_of(found).own_sqnr < 10);
  CHECK(worst_of(found).cause == ErrorCause::unused_range);
}

TEST_CASE("clipping in front of a function that flattens out is judged after it") {
  GraphBuilder real;
  const Model reference = real.finish_model({real.add(Relu{}, {real.input("x", f32, {1, 64})}, {.name = "y"})});
  for (const int zero_point : {-128, -64}) {  // The first clips only what Relu drops.
    GraphBuilder builder;
    const TensorId x = builder.input("x", ElementType::int8, {1, 64}, affine(1 / 255.0F, zero_point));
    const Model model = builder.finish_model({builder.add(Relu{}, {x}, {.quantization = affine(1 / 255.0F, -128)})});
    const Comparison found = compare(reference, model, noise({64}));
    CHECK(found.layers.at(0).clipped > 0.4);
    CHECK(found.layers.at(0).own_sqnr > 45);
    CHECK((found.layers.at(1).own_sqnr < 20) == (zero_point == -64));
    CHECK((found.layers.at(1).cause == ErrorCause::clipped_input) == (zero_point == -64));
  }
}

TEST_CASE("top-1 agreement and accuracy count samples") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 3});
  const Model biased =
      builder.finish_model({builder.add(Add{}, {x, builder.constant("b", floats({3}, {0, 0, 1.5F}))})});
  // The reference says 0, 1, 2 and 0; the other model 0, 2, 2 and 2.
  const Samples samples = Samples::stacked({floats({4, 3}, {5, 1, 1, 1, 2, 1, 1, 1, 3, 2, 1, 1})});
  const auto judged = [&](const Array& labels) {
    return compare(identity({1, 3}), biased, samples, {.labels = labels}).outputs.at(0);
  };
  for (const Array& labels : {Array::of<std::int64_t>({4}, {0, 1, 2, 1}), Array::of<std::uint8_t>({4, 1}, {0, 1, 2, 1}),
                              floats({4, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0})}) {
    const OutputComparison output = judged(labels);
    CHECK(output.agreement == 0.5);
    CHECK(output.reference_accuracy == 0.75);
    CHECK(output.accuracy == 0.5);
  }
  CHECK(judged(Array::of<std::int32_t>({4}, {0, 1, -1, -1})).reference_accuracy == 1);
  CHECK_ERROR(judged(Array::of<std::int32_t>({3}, {0, 1, 2})), "the labels are [3], and there are 4 samples");
  CHECK_ERROR(judged(Array::of<std::int32_t>({4}, {0, 1, 3, 0})),
              "sample 2: its label is 3, and the classes go from 0 to 2");
  CHECK_ERROR(judged(filled({4, 2}, 0)), "needs 1 for each sample");
}

TEST_CASE("what cannot be compared is named") {
  CHECK_ERROR(compare(identity({1, 3}), identity({1, 4}), noise({3})), "the compared model, on sample 0");
  CHECK_ERROR(compare(identity({1, 3}), identity({1, 3}), SampleList{}), "holds no samples");
  Model two = identity({1, 3});
  two.main().outputs.push_back(two.main().inputs[0]);
  CHECK_ERROR(compare(identity({1, 3}), two, noise({3})), "differ in their number of outputs: 1 and 2");
  const Comparison found = compare(two, two, SampleList{{floats({3}, {1, std::nanf(""), 2})}});
  CHECK(mentions(found.warnings, "output 'x' of the reference has 1 values that are NaN or infinite"));
  CHECK(found.outputs.at(1).sqnr > 100);

  Model swapped = two;
  std::swap(swapped.main().outputs[0], swapped.main().outputs[1]);
  CHECK(compare(two, swapped, noise({3})).outputs.at(0).sqnr > 100);
}

}  // namespace
}  // namespace qgraph::test
