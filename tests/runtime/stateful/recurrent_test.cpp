#include "qgraph/ops/recurrent.hpp"

#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

#include "qgraph/kernels/reference/integer_lstm.hpp"
#include "qgraph/kernels/simd/gates.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

// Inputs from 1 on, by position.
using Parts = std::map<int, Tensor>;

template <class T = float>
Tensor fixed_tensor(const Shape& shape, std::vector<T> values, Quantization quantization = {}) {
  return {.type = element_type_of<T>, .shape = shape, .quantization = quantization, .data = Bytes::own(values)};
}

template <class T = float>
Tensor state(const Shape& shape, Quantization quantization = {}) {
  return {.type = element_type_of<T>, .shape = shape, .quantization = quantization, .is_variable = true};
}

// Its output is quantized like its input, and so is its last intermediate.
template <class Op>
Model model_of(const Op& op, const Array& input, const Parts& parts, const Quantization& quantization = {}) {
  GraphBuilder builder;
  Graph& graph = builder.graph();
  Node node{Operation::of(op), {builder.input("x", input.type, input.shape, quantization)}};
  for (const auto& [position, tensor] : parts) {
    node.inputs.resize(position);
    node.inputs.push_back(graph.add_tensor(tensor));
  }
  node.outputs = {graph.add_tensor({.type = input.type, .quantization = quantization})};
  node.intermediates.assign(5, graph.add_tensor({.type = input.type, .quantization = quantization}));
  graph.add_node(node);
  return builder.finish_model(node.outputs);
}

template <class T = float>
std::vector<T> step(Interpreter& interpreter, const Array& input) {
  return values_of<T>(interpreter.run(std::vector{input})[0]);
}

template <class Op>
std::vector<float> run_once(const Op& op, const Array& input, const Parts& parts) {
  Interpreter interpreter{model_of(op, input, parts)};
  return step(interpreter, input);
}

// state = 2·x + state / 2 + 1
Parts rnn_parts(int batches, int first = 1) {
  return {{first, fixed_tensor<float>({1, 1}, {2})},
          {first + 1, fixed_tensor<float>({1, 1}, {0.5F})},
          {first + 2, fixed_tensor<float>({1}, {1})},
          {first + 3, state({batches, 1})}};
}

template <class Op>
Op linear(Op op = {}) {
  op.activation = Activation::none;
  return op;
}

// One cell. Gate g weighs its input by (g + 1) / 4 and the last output by -1/2, and has a bias of 1/4.
const std::vector<float> sequence{0.5F, -0.75F, 0.875F, 0.25F};

std::vector<double> lstm_by_hand() {
  std::vector<double> outputs;
  double cell = 0;
  double output = 0;
  for (const double x : sequence) {
    const auto sum = [&](int gate) { return (gate + 1) / 4.0 * x - output / 2 + 0.25; };
    const auto open = [&](int gate) { return 1 / (1 + std::exp(-sum(gate))); };
    cell = open(1) * cell + open(0) * std::tanh(sum(2));
    outputs.push_back(output = open(3) * std::tanh(cell));
  }
  return outputs;
}

// `T` is the type of the activations and `step` their scale, or 1 for floats.
template <class T, class Weight, class Bias, class Cell>
Parts lstm_parts(float step = 1, int first = 1, int states = 18) {
  const float weight_step = std::is_integral_v<Weight> ? 1.0F / 64 : 1;
  const float bias_step = std::is_integral_v<Bias> ? step * weight_step : 1;
  Parts parts{{states, state<T>({1, 1}, affine(step))}, {states + 1, state<Cell>({1, 1}, affine(0x1p-11F))}};
  for (int gate = 0; gate < 4; ++gate) {
    parts[first + gate] = fixed_tensor<Weight>({1, 1}, {Weight((gate + 1) / 4.0F / weight_step)}, affine(weight_step));
    parts[first + 4 + gate] = fixed_tensor<Weight>({1, 1}, {Weight(-0.5F / weight_step)}, affine(weight_step));
    parts[first + 11 + gate] = fixed_tensor<Bias>({1}, {Bias(0.25F / bias_step)});
  }
  return parts;
}

