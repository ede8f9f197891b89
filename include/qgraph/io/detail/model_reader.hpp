#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/io/detail/archive.hpp"
#include "qgraph/io/detail/model_check.hpp"
#include "qgraph/io/detail/options_reader.hpp"
#include "qgraph/io/detail/origin_tables.hpp"
#include "qgraph/io/detail/tensor_reader.hpp"

namespace qgraph::detail {

// Turns the bytes of a file into a checked Model.
class ModelReader {
 public:
  explicit ModelReader(Bytes bytes) : file_{std::move(bytes)} {}

  Model read() {
    using Fields = wire::Model;
    const TableReader root = TableReader::root(file_, Fields::info);
    // ONE's tools have written both numbers into Circle files.
    const std::uint32_t version = root.get(Fields::version);
    if (version != wire::model_version.tflite && version != wire::model_version.circle) {
      unsupported("schema version ", version, " is not supported");
    }
    Model model{.description = root.get(Fields::description), .format = file_.format()};
    read_buffers(root);
    operations_ = root.all(Fields::operator_codes, wire::OperatorCode::info, read_operator_code);
    check_count(root.count(Fields::subgraphs), max_subgraphs, "subgraphs");
    model.graphs.reserve(root.count(Fields::subgraphs));
    root.each(Fields::subgraphs, wire::SubGraph::info, describe_graph,
              [&](const TableReader& table) { read_graph(table, model.graphs.emplace_back()); });
    model.signatures = root.all(Fields::signature_defs, wire::SignatureDef::info, read_signature);
    read_metadata(root, model);
    read_external_buffers(root, model);
    model.associated_files = find_archive(file_.bytes(), file_.extent());
    check_model(model);
    read_origins(model);
    for (Graph& graph : model.graphs) {
      for (const NodeId id : graph.nodes()) {
        if (auto& read = graph.operation(id).version) read->derived = derive_version(graph, graph.node(id));
      }
    }
    return model;
  }

 private:
  void read_buffers(const TableReader& root) {
    buffers_ = root.all(wire::Model::buffers, wire::Buffer::info, [](const TableReader& table) {
      return table.share(wire::Buffer::data, wire::Buffer::offset, wire::Buffer::size);
    });
    // Buffers may be the same range, but ranges that merely overlap would each be written in full.

    std::size_t total = 0;
    for (const Bytes& bytes : buffers_) total += bytes.size();
    if (total <= file_.bytes().size()) return;
    ByPlace seen;
    for (const Bytes& bytes : buffers_) {
      if (seen.try_emplace(place_of(bytes)).second) file_.charge(bytes.size());
    }
  }

  [[nodiscard]] Bytes buffer(std::int64_t index) const {
    if (index == 0 && buffers_.empty()) return {};
    require(index >= 0 && std::cmp_less(index, buffers_.size()), "there is no buffer ", index);
    return buffers_[static_cast<std::size_t>(index)];
  }

  [[gnu::cold]] static Operation read_operator_code(const TableReader& table) {
    using Fields = wire::OperatorCode;
    // Old files set only the first, and some new ones only the second.
    const auto narrow = OpCode{table.get(Fields::deprecated_builtin_code)};
    const OpCode wide = table.get(Fields::builtin_code);
    const bool is_circles_own = table.format() == Format::circle && std::min(narrow, wide) < 0;
    Operation operation{.code = is_circles_own ? std::min(narrow, wide) : std::max(narrow, wide)};
    require(is_circles_own || std::min(narrow, wide) >= 0, wire::name_of(std::min(narrow, wide)),
            " does not exist in TFLite");
    if (operation.code == custom_code) {
      operation.name = table.get(Fields::custom_code);
    } else {
      const OperatorInfo* const info = stored_operators().find(operation);
      operation.name = info != nullptr ? std::string{info->name} : wire::name_of(operation.code);
    }
    operation.version = {.stated = table.get(Fields::version)};
    return operation;
  }

