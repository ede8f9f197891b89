#include <cmath>

#include "nodes.hpp"
#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/ops/signal.hpp"
#include "qgraph/ops/unary.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

// Every magnitude from 10^-30 to 10^4 in both signs, ties, and what is not a plain number.
Array sweep(std::vector<float> values = {}) {
  values.insert(values.end(), {0, INFINITY, NAN, 88.7F, 88.8F});
  for (int step = 0; step < 4000; ++step)
    values.push_back((step % 2 == 0 ? 1.F : -1.F) * std::pow(10.F, 4 - static_cast<float>(step * step) * 2.1e-6F));
  return Array::of<float>({std::ssize(values)}, values);
}

const std::vector<float> edges{-0.F, -INFINITY, 0.5F,   -0.5F, 1.5F,       2.5F,        -2.5F,   0.49999997F, 3,
                               -3,   6,         1e-40F, 3e38F, 8388607.5F, -8388607.5F, 0x1p31F, -0x1p31F,    0.125F};

void check_curve(const Array& input, const std::vector<Array>& results, double (*exact)(double)) {
  const float* result = results[0].view<float>().data();
  for (const float x : input.view<float>()) {
    const auto expected = static_cast<float>(exact(x));
    const float found = *result++;
    const bool close = found == expected || std::abs(found - expected) <= 2e-5F * std::abs(expected) + 1e-35F;
    if (!close && !(std::isnan(found) && std::isnan(expected))) FAIL("at ", x, " it is ", found, ", not ", expected);
  }
}

template <class Op>
void check_curve(const Op& op, double (*exact)(double), const Array& input = sweep()) {
  INFO(Op::name);
  for (const InterpreterOptions& path : fast_paths())
    check_curve(input, run_node(op, {{input}}, {Tensor{}}, path), exact);
}

template <class Op>
Op activated(Random& random) {
  Op op;
  op.activation = random.pick({Activation::none, Activation::relu, Activation::relu6});
  if constexpr (requires { op.pot_scale_int16; }) op.pot_scale_int16 = false;
  return op;
}

// The element of `input` that broadcasts to number `at` of `output`.
std::int64_t source_of(const Shape& input, const Shape& output, std::int64_t at) {
  std::int64_t source = 0;
  for (int back = 1; back <= input.rank(); at /= output[-back++])
    source += at % output[-back] % input[-back] * input.elements(input.rank() - back + 1);
  return source;
}

void pair_up(const MapJob& job) {
  for (std::int64_t at = 0; at < job.count; ++at)
    reinterpret_cast<std::int64_t*>(job.output)[at] = job.in<std::int32_t>(0)[at] * 256 + job.in<std::uint8_t>(1)[at];
}

}  // namespace

TEST_CASE("any range of a broadcast meets the elements that its positions name") {
  Random random{0};
  for (int round = 0; round < 400; ++round) {
    std::array<Shape, 2> shapes;
    for (const int dim : {random.between(1, 3), random.pick({1, 2, 70}), random.pick({1, 2, 3, 8, 17, 300, 1100})}) {
      for (Shape& shape : shapes) shape.push_back(random.pick({dim, dim, 1}));
    }
    const Shape output = broadcast(shapes[0], shapes[1]);
    const Array left = random.array<std::int32_t>(shapes[0]);
    const Array right = random.array<std::uint8_t>(shapes[1]);
    const int first = random.pick({0, random.between(0, static_cast<int>(output.elements()) - 1)});
    const int count = std::min(random.between(1, 9000), static_cast<int>(output.elements()) - first);
    std::vector<std::int64_t> expected;
    for (int at = first; at < first + count; ++at) {
      expected.push_back(left.view<std::int32_t>()[source_of(shapes[0], output, at)] * 256 +
                         right.view<std::uint8_t>()[source_of(shapes[1], output, at)]);
    }
    std::vector<std::int64_t> found(expected.size());
    const Kernels kernels = round % 2 == 0 ? best_kernels() : Kernels::portable;
    MapWalk{{{{shapes[0], 4}, {shapes[1], 1}}}, {output, 8}, simd::spread_routine(kernels)}.run(
        &pair_up, {nullptr, {left.bytes.data(), right.bytes.data()}, count, reinterpret_cast<std::byte*>(found.data())},
        first, {});
    REQUIRE_MESSAGE(found == expected, text(shapes[0], " with ", shapes[1], " from ", first));
  }
}

