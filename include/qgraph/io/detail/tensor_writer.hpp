#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/io/detail/buffer_pool.hpp"
#include "qgraph/io/detail/table_writer.hpp"

namespace qgraph::detail {

// Where each tensor of a graph goes in the file. Removed ones leave no gaps.
class TensorNumbers {
 public:
  explicit TensorNumbers(const Graph& graph) : numbers_(graph.tensor_id_limit(), -1) {
    std::int32_t next = 0;
    for (const TensorId id : graph.tensors()) numbers_[id.index()] = next++;
  }

  std::int32_t operator()(TensorId id) const { return id ? numbers_[id.index()] : -1; }

  std::vector<std::int32_t> operator()(const std::vector<TensorId>& ids) const {
    std::vector<std::int32_t> numbers;
    numbers.reserve(ids.size());
    for (const TensorId id : ids) numbers.push_back((*this)(id));
    return numbers;
  }

 private:
  std::vector<std::int32_t> numbers_;
};

// Writes the Tensor tables of one graph.
class TensorWriter {
 public:
  using Table = TableWriter::Table;

  TensorWriter(TableWriter& out, BufferPool& pool, const TensorNumbers& numbers)
      : out_{out}, pool_{pool}, numbers_{numbers}, format_{out.format()} {}

  Table write(const Tensor& tensor, std::string_view name) {
    using Fields = wire::Tensor;
    const bool is_compressed = !tensor.compressed_data.empty();
    wire::require_expressible(!is_compressed || format_ == Format::circle, format_, "compressed values");
    wire::require_expressible(tensor.external_buffer == 0 || format_ == Format::tflite, format_, "an external buffer");
    const bool stays_inline = tensor.type == ElementType::string;  // As ONE writes them.
    const auto variant = [&](const VariantType& type) { return write_variant_type(type); };
    return out_.table({
        tensor.shape_omitted && tensor.shape.rank() == 0 ? Field{} : out_.field(Fields::shape, dims(tensor.shape)),
        out_.field(Fields::type, wire::encode_type(tensor.type, format_)),
        out_.field(Fields::buffer, pool_.add(tensor.data ? *tensor.data : tensor.compressed_data, stays_inline)),
        out_.field(Fields::name, name),
        out_.field(Fields::quantization, write_quantization(tensor.quantization)),
        out_.field(Fields::is_variable, tensor.is_variable),
        out_.field(Fields::sparsity, tensor.sparsity ? write_sparsity(*tensor.sparsity) : Table{}),
        tensor.signature ? out_.unless_empty(Fields::shape_signature, dims(*tensor.signature)) : Field{},
        out_.field(Fields::has_rank, tensor.has_rank),
        tensor.variant_types.empty() ? Field{} : out_.each(Fields::variant_tensors, tensor.variant_types, variant),
        out_.field(Fields::external_buffer, tensor.external_buffer),
        out_.field(Fields::compression_type, is_compressed && !tensor.data),
    });
  }

 private:
  using Field = TableWriter::Field;

  // A union's tag and table.
  struct Member {
    int tag = 0;
    Table table{};
  };

  static std::span<const int> dims(const Shape& shape) { return {shape.begin(), shape.end()}; }

  [[gnu::cold]] Table write_variant_type(const VariantType& type) {
    using Fields = wire::VariantSubType;
    return out_.table({out_.field(Fields::shape, dims(type.shape)),
                       out_.field(Fields::type, wire::encode_type(type.type, format_)),
                       out_.field(Fields::has_rank, type.has_rank)});
  }

  Table write_quantization(const Quantization& quantization) {
    using Fields = wire::QuantizationParameters;
    if (quantization == Quantization{}) return {};
    const Member details = quantization.details ? write_details(*quantization.details) : Member{};
    return out_.table({
        out_.unless_empty(Fields::min, quantization.min),
        out_.unless_empty(Fields::max, quantization.max),
        out_.unless_empty(Fields::scale, quantization.scales),
        out_.unless_empty(Fields::zero_point, quantization.zero_points),
        out_.field(Fields::details_type, static_cast<std::uint8_t>(details.tag)),
        out_.field(Fields::details, details.table),
        out_.field(Fields::quantized_dimension, quantization.axis),
    });
  }

