// The main job, with every pass and kernel.
// usage: whole_job FLOAT.tflite SAMPLES.npy OUT.tflite

#include <qgraph/qgraph.hpp>

using namespace qgraph;

int main(int count, char** arguments) {
  if (count != 4) return 2;
  Model model = read_model(arguments[1]);
  using Deploy = Pipeline<target::LiteRt, Optimize<>, Calibrate<>, Quantize<S8, PerChannel>, Verify<S8>>;
  Deploy{}.run(model, read_samples(arguments[2]));
  write_model(model, arguments[3]);

  Interpreter interpreter{model};
  interpreter.run();
}
