#pragma once

#include <concepts>
#include <optional>
#include <type_traits>

#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/accurate.hpp"

namespace qgraph {
namespace state {

/// It is a float model, and these are its ranges.
struct Calibrated {
  static constexpr bool has_ranges = true;
  using Scheme = void;

  Ranges ranges;
  int threads = 0;      ///< As in CalibrateOptions.
  bool can_fit = true;  ///< Whether each sample ran through the main graph, from a fresh state.
};

}  // namespace state

/// The stage of calibrate().
template <CalibrationMethod Method = MinMax>
struct Calibrate : CalibrateOptions {
  template <class T, class Before>
  struct Link {
    static_assert(std::is_void_v<typename Before::Scheme>, "Calibrate needs a float model: put it before Quantize");
    using After = state::Calibrated;
  };

  template <class T, class Before>
  state::Calibrated run(StageContext& context, const Before& /*before*/) const {
    state::Calibrated after{calibrate<Method>(context.model, context.samples, *this, context.kernels), threads,
                            detail::can_fit_to_samples(*this)};
    context.warn(after.ranges.warnings);
    return after;
  }
};

/// For Quantize: per channel where the target runs that, otherwise per layer.
struct BestGranularity {
  static constexpr std::optional<Granularity> value{};
};

/// The stage of quantize_accurately(). `G` is PerLayer or PerChannel, and takes the place of the option `granularity`.
template <Scheme S, class G = BestGranularity>
struct Quantize : QuantizeOptions {
  std::optional<AccurateOptions> accurate = AccurateOptions{};  ///< Without these, it fits nothing, as quantize().

  template <class T, class Before>
  struct Link {
    static constexpr std::optional<Granularity> asked = G::value;
    static_assert(Before::has_ranges, "Quantize needs ranges: put Calibrate before it");
    static_assert(Runs<T, S>, "the target of this Pipeline does not run the scheme of Quantize");
    static_assert(!Runs<T, S> || !asked || runs_scheme<T, S>(asked.value_or(Granularity::layer)),
                  "the target of this Pipeline does not run the scheme of Quantize at this granularity");
    using After = state::Quantized<S>;
  };

  template <class T, class Before>
  state::Quantized<S> run(StageContext& context, const Before& before) const {
    constexpr std::optional<Granularity> asked = G::value;
    QuantizeOptions options = *this;
    options.granularity = asked;
    if constexpr (Before::has_ranges) {
      const TargetInfo& target = detail::target_or_default<T>(context.model);
      const Samples fitted = accurate && before.can_fit ? context.samples : Samples{};
      context.warn(quantize_accurately(context.model, before.ranges, fitted, target, target.scheme(S::name), options,
                                       accurate.value_or(AccurateOptions{}), before.threads, context.kernels)
                       .warnings);
    }
    return {{}, !layers.empty()};
  }
};

/// The stage of verify(). It throws an Error that lists every broken rule.
template <Scheme S>
struct Verify {
  template <class T, class Before>
  struct Link {
    static constexpr bool is_first = std::is_void_v<typename Before::Scheme>;
    static_assert(!Before::has_ranges, "Verify needs a quantized model: put it after Quantize");
    static_assert(is_first || std::same_as<typename Before::Scheme, S>,
                  "Verify must name the scheme that Quantize gave");
    static_assert(!is_first || Runs<T, S>, "the target of this Pipeline does not run the scheme of Verify");
    using After = state::Quantized<S>;
  };

  template <class T, class Before>
  state::Quantized<S> run(StageContext& context, const Before& before) const {
    state::Quantized<S> after;
    if constexpr (std::same_as<Before, state::Quantized<S>>) after = before;
    const TargetInfo& target = detail::target_or_default<T>(context.model);
    const SchemeInfo* scheme = after.is_mixed ? nullptr : &target.scheme(S::name);
    require_none(verify(context.model, target, scheme, context.kernels), T::rules);
    return after;
  }
};

}  // namespace qgraph
