#include "compare_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "console.hpp"

namespace qgraph::cli {

std::string decibels(double sqnr) {
  if (std::isinf(sqnr)) return sqnr > 0 ? "exact" : "lost";
  return fixed(sqnr, 1);
}

std::string percent(std::optional<double> share) {
  if (!share) return {};
  if (*share > 0 && *share < 0.0005) return "<0.1%";
  return fixed(100 * *share, *share == 0 ? 0 : 1) + "%";
}

std::string significant(double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.3g", value);
  return digits.data();
}

std::string label_of(const LayerComparison& layer) {
  return layer.node ? text("node ", layer.node.index()) : "input " + quote(layer.name);
}

const char* name_of(ErrorCause cause) {
  constexpr std::array names{"none",     "clipping", "clipped input", "unused range",
                             "rounding", "weights",  "correction",    "arithmetic"};
  return names.at(static_cast<std::size_t>(cause));
}

const char* name_of(MatchedBy evidence) {
  constexpr std::array names{"position", "name", "origin", "structure"};
  return names.at(static_cast<std::size_t>(evidence));
}

const char* advice_for(const LayerComparison& layer) {
  if (layer.cause == ErrorCause::correction) return "";
  const bool is_wide = layer.type == ElementType::int16;
  if (layer.type == ElementType::float32 && layer.cause != ErrorCause::none) {
    return layer.cause == ErrorCause::weights
               ? "The weights lose the most. Keep them in float."
               : "The float results differ. Check that both files hold the same network.";
  }
  switch (layer.cause) {
    case ErrorCause::none:
      return "";
    case ErrorCause::clipping:
      return "Values fall outside the range. Calibrate on more samples like these, or set a wider range with --config.";
    case ErrorCause::clipped_input:
      return "The input is clipped where it still matters. Set a wider range for it with --config.";
    case ErrorCause::unused_range:
      return "Most of the range is unused. Look for outliers in the calibration data, or for a scale that is fixed or "
             "shared with larger values, as in a pool or Concatenation. 16 bits help with both (--min-sqnr).";
    case ErrorCause::weights:
      return layer.per_layer_weights
                 ? "One scale is too coarse for the weights. Try --granularity channel, if the "
                   "target runs it, and --recipe accurate."
                 : "The weights lose the most. Try --recipe accurate with more samples, or keep the "
                   "layer in float with --config.";
    default:
      return is_wide ? "16 bits lose this much. Keep the layer in float with --config."
                     : "8 bits are too few. Let quantize --min-sqnr give 16 to the layers where it pays.";
  }
}

std::vector<const LayerComparison*> worst_layers(const Comparison& comparison, std::size_t count) {
  std::vector<const LayerComparison*> layers;
  for (const LayerComparison& layer : comparison.layers) {
    if (layer.cause != ErrorCause::none && layer.cause != ErrorCause::correction) layers.push_back(&layer);
  }
  std::stable_sort(layers.begin(), layers.end(),
                   [](auto* left, auto* right) { return left->own_sqnr < right->own_sqnr; });
  layers.resize(std::min(layers.size(), count));
  return layers;
}

std::vector<Advice> advise(const std::vector<const LayerComparison*>& layers) {
  std::vector<Advice> all;
  for (const LayerComparison* layer : layers) {
    const std::string action = advice_for(*layer);
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const Advice& given) { return given.action == action; });
    (found != all.end() ? *found : all.emplace_back(Advice{action, {}})).layers.push_back(layer);
  }
  return all;
}

}  // namespace qgraph::cli
