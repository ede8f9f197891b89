#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/quant/comparison.hpp"
#include "qgraph/quant/violation.hpp"
#include "qgraph/runtime/summary.hpp"
#include "qgraph/runtime/timing.hpp"

// What the subcommands found, and its JSON form.
namespace qgraph::cli {

struct InfoReport {
  std::string format;
  std::size_t file_bytes = 0;
  Summary model;
};

struct BenchReport {
  std::string kernels;
  int threads = 1;
  double prepare_seconds = 0;
  std::size_t arena_bytes = 0;
  RunTimes times;
  std::vector<LayerTime> layers;
  double read_seconds = 0;

  // Of what as many cores as there are threads can do; nothing for a node without multiply-adds at run time.
  [[nodiscard]] std::optional<double> share_of_peak(const LayerTime& layer) const {
    if (layer.peak == 0 || layer.seconds == 0 || layer.kernel == "constant") return {};
    return static_cast<double>(layer.multiply_adds) / layer.seconds / (layer.peak * threads);
  }
};

void print_json(const InfoReport& report);
void print_json(const Comparison& comparison);
void print_json(const VerifyReport& report, std::string_view target, bool passed);
void print_json(const BenchReport& report);

}  // namespace qgraph::cli
