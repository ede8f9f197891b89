#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "qgraph/core/samples.hpp"
#include "qgraph/passes/optimize.hpp"
#include "qgraph/runtime/builtin_kernels.hpp"

namespace qgraph {

/// All built-in kernels, as a default argument of a template over `T`: only a call that leaves it out compiles them.
template <class T>
const KernelSet& default_kernels() {
  return builtin_kernels<std::conditional_t<true, void, T>>();
}

/// The built-in operators and those of `kernels`.
inline OperatorSet operators_with(const KernelSet& kernels) {
  OperatorSet operators = builtin_operators();
  for (const OperatorInfo* info : kernels.operators().all()) operators.add(*info);
  return operators;
}

/// What is known of the model between two stages of a Pipeline.
namespace state {

/// Nothing: the model is as its user gave it, or optimized.
struct Given {
  static constexpr bool has_ranges = false;
  using Scheme = void;
};

/// It is quantized with `S`.
template <class S>
struct Quantized : Given {
  using Scheme = S;

  bool is_mixed = false;  ///< Whether some layers were given other schemes.
};

}  // namespace state

/// What the stages of one run share.
struct StageContext {
  Model& model;
  const Samples& samples;
  const KernelSet& kernels;
  Warnings warnings{};

  void warn(const Warnings& more) { warnings.insert(warnings.end(), more.begin(), more.end()); }
};

/// A step of a Pipeline for target `T`. `Step::Link<T, Before>` asserts what the stage needs of the state before it,
/// and names the state `After` it; `step.run<T>(context, before)` returns that state.
template <class Step, class T>
concept Stage = requires {
  typename Step::template Link<T, state::Given>;
};

namespace detail {

template <class T, class Before, class... Stages>
struct Chain {
  using After = Before;
};

template <class T, class Before, class First, class... Rest>
struct Chain<T, Before, First, Rest...> : Chain<T, typename First::template Link<T, Before>::After, Rest...> {};

}  // namespace detail

/// Stages that run in order, for the target `T`. An order that cannot work does not compile.
template <class T, class... Stages>
class Pipeline {
  static_assert(Target<T>, "a Pipeline starts with its target, such as target::LiteRt");
  static_assert((Stage<Stages, T> && ...), "after its target, a Pipeline takes stages such as Optimize and Calibrate");

 public:
  /// The state after the last stage.
  using Result = typename detail::Chain<T, state::Given, Stages...>::After;

  /// A stage, to set its options.
  template <class Step>
  Step& stage() {
    return std::get<Step>(stages_);
  }

  /// Runs all stages. If one throws, the model is as it was. `kernels` brings operators of your own, or fewer kernels.
  Warnings run(Model& model, const Samples& samples = {}, const KernelSet& kernels = default_kernels<T>()) const {
    Model edited = model;
    StageContext context{edited, samples, kernels};
    run_from<0>(context, state::Given{});
    model = std::move(edited);
    return std::move(context.warnings);
  }

 private:
  template <std::size_t Index, class Before>
  void run_from(StageContext& context, const Before& before) const {
    if constexpr (Index < sizeof...(Stages)) {
      run_from<Index + 1>(context, std::get<Index>(stages_).template run<T>(context, before));
    }
  }

  std::tuple<Stages...> stages_{};
};

/// The stage of optimize().
template <class... Passes>
struct Optimize {
  std::optional<Format> format{};  ///< As in OptimizeOptions.
  PassReport* report = nullptr;    ///< Receives what each pass did.

  template <class T, class Before>
  struct Link {
    static_assert(!Before::has_ranges, "Optimize changes the tensors that Calibrate measured: put it before Calibrate");
    using After = Before;
  };

  template <class T, class Before>
  Before run(StageContext& context, const Before& before) const {
    const OptimizeOptions options{T::rules, operators_with(context.kernels), format, &context.kernels, report};
    context.warn(detail::optimize_with_given_kernels<Passes...>(context.model, options));
    return before;
  }
};

}  // namespace qgraph
