#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "qgraph/core/target.hpp"
#include "qgraph/ir/operation.hpp"
#include "qgraph/ir/value.hpp"

namespace qgraph {

/// What one input of an operator is for.
struct Role {
  enum class Kind : std::uint8_t {
    activation,  ///< Real numbers, quantized like the rest of the graph.
    weight,      ///< Learned values with an output channel axis.
    bias,        ///< Added to the sum of activations times weights, and so has the product of their scales.
    shape,       ///< Integers that decide an output's shape. Inference and prepare may read them.
    index,       ///< Integers that are only read at run time.
    flag,        ///< Booleans.
    state,       ///< A variable tensor that the operator updates.
    other,       ///< Anything else; quantization leaves it alone.
  };

  Kind kind = Kind::activation;
  int channel_axis = 0;
  bool is_optional = false;

  /// This role, for an input that may be omitted.
  [[nodiscard]] constexpr Role optional() const { return {kind, channel_axis, true}; }
};

/// Short names for an operator's list of roles.
namespace role {
inline constexpr Role activation{Role::Kind::activation};
inline constexpr Role bias{Role::Kind::bias};
inline constexpr Role shape{Role::Kind::shape};
inline constexpr Role index{Role::Kind::index};
inline constexpr Role flag{Role::Kind::flag};
inline constexpr Role state{Role::Kind::state};
inline constexpr Role other{Role::Kind::other};

/// Weights whose output channels lie along `channel_axis`.
constexpr Role weight(int channel_axis) { return {Role::Kind::weight, channel_axis}; }
}  // namespace role

/// How an operator's output is quantized.
enum class OutputScale : std::uint8_t {
  free,           ///< From its own range.
  same_as_input,  ///< Values are moved, not rescaled: all activation inputs and outputs share their parameters.
  fixed,          ///< The operator's `fixed_output(type, target)` says.
  none,           ///< Indices, flags or shapes.
};

/// The operator version that int8 and int16 need, where it is not 1.
struct TypeVersions {
  int int8 = 1;
  int int16 = 1;

  [[nodiscard]] constexpr int of(ElementType type) const {
    if (type == ElementType::int8) return int8;
    return type == ElementType::int16 ? int16 : 1;
  }
};

/// A node's inputs and outputs, as its operator struct sees them.
class Operands {
 public:
  /// An omitted input is null.
  Operands(std::span<const Value* const> inputs, std::span<Value* const> outputs)
      : inputs_{inputs}, outputs_{outputs} {}

  [[nodiscard]] int input_count() const { return static_cast<int>(inputs_.size()); }
  [[nodiscard]] int output_count() const { return static_cast<int>(outputs_.size()); }

  [[nodiscard]] bool has_input(int position) const {
    return position >= 0 && position < input_count() && inputs_[static_cast<std::size_t>(position)] != nullptr;
  }

  /// Throws if the input is omitted.
  [[nodiscard]] const Value& input(int position) const {
    require(has_input(position), "input ", position, " is missing");
    return *inputs_[static_cast<std::size_t>(position)];
  }

  /// Before inference it has the declared shape and type.
  [[nodiscard]] const Value& output(int position = 0) const { return writable_output(position); }

  /// States an inferred shape and type. An operator that takes its type from the file passes `output().type`.
  void set_output(int position, ElementType type, const Shape& shape) {
    shape.check();
    writable_output(position).type = type;
    writable_output(position).shape = shape;
  }

 private:
  [[nodiscard]] Value& writable_output(int position) const {
    require(position >= 0 && position < output_count(), "output ", position, " is missing");
    return *outputs_[static_cast<std::size_t>(position)];
  }

  std::span<const Value* const> inputs_;
  std::span<Value* const> outputs_;
};

/// For `OperatorDefaults::outputs`: the file decides.
inline constexpr int any_number = -1;

/// What most operators have in common. An operator struct derives from it, hides what differs, and adds:
///
/// - `name` and `code`; for a custom operator, its name on the wire and `custom_code`.
/// - `roles`, a `std::array` with a Role for each input.
/// - `support`, the types of the key operand that each runtime runs.
/// - `void infer(Operands&) const`, which checks every input's shape and type and sets every output's. Kernels rely on
///   it. Without it, the kernel decides the shapes.
///
/// Where it needs them:
///
/// - `table` and `void fields(auto& field)`: the options table, and `field("name", member)` for each option.
/// - `void decode(std::span<const std::byte>)` and `Bytes encode() const`: a custom operator's options.
/// - `void check() const`, which throws for option values that no runtime could mean.
/// - `int version(const Operands&) const`, where `versions` does not say all. It must not throw for odd shapes.
/// - `std::int64_t multiply_adds(const Operands&) const`.
/// - `std::vector<int> subgraphs() const`: the graphs that it calls.
/// - `static Affine fixed_output(ElementType, const TargetRules&)`, with OutputScale::fixed.
struct OperatorDefaults {
  static constexpr bool variadic = false;  ///< Whether the last role repeats, any number of times.
  static constexpr int outputs = 1;
  static constexpr int key_operand = 0;  ///< The input whose type picks the kernel; `any_number` for none.
  static constexpr OutputScale output_scale = OutputScale::free;
  static constexpr TypeVersions versions{};
  static constexpr bool has_effects = false;  ///< Whether it reads or changes state, so that it must run every time.
  static constexpr bool reads_only_shapes = false;  ///< Whether its result does not depend on its inputs' values.
  static constexpr bool quadratic = false;  ///< Whether, apart from multiply-adds, its time can be its size squared.
};

/// A complete operator struct.
template <class Op>
concept Operator = OperatorStruct<Op> && std::derived_from<Op, OperatorDefaults> && requires {
  std::span<const Role>{Op::roles};
  { Op::support } -> std::convertible_to<Support>;
};

}  // namespace qgraph
