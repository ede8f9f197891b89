#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/compare.hpp"
#include "qgraph/quant/detail/choices.hpp"
#include "qgraph/quant/detail/compare/ranker.hpp"
#include "qgraph/quant/mixed_precision.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {
namespace comparing {

inline const SchemeInfo& wide_scheme(const TargetInfo& target, const SchemeInfo& narrow) {
  require(bits_of(narrow.activation) == 8, "a goal for the SQNR needs an 8-bit scheme to start from, not ",
          narrow.name);
  for (const SchemeInfo& scheme : target.schemes) {
    if (bits_of(scheme.activation) == 16) return scheme;
  }
  fail("target ", target.rules.name, " has no 16-bit scheme to raise layers to");
}

class PrecisionSearch {
 public:
  // `model` is optimized already, so that its nodes are those that get quantized.
  PrecisionSearch(const Model& model, const Samples& samples, const TargetInfo& target, const SchemeInfo& scheme,
                  const RecipeOptions& options, const PrecisionGoal& goal, const KernelSet& kernels)
      : reference_{model},
        samples_{samples},
        judged_{goal.samples.size() > 0 ? goal.samples : samples},
        target_{target},
        narrow_{scheme},
        wide_{wide_scheme(target, scheme)},
        options_{options},
        goal_{goal},
        kernels_{kernels} {}

  struct Trial {
    Model model;
    PrecisionChoice choice;
  };

  Trial run() {
    Trial narrow = attempt({});
    const double narrow_sqnr = narrow.choice.sqnr;
    find_candidates(narrow);
    Trial best = narrow.choice.reached || candidates_.empty() ? narrow : attempt(candidates_);
    if (best.choice.reached && !narrow.choice.reached) {
      const Samples probes = probe_samples(reference_, judged_, kernels_);
      const CompareOptions options = compare_options(true);
      const std::vector<TensorNoise> before =
          measure_noise({reference_, narrow.model, probes, options, kernels_}, true);
      const std::vector<TensorNoise> after = measure_noise({reference_, best.model, probes, options, kernels_}, false);
      shorten(Ranker{reference_.main(), candidates_, before, after}.run(), narrow_sqnr, best);
    }
    best.choice.narrow_sqnr = narrow_sqnr;
    best.choice.candidates = candidates_.size();
    best.choice.stuck = stuck_;
    return best;
  }

 private:
  static double noise_at(double sqnr) { return std::pow(10, -sqnr / 10); }

  [[nodiscard]] CompareOptions compare_options(bool layers) const {
    return {.layers = layers, .target = target_.rules, .threads = options_.calibration.threads};
  }

  [[nodiscard]] const std::string& name_of(NodeId id) const {
    return reference_.main().tensor(reference_.main().node(id).outputs.at(0)).name;
  }

  // A recipe may have put another node in this one's place, so go by the tensor that it writes.
  [[nodiscard]] const SchemeInfo* scheme_in(const Trial& trial, NodeId id) const {
    const Graph& graph = trial.model.main();
    const Node& node = reference_.main().node(id);
    if (node.outputs.empty() || only_converts(node.operation)) return nullptr;
    if (!graph.contains(id)) {
      TensorId result = node.outputs[0];
      if (!graph.contains(result)) return nullptr;
      while (converted_from(graph, result)) result = converted_from(graph, result);
      id = graph.producer(result);
    }
    const std::vector<NodeReport>& nodes = trial.choice.report.nodes.at(0);
    return id && id.index() < nodes.size() ? nodes[id.index()].scheme : nullptr;
  }

  void find_candidates(const Trial& narrow) {
    // With "float" in place of every scheme that the user chose, the choices show which nodes are still free.
    QuantizeOptions marked = options_;
    for (LayerOptions& layers : marked.layers) {
      if (!layers.scheme.empty() || !layers.names.empty() || !layers.alternate.empty()) layers.scheme = "float";
    }
    const OperatorSet operators = operators_with(kernels_);
    Warnings given_before;
    choices_ = LayerChoices{reference_, target_, narrow_, marked, operators, given_before}.of(0);
    std::map<std::string_view, std::size_t> uses;
    for (const Graph& graph : reference_.graphs) {
      for (const TensorId id : graph.tensors()) uses[graph.tensor(id).name] += graph.producer(id) ? 1U : 0U;
    }
    for (const NodeId id : reference_.main().nodes()) {
      if (scheme_in(narrow, id) != &narrow_ || !choices_[id.index()].scheme) continue;
      const OperatorInfo& info = *operators.find(reference_.main().node(id).operation);
      if (info.support.on(target_.rules.runtime).contains(wide_.activation) && uses[name_of(id)] == 1) {
        candidates_.push_back(id);
      } else {
        ++stuck_;
      }
    }
  }

