#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "qgraph/ops/builder.hpp"
#include "qgraph/runtime/interpreter.hpp"
#include "support/random.hpp"

namespace qgraph::test {

/// One input of a one-node model.
struct Input {
  Array values;
  Quantization quantization{};
  bool is_constant = false;
};

/// An input that the model holds as a constant.
inline Input constant(Array values, Quantization quantization = {}) {
  return {std::move(values), std::move(quantization), true};
}

inline Quantization affine(float scale, int zero_point = 0) { return Quantization::of({scale, zero_point}); }

template <class T>
std::vector<T> values_of(const Array& array) {
  const View<const T> view = array.view<T>();
  return std::vector<T>(view.begin(), view.end());
}

/// Adds the inputs of a node to a graph, and the values of those that are not constant to `fed`.
inline std::vector<TensorId> add_inputs(GraphBuilder& builder, const std::vector<Input>& inputs,
                                        std::vector<Array>& fed) {
  std::vector<TensorId> ids;
  for (const auto& [values, quantization, is_constant] : inputs) {
    const std::string name = text("input", ids.size());
    ids.push_back(is_constant ? builder.constant(name, values, quantization)
                              : builder.input(name, values.type, values.shape, quantization));
    if (!is_constant) fed.push_back(values);
  }
  return ids;
}

/// Builds a model of one node, and runs it.
template <Operator Op>
std::vector<Array> run_node(const Op& op, const std::vector<Input>& inputs, std::vector<Tensor> outputs = {Tensor{}},
                            const InterpreterOptions& options = {}) {
  GraphBuilder builder;
  std::vector<Array> fed;
  const std::vector<TensorId> results = builder.add_multiple(op, add_inputs(builder, inputs, fed), std::move(outputs));
  return Interpreter{builder.finish_model(results), options}.run(fed);
}

/// The message of the Error that `action` throws; empty if it throws none.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace qgraph::test

/// Checks that `expression` throws an Error whose message holds `part`.
#define CHECK_ERROR(expression, part)                                                             \
  do {                                                                                            \
    const std::string message = ::qgraph::test::error_of([&] { static_cast<void>(expression); }); \
    CHECK_MESSAGE(message.find(part) != std::string::npos, "the message is: ", message);          \
  } while (false)
