#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "qgraph/io/detail/archive.hpp"
#include "qgraph/io/detail/model_check.hpp"
#include "qgraph/io/detail/options_writer.hpp"
#include "qgraph/io/detail/origin_tables.hpp"
#include "qgraph/io/detail/tensor_writer.hpp"
#include "qgraph/io/write_options.hpp"

namespace qgraph::detail {

// Makes up names of the form t_N that no tensor of the model has.
class NameMaker {
 public:
  explicit NameMaker(const Model& model) : model_{model} {}

  std::string make(std::size_t preferred) {
    if (next_ == 0) collect_taken();
    for (next_ = std::max(next_, preferred);;) {
      if (std::string name = text("t_", next_++); !taken_.contains(name)) return name;
    }
  }

 private:
  void collect_taken() {
    for (const Graph& graph : model_.graphs) {
      for (const TensorId id : graph.tensors()) {
        if (const std::string& name = graph.tensor(id).name; name.starts_with("t_")) taken_.try_emplace(name);
      }
    }
  }

  const Model& model_;
  std::unordered_map<std::string, std::size_t> taken_;  // A set.
  std::size_t next_ = 0;
};

// Whether the node multiplies by int16 weights as only ONE's S16 scheme does. Recurrent operators, which have several
// weights, and products of two activations, which have no bias, take int16 in TFLite too.
inline bool has_16_bit_weights(const Graph& graph, const Node& node) {
  const OperatorInfo* const info = stored_operators().find(node.operation);
  if (info == nullptr) return false;
  int weights = 0;
  bool has_bias = false;
  bool is_16_bit = false;
  for (std::size_t at = 0; at < info->roles.size(); ++at) {
    has_bias = has_bias || info->roles[at].kind == Role::Kind::bias;
    if (info->roles[at].kind != Role::Kind::weight) continue;
    ++weights;
    is_16_bit = at < node.inputs.size() && node.inputs[at] && graph.tensor(node.inputs[at]).type == ElementType::int16;
  }
  return weights == 1 && has_bias && is_16_bit;
}

// Turns a checked Model into the pieces of a file.
class ModelWriter {
 public:
  ModelWriter(const Model& model, Format format, bool uses_offsets)
      : model_{model}, format_{format}, uses_offsets_{uses_offsets}, out_{format}, names_{model} {}

  // As TableWriter::finish().
  std::pair<FileImage, std::uint64_t> write(const std::vector<Metadata>& metadata) {
    using Fields = wire::Model;
    const auto each = [&]<class Item>(wire::Children schema, const std::vector<Item>& items) {
      return out_.each(schema, items, [&](const Item& item) { return write_table(item); });
    };
    const auto any = [&](wire::Children schema, const auto& items) {
      return items.empty() ? Field{} : each(schema, items);
    };
    // The order matters: graphs and metadata fill the lists of operator codes and buffers.
    const Table root = out_.table({
        out_.field(Fields::version, wire::model_version[format_]),
        each(Fields::subgraphs, model_.graphs),
        any(Fields::signature_defs, model_.signatures),
        any(Fields::metadata, metadata),
        out_.unless_empty(Fields::metadata_buffer, add_unnamed_metadata()),
        each(Fields::operator_codes, codes_),
        each(Fields::buffers, pool_.buffers()),
        out_.unless_empty(Fields::description, model_.description),
        any(Fields::external_buffer_groups, model_.external_groups),
        any(Fields::external_buffers, model_.external_buffers),
    });
    wire::require_expressible(
        format_ == Format::tflite || (model_.external_groups.empty() && model_.external_buffers.empty()), format_,
        "external buffers");
    return out_.finish(root);
  }

 private:
  using Table = TableWriter::Table;
  using Field = TableWriter::Field;

  struct Code {
    OpCode code;
    int version;
    std::string_view custom_name;
  };

  // Many runtimes look for custom options only inside the FlatBuffer, so small ones stay there.
  static constexpr std::size_t large_custom_options = 1 << 20;

