#pragma once

#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "passes/fusion/patterns.hpp"
#include "qgraph/passes/optimize.hpp"
#include "support/models.hpp"

namespace qgraph::test::fusion {

using Build = Term (*)(Net&);

inline Term image(Net& net) { return net.input({2, 5, 6, 3}); }

inline Model model_of(Build build, unsigned seed = 1) {
  GraphBuilder builder;
  Random random{seed};
  Net net{builder, random};
  net.keep(build(net));
  return builder.finish_model(net.kept);
}

inline std::string operations(const Model& model) {
  std::string names;
  for (const NodeId id : model.main().nodes())
    names += (names.empty() ? "" : " ") + model.main().node(id).operation.name;
  return names;
}

/// After the pass `name`, or all default ones if it is empty.
inline Model optimized(Model model, std::string_view name, const TargetRules& target = target::LiteRt::rules) {
  run_passes(model, name.empty() ? builtin_passes() : std::span{&find_pass(name), 1}, {.target = target});
  return model;
}

/// On the same random inputs for every model of one interface: floats from -8 to 8, and all of int8.
inline std::vector<Array> results_of(const Model& model) {
  Random random{7};
  std::vector<Array> inputs;
  for (const TensorId id : model.main().inputs) {
    const Tensor& input = model.main().tensor(id);
    std::vector<float> values(static_cast<std::size_t>(input.shape.elements()));
    for (float& value : values) value = random.real(-8, 8);
    inputs.push_back(input.type == ElementType::int8 ? random.array<std::int8_t>(input.shape)
                                                     : Array::of(input.shape, values));
  }
  return Interpreter{model, {.kernels = Kernels::reference}}.run(inputs);
}

/// Integers must be equal, and floats agree to 90 dB.
inline void check_same(const std::vector<Array>& expected, const std::vector<Array>& actual) {
  REQUIRE(expected.size() == actual.size());
  for (std::size_t at = 0; at < expected.size(); ++at) {
    REQUIRE(to_string(expected[at].shape) == to_string(actual[at].shape));
    if (expected[at].type != ElementType::float32) {
      CHECK((expected[at] == actual[at]));
      continue;
    }
    double signal = 0;
    double noise = 0;
    const std::vector<float> found = values_of<float>(actual[at]);
    for (std::size_t element = 0; const double value : values_of<float>(expected[at])) {
      signal += value * value;
      noise += std::pow(value - found[element++], 2);
    }
    CHECK(noise < 1e-9 * signal);
  }
}

inline std::set<std::uint32_t> origins_of(const Model& model) {
  std::set<std::uint32_t> all;
  for (const NodeId id : model.main().nodes()) {
    all.insert(model.main().node(id).origins.begin(), model.main().node(id).origins.end());
  }
  return all;
}

/// For Case::result: a near miss.
inline constexpr const char* unchanged = nullptr;

struct Case {
  const char* title;
  const char* result;  ///< The operators afterwards.
  Build build;
  Build reference = nullptr;  ///< The same function, where the graph itself cannot run.
};

/// The pass leaves the expected operators, with the same results and all origins.
inline void check_cases(std::string_view pass, std::initializer_list<Case> cases,
                        const TargetRules& target = target::LiteRt::rules) {
  for (const Case& one : cases) {
    INFO(std::string{one.title});
    const Model before = model_of(one.build);
    const Model after = optimized(before, pass, target);
    CHECK(operations(after) == (one.result == unchanged ? operations(before) : one.result));
    CHECK((origins_of(after) == origins_of(before)));
    if (one.result != unchanged) {
      check_same(results_of(one.reference == nullptr ? before : model_of(one.reference)), results_of(after));
    }
  }
}

inline Term bytes(Net& net, const Shape& shape) { return net.input(shape, ElementType::int8, affine(0.1F, -20)); }

/// An int8 convolution whose result has a scale of 0.2 and a zero point of 10.
inline Term byte_conv(Term x, Padding padding = Padding::valid) {
  Net& net = *x.net;
  const Term filter = net.constant(net.random.array<std::int8_t>({4, 3, 3, x.shape()[3]}), affine(0.004F));
  const Term bias = net.constant(net.random.array<int>({4}), affine(0.0004F));
  const Term y = net.add(Conv2D{.padding = padding}, {x, filter, bias});
  y.tensor().quantization = affine(0.2F, 10);
  return y;
}

inline Term rescaled(Term x) {
  x.tensor().quantization = affine(0.15F, 3);
  return x;
}

}  // namespace qgraph::test::fusion