  static std::vector<TensorId> read_tensor_ids(const TableReader& table, wire::List<std::int32_t> field) {
    const std::vector<std::int32_t> indices = table.get(field);
    std::vector<TensorId> ids(indices.size());
    std::transform(indices.begin(), indices.end(), ids.begin(), tensor_at);
    return ids;
  }

  void read_graph(const TableReader& table, Graph& graph) {
    using Fields = wire::SubGraph;
    check_count(table.count(Fields::tensors), max_graph_size, "tensors");
    check_count(table.count(Fields::operators), max_graph_size, "nodes");
    graph.name = table.get(Fields::name);
    graph.inputs = read_tensor_ids(table, Fields::inputs);
    graph.outputs = read_tensor_ids(table, Fields::outputs);
    graph.debug_index = table.get(Fields::debug_metadata_index[table.format()]);
    graph.channels_first = table.format() == Format::circle && table.get(Fields::data_format) != 0;

    std::vector<TensorId> on_first_buffer;
    const auto where_tensor = [&](std::size_t index) { return describe_tensor(graph, TensorId{index}); };
    table.each(Fields::tensors, wire::Tensor::info, where_tensor, [&](const TableReader& entry) {
      const TensorId id = graph.add_tensor({});
      read_tensor(entry, graph.tensor(id));
      read_values(entry, graph.tensor(id));
      if (entry.get(wire::Tensor::buffer) == 0 && !buffer(0).empty()) on_first_buffer.push_back(id);
    });
    const auto where_node = [&](std::size_t index) {
      return graph.contains(NodeId{index}) ? graph.describe(NodeId{index}) : text("node ", index);
    };
    table.each(Fields::operators, wire::Operator::info, where_node,
               [&](const TableReader& entry) { read_node(entry, graph); });
    find_unmarked_constants(graph, on_first_buffer);
  }

  void read_values(const TableReader& table, Tensor& tensor) {
    const std::uint32_t index = table.get(wire::Tensor::buffer);
    const Bytes bytes = index == 0 ? Bytes{} : buffer(index);
    const int compression = table.format() == Format::circle ? table.get(wire::Tensor::compression_type) : 0;
    if (compression != 0 && compression != 1) wire::refuse_newer(table.format(), "compression ", compression);
    if (compression != 0) {
      tensor.compressed_data = bytes;
    } else if (!bytes.empty()) {
      tensor.data = usable(without_padding(bytes, tensor), tensor.type);
    }
  }

  // Some writers round a buffer's size up with zeros. Any other surplus is left for check_model() to refuse.
  static Bytes without_padding(const Bytes& bytes, const Tensor& tensor) {
    constexpr std::size_t most_padding = 63;
    tensor.shape.check();
    const std::size_t needed = tensor.sparsity ? 0 : bytes_of(tensor.type, tensor.shape.elements());
    if (needed == 0 || bytes.size() <= needed || bytes.size() - needed > most_padding) return bytes;
    const auto surplus = bytes.span().subspan(needed);
    const bool is_zero = all_of(surplus, [](std::byte it) { return it == std::byte{}; });
    return is_zero ? bytes.slice(0, needed) : bytes;
  }

  // Shape inference reads lists of integers in place, and would copy a misaligned one again for every node.
  Bytes usable(const Bytes& bytes, ElementType type) {
    if (!types::indices.contains(type) || reinterpret_cast<std::uintptr_t>(bytes.data()) % bytes_of(type) == 0) {
      return bytes;
    }
    const auto [entry, is_new] = copy_of_.try_emplace(place_of(bytes));
    if (!is_new) return copies_[entry->second];
    entry->second = copies_.size();
    return copies_.emplace_back(bytes.aligned(bytes_of(type)));
  }

