#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/core/strings.hpp"
#include "qgraph/io/detail/by_place.hpp"
#include "qgraph/ir/sparse_layout.hpp"

namespace qgraph::detail {

inline void check_quantization(const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization;
  const std::size_t scales = quantization.scales.size();
  const std::size_t zero_points = quantization.zero_points.size();
  require(scales == 0 || zero_points <= 1 || zero_points == scales, "it has ", scales, " scales and ", zero_points,
          " zero points");
  if (!quantization.per_channel() || (tensor.shape.rank() == 0 && !tensor.is_constant())) return;
  // Old converters gave a depthwise bias the axis of its filter. With one dimension there is no doubt what is meant.
  const int axis = tensor.shape.rank() == 1 ? 0 : quantization.axis;
  require(axis >= 0 && axis < tensor.shape.rank(), "its quantized dimension, ", axis, ", is not an axis of ",
          tensor.shape);
  require(std::cmp_equal(scales, tensor.shape[axis]), "it has ", scales, " scales for axis ", axis, " of ",
          tensor.shape);
}

// Checks that each part of a tensor agrees with the others.
class TensorCheck {
 public:
  void operator()(const Tensor& tensor) {
    tensor.shape.check();
    if (const auto& signature = tensor.signature) {
      require(signature->rank() == tensor.shape.rank() && all_of(*signature, [](int dim) { return dim >= -1; }),
              "shape signature ", *signature, " does not fit shape ", tensor.shape);
    }
    check_quantization(tensor);
    const std::int64_t count =
        tensor.sparsity ? SparseLayout{tensor.shape, *tensor.sparsity}.stored() : tensor.shape.elements();
    if (!tensor.data) return;
    if (tensor.type == ElementType::string) {
      const std::size_t strings = count_strings(*tensor.data);
      require(std::cmp_equal(strings, count), "its buffer has ", strings, " strings, and shape ", tensor.shape,
              " needs ", count);
    } else if (bits_of(tensor.type) > 0) {
      require(tensor.data->size() == bytes_of(tensor.type, count), "its buffer has ", tensor.data->size(),
              " bytes, and ", tensor.sparsity ? "sparse " : "", tensor.type, " ", tensor.shape, " needs ",
              bytes_of(tensor.type, count));
    }
  }

 private:
  std::size_t count_strings(const Bytes& bytes) {
    const auto [entry, is_new] = string_counts_.try_emplace(place_of(bytes));
    if (is_new) entry->second = unpack_strings(bytes.span()).size();
    return entry->second;
  }

  ByPlace string_counts_;
};

}  // namespace qgraph::detail