TEST_CASE("functions of two values are the same on every path") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const ElementType type = vector_types.at(seed % 4);
    const bool ties = seed % 5 == 0;
    const int width = random.pick({5, 64, 301});
    const int rows = seed < 4 ? 20000 / width * 8 : 3;  // Enough for threads.
    for (const auto& [left, right] : {std::pair<Shape, Shape>{{rows, width}, {rows, width}},
                                      {{100, 1}, {width}},
                                      {{rows, width}, {rows, 1}},
                                      {{2, width}, {}},
                                      {{}, {width}},
                                      {{2, 90, 3}, {2, 1, 3}},
                                      {{24}, {141, 24}}}) {
      std::vector inputs{random_input(random, type, left, ties), random_input(random, type, right, ties)};
      inputs.at(left.rank() < right.rank() ? 0 : 1).is_constant = random.between(0, 1) == 0;
      const std::vector<Tensor> output{{.quantization = random_affine(random, type, ties)}};
      check_node(activated<Add>(random), inputs, output, &identical);
      check_node(activated<Sub>(random), inputs, output, &identical);
      check_node(activated<Mul>(random), inputs, output, &identical);
      if (type != ElementType::uint8) check_node(SquaredDifference{}, inputs, output, &identical);
      if (type != ElementType::int16 && left.elements() >= right.elements() && left[-1] > 1)
        check_node(PRelu{}, inputs, output, &identical);
    }
  }
}

TEST_CASE("simple float functions give the same bits on every path, also at the edges") {
  const std::vector<Input> one{{sweep(edges)}};
  const std::vector<Input> two{one[0], {Array::of<float>({std::ssize(edges), 1}, edges)}};
  const auto check = [](const std::vector<Input>& inputs, const auto&... ops) {
    (check_node(ops, inputs, {Tensor{}}, &identical), ...);
  };
  check(one, Abs{}, Neg{}, Sign{}, Ceil{}, Floor{}, Round{}, Sqrt{}, Rsqrt{}, Square{}, HardSwish{}, Relu{}, Relu6{},
        ReluN1To1{}, LeakyRelu{.alpha = 0.3F});
  check(two, Add{}, Div{}, Maximum{}, Minimum{});
  for (const float exponent : {2.F, 3.F})
    check_node(Pow{}, {{Random{0}.array<float>({77})}, constant(Array::of<float>({}, {exponent}))});
}

TEST_CASE("vector curves follow their formulas in double, also in the tails") {
  check_curve(Exp{}, [](double x) { return std::exp(x); });
  check_curve(
      Log{}, [](double x) { return std::log(x); }, sweep(edges));
  std::vector<float> angles = edges;
  for (int quarters = 1; quarters < 30000; quarters += 7)
    angles.push_back(static_cast<float>(quarters * std::numbers::pi / 2));  // Where most digits cancel.
  check_curve(
      Sin{}, [](double x) { return std::sin(x); }, sweep(angles));
  check_curve(
      Cos{}, [](double x) { return std::cos(x); }, sweep(angles));
  check_curve(Elu{}, [](double x) { return x < 0 ? std::expm1(x) : x; });
  check_curve(Logistic{}, [](double x) { return 1 / (1 + std::exp(-x)); });
  check_curve(Tanh{}, [](double x) { return std::tanh(x); });
  check_curve(Gelu{}, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2)); });
  check_curve(Gelu{.approximate = true},
              [](double x) { return x / (1 + std::exp(-1.5957691216057308 * (x + 0.044715 * x * x * x))); });
}

TEST_CASE("the size of a complex number neither overflows nor underflows") {
  const std::vector<std::complex<float>> values{{3, -4}, {0, 0}, {-3e30F, 4e30F}, {3e-30F, 4e-30F}, {0, -2}};
  for (const InterpreterOptions& path : fast_paths()) {
    const Array sizes = run_node(ComplexAbs{}, {{Array::of({5}, values)}}, {Tensor{}}, path)[0];
    for (int at = 0; const float size : {5.F, 0.F, 5e30F, 5e-30F, 2.F})
      CHECK(std::abs(sizes.view<float>()[at++] - size) <= size * 1e-6F);
  }
}