template <class T, class Weight, class Bias, class Cell>
void check_lstm(const TargetRules& target, float scale, double tolerance) {
  std::vector<T> stored;
  stored.reserve(sequence.size());
  for (const float x : sequence) stored.push_back(static_cast<T>(x / scale));
  const Array input = Array::of({1, 4, 1}, stored);
  const Parts parts = lstm_parts<T, Weight, Bias, Cell>(scale);
  Interpreter interpreter{model_of(UnidirectionalSequenceLstm{}, input, parts, affine(scale)), {.target = target}};
  const std::vector<T> outputs = step<T>(interpreter, input);
  for (std::size_t at = 0; const double expected : lstm_by_hand())
    CHECK(std::abs(outputs.at(at++) * scale - expected) < tolerance);
  CHECK(step<T>(interpreter, input) != outputs);
  interpreter.reset();
  CHECK(step<T>(interpreter, input) == outputs);
}

const auto float_lstm = [](int first = 1, int states = 18) {
  return lstm_parts<float, float, float, float>(1, first, states);
};

template <class T>
Tensor random_tensor(Random& random, const Shape& shape, float scale = 1) {
  return fixed_tensor<T>(shape, values_of<T>(random.array<T>(shape)),
                         std::is_integral_v<T> ? affine(scale) : Quantization{});
}

// Two runs, so that the state counts too.
void check_recurrent_paths(const Model& model, const Array& input, const TargetRules& target = target::LiteRt::rules) {
  const auto second_run = [&](InterpreterOptions options) {
    options.target = target;
    Interpreter interpreter{model, options};
    CHECK((interpreter.profile().back().kernel == "reference") == (options.kernels == Kernels::reference));
    interpreter.run(std::vector{input});
    return interpreter.run(std::vector{input})[0];
  };
  const Array expected = second_run({.kernels = Kernels::reference});
  for (const InterpreterOptions& path : fast_paths())
    CHECK_MESSAGE(agree(expected, second_run(path)), to_string(path.kernels));
}

// With or without an input gate, peepholes, a projection and normalization, by the bits of `variant`.
template <class T, class Weight>
void check_random_lstm(unsigned variant, const TargetRules& target = target::LiteRt::rules) {
  constexpr bool is_integer = std::is_integral_v<T>;
  using Wide = std::conditional_t<is_integer, std::int16_t, float>;
  using Bias = std::conditional_t<is_integer, std::int32_t, float>;
  CAPTURE(variant);
  Random random{variant};
  const int inputs = random.pick({1, 7, 33});
  const int cells = random.pick({3, 16, 37});
  const int outputs = (variant & 4U) != 0 ? random.between(1, cells) : cells;
  const Quantization steps = is_integer ? affine(1.F / 128, random.between(-9, 9)) : Quantization{};
  const float scale = random.pick({0.002F, 0.05F});
  Parts parts{{18, state<T>({2, outputs}, steps)}, {19, state<Wide>({2, cells}, affine(0x1p-11F))}};
  for (int gate = (variant & 1U) != 0 ? 1 : 0; gate < 4; ++gate) {
    parts[1 + gate] = random_tensor<Weight>(random, {cells, inputs}, scale);
    parts[5 + gate] = random_tensor<Weight>(random, {cells, outputs}, scale);
    parts[12 + gate] = random_tensor<Bias>(random, {cells});
    if ((variant & 2U) != 0 && gate != 2)
      parts[9 + std::min(gate, 2)] =
          random_tensor<std::conditional_t<is_integer, Wide, Weight>>(random, {cells}, 3e-5F);
    if ((variant & 8U) != 0) parts[20 + gate] = random_tensor<Wide>(random, {cells}, 3e-5F);
  }
  if ((variant & 4U) != 0) parts[16] = random_tensor<Weight>(random, {outputs, cells}, 0.002F);
  UnidirectionalSequenceLstm op;
  op.cell_clip = random.pick({0.F, 0.7F});
  op.asymmetric_quantize_inputs = variant % 3 == 0;
  const Array input = random.array<T>({2, 3, inputs});
  check_recurrent_paths(model_of(op, input, parts, steps), input, target);
}

}  // namespace

TEST_CASE("an RNN keeps its state between runs until it is reset") {
  const Array one = Array::of<float>({1, 1}, {1});
  Interpreter interpreter{model_of(linear<Rnn>(), one, rnn_parts(1))};
  CHECK(step(interpreter, one) == std::vector<float>{3});
  CHECK(step(interpreter, one) == std::vector<float>{4.5F});
  interpreter.reset();
  CHECK(step(interpreter, one) == std::vector<float>{3});
}

