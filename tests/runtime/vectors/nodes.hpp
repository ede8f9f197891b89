#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "support/models.hpp"
#include "support/paths.hpp"

namespace qgraph::test {

inline constexpr std::array quantized_types{ElementType::uint8, ElementType::int8, ElementType::int16};
inline constexpr std::array vector_types{ElementType::uint8, ElementType::int8, ElementType::int16,
                                         ElementType::float32};

/// Powers of two make exact ties, which no estimate can decide.
inline Quantization random_affine(Random& random, ElementType type, bool ties = false) {
  if (!types::quantized.contains(type)) return {};
  const int zero = type == ElementType::int16 ? 0 : random.between(0, 255) - (type == ElementType::int8 ? 128 : 0);
  return affine(ties ? random.pick({0.25F, 0.5F, 1.F}) : std::exp(random.real(-5, 0)), zero);
}

/// Integers over their whole range, or floats from -1 to 1.
inline Input random_input(Random& random, ElementType type, const Shape& shape, bool ties = false) {
  using Types = TypeList<std::uint8_t, std::int8_t, std::int16_t, float>;
  return {dispatch(Types{}, type, [&]<class T>() { return random.array<T>(shape); }),
          random_affine(random, type, ties)};
}

inline Input constant_ints(std::vector<std::int32_t> values) {
  const Shape shape{std::ssize(values)};
  return constant(Array::of<std::int32_t>(shape, std::move(values)));
}

/// The same bits, but any NaN stands for any other.
inline bool identical(const Array& expected, const Array& actual) {
  if (expected.type != ElementType::float32 || actual.shape != expected.shape) return expected == actual;
  const View<const float> want = expected.view<float>();
  return std::equal(want.begin(), want.end(), actual.view<float>().begin(), [](float a, float b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  });
}

/// check_paths_agree() for a model of one node.
template <class Op>
void check_node(const Op& op, const std::vector<Input>& inputs, std::vector<Tensor> outputs = {Tensor{}},
                bool (*same)(const Array&, const Array&) = &agree) {
  INFO(Op::name, " of ", text(inputs[0].values.type, " ", inputs[0].values.shape));
  std::vector<Array> fed;
  GraphBuilder builder;
  const std::vector<TensorId> results = builder.add_multiple(op, add_inputs(builder, inputs, fed), std::move(outputs));
  check_paths_agree(builder.finish_model(results), fed, same);
}

}  // namespace qgraph::test
