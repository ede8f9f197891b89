#include "qgraph/ops/reduction.hpp"

#include <cmath>
#include <limits>

#include "arrays.hpp"

using namespace qgraph;
using namespace qgraph::test;

TEST_CASE("reductions take any axes, counted from either end and listed any number of times") {
  const Array cube = counting({2, 2, 2});
  CHECK(result_of(Sum{}, {{cube}, constant(list({0, -1, 2}))}) == list({14, 22}));
  CHECK(result_of(Sum{}, {{cube}, constant(list({}))}) == cube);
  CHECK(result_of(Mean{{.keep_dims = true}}, {{cube}, constant(list({2}))}) == ints({2, 2, 1}, {1, 3, 5, 7}));
  CHECK(result_of(ReduceProd{}, {{cube}, constant(list({1}))}) == ints({2, 2}, {3, 8, 35, 48}));
  CHECK(result_of(ReduceMax{}, {{cube}, constant(list({0, 1}))}) == list({7, 8}));
  CHECK(result_of(ReduceMin{}, {{cube}, constant(list({0, 1, 2}))}) == scalar(1));
  CHECK_ERROR(result_of(Sum{}, {{cube}, {list({3})}}), "axis 3 is out of range");

  const Array flags = Array::of<bool>({3, 2}, {false, false, false, true, true, true});
  CHECK(result_of(ReduceAny{}, {{flags}, constant(list({1}))}) == Array::of<bool>({3}, {false, true, true}));
  CHECK(result_of(ReduceAll{}, {{flags}, constant(list({1}))}) == Array::of<bool>({3}, {false, false, true}));
}

TEST_CASE("a reduction over axes that lie apart keeps many outputs apart") {
  constexpr int lanes = 150;
  Ints sums;
  for (int kept = 0; kept < 2; ++kept) {
    // Each is the sum of 1 + lane + lanes * (6 * i + 3 * kept + j), over i < 2 and j < 3.
    for (int lane = 0; lane < lanes; ++lane) sums.push_back(6 * (1 + lane) + lanes * (24 + 18 * kept));
  }
  CHECK(result_of(Sum{}, {{counting({2, 2, 3, lanes})}, constant(list({0, 2}))}) == ints({2, lanes}, sums));
}

TEST_CASE("a reduction takes any byte but 0 for true") {
  Array flags = Array::of<std::uint8_t>({3, 2}, {2, 1, 0, 128, 0, 0});
  flags.type = ElementType::boolean;
  CHECK(result_of(ReduceAny{}, {{flags}, constant(list({1}))}) == Array::of<bool>({3}, {true, true, false}));
  CHECK(result_of(ReduceAll{}, {{flags}, constant(list({1}))}) == Array::of<bool>({3}, {true, false, false}));
}

TEST_CASE("TopKV2 orders the extremes of int64") {
  constexpr std::int64_t top = std::numeric_limits<std::int64_t>::max();
  const Array row = Array::of<std::int64_t>({5}, {-top - 1, top - 1, 0, top, -top});
  const std::vector<Array> results = run_node(TopKV2{}, {{row}, constant(ints({}, {4}))}, {Tensor{}, Tensor{}});
  CHECK(results[0] == Array::of<std::int64_t>({4}, {top, top - 1, 0, -top}));
  CHECK(results[1] == list({3, 1, 2, 4}));
}

TEST_CASE("a reduction of nothing gives its identity") {
  const std::vector<Input> nothing{{floats({2, 0}, {})}, constant(list({1}))};
  CHECK(result_of(Sum{}, nothing) == floats({2}, {0, 0}));
  CHECK(result_of(ReduceProd{}, nothing) == floats({2}, {1, 1}));
  CHECK(std::isnan(values_of<float>(result_of(Mean{}, nothing)).front()));
  CHECK_ERROR(result_of(ArgMax{}, nothing), "is empty");
}

TEST_CASE("a quantized Sum rescales and saturates") {
  const Input rows{Array::of<std::int8_t>({2, 2}, {-5, 5, 127, 127}), affine(1, -3)};
  CHECK(values_of<std::int8_t>(result_of(Sum{}, {rows, constant(list({1}))}, affine(2, 1))) ==
        std::vector<std::int8_t>{4, 127});
}

TEST_CASE("ONE's quantized Mean depends on the axes and the scales") {
  const auto mean = [](const Input& image, bool keep_dims, const Quantization& output, const TargetRules& target) {
    return result_of(Mean{{.keep_dims = keep_dims}}, {image, constant(list({1, 2}))}, output, target);
  };
  const auto first = [](const Array& array) { return values_of<std::uint8_t>(array).front(); };
  const Input image{Array::of<std::uint8_t>({1, 2, 2, 1}, {10, 11, 11, 11}), affine(1, 1)};  // The mean is 9.75.
  CHECK(first(mean(image, false, affine(1, 1), target::LiteRt::rules)) == 11);
  CHECK(first(mean(image, false, affine(1, 1), target::One::rules)) == 10);  // 43 / 4
  CHECK(first(mean(image, false, affine(2, 0), target::One::rules)) == 5);   // round(4.875)
  CHECK(first(mean(image, true, affine(2, 0), target::One::rules)) == 5);    // R2(43 / 8) = 6, less round(1 / 2)

  const Input lowest{Array::of<std::int16_t>({1, 1, 2, 2}, {-32768, -1, -32768, -2}), affine(1)};
  CHECK(values_of<std::int16_t>(mean(lowest, true, affine(1), target::One::rules)) ==
        std::vector<std::int16_t>{-32767, -2});
}

TEST_CASE("ArgMax and ArgMin find the first of equal elements") {
  const Array rows = floats({2, 3}, {1, 5, 5, 2, 2, 3});
  CHECK(result_of(ArgMax{}, {{rows}, constant(scalar(-1))}) == list({1, 2}));
  CHECK(result_of(ArgMin{{.output_type = ElementType::int64}}, {{rows}, constant(scalar(0))}) ==
        Array::of<std::int64_t>({3}, {0, 1, 1}));
}

TEST_CASE("CumSum runs either way, with or without each element") {
  const Array rows = counting({2, 3});
  CHECK(result_of(CumSum{}, {{rows}, {scalar(0)}}) == ints({2, 3}, {1, 2, 3, 5, 7, 9}));
  CHECK(result_of(CumSum{.exclusive = true, .reverse = true}, {{rows}, {scalar(1)}}) ==
        ints({2, 3}, {5, 3, 0, 11, 6, 0}));
  CHECK_ERROR(result_of(CumSum{}, {{rows}, {scalar(2)}}), "axis 2 is out of range");
}

TEST_CASE("TopKV2 keeps the order of equal elements, and puts NaN last") {
  const Array row = floats({5}, {std::nanf(""), 2, 7, 2, 7});
  const auto outputs = run_node(TopKV2{}, {{row}, constant(scalar(3))}, {{}, {}});
  CHECK(outputs[0] == floats({3}, {7, 7, 2}));
  CHECK(outputs[1] == list({2, 4, 1}));
  CHECK_ERROR(run_node(TopKV2{}, {{row}, constant(scalar(6))}, {{}, {}}), "no 6 largest");
}
