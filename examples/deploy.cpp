// A compile-time pipeline: from a float .tflite file to a verified uint8 .circle file, and a run of it.
// usage: example_deploy MODEL.tflite SAMPLES.npy OUT.circle

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <qgraph/qgraph.hpp>

using namespace qgraph;

int main(int count, char** arguments) {
  if (count != 4) return 2;
  Model model = read_model(arguments[1]);
  const Samples samples = read_samples(arguments[2]);
  const std::vector<Array> first = samples[0];

  Interpreter original{model};
  std::ranges::copy(first[0].view<float>(), original.input<float>(0).begin());
  original.run();

  using Deploy =
      Pipeline<target::One, Optimize<SubstituteSqueezeToReshape>, Calibrate<>, Quantize<U8, PerChannel>, Verify<U8>>;
  Deploy{}.run(model, samples);
  write_model(model, arguments[3]);

  Interpreter quantized{read_model(arguments[3])};
  const Affine input = quantized.input_value(0).affine();
  std::ranges::transform(first[0].view<float>(), quantized.input<std::uint8_t>(0).begin(),
                         [&](float real) { return input.quantize<std::uint8_t>(real); });
  quantized.run();

  const auto best = [](const auto& scores) { return std::ranges::max_element(scores) - scores.begin(); };
  const auto before = best(original.output<float>(0));
  const auto after = best(quantized.output<std::uint8_t>(0));
  std::printf("The first sample is class %td in float, and class %td in uint8.\n", before, after);
  return before == after ? 0 : 1;
}
