#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/operator.hpp"
#include "qgraph/quant/violation.hpp"

namespace qgraph {

/// In place of a scheme, for rules about nodes that compute in float.
struct Unquantized {
  static constexpr std::string_view name = "float";
  using Activation = float;
  using Weight = float;
  using Bias = float;
  static constexpr bool symmetric_activations = false;
  static constexpr bool symmetric_weights = false;
};

/// A value that a rule constrains. Its pieces are borrowed, so write it inside the call of NodeCheck::expect().
struct Expectation {
  std::string_view rule;          ///< A short name for the rule.
  const Value* operand;           ///< Null if it is about the node itself.
  detail::TextPiece property;     ///< As in "zero point". Like the next three, it is anything that text() takes.
  detail::TextPiece actual;       ///< What the model has.
  detail::TextPiece expected;     ///< What it should have.
  detail::TextPiece reason = "";  ///< Why, where that is not plain.
};

/// The operands of a node that a rule checks, and where the rule reports.
class NodeCheck : public Operands {
 public:
  NodeCheck(const Operands& operands, std::vector<Violation>& violations)
      : Operands{operands}, violations_{violations} {}

  /// Reports the joined pieces unless `condition` holds, which it returns.
  template <class... Pieces>
  bool expect(bool condition, const Pieces&... pieces) {
    if (!condition) add({.problem = text(pieces...), .rule = "custom"});
    return condition;
  }

  /// The same, with the operand and both values as fields of the Violation.
  bool expect(bool condition, const Expectation& expectation) {
    if (!condition) report(expectation);
    return condition;
  }

  /// Reports a violation as it is. The verifier fills in the node.
  void add(Violation violation) { violations_.push_back(std::move(violation)); }

 private:
  [[gnu::noinline]] void report(const Expectation& broken) {
    Violation found{.rule = std::string{broken.rule},
                    .property = detail::join({broken.property}),
                    .expected = detail::join({broken.expected}),
                    .actual = detail::join({broken.actual})};
    std::string subject = "it";
    if (broken.operand != nullptr) {
      found.operand = position_of(broken.operand);
      found.tensor = broken.operand->tensor->name;
      subject = text(found.operand, " ", *broken.operand);
    }
    const std::string reason = detail::join({broken.reason});
    found.problem = text(subject, " has ", found.property, " ", found.actual, ", expected ", found.expected,
                         reason.empty() ? "" : ": ", reason);
    add(std::move(found));
  }

  [[nodiscard]] std::string position_of(const Value* operand) const {
    for (int at = 0; at < input_count(); ++at) {
      if (has_input(at) && &input(at) == operand) return text("input ", at);
    }
    for (int at = 0; at < output_count(); ++at) {
      if (&output(at) == operand) return text("output ", at);
    }
    return "tensor";
  }

  std::vector<Violation>& violations_;
};

/// How the channels of a node's output, along its last axis, depend on those of its first activation.
enum class ChannelFlow : std::uint8_t {
  unknown,
  dense,      ///< A layer with weights [outputs, ..., inputs].
  depthwise,  ///< A layer with weights [..., outputs], in which each output channel reads one input channel.
  separate,   ///< A positive factor on an input channel becomes one on that output channel, unless a clamp is reached.
};

/// Specialize this to add a rule for the operator `Op` in scheme `S` on target `T`. It adds to the built-in rules, and
/// the quantizer heeds it too: a node that would break it stays in float. A rule has any of these static members:
///
/// - `void check(const Op&, NodeCheck&)` reports what is wrong with a node. It may leave out the first parameter.
/// - `void adapt(Op&)` sets the options of a node that the quantizer writes.
/// - `std::string_view objection(const Operands&)` gives a reason to keep a float node in float, or nothing.
/// - `OutputScale output_scale` takes the place of the operator's own.
/// - `bool per_layer_weights` allows only one scale for the weights.
/// - `bool any_output_scale` lets pass an output that is not quantized as `output_scale` says.
/// - `bool approximate_scale` lets a fixed output scale be off by 0.1%.
/// - `bool whole_scale` asks for a whole number as the output's scale.
/// - `ChannelFlow channel_flow(const Operands&)` lets equalization and bias correction work on a float node.
template <class Op, class S, class T>
struct VerifierRule {
  using Absent = void;  ///< Marks that there is no specialization.
};

/// One rule for one operator, as plain data. Its members are those of VerifierRule, and null where that has none.
struct RuleInfo {
  OpCode code = 0;
  std::string_view name{};  ///< Of the operator.
  void (*check)(const Operation&, NodeCheck&) = nullptr;
  void (*adapt)(Operation&) = nullptr;
  std::string_view (*objection)(const Operands&) = nullptr;
  ChannelFlow (*channel_flow)(const Operands&) = nullptr;
  std::optional<OutputScale> output_scale{};
  bool per_layer_weights = false;
  bool any_output_scale = false;
  bool approximate_scale = false;
  bool whole_scale = false;
};

/// All rules for one operator in one scheme on one target. Its own flags and scale are what those ask together.
struct OperatorRules : RuleInfo {
  std::vector<const RuleInfo*> each{};  ///< For their `check`, `adapt` and `objection`.

  /// Adds a rule, which must outlive this object.
  void add(const RuleInfo& rule) {
    each.push_back(&rule);
    if (rule.channel_flow != nullptr) channel_flow = rule.channel_flow;
    if (rule.output_scale) output_scale = rule.output_scale;
    per_layer_weights |= rule.per_layer_weights;
    any_output_scale |= rule.any_output_scale;
    approximate_scale |= rule.approximate_scale;
    whole_scale |= rule.whole_scale;
  }
};

}  // namespace qgraph
