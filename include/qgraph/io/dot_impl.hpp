#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/io/dot.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// The length of the printable character, in well-formed UTF-8, that `rest` starts with; 0 if there is none.
inline std::size_t printable_length(std::string_view rest) {
  const auto byte = [&](std::size_t at) { return at < rest.size() ? static_cast<unsigned char>(rest[at]) : 0U; };
  const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(byte(0))));
  if (length == 0) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  if (length == 1 || length > 4) return 0;
  char32_t code = byte(0) & (0x7fU >> length);
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte(at) & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte(at) & 0x3fU);
  }
  constexpr char32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code >= least[length] && !is_reserved ? length : 0;
}

// A user's name inside a quoted label, where Graphviz would act on quotes, backslashes and HTML entities.
inline std::string dot_name(std::string_view name) {
  constexpr std::size_t longest = 200;  // Converters join the names of fused nodes, and Graphviz has limits.
  std::string out;
  for (std::size_t at = 0; at < name.size();) {
    if (at >= longest) return out + "...";
    const std::size_t length = printable_length(name.substr(at));
    if (length == 0) {
      out += "\ufffd";
    } else if (name[at] == '&') {
      out += "&amp;";
    } else {
      if (name[at] == '"' || name[at] == '\\') out += '\\';
      out += name.substr(at, length);
    }
    at += std::max<std::size_t>(length, 1);
  }
  return out;
}

inline std::string dot_type(const Tensor& tensor) {
  return text(tensor.type, " ", tensor.signature.value_or(tensor.shape));
}

inline std::string dot_graph(const Graph& graph, std::size_t index) {
  const std::string prefix = text("g", index);
  std::string out =
      text("  subgraph cluster_", index, " {\n    label=\"subgraph ", index, " ", dot_name(graph.name), "\";\n");
  const auto add_oval = [&](const std::string& id, const Tensor& tensor) {
    out += text("    ", id, " [shape=oval, label=\"", dot_name(tensor.name), "\"];\n");
  };
  // A tensor with no producer gets an oval when it is first met.
  std::vector<bool> drawn(graph.tensor_id_limit());
  const auto source = [&](TensorId id) {
    if (graph.producer(id)) return text(prefix, "n", graph.producer(id).index());
    std::string oval = text(prefix, "t", id.index());
    if (!drawn[id.index()]) add_oval(oval, graph.tensor(id));
    drawn[id.index()] = true;
    return oval;
  };
  const auto add_edge = [&](TensorId id, const std::string& target) {
    const std::string from = source(id);
    out += text("    ", from, " -> ", target, " [label=\" ", dot_type(graph.tensor(id)), "\"];\n");
  };

  for (const TensorId id : graph.inputs) source(id);
  for (const NodeId id : graph.nodes()) {
    constexpr int most_constants = 32;
    const Node& node = graph.node(id);
    const std::string box = text(prefix, "n", id.index());
    std::string label = dot_name(node.operation.name);
    if (!node.outputs.empty()) label += "\\n" + dot_name(graph.tensor(node.outputs[0]).name);
    int constants = 0;
    for (const TensorId input : node.inputs) {
      if (!input) continue;
      if (!graph.tensor(input).is_constant()) {
        add_edge(input, box);
      } else if (++constants <= most_constants) {
        label += "\\n" + (constants < most_constants ? dot_type(graph.tensor(input)) : "...");
      }
    }
    out += text("    ", box, " [label=\"", label, "\"];\n");
  }
  for (std::size_t position = 0; position < graph.outputs.size(); ++position) {
    const std::string oval = text(prefix, "o", position);
    add_oval(oval, graph.tensor(graph.outputs[position]));
    add_edge(graph.outputs[position], oval);
  }
  return out + "  }\n";
}

}  // namespace detail

QGRAPH_API std::string to_dot(const Model& model) {
  std::string out = "digraph model {\n  node [shape=box];\n";
  for (std::size_t index = 0; index < model.graphs.size(); ++index)
    out += detail::dot_graph(model.graphs[index], index);
  return out + "}\n";
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
