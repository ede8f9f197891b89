#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/accurate/crew.hpp"
#include "qgraph/quant/accurate/saturation.hpp"

namespace qgraph::detail::accurate {

struct Verdict {
  std::size_t samples = 0;  // Those that gave finite results in float.
  bool is_better = false;
  bool is_open = false;  // Whether enough samples showed no real difference, or the measures disagree.
  double old_sqnr = std::numeric_limits<double>::infinity();  // This and the next are of the worst output, in dB.
  double new_sqnr = old_sqnr;
};

// Compares two quantized models with the float one. Of probabilities it compares the logits: most samples leave those
// saturated, so that chance would decide on the few that do not.
class Judge {
 public:
  Judge(const Job& job, const Model& old_model, const Model& new_model)
      : job_{job}, models_{old_model, new_model, job.source}, outputs_{job.source.main().outputs.size()} {
    for (std::size_t output = 0; output < outputs_; ++output) {
      std::array<const Node*, 3> curves{};
      for (std::size_t at = 0; at < models_.size(); ++at) curves[at] = curve_before(models_[at].main(), output);
      const bool has_logits = std::find(curves.begin(), curves.end(), nullptr) == curves.end();
      judged_.push_back(has_logits ? bounds_.size() + outputs_ : output);
      if (!has_logits) continue;
      bounds_.push_back(curves[exact]->operation.is<Logistic>() ? 6 : infinity);
      for (std::size_t at = 0; at < models_.size(); ++at)
        models_[at].main().outputs.push_back(curves[at]->inputs.at(0));
    }
  }

  [[nodiscard]] Verdict decide(std::span<const std::size_t> samples) const {
    Table table = measure(samples);
    std::erase_if(table, [](const std::vector<Energies>& row) {
      return any_of(row, [](const Energies& output) { return !std::isfinite(output.signal); });
    });
    Verdict verdict{table.size()};
    for (std::size_t output = 0; output < outputs_; ++output) {
      const Energies total = total_of(table, output);
      if (total.signal == 0) continue;
      verdict.old_sqnr = std::min(verdict.old_sqnr, 10 * std::log10(total.signal / total.noise[0]));
      verdict.new_sqnr = std::min(verdict.new_sqnr, 10 * std::log10(total.signal / total.noise[1]));
    }
    std::vector<double> leads(table.size());
    double log_ratio = 0;
    for (const std::size_t output : judged_) {
      const Energies total = total_of(table, output);
      const double least = 1e-10 * total.signal + 1e-30;
      log_ratio += std::log((total.noise[1] + least) / (total.noise[0] + least)) / static_cast<double>(outputs_);
      for (std::size_t at = 0; at < table.size(); ++at) {
        leads[at] +=
            (table[at][output].noise[0] - table[at][output].noise[1]) / (total.noise[0] + total.noise[1] + least);
      }
    }
    // Gains in logits, or in other outputs, do not make up for a clear loss in the worst output.
    const bool spoils_worst = verdict.new_sqnr < verdict.old_sqnr - 1;
    verdict.is_better = log_ratio < 0 && !spoils_worst;
    verdict.is_open = is_chance(leads) || (log_ratio < 0 && spoils_worst);
    return verdict;
  }

 private:
  static constexpr std::size_t exact = 2;  // Among the models.

  // Sums of squares of one output. For whole numbers, such as classes, they count values and wrong values.
  struct Energies {
    double signal = 0;
    std::array<double, 2> noise{};  // Of the old and the new model.
  };

  using Table = std::vector<std::vector<Energies>>;  // By sample and output.

  // The Softmax or Logistic whose results an output holds, if any.
  static const Node* curve_before(const Graph& graph, std::size_t output) {
    for (TensorId id = graph.outputs.at(output); id && graph.producer(id);) {
      const Node& node = graph.node(graph.producer(id));
      if (is_any<Softmax, Logistic>(node)) return &node;
      if (!is_any<Reshape, Squeeze, Dequantize, QuantizeOp>(node)) break;
      id = node.inputs.at(0);
    }
    return nullptr;
  }