TEST_CASE("a sequence has its batches or its time first, and may be read in both directions") {
  const Array input = Array::of<float>({2, 2, 1}, {1, 2, 3, 4});
  auto op = linear<UnidirectionalSequenceRnn>();
  CHECK(run_once(op, input, rnn_parts(2)) == std::vector<float>{3, 6.5F, 7, 12.5F});
  op.time_major = true;
  CHECK(run_once(op, input, rnn_parts(2)) == std::vector<float>{3, 5, 8.5F, 11.5F});

  Parts both = rnn_parts(2);
  both.merge(rnn_parts(2, 5));
  CHECK(run_once(linear(BidirectionalSequenceRnn{.merge_outputs = true}), input, both) ==
        std::vector<float>{3, 5.5F, 6.5F, 5, 7, 11.5F, 12.5F, 9});
}

TEST_CASE("an LSTM follows its equations in every type, and keeps its state") {
  using std::int16_t, std::int8_t;
  check_lstm<float, float, float, float>(target::LiteRt::rules, 1, 1e-6);
  check_lstm<float, int8_t, float, float>(target::LiteRt::rules, 1, 1e-6);  // A row of one value quantizes exactly.
  check_lstm<int8_t, int8_t, std::int32_t, int16_t>(target::LiteRt::rules, 0x1p-7F, 0x1p-7);
  check_lstm<int8_t, int8_t, std::int32_t, int16_t>(target::Micro::rules, 0x1p-7F, 0x1p-7);
  check_lstm<int16_t, int8_t, std::int64_t, int16_t>(target::Micro::rules, 0x1p-15F, 1e-3);
}

TEST_CASE("the stepwise and the bidirectional LSTM follow the same equations") {
  const std::vector<double> expected = lstm_by_hand();
  Interpreter stepwise{model_of(Lstm{}, Array::of<float>({1, 1}, {0}), float_lstm())};
  Parts both = float_lstm(1, 35);
  both.merge(float_lstm(18, 37));
  const Array reversed = Array::of<float>({4, 1, 1}, {sequence.rbegin(), sequence.rend()});
  const std::vector<float> merged = run_once(BidirectionalSequenceLstm{.merge_outputs = true}, reversed, both);
  for (std::size_t at = 0; at < sequence.size(); ++at) {
    CHECK(step(stepwise, Array::of<float>({1, 1}, {sequence[at]}))[0] == doctest::Approx(expected[at]));
    CHECK(merged.at(7 - 2 * at) == doctest::Approx(expected[at]));
  }
}

TEST_CASE("an LSTM whose operands do not fit is refused") {
  const auto with = [](int position, const Tensor& tensor) {
    Parts parts = float_lstm();
    parts[position] = tensor;
    return run_once(Lstm{}, Array::of<float>({1, 1}, {0}), parts);
  };
  for (const int position : {1, 2, 3, 5, 6, 7, 9, 10, 11, 16, 20, 23}) {
    CHECK_ERROR(with(position, fixed_tensor<float>({2, 1}, {0, 0})), "must have shape");
  }
  for (const int position : {12, 15, 18, 19}) CHECK_ERROR(with(position, state({2})), "must hold 1 values");
  CHECK_ERROR(with(19, fixed_tensor<float>({1}, {0})), "must be a variable");
  CHECK_ERROR(with(2, fixed_tensor<std::int32_t>({1, 1}, {0})), "is not supported");
  CHECK_ERROR(run_once(Lstm{.basic = true}, Array::of<float>({1, 1}, {0}), {}), "basic kernel");
}

TEST_CASE("an SVDF weighs the features of its last runs") {
  auto op = linear(Svdf{.rank = 2});
  const Parts reals{{1, fixed_tensor<float>({2, 1}, {1, 2})},
                    {2, fixed_tensor<float>({2, 2}, {3, 1, 0, 1})},
                    {3, fixed_tensor<float>({1}, {5})},
                    {4, state({1, 4})}};
  const Parts integers{{1, fixed_tensor<std::int8_t>({2, 1}, {1, 2}, affine(1))},
                       {2, fixed_tensor<std::int16_t>({2, 2}, {3, 1, 0, 1}, affine(1))},
                       {3, fixed_tensor<std::int32_t>({1}, {10})},
                       {4, state<std::int16_t>({1, 4}, affine(0.5F))}};
  Interpreter real{model_of(op, Array::of<float>({1, 1}, {0}), reals)};
  Interpreter integer{model_of(op, Array::of<std::int8_t>({1, 1}, {0}), integers, affine(1, -9))};
  for (int last = 0; const int x : {1, 4, -2}) {
    const int expected = 3 * last + 3 * x + 5;
    CHECK(step(real, Array::of<float>({1, 1}, {float(x)}))[0] == expected);
    CHECK(step<std::int8_t>(integer, Array::of<std::int8_t>({1, 1}, {std::int8_t(x - 9)}))[0] == expected - 9);
    last = x;
  }
  op.rank = 0;
  CHECK_ERROR(run_once(op, Array::of<float>({1, 1}, {0}), reals), "rank of 0");
}

