#include "qgraph/ops/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "support/models.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

struct Transposition {
  int height = 4;
  int width = 4;
  int taps_h = 4;
  int taps_w = 4;
  TransposeConv op{.stride_h = 2, .stride_w = 2};
};

// Compares with a plain scatter-and-add. With scales of 1 and small values, the outputs are the sums themselves.
template <class T, class Weight>
void check_transposition(const Transposition& test, int input_zero, int weight_zero, int output_zero, Random& random) {
  constexpr int depth = 8;
  constexpr int channels = 4;
  const auto& [height, width, taps_h, taps_w, op] = test;
  const bool same = op.padding == Padding::same;
  const int rows = same ? height * op.stride_h : (height - 1) * op.stride_h + taps_h;
  const int columns = same ? width * op.stride_w : (width - 1) * op.stride_w + taps_w;
  const int top = same ? std::max(taps_h - op.stride_h, 0) / 2 : 0;
  const int left = same ? std::max(taps_w - op.stride_w, 0) / 2 : 0;
  std::vector<T> image(height * width * depth);
  std::vector<Weight> filter(channels * taps_h * taps_w * depth);
  for (T& value : image) value = static_cast<T>(input_zero + random.between(-2, 2));
  for (Weight& value : filter) value = static_cast<Weight>(weight_zero + random.between(-1, 1));

  std::vector<T> expected(rows * columns * channels, static_cast<T>(output_zero));
  for (int from = 0; from < std::ssize(image); ++from) {
    for (int weight = from % depth; weight < std::ssize(filter); weight += depth) {
      const int y = from / depth / width * op.stride_h + weight / depth / taps_w % taps_h - top;
      const int x = from / depth % width * op.stride_w + weight / depth % taps_w - left;
      if (y < 0 || y >= rows || x < 0 || x >= columns) continue;
      T& sum = expected[(y * columns + x) * channels + weight / depth / taps_w / taps_h];
      sum = static_cast<T>(sum + (image[from] - input_zero) * (filter[weight] - weight_zero));
    }
  }
  for (const Kernels kernels : {Kernels::reference, Kernels::portable, Kernels::best}) {
    const auto outputs =
        run_node(op,
                 {constant(Array::of<std::int32_t>({4}, {1, rows, columns, channels})),
                  constant(Array::of({channels, taps_h, taps_w, depth}, filter), affine(1, weight_zero)),
                  {Array::of({1, height, width, depth}, image), affine(1, input_zero)}},
                 {{.quantization = affine(1, output_zero)}}, {.kernels = kernels});
    CHECK(values_of<T>(outputs[0]) == expected);
  }
}

Array counting(const Shape& shape) {
  std::vector<float> values(static_cast<std::size_t>(shape.elements()));
  for (float next = 1; float& value : values) value = next++;
  return Array::of(shape, values);
}

}  // namespace

TEST_CASE("TransposeConv equals scatter-and-add, also where the padding is no multiple of the stride") {
  Random random{20};
  check_transposition<std::int8_t, std::int8_t>({}, -7, 0, 3, random);
  for (int round = 0; round < 45; ++round) {
    const Transposition test{random.between(1, 5), random.between(1, 5), 1 + round % 5, random.between(1, 5),
                             TransposeConv{.padding = random.pick({Padding::same, Padding::valid}),
                                           .stride_h = 1 + round % 3,
                                           .stride_w = random.between(1, 3)}};
    CAPTURE(round);
    check_transposition<float, float>(test, 0, 0, 0, random);
    check_transposition<std::int8_t, std::int8_t>(test, -7, 0, 3, random);
    check_transposition<std::uint8_t, std::uint8_t>(test, 100, 131, 128, random);
    check_transposition<std::int16_t, std::int8_t>(test, 0, 0, 0, random);
    check_transposition<std::int16_t, std::int16_t>(test, 0, 0, 0, random);
  }
}

TEST_CASE("ONE's uint8 TransposeConv has a scale and a zero point for each channel") {
  const auto outputs = run_node(TransposeConv{},
                                {constant(Array::of<std::int32_t>({4}, {1, 1, 1, 2})),
                                 constant(Array::of<std::uint8_t>({2, 1, 1, 1}, {14, 196}), {{0.5F, 2}, {10, 200}}),
                                 {Array::of<std::uint8_t>({1, 1, 1, 1}, {8}), affine(1, 5)}},
                                {{.quantization = affine(1, 100)}}, {.target = target::One::rules});
  CHECK(values_of<std::uint8_t>(outputs[0]) == std::vector<std::uint8_t>{106, 76});
}

