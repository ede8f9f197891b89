#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ir/model.hpp"

// ONE's profiling metadata. Each table is a count and then entries of an id, a length and that many items: the
// characters of a source node's name with a final NUL, or the ids of the sources that a node came from.
namespace qgraph::detail {

inline constexpr std::string_view source_table_name = "ONE_source_table";
inline constexpr std::string_view op_table_name = "ONE_op_table";

inline bool is_origin_table(const Metadata& entry) {
  return entry.name == source_table_name || entry.name == op_table_name;
}

template <class OnEntry>
void read_origin_table(const Metadata& table, std::size_t item_size, const OnEntry& on_entry) {
  std::size_t position = 0;
  const auto take = [&](std::size_t size) {
    require(size <= table.bytes.size() - position, "it is cut short");
    return table.bytes.slice(std::exchange(position, position + size), size);
  };
  const auto word = [&] { return take(sizeof(std::uint32_t)).template to_vector<std::uint32_t>().front(); };
  with_context([&] { return "metadata " + quote(table.name); },
               [&] {
                 for (std::uint32_t left = word(); left > 0; --left) {
                   const std::uint32_t id = word();
                   on_entry(id, take(word() * item_size));
                 }
                 require(position == table.bytes.size(), "it is longer than its count of entries says");
               });
}

// The op table has no subgraph index. Entry i stands for node i of the first subgraph that has so many nodes.
inline std::vector<std::pair<std::size_t, NodeId>> op_table_nodes(const Model& model) {
  std::vector<std::pair<std::size_t, NodeId>> nodes;
  for (std::size_t graph = 0; graph < model.graphs.size(); ++graph) {
    const std::vector<NodeId> ids = model.graphs[graph].nodes();
    while (nodes.size() < ids.size()) nodes.emplace_back(graph, ids[nodes.size()]);
  }
  return nodes;
}

inline void make_each_node_its_origin(Model& model) {
  for (Graph& graph : model.graphs) {
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      const auto source = static_cast<std::uint32_t>(model.sources.size());
      model.sources.emplace_hint(model.sources.end(), source,
                                 node.outputs.empty() ? node.operation.name : graph.tensor(node.outputs[0]).name);
      graph.origins(id) = {source};
    }
  }
}

// Moves the two tables from the model's metadata into its sources and origins. Without them each node is its own.
inline void read_origins(Model& model) {
  const auto named = [&](std::string_view name) {
    return std::find_if(model.metadata.begin(), model.metadata.end(), [&](const auto& it) { return it.name == name; });
  };
  const auto sources = named(source_table_name);
  const auto ops = named(op_table_name);
  model.has_origin_tables = sources != model.metadata.end() && ops != model.metadata.end();
  if (!model.has_origin_tables) return make_each_node_its_origin(model);

  read_origin_table(*sources, 1, [&](std::uint32_t id, const Bytes& items) {
    std::string name(reinterpret_cast<const char*>(items.data()), items.size());
    if (name.ends_with('\0')) name.pop_back();
    require(model.sources.emplace(id, std::move(name)).second, "source ", id, " is repeated");
  });
  const auto nodes = op_table_nodes(model);
  read_origin_table(*ops, sizeof(std::uint32_t), [&](std::uint32_t id, const Bytes& items) {
    require(id < nodes.size(), "there is no node ", id);
    std::vector<std::uint32_t>& origins = model.graphs[nodes[id].first].origins(nodes[id].second);
    require(origins.empty(), "node ", id, " is repeated");
    origins = items.to_vector<std::uint32_t>();
    std::sort(origins.begin(), origins.end());
    origins.erase(std::unique(origins.begin(), origins.end()), origins.end());
    for (const std::uint32_t source : origins) require(model.sources.contains(source), "there is no source ", source);
  });
  std::erase_if(model.metadata, is_origin_table);
}

class OriginTableWriter {
 public:
  template <class T>
  void add(std::size_t id, std::span<const T> items) {
    const std::uint32_t head[] = {static_cast<std::uint32_t>(id), static_cast<std::uint32_t>(items.size())};
    bytes_.append(reinterpret_cast<const char*>(head), sizeof(head));
    bytes_.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
    ++count_;
  }

  Metadata finish(std::string_view name) {
    std::memcpy(bytes_.data(), &count_, sizeof(count_));
    return {std::string{name}, Bytes::copy(bytes_)};
  }

 private:
  std::uint32_t count_ = 0;
  std::string bytes_ = std::string(sizeof(count_), '\0');
};

// The model's metadata, with fresh origin tables.
[[gnu::cold]] inline std::vector<Metadata> metadata_with_origins(const Model& model) {
  OriginTableWriter sources;
  for (const auto& [id, name] : model.sources) sources.add<char>(id, {name.c_str(), name.size() + 1});
  OriginTableWriter ops;
  const auto nodes = op_table_nodes(model);
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const Graph& graph = model.graphs[nodes[id].first];
    const std::vector<std::uint32_t>& origins = graph.node(nodes[id].second).origins;
    for (const std::uint32_t source : origins) {
      if (!model.sources.contains(source)) fail(graph.describe(nodes[id].second), ": there is no source ", source);
    }
    if (!origins.empty()) ops.add<std::uint32_t>(id, origins);
  }
  std::vector<Metadata> metadata = model.metadata;
  std::erase_if(metadata, is_origin_table);
  metadata.push_back(sources.finish(source_table_name));
  metadata.push_back(ops.finish(op_table_name));
  return metadata;
}

}  // namespace qgraph::detail
