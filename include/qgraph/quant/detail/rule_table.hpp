#pragma once

#include <array>
#include <concepts>
#include <cstddef>

#include "qgraph/core/type_list.hpp"
#include "qgraph/quant/rule.hpp"

// Turns rules, which are traits, into a constant table: listing them takes no code at run time.
namespace qgraph::detail {

template <template <class, class, class> class... Rules>
struct RuleList {};

// Whether a rule's constraints admit these arguments, and it is not the empty VerifierRule.
template <template <class, class, class> class Rule, class Op, class S, class T>
concept Applies = !requires {
  typename Rule<Op, S, T>::Absent;
}
&&requires { typename Rule<Op, S, T>; };

template <auto Check>
void check_operands(const Operation& /*operation*/, NodeCheck& node) {
  Check(node);
}

template <class Op, auto Check>
void check_as(const Operation& operation, NodeCheck& node) {
  Check(operation.as<Op>(), node);
}

template <class Op, auto Adapt>
void adapt_as(Operation& operation) {
  Op op = operation.as<Op>();
  Adapt(op);
  operation.set(op);
}

template <class Op, class Rule>
constexpr RuleInfo describe_rule() {
  RuleInfo info{Op::code, Op::name};
  if constexpr (requires(NodeCheck & node) { Rule::check(node); }) {
    info.check = check_operands<Rule::check>;
  } else if constexpr (requires { &Rule::check; }) {
    info.check = check_as<Op, Rule::check>;
  }
  if constexpr (requires { &Rule::adapt; }) info.adapt = adapt_as<Op, Rule::adapt>;
  if constexpr (requires { &Rule::objection; }) info.objection = Rule::objection;
  if constexpr (requires { &Rule::channel_flow; }) info.channel_flow = Rule::channel_flow;
  if constexpr (requires { Rule::output_scale; }) info.output_scale = Rule::output_scale;
  if constexpr (requires { Rule::per_layer_weights; }) info.per_layer_weights = Rule::per_layer_weights;
  if constexpr (requires { Rule::any_output_scale; }) info.any_output_scale = Rule::any_output_scale;
  if constexpr (requires { Rule::approximate_scale; }) info.approximate_scale = Rule::approximate_scale;
  if constexpr (requires { Rule::whole_scale; }) info.whole_scale = Rule::whole_scale;
  return info;
}

template <template <class, class, class> class Rule, class Op, class S, class T>
constexpr void list_rule(RuleInfo*& next) {
  if constexpr (Applies<Rule, Op, S, T>) *next++ = describe_rule<Op, Rule<Op, S, T>>();
}

template <class Op, class S, class T, template <class, class, class> class... Rules>
inline constexpr std::size_t rule_count = (std::size_t{Applies<Rules, Op, S, T>} + ...);

template <class Op, class S, class T, template <class, class, class> class... Rules>
constexpr void list_rules(RuleInfo*& next) {
  if constexpr (rule_count<Op, S, T, Rules...> != 0) (list_rule<Rules, Op, S, T>(next), ...);
}

// An array of those `Rules` that apply to each of `Ops`.
template <class S, class T, class... Ops, template <class, class, class> class... Rules>
constexpr auto rule_table(TypeList<Ops...> /*operators*/, RuleList<Rules...> /*rules*/) {
  constexpr std::size_t count = (rule_count<Ops, S, T, Rules...> + ...);
  std::array<RuleInfo, count> table{};
  if constexpr (count > 0) {
    RuleInfo* next = table.data();
    (list_rules<Ops, S, T, Rules...>(next), ...);
  }
  return table;
}

}  // namespace qgraph::detail
