#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/core/error.hpp"

namespace qgraph {

/// One field of an options table. The field's type in the schema decides which member holds its value.
struct Attribute {
  std::string_view name{};           ///< As in the schema. It must outlive the model: use a literal.
  std::int64_t integer = 0;          ///< Integers, booleans and enums.
  double real = 0;                   ///< Floats.
  std::vector<std::int64_t> list{};  ///< Lists of integers, booleans and enums.
  std::vector<float> reals{};        ///< Lists of floats.
  std::string bytes{};               ///< Strings and lists of bytes.

  friend bool operator==(const Attribute&, const Attribute&) = default;
};

/// An operator's options, by the names that the schema gives them. An operator struct is a typed view of these.
struct Attributes {
  std::string_view table{};  ///< As in the schema, or empty for no table. It must outlive the model.
  std::vector<Attribute> fields{};

  [[nodiscard, gnu::noinline]] const Attribute* find(std::string_view name) const {
    for (const Attribute& field : fields) {
      if (field.name == name) return &field;
    }
    return nullptr;
  }

  /// Copies the field into `value`, which stays as it is if there is no such field.
  template <class T>
  void get(std::string_view name, T& value) const {
    const Attribute* field = find(name);
    if (field == nullptr) return;
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(field->real);
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(field->integer);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = field->bytes;
    } else if constexpr (std::is_same_v<T, std::vector<float>>) {
      value = field->reals;
    } else {
      value.assign(field->list.begin(), field->list.end());
    }
  }

  /// Sets a field, adding it if it is new.
  template <class T>
  void set(std::string_view name, const T& value) {
    Attribute& field = at(name);
    if constexpr (std::is_floating_point_v<T>) {
      field.real = value;
    } else if constexpr (std::is_scalar_v<T>) {
      field.integer = static_cast<std::int64_t>(value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      field.bytes = value;
    } else if constexpr (std::is_same_v<T, std::vector<float>>) {
      field.reals = value;
    } else {
      field.list.assign(value.begin(), value.end());
    }
  }

  friend bool operator==(const Attributes&, const Attributes&) = default;

 private:
  [[gnu::noinline]] Attribute& at(std::string_view name) {
    for (Attribute& field : fields) {
      if (field.name == name) return field;
    }
    return fields.emplace_back(Attribute{.name = name});
  }
};

}  // namespace qgraph
