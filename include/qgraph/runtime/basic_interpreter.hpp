#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/array.hpp"
#include "qgraph/ir/constants.hpp"
#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph {

/// Runs a model with the kernels that it is given. Interpreter is this with all built-in kernels.
///
/// Inputs keep their values from run to run. A view of an input is valid until that input is resized; a view of an
/// output until the next run or resize. One thread at a time may use an interpreter.
class BasicInterpreter {
 public:
  /// Prepares the model. Throws UnsupportedNodes, which lists every node that cannot run, or Error.
  BasicInterpreter(Model model, const KernelSet& kernels, InterpreterOptions options = {})
      : session_{std::make_unique<Session>(std::move(model), kernels, std::move(options))} {}

  [[nodiscard]] const Model& model() const { return session_->model(); }

  /// The main graph, or that of the selected signature.
  [[nodiscard]] const Graph& graph() const { return runner().graph(); }

  /// The kernels in use; never Kernels::best.
  [[nodiscard]] Kernels kernels() const { return session_->options().kernels; }

  /// Makes all other functions refer to the graph of a signature, where at first they refer to the main graph.
  void select_signature(std::string_view key) {
    std::string known;
    for (const Signature& signature : model().signatures) {
      if (signature.key == key) {
        session_->prepare_entry(signature.graph);
        graph_ = signature.graph;
        signature_ = &signature;
        return;
      }
      known += " " + quote(signature.key);
    }
    fail("the model has no signature ", quote(key), "; it has", known.empty() ? " none" : known);
  }

  [[nodiscard]] int input_count() const { return runner().input_count(); }
  [[nodiscard]] int output_count() const { return runner().output_count(); }

  /// The position of the input with this name in the signature or, failing that, this tensor name.
  [[nodiscard]] int input_position(std::string_view name) const {
    return position_of(name, "input", runner().graph().inputs, &Signature::inputs);
  }

  /// The position of the output with this name in the signature or, failing that, this tensor name.
  [[nodiscard]] int output_position(std::string_view name) const {
    return position_of(name, "output", runner().graph().outputs, &Signature::outputs);
  }

  /// An input's type, shape and quantization.
  [[nodiscard]] const Value& input_value(int position) const { return runner().input(position); }

  /// An output's type, shape and quantization. A shape that depends on values is known after run().
  [[nodiscard]] const Value& output_value(int position) const {
    runner().prepare();
    return runner().output(position);
  }

  /// An input's elements, to fill in; throws unless they are `T`.
  template <Element T>
  [[nodiscard]] View<T> input(int position) {
    const Slot& slot = runner().input(position);
    require(slot.type == element_type_of<T>, "input ", slot, " does not hold ", element_type_of<T>);
    return Operand<T>{slot}.view();
  }

  /// An output's elements, after run(); throws unless they are `T`.
  template <Element T>
  [[nodiscard]] View<const T> output(int position) const {
    const Value& value = output_value(position);
    require(value.type == element_type_of<T>, "output ", value, " does not hold ", element_type_of<T>);
    return value.view<T>();
  }

  /// Gives an input any new shape, and zeros. The graph is prepared again when it is next needed.
  void resize_input(int position, const Shape& shape) { runner().resize_input(position, shape); }

  /// Copies values into an input. They must have its type, and its shape but for dimensions that the model leaves open.
  void set_input(int position, const Array& values) {
    const Value& input = input_value(position);
    const Shape& open = input.tensor->signature.value_or(input.shape);
    bool fits = values.shape.rank() == open.rank();
    for (int axis = 0; fits && axis < open.rank(); ++axis) fits = open[axis] < 0 || open[axis] == values.shape[axis];
    fits = fits || values.shape == input.shape || has_unknown_rank(graph(), *input.tensor);
    require(values.type == input.type && fits, "input ", position, " (", quote(input.tensor->name), ") takes ",
            input.type, " ", open, ", not ", values.type, " ", values.shape);
    const Array checked =
        with_context([&] { return text("the data for input ", position); }, [&] { return checked_values(values); });
    runner().set_input(position,
                       {input.tensor, checked.type, checked.shape, checked.bytes.data(), checked.bytes.size()});
  }

  /// A copy of an output, after run().
  [[nodiscard]] Array output_array(int position) const {
    const Value& value = output_value(position);
    require(value.data != nullptr, "output ", value, " has no values before the model has run");
    return {value.type, value.shape, Bytes::copy(std::span{value.data, value.bytes})};
  }

  /// Runs once. While no shape changes, it allocates nothing.
  void run() { session_->run(graph_); }

  /// Sets all inputs, runs once, and returns copies of all outputs.
  std::vector<Array> run(std::span<const Array> inputs) {
    require(std::cmp_equal(inputs.size(), input_count()), "the model takes ", input_count(), " inputs, not ",
            inputs.size());
    for (int position = 0; const Array& values : inputs) set_input(position++, values);
    run();
    std::vector<Array> outputs;
    outputs.reserve(static_cast<std::size_t>(output_count()));
    for (int position = 0; position < output_count(); ++position) outputs.push_back(output_array(position));
    return outputs;
  }

  /// Runs once, and reports each node's kernel and time.
  [[nodiscard]] std::vector<NodeProfile> profile() {
    std::vector<NodeProfile> nodes;
    session_->run(graph_, &nodes);
    return nodes;
  }

  /// Forgets the state that persists between runs: variable tensors and resource variables.
  void reset() { session_->reset(); }

  /// The bytes planned for the results of nodes. Inputs, variables and dynamic tensors have buffers of their own.
  [[nodiscard]] std::size_t arena_bytes() const { return total(&GraphRunner::arena_bytes); }

  /// The most bytes of those results that are alive at once: the least that any plan could use.
  [[nodiscard]] std::size_t peak_bytes() const { return total(&GraphRunner::peak_bytes); }

 private:
  [[nodiscard]] GraphRunner& runner() const { return session_->runner(graph_); }

  [[nodiscard]] std::size_t total(std::size_t (GraphRunner::*figure)() const) const {
    runner().prepare();
    return session_->total(figure);
  }

  [[nodiscard]] int position_of(std::string_view name, const char* kind, const std::vector<TensorId>& tensors,
                                std::vector<Signature::Port> Signature::*ports) const {
    TensorId aliased;
    for (const Signature& signature : model().signatures) {
      if (signature_ != nullptr ? &signature != signature_ : signature.graph != graph_) continue;
      for (const Signature::Port& port : signature.*ports) {
        if (port.name == name && !aliased) aliased = port.tensor;
      }
    }
    for (std::size_t at = 0; at < tensors.size(); ++at) {
      if (aliased ? tensors[at] == aliased : runner().graph().tensor(tensors[at]).name == name)
        return static_cast<int>(at);
    }
    fail("the model has no ", kind, " named ", quote(name));
  }

  std::unique_ptr<Session> session_;
  int graph_ = 0;
  const Signature* signature_ = nullptr;
};

}  // namespace qgraph
