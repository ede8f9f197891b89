#pragma once

#include <concepts>
#include <cstddef>

namespace qgraph {

/// A list of types, for compile-time loops and lookups.
template <class... Types>
struct TypeList {
  static constexpr std::size_t size = sizeof...(Types);

  template <class T>
  static constexpr bool contains = (std::same_as<T, Types> || ...);

  /// Calls `action.operator()<T>()` for each type, in order.
  template <class Action>
  static constexpr void for_each(Action&& action) {
    (action.template operator()<Types>(), ...);
  }

  template <class... Others>
  constexpr TypeList<Types..., Others...> operator+(TypeList<Others...> /*others*/) const {
    return {};
  }
};

/// The types of all `Lists`, in order.
template <class... Lists>
using Concat = decltype((TypeList<>{} + ... + Lists{}));

namespace detail {

// Its address stands for the type at run time, without RTTI.
template <class T>
inline constexpr char type_key = 0;

}  // namespace detail
}  // namespace qgraph