TEST_CASE("TransposeConv takes its output shape at run time, and refuses one that does not fit") {
  const auto run = [](std::vector<std::int32_t> shape) {
    return run_node(
        TransposeConv{.stride_w = 2},
        {{Array::of({std::ssize(shape)}, shape)}, constant(counting({1, 1, 2, 1})), {counting({1, 1, 2, 1})}});
  };
  CHECK(values_of<float>(run({1, 1, 4, 1})[0]) == std::vector<float>{1, 2, 2, 4});
  CHECK(values_of<float>(run({1, 1, 6, 1})[0]) == std::vector<float>{1, 2, 2, 4, 0, 0});
  CHECK_ERROR(run({2, 1, 4, 1}), "output shape [2,1,4,1] does not fit");
  CHECK_ERROR(run({1, 1, 4}), "does not fit");
  CHECK_ERROR(run({1, 1, -4, 1}), "negative");
}

TEST_CASE("MediaPipe's transposed convolution finds its own shape") {
  const auto outputs = run_node(Convolution2DTransposeBias{.stride_w = 2},
                                {{counting({1, 1, 2, 1})}, constant(counting({1, 1, 2, 1})), constant(counting({1}))});
  CHECK(outputs[0] == Array::of<float>({1, 1, 4, 1}, {2, 3, 3, 5}));
}

TEST_CASE("Conv3D slides along the depth") {
  const auto outputs = run_node(Conv3D{}, {{counting({1, 3, 1, 1, 1})}, constant(counting({2, 1, 1, 1, 2}))});
  CHECK(outputs[0] == Array::of<float>({1, 3, 1, 1, 2}, {7, 10, 11, 16, 3, 6}));
}

TEST_CASE("Conv3DTranspose adds a copy of the filter for each pixel") {
  const auto run = [](const Shape& sizes) {
    const Array list = Array::of<int>({sizes.rank()}, {sizes.begin(), sizes.end()});
    return run_node(Conv3DTranspose{{.padding = Padding::valid}},
                    {constant(list), constant(counting({2, 1, 1, 2, 1})), {counting({1, 2, 1, 1, 1})}})[0];
  };
  CHECK(run({1, 3, 1, 1, 2}) == Array::of<float>({1, 3, 1, 1, 2}, {1, 2, 5, 8, 6, 8}));
  CHECK_ERROR(run({1, 4, 1, 1, 2}), "does not fit");
  CHECK_ERROR(run({1, 3, 1, 1, 4}), "does not fit");
  CHECK_ERROR(run({1, 3, 1, 2}), "does not fit");
}

TEST_CASE("BatchMatMul broadcasts and transposes") {
  const auto product = [](const auto& op, const Shape& left, const Shape& right) {
    return run_node(op, {{counting(left)}, {counting(right)}})[0];
  };
  CHECK(product(BatchMatMul{}, {2, 1, 1, 2}, {2, 2, 1}) == Array::of<float>({2, 2, 1, 1}, {5, 11, 11, 25}));
  CHECK(product(BatchMatMul{.adj_x = true}, {2, 2}, {2, 2}) == Array::of<float>({2, 2}, {10, 14, 14, 20}));
  CHECK(product(BatchMatMulV2{.builtin{.adj_y = true}}, {2, 2}, {2, 2}) == Array::of<float>({2, 2}, {5, 11, 11, 25}));
  CHECK(product(BatchMatMul{}, {1, 0}, {0, 2}) == Array::of<float>({1, 2}, {0, 0}));
  CHECK_ERROR(product(BatchMatMul{}, {2, 3}, {2, 3}), "cannot be multiplied");
  CHECK_ERROR(product(BatchMatMul{}, {2, 1, 1}, {3, 1, 1}), "do not broadcast");
  CHECK_ERROR(product(BatchMatMul{}, {2}, {2, 1}), "at least 2 dimensions");
}

TEST_CASE("a 16-bit BatchMatMul sums in 64 bits") {
  const Input row{Array::of({1, 64}, std::vector<std::int16_t>(64, -32768)), affine(1)};
  const auto outputs = run_node(BatchMatMul{.adj_y = true}, {row, row}, {{.quantization = affine(0x1p24F)}});
  CHECK(values_of<std::int16_t>(outputs[0]) == std::vector<std::int16_t>{4096});
}

TEST_CASE("float inputs that meet int8 weights are quantized row by row") {
  const Input weights = constant(Array::of<std::int8_t>({1, 2}, {2, 4}), affine(0.5F));
  const auto run = [&](bool asymmetric, std::vector<float> rows) {
    return values_of<float>(run_node(FullyConnected{.asymmetric_quantize_inputs = asymmetric},
                                     {{Array::of({std::ssize(rows) / 2, 2}, rows)}, weights})[0]);
  };
  // Steps of 1 and of 2: 10.4 becomes 10, and -5 becomes -6.
  CHECK(run(false, {127, 10.4F, 254, -5, 0, 0}) == std::vector<float>{147, 242, 0});
  CHECK(run(true, {255, 10.4F, -55, 200}) == std::vector<float>{275, 345});
  CHECK_FALSE(std::abs(run(true, {INFINITY, NAN})[0]) < 1e38F);
  CHECK_ERROR(run_node(FullyConnected{}, {{counting({1, 2})}, constant(weights.values, affine(1, 3))}),
              "zero point of 0");
}
