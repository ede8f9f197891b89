#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/builtin_operators.hpp"
#include "qgraph/passes/simplify/sink_transposes.hpp"

// Passes that change the inputs or outputs of the main graph, and so run only when they are named.
namespace qgraph {
namespace detail::rewrite {

// Makes the tensors of rank 4 among `ports` NHWC. The nodes work on an NCHW copy of each, joined to it by a Transpose.
inline bool make_channels_last(Graph& graph, const std::vector<TensorId>& ports, bool are_inputs) {
  const Shape to_last{0, 2, 3, 1};
  const Shape order = are_inputs ? inverse_of(to_last) : to_last;
  UniqueNames names{graph};
  std::vector<bool> is_done(graph.tensor_id_limit());
  const NodeId first = graph.node_count() > 0 ? graph.nodes().front() : NodeId{};
  TensorId list;
  for (const TensorId port : ports) {
    Tensor& tensor = graph.tensor(port);
    if (tensor.shape.rank() != 4 || is_done[port.index()]) continue;
    is_done[port.index()] = true;
    const NodeId writer = graph.producer(port);
    const bool is_both = are_inputs ? std::count(graph.outputs.begin(), graph.outputs.end(), port) > 0 : !writer;
    require(!is_both, "output ", quote(tensor.name), " is not the result of a node");
    require(is_uniform(tensor) && !tensor.is_variable, quote(tensor.name),
            " is a variable or has scales along an axis");

    const TensorId copy = graph.add_tensor(tensor);
    graph.tensor(copy).name = names.claim(tensor.name + "/nchw");
    permute_axes(tensor, to_last);
    while (!graph.consumers(port).empty()) graph.set_input(graph.consumers(port).back(), copy);
    if (writer) {
      const std::vector<TensorId>& outputs = graph.node(writer).outputs;
      graph.set_output(writer, static_cast<int>(std::find(outputs.begin(), outputs.end(), port) - outputs.begin()),
                       copy);
    }
    if (!list) {
      list = graph.add_tensor({.name = names.claim(tensor.name + "/order"),
                               .type = ElementType::int32,
                               .shape = {4},
                               .data = Bytes::own(std::vector<int>(order.begin(), order.end()))});
    }
    graph.add_node({Operation::of(Transpose{}), {are_inputs ? port : copy, list}, {are_inputs ? copy : port}},
                   are_inputs ? first : NodeId{});
  }
  return static_cast<bool>(list);
}

}  // namespace detail::rewrite

/// Takes each input of rank 4 to be NCHW and makes it NHWC. Then it does what SinkTransposes does.
struct NchwToNhwcInputs : SinkTransposes {
  static constexpr std::string_view name = "nchw_to_nhwc_input_shape";
  static constexpr std::array<std::string_view, 0> aliases{};
  static constexpr bool is_default = false;

  static bool start(Model& model) {
    return detail::rewrite::make_channels_last(model.main(), model.main().inputs, true);
  }
};

/// The same for the outputs.
struct NchwToNhwcOutputs : NchwToNhwcInputs {
  static constexpr std::string_view name = "nchw_to_nhwc_output_shape";

  static bool start(Model& model) {
    return detail::rewrite::make_channels_last(model.main(), model.main().outputs, false);
  }
};

/// Sets the first dimension of each input to 1 where it is open.
struct DynamicBatchToSingleBatch {
  static constexpr std::string_view name = "dynamic_batch_to_single_batch";
  static constexpr bool is_default = false;

  static bool start(Model& model) {
    bool changed = false;
    for (const TensorId id : model.main().inputs) {
      Tensor& input = model.main().tensor(id);
      if (input.shape.rank() == 0 || detail::rewrite::signature_of(input)[0] != -1) continue;
      input.shape.set(0, 1);
      if (input.signature) input.signature->set(0, 1);
      changed = true;
    }
    return changed;
  }

  // Inference leaves the outputs as they are declared, so here it takes them for inner tensors.
  static bool finish(Model& model) {
    Graph& graph = model.main();
    std::vector<TensorId> outputs = std::exchange(graph.outputs, {});
    ShapeInference shapes{graph, builtin_operators(), false};
    for (const NodeId id : graph.nodes()) with_context([&] { return graph.describe(id); }, [&] { shapes.infer(id); });
    graph.outputs = std::move(outputs);
    return false;
  }
};

}  // namespace qgraph