  // Student's test of whether the mean of `leads` could be 0.
  static bool is_chance(const std::vector<double>& leads) {
    const auto count = static_cast<double>(leads.size());
    double sum = 0;
    double squares = 0;
    for (const double lead : leads) {
      sum += lead;
      squares += lead * lead;
    }
    return count >= 8 && std::abs(sum) < 2.5 * std::sqrt((count * squares - sum * sum) / (count - 1));
  }

  static Energies total_of(const Table& table, std::size_t output) {
    Energies total;
    for (const std::vector<Energies>& row : table) {
      total.signal += row[output].signal;
      for (const std::size_t model : {0U, 1U}) total.noise[model] += row[output].noise[model];
    }
    return total;
  }

  static std::pair<double, double> count_differences(const Array& expected, const Array& actual) {
    const std::size_t size = std::max<std::size_t>(bytes_of(expected.type), 1);
    double wrong = 0;
    for (std::size_t at = 0; at + size <= expected.bytes.size(); at += size) {
      const std::byte* wanted = expected.bytes.data() + at;
      if (actual.bytes.size() < at + size || !std::equal(wanted, wanted + size, actual.bytes.data() + at)) ++wrong;
    }
    return {static_cast<double>(expected.shape.elements()), wrong};
  }

  [[nodiscard]] std::pair<double, double> signal_and_noise(const Array& expected, const Array& actual,
                                                           std::size_t model, std::size_t output) const {
    if (expected.type != ElementType::float32) return count_differences(expected, actual);
    const Graph& graph = models_[model].main();
    const Array real = real_values({.type = actual.type,
                                    .shape = actual.shape,
                                    .quantization = graph.tensor(graph.outputs[output]).quantization,
                                    .data = actual.bytes});
    const float bound = output < outputs_ ? infinity : bounds_[output - outputs_];
    // Masks would drown all other values, and among logits the quantizer raises them.
    const float highest_mask = output < outputs_ ? -1e8F : mask_level;
    const View<const float> wanted = expected.view<float>();
    const View<const float> given = real.view<float>();
    double signal = 0;
    double noise = 0;
    for (std::int64_t at = 0, count = wanted.size(), known = given.size(); at < count; ++at) {
      const double value = std::clamp(wanted[at], -bound, bound);
      if (value <= highest_mask) continue;
      const double error = value - (at < known ? std::clamp(given[at], -bound, bound) : 0);
      signal += value * value;
      noise += error * error;
    }
    return {signal, noise};
  }

  [[nodiscard]] Table measure(std::span<const std::size_t> samples) const {
    std::array crews{Crew{job_, models_[0]}, Crew{job_, models_[1]}, Crew{job_, models_[exact]}};
    Table table(samples.size(), std::vector<Energies>(outputs_ + bounds_.size()));
    for_each_task(job_.pool, samples.size(), [&](std::size_t at, std::size_t worker) {
      const std::vector<Array> sample = job_.samples[samples[at]];
      const auto run = [&](std::size_t model) {
        return crews[model].run(worker, inputs_for(models_[model], job_.source, sample));
      };
      const std::vector<Array> expected = run(exact);
      for (const std::size_t model : {0U, 1U}) {
        for (std::size_t output = 0; const Array& actual : run(model)) {
          Energies& energies = table[at][output];
          std::tie(energies.signal, energies.noise[model]) = signal_and_noise(expected[output], actual, model, output);
          ++output;
        }
      }
    });
    return table;
  }

  const Job& job_;
  std::array<Model, 3> models_;  // With logits as further outputs.
  std::size_t outputs_;          // Without those.
  std::vector<std::size_t> judged_;
  std::vector<float> bounds_;  // For each of the logits: the size past which they are all the same.
};

}  // namespace qgraph::detail::accurate
