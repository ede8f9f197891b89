// Optimizes, calibrates, quantizes, verifies and runs a small CNN, and compares it with the float original.
#include <algorithm>
#include <cstdint>
#include <digits_files.hpp>
#include <exception>
#include <iomanip>
#include <iostream>
#include <set>
#include <span>
#include <string>

#include "kernels.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/quant/stages.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"
#include "qgraph/runtime/timing.hpp"

using namespace qgraph;

namespace {

using Deploy = Pipeline<target::LiteRt, Optimize<>, Calibrate<>, Quantize<S8, PerChannel>, Verify<S8>>;

struct Score {
  std::size_t right = 0;
  std::size_t file_bytes = 0;
  std::size_t arena_bytes = 0;
  double microseconds = 0;
  std::string convolutions;
};

// The digit that a model whose input and output hold `T` sees in an image.
template <class T>
std::ptrdiff_t classify(BasicInterpreter& interpreter, View<const float> image) {
  if constexpr (QuantizedElement<T>) {
    const Affine affine = interpreter.input_value(0).affine();
    std::ranges::transform(image, interpreter.input<T>(0).begin(),
                           [&](float real) { return affine.quantize<T>(real); });
  } else {
    std::ranges::copy(image, interpreter.input<T>(0).begin());
  }
  interpreter.run();
  const View<const T> scores = interpreter.output<T>(0);
  return std::ranges::max_element(scores) - scores.begin();
}

std::string convolution_kernels(BasicInterpreter& interpreter) {
  std::set<std::string> names;
  for (const NodeProfile& entry : interpreter.profile()) {
    if (interpreter.model().main().node(entry.node).operation.is<Conv2D>()) names.insert(entry.kernel);
  }
  std::string joined;
  for (const std::string& name : names) joined += (joined.empty() ? "" : ", ") + name;
  return joined;
}

template <class T>
Score score(const Bytes& file, const KernelSet& kernels, const Samples& images, View<const std::uint8_t> labels) {
  BasicInterpreter interpreter{read_model(file), kernels};
  Score result{.file_bytes = file.size(), .arena_bytes = interpreter.arena_bytes()};
  for (std::size_t index = 0; const std::uint8_t label : labels) {
    result.right += classify<T>(interpreter, images[index++][0].view<float>()) == label ? 1 : 0;
  }
  result.microseconds = time_runs(interpreter, 0.2).median_seconds * 1e6;
  result.convolutions = convolution_kernels(interpreter);
  return result;
}

void print_row(const char* title, const auto& before, const auto& after) {
  std::cout << std::left << std::setw(22) << title << std::right << std::setw(32) << before << std::setw(32) << after
            << '\n';
}

int run() {
  const KernelSet kernels = digits_kernels();
  const Bytes float_file = Bytes::copy(digits_tflite);
  const Samples calibration = Samples::stacked({read_npy(Bytes::copy(calibration_npy))});

  Model model = read_model(float_file);
  for (const std::string& warning : Deploy{}.run(model, calibration, kernels)) std::cerr << warning << '\n';
  const Bytes quantized_file = write_model(model, Format::tflite);

  const Samples images = Samples::stacked({read_npy(Bytes::copy(test_images_npy))});
  const Array labels = read_npy(Bytes::copy(test_labels_npy));
  const Score before = score<float>(float_file, kernels, images, labels.view<std::uint8_t>());
  const Score after = score<std::int8_t>(quantized_file, kernels, images, labels.view<std::uint8_t>());
  const auto percent = [&](const Score& of) {
    return 100 * static_cast<double>(of.right) / static_cast<double>(images.size());
  };

  std::cout << "A CNN for handwritten digits: optimized, calibrated on " << calibration.size()
            << " images, quantized, verified for LiteRT,\nand run on " << images.size() << " held-out images.\n\n"
            << std::fixed << std::setprecision(1);
  print_row("", "float32", "int8");
  print_row("accuracy, %", percent(before), percent(after));
  print_row("file, bytes", before.file_bytes, after.file_bytes);
  print_row("arena, bytes", before.arena_bytes, after.arena_bytes);
  print_row("median latency, us", before.microseconds, after.microseconds);
  print_row("convolutions", before.convolutions, after.convolutions);

  require(percent(before) > 95 && percent(after) > percent(before) - 1, "a model is less accurate than it should be");
  require(after.convolutions.starts_with("im2col"), "the convolutions did not run on the im2col path");
  return 0;
}

}  // namespace

int main() {
  try {
    return run();
  } catch (const std::exception& error) {
    std::cerr << "digits: " << error.what() << '\n';
    return 1;
  }
}
