#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string_view>
#include <type_traits>

#include "qgraph/ir/visitor.hpp"
#include "qgraph/ops/all.hpp"
#include "qgraph/passes/driver.hpp"
#include "qgraph/runtime/builtin_kernels.hpp"

namespace qgraph {
namespace detail {

template <class T>
struct OwnOperators {
  using type = TypeList<>;
};

template <class T>
requires requires { typename T::Operators; }
struct OwnOperators<T> {
  using type = typename T::Operators;
};

template <class P, class Op>
concept HasOverload = requires(const P& pass, const Op& op, Rewriter& rewriter) {
  pass(op, rewriter);
};

template <class P, class... Ops>
auto visited_among(TypeList<Ops...> operators)
    -> Concat<std::conditional_t<HasOverload<P, Ops>, TypeList<Ops>, TypeList<>>...>;

template <class P>
concept VisitsEveryNode = requires(const P& pass, Rewriter& rewriter) {
  pass(rewriter);
};

template <class P>
concept EditsAtStart = requires(Model& model) {
  { P::start(model) } -> std::same_as<bool>;
};

}  // namespace detail

/// The built-in operators, after those that `T::Operators` lists, if it exists.
template <class T>
using OperatorsFor = Concat<typename detail::OwnOperators<T>::type, BuiltinOps>;

/// The operators that the pass `P` has an overload for.
template <class P>
using VisitedBy = decltype(detail::visited_among<P>(OperatorsFor<P>{}));

/// A node visitor with a snake_case `name`, and `void operator()(const Op&, Rewriter&) const` for each operator that it
/// rewrites, or one `void operator()(Rewriter&) const` for all nodes. Where it needs them, it also has:
///
/// - `using Operators = TypeList<...>`: operators of your own.
/// - `aliases`, a `std::array` of other names, and `is_default = false` if it must be asked for by name.
/// - `static bool start(Model&)` and `finish(Model&)`, for edits of the interface. They say whether they made any.
/// - `computes = true`, if it uses Rewriter::kernels().
template <class P>
concept Pass = std::default_initializable<P> && std::convertible_to<decltype(P::name), std::string_view> &&
    (detail::VisitsEveryNode<P> || detail::EditsAtStart<P> || VisitedBy<P>::size > 0);

namespace detail {

template <class P>
void visit_with([[maybe_unused]] const Operation& operation, [[maybe_unused]] Rewriter& rewriter) {
  [[maybe_unused]] const P pass{};
  if constexpr (VisitsEveryNode<P>) {
    pass(rewriter);
  } else if constexpr (VisitedBy<P>::size > 0) {
    visit(VisitedBy<P>{}, operation, pass, rewriter);
  }
}

template <class Operators>
void add_operators(OperatorSet& operators) {
  operators.add(Operators{});
}

// `Kernels` says whether a pass that computes may fall back on the built-in kernels, which are then compiled.
template <class P, bool Kernels>
constexpr PassInfo describe_pass() {
  PassInfo info{P::name, &visit_with<P>, &add_operators<typename OwnOperators<P>::type>};
  if constexpr (requires { P::aliases; }) info.aliases = P::aliases;
  if constexpr (requires { P::is_default; }) info.is_default = P::is_default;
  if constexpr (requires { &P::start; }) info.start = &P::start;
  if constexpr (requires { &P::finish; }) info.finish = &P::finish;
  if constexpr (Kernels && requires { requires P::computes; }) {
    info.kernels = &builtin_kernels<std::conditional_t<true, void, P>>;
  }
  return info;
}

template <bool Kernels, class... Passes>
std::span<const PassInfo> infos_of(TypeList<Passes...> /*passes*/) {
  static constexpr std::array<PassInfo, sizeof...(Passes)> infos{describe_pass<Passes, Kernels>()...};
  return infos;
}

}  // namespace detail
}  // namespace qgraph
