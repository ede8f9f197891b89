#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/ir/open_shapes.hpp"
#include "qgraph/quant/accurate.hpp"
#include "qgraph/quant/accurate/activation_equalizer.hpp"
#include "qgraph/quant/accurate/judge.hpp"
#include "qgraph/quant/accurate/rewrites.hpp"
#include "qgraph/quant/accurate/split.hpp"
#include "qgraph/quant/accurate/sweep.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail::accurate {

struct Candidate {
  Model model;
  QuantizeReport report;
};

// The whole recipe. `simple` results are those of quantize(). It starts from a float model whose weights are equalized,
// if they need that.
class Refiner {
 public:
  Refiner(const Job& job, Model model, Ranges ranges, const SchemeInfo& scheme, const QuantizeOptions& options)
      : job_{job},
        model_{std::move(model)},
        ranges_{std::move(ranges)},
        scheme_{scheme},
        options_{options},
        simple_{quantized(model_, ranges_)} {}

  // Whatever goes wrong in a refinement, the simple result stands.
  Candidate run(const AccurateOptions& asked) && {
    Methods methods{asked, options_.equalize && options_.tensors.empty(), options_.correct_bias};
    // Options may choose nodes by their operator, and name the tensors between them.
    methods.rewrite_nodes &= options_.tensors.empty();
    for (const LayerOptions& layers : options_.layers) methods.rewrite_nodes &= layers.operators.empty();
    const Split split{job_};
    if (split.fitting.empty()) return std::move(simple_);
    const Methods cautious = methods.cautious();
    std::optional<Candidate> better;
    if (methods != cautious) better = try_methods(methods, split);
    if (!better) better = try_methods(cautious, split);
    if (better) return std::move(*better);
    if (!failure_.empty())
      simple_.report.warnings.push_back("weights are only rounded, since fitting them failed: " + failure_);
    return std::move(simple_);
  }

 private:
  // Photos give 0.05 or more, and images of noise about 0.005.
  static constexpr double least_diversity = 0.02;

  [[nodiscard]] Candidate quantized(Model model, const Ranges& ranges) const {
    QuantizeReport report = apply_quantization(model, ranges, job_.target, scheme_, options_, job_.kernels);
    return {std::move(model), std::move(report)};
  }

  [[nodiscard]] std::vector<Formats> formats_of(const Model& source, const Candidate& candidate) const {
    std::vector<Formats> formats;
    for (std::size_t index = 0; index < source.graphs.size(); ++index) {
      const Graph& graph = candidate.model.graphs[index];
      Formats& nodes = formats.emplace_back(source.graphs[index].node_id_limit());
      for (const NodeId id : source.graphs[index].nodes()) {
        const std::vector<NodeReport>& reports = candidate.report.nodes.at(index);
        if (id.index() >= reports.size() || reports[id.index()].scheme == nullptr || !graph.contains(id)) continue;
        const OperatorInfo& info = *job_.operators.find(graph.node(id).operation);
        NodeFormat& format =
            nodes[id.index()] = {reports[id.index()].scheme, false, reports[id.index()].has_given_weights};
        if (!is_layer(info)) continue;
        const Tensor& weights = graph.tensor(input_of(graph.node(id), info, Role::Kind::weight));
        const int axis = info.role(position_of(info, Role::Kind::weight)).channel_axis;
        format.per_channel = weights.quantization.per_channel() || weights.shape[axis] == 1;
      }
    }
    return formats;
  }

