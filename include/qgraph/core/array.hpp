#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/core/bytes.hpp"
#include "qgraph/core/element_type.hpp"
#include "qgraph/core/shape.hpp"
#include "qgraph/core/view.hpp"

namespace qgraph {

/// Immutable values with their type and shape: a sample, a result, the content of a `.npy` file.
struct Array {
  ElementType type = ElementType::float32;
  Shape shape;
  Bytes bytes{};  ///< Row-major, aligned for `type`. Strings have the layout of core/strings.hpp.

  /// Takes over `values`; throws unless they fill `shape`.
  template <Element T>
  static Array of(const Shape& shape, std::vector<T> values) {
    shape.check();
    require(std::cmp_equal(values.size(), shape.elements()), values.size(), " values do not fill shape ", shape);
    if constexpr (std::same_as<T, bool>) {
      return {ElementType::boolean, shape, Bytes::own(std::vector<std::uint8_t>(values.begin(), values.end()))};
    } else {
      return {element_type_of<T>, shape, Bytes::own(std::move(values))};
    }
  }

  /// The elements; throws unless they are `T`.
  template <Element T>
  [[nodiscard]] View<const T> view() const {
    require(type == element_type_of<T>, "the array holds ", type, ", not ", element_type_of<T>);
    return {reinterpret_cast<const T*>(bytes.data()), shape};
  }

  friend bool operator==(const Array&, const Array&) = default;
};

}  // namespace qgraph
