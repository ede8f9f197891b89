#include <cmath>

#include "nodes.hpp"
#include "qgraph/ops/matrix.hpp"
#include "qgraph/ops/movement/joining.hpp"
#include "qgraph/ops/normalization.hpp"
#include "qgraph/ops/pooling.hpp"
#include "qgraph/ops/reduction.hpp"
#include "qgraph/ops/resize.hpp"
#include "qgraph/ops/signal.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

int random_width(Random& random) { return random.pick({1, 2, 3, 7, 8, 9, 16, 17, 63, 64, 65, 130}); }

std::vector<Tensor> like(const Input& input) { return {{.quantization = input.quantization}}; }

// Few distinct values, so that there are ties, and some that are not numbers.
Input with_ties(Random& random, const Shape& shape) {
  std::vector<float> values(static_cast<std::size_t>(shape.elements()));
  const int spread = random.pick({1, 20, 5000});
  for (float& value : values) {
    value = static_cast<float>(random.between(-spread, spread));
    if (random.between(0, 30) == 0) value = random.pick({NAN, -0.F, -INFINITY});
  }
  return {Array::of<float>(shape, values)};
}

}  // namespace

TEST_CASE("pools are the same on every path") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const int side = seed < 4 ? 60 : 12;
    const Shape shape{random.between(1, 2), random.between(5, side), random.between(9, side), random_width(random)};
    const Input input = random_input(random, vector_types.at(seed % 4), shape);
    const bool whole = seed % 5 == 4;
    PoolOperator pool;
    pool.padding = whole ? Padding::valid : random.pick({Padding::same, Padding::valid});
    pool.filter_height = whole ? shape[1] : random.between(1, 5);
    pool.filter_width = whole ? shape[2] : random.between(1, 9);
    pool.stride_h = random.between(1, 3);
    pool.stride_w = random.between(1, 3);
    pool.activation = random.pick({Activation::none, Activation::none, Activation::relu, Activation::relu6});
    check_node(AveragePool2D{pool}, {input}, like(input));
    check_node(MaxPool2D{pool}, {input}, like(input), &identical);
  }
}

TEST_CASE("reductions are the same on every path") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const ElementType type = vector_types.at(seed % 4);
    const int inner = seed < 8 ? 1030 : random.pick({1, random_width(random)});
    const int length = random.pick({random_width(random), inner < 20 ? 1001 : 40});
    const Shape shape{inner * length < 20 ? 1100 : 3, length, inner};
    const std::vector inputs{random_input(random, type, shape), constant_ints({1})};
    check_node(Mean{}, inputs, {{.quantization = random_affine(random, type)}});
    check_node(Sum{}, inputs, {{.quantization = random_affine(random, type)}});
    check_node(ReduceMax{}, inputs, like(inputs[0]), &identical);
    check_node(ReduceMin{}, inputs, like(inputs[0]), &identical);
    if (type == ElementType::int16) continue;
    const std::vector searched{type == ElementType::float32 ? with_ties(random, shape) : inputs[0], inputs[1]};
    check_node(ArgMax{}, searched);
    check_node(ArgMin{}, searched);
  }
}

TEST_CASE("the position of an extreme in many short rows is the same on every path") {
  Random random{0};
  for (int length = 1; length <= 8; ++length) {
    const Shape shape{77, length};
    for (const Input& input : {with_ties(random, shape), random_input(random, ElementType::int8, shape),
                               random_input(random, ElementType::uint8, shape)}) {
      check_node(ArgMax{}, {input, constant_ints({1})});
      check_node(ArgMin{}, {input, constant_ints({1})});
    }
  }
}

TEST_CASE("the largest few of a long row are the same on every path") {
  Random random{0};
  for (int round = 0; round < 30; ++round) {
    const Input input = with_ties(random, {2, random.between(400, 2000)});
    check_node(TopKV2{}, {input, constant_ints({random.pick({1, 5, 60})})}, {Tensor{}, Tensor{}}, &identical);
  }
}