  Table write_table(const Graph& graph) {
    const auto index = static_cast<std::size_t>(&graph - model_.graphs.data());
    return with_context([&] { return describe_graph(index); }, [&] { return write_graph(graph); });
  }

  Table write_graph(const Graph& graph) {
    using Fields = wire::SubGraph;
    wire::require_expressible(!graph.channels_first || format_ == Format::circle, format_, "the CHANNELS_FIRST layout");
    const TensorNumbers& numbers = numbers_.emplace_back(graph);
    TensorWriter tensors{out_, pool_, numbers};
    const auto tensor_table = [&](TensorId id) {
      return with_context([&] { return describe_with_node(graph, id); },
                          [&] {
                            const Tensor& tensor = graph.tensor(id);
                            if (!tensor.name.empty()) return tensors.write(tensor, tensor.name);
                            return tensors.write(tensor, names_.make(static_cast<std::size_t>(numbers(id))));
                          });
    };
    const auto node_table = [&](NodeId id) {
      return with_context([&] { return graph.describe(id); },
                          [&] { return write_node(graph, graph.node(id), numbers); });
    };
    return out_.table({
        out_.each(Fields::operators, graph.nodes(), node_table),
        out_.each(Fields::tensors, graph.tensors(), tensor_table),
        out_.field(Fields::inputs, numbers(graph.inputs)),
        out_.field(Fields::outputs, numbers(graph.outputs)),
        out_.unless_empty(Fields::name, graph.name),
        out_.field(Fields::data_format, graph.channels_first),
        out_.field(Fields::debug_metadata_index[format_], graph.debug_index),
    });
  }

  // Names a tensor together with a node that writes or reads it.
  static std::string describe_with_node(const Graph& graph, TensorId id) {
    const NodeId node =
        graph.producer(id) || graph.consumers(id).empty() ? graph.producer(id) : graph.consumers(id)[0].node;
    return (node ? graph.describe(node) + ": " : "") + describe_tensor(graph, id);
  }

  Table write_node(const Graph& graph, const Node& node, const TensorNumbers& numbers) {
    using Fields = wire::Operator;
    if (format_ == Format::tflite) {
      wire::require_expressible(node.operation.code >= 0, format_, "this operator: write a .circle file");
      wire::require_expressible(!has_16_bit_weights(graph, node), format_, "16-bit weights: write a .circle file");
    }
    const auto [options_tag, options] = write_options(out_, node.operation.attributes);
    const Bytes& custom = node.operation.custom_options;
    const bool by_offset = uses_offsets_ && custom.size() >= large_custom_options;
    const std::vector<std::uint8_t> mutating(node.mutating_inputs.begin(), node.mutating_inputs.end());
    return out_.table({
        out_.field(Fields::opcode_index, code_index(graph, node)),
        out_.field(Fields::inputs, numbers(node.inputs)),
        out_.field(Fields::outputs, numbers(node.outputs)),
        options_tag,
        options,
        by_offset ? out_.payload(Fields::large_custom_options_offset, custom)
                  : out_.payload(Fields::custom_options, custom),
        out_.field(Fields::large_custom_options_size, by_offset ? custom.size() : 0),
        out_.unless_empty(Fields::mutating_variable_inputs, mutating),
        out_.unless_empty(Fields::intermediates, numbers(node.intermediates)),
        out_.field(Fields::debug_metadata_index, node.debug_index),
    });
  }

  std::uint32_t code_index(const Graph& graph, const Node& node) {
    const Operation& operation = node.operation;
    const int derived = derive_version(graph, node);
    const int version =
        operation.version && operation.version->derived == derived ? operation.version->stated : derived;
    const Code code{operation.code, version, operation.code == custom_code ? operation.name : std::string_view{}};
    const auto [entry, is_new] = code_indices_.try_emplace(text(code.code, " ", version, " ", code.custom_name));
    if (is_new) {
      entry->second = codes_.size();
      codes_.push_back(code);
    }
    return static_cast<std::uint32_t>(entry->second);
  }

