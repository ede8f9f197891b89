// Built twice with different flags, once with TUNED defined.

#include "unit.hpp"

#include <qgraph/qgraph.hpp>

using namespace qgraph;

namespace {

void quantize_file(const std::string& model_file, const std::string& samples, const std::string& quantized) {
  Model model = read_model(model_file);
  Pipeline<target::LiteRt, Optimize<>, Calibrate<>, Quantize<S8, PerChannel>, Verify<S8>>{}.run(model,
                                                                                                read_samples(samples));
  write_model(model, quantized);
}

std::vector<Array> run_file(const std::string& quantized, const std::string& samples_file) {
  const Samples samples = read_samples(samples_file);
  Interpreter interpreter{read_model(quantized)};
  const Affine affine = interpreter.input_value(0).affine();
  std::vector<Array> results;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const std::vector<Array> sample = samples[index];
    std::ranges::transform(sample[0].view<float>(), interpreter.input<std::int8_t>(0).begin(),
                           [&](float real) { return affine.quantize<std::int8_t>(real); });
    interpreter.run();
    results.push_back(interpreter.output_array(0));
  }
  return results;
}

}  // namespace

#ifdef TUNED
const Unit tuned{quantize_file, run_file};
#else
const Unit plain{quantize_file, run_file};
#endif
