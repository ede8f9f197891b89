#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "qgraph/ops/builder.hpp"
#include "qgraph/passes/optimize.hpp"
#include "support/models.hpp"
#include "support/random.hpp"

namespace qgraph::test {

using Ids = std::vector<TensorId>;

/// Builds test graphs in few words. Each node is its own origin, and open dimensions follow through.
class Net {
 public:
  explicit Net(unsigned seed = 1) : random{seed} {}

  Net(const Net&) = delete;
  Net& operator=(const Net&) = delete;
  ~Net() = default;

  Random random;
  GraphBuilder builder;
  Graph& graph = builder.graph();

  /// A size of -1 is open, and declared as 1.
  TensorId input(const Shape& sizes, ElementType type = ElementType::float32, Quantization quantization = {}) {
    Tensor tensor{.type = type, .quantization = std::move(quantization)};
    for (const int size : sizes) tensor.shape.push_back(std::abs(size));
    if (tensor.shape != sizes) tensor.signature = sizes;
    return graph.inputs.emplace_back(named(std::move(tensor)));
  }

  TensorId constant(const Array& values, Quantization quantization = {}) {
    return named(
        {.type = values.type, .shape = values.shape, .quantization = std::move(quantization), .data = values.bytes});
  }

  TensorId noise(const Shape& shape) { return constant(random.array<float>(shape)); }

  TensorId filled(const Shape& shape, float value) {
    return constant(Array::of(shape, std::vector<float>(static_cast<std::size_t>(shape.elements()), value)));
  }

  TensorId list(const Shape& values) { return table({values.rank()}, values); }
  TensorId number(int value) { return table({}, {value}); }
  TensorId table(const Shape& shape, const Shape& values) {
    return constant(Array::of(shape, std::vector<int>(values.begin(), values.end())));
  }

  Ids many(Operation operation, const Ids& inputs, std::size_t count, const Tensor& like = {}) {
    const OperatorInfo* info = builtin_operators().find(operation);
    Ids outputs;
    while (outputs.size() < count) {
      Tensor output = like;
      if (info != nullptr && info->output_scale == OutputScale::same_as_input && output.quantization.empty()) {
        output.quantization = graph.tensor(inputs.at(static_cast<std::size_t>(info->key_operand))).quantization;
      }
      outputs.push_back(named(std::move(output)));
    }
    const NodeId id = graph.add_node({std::move(operation), inputs, outputs});
    graph.origins(id) = {static_cast<std::uint32_t>(id.index())};
    ShapeInference{graph, builtin_operators(), false}.infer_new(id);
    return outputs;
  }

  template <class Op>
  TensorId add(const Op& op, const Ids& inputs, const Tensor& like = {}) {
    return many(Operation::of(op), inputs, 1, like)[0];
  }

  TensorId reshape(TensorId x, const Shape& sizes) { return add(Reshape{}, {x, list(sizes)}); }
  TensorId transpose(TensorId x, const Shape& order) { return add(Transpose{}, {x, list(order)}); }
  TensorId to_nchw(TensorId x) { return transpose(x, {0, 3, 1, 2}); }
  TensorId to_nhwc(TensorId x) { return transpose(x, {0, 2, 3, 1}); }
  TensorId tanh(TensorId x) { return add(Tanh{}, {x}); }

  /// A node that no pass moves, removes or fuses, to keep a pattern apart from the interface.
  TensorId fence(TensorId x) { return add(Softmax{}, {x}); }

  TensorId dense(TensorId x, int units) {
    return add(FullyConnected{}, {x, noise({units, shape(x)[-1]}), noise({units})});
  }

  TensorId conv(TensorId x, int channels, int size = 1) {
    return add(Conv2D{}, {x, noise({channels, size, size, shape(x)[-1]}), noise({channels})});
  }

  template <class Op>
  TensorId reduce(TensorId x, const Shape& axes, bool keep_dims) {
    Op op;
    op.keep_dims = keep_dims;
    return add(op, {x, list(axes)});
  }

  TensorId join(const Ids& parts, int axis) {
    Concatenation op;
    op.axis = axis;
    return add(op, parts);
  }

  Ids split(TensorId x, int axis, int parts) {
    Split op;
    op.num_splits = parts;
    return many(Operation::of(op), {number(axis), x}, static_cast<std::size_t>(parts));
  }

