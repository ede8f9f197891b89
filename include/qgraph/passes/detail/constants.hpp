#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/core/half.hpp"
#include "qgraph/ops/conversion.hpp"
#include "qgraph/passes/detail/operands.hpp"

// The values of constants.
namespace qgraph::detail::rewrite {

using IntegerList = std::vector<std::int64_t>;

// The values of an int32 or int64 constant; none for any other tensor.
inline IntegerList integers_in(const Tensor& tensor) {
  if (!tensor.data || tensor.sparsity || !types::indices.contains(tensor.type)) return {};
  const Bytes bytes = tensor.data->aligned(sizeof(std::int64_t));
  return Value{&tensor, tensor.type, tensor.shape, bytes.data(), bytes.size()}.integers();
}

// Nothing unless the tensor is an int32 or int64 constant.
inline std::optional<IntegerList> constant_integers(const Rewriter& rewriter, TensorId id) {
  if (!rewriter.is_constant(id) || !types::indices.contains(rewriter.tensor(id).type)) return std::nullopt;
  return integers_in(rewriter.tensor(id));
}

// The same, where an empty list is of no use either.
inline IntegerList integers_in(const Rewriter& rewriter, TensorId id) {
  return rewriter.is_constant(id) ? integers_in(rewriter.tensor(id)) : IntegerList{};
}

// Whether there are `count` values, each of a size at which sums and products of a few cannot overflow.
inline bool are_lengths(const IntegerList& values, std::size_t count) {
  const auto is_length = [](std::int64_t value) { return value >= 0 && value < 1 << 24; };
  return values.size() == count && all_of(values, is_length);
}

// Whether `axes`, of which negative ones count from the end of `rank` axes, has `axis`.
inline bool names_axis(const IntegerList& axes, int axis, int rank) {
  for (const std::int64_t listed : axes) {
    if (listed == axis || listed == axis - rank) return true;
  }
  return false;
}

// Constants lie in a file at any alignment.
template <class T>
T load_element(const std::byte* elements, std::size_t at) {
  T value{};
  std::memcpy(static_cast<void*>(&value), elements + at * sizeof(T), sizeof(T));
  return value;
}

// Whether broadcasting a constant of `shape` with a tensor of `dims`, -1 where open, gives `dims` again.
inline bool broadcasts_into(const Shape& shape, const Shape& dims) {
  if (shape.rank() > dims.rank()) return false;
  for (int axis = -1; axis >= -shape.rank(); --axis) {
    if (shape[axis] != 1 && shape[axis] != dims[axis]) return false;
  }
  return true;
}

// A constant of float32, or of float16 behind a Dequantize. It is read in place.
class FloatConstant {
 public:
  static std::optional<FloatConstant> find(const Rewriter& rewriter, TensorId id) {
    const Node* writer = rewriter.writer(id);
    const bool is_half = is_any<Dequantize>(writer);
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

  float operator[](std::size_t at) const {
    const std::byte* bytes = tensor_->data->data();
    return is_half() ? static_cast<float>(load_element<Half>(bytes, at)) : load_element<float>(bytes, at);
  }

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

  const Tensor* tensor_;
  bool is_owned_;
};

// Whether the tensor is an unscaled constant that holds nothing but `wanted`.
inline bool is_filled_with(const Rewriter& rewriter, TensorId id, int wanted) {
  if (!rewriter.is_constant(id) || !is_unscaled(rewriter.tensor(id))) return false;
  const Tensor& tensor = rewriter.tensor(id);
  const auto holds_only = [bytes = tensor.data->span()]<class T>(T value) {
    for (std::size_t at = 0; at < bytes.size() / sizeof(T); ++at) {
      if (load_element<T>(bytes.data(), at) != value) return false;
    }
    return true;
  };
  if (tensor.type == ElementType::float32) return holds_only(static_cast<float>(wanted));
  return tensor.type == ElementType::int32 ? holds_only(std::int32_t{wanted}) : holds_only(std::int64_t{wanted});
}

// Models round a number by adding a huge one and taking it off again, so such a sum must stay where it is.
inline bool is_huge_shift(double shift) { return std::abs(shift) > 4096; }

// Models spell constants such as 1/6 with a few digits. This much error keeps the results to 100 dB.
inline bool is_near(double value, double wanted) { return std::abs(value - wanted) <= 1e-5 * std::abs(wanted); }

inline bool are_finite(const std::vector<float>& values) {
  return all_of(values, [](float value) { return std::isfinite(value); });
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

}  // namespace qgraph::detail::rewrite
