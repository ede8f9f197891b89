#pragma once

#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "qgraph/passes/pass.hpp"
#include "qgraph/quant/builtin_rules.hpp"

namespace qgraph {

/// A scheme's traits on one target, as plain data.
struct SchemeInfo {
  std::string_view name;
  ElementType activation;
  ElementType weight;
  ElementType bias;
  bool symmetric_activations;
  bool symmetric_weights;
  bool per_layer;
  bool per_channel;
  std::vector<OperatorRules> rules{};

  /// The rules for a node; empty ones if its operator has none.
  [[nodiscard]] const OperatorRules& rules_for(const Operation& operation) const {
    static const OperatorRules none;
    for (const OperatorRules& entry : rules) {
      if (entry.code == operation.code && (entry.code != custom_code || entry.name == operation.name)) return entry;
    }
    return none;
  }

  /// Adds rules, which must outlive this object.
  [[gnu::noinline]] void add(std::span<const RuleInfo> table) {
    for (const RuleInfo& rule : table) {
      std::size_t at = 0;
      while (at < rules.size() && (rules[at].code != rule.code || rules[at].name != rule.name)) ++at;
      if (at == rules.size()) rules.push_back({{rule.code, rule.name}});
      rules[at].add(rule);
    }
  }
};

/// A target's traits as plain data.
struct TargetInfo {
  TargetRules rules;
  SchemeInfo unquantized;
  std::vector<SchemeInfo> schemes;  ///< Those that it runs.

  /// The scheme of this name; throws if the target does not run it.
  [[nodiscard]] const SchemeInfo& scheme(std::string_view name) const {
    std::string known;
    for (const SchemeInfo& info : schemes) {
      if (info.name == name) return info;
      known += text(known.empty() ? "" : ", ", info.name);
    }
    fail("target ", rules.name, " does not run scheme ", name, "; it runs ", known);
  }
};

/// Whether a target refuses a float operator that its Support lacks. ONE's compiler takes more than its interpreter.
constexpr bool lists_all_operators(const TargetRules& target) { return target.runtime != Runtime::one; }

/// Whether target `T` runs scheme `S` at some granularity.
template <class T, class S>
concept Runs = runs_scheme<T, S>(Granularity::layer) || runs_scheme<T, S>(Granularity::channel);

namespace detail {

template <class S, class T, class Rules>
inline constexpr auto rules_of = rule_table<S, T>(OperatorsFor<T>{}, Rules{});

template <class S, class T>
SchemeInfo describe_scheme() {
  SchemeInfo scheme{S::name,
                    element_type_of<typename S::Activation>,
                    element_type_of<typename S::Weight>,
                    element_type_of<typename S::Bias>,
                    S::symmetric_activations,
                    S::symmetric_weights,
                    T::PerLayerSchemes::template contains<S>,
                    T::PerChannelSchemes::template contains<S>};
  scheme.add(rules_of<S, T, BuiltinRules>);
  return scheme;
}

// Calls `action.operator()<S>()` once for each scheme that `T` runs.
template <Target T, class Action>
void for_each_scheme(const Action& action) {
  T::PerChannelSchemes::for_each(action);
  T::PerLayerSchemes::for_each([&]<Scheme S>() {
    if constexpr (!runs_scheme<T, S>(Granularity::channel)) action.template operator()<S>();
  });
}

// With the built-in rules only, so that it can be compiled apart from a user's rules.
template <class T>
TargetInfo describe_target() {
  TargetInfo target{T::rules, describe_scheme<Unquantized, T>(), {}};
  for_each_scheme<T>([&]<Scheme S>() { target.schemes.push_back(describe_scheme<S, T>()); });
  return target;
}

#ifdef QGRAPH_COMPILED
extern template TargetInfo describe_target<target::LiteRt>();
extern template TargetInfo describe_target<target::Micro>();
extern template TargetInfo describe_target<target::One>();
#endif

template <Target T>
TargetInfo with_own_rules(TargetInfo target) {
  using OwnRules = RuleList<VerifierRule>;
  target.unquantized.add(rules_of<Unquantized, T, OwnRules>);
  SchemeInfo* scheme = target.schemes.data();
  for_each_scheme<T>([&]<Scheme S>() { scheme++->add(rules_of<S, T, OwnRules>); });
  return target;
}

}  // namespace detail

/// The descriptor of `T`. To give operators of your own a VerifierRule, list them in `T::Operators`.
template <Target T>
const TargetInfo& target_info() {
  static const TargetInfo info = detail::with_own_rules<T>(detail::describe_target<T>());
  return info;
}

/// The descriptor of the built-in target with this name.
template <class Known = Targets>
const TargetInfo& find_target(std::string_view name) {
  const TargetInfo* found = nullptr;
  Known::for_each([&]<Target T>() {
    if (T::rules.name == name) found = &target_info<T>();
  });
  if (found == nullptr) fail("there is no target ", quote(name));
  return *found;
}

namespace detail {

// `T` or, for void, the default target of a model's format.
template <class T>
const TargetInfo& target_or_default(const Model& model) {
  if constexpr (std::is_void_v<T>) {
    return find_target<std::conditional_t<true, Targets, T>>(default_target(model.format).name);
  } else {
    return target_info<T>();
  }
}

}  // namespace detail
}  // namespace qgraph
