#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "qgraph/quant/accurate/cholesky.hpp"
#include "qgraph/quant/accurate/layer_fit.hpp"

namespace qgraph::detail::accurate {

// Ridge regression of what a layer's outputs lack on its quantized inputs, which undoes a part of the errors of all
// layers before it. The weights move only as far as helps on the samples that the regression did not see.
class Refit {
 public:
  Refit(LayerFit& fit, const Products& products)
      : fit_{fit},
        products_{products},
        changes_{fit.weights.rows(), fit.weights.columns()},
        effects_{fit.weights.rows(), fit.all.count} {
    // The covariance counts the pixels that a clamp hides too, which makes the changes too small.
    for (std::size_t output = 0; output < changes_.rows(); ++output)
      boosts_.push_back(1 / std::sqrt(std::max(fit.activity(output), 0.25F)));
  }

  void run() {
    for (const Block& block : fit_.blocks) regress(block);
    const std::vector<float> trusts = check();
    for (std::size_t output = 0; output < trusts.size(); ++output) {
      add_visible(fit_.residuals, output, 1 - trusts[output], effects_[output]);
    }
    for (const Block& block : fit_.blocks) {
      for (std::size_t output = block.outputs.first; output < block.outputs.end(); ++output) {
        const float factor = trusts[output] * boosts_[output];
        for (std::size_t input = 0, at = block.weights.first; input < block.inputs.count; ++input, ++at) {
          fit_.set_weight(block, output, input, fit_.weights[output][at] + factor * changes_[output][at]);
        }
      }
    }
  }

 private:
  void add_visible(Matrix& sums, std::size_t output, float factor, const float* values) const {
    vectorized([=, to = sums[output], matters = fit_.matters[output], count = fit_.all.count] {
      for (std::size_t at = 0; at < count; ++at) to[at] += factor * matters[at] * values[at];
    });
  }

  // Each block explains what those before it have left.
  void regress(const Block& block) {
    Matrix moments = block.fitting;
    damp(moments, fit_.fitting.count, 1);
    Matrix solution =
        products_.dots(fit_.inputs.part(block.inputs, fit_.fitting), fit_.residuals.part(block.outputs, fit_.fitting));
    Cholesky{std::move(moments)}.solve(solution);
    transpose(solution.view(), changes_[block.outputs.first] + block.weights.first, changes_.columns());
    const Matrix effect =
        products_.product(changes_.part(block.outputs, block.weights), fit_.inputs.part(block.inputs, fit_.all));
    for (std::size_t at = 0; at < block.outputs.count; ++at) {
      const std::size_t output = block.outputs.first + at;
      add_visible(effects_, output, boosts_[output], effect[at]);
      add_visible(fit_.residuals, output, -boosts_[output], effect[at]);
    }
  }

  // The share of each output's change that is best for the checking columns. With few, all outputs decide together.
  [[nodiscard]] std::vector<float> check() const {
    const Span columns = fit_.checking;
    std::vector<double> own;
    double all_agreed = 0;
    double all_claimed = 1e-20;
    for (std::size_t output = 0; output < changes_.rows(); ++output) {
      const float* effect = effects_[output] + columns.first;
      const double claimed = dot(effect, effect, columns.count);
      const double agreed = claimed + dot(effect, fit_.residuals[output] + columns.first, columns.count);
      own.push_back(std::clamp(agreed / (claimed + 1e-20), 0.0, 2.0));
      all_agreed += agreed;
      all_claimed += claimed;
    }
    const double say = 0.7 * static_cast<double>(columns.count) / static_cast<double>(columns.count + 200);
    std::vector<float> trusts;
    trusts.reserve(own.size());
    for (const double share : own) {
      const double blend = say * share + (1 - say) * all_agreed / all_claimed;
      trusts.push_back(blend > 0 ? static_cast<float>(std::min(blend, 1.0)) : 0);
    }
    return trusts;
  }

  LayerFit& fit_;
  const Products& products_;
  Matrix changes_;  // Of the weights.
  Matrix effects_;  // Of those on the outputs.
  std::vector<float> boosts_;
};

}  // namespace qgraph::detail::accurate