TEST_CASE("normalizations are the same on every path, also with masked entries") {
  Random random{0};
  for (const int depth : {1, 2, 7, 8, 9, 16, 17, 100, 1001, 4097, 9000}) {
    const int rows = depth < 200 ? 19 : 3;
    const Input input{random.array<float>({rows, depth})};
    std::vector<float> values = values_of<float>(input.values);
    if (depth > 1) values[1] = -INFINITY;
    values.back() = 500;
    check_node(Softmax{.beta = 7}, {{Array::of<float>({rows, depth}, values)}});
    check_node(LogSoftmax{}, {input});
    check_node(L2Normalization{}, {input});
    const Input gamma = constant(random.array<float>({depth}));
    check_node(RmsNorm{}, {input, gamma});
    check_node(InstanceNorm{}, {{random.array<float>({2, rows, 5, depth})}, gamma, constant(random.array<float>({1}))});
    check_node(Softmax{.beta = 1}, {random_input(random, ElementType::uint8, {rows, depth})},
               {{.quantization = affine(0x1p-8F)}});
    const Array words = random.array<std::int16_t>({rows, depth});
    check_node(Softmax{.beta = 1}, {{words, affine(random.pick({1e-5F, 3e-4F, 0.1F}))}},
               {{.quantization = affine(0x1p-15F)}});
    const Input bytes = random_input(random, ElementType::int8, {rows, depth});
    check_node(Softmax{.beta = 0.1F}, {bytes}, {{.quantization = affine(0x1p-8F, -128)}});
    check_node(Softmax{.beta = 1}, {bytes}, {{.type = ElementType::int16, .quantization = affine(0x1p-16F, -32768)}});
  }
}

TEST_CASE("an 8-bit Softmax divides by many sums as the reference does") {
  Random random{0};
  for (const float scale : {0.003F, 0.05F, 4.F}) {
    const Input input{random.array<std::int8_t>({4000, 3}), affine(scale)};
    check_node(Softmax{.beta = 1}, {input}, {{.type = ElementType::int16, .quantization = affine(0x1p-16F, -32768)}});
  }
}

TEST_CASE("bilinear resizing is the same on every path") {
  for (unsigned seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Shape shape{random.between(1, 2), random.between(1, 9), random.between(1, 9), random_width(random)};
    const Input input = random_input(random, vector_types.at(seed % 4), shape);
    ResizeBilinear op;
    op.align_corners = seed % 3 == 1;
    op.half_pixel_centers = seed % 3 == 2;
    const int side = seed < 4 ? 90 : 20;
    const int height = random.pick({2 * shape[1], random.between(1, side)});
    check_node(op, {input, constant_ints({height, random.pick({2 * shape[2], random.between(1, side)})})}, like(input));
  }
}

TEST_CASE("inputs are joined the same on every path") {
  Random random{0};
  for (int round = 0; round < 30; ++round) {
    std::vector inputs{Input{random.array<std::uint8_t>({700, random_width(random)})},
                       Input{random.array<std::uint8_t>({700, random.pick({15, 16, 32, random.between(15, 140)})})}};
    for (int more = round % 7; more > 0; --more)
      inputs.push_back({random.array<std::uint8_t>({700, random_width(random)})});
    check_node(Concatenation{.axis = 1}, inputs);
  }
}

TEST_CASE("products of float matrices that both vary are the same on every path") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const BatchMatMul op{.adj_x = seed % 4 == 1, .adj_y = seed % 3 == 1};
    const int rows = random.pick({1, 2, 6, 7, 50});
    const int depth = random_width(random);
    const int columns = random.pick({random_width(random), 33, 48});
    const Shape left{random.pick({1, 3}), op.adj_x ? depth : rows, op.adj_x ? rows : depth};
    const Shape right{random.pick({1, 3}), op.adj_y ? columns : depth, op.adj_y ? depth : columns};
    check_node(op, {{random.array<float>(left), {}, seed % 7 == 0}, {random.array<float>(right)}});
  }
}

TEST_CASE("spectra of rows in float are close to those in double") {
  const auto close = [](const Array& expected, const Array& actual) {
    const auto want = expected.view<std::complex<float>>();
    return std::equal(want.begin(), want.end(), actual.view<std::complex<float>>().begin(),
                      [](std::complex<float> a, std::complex<float> b) { return std::abs(a - b) < 2e-5F; });
  };
  Random random{0};
  for (const int length : {4, 8, 64, 512}) {
    for (const int rows : {1, 16, 37}) {
      const Shape shape{rows, random.between(1, 2), random.pick({length, length - 3, length + 5})};
      check_node(Rfft2D{}, {{random.array<float>(shape)}, constant_ints({1, length})}, {Tensor{}}, close);
    }
  }
}