  // A wide layer keeps one scale for its weights only where the user chose that over one for each channel.
  [[nodiscard]] std::vector<LayerOptions> layers_with(std::span<const NodeId> wide) const {
    std::vector<LayerOptions> all = options_.layers;
    for (const Granularity granularity : {Granularity::channel, Granularity::layer}) {
      LayerOptions layers{.scheme = std::string{wide_.name}, .granularity = granularity};
      for (const NodeId id : wide) {
        const bool per_layer =
            !wide_.per_channel || (!choices_[id.index()].per_channel && narrow_.per_channel && wide_.per_layer);
        if (per_layer == (granularity == Granularity::layer)) layers.names.push_back(name_of(id));
      }
      if (layers.names.empty()) continue;
      for (const LayerOptions& given : options_.layers) {
        for (const auto& [key, names] : given.alternate) layers.alternate[key] = layers.names;
      }
      all.push_back(std::move(layers));
    }
    return all;
  }

  [[nodiscard]] Trial attempt(std::span<const NodeId> wide) const {
    Trial trial{reference_, {.sqnr = std::numeric_limits<double>::infinity(), .wide_layers = wide.size()}};
    PrecisionChoice& choice = trial.choice;
    RecipeOptions options = options_;
    options.layers = choice.layers = layers_with(wide);
    choice.report = follow_recipe(trial.model, samples_, target_, narrow_, options, kernels_, {});
    for (const OutputComparison& output :
         compare(reference_, trial.model, judged_, compare_options(false), kernels_).outputs) {
      if (output.is_real) choice.sqnr = std::min(choice.sqnr, output.sqnr);
    }
    choice.reached = choice.sqnr >= goal_.min_sqnr;
    if (goal_.on_trial) goal_.on_trial(wide.size(), choice.sqnr);
    return trial;
  }

  // Narrows the span between a stop that misses the goal and one that reaches it. Noises add up, so the ranking's
  // figures say where to look; after three guesses on one side, the span is halved.
  void shorten(const Ranking& ranking, double low_sqnr, Trial& best) const {
    const std::vector<Ranking::Stop>& stops = ranking.stops;
    int streak = 0;  // Of successes, or if negative of failures.
    for (std::size_t low = 0, high = stops.size() - 1; high - low > 1;) {
      const double share =
          (noise_at(low_sqnr) - noise_at(goal_.min_sqnr)) / (noise_at(low_sqnr) - noise_at(best.choice.sqnr));
      const double needed = stops[low].removed + share * (stops[high].removed - stops[low].removed);
      std::size_t next = low + 1;
      while (next + 1 < high && stops[next].removed < needed) ++next;
      if (std::abs(streak) > 2 || !std::isfinite(needed)) next = (low + high) / 2;
      Trial tried = attempt({ranking.nodes.data(), stops[next].nodes});
      if (tried.choice.reached) {
        streak = std::max(streak, 0) + 1;
        high = next;
        best = std::move(tried);
      } else {
        streak = std::min(streak, 0) - 1;
        low = next;
        low_sqnr = tried.choice.sqnr;
      }
    }
  }

  const Model& reference_;
  const Samples& samples_;
  const Samples& judged_;
  const TargetInfo& target_;
  const SchemeInfo& narrow_;
  const SchemeInfo& wide_;
  const RecipeOptions& options_;
  const PrecisionGoal& goal_;
  const KernelSet& kernels_;
  std::vector<Choice> choices_;
  std::vector<NodeId> candidates_;
  std::size_t stuck_ = 0;
};

}  // namespace comparing

QGRAPH_API PrecisionChoice search_precision(Model& model, const Samples& samples, const TargetInfo& target,
                                            const SchemeInfo& scheme, const RecipeOptions& options,
                                            const PrecisionGoal& goal, const KernelSet& kernels,
                                            std::span<const PassInfo> passes) {
  require(std::isfinite(goal.min_sqnr), "the goal must be a finite number of dB, not ", goal.min_sqnr);
  require(samples.size() > 0 || goal.samples.size() > 0, "a goal for the SQNR needs samples to measure it on");
  require(options.calibration.signatures.empty(), "a goal for the SQNR is for the main graph, and not for signatures");
  const auto is_real = [&](TensorId id) { return comparing::is_measurement(model.main().tensor(id)); };
  require(any_of(model.main().outputs, is_real),
          "a goal for the SQNR needs an output of real numbers, and the model gives only indices or flags");
  // Optimize once for all trials. ONE's recipe rounds weights instead, which depends on each trial's schemes.
  Model reference = model;
  RecipeOptions rest = options;
  Warnings warnings;
  if (options.recipe != Recipe::one && (samples.size() > 0 || options.calibration.statistics != nullptr)) {
    warnings = prepare(reference, target, scheme, options, kernels, passes);
    rest.optimize = false;
  }
  auto [quantized, choice] = comparing::PrecisionSearch{reference, samples, target, scheme, rest, goal, kernels}.run();
  append(warnings, choice.report.warnings);
  choice.report.warnings = std::move(warnings);
  if (choice.reached) model = std::move(quantized);
  return std::move(choice);
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
