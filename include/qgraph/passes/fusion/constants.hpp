#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "qgraph/core/half.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/passes/rewriter.hpp"

namespace qgraph::detail::fusion {

// Models spell constants such as 1/6 with a few digits. This much error keeps the results to 100 dB.
inline bool is_near(double value, double wanted) { return std::abs(value - wanted) <= 1e-5 * std::abs(wanted); }

// A constant of float32, or of float16 behind a Dequantize. It is read in place.
class FloatConstant {
 public:
  static std::optional<FloatConstant> find(const Rewriter& rewriter, TensorId id) {
    const Node* writer = rewriter.writer(id);
    const bool is_half = writer != nullptr && writer->operation.code == Dequantize::code;
    const TensorId stored = is_half ? writer->inputs.at(0) : id;
    if (!rewriter.is_constant(stored)) return std::nullopt;
    const Tensor& tensor = rewriter.tensor(stored);
    const std::int64_t count = tensor.shape.elements();
    if (tensor.type != (is_half ? ElementType::float16 : ElementType::float32) || count <= 0 ||
        tensor.data->size() < bytes_of(tensor.type, count)) {
      return std::nullopt;
    }
    return FloatConstant{tensor, rewriter.has_one_use(id) && rewriter.owns_bytes(stored)};
  }

  [[nodiscard]] const Shape& shape() const { return tensor_->shape; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(shape().elements()); }
  [[nodiscard]] bool is_half() const { return tensor_->type == ElementType::float16; }

  // The bytes that the file loses when its reader no longer needs it.
  [[nodiscard]] std::int64_t own_bytes() const { return is_owned_ ? shape().elements() * (is_half() ? 2 : 4) : 0; }

  float operator[](std::size_t at) const { return is_half() ? static_cast<float>(load<Half>(at)) : load<float>(at); }

  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> all(size());
    for (std::size_t at = 0; at < all.size(); ++at) all[at] = (*this)[at];
    return all;
  }

  // The value that all elements have.
  [[nodiscard]] std::optional<float> uniform() const {
    for (std::size_t at = 1, count = size(); at < count; ++at) {
      if ((*this)[at] != (*this)[0]) return std::nullopt;
    }
    return (*this)[0];
  }

  // Whether broadcasting it with a tensor of `dims`, -1 where open, gives `dims` again.
  [[nodiscard]] bool fits(const Shape& dims) const {
    if (shape().rank() > dims.rank()) return false;
    for (int axis = -1; axis >= -shape().rank(); --axis) {
      if (shape()[axis] != 1 && shape()[axis] != dims[axis]) return false;
    }
    return true;
  }

  // One value for each position along the negative `axis`, or one for all; none if another axis matters.
  [[nodiscard]] std::vector<float> along(int axis) const {
    const bool has_axis = -axis <= shape().rank();
    const auto inner = static_cast<std::size_t>(has_axis ? shape().elements(shape().rank() + axis + 1) : 1);
    std::vector<float> found(has_axis ? static_cast<std::size_t>(shape()[axis]) : 1);
    for (std::size_t at = 0; at < found.size(); ++at) found[at] = (*this)[at * inner];
    for (std::size_t at = 0, count = size(); at < count; ++at) {
      if ((*this)[at] != found[at / inner % found.size()]) return {};
    }
    return found;
  }

 private:
  FloatConstant(const Tensor& tensor, bool is_owned) : tensor_{&tensor}, is_owned_{is_owned} {}

  template <class T>
  [[nodiscard]] T load(std::size_t at) const {
    T value{};
    std::memcpy(static_cast<void*>(&value), tensor_->data->data() + at * sizeof(T), sizeof(T));
    return value;
  }

  const Tensor* tensor_;
  bool is_owned_;
};

// The values of an int32 or int64 constant; none for any other tensor.
inline std::vector<std::int64_t> integers_in(const Tensor& tensor) {
  if (!tensor.data || tensor.sparsity || !types::indices.contains(tensor.type)) return {};
  const Bytes bytes = tensor.data->aligned(sizeof(std::int64_t));
  return Value{&tensor, tensor.type, tensor.shape, bytes.data(), bytes.size()}.integers();
}

inline std::vector<std::int64_t> integers_in(const Rewriter& rewriter, TensorId id) {
  return rewriter.is_constant(id) ? integers_in(rewriter.tensor(id)) : std::vector<std::int64_t>{};
}

inline Array list_of(const Shape& values) {
  return Array::of<std::int32_t>({values.rank()}, {values.begin(), values.end()});
}

inline TensorId add_floats(Rewriter& rewriter, std::string_view purpose, const Shape& shape,
                           std::vector<float> values) {
  return rewriter.add_constant(purpose, Array::of<float>(shape, std::move(values)));
}

inline TensorId add_vector(Rewriter& rewriter, std::string_view purpose, std::vector<float> values) {
  const Shape shape{std::ssize(values)};
  return add_floats(rewriter, purpose, shape, std::move(values));
}

inline bool are_finite(const std::vector<float>& values) {
  return std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); });
}

// The transpose of a row-major matrix with `rows` rows.
inline std::vector<float> transposed(const std::vector<float>& matrix, std::size_t rows) {
  const std::size_t columns = matrix.size() / rows;
  std::vector<float> result(matrix.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      result[column * rows + row] = matrix[row * columns + column];
  }
  return result;
}

}  // namespace qgraph::detail::fusion
