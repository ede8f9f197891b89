#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/quant/detail/converted.hpp"

namespace qgraph::detail {

inline Shape without_unit_axes(const Shape& shape) {
  Shape rest;
  for (const int size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

// The shape in which `input` takes a sample of shape `given`, which may lack the batch axis or other axes of 1.
inline std::optional<Shape> fitted_shape(const Shape& given, const Tensor& input) {
  const Shape open = input.signature.value_or(input.shape);
  const auto fits = [&](const Shape& shape) {
    return std::equal(open.begin(), open.end(), shape.begin(), shape.end(),
                      [](int wanted, int size) { return wanted < 0 || wanted == size; });
  };
  if (fits(given)) return given;
  if (given.rank() < open.rank()) {
    Shape batched{1};
    for (const int size : given) batched.push_back(size);
    if (fits(batched)) return batched;
  }
  if (without_unit_axes(given) == without_unit_axes(input.shape)) return input.shape;
  return std::nullopt;
}

// Converts what NumPy gives by default. Narrow integers for a float input are pixels or sound, and need scaling.
inline Array with_type(const Array& array, const Tensor& input) {
  if (array.type == input.type || !is_real(array.type) || !is_real(input.type)) return array;
  const bool is_narrow = bits_of(array.type) <= 16 && !is_floating(array.type) && array.type != ElementType::boolean;
  if (is_floating(input.type) ? is_narrow : types::quantized.contains(input.type) && !input.quantization.empty()) {
    return array;
  }
  return converted(array, input.type);
}

inline void require_data_for_each_input(const Graph& graph, std::size_t given) {
  if (given == graph.inputs.size()) return;
  std::string names;
  for (const TensorId id : graph.inputs) names += (names.empty() ? "" : ", ") + quote(graph.tensor(id).name);
  fail("the model takes ", graph.inputs.size(), graph.inputs.size() == 1 ? " input (" : " inputs (", names,
       "), and there is data for ", given);
}

// The likely cause of a shape that does not fit.
inline const char* shape_advice(const Shape& given, const Shape& wanted) {
  const Shape sizes = without_unit_axes(given);
  const Shape wanted_sizes = without_unit_axes(wanted);
  if (std::is_permutation(sizes.begin(), sizes.end(), wanted_sizes.begin(), wanted_sizes.end())) {
    return "; the axes are in another order, so transpose the data, as from NCHW to NHWC";
  }
  return sizes.rank() < wanted_sizes.rank() ? "; the first axis must count the samples" : "";
}

// One sample's values in the type and shape of a model's input; throws if they do not fit it.
inline Array fit_sample(const Array& given, const Graph& graph, const Tensor& input) {
  const std::optional<Shape> shape = has_unknown_rank(graph, input) ? given.shape : fitted_shape(given.shape, input);
  Array fitted = with_type(checked_values(given), input);
  if (!shape || fitted.type != input.type) {
    const char* const type_advice =
        is_floating(input.type) && is_real(given.type)
            ? "; scale the data as the application does, as with --mean and --std (--std 1 keeps the values)"
            : "; convert the data as the application does";
    fail("its samples are ", given.type, " ", given.shape, ", and input ", quote(input.name), " takes ", input.type,
         " ", input.signature.value_or(input.shape), shape ? type_advice : shape_advice(given.shape, input.shape));
  }
  fitted.shape = *shape;
  return fitted;
}

}  // namespace qgraph::detail
