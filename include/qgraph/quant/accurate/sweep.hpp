#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/quant/accurate/layer_tuner.hpp"
#include "qgraph/quant/accurate/stepper.hpp"
#include "qgraph/quant/accurate/survey.hpp"

namespace qgraph::detail::accurate {

// Tunes the layers of a quantized model against the float model that it was made from.
class Sweep {
 public:
  Sweep(const Job& job, const Model& source, Model& quantized, const std::vector<Formats>& formats,
        const Survey& survey, const Methods& methods)
      : job_{job},
        source_{source},
        quantized_{quantized},
        formats_{formats},
        survey_{survey},
        methods_{methods},
        samples_{survey.finite_samples} {}

  void run() {
    const bool steps = Stepper::can_step(source_.main(), job_.operators);
    if (steps) tune_in_order();
    tune_separately(steps ? 1 : 0);
  }

 private:
  static constexpr std::size_t no_slot = ~std::size_t{0};
  static constexpr std::size_t least_samples = 8;
  static constexpr std::size_t most_bytes = std::size_t{64} << 20U;  // Of tensors that are kept for the samples.

  // What one layer read and wrote.
  struct Runs {
    std::size_t graph;
    NodeId layer;
    std::vector<Array> inputs{};
    std::vector<Array> outputs{};
    std::size_t bytes = 0;
    Array pending{};  // An input whose output is yet to come.
  };

  [[nodiscard]] std::vector<NodeId> layers_of(std::size_t graph) const {
    std::vector<NodeId> layers = source_.graphs[graph].nodes();
    std::erase_if(layers, [&](NodeId id) {
      return !LayerTuner::can_tune(job_, source_.graphs[graph], quantized_.graphs[graph], id,
                                   formats_[graph][id.index()]);
    });
    return layers;
  }

  [[nodiscard]] TensorId input_of_layer(const Graph& graph, NodeId id) const {
    return input_of(graph.node(id), *job_.operators.find(graph.node(id).operation), Role::Kind::activation);
  }

  void tune(std::size_t graph, NodeId id, std::span<const Array> inputs, std::span<const Array> outputs) {
    if (inputs.empty() || inputs.size() != outputs.size()) return;
    LayerTuner{job_, source_.graphs[graph], quantized_.graphs[graph], id, formats_[graph][id.index()]}.tune(
        inputs, outputs, methods_);
  }

  // Each layer sees what the tuned layers before it compute. Where tensors are large, few samples give enough pixels;
  // the others join as the tensors shrink.
  void tune_in_order() {
    Stepper exact{job_, source_, samples_};
    Stepper rounded{job_, quantized_, samples_};
    std::vector<std::size_t> elements;
    for (const TensorSurvey& tensor : survey_.graphs[0]) elements.push_back(tensor.largest);
    const std::vector<std::size_t> peaks = exact.peaks(elements);
    std::size_t count = 0;
    for (const NodeId id : layers_of(0)) {
      const std::size_t position = exact.position_before(id);
      const std::size_t room = most_bytes / ((sizeof(float) + 1) * peaks[position] + 1);
      const std::size_t fitting = std::min(std::max(room, least_samples), samples_.size());
      // Newcomers need interpreters for all nodes so far, which is worth it only for many.
      if (fitting >= 2 * count || fitting == samples_.size()) count = fitting;
      exact.advance(position + 1, count);
      rounded.advance(rounded.position_before(id), count);
      tune(0, id, rounded.values(input_of_layer(quantized_.main(), id)),
           exact.values(source_.main().node(id).outputs[0]));
    }
  }

  // Layers in loops, branches and graphs with state see the float model's inputs, all from one run of each sample.
  void tune_separately(std::size_t first_graph) {
    for (std::size_t graph = 0; graph < source_.graphs.size(); ++graph) {
      slots_.emplace_back(source_.graphs[graph].node_id_limit(), no_slot);
      if (graph < first_graph) continue;
      for (const NodeId id : layers_of(graph)) {
        slots_[graph][id.index()] = runs_.size();
        runs_.push_back({graph, id});
      }
    }
    if (runs_.empty()) return;
    Crew crew{job_, source_, [this](std::size_t /*worker*/, std::size_t graph, TensorId id, const Value& value) {
                record(graph, id, value);
              }};
    for (const std::size_t sample : samples_) crew.run(0, inputs_for(source_, source_, job_.samples[sample]));
    for (const Runs& runs : runs_) tune(runs.graph, runs.layer, runs.inputs, runs.outputs);
  }

  void record(std::size_t index, TensorId id, const Value& value) {
    const Graph& graph = source_.graphs[index];
    const auto with_room = [&](NodeId node) {
      const std::size_t slot = node ? slots_[index][node.index()] : no_slot;
      return slot != no_slot && runs_[slot].bytes < most_bytes / runs_.size() ? &runs_[slot] : nullptr;
    };
    const auto copy = [&] { return Array{value.type, value.shape, Bytes::copy(std::span{value.data, value.bytes})}; };
    if (Runs* runs = with_room(graph.producer(id)); runs != nullptr && !runs->pending.bytes.empty()) {
      runs->bytes += runs->pending.bytes.size() + value.bytes + 2 * sizeof(Array);
      runs->inputs.push_back(std::exchange(runs->pending, {}));
      runs->outputs.push_back(copy());
    }
    for (const Use use : graph.consumers(id)) {
      if (Runs* runs = with_room(use.node); runs != nullptr && input_of_layer(graph, use.node) == id)
        runs->pending = copy();
    }
  }

  const Job& job_;
  const Model& source_;
  Model& quantized_;
  const std::vector<Formats>& formats_;
  const Survey& survey_;
  const Methods& methods_;
  std::span<const std::size_t> samples_;
  std::vector<Runs> runs_;
  std::vector<std::vector<std::size_t>> slots_;  // By graph and node: its place in `runs_`.
};

}  // namespace qgraph::detail::accurate
