// The manual's C++ snippets that no example has. Each paragraph there must equal consecutive lines here.

#include <algorithm>
#include <filesystem>
#include <qgraph/qgraph.hpp>

#include "docs/digits.hpp"
#include "qgraph/io/detail/model_check.hpp"

using namespace qgraph;

namespace {

// Makes a copy of the manual's files the working folder.
struct InDigitsFolder {
  InDigitsFolder() { std::filesystem::current_path(folder / "."); }
  ~InDigitsFolder() { std::filesystem::current_path(before); }

  std::filesystem::path before = std::filesystem::current_path();
  test::DigitsFolder folder;
};

struct WithDigits : InDigitsFolder {
  Model model = read_model("digits.tflite");
  Samples samples = read_samples("calibration.npy");
};

// image.npy shows a 7.
bool is_seven(const auto& scores) { return std::ranges::max_element(scores) - scores.begin() == 7; }

const Tensor& input_of(const Model& model) { return model.main().tensor(model.main().inputs[0]); }

}  // namespace

TEST_CASE_FIXTURE(InDigitsFolder, "README") {
  const Array image = read_npy("image.npy");
  std::vector<std::int8_t> int8_image;
  for (const float pixel : image.view<float>())
    int8_image.push_back(Affine{1.F / 255, -128}.quantize<std::int8_t>(pixel));

  Model model = read_model("digits.tflite");
  using Deploy = Pipeline<target::LiteRt, Optimize<>, Calibrate<>, Quantize<S8, PerChannel>, Verify<S8>>;
  Deploy{}.run(model, read_samples("calibration.npy"));
  write_model(model, "int8.tflite");

  Interpreter interpreter{model};
  std::ranges::copy(int8_image, interpreter.input<std::int8_t>(0).begin());
  interpreter.run();

  CHECK(is_seven(interpreter.output<std::int8_t>(0)));
}

TEST_CASE_FIXTURE(WithDigits, "quantizing: a pipeline") {
  using Deploy = Pipeline<target::One, Optimize<>, Calibrate<>, Quantize<U8, PerChannel>, Verify<U8>>;
  const Warnings warnings = Deploy{}.run(model, samples);
  CHECK(warnings.empty());
  CHECK(input_of(model).type == ElementType::uint8);
}

TEST_CASE_FIXTURE(WithDigits, "quantizing: layers and tensors") {
  RecipeOptions options;
  options.layers.push_back({.names = {"Identity"}, .scheme = "float"});
  options.tensors.push_back({.name = "image", .range = Interval{-1, 1}});
  const QuantizeReport report = quantize_by_recipe<S8>(model, samples, options);
  CHECK(report.summary().find("Softmax") != std::string::npos);
  CHECK(input_of(model).quantization.scales[0] == doctest::Approx(2. / 255));
}

TEST_CASE_FIXTURE(WithDigits, "calibration") {
  const auto first_scales = [&](const Ranges& ranges) {
    Model quantized = model;
    quantize<S8>(quantized, ranges);
    const Graph& graph = quantized.main();
    return graph.tensor(graph.node(graph.consumers(graph.inputs[0])[0].node).outputs[0]).quantization.scales[0];
  };
  SUBCASE("methods") {
    const Ranges ranges = calibrate(model, read_samples("calibration.npy"));
    const Ranges narrower = calibrate(model, samples, {.method = Percentile{.min = 5, .max = 95}});
    CHECK(first_scales(narrower) < first_scales(ranges));
  }
  SUBCASE("statistics") {
    Statistics statistics = measure(model, samples, {.sample_ranges = true, .histograms = true});
    replace_file("a.stats", statistics_bytes(statistics).span());
    statistics.merge(read_statistics(map_file("a.stats")));
    const Ranges ranges = statistics.ranges(model, Percentile{});
    CHECK(statistics.samples == 2 * samples.size());
    CHECK(first_scales(ranges) <= first_scales(calibrate(model, samples)));
  }
}

TEST_CASE_FIXTURE(WithDigits, "checking") {
  const Model float_model = model;
  const Samples images = read_samples("test_images.npy");
  quantize_by_recipe<S8>(model, samples);

  const Comparison result = compare(float_model, model, images, {.labels = read_npy("test_labels.npy")});
  CHECK(result.outputs.at(0).accuracy > 0.95);

  const std::vector<Violation> violations = verify<S8, target::Micro>(model);
  CHECK(violations.empty());
}

TEST_CASE_FIXTURE(WithDigits, "passes") {
  const Warnings warnings = optimize(model);      // The default passes,
  optimize<FoldConstants, MergeReshapes>(model);  // or those that you name.
  CHECK(warnings.empty());
  CHECK(is_seven(Interpreter{model}.run(std::vector{read_npy("image.npy")}).at(0).bytes.to_vector<float>()));
}

TEST_CASE_FIXTURE(InDigitsFolder, "the library: running") {
  const std::vector<float> image = read_npy("image.npy").bytes.to_vector<float>();
  Interpreter interpreter{read_model("digits.tflite"), {.threads = 2}};
  std::ranges::copy(image, interpreter.input<float>(0).begin());
  interpreter.run();
  const View<const float> scores = interpreter.output<float>(0);
  CHECK(is_seven(scores));
}

TEST_CASE_FIXTURE(InDigitsFolder, "the library: files") {
  const Model model = read_model("digits.tflite");         // The content tells the format.
  write_model(model, "digits.circle", {.origins = true});  // The extension picks it.
  const Bytes bytes = write_model(model, Format::tflite);  // In memory; read_model() takes these too.
  CHECK(read_model("digits.circle").format == Format::circle);
  CHECK(read_model(bytes).format == Format::tflite);
}

TEST_CASE("the page of limits has the code's own figures") {
  const std::vector<char> content = map_file(QGRAPH_ROOT "/docs/limits.md").to_vector<char>();
  const std::string page{content.begin(), content.end()};
  const auto stated = [&](std::string_view row) {
    const std::size_t cell = page.find(" | ", page.find(text("\n| ", row))) + 3;
    std::string figure = page.substr(cell, page.find(' ', cell) - cell);
    std::erase(figure, ',');
    return figure.starts_with("2^") ? 1ULL << std::stoul(figure.substr(2)) : std::stoull(figure);
  };
  CHECK(stated("Dimensions") == max_rank);
  CHECK(stated("Elements") == max_elements);
  CHECK(stated("Tensors, and nodes") == detail::max_graph_size);
  CHECK(stated("Subgraphs |") == detail::max_subgraphs);
  CHECK(stated("Subgraphs in a chain") == detail::max_nesting);
  CHECK(stated("Subgraphs in a chain") == max_call_depth);
  CHECK(stated("Nodes and operands") == max_inlined_growth);
  CHECK((stated("Memory") << 30U) == InterpreterOptions{}.memory_limit);
  CHECK(stated("Rounds") == InterpreterOptions{}.max_loop_iterations);
}
