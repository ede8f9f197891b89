#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/calibrate_options.hpp"
#include "qgraph/quant/detail/recorder.hpp"
#include "qgraph/quant/statistics.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// What calibrate() takes: a rule such as Percentile, or a type that keeps statistics of its own.
template <class Method>
concept CalibrationMethod = Calibrator<Method> || RangeRule<Method>;

namespace detail {

// Runs a Calibrator of the user's. It keeps samples with a NaN or infinity apart.
template <Calibrator Method>
class CalibratorRecorder final : public Recorder {
 public:
  void observe(std::size_t tensor, std::span<const float> values) override {
    if (tensor >= sample_.size()) sample_.resize(tensor + 1);
    sample_[tensor].observe(values);
  }

  void end_sample(bool finite) override {
    merge_into(finite ? finite_ : others_, sample_);
    sample_.clear();
  }

  void merge(const CalibratorRecorder& other) {
    merge_into(finite_, other.finite_);
    merge_into(others_, other.others_);
  }

  [[nodiscard]] std::vector<Interval> ranges() const {
    std::vector<Interval> ranges;
    for (const Method& tensor : finite_.empty() ? others_ : finite_) ranges.push_back(tensor.range());
    return ranges;
  }

 private:
  static void merge_into(std::vector<Method>& total, const std::vector<Method>& part) {
    if (part.size() > total.size()) total.resize(part.size());
    for (std::size_t tensor = 0; tensor < part.size(); ++tensor) total[tensor].merge(part[tensor]);
  }

  std::vector<Method> sample_;
  std::vector<Method> finite_;
  std::vector<Method> others_;
};

QGRAPH_API void require_float_model(const Model& model);
// How many interpreters run at once, each on a share of the samples.
QGRAPH_API std::size_t calibration_shares(const Model& model, const Samples& samples, const CalibrateOptions& options);
// `recorders` has one for each share, or none.
QGRAPH_API Ranges calibrate_by(const RangeMethod& method, const Model& model, const Samples& samples,
                               const CalibrateOptions& options, const KernelSet& kernels,
                               std::span<Recorder* const> recorders = {});
QGRAPH_API std::vector<std::vector<Interval>> by_graph(const Model& model, std::vector<Interval> ranges);

}  // namespace detail

/// Runs each sample through a float model, from a fresh state, and measures every float tensor.
/// Samples that lead to a NaN or infinity are reported and, unless all do, left out.
QGRAPH_API Statistics measure(const Model& model, const Samples& samples, const CalibrateOptions& options,
                              const KernelSet& kernels);

/// The same, with all built-in kernels.
template <class T = void>
Statistics measure(const Model& model, const Samples& samples, const CalibrateOptions& options = {}) {
  return measure(model, samples, options, default_kernels<T>());
}

/// Measures a model as measure() does, and chooses the range of each tensor with `Method`.
template <CalibrationMethod Method = MinMax>
Ranges calibrate(const Model& model, const Samples& samples, const CalibrateOptions& options = {},
                 const KernelSet& kernels = default_kernels<Method>()) {
  if (options.method) return detail::calibrate_by(*options.method, model, samples, options, kernels);
  if constexpr (std::convertible_to<Method, RangeMethod>) {
    return detail::calibrate_by(Method{}, model, samples, options, kernels);
  } else {
    require(!options.statistics, "a Calibrator of your own needs the samples, not saved statistics");
    std::vector<detail::CalibratorRecorder<Method>> shares(detail::calibration_shares(model, samples, options));
    std::vector<detail::Recorder*> recorders;
    recorders.reserve(shares.size());
    for (auto& share : shares) recorders.push_back(&share);
    Ranges ranges = detail::calibrate_by({}, model, samples, options, kernels, recorders);
    for (std::size_t share = 1; share < shares.size(); ++share) shares[0].merge(shares[share]);
    ranges.graphs = detail::by_graph(model, shares[0].ranges());
    return ranges;
  }
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/calibrate_impl.hpp"
#endif
