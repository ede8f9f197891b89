#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "qgraph/quant/comparison.hpp"

// What the terminal, the JSON and the page of `compare` share.
namespace qgraph::cli {

// As in "31.4", or "exact".
std::string decibels(double sqnr);

// As in "12.5%"; empty for nothing.
std::string percent(std::optional<double> share);

// With three digits.
std::string significant(double value);

// As in "node 3", or "input 'x'".
std::string label_of(const LayerComparison& layer);

const char* name_of(ErrorCause cause);
const char* name_of(MatchedBy evidence);

// What to try against the error of a layer; empty if it has none.
const char* advice_for(const LayerComparison& layer);

// At most `count` layers that have an error of their own, the worst first.
std::vector<const LayerComparison*> worst_layers(const Comparison& comparison, std::size_t count);

// One piece of advice, and the layers that it is for.
struct Advice {
  std::string action;
  std::vector<const LayerComparison*> layers;
};

// For these layers, in their order.
std::vector<Advice> advise(const std::vector<const LayerComparison*>& layers);

// A whole HTML page that needs no other file.
std::string comparison_page(const Comparison& comparison, const std::string& reference, const std::string& model);

}  // namespace qgraph::cli