TEST_CASE("LSTMs are the same on every path") {
  for (unsigned variant = 0; variant < 32; ++variant) {
    check_random_lstm<float, float>(variant);
    check_random_lstm<std::int8_t, std::int8_t>(variant);
    if (variant % 16 == 0) check_random_lstm<std::int8_t, std::int8_t>(variant, target::Micro::rules);
  }
}

TEST_CASE("RNNs and SVDFs are the same on every path") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const int inputs = random.pick({1, 7, 33});
    const int units = random.pick({3, 16, 70});
    const int memory = random.pick({1, 8, 21});
    const Array reals = random.array<float>({2, inputs});
    const auto weights = [&](const Shape& shape) {
      return seed % 2 == 0 ? random_tensor<float>(random, shape) : random_tensor<std::int8_t>(random, shape, 0.004F);
    };
    const Parts plain{{1, weights({units, inputs})},
                      {2, weights({units, units})},
                      {3, random_tensor<float>(random, {units})},
                      {4, state({2, units})}};
    Rnn rnn;
    rnn.activation = seed % 4 == 0 ? Activation::tanh : Activation::relu;
    rnn.asymmetric_quantize_inputs = seed % 3 == 0;
    check_recurrent_paths(model_of(rnn, reals, plain), reals);

    Svdf svdf;
    svdf.rank = random.between(1, 2);
    const int filters = units * svdf.rank;
    const Parts floats{{1, weights({filters, inputs})},
                       {2, weights({filters, memory})},
                       {3, random_tensor<float>(random, {units})},
                       {4, state({2, filters * memory})}};
    check_recurrent_paths(model_of(svdf, reals, floats), reals);
    svdf.activation = Activation::relu;
    const Array bytes = random.array<std::int8_t>({2, inputs});
    const Parts integers{{1, random_tensor<std::int8_t>(random, {filters, inputs}, 0.004F)},
                         {2, random_tensor<std::int16_t>(random, {filters, memory}, 1e-5F)},
                         {3, random_tensor<std::int32_t>(random, {units})},
                         {4, state<std::int16_t>({2, filters * memory}, affine(1e-4F))}};
    check_recurrent_paths(model_of(svdf, bytes, integers, affine(0.01F, 5)), bytes);
  }
}

TEST_CASE("the vector gates of an integer LSTM equal the plain ones for every int16 value") {
  constexpr int count = 1 << 16;
  std::vector<std::int16_t> all(count + 32);
  for (int at = 0; std::int16_t & value : all) value = static_cast<std::int16_t>(at++);
  std::vector<std::int16_t> open(all.size(), 32767);
  for (int exponent = -15; exponent <= -9; ++exponent) {
    // This multiplier wraps, and leaves the low byte of a product, where a slip would show.
    const reference::IntegerLstmCell<std::int8_t> cell{
        .cells = count, .cell_exponent = exponent, .to_hidden = {128, 24}};
    std::vector<std::int16_t> state = all;
    std::vector<std::int16_t> hidden(all.size());
    cell.emit(open.data(), state.data(), hidden.data());
    cell.update(exponent % 2 == 0 ? open.data() : nullptr, all.data(), all.data(), state.data());
    for (const InterpreterOptions& path : fast_paths()) {
      std::vector<std::int16_t> fast_state = all;
      std::vector<std::int16_t> fast_hidden(all.size());
      const simd::GateJob<std::int16_t> job{
          count,
          {exponent % 2 == 0 ? open.data() : nullptr, all.data(), all.data(), open.data()},
          fast_state.data(),
          fast_hidden.data(),
          {},
          exponent,
          cell.to_hidden};
      simd::gate_routines(path.kernels).emit_words(job);
      simd::gate_routines(path.kernels).update_words(job);
      CHECK(fast_state == state);
      CHECK(fast_hidden == hidden);
    }
  }
}
