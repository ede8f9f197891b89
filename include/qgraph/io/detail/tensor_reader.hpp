#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "qgraph/io/detail/table_reader.hpp"

namespace qgraph::detail {

// A tensor index from a file. -1 is no tensor; check_model() finds those that are out of range.
inline TensorId tensor_at(std::int64_t index) {
  require(index >= -1, "tensor index ", index, " is negative");
  return index < 0 ? TensorId{} : TensorId{static_cast<std::size_t>(index)};
}

template <class Table>
QuantizationDetails read_blocks(const TableReader& table, QuantizationDetails::Kind kind) {
  return {.kind = kind,
          .scales = tensor_at(table.get(Table::scales)),
          .zero_points = tensor_at(table.get(Table::zero_points)),
          .block_size = table.get(Table::block_size)};
}

[[gnu::cold]] inline std::optional<QuantizationDetails> read_details(const TableReader& parameters) {
  using Kind = QuantizationDetails::Kind;
  using Tags = wire::QuantizationDetails;
  const int tag = parameters.get(wire::QuantizationParameters::details_type);
  const Format format = parameters.format();
  const auto open = [&](const wire::TableInfo& info) {
    return parameters.child(wire::QuantizationParameters::details, info);
  };
  if (tag == 0) return std::nullopt;
  QuantizationDetails details;
  if (tag == Tags::CustomQuantization[format]) {
    details.custom = open(wire::CustomQuantization::info).share(wire::CustomQuantization::custom);
    parameters.file().charge(details.custom.size());
  } else if (tag == Tags::BlockwiseQuantization[format]) {
    const TableReader table = open(wire::BlockwiseQuantization::info);
    details = read_blocks<wire::BlockwiseQuantization>(table, Kind::blockwise);
    details.block_shape = table.get(wire::BlockwiseQuantization::block_shape);
  } else if (tag == Tags::MultiAxisQuantization[format]) {
    const TableReader table = open(wire::MultiAxisQuantization::info);
    details = read_blocks<wire::MultiAxisQuantization>(table, Kind::multi_axis);
    details.axes = table.get(wire::MultiAxisQuantization::quantized_dimensions);
  } else if (tag == Tags::MXQuantization[format]) {
    details = {.kind = Kind::mx, .axes = {open(wire::MXQuantization::info).get(wire::MXQuantization::axis)}};
  } else {
    wire::refuse_newer(format, "quantization of kind ", tag);
  }
  return details;
}

inline Quantization read_quantization(const TableReader& table) {
  using Fields = wire::QuantizationParameters;
  return {.scales = table.get(Fields::scale),
          .zero_points = table.get(Fields::zero_point),
          .axis = table.get(Fields::quantized_dimension),
          .min = table.get(Fields::min),
          .max = table.get(Fields::max),
          .details = read_details(table)};
}

template <class Table>
SparseLevel::Indices read_index_vector(const TableReader& level, wire::Child field) {
  const auto values = level.child(field, Table::info).get(Table::values);
  return {element_type_of<typename decltype(values)::value_type>, {values.begin(), values.end()}};
}

[[gnu::cold]] inline std::optional<SparseLevel::Indices> read_indices(const TableReader& level, int tag,
                                                                      wire::Child field) {
  using Tags = wire::SparseIndexVector;
  const Format format = level.format();
  if (tag == 0) return std::nullopt;
  if (tag == Tags::Int32Vector[format]) return read_index_vector<wire::Int32Vector>(level, field);
  if (tag == Tags::Uint16Vector[format]) return read_index_vector<wire::Uint16Vector>(level, field);
  if (tag == Tags::Uint8Vector[format]) return read_index_vector<wire::Uint8Vector>(level, field);
  wire::refuse_newer(format, "an index vector of kind ", tag);
}

[[gnu::cold]] inline SparseLevel read_level(const TableReader& table) {
  using Fields = wire::DimensionMetadata;
  const std::int8_t layout = table.get(Fields::format);
  if (layout != 0 && layout != 1) wire::refuse_newer(table.format(), "sparse layout ", layout);
  return {.compressed = layout == 1,
          .dense_size = table.get(Fields::dense_size),
          .segments = read_indices(table, table.get(Fields::array_segments_type), Fields::array_segments),
          .indices = read_indices(table, table.get(Fields::array_indices_type), Fields::array_indices)};
}

[[gnu::cold]] inline Sparsity read_sparsity(const TableReader& table) {
  using Fields = wire::SparsityParameters;
  return {table.get(Fields::traversal_order), table.get(Fields::block_map),
          table.all(Fields::dim_metadata, wire::DimensionMetadata::info, read_level)};
}

[[gnu::cold]] inline VariantType read_variant_type(const TableReader& table) {
  using Fields = wire::VariantSubType;
  return {Shape::from(table.get(Fields::shape)), wire::decode_type(table.get(Fields::type), table.format()),
          table.get(Fields::has_rank) != 0};
}

// Fills in all but the tensor's values. The name comes first, for messages.
inline void read_tensor(const TableReader& table, Tensor& tensor) {
  using Fields = wire::Tensor;
  tensor.name = table.get(Fields::name);
  tensor.type = wire::decode_type(table.get(Fields::type), table.format());
  tensor.shape = Shape::from(table.get(Fields::shape));
  tensor.shape_omitted = !table.has(Fields::shape);
  if (const auto dims = table.get(Fields::shape_signature); !dims.empty()) tensor.signature = Shape::from(dims);
  tensor.has_rank = table.get(Fields::has_rank) != 0;
  tensor.is_variable = table.get(Fields::is_variable) != 0;
  tensor.quantization = read_quantization(table.child(Fields::quantization, wire::QuantizationParameters::info));
  if (table.has(Fields::sparsity)) {
    tensor.sparsity = read_sparsity(table.child(Fields::sparsity, wire::SparsityParameters::info));
  }
  tensor.variant_types = table.all(Fields::variant_tensors, wire::VariantSubType::info, read_variant_type);
  if (table.format() == Format::tflite) tensor.external_buffer = table.get(Fields::external_buffer);
}

}  // namespace qgraph::detail
