#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/detail/compare/twin_runner.hpp"
#include "qgraph/quant/detail/tasks.hpp"

namespace qgraph::detail::comparing {

// A comparison's threads, each with a runner.
class TwinTeam {
 public:
  // Pairs the layers, and finds those that are rescaled.
  explicit TwinTeam(Twins& twins) : twins_{twins}, pool_{threads_for(twins)}, runners_(std::size_t(pool_.workers())) {
    if (!twins.options.layers) return;
    twins.pairs = LayerPairing{twins.reference, twins.model, operators_with(twins.kernels)}.run();
    bool any = false;
    for (const LayerPair& pair : twins.pairs) {
      const Shape& shape = twins.model.main().tensor(pair.tensor).shape;
      const auto channels = static_cast<std::size_t>(pair.may_be_rescaled && shape.rank() > 0 ? shape[-1] : 0);
      twins.fits.push_back({std::vector<double>(channels), std::vector<double>(channels)});
      any = any || channels > 0;
    }
    if (any) fit_steps();
  }

  // How many samples may have results that wait for `collect`.
  [[nodiscard]] std::size_t slots() const { return 4 * runners_.size(); }

  // Calls `work(runner, sample)` for each sample on some thread, and then `collect(sample)` for each in order, so that
  // sums do not depend on the number of threads. A sample's slot is its number modulo slots().
  template <class Work, class Collect>
  void run(const Work& work, const Collect& collect) {
    for (std::size_t first = 0; first < twins_.samples.size(); first += slots()) {
      const std::size_t count = std::min(slots(), twins_.samples.size() - first);
      for_each_task(pool_, count, [&](std::size_t slot, std::size_t worker) { work(runner(worker), first + slot); });
      for (std::size_t slot = 0; slot < count; ++slot) collect(first + slot);
    }
  }

 private:
  static int threads_for(const Twins& twins) {
    require(twins.samples.size() > 0, twins.samples.origin(0), " holds no samples");
    // A thread packs both models' weights, and keeps the results of one. Together they get about 2 GB.
    double bytes = 1;
    for (const Graph* graph : {&twins.reference.main(), &twins.model.main()}) {
      for (const TensorId id : graph->tensors()) {
        bytes += static_cast<double>(bytes_of(graph->tensor(id).type, graph->tensor(id).shape.elements()));
      }
    }
    const std::size_t wanted = std::min(thread_count(twins.options.threads), twins.samples.size());
    return static_cast<int>(std::clamp(2e9 / bytes, 1.0, static_cast<double>(wanted)));
  }

  TwinRunner& runner(std::size_t worker) {
    if (!runners_[worker]) runners_[worker] = std::make_unique<TwinRunner>(twins_);
    return *runners_[worker];
  }

  void fit_steps() {
    const std::size_t count = std::min<std::size_t>(twins_.samples.size(), 8);
    for (std::size_t at = 0; at < count; ++at) {
      runner(0).start(at * twins_.samples.size() / count);
      for (std::size_t pair = 0; pair < twins_.fits.size(); ++pair) {
        if (runner(0).fit(pair).count > 0) twins_.fits[pair] = runner(0).fit(pair);
      }
    }
    for (std::size_t pair = 0; pair < twins_.fits.size(); ++pair) {
      LayerPair& paired = twins_.pairs[pair];
      paired.layer.rescaled = twins_.fits[pair].has_factors(twins_.model.main().tensor(paired.tensor));
      if (!paired.layer.rescaled) twins_.fits[pair] = {};
    }
  }

  Twins& twins_;
  ThreadPool pool_;
  std::vector<std::unique_ptr<TwinRunner>> runners_;
};

inline void add(TwinSums& total, const TwinSums& part) {
  total.own.resize(part.own.size());
  total.accumulated.resize(part.own.size());
  total.outputs.resize(part.outputs.size());
  for (std::size_t pair = 0; pair < part.own.size(); ++pair) {
    total.own[pair].add(part.own[pair]);
    total.accumulated[pair].add(part.accumulated[pair]);
  }
  for (std::size_t at = 0; at < part.outputs.size(); ++at) total.outputs[at].add(part.outputs[at]);
}

// The sums over all samples.
inline TwinSums run_all(const Twins& twins, TwinTeam& team) {
  TwinSums total;
  std::vector<TwinSums> parts(team.slots());
  team.run(
      [&](TwinRunner& runner, std::size_t sample) {
        runner.start(sample);
        parts[sample % parts.size()] = runner.finish();
      },
      [&](std::size_t sample) {
        add(total, parts[sample % parts.size()]);
        if (twins.options.progress) twins.options.progress(sample + 1, twins.samples.size());
      });
  return total;
}

}  // namespace qgraph::detail::comparing
