// Quantizes a float model to int8 with plain functions, and runs it. Start it in a copy of examples/digits.

#include <algorithm>
#include <cstdio>
#include <qgraph/qgraph.hpp>

using namespace qgraph;

int main() {
  Model model = read_model("digits.tflite");
  RecipeOptions options;
  options.io = Io::float32;
  const QuantizeReport report = quantize_by_recipe<S8>(model, read_samples("calibration.npy"), options);
  for (const std::string& warning : report.warnings) std::puts(warning.c_str());
  write_model(model, "small.tflite");

  Interpreter interpreter{model};
  interpreter.set_input(0, read_npy("image.npy"));
  interpreter.run();
  const View<const float> scores = interpreter.output<float>(0);
  const auto digit = std::ranges::max_element(scores) - scores.begin();
  std::printf("The image shows a %td.\n", digit);
  return digit == 7 ? 0 : 1;
}
