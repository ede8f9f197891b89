#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "qgraph/runtime/interpreter.hpp"

namespace qgraph::test {

/// Options for each fast path that this processor has, and for threads.
inline std::vector<InterpreterOptions> fast_paths() {
  std::vector<InterpreterOptions> paths{{.threads = 3}};
  for (const Kernels kernels : all_kernels) {
    if (kernels >= Kernels::portable && is_available(kernels)) paths.push_back({.kernels = kernels});
  }
  return paths;
}

/// Whether integers are equal, and floats within the rounding of a long sum.
inline bool agree(const Array& expected, const Array& actual) {
  if (expected.type != ElementType::float32 || actual.shape != expected.shape) return expected == actual;
  const View<const float> want = expected.view<float>();
  return std::equal(want.begin(), want.end(), actual.view<float>().begin(),
                    [](float a, float b) { return std::abs(a - b) <= 2e-4F * (1 + std::abs(a)); });
}

/// Checks that the last node of `model` takes a fast path on each instruction set, and gives the reference's outputs.
template <class Same = decltype(&agree)>
void check_paths_agree(const Model& model, std::span<const Array> inputs, Same same = &agree) {
  const std::vector<Array> expected = Interpreter{model, {.kernels = Kernels::reference}}.run(inputs);
  for (const InterpreterOptions& path : fast_paths()) {
    INFO(to_string(path.kernels), " on ", path.threads, " threads");
    Interpreter interpreter{model, path};
    CHECK(interpreter.profile().back().kernel != "reference");
    const std::vector<Array> actual = interpreter.run(inputs);
    CHECK(std::equal(expected.begin(), expected.end(), actual.begin(), actual.end(), same));
  }
}

}  // namespace qgraph::test
