#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "qgraph/quant/accurate/job.hpp"
#include "qgraph/quant/accurate/patches.hpp"
#include "qgraph/quant/accurate/products.hpp"

namespace qgraph::detail::accurate {

// Inputs whose errors may offset each other, with the outputs that read them. Wide layers have several blocks, so
// that the work grows with the number of inputs, and not with its cube.
struct Block {
  Span inputs;   // In a patch.
  Span weights;  // In a row of weights.
  Span outputs;
  Matrix fitting;  // This and the next hold sums of products of inputs, over those columns of the patches.
  Matrix checking;
};

// A layer beside what it should compute, in steps of its input and output. The passes improve `weights` and `bias`.
struct LayerFit {
  Matrix weights;  // A row for each output.
  std::vector<float> bias;
  Matrix inputs;  // Patches, less `means`.
  std::vector<float> means;
  Matrix residuals;  // What each output lacks.
  Matrix matters;    // 0 where a clamp hides the error of an output, and otherwise 1.
  Span all;          // Columns.
  Span fitting;
  Span checking;
  std::vector<Block> blocks;

  // With `centred`, the bias will make up for errors of the mean.
  LayerFit(const Products& products, const Geometry& geometry, Patches patches, Matrix initial_weights,
           std::vector<float> initial_bias, Clamp<float> clamp, bool centred)
      : weights{std::move(initial_weights)},
        bias{std::move(initial_bias)},
        inputs{std::move(patches.inputs)},
        means(inputs.rows()),
        residuals{std::move(patches.targets)},
        matters{residuals.rows(), residuals.columns()},
        all{0, inputs.columns()},
        fitting{0, patches.fitting},
        checking{patches.fitting, all.count - patches.fitting} {
    const std::size_t depth = geometry.depth();
    const std::size_t outputs = geometry.outputs() / geometry.groups();
    // The taps of a channel are the most alike, so they stay together unless they are very many.
    const std::size_t even = divide_up(depth, divide_up(depth, block_size));
    const std::size_t size = std::min(round_up(even, geometry.taps()), 2 * block_size);
    for (std::size_t group = 0; group < geometry.groups(); ++group) {
      const Span read{group * depth, depth};
      const Span written{group * outputs, outputs};
      const Matrix sums = products.product(weights.part(written, {0, depth}), inputs.part(read, all));
      for (std::size_t at = 0; at < outputs; ++at) compare(written.first + at, sums[at], clamp);
      for (std::size_t at = read.first; centred && at < read.end(); ++at) centre(at);
      for (std::size_t first = 0; first < depth; first += size) {
        const Span part{read.first + first, std::min(size, depth - first)};
        const auto moments = [&](Span columns) {
          return products.dots(inputs.part(part, columns), inputs.part(part, columns));
        };
        blocks.push_back({part, {first, part.count}, written, moments(fitting), moments(checking)});
      }
    }
  }

  // The share of an output's values that no clamp hides.
  [[nodiscard]] float activity(std::size_t output) const {
    return sum(matters[output], all.count) / static_cast<float>(all.count);
  }

  // Changes a weight, and keeps the mean of its output.
  void set_weight(const Block& block, std::size_t output, std::size_t input, float value) {
    float& weight = weights[output][block.weights.first + input];
    bias[output] -= (value - weight) * means[block.inputs.first + input];
    weight = value;
  }

 private:
  static constexpr std::size_t block_size = 288;

  void compare(std::size_t output, const float* sums, Clamp<float> clamp) {
    vectorized([=, offset = bias[output], residual = residuals[output], matter = matters[output], count = all.count] {
      // A quarter step, since the bounds are rounded.
      const float low = clamp.low + 0.25F;
      const float high = clamp.high - 0.25F;
      for (std::size_t at = 0; at < count; ++at) {
        const float actual = sums[at] + offset;
        const float target = std::min(std::max(residual[at], clamp.low), clamp.high);
        const int hidden = (int{target < low} & int{actual < low}) | (int{target > high} & int{actual > high});
        matter[at] = static_cast<float>(1 - hidden);
        residual[at] = (target - actual) * static_cast<float>(1 - hidden);
      }
    });
  }

  void centre(std::size_t input) {
    means[input] = sum(inputs[input], all.count) / static_cast<float>(all.count);
    vectorized([values = inputs[input], mean = means[input], count = all.count] {
      for (std::size_t at = 0; at < count; ++at) values[at] -= mean;
    });
  }
};

// Moves a covariance towards one of independent inputs, the more the fewer `columns` it was measured on. An input that
// was quiet in them may not stay so, and counts with a part of the others' variance.
inline void damp(Matrix& moments, std::size_t columns, float doubt) {
  const std::size_t size = moments.rows();
  float mean = 0;
  for (std::size_t at = 0; at < size; ++at) mean += moments[at][at] / static_cast<float>(size);
  const float share = 0.003F + doubt * static_cast<float>(size) / static_cast<float>(columns);
  for (std::size_t at = 0; at < size; ++at) moments[at][at] += share * (moments[at][at] + 0.1F * mean) + 1e-3F;
}

}  // namespace qgraph::detail::accurate
