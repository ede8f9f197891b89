#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "qgraph/io/detail/schema.hpp"
#include "qgraph/io/detail/tensor_check.hpp"
#include "qgraph/ops/builtin_operators.hpp"
#include "qgraph/ops/node_values.hpp"

namespace qgraph::detail {

inline constexpr std::size_t max_subgraphs = 1 << 16;
inline constexpr std::size_t max_graph_size = 1 << 22;  // Tensors, and also nodes, in one subgraph.
inline constexpr int max_nesting = 64;                  // Subgraphs in one chain of calls.

inline void check_count(std::size_t count, std::size_t limit, const char* what) {
  require(count <= limit, "it has ", count, " ", what, ", and the limit is ", limit);
}

inline std::string describe_graph(std::size_t index) { return text("subgraph ", index); }

inline std::string describe_tensor(const Graph& graph, TensorId id) {
  const bool has_name = graph.contains(id) && !graph.tensor(id).name.empty();
  return text("tensor ", id.index(), has_name ? " (" + quote(graph.tensor(id).name) + ")" : "");
}

inline void require_tensor(const Graph& graph, TensorId id, const char* role) {
  require(graph.contains(id), role, " is tensor ", id ? static_cast<std::int64_t>(id.index()) : -1,
          ", which does not exist");
}

// Whether each tensor is an input of the graph.
inline std::vector<bool> mark_inputs(const Graph& graph) {
  std::vector<bool> is_input(graph.tensor_id_limit());
  for (const TensorId id : graph.inputs) {
    require_tensor(graph, id, "an input");
    is_input[id.index()] = true;
  }
  return is_input;
}

// The operator version that a checked node needs; 1 where qgraph cannot tell.
inline int derive_version(const Graph& graph, const Node& node) {
  const OperatorInfo* const info = stored_operators().find(node.operation);
  if (info == nullptr) return 1;
  const NodeValues values{graph, node};
  try {
    return info->version(node.operation, values.operands());
  } catch (const Error&) {  // A node that cannot run can still be stored.
    return 1;
  }
}

// The meaning that a model must have, both when it is read and before it is written.
class ModelCheck {
 public:
  explicit ModelCheck(const Model& model) : model_{model}, calls_(model.graphs.size()), heights_(model.graphs.size()) {}

  void run() {
    require(!model_.graphs.empty(), "the model has no subgraph");
    check_count(model_.graphs.size(), max_subgraphs, "subgraphs");
    for (const ExternalBuffer& buffer : model_.external_buffers) {
      require(buffer.group < model_.external_groups.size(), "external buffer ", buffer.id, ": there is no group ",
              buffer.group);
      external_ids_.push_back(buffer.id);
    }
    std::sort(external_ids_.begin(), external_ids_.end());
    for (std::size_t index = 0; index < model_.graphs.size(); ++index) {
      with_context([&] { return describe_graph(index); }, [&] { check_graph(model_.graphs[index], calls_[index]); });
    }
    for (std::size_t index = 0; index < model_.graphs.size(); ++index) height(index, 1);
    for (const Signature& signature : model_.signatures) {
      with_context([&] { return "signature " + quote(signature.key); }, [&] { check_signature(signature); });
    }
  }

 private:
  struct Call {
    NodeId node;
    std::size_t graph;
  };

  static constexpr int in_progress = -1;

  void check_graph(const Graph& graph, std::vector<Call>& calls) {
    const std::vector<TensorId> tensors = graph.tensors();
    check_count(tensors.size(), max_graph_size, "tensors");
    check_count(graph.node_count(), max_graph_size, "nodes");
    for (const TensorId id : tensors) {
      with_context([&] { return describe_tensor(graph, id); }, [&] { check_tensor(graph, graph.tensor(id)); });
    }
    for (const TensorId id : graph.outputs) require_tensor(graph, id, "an output");
    std::vector<bool> defined = mark_inputs(graph);
    for (const NodeId id : graph.nodes()) {
      with_context([&] { return graph.describe(id); },
                   [&] {
                     check_operands(graph, graph.node(id), defined);
                     check_options(graph.node(id), [&](std::int64_t callee) {
                       require(callee >= 0 && std::cmp_less(callee, calls_.size()), "there is no subgraph ", callee);
                       calls.push_back({id, static_cast<std::size_t>(callee)});
                     });
                   });
    }
  }

