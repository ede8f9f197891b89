#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/core/array.hpp"
#include "qgraph/core/strings.hpp"
#include "qgraph/ir/sparse_layout.hpp"

namespace qgraph {

/// The type that kernels see for a constant: 2- and 4-bit values are widened to 8 bits.
constexpr ElementType expanded_type(ElementType type) {
  if (type == ElementType::int4 || type == ElementType::int2) return ElementType::int8;
  return type == ElementType::uint4 ? ElementType::uint8 : type;
}

namespace detail {

inline Bytes widen_to_bytes(ElementType type, const Bytes& packed, std::size_t count) {
  const auto bits = static_cast<unsigned>(bits_of(type));
  const unsigned sign = type == ElementType::uint4 ? 0 : 1U << (bits - 1);
  std::vector<std::uint8_t> wide(count);
  for (std::size_t at = 0; at < count; ++at) {
    const unsigned field = std::to_integer<unsigned>(packed.data()[at * bits / 8]) >> (at * bits % 8);
    wide[at] = static_cast<std::uint8_t>(((field & ((1U << bits) - 1)) ^ sign) - sign);
  }
  return Bytes::own(std::move(wide));
}

inline Bytes densify(const Array& stored, const SparseLayout& layout) {
  const std::size_t width = bytes_of(stored.type);
  std::vector<std::byte> dense(bytes_of(stored.type, stored.shape.elements()));
  layout.for_each([&](std::size_t from, std::size_t to) {
    std::memcpy(&dense[to * width], stored.bytes.data() + from * width, width);
  });
  return Bytes::own(std::move(dense));
}

}  // namespace detail

/// `values` as kernels may read them: checked against their shape, aligned, and with booleans of 0 or 1.
inline Array checked_values(Array values) {
  values.shape.check();
  const std::int64_t count = values.shape.elements();
  if (values.type == ElementType::string) {
    require(std::ssize(unpack_strings(values.bytes.span())) == count, "its strings do not fill shape ", values.shape);
  }
  if (bits_of(values.type) == 0) return values;
  const std::size_t needed = bytes_of(values.type, count);
  require(values.bytes.size() >= needed, "it has ", values.bytes.size(), " bytes, and ", values.type, " ", values.shape,
          " needs ", needed);
  values.bytes = values.bytes.slice(0, needed).aligned(std::min<std::size_t>(bytes_of(values.type), 8));
  if (values.type == ElementType::boolean) {
    std::vector<std::uint8_t> flags = values.bytes.to_vector<std::uint8_t>();
    for (std::uint8_t& flag : flags) flag = flag != 0 ? 1 : 0;
    values.bytes = Bytes::own(std::move(flags));
  }
  return values;
}

/// A constant's values, dense and of its expanded_type(). A plain constant is not copied.
inline Array expand_constant(const Tensor& tensor) {
  const auto expand = [&] {
    Array values{expanded_type(tensor.type), tensor.shape, tensor.data.value_or(Bytes{})};
    std::optional<SparseLayout> layout;
    tensor.shape.check();
    if (tensor.sparsity) layout.emplace(tensor.shape, *tensor.sparsity);
    if (layout || values.type != tensor.type) {
      const std::int64_t count = layout ? layout->stored() : tensor.shape.elements();
      require(bits_of(tensor.type) > 0 && values.bytes.size() >= bytes_of(tensor.type, count), "its ",
              values.bytes.size(), " bytes do not hold ", count, " values of ", tensor.type);
      if (values.type != tensor.type) {
        values.bytes = detail::widen_to_bytes(tensor.type, values.bytes, static_cast<std::size_t>(count));
      }
      if (layout) values.bytes = detail::densify(values, *layout);
    }
    return checked_values(std::move(values));
  };
  return with_context([&] { return "tensor " + quote(tensor.name); }, expand);
}

}  // namespace qgraph
