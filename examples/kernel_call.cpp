// One int8 convolution on plain memory, with no model, graph or interpreter.

#include <cstdint>
#include <cstdio>
#include <qgraph/kernels/packed_convolution.hpp>
#include <vector>

using namespace qgraph;

int main() {
  // A 3x3 filter that averages, over a 4x4 image with one channel.
  const std::vector<std::int8_t> image{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23, 30, 31, 32, 33};
  const std::vector<std::int8_t> filter(9, 1);
  const float input_scale = 1;
  const float filter_scale = 1.F / 9;
  const float output_scale = 0.5F;

  const WindowAxis axis = WindowAxis::slide(Padding::valid, /*input=*/4, /*taps=*/3, /*stride=*/1);
  const ConvolutionShape shape{.window = {.y = axis, .x = axis}, .input_channels = 1, .output_channels = 1};
  LayerArithmetic<std::int8_t> arithmetic;
  arithmetic.weight_zeros = {0};  // Like the multipliers, one for each output channel.
  arithmetic.multipliers = {Multiplier::of(input_scale * filter_scale / output_scale)};

  PackedConvolution<std::int8_t> convolution{shape, arithmetic, filter};
  std::vector<std::int8_t> output(4);
  convolution.run(image, output);

  std::printf("The means are 11, 12, 21 and 22; in halves: %d %d %d %d\n", output[0], output[1], output[2], output[3]);
  return output == std::vector<std::int8_t>{22, 24, 42, 44} ? 0 : 1;
}
