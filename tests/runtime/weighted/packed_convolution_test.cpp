#include "qgraph/kernels/packed_convolution.hpp"

#include <doctest/doctest.h>

#include <cstdint>
#include <vector>

#include "qgraph/kernels/reference/convolution.hpp"
#include "support/random.hpp"

using namespace qgraph;

namespace {

template <class T>
std::vector<T> values(test::Random& random, std::int64_t count) {
  return random.array<T>({count}).bytes.template to_vector<T>();
}

ConvolutionShape random_shape(test::Random& random) {
  const auto axis = [&] {
    return WindowAxis::slide(random.pick({Padding::same, Padding::valid}), random.between(3, 12), random.pick({1, 3}),
                             random.between(1, 2));
  };
  const int groups = random.pick({1, 1, 2, 19});
  const int most = groups == 19 ? 1 : 20;
  return {{random.between(1, 2), axis(), axis()},
          groups * random.between(1, most),
          groups * random.between(1, most),
          groups};
}

template <class T, class Weight>
void check_against_reference() {
  using Packed = PackedConvolution<T, Weight>;
  test::Random random{sizeof(T) + sizeof(Weight)};
  for (int round = 0; round < 12; ++round) {
    const ConvolutionShape shape = random_shape(random);
    LayerArithmetic<T> arithmetic;
    if constexpr (std::integral<T>) {
      arithmetic.wide = sizeof(T) == 2;
      arithmetic.input_zero = arithmetic.output_zero = sizeof(T) == 1 ? random.between(0, 127) : 0;
      for (int channel = 0; channel < shape.output_channels; ++channel) {
        arithmetic.weight_zeros.push_back(std::unsigned_integral<T> ? random.between(100, 150) : 0);
        arithmetic.multipliers.push_back(
            Multiplier::of(random.real(0.5F, 1) / (sizeof(Weight) == 1 ? 0x1p11 : 0x1p19)));
      }
    }
    const auto filter = values<Weight>(random, shape.output_channels * shape.depth());
    const auto bias = values<typename Packed::Bias>(random, round % 2 * shape.output_channels);
    Packed packed{shape, arithmetic, filter, bias};
    const auto input = values<T>(random, packed.input_size());
    std::vector<T> expected(static_cast<std::size_t>(packed.output_size()));
    std::vector<T> actual = expected;
    reference::convolution(shape, FilterLayout::channels_first, arithmetic, input.data(), filter.data(),
                           bias.empty() ? nullptr : bias.data(), expected.data());
    Packed{std::move(packed)}.run(input, actual);
    CHECK(std::equal(actual.begin(), actual.end(), expected.begin(), [](T a, T b) { return std::abs(a - b) < 1e-3; }));
  }
}

}  // namespace

TEST_CASE("a convolution on plain memory equals the reference") {
  check_against_reference<float, float>();
  check_against_reference<std::uint8_t, std::uint8_t>();
  check_against_reference<std::int8_t, std::int8_t>();
  check_against_reference<std::int16_t, std::int8_t>();
  check_against_reference<std::int16_t, std::int16_t>();
}

TEST_CASE("a convolution on plain memory refuses wrong sizes") {
  const ConvolutionShape shape{.input_channels = 3, .output_channels = 2};
  const std::vector<float> filter(6);
  std::vector<float> two(2);
  CHECK_THROWS_WITH(PackedConvolution<float>(shape, {}, two), "the filter has 2 elements, and the layer needs 6");
  CHECK_THROWS_WITH(PackedConvolution<float>(shape, {}, filter, filter),
                    "the bias has 6 elements, and the layer needs 2");
  CHECK_THROWS_WITH(PackedConvolution<float>(shape, {}, filter).run(two, two),
                    "the input has 2 elements, and the layer needs 3");
  CHECK_THROWS_WITH(PackedConvolution<std::int8_t>(shape, {}, {}),
                    "weight_zeros has 0 elements, and the layer needs 2");
}