  // Among the tensors that nodes read and nothing else defines: constants with no elements to store, and those of
  // writers that did not keep buffer 0 empty.
  void find_unmarked_constants(Graph& graph, const std::vector<TensorId>& on_first_buffer) {
    const std::vector<bool> is_input = mark_inputs(graph);
    const auto is_undefined = [&](TensorId id) {
      const Tensor& tensor = graph.tensor(id);
      return !tensor.data && !graph.producer(id) && !is_input[id.index()] && !graph.consumers(id).empty() &&
             !tensor.is_variable && tensor.external_buffer == 0 && tensor.compressed_data.empty();
    };
    for (const TensorId id : graph.tensors()) {
      Tensor& tensor = graph.tensor(id);
      const bool is_empty = std::find(tensor.shape.begin(), tensor.shape.end(), 0) != tensor.shape.end();
      if ((is_empty || tensor.sparsity) && is_undefined(id)) tensor.data = Bytes{};
    }
    for (const TensorId id : on_first_buffer) {
      if (is_undefined(id)) graph.tensor(id).data = usable(buffer(0), graph.tensor(id).type);
    }
  }

  void read_node(const TableReader& table, Graph& graph) {
    using Fields = wire::Operator;
    const std::uint32_t code = table.get(Fields::opcode_index);
    require(code < operations_.size(), "there is no operator code ", code);
    file_.charge(operations_[code].name.size());
    const std::vector<std::uint8_t> mutating = table.get(Fields::mutating_variable_inputs);
    Node node{.operation = operations_[code],
              .inputs = read_tensor_ids(table, Fields::inputs),
              .outputs = read_tensor_ids(table, Fields::outputs),
              .intermediates = read_tensor_ids(table, Fields::intermediates),
              .mutating_inputs = {mutating.begin(), mutating.end()},
              .debug_index = table.get(Fields::debug_metadata_index)};
    require(std::count(node.outputs.begin(), node.outputs.end(), TensorId{}) == 0, "an output is omitted");

    Operation& operation = graph.operation(graph.add_node(std::move(node)));
    operation.attributes = read_options(table);
    operation.custom_options =
        table.share(Fields::custom_options, Fields::large_custom_options_offset, Fields::large_custom_options_size);
    file_.charge(operation.custom_options.size());
    if (const std::int8_t encoding = table.get(Fields::custom_options_format); encoding != 0) {
      wire::refuse_newer(table.format(), "custom options format ", encoding);
    }
  }

  [[gnu::cold]] static Signature read_signature(const TableReader& table) {
    using Fields = wire::SignatureDef;
    const auto port = [](const TableReader& entry) {
      return Signature::Port{entry.get(wire::TensorMap::name), tensor_at(entry.get(wire::TensorMap::tensor_index))};
    };
    return {.key = table.get(Fields::signature_key),
            .graph = static_cast<int>(table.get(Fields::subgraph_index)),
            .inputs = table.all(Fields::inputs, wire::TensorMap::info, port),
            .outputs = table.all(Fields::outputs, wire::TensorMap::info, port)};
  }

  [[gnu::cold]] void read_metadata(const TableReader& root, Model& model) {
    model.metadata = root.all(wire::Model::metadata, wire::Metadata::info, [&](const TableReader& table) {
      return Metadata{table.get(wire::Metadata::name), buffer(table.get(wire::Metadata::buffer))};
    });
    for (const std::int32_t index : root.get(wire::Model::metadata_buffer)) {
      model.unnamed_metadata.push_back(with_context([] { return "metadata_buffer"; }, [&] { return buffer(index); }));
    }
  }

  [[gnu::cold]] static void read_external_buffers(const TableReader& root, Model& model) {
    using Fields = wire::ExternalBuffer;
    model.external_groups =
        root.all(wire::Model::external_buffer_groups, wire::ExternalBufferGroup::info,
                 [](const TableReader& table) { return table.get(wire::ExternalBufferGroup::name); });
    model.external_buffers = root.all(wire::Model::external_buffers, Fields::info, [](const TableReader& table) {
      return ExternalBuffer{table.get(Fields::id), table.get(Fields::group), table.get(Fields::offset),
                            table.get(Fields::length), table.get(Fields::packing)};
    });
  }

  WireFile file_;
  std::vector<Bytes> buffers_;
  std::vector<Operation> operations_;
  std::vector<Bytes> copies_;  // Of misaligned buffers.
  ByPlace copy_of_;
};

}  // namespace qgraph::detail
