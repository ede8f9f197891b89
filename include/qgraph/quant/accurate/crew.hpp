#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/quant/accurate/job.hpp"
#include "qgraph/quant/detail/constants.hpp"
#include "qgraph/quant/detail/fit_sample.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"

namespace qgraph::detail::accurate {

// A sample in the shapes and types of a model's inputs, which are those of `source` or quantized from them.
inline std::vector<Array> inputs_for(const Model& model, const Model& source, std::vector<Array> sample) {
  const Graph& graph = source.main();
  for (std::size_t at = 0; at < sample.size(); ++at) {
    Array& values = sample[at];
    values = fit_sample(values, graph, graph.tensor(graph.inputs.at(at)));
    const Tensor& input = model.main().tensor(model.main().inputs.at(at));
    if (input.type != values.type)
      values = {input.type, values.shape, store(values, input.quantization, input.type, false)};
  }
  return sample;
}

// Interpreters of one model, one for each thread that needs one. Each has a single thread of its own, so that the
// number of threads changes no float.
class Crew {
 public:
  using Observe = std::function<void(std::size_t worker, std::size_t graph, TensorId, const Value&)>;

  Crew(const Job& job, Model model, Observe observe = {})
      : job_{job}, model_{std::move(model)}, observe_{std::move(observe)}, interpreters_(job.workers()) {}

  // Runs the model from a fresh state, and gives its outputs. Inputs may have any shape.
  std::vector<Array> run(std::size_t worker, const std::vector<Array>& inputs) {
    std::unique_ptr<BasicInterpreter>& interpreter = interpreters_[worker];
    if (!interpreter) {
      InterpreterOptions options{.target = job_.target.rules};
      if (observe_) {
        options.observer = [this, worker](int graph, TensorId id, const Value& value) {
          observe_(worker, static_cast<std::size_t>(graph), id, value);
        };
      }
      interpreter = std::make_unique<BasicInterpreter>(model_, job_.kernels, std::move(options));
    }
    interpreter->reset();
    for (int at = 0; const Array& input : inputs) {
      if (interpreter->input_value(at).shape != input.shape) interpreter->resize_input(at, input.shape);
      ++at;
    }
    return interpreter->run(inputs);
  }

 private:
  const Job& job_;
  Model model_;
  Observe observe_;
  std::vector<std::unique_ptr<BasicInterpreter>> interpreters_;
};

}  // namespace qgraph::detail::accurate