  [[gnu::cold]] Member write_details(const QuantizationDetails& details) {
    using Kind = QuantizationDetails::Kind;
    using Tags = wire::QuantizationDetails;
    switch (details.kind) {
      case Kind::custom:
        return {Tags::CustomQuantization[format_],
                out_.table({out_.payload(wire::CustomQuantization::custom, details.custom)})};
      case Kind::blockwise:
        wire::require_expressible(details.block_shape.empty() || format_ == Format::tflite, format_, "a block shape");
        return {Tags::BlockwiseQuantization[format_],
                write_blocks<wire::BlockwiseQuantization>(
                    details, out_.unless_empty(wire::BlockwiseQuantization::block_shape, details.block_shape))};
      case Kind::multi_axis:
        wire::require_expressible(format_ == Format::tflite, format_, "multi-axis quantization");
        return {Tags::MultiAxisQuantization[format_],
                write_blocks<wire::MultiAxisQuantization>(
                    details, out_.field(wire::MultiAxisQuantization::quantized_dimensions, details.axes))};
      case Kind::mx:
        break;
    }
    wire::require_expressible(format_ == Format::circle, format_, "MX quantization");
    require(details.axes.size() == 1, "MX quantization has one axis");
    return {Tags::MXQuantization[format_], out_.table({out_.field(wire::MXQuantization::axis, details.axes[0])})};
  }

  template <class Fields>
  Table write_blocks(const QuantizationDetails& details, const Field& last) {
    return out_.table({out_.field(Fields::scales, numbers_(details.scales)),
                       out_.field(Fields::zero_points, numbers_(details.zero_points)),
                       out_.field(Fields::block_size, details.block_size), last});
  }

  [[gnu::cold]] Table write_sparsity(const Sparsity& sparsity) {
    using Fields = wire::SparsityParameters;
    return out_.table({
        out_.field(Fields::traversal_order, sparsity.traversal_order),
        out_.unless_empty(Fields::block_map, sparsity.block_map),
        out_.each(Fields::dim_metadata, sparsity.levels, [&](const SparseLevel& level) { return write_level(level); }),
    });
  }

  [[gnu::cold]] Table write_level(const SparseLevel& level) {
    using Fields = wire::DimensionMetadata;
    const Member segments = write_indices(level.segments);
    const Member indices = write_indices(level.indices);
    return out_.table({
        out_.field(Fields::format, level.compressed),
        out_.field(Fields::dense_size, level.dense_size),
        out_.field(Fields::array_segments_type, static_cast<std::uint8_t>(segments.tag)),
        out_.field(Fields::array_segments, segments.table),
        out_.field(Fields::array_indices_type, static_cast<std::uint8_t>(indices.tag)),
        out_.field(Fields::array_indices, indices.table),
    });
  }

  [[gnu::cold]] Member write_indices(const std::optional<SparseLevel::Indices>& indices) {
    using Tags = wire::SparseIndexVector;
    if (!indices) return {};
    if (indices->stored_as == ElementType::uint8) {
      return {Tags::Uint8Vector[format_], write_index_vector(wire::Uint8Vector::values, indices->values)};
    }
    if (indices->stored_as == ElementType::uint16) {
      return {Tags::Uint16Vector[format_], write_index_vector(wire::Uint16Vector::values, indices->values)};
    }
    return {Tags::Int32Vector[format_], write_index_vector(wire::Int32Vector::values, indices->values)};
  }

  template <class T>
  Table write_index_vector(wire::List<T> schema, const std::vector<std::int32_t>& values) {
    for (const std::int32_t value : values) {
      require(std::in_range<T>(value), "sparse index ", value, " does not fit ", element_type_of<T>);
    }
    return out_.table({out_.field(schema, std::vector<T>(values.begin(), values.end()))});
  }

  TableWriter& out_;
  BufferPool& pool_;
  const TensorNumbers& numbers_;
  Format format_;
};

}  // namespace qgraph::detail
