#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/ops/matrix.hpp"
#include "qgraph/ops/movement/joining.hpp"
#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/ops/movement/reshaping.hpp"
#include "qgraph/ops/normalization.hpp"
#include "qgraph/ops/pooling.hpp"
#include "qgraph/ops/reduction.hpp"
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

// Random graphs of images, in which any tensor may be read several times, be an output, or be read by nothing.
class TangleBuilder {
 public:
  TangleBuilder(Random& random, ElementType type, const Shape& input) : random_{random}, type_{type} {
    tensors_.push_back(builder_.input("input", type, input, activation().quantization));
  }

  bool has_floats = false;

  Array values(const Shape& shape) {
    using Types = TypeList<std::uint8_t, std::int8_t, std::int16_t, float>;
    return dispatch(Types{}, type_, [&]<class T>() { return random_.array<T>(shape); });
  }

  void grow() {
    const int last = static_cast<int>(tensors_.size()) - 1;
    const TensorId x = tensors_.begin()[random_.between(0, 2) > 0 ? last : random_.between(0, last)];
    const int kind = random_.between(0, 2);
    const TensorId made = kind == 0 ? layer(x) : (kind == 1 ? elementwise(x) : other(x));
    if (shape(made).elements() < 200'000) tensors_.push_back(made);
    if (random_.between(0, 6) == 0) outputs_.push_back(made);
  }

  Model finish() {
    if (outputs_.empty() || outputs_.back() != tensors_.back()) outputs_.push_back(tensors_.back());
    return builder_.finish_model(outputs_);
  }

 private:
  Shape shape(TensorId id) { return builder_.graph().tensor(id).shape; }
  Tensor like(TensorId id) { return {.quantization = builder_.graph().tensor(id).quantization}; }

  Tensor activation() {
    if (type_ == ElementType::float32) return {};
    if (type_ == ElementType::int16) return {.quantization = Quantization::of({random_.real(1e-4F, 2e-4F), 0})};
    const int middle = type_ == ElementType::uint8 ? 128 : 0;
    return {.quantization = Quantization::of({random_.real(0.02F, 0.04F), middle + random_.between(-40, 40)})};
  }

  Tensor probability() {
    return type_ == ElementType::float32 ? Tensor{}
                                         : Tensor{.quantization = Quantization::of(probability_output(type_))};
  }

  TensorId ints(const Shape& dims, std::vector<std::int32_t> list) {
    return builder_.constant("list", Array::of<std::int32_t>(dims, std::move(list)));
  }

  TensorId weights(const Shape& dims, std::int64_t depth) {
    if (type_ == ElementType::float32) return builder_.constant("weights", values(dims));
    const bool is_signed = type_ != ElementType::uint8;
    const Affine affine{0.014F / std::sqrt(static_cast<float>(depth)), is_signed ? 0 : random_.between(120, 136)};
    return builder_.constant("weights", is_signed ? random_.array<std::int8_t>(dims) : values(dims),
                             Quantization::of(affine));
  }

  // One that has the axes of `x` or, if it may `broadcast`, ones in their place. It may be `x` itself.
  TensorId partner(TensorId x, int axes, bool broadcast) {
    std::vector<TensorId> fitting;
    for (const TensorId id : tensors_) {
      bool fits = true;
      for (int axis = 0; axis < axes; ++axis)
        fits = fits && (shape(id)[axis] == shape(x)[axis] || (broadcast && shape(id)[axis] == 1));
      if (fits) fitting.push_back(id);
    }
    return fitting.begin()[random_.between(0, static_cast<int>(fitting.size()) - 1)];
  }

  TensorId layer(TensorId x) {
    const int depth = shape(x)[3];
    const int channels = random_.pick({depth, depth, 1, 4, 16, 40});
    const int taps = random_.pick({1, 2, 3, 3, 5});
    const int stride = random_.pick({1, 1, 1, 2, 3});
    const int dilation = random_.pick({1, 1, 1, 2});
    const int kind = random_.between(0, 4);
    if (kind == 0)
      return builder_.add(FullyConnected{.keep_num_dims = true}, {x, weights({channels, depth}, depth)}, activation());
    Padding padding = Padding::same;
    if (random_.between(0, 2) == 0) {
      const int top = random_.between(0, 9);
      const int left = random_.between(0, 9);
      x = builder_.add(Pad{}, {x, ints({4, 2}, {0, 0, top, 9 - top, left, 9 - left, 0, 0})}, like(x));
      padding = random_.pick({Padding::same, Padding::valid});
      if (random_.between(0, 3) == 0) tensors_.push_back(x);
    }
    if (kind == 1) {
      return builder_.add(
          DepthwiseConv2D{.padding = padding, .stride_h = stride, .stride_w = stride, .dilation_h = dilation},
          {x, weights({1, taps, taps, depth}, taps * taps)}, activation());
    }
    return builder_.add(Conv2D{.padding = padding, .stride_h = stride, .stride_w = stride, .dilation_h = dilation},
                        {x, weights({channels, taps, taps, depth}, taps * taps * depth)}, activation());
  }

  TensorId elementwise(TensorId x) {
    const int kind = random_.between(0, 6);
    if (kind == 0) return builder_.add(Relu{}, {x}, activation());
    if (kind <= 2) {
      const TensorId gate = builder_.add(Logistic{}, {x}, probability());
      if (random_.between(0, 2) == 0) tensors_.push_back(gate);
      return builder_.add(Mul{}, {x, gate}, activation());
    }
    if (kind == 3 && type_ != ElementType::float32) {
      Tensor stored = activation();
      stored.type = type_;
      has_floats = true;
      return builder_.add(QuantizeOp{}, {builder_.add(Tanh{}, {builder_.add(Dequantize{}, {x})})}, stored);
    }
    const Shape dims{random_.pick({1, shape(x)[3]})};
    const TensorId y = random_.between(0, 2) > 0 ? partner(x, 4, true)
                                                 : builder_.constant("term", values(dims), activation().quantization);
    return kind == 4 ? builder_.add(Mul{}, {y, x}, activation()) : builder_.add(Add{}, {x, y}, activation());
  }

  TensorId other(TensorId x) {
    const int kind = random_.between(0, 7);
    const auto pool = [&]<class Op>(Op op) {
      op.stride_h = op.stride_w = random_.pick({1, 1, 2});
      op.filter_height = op.filter_width = random_.between(1, 4);
      op.padding = Padding::same;
      return builder_.add(op, {x}, like(x));
    };
    if (kind == 0) return pool(MaxPool2D{});
    if (kind == 1) return pool(AveragePool2D{});
    if (kind == 2) return builder_.add(Softmax{.beta = 1}, {x}, probability());
    if (kind == 3) return builder_.add(Reshape{}, {x, ints({4}, {1, -1, 1, shape(x)[3]})}, like(x));
    if (kind == 4) {
      Mean mean;
      mean.keep_dims = true;
      return builder_.add(mean, {x, ints({2}, {random_.pick({1, 2}), random_.pick({2, 3})})}, activation());
    }
    if (kind == 5 && type_ != ElementType::uint8 && shape(x)[2] < 100)
      return builder_.add(BatchMatMul{.adj_y = true}, {x, x}, activation());
    std::vector<TensorId> parts{x, partner(x, 3, false)};
    if (random_.between(0, 1) == 0) parts.push_back(partner(x, 3, false));
    return builder_.add(Concatenation{.axis = 3}, parts, like(x));
  }

  Random& random_;
  ElementType type_;
  GraphBuilder builder_;
  std::vector<TensorId> tensors_;
  std::vector<TensorId> outputs_;
};

// Nothing if the graph makes no sense for the input's shape.
std::optional<std::vector<Array>> run_resized(Interpreter& interpreter, const Array& input) {
  try {
    interpreter.resize_input(0, input.shape);
    return interpreter.run(std::array{input});
  } catch (const Error&) {
    return {};
  }
}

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

TEST_CASE("fusion changes no bit in a graph with shared tensors and broadcasts, also after resizing") {
  int fused = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const ElementType type =
        random.pick({ElementType::float32, ElementType::int8, ElementType::uint8, ElementType::int16});
    const int depth = random.pick({1, 3, 16, 24});
    const auto any_shape = [&](int least) {
      const auto side = [&] { return random.between(least, random.pick({3, 20, 50})); };
      return Shape{random.pick({1, 1, 2}), side(), side(), depth};
    };
    const Shape declared = any_shape(1);
    TangleBuilder net{random, type, declared};
    for (int nodes = random.between(2, 10); nodes > 0; --nodes) net.grow();
    const Model model = net.finish();
    const bool is_exact = type != ElementType::float32 && !net.has_floats;
    const std::vector<InterpreterOptions> paths = fast_paths();
    const Kernels kernels = paths[seed % paths.size()].kernels;
    InterpreterOptions apart = node_by_node();
    apart.kernels = is_exact ? Kernels::reference : kernels;
    Interpreter judge{model, apart};
    Interpreter together{model, {.kernels = kernels, .threads = random.pick({1, 2, 5})}};
    fused += count_fused(together);
    for (const Shape& shape : {declared, any_shape(0), declared}) {
      CAPTURE(to_string(shape));
      const Array input = net.values(shape);
      const auto expected = run_resized(judge, input);
      CHECK((expected || shape != declared));
      CHECK(run_resized(together, input) == expected);
    }
  }
  CHECK(fused > 50);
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

TEST_CASE("with threads, what a kernel reads past its input is no other tensor") {
  GraphBuilder builder;
  const TensorId first = builder.add(Abs{}, {builder.input("input", ElementType::float32, {16})});
  const Model model = builder.finish_model({builder.add(Neg{}, {first})});
  CHECK(Interpreter{model, {.threads = 2}}.arena_bytes() == Interpreter{model}.arena_bytes() + 2 * buffer_slack);
}
