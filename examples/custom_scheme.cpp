// A scheme, a target and a verifier rule of your own, for an accelerator that has no zero points and few channels.
// Start it in a copy of examples/digits.

#include <cstdio>
#include <qgraph/qgraph.hpp>

using namespace qgraph;

struct SymmetricS8 : S8 {
  static constexpr std::string_view name = "symmetric_s8";
  static constexpr bool symmetric_activations = true;
};

struct Accelerator : target::LiteRt {
  using PerLayerSchemes = TypeList<>;
  using PerChannelSchemes = TypeList<SymmetricS8>;
};

template <Scheme S>
struct qgraph::VerifierRule<Conv2D, S, Accelerator> {
  static void check(NodeCheck& node) {
    const int channels = node.output().shape[3];
    node.expect(channels <= 32, "it has ", channels, " channels, and the accelerator takes at most 32");
  }
};

int main() {
  Model model = read_model("digits.tflite");
  const Samples samples = read_samples("calibration.npy");

  const QuantizeReport report = quantize_by_recipe<SymmetricS8, Accelerator>(model, samples);
  for (const std::string& warning : report.warnings) std::puts(warning.c_str());

  // Of the three convolutions, the last has 64 channels.
  int in_float = 0;
  for (const NodeReport& node : report.nodes[0]) in_float += node.operation == "Conv2D" && node.stays_float ? 1 : 0;
  const bool is_symmetric = Interpreter{model}.input_value(0).affine().zero_point == 0;
  return in_float == 1 && is_symmetric && verify<SymmetricS8, Accelerator>(model).empty() ? 0 : 1;
}
