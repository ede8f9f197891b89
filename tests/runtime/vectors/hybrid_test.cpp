#include "nodes.hpp"
#include "qgraph/ops/weighted.hpp"

namespace qgraph::test {
namespace {

// Each row has a range of its own, some on one side of 0, and some are all 0 or hold a NaN.
Array uneven_rows(Random& random, int rows, int length) {
  std::vector<float> values;
  for (int row = 0; row < rows; ++row) {
    const float low = random.pick({0.F, -1.F, -300.F});
    const float high = random.pick({0.F, 0.01F, 7.F});
    for (int at = 0; at < length; ++at) values.push_back(random.real(low, high));
    if (random.between(0, 9) == 0) values.end()[-random.between(1, length)] = std::nanf("");
  }
  return Array::of({rows, length}, std::move(values));
}

TEST_CASE("a layer with float inputs and int8 weights quantizes each row as the reference does") {
  Random random{0};
  for (const int length : {2, 7, 16, 17, 63, 64, 130, 600}) {
    for (const int rows : {1, 19, 230}) {
      const int outputs = random.pick({3, 40});
      Input weights = constant(random.array<std::int8_t>({outputs, length}));
      weights.quantization = affine(0.01F, 0);
      check_node(FullyConnected{.asymmetric_quantize_inputs = random.between(0, 1) == 0},
                 {{uneven_rows(random, rows, length)}, weights}, {Tensor{}}, &identical);
    }
  }
}

}  // namespace
}  // namespace qgraph::test
