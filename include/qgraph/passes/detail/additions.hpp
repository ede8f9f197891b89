#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "qgraph/ops/movement/reshaping.hpp"
#include "qgraph/passes/detail/operands.hpp"

// The small nodes and constants that passes add.
namespace qgraph::detail::rewrite {

// A declaration for a new tensor that takes the place of `id`.
inline Tensor like(const Rewriter& rewriter, TensorId id) {
  Tensor tensor = rewriter.tensor(id);
  tensor.name.clear();
  return tensor;
}

// A nameless tensor with the type and quantization of `model`, for a node whose shape is inferred.
inline Tensor encoded_like(const Tensor& model) {
  return {.type = model.type, .has_rank = model.has_rank, .quantization = model.quantization};
}

// A copy of a constant in another shape, and with other bytes if they are given.
inline TensorId add_variant(Rewriter& rewriter, TensorId constant, const Shape& shape,
                            const std::optional<Bytes>& data = {}) {
  Tensor tensor = encoded_like(rewriter.tensor(constant));
  tensor.shape = shape;
  tensor.data = data ? data : rewriter.tensor(constant).data;
  return rewriter.add_tensor(std::move(tensor), "operand");
}

inline TensorId add_floats(Rewriter& rewriter, std::string_view purpose, const Shape& shape,
                           std::vector<float> values) {
  return rewriter.add_constant(purpose, Array::of<float>(shape, std::move(values)));
}

inline TensorId add_vector(Rewriter& rewriter, std::string_view purpose, std::vector<float> values) {
  const Shape shape{std::ssize(values)};
  return add_floats(rewriter, purpose, shape, std::move(values));
}

struct AddedLists {
  std::unordered_map<std::string, std::size_t> by_content;
};

// An int32 constant. Equal ones are added once, since a tensor takes more of a file than such a list does.
inline TensorId add_list(Rewriter& rewriter, std::string_view purpose, const Shape& shape, std::vector<int> values) {
  std::string key = to_string(shape);
  for (const int value : values) key += text(" ", value);
  const auto [entry, is_new] = rewriter.memory<AddedLists>().by_content.try_emplace(key);
  if (is_new || !rewriter.graph().contains(TensorId{entry->second})) {
    entry->second = rewriter.add_constant(purpose, Array::of<std::int32_t>(shape, std::move(values))).index();
  }
  return TensorId{entry->second};
}

inline TensorId add_list(Rewriter& rewriter, std::string_view purpose, const Shape& values) {
  return add_list(rewriter, purpose, {values.rank()}, {values.begin(), values.end()});
}

// Whether the target can reshape a tensor of `type` to `sizes`, whatever the size of an open dimension there.
inline bool can_reshape(const Rewriter& rewriter, ElementType type, const Shape& sizes) {
  constexpr int most_dimensions = 8;  // LiteRT reads no longer list.
  const int open = count_open(sizes);
  const bool is_ambiguous = open > 1 || (open == 1 && std::count(sizes.begin(), sizes.end(), 0) > 0);
  return !is_ambiguous && sizes.rank() <= most_dimensions && rewriter.target_runs<Reshape>(type);
}

// Some runtimes read these options, and not the second input.
inline Reshape reshape_to(const Shape& sizes) {
  Reshape reshape;
  reshape.new_shape.assign(sizes.begin(), sizes.end());
  return reshape;
}

inline TensorId add_reshape(Rewriter& rewriter, TensorId source, const Shape& sizes) {
  if (signature_of(rewriter.tensor(source)) == sizes) return source;
  return rewriter.add(reshape_to(sizes), {source, add_list(rewriter, "shape", sizes)});
}

inline void replace_by_reshape(Rewriter& rewriter, TensorId source, const Shape& sizes) {
  rewriter.replace(reshape_to(sizes), {source, add_list(rewriter, "shape", sizes)});
}

// Removes the visited node, whose result has the elements of `source`, if it surely has its shape too.
inline bool bypass_if_same_shape(Rewriter& rewriter, TensorId source) {
  const Tensor& result = rewriter.tensor(rewriter.output());
  // With one open dimension, the number of elements decides it.
  return rewriter.has_known_shape(source) && rewriter.has_known_shape(rewriter.output()) &&
         signature_of(rewriter.tensor(source)) == signature_of(result) && open_dimensions(result) <= 1 &&
         rewriter.bypass(source);
}

// Replaces the visited node, whose result has the elements of `source`, by a Reshape or by nothing.
inline bool reduce_to_reshape(Rewriter& rewriter, TensorId source) {
  if (bypass_if_same_shape(rewriter, source)) return true;
  if (!rewriter.has_known_shape(source) || !rewriter.has_known_shape(rewriter.output())) return false;
  const Tensor& result = rewriter.tensor(rewriter.output());
  const Shape sizes = rewriter.has_fixed_shape(source) ? result.shape : signature_of(result);
  if (!can_reshape(rewriter, result.type, sizes)) return false;
  replace_by_reshape(rewriter, source, sizes);
  return true;
}

}  // namespace qgraph::detail::rewrite
