#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/ir/graph.hpp"
#include "qgraph/ops/operator.hpp"

namespace qgraph {

/// An operator struct's traits and functions as plain data, for code that meets operators at run time.
struct OperatorInfo {
  std::string_view name;
  OpCode code;
  std::span<const Role> roles;
  bool variadic;
  int outputs;
  int key_operand;
  OutputScale output_scale;
  Support support;
  bool has_effects;
  bool reads_only_shapes;
  bool quadratic;

  void (*check_options)(const Operation&) = nullptr;
  void (*infer)(const Operation&, Operands&) = nullptr;  ///< Null where only the kernel knows the shapes.
  int (*version)(const Operation&, const Operands&) = nullptr;
  std::int64_t (*multiply_adds)(const Operation&, const Operands&) = nullptr;  ///< May be null.
  std::vector<int> (*subgraphs)(const Operation&) = nullptr;                   ///< May be null.
  Affine (*fixed_output)(ElementType, const TargetRules&) = nullptr;           ///< With OutputScale::fixed.

  [[nodiscard]] constexpr Role role(int position) const {
    const auto index = static_cast<std::size_t>(position);
    if (index < roles.size()) return roles[index];
    return variadic ? roles.back() : role::other.optional();
  }

  /// The type that picks the kernel; float32 where no input does.
  [[nodiscard]] ElementType key_type(const Graph& graph, const Node& node) const {
    const auto key = static_cast<std::size_t>(key_operand);
    return key < node.inputs.size() && node.inputs[key] ? graph.tensor(node.inputs[key]).type : ElementType::float32;
  }

  /// Throws if the node has the wrong number of operands, or options that make no sense.
  [[gnu::noinline]] void check(const Node& node) const {
    require(variadic || node.inputs.size() <= roles.size(), "it has ", node.inputs.size(), " inputs and takes at most ",
            roles.size());
    for (std::size_t at = 0; at < std::max(roles.size(), node.inputs.size()); ++at) {
      const bool present = at < node.inputs.size() && node.inputs[at];
      require(present || role(static_cast<int>(at)).is_optional, "input ", at, " is missing");
    }
    require(outputs == any_number || std::cmp_equal(node.outputs.size(), outputs), "it has ", node.outputs.size(),
            " outputs and must have ", outputs);
    if (check_options != nullptr) check_options(node.operation);
  }
};

namespace detail {

// These two depend on values, not on the operator, so that many operators share each instance.
template <int Key, int Int8, int Int16>
int version_by_type(const Operation& /*operation*/, const Operands& operands) {
  return operands.has_input(Key) ? TypeVersions{Int8, Int16}.of(operands.input(Key).type) : 1;
}

template <auto Function, class Result, class Argument>
Result ignoring_options(const Operation& /*operation*/, Argument& operands) {
  return Function(operands);
}

// All that reading and writing a node take.
template <Operator Op>
constexpr OperatorInfo describe_storage() {
  OperatorInfo info{Op::name,        Op::code,         Op::roles,   Op::variadic,    Op::outputs,
                    Op::key_operand, Op::output_scale, Op::support, Op::has_effects, Op::reads_only_shapes,
                    Op::quadratic};
  if constexpr (requires { requires std::is_pointer_v<decltype(&Op::version)>; }) {
    info.version = &ignoring_options<&Op::version, int, const Operands>;
  } else if constexpr (requires(const Op op, const Operands operands) { op.version(operands); }) {
    info.version = [](const Operation& operation, const Operands& operands) -> int {
      return operation.as<Op>().version(operands);
    };
  } else {
    info.version = &version_by_type<Op::key_operand, Op::versions.int8, Op::versions.int16>;
  }
  if constexpr (requires(const Op op) { op.check(); }) {
    info.check_options = [](const Operation& operation) { operation.as<Op>().check(); };
  }
  if constexpr (requires { &Op::subgraphs; }) {
    info.subgraphs = [](const Operation& operation) -> std::vector<int> { return operation.as<Op>().subgraphs(); };
  }
  return info;
}

template <Operator Op>
constexpr OperatorInfo describe_operator() {
  OperatorInfo info = describe_storage<Op>();
  if constexpr (requires { requires std::is_pointer_v<decltype(&Op::infer)>; }) {
    info.infer = &ignoring_options<&Op::infer, void, Operands>;
  } else if constexpr (requires { &Op::infer; }) {
    info.infer = [](const Operation& operation, Operands& operands) { operation.as<Op>().infer(operands); };
  }
  if constexpr (requires { &Op::multiply_adds; }) {
    info.multiply_adds = [](const Operation& operation, const Operands& operands) -> std::int64_t {
      return operation.as<Op>().multiply_adds(operands);
    };
  }
  if constexpr (Op::output_scale == OutputScale::fixed) {
    static_assert(
        requires { &Op::fixed_output; }, "an operator with a fixed output scale needs fixed_output()");
    info.fixed_output = &Op::fixed_output;
  }
  return info;
}

}  // namespace detail

/// The descriptor of `Op`.
template <Operator Op>
inline constexpr OperatorInfo operator_info = detail::describe_operator<Op>();

/// Operators that can be looked up by a node's operation.
class OperatorSet {
 public:
  /// Adds operators; one with the code and name of an earlier one replaces it.
  template <Operator... Ops>
  OperatorSet& add(TypeList<Ops...> /*list*/ = {}) {
    for (const OperatorInfo* info : std::initializer_list<const OperatorInfo*>{&operator_info<Ops>...}) add(*info);
    return *this;
  }

  /// Adds a descriptor, which must outlive the set.
  [[gnu::noinline]] void add(const OperatorInfo& info) {
    const auto at = place_of(info.code, info.name);
    infos_.insert(at != infos_.end() ? infos_.erase(at) : first_with(info.code), &info);
  }

  /// Null for an operator with no struct.
  [[nodiscard, gnu::noinline]] const OperatorInfo* find(const Operation& operation) const {
    const auto at = place_of(operation.code, operation.name);
    return at != infos_.end() ? *at : nullptr;
  }

  /// All of them, by code.
  [[nodiscard]] std::span<const OperatorInfo* const> all() const { return infos_; }

 private:
  using Place = std::vector<const OperatorInfo*>::const_iterator;

  [[nodiscard]] Place place_of(OpCode code, std::string_view name) const {
    for (auto at = first_with(code); at != infos_.end() && (*at)->code == code; ++at) {
      if (code != custom_code || (*at)->name == name) return at;
    }
    return infos_.end();
  }

  [[nodiscard]] Place first_with(OpCode code) const {
    return std::partition_point(infos_.begin(), infos_.end(), [&](const auto* info) { return info->code < code; });
  }

  std::vector<const OperatorInfo*> infos_;
};

}  // namespace qgraph