  Table write_table(const Code& entry) {
    using Fields = wire::OperatorCode;
    const auto& [code, version, name] = entry;
    return out_.table({
        out_.field(Fields::deprecated_builtin_code,
                   static_cast<std::int8_t>(std::in_range<std::int8_t>(code) ? code : wire::code_placeholder)),
        code == custom_code ? out_.field(Fields::custom_code, name) : Field{},
        out_.field(Fields::version, version),
        out_.field(Fields::builtin_code, code),
    });
  }

  Table write_table(const BufferPool::Buffer& buffer) {
    using Fields = wire::Buffer;
    if (!uses_offsets_ || buffer.stays_inline) return out_.table({out_.payload(Fields::data, buffer.bytes)});
    return out_.table({out_.payload(Fields::offset, buffer.bytes), out_.field(Fields::size, buffer.bytes.size())});
  }

  Table write_table(const Signature& signature) {
    using Fields = wire::SignatureDef;
    const TensorNumbers& numbers = numbers_[model_.index_of(signature.graph)];
    const auto port_table = [&](const Signature::Port& port) {
      return out_.table({out_.field(wire::TensorMap::name, port.name),
                         out_.field(wire::TensorMap::tensor_index, static_cast<std::uint32_t>(numbers(port.tensor)))});
    };
    return out_.table({
        out_.each(Fields::inputs, signature.inputs, port_table),
        out_.each(Fields::outputs, signature.outputs, port_table),
        out_.field(Fields::signature_key, signature.key),
        out_.field(Fields::subgraph_index, static_cast<std::uint32_t>(signature.graph)),
    });
  }

  Table write_table(const Metadata& entry) {
    return out_.table({out_.field(wire::Metadata::name, entry.name),
                       out_.field(wire::Metadata::buffer, pool_.add(entry.bytes, true))});
  }

  std::vector<std::int32_t> add_unnamed_metadata() {
    std::vector<std::int32_t> indices;
    indices.reserve(model_.unnamed_metadata.size());
    for (const Bytes& bytes : model_.unnamed_metadata)
      indices.push_back(static_cast<std::int32_t>(pool_.add(bytes, true)));
    return indices;
  }

  Table write_table(const std::string& external_group) {
    return out_.table({out_.field(wire::ExternalBufferGroup::name, external_group)});
  }

  Table write_table(const ExternalBuffer& buffer) {
    using Fields = wire::ExternalBuffer;
    return out_.table({out_.field(Fields::id, buffer.id), out_.field(Fields::group, buffer.group),
                       out_.field(Fields::offset, buffer.offset), out_.field(Fields::length, buffer.length),
                       out_.unless_empty(Fields::packing, buffer.packing)});
  }

  const Model& model_;
  Format format_;
  bool uses_offsets_;
  TableWriter out_;
  NameMaker names_;
  BufferPool pool_;
  std::vector<TensorNumbers> numbers_;
  std::vector<Code> codes_;
  std::unordered_map<std::string, std::size_t> code_indices_;
};

inline FileImage lay_out(const Model& model, Format format, const WriteOptions& options) {
  constexpr std::uint64_t flatbuffer_limit = WriteOptions{}.inline_limit;
  check_model(model);
  const auto metadata = options.origins || model.has_origin_tables ? metadata_with_origins(model) : model.metadata;
  auto [image, flatbuffer_size] = ModelWriter{model, format, false}.write(metadata);
  if (flatbuffer_size > std::min(options.inline_limit, flatbuffer_limit)) {
    std::tie(image, flatbuffer_size) = ModelWriter{model, format, true}.write(metadata);
    require(flatbuffer_size <= flatbuffer_limit, "the model is over 2 GB even without its numeric constants");
  }
  image.append(place_archive(model.associated_files, image.size()));
  return std::move(image);
}

}  // namespace qgraph::detail
