#pragma once

#include <concepts>
#include <span>
#include <type_traits>

#include "qgraph/passes/pass.hpp"

// Finds the overloads of a pass that the driver would pass over in silence. That takes a while to compile, so it is
// done for passes that a program names, and a test does it for the built-in ones.
namespace qgraph::detail {

// Quicker to compile than std::invocable.
template <class P, class... Arguments>
concept Takes = requires(P& pass, Arguments&&... arguments) {
  pass(static_cast<Arguments&&>(arguments)...);
};

template <class P, class Op>
concept NearlyVisits = Takes<P, Op&, Rewriter&> || Takes<P, Op, Rewriter&> || Takes<P, Op&, Rewriter*> ||
    Takes<P, Rewriter&, Op&> || Takes<P, Op&>;

template <class P, class... Ops>
constexpr bool misses_an_overload(TypeList<Ops...> /*operators*/) {
  return ((!HasOverload<P, Ops> && NearlyVisits<P, Ops>) || ...);
}

// Converts to any type that none of `Operators` does.
template <class Operators>
struct Stranger;

template <class... Ops>
struct Stranger<TypeList<Ops...>> {
  template <class T>
  requires(!(std::is_convertible_v<const Ops&, T> || ...)) operator T() const;  // NOLINT(google-explicit-constructor)
};

struct Anything {
  template <class T>
  Anything(const T&);  // NOLINT(google-explicit-constructor)
};

// A call for which `P` has several overloads is ambiguous, so the question must be whether it has none.
template <class P>
struct WithFallback : P {
  using P::operator();
  Anything operator()(Anything, Rewriter&) const;
};

template <class P>
constexpr bool visits_a_stranger() {
  if constexpr (std::is_final_v<P> || HasOverload<P, OperatorDefaults> || HasOverload<P, Anything>) {
    return false;
  } else {
    return !requires(WithFallback<P> pass, Stranger<OperatorsFor<P>> stranger, Rewriter & rewriter) {
      { pass(stranger, rewriter) } -> std::same_as<Anything>;
    };
  }
}

template <class P>
constexpr bool check_pass() {
  static_assert(std::default_initializable<P>, "a pass needs a default constructor");
  constexpr bool visits_some = VisitedBy<P>::size > 0;
  constexpr bool has_name = requires { std::string_view{P::name}; };
  constexpr bool has_start = requires { &P::start; };
  constexpr bool has_finish = requires { &P::finish; };
  constexpr bool can_start = requires(bool (*edit)(Model&)) { edit = &P::start; };
  constexpr bool can_finish = requires(bool (*edit)(Model&)) { edit = &P::finish; };
  static_assert(has_name, "a pass needs `static constexpr std::string_view name`");
  static_assert(has_start == can_start, "write `static bool start(Model&)`");
  static_assert(has_finish == can_finish, "write `static bool finish(Model&)`");
  if constexpr (VisitsEveryNode<P>) {
    static_assert(!visits_some, "a pass with operator()(Rewriter&) would never have its other overloads called");
  } else {
    static_assert(!misses_an_overload<P>(OperatorsFor<P>{}) && (visits_some || EditsAtStart<P>),
                  "each overload of a pass must be `void operator()(const Op&, Rewriter&) const`, where Op is built in "
                  "or in the pass's `using Operators = TypeList<...>`");
  }
  if constexpr (visits_some || VisitsEveryNode<P>) {
    static_assert(!visits_a_stranger<P>(),
                  "an overload of this pass would never be called: it must take a built-in operator, or one in the "
                  "pass's `using Operators = TypeList<...>`");
  }
  return qgraph::Pass<P> && has_start == can_start && has_finish == can_finish;
}

// The descriptor of a pass that check_pass() has refused would only add errors.
template <bool Kernels, class... Passes>
std::span<const PassInfo> checked_infos() {
  if constexpr ((check_pass<Passes>() && ...)) return infos_of<Kernels>(TypeList<Passes...>{});
  return {};
}

template <class P>
constexpr PassInfo checked_info() {
  if constexpr (check_pass<P>()) return describe_pass<P, true>();
  return {};
}

}  // namespace qgraph::detail