  void check_tensor(const Graph& graph, const Tensor& tensor) {
    tensor_check_(tensor);
    require(tensor.external_buffer == 0 ||
                std::binary_search(external_ids_.begin(), external_ids_.end(), tensor.external_buffer),
            "there is no external buffer ", tensor.external_buffer);
    if (const auto& details = tensor.quantization.details) {
      if (details->scales) require_tensor(graph, details->scales, "its table of scales");
      if (details->zero_points) require_tensor(graph, details->zero_points, "its table of zero points");
    }
  }

  static void check_operands(const Graph& graph, const Node& node, std::vector<bool>& defined) {
    for (const TensorId id : node.inputs) {
      if (!id || defined[id.index()] || !graph.producer(id) || graph.tensor(id).is_variable) continue;
      fail("it reads ", describe_tensor(graph, id), " before ", graph.describe(graph.producer(id)),
           " writes it: the nodes form a cycle or are out of order");
    }
    for (const TensorId id : node.outputs) {
      if (graph.tensor(id).is_constant()) fail("it writes ", describe_tensor(graph, id), ", a constant");
      if (defined[id.index()]) fail("it writes ", describe_tensor(graph, id), ", a graph input or another output");
      defined[id.index()] = true;
    }
    for (const TensorId id : node.intermediates) {
      if (id) require_tensor(graph, id, "an intermediate");
    }
  }

  template <class OnCall>
  static void check_options(const Node& node, const OnCall& on_call) {
    if (const Attributes& options = node.operation.attributes; !options.table.empty()) {
      const wire::OptionsTable& table = wire::options_table(options.table);
      for (const Attribute& option : options.fields) {
        const wire::OptionField& field = wire::option_field(table, option.name);
        require(field.role != wire::Role::positive || option.integer > 0, field.name, " is ", option.integer,
                " and must be at least 1");
        if (field.role != wire::Role::subgraph) continue;
        for (const std::int64_t callee : field.is_list ? option.list : std::vector{option.integer}) on_call(callee);
      }
    }
    const OperatorInfo* const info = stored_operators().find(node.operation);
    if (info == nullptr) return;
    // The struct also knows the graphs that are called when the options are missing.
    if (info->subgraphs != nullptr) {
      for (const int callee : info->subgraphs(node.operation)) on_call(callee);
    }
    try {
      info->check(node);
    } catch (const Unsupported&) {  // Valid options with no kernel only matter to the interpreter.
    }
  }

  // The length of the longest chain of calls that starts with this graph, which is at `depth` in the present one.
  int height(std::size_t index, int depth) {
    require(depth + std::max(heights_[index], 1) - 1 <= max_nesting, "subgraphs are nested over ", max_nesting,
            " deep");
    if (heights_[index] > 0) return heights_[index];
    heights_[index] = in_progress;
    int below = 0;
    for (const Call& call : calls_[index]) {
      if (heights_[call.graph] == in_progress) {
        fail(describe_graph(index), ": ", model_.graphs[index].describe(call.node), ": its call of ",
             describe_graph(call.graph), " is recursive");
      }
      below = std::max(below, height(call.graph, depth + 1));
    }
    return heights_[index] = below + 1;
  }

  void check_signature(const Signature& signature) const {
    const Graph& graph = model_.graphs[model_.index_of(signature.graph)];
    for (const Signature::Port& port : signature.inputs) require_tensor(graph, port.tensor, "an input");
    for (const Signature::Port& port : signature.outputs) require_tensor(graph, port.tensor, "an output");
  }

  const Model& model_;
  TensorCheck tensor_check_;
  std::vector<std::uint32_t> external_ids_;
  std::vector<std::vector<Call>> calls_;
  std::vector<int> heights_;
};

inline void check_model(const Model& model) { ModelCheck{model}.run(); }

}  // namespace qgraph::detail