TEST_CASE("conversions are the same on every path") {
  Random random{0};
  for (int round = 0; round < 12; ++round) {
    const ElementType type = quantized_types.at(round % 3);
    const auto quantized = [&](ElementType to) {
      return Tensor{.type = to, .quantization = random_affine(random, to, round < 6)};
    };
    const Input stored = random_input(random, type, {random.pick({1, 31, 33, 2500})}, round < 6);
    check_node(QuantizeOp{}, {{sweep(edges)}}, {quantized(type)});
    check_node(Dequantize{}, {stored}, {Tensor{}}, &identical);
    check_node(Cast{}, {{stored.values}}, {Tensor{.type = ElementType::float32}}, &identical);
    for (const ElementType to : quantized_types) check_node(QuantizeOp{}, {stored}, {quantized(to)});
  }
  std::vector<Half> halves(1 << 16);
  for (std::uint16_t bits = 0; Half & half : halves) half.bits = bits++;
  check_node(Dequantize{}, {{Array::of({1 << 16}, halves)}}, {Tensor{}}, &identical);
}

TEST_CASE("quantized functions of one value are the same on every path") {
  Random random{0};
  for (const ElementType type : quantized_types) {
    const bool words = type == ElementType::int16;
    const std::vector input{random_input(random, type, {words ? 70001 : 2077})};
    const std::vector<Tensor> output{{.quantization = random_affine(random, type)}};
    check_node(Tanh{}, input, {{.quantization = words ? affine(0x1p-15F) : affine(0.006F, 70)}});
    check_node(Relu6{}, input, output);
    for (const float alpha : {0.2F, -3.F}) check_node(LeakyRelu{.alpha = alpha}, input, output);
    if (type != ElementType::uint8) check_node(Abs{}, input, output);
  }
}

TEST_CASE("int16 curves give every value the same result on every path") {
  std::vector<std::int16_t> all(1 << 16);
  for (int at = 0; std::int16_t & value : all) value = static_cast<std::int16_t>(at++);
  for (const float scale : {1e-9F, 0x1p-12F, 3.3e-4F, 0.7F}) {
    const std::vector<Input> input{{Array::of({1 << 16}, all), affine(scale)}};
    check_node(Logistic{}, input, {{.quantization = affine(0x1p-15F)}});
    check_node(Tanh{}, input, {{.quantization = affine(0x1p-15F)}});
    check_node(Exp{}, input, {{.quantization = affine(0.01F)}});
  }
}

TEST_CASE("a product with a logistic function of the same tensor is one node, unless more read that function") {
  Random random{0};
  for (int round = 0; round < 8; ++round) {
    const ElementType type = round % 2 == 0 ? ElementType::int8 : ElementType::float32;
    const bool is_shared = round >= 4;
    const Input input = random_input(random, type, {round % 4 < 2 ? 5 : 900, 7});
    GraphBuilder builder;
    const TensorId x = builder.add(Relu6{}, {builder.input("x", type, input.values.shape, input.quantization)},
                                   {.quantization = input.quantization});
    const TensorId gate =
        builder.add(Logistic{}, {x}, {.quantization = round % 2 == 0 ? affine(0x1p-8F, -128) : Quantization{}});
    const TensorId product = builder.add(Mul{}, {gate, x}, {.quantization = input.quantization});
    const Model model = builder.finish_model(is_shared ? std::vector{gate, product} : std::vector{product});
    check_paths_agree(model, std::vector{input.values});
    CHECK((Interpreter{model}.profile().at(1).kernel == "fused") == !is_shared);
  }
}

TEST_CASE("float functions between Dequantize and Quantize become one table") {
  Random random{0};
  const Input input = random_input(random, ElementType::uint8, {3000});
  GraphBuilder builder;
  const TensorId x = builder.add(Dequantize{}, {builder.input("x", ElementType::uint8, {3000}, affine(0.05F, 120))});
  const TensorId gate =
      builder.add(Relu6{}, {builder.add(Add{}, {builder.constant("3", Array::of<float>({}, {3})), x})});
  const TensorId output = builder.add(QuantizeOp{}, {builder.add(Mul{}, {x, gate})},
                                      {.type = ElementType::int8, .quantization = affine(0.16F, -110)});
  const Model model = builder.finish_model({output});
  check_paths_agree(model, std::vector{input.values});
  CHECK(std::ranges::count(Interpreter{model}.profile(), "fused", &NodeProfile::kernel) == 4);
}