  TensorId pad(TensorId x, const Shape& widths) { return add(Pad{}, {x, table({widths.rank() / 2, 2}, widths)}); }

  TensorId quantize(TensorId x, float scale, int zero_point = 0) {
    return add(QuantizeOp{}, {x}, {.type = ElementType::int8, .quantization = affine(scale, zero_point)});
  }

  [[nodiscard]] const Shape& shape(TensorId id) const { return graph.tensor(id).shape; }

  [[nodiscard]] Model model(const Ids& outputs) const {
    Model result;
    result.graphs.push_back(graph);
    result.main().outputs = outputs;
    return result;
  }

 private:
  TensorId named(Tensor tensor) {
    tensor.name = text("t", graph.tensor_id_limit());
    return graph.add_tensor(std::move(tensor));
  }
};

inline std::string operations_of(const Graph& graph) {
  std::string names;
  for (const NodeId id : graph.nodes()) names += (names.empty() ? "" : " ") + graph.node(id).operation.name;
  return names;
}

inline std::set<std::uint32_t> origins_of(const Graph& graph) {
  std::set<std::uint32_t> origins;
  for (const NodeId id : graph.nodes()) origins.insert(graph.node(id).origins.begin(), graph.node(id).origins.end());
  return origins;
}

/// The passes in a list of names with spaces between them; the default ones for an empty list.
inline std::vector<PassInfo> passes_named(std::string_view names) {
  if (names.empty()) return {builtin_passes().begin(), builtin_passes().end()};
  std::vector<PassInfo> passes;
  for (std::size_t first = 0; first < names.size();) {
    const std::size_t end = std::min(names.find(' ', first), names.size());
    passes.push_back(find_pass(names.substr(first, end - first)));
    first = end + 1;
  }
  return passes;
}

/// Runs the reference kernels on seeded inputs, with `open_size` for each open dimension.
inline std::vector<Array> results_of(const Model& model, int open_size = 3) {
  Random random{7};
  std::vector<Array> inputs;
  for (const TensorId id : model.main().inputs) {
    const Tensor& input = model.main().tensor(id);
    Shape shape;
    for (const int size : input.signature.value_or(input.shape)) shape.push_back(size < 0 ? open_size : size);
    inputs.push_back(input.type == ElementType::float32 ? random.array<float>(shape)
                     : input.type == ElementType::int8  ? random.array<std::int8_t>(shape)
                                                        : Array::of(shape, std::vector<int>(shape.elements(), 1)));
  }
  return Interpreter{model, {.kernels = Kernels::reference}}.run(inputs);
}

/// Whether floats agree to 1 in 10,000 of the largest, and all else exactly.
inline bool are_close(const Array& expected, const Array& actual) {
  if (expected.type != ElementType::float32 || actual.shape != expected.shape) return expected == actual;
  const std::vector<float> wanted = values_of<float>(expected);
  float largest = 1;
  for (const float value : wanted) largest = std::max(largest, std::abs(value));
  return std::equal(wanted.begin(), wanted.end(), actual.view<float>().begin(),
                    [&](float one, float other) { return std::abs(one - other) <= 1e-4F * largest; });
}

/// Runs `passes`, and checks all that they promise: results, interface, origins, and that a second run finds nothing.
inline Model checked_optimize(const Model& original, const std::vector<PassInfo>& passes, bool keeps_results = true,
                              const TargetRules& target = target::LiteRt::rules) {
  Model model = original;
  run_passes(model, passes, {.target = target});
  INFO("afterwards: ", operations_of(model.main()));
  CHECK(model.main().inputs == original.main().inputs);
  CHECK(model.main().outputs == original.main().outputs);
  for (const TensorId id : original.main().outputs) CHECK(model.main().tensor(id) == original.main().tensor(id));
  CHECK(origins_of(model.main()) == origins_of(original.main()));

  const std::vector<Array> expected = results_of(original);
  const std::vector<Array> actual = results_of(model);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    CHECK(actual.at(at).shape == expected[at].shape);
    if (keeps_results) CHECK(are_close(expected[at], actual[at]));
  }
  PassReport report;
  Model again = model;
  run_passes(again, passes, {.target = target, .report = &report});
  CHECK_MESSAGE(report.empty(), "a second run applies ", std::string{report.empty() ? "" : report[0].name});
  return model;
}

}  // namespace qgraph::test
