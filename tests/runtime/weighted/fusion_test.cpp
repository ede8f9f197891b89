#include <algorithm>
#include <cmath>
#include <vector>

#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/ops/unary.hpp"
#include "support/layers.hpp"
#include "support/paths.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

// Random networks of the nodes that run together, in float or int8.
class NetBuilder {
 public:
  NetBuilder(Random& random, bool quantized, const Shape& input) : random_{random}, quantized_{quantized} {
    inputs.push_back(quantized ? random.array<std::int8_t>(input) : random.array<float>(input));
    last = builder_.input("input", inputs[0].type, input, activation().quantization);
  }

  std::vector<Array> inputs;
  TensorId last;

  [[nodiscard]] Shape shape() { return builder_.graph().tensor(last).shape; }

  template <class Op>
  void layer(const Op& op, const Shape& filter) {
    const int channels = filter[Op::roles[1].channel_axis];
    const float gain = std::sqrt(3.F * static_cast<float>(channels) / static_cast<float>(filter.elements()));
    std::vector<float> reals(static_cast<std::size_t>(filter.elements()));
    for (float& value : reals) value = random_.real(-gain, gain);
    const TensorId weights =
        quantized_ ? builder_.constant("filter", random_.array<std::int8_t>(filter), Quantization::of({gain / 128, 0}))
                   : builder_.constant("filter", Array::of<float>(filter, reals));
    last = builder_.add(op, {last, weights}, activation());
  }

  void pad(int top, int bottom, int left, int right) {
    const Array borders = Array::of<std::int32_t>({4, 2}, {0, 0, top, bottom, left, right, 0, 0});
    last = builder_.add(Pad{}, {last, builder_.constant("borders", borders)},
                        {.quantization = builder_.graph().tensor(last).quantization});
  }

  void add(TensorId other) { last = builder_.add(Add{}, {other, last}, activation()); }

  void random_step() {
    const TensorId before = last;
    const Shape input = shape();
    const int taps = random_.pick({1, 3, 3, 5});
    const int stride = random_.pick({1, 1, 1, 2});
    const bool padded = random_.between(0, 3) == 0;
    if (padded) pad(random_.between(0, 6), taps, taps, random_.between(0, 2));
    const Padding padding = padded ? Padding::valid : Padding::same;
    const int dilation = padded ? 1 : random_.pick({1, 1, 1, 2});
    if (random_.between(0, 2) == 0) {
      layer(DepthwiseConv2D{.padding = padding, .stride_h = stride, .stride_w = stride, .dilation_h = dilation},
            {1, taps, taps, input[3]});
    } else {
      const int side = std::min(taps, random_.pick({1, 3}));
      layer(Conv2D{.padding = padding,
                   .stride_h = stride,
                   .stride_w = stride,
                   .dilation_h = dilation,
                   .activation = Activation::relu},
            {random_.pick({input[3], input[3], 8, 16, 40, 96}), side, side, input[3]});
    }
    if (shape() == input && random_.between(0, 1) == 0) add(before);
  }

  Model finish(std::vector<TensorId> outputs) { return builder_.finish_model(std::move(outputs)); }

 private:
  Tensor activation() {
    return quantized_ ? Tensor{.quantization = Quantization::of({0.02F, random_.between(-40, 40)})} : Tensor{};
  }

  Random& random_;
  bool quantized_;
  GraphBuilder builder_;
};

int count_fused(Interpreter& interpreter) {
  const std::vector<NodeProfile> nodes = interpreter.profile();
  return static_cast<int>(
      std::ranges::count_if(nodes, [](const NodeProfile& node) { return node.kernel.ends_with("fused"); }));
}

// An observer needs every tensor, so it keeps the nodes apart.
InterpreterOptions node_by_node() {
  return {.observer = [](int /*graph*/, TensorId /*tensor*/, const Value& /*value*/) {}};
}

}  // namespace

TEST_CASE("nodes that run together give the bits of nodes that run one by one") {
  int fused = 0;
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    NetBuilder net{random,
                   seed % 2 == 0,
                   {random.pick({1, 1, 3}), random.between(1, 70), random.between(1, 70), random.pick({3, 16, 32})}};
    std::vector<TensorId> outputs;
    for (int steps = random.between(2, 6); steps > 0; --steps) {
      net.random_step();
      if (steps == 1 || random.between(0, 7) == 0) outputs.push_back(net.last);
    }
    const Model model = net.finish(outputs);
    Interpreter apart{model, node_by_node()};
    const std::vector<Array> expected = apart.run(net.inputs);
    CHECK(count_fused(apart) == 0);
    for (const int threads : {1, 2, 5}) {
      CAPTURE(threads);
      Interpreter together{model, {.threads = threads}};
      fused += count_fused(together);
      CHECK(together.run(net.inputs) == expected);
    }
  }
  CHECK(fused > 200);
}

TEST_CASE("a Pad becomes part of the convolution after it, unless something else reads it") {
  for (const bool is_output : {false, true}) {
    Random random{1};
    NetBuilder net{random, true, {1, 6, 5, 4}};
    net.pad(4, 0, 1, 5);
    const TensorId padded = net.last;
    net.layer(Conv2D{}, {7, 3, 3, 4});
    const Model model = net.finish(is_output ? std::vector{net.last, padded} : std::vector{net.last});
    check_paths_agree(model, net.inputs);
    CHECK((Interpreter{model}.profile().front().kernel == "fused") != is_output);
  }
}

TEST_CASE("the wide tensors inside an inverted residual take no room in the arena") {
  Random random{2};
  NetBuilder net{random, false, {1, 64, 64, 16}};
  net.layer(Conv2D{}, {96, 1, 1, 16});
  net.layer(DepthwiseConv2D{}, {1, 3, 3, 96});
  net.layer(Conv2D{}, {16, 1, 1, 96});
  CHECK(Interpreter{net.finish({net.last})}.arena_bytes() == sizeof(float) * 64 * 64 * 16);
}
