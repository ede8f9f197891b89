#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "qgraph/core/bytes.hpp"
#include "qgraph/ir/attributes.hpp"

namespace qgraph {

/// An operator's wire code. Circle's own operators are negative.
using OpCode = std::int32_t;

/// The code of every custom operator; its name tells them apart.
inline constexpr OpCode custom_code = 32;

/// What the IR needs of an operator struct. ops/operator.hpp has the rest.
template <class Op>
concept OperatorStruct = std::default_initializable<Op> && requires {
  { Op::name } -> std::convertible_to<std::string_view>;
  { Op::code } -> std::convertible_to<OpCode>;
};

/// What a node does: any operator with its options, whether or not it has a struct.
struct Operation {
  /// The version that a file stated, and the one that qgraph derived for the node as it was read.
  struct ReadVersion {
    int stated = 1;
    int derived = 1;

    friend bool operator==(ReadVersion, ReadVersion) = default;
  };

  OpCode code = 0;
  std::string name{};  ///< For a custom operator, its name on the wire; for others, only for messages.
  Attributes attributes{};
  Bytes custom_options{};
  std::optional<ReadVersion> version{};  ///< Absent for a new node. The writer keeps it while `derived` still holds.

  /// The operation that `op` describes.
  template <OperatorStruct Op>
  [[gnu::noinline]] static Operation of(const Op& op) {
    Operation operation{.code = Op::code, .name = std::string{Op::name}};
    operation.set(op);
    return operation;
  }

  template <OperatorStruct Op>
  [[nodiscard]] bool is() const {
    return code == Op::code && (code != custom_code || name == Op::name);
  }

  /// The options as a struct; a field that the operation lacks has the struct's default.
  template <OperatorStruct Op>
  [[nodiscard, gnu::noinline]] Op as() const {
    expect(Op::code, Op::name);
    Op op{};
    if constexpr (requires { Op::table; }) {
      const auto read = [this](std::string_view field, auto& value) { attributes.get(field, value); };
      if constexpr (requires { op.fields(read); }) {
        if (attributes.table == Op::table) op.fields(read);
      }
    }
    if constexpr (requires { op.decode(custom_options.span()); }) op.decode(custom_options.span());
    return op;
  }

  /// Stores the options of `op`. Fields that its struct does not list keep their values.
  template <OperatorStruct Op>
  [[gnu::noinline]] void set(Op op) {
    expect(Op::code, Op::name);
    if constexpr (requires { Op::table; }) {
      if (attributes.table != Op::table) attributes = {.table = Op::table};
      const auto write = [this](std::string_view field, const auto& value) { attributes.set(field, value); };
      if constexpr (requires { op.fields(write); }) op.fields(write);
    }
    if constexpr (requires { op.encode(); }) custom_options = op.encode();
  }

  friend bool operator==(const Operation&, const Operation&) = default;

 private:
  [[gnu::noinline]] void expect(OpCode wanted, std::string_view wanted_name) const {
    if (code != wanted || (code == custom_code && name != wanted_name))
      fail("the node is ", quote(name), ", not ", wanted_name);
  }
};

}  // namespace qgraph
