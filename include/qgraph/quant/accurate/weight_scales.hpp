#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "qgraph/quant/accurate/clipping.hpp"
#include "qgraph/quant/accurate/rounding.hpp"
#include "qgraph/quant/parameters.hpp"

namespace qgraph::detail::accurate {

// Chooses the grids that leave the least error in a layer's outputs. Weights on quiet inputs may be clipped.
class GridChooser {
 public:
  // `least_steps` has one for each output.
  GridChooser(const LayerFit& fit, std::span<const Rounder> rounders, const SchemeInfo& scheme,
              std::vector<double> least_steps, bool searches)
      : fit_{fit},
        searches_{searches},
        rounders_{rounders},
        scheme_{scheme},
        least_steps_{std::move(least_steps)},
        stored_{stored_range(scheme.weight, scheme.symmetric_weights)} {
    for (std::size_t at = 0; at < fit.blocks.size(); ++at) {
      const Block& block = fit.blocks[at];
      if (block.weights.first == 0) groups_.push_back({block.outputs, {at, 0}});
      Group& group = groups_.back();
      ++group.blocks.count;
      group.noise += rounders[at].noise();
      for (std::size_t input = 0; input < block.inputs.count; ++input) {
        group.energies.push_back(block.fitting[input][input] + block.checking[input][input]);
      }
    }
    for (Group& group : groups_) {
      const float mean = sum(group.energies.data(), group.energies.size()) / static_cast<float>(group.energies.size());
      for (float& energy : group.energies) energy = caution * (energy + 1e-4F * mean + 1e-3F);
    }
  }

  // One for each output.
  [[nodiscard]] std::vector<Grid> per_channel() const {
    std::vector<Grid> grids;
    for (const Group& group : groups_) {
      for (std::size_t output = group.outputs.first; output < group.outputs.end(); ++output) {
        Clipping clipping;
        describe(clipping, group, output, 1);
        grids.push_back(best_grid(clipping, group.noise, least_steps_[output]));
      }
      if (searches_ && group.blocks.count == 1)
        try_neighbours(rounders_[group.blocks.first], std::span{grids}.last(group.outputs.count));
    }
    return grids;
  }

  [[nodiscard]] std::vector<Grid> per_layer() const {
    Clipping clipping;
    double noise = 0;
    for (const Group& group : groups_) {
      for (std::size_t output = group.outputs.first; output < group.outputs.end(); ++output) {
        const float weight = fit_.activity(output) + 1e-3F;
        describe(clipping, group, output, weight);
        noise += weight * group.noise;
      }
    }
    const Grid grid = best_grid(clipping, noise, *std::max_element(least_steps_.begin(), least_steps_.end()));
    std::vector<Grid> grids(least_steps_.size(), grid);
    return grids;
  }

 private:
  // The greatest weights carry the strongest features, so clipping them costs more than its squared error says.
  static constexpr float caution = 4;

  struct Group {
    Span outputs;
    Span blocks;
    double noise = 0;
    std::vector<float> energies{};  // Of its inputs.
  };

  void describe(Clipping& clipping, const Group& group, std::size_t output, float weight) const {
    for (std::size_t at = 0; at < group.energies.size(); ++at)
      clipping.add(fit_.weights[output][at], weight * group.energies[at]);
  }

  [[nodiscard]] Grid best_grid(const Clipping& clipping, double noise, double least_step) const {
    const Interval range = clipping.best_range(searches_ ? noise : 0, static_cast<double>(stored_.high - stored_.low),
                                               scheme_.symmetric_weights);
    const Affine affine = choose_affine(range, scheme_.weight, scheme_.symmetric_weights, least_step);
    return {affine.scale, static_cast<float>(stored_.low - affine.zero_point),
            static_cast<float>(stored_.high - affine.zero_point)};
  }

  // The error of a few weights is a matter of luck, and each slightly larger step is another draw.
  void try_neighbours(const Rounder& rounder, std::span<Grid> grids) const {
    const std::size_t depth = fit_.weights.columns();
    const std::size_t tries = depth <= 32 ? 64 : depth <= 128 ? 16 : 1;
    if (tries == 1) return;
    std::vector<Grid> candidates;
    for (const Grid grid : grids) {
      for (std::size_t at = 0; at < tries; ++at) {
        candidates.push_back({grid.step * (1 + 0.0025F * static_cast<float>(at)), grid.low, grid.high});
      }
    }
    const std::vector<float> errors = rounder.errors(fit_, candidates);
    for (std::size_t at = 0; at < grids.size(); ++at) {
      const float* first = &errors[at * tries];
      grids[at] = candidates[static_cast<std::size_t>(std::min_element(first, first + tries) - errors.data())];
    }
  }

  const LayerFit& fit_;
  bool searches_;  // Otherwise a grid spans its weights.
  std::span<const Rounder> rounders_;
  const SchemeInfo& scheme_;
  std::vector<double> least_steps_;
  Clamp<std::int64_t> stored_;
  std::vector<Group> groups_;
};

}  // namespace qgraph::detail::accurate