  // New constants need entries.
  static void extend(Ranges& ranges, const Model& model) {
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
      ranges.graphs[index].resize(model.graphs[index].tensor_id_limit());
      if (!ranges.channels.empty()) ranges.channels[index].resize(model.graphs[index].tensor_id_limit());
    }
  }

  void shape_activations(Model& model, Ranges& ranges, const Survey& survey, const std::vector<Formats>& formats,
                         const Methods& methods) const {
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
      const Graph graph = model.graphs[index];
      const std::vector<Interval> calibrated = ranges.graphs[index];
      const RangeChooser chooser{job_, graph, formats[index], survey.graphs[index], calibrated, methods.choose_ranges};
      std::vector<std::vector<float>> gains(graph.tensor_id_limit());
      if (methods.equalize) {
        ActivationEqualizer equalizer{job_, graph, formats[index], survey.graphs[index], chooser};
        equalizer.apply(model.graphs[index]);
        gains = equalizer.gains();
      }
      for (std::size_t tensor = 0; !ranges.channels.empty() && tensor < gains.size(); ++tensor) {
        std::vector<Channel>& channels = ranges.channels[index][tensor].each;
        for (std::size_t at = 0; at < std::min(channels.size(), gains[tensor].size()); ++at) {
          for (float* value : {&channels[at].range.min, &channels[at].range.max, &channels[at].mean})
            *value *= gains[tensor][at];
        }
      }
      if (methods.choose_ranges) ranges.graphs[index] = chooser.choose(gains);
    }
    extend(ranges, model);
  }

  static std::size_t float_nodes(const Candidate& candidate) {
    std::size_t count = 0;
    for (const std::vector<NodeReport>& nodes : candidate.report.nodes) {
      for (const NodeReport& node : nodes) count += node.stays_float ? 1 : 0;
    }
    return count;
  }

  // Nothing unless the result is valid, and as much quantized as the simple one. `seen` gets the ranges of `samples`.
  std::optional<Candidate> fitted(const Methods& methods, std::span<const std::size_t> samples, Ranges& seen) const {
    Model model = model_;
    Ranges ranges = ranges_;
    const bool rewritten = methods.rewrite_nodes && rewrite_nodes(job_, scheme_, model);
    extend(ranges, model);
    const Survey survey = Surveyor{job_, model, ranges}.run(samples);
    if (survey.finite_samples.empty()) return std::nullopt;
    // Samples that are all alike leave channels quiet that real data will not, and the held-out ones cannot tell.
    if (methods != methods.cautious() && survey.diversity() < least_diversity) return std::nullopt;
    for (std::size_t graph = 0; graph < seen.graphs.size(); ++graph) {
      for (std::size_t tensor = 0; Interval & range : seen.graphs[graph]) {
        if (const TensorSurvey& entry = survey.graphs[graph][tensor++]; entry.samples > 0)
          range = overlap(range, entry.range());
      }
    }
    if (methods.equalize || methods.choose_ranges) {
      shape_activations(model, ranges, survey,
                        rewritten ? formats_of(model, quantized(model, ranges)) : formats_of(model, simple_), methods);
    }

    Candidate candidate = quantized(model, ranges);
    if (float_nodes(candidate) > float_nodes(simple_)) return std::nullopt;
    Sweep{job_, model, candidate.model, formats_of(model, candidate), survey, methods}.run();
    if (!verify(candidate.model, job_.target, nullptr, job_.kernels).empty()) return std::nullopt;
    return candidate;
  }

  std::optional<Candidate> fitted_and_better(const Methods& methods, const Split& split) {
    Ranges seen = ranges_;
    std::optional<Candidate> candidate = fitted(methods, split.fitting, seen);
    if (!candidate) return std::nullopt;
    const Judge judge{job_, simple_.model, candidate->model};
    Verdict verdict = judge.decide(split.held_out);
    // A few outputs of a few samples often lose by chance. Then the many fitted samples break the tie.
    if (!verdict.is_better && verdict.is_open) verdict.is_better = judge.decide(split.fitting).is_better;
    simple_.report.held_out = {verdict.samples, verdict.old_sqnr, verdict.old_sqnr};
    if (!verdict.is_better && methods.choose_ranges) {
      // The simple model's ranges have seen the held-out samples. If it wins only by that, the methods get them too.
      verdict = Judge{job_, quantized(model_, seen).model, candidate->model}.decide(split.held_out);
      if (!verdict.is_better) return std::nullopt;
      std::vector<std::size_t> all = split.fitting;
      all.insert(all.end(), split.held_out.begin(), split.held_out.end());
      candidate = fitted(methods, all, seen);
      verdict.is_better = candidate && Judge{job_, simple_.model, candidate->model}.decide(split.held_out).is_better;
    }
    if (!verdict.is_better) return std::nullopt;
    candidate->report.held_out = {verdict.samples, verdict.new_sqnr, verdict.old_sqnr};
    return candidate;
  }

  std::optional<Candidate> try_methods(const Methods& methods, const Split& split) {
    try {
      return fitted_and_better(methods, split);
    } catch (const Error& error) {
      failure_ = error.what();
      return std::nullopt;
    }
  }

  const Job& job_;
  Model model_;
  Ranges ranges_;
  const SchemeInfo& scheme_;
  const QuantizeOptions& options_;
  Candidate simple_;
  std::string failure_;
};

}  // namespace detail::accurate

QGRAPH_API QuantizeReport quantize_accurately(Model& model, const Ranges& ranges, const Samples& samples,
                                              const TargetInfo& target, const SchemeInfo& scheme,
                                              const QuantizeOptions& options, const AccurateOptions& methods,
                                              int threads, const KernelSet& kernels) {
  namespace accurate = detail::accurate;
  if (samples.size() == 0 || ranges.graphs.empty() || options.formulas == Formulas::one) {
    return detail::equalize_and_quantize(model, ranges, target, scheme, options, kernels);
  }
  Model equalized = model;
  Ranges equalized_ranges = ranges;
  detail::equalize_weights(equalized, equalized_ranges, target, scheme, options, kernels);
  const OperatorSet operators = operators_with(kernels);
  ThreadPool pool{static_cast<int>(detail::calibration_shares(model, samples, {.threads = threads}))};
  const accurate::Job job{model, samples, target, kernels, operators, pool};
  accurate::Candidate best =
      accurate::Refiner{job, std::move(equalized), std::move(equalized_ranges), scheme, options}.run(methods);
  keep_scalar_inputs(model, best.model);
  model = std::move(best.model);
  return std::move(best.report);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
