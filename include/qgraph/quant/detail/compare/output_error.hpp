#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "qgraph/core/array.hpp"
#include "qgraph/quant/detail/compare/tensor_error.hpp"

// The error of a model's output, and how often it names the right class.
namespace qgraph::detail::comparing {

// False for indices and flags.
inline bool is_measurement(const Tensor& tensor) {
  return is_floating(tensor.type) ||
         (!tensor.quantization.empty() && (types::quantized | types::s32).contains(tensor.type));
}

// One run's output, as real numbers.
struct OutputValues {
  std::vector<float> values;
  std::size_t classes = 1;  // The length of the last axis; 1 for indices and flags.
  bool is_real = true;

  OutputValues() = default;

  explicit OutputValues(const Value& output) : is_real{is_measurement(*output.tensor)} {
    if (!detail::is_real(output.type)) return;
    values.resize(static_cast<std::size_t>(output.shape.elements()));
    if (is_real && output.shape.rank() > 0) classes = static_cast<std::size_t>(std::max(output.shape[-1], 1));
    const Quantization& parameters = output.quantization();
    if (!is_real || !parameters.per_channel()) {
      read_numbers(output.type, output.data, 0, affine_of(*output.tensor), values);
      return;
    }
    const auto run = static_cast<std::size_t>(output.shape.elements(output.shape.resolve(parameters.axis) + 1));
    for (std::size_t first = 0; first < values.size(); first += run) {
      const Affine affine = parameters.channel(first / run % parameters.scales.size());
      read_numbers(output.type, output.data, first, affine, {&values[first], run});
    }
  }

  [[nodiscard]] std::size_t rows() const { return values.size() / classes; }

  // The first of the greatest. A single real number is the probability of class 1.
  [[nodiscard]] float top_class(std::size_t row) const {
    if (classes == 1) return is_real ? static_cast<float>(values[row] > 0.5F) : values[row];
    const float* first = &values[row * classes];
    return static_cast<float>(std::max_element(first, first + classes) - first);
  }

  [[nodiscard]] bool takes_labels(std::size_t count) const {
    return count > 0 && (count == rows() || count == values.size());
  }
};

// Sums over an output, through any number of samples.
struct OutputSums {
  double signal = 0;
  double noise = 0;
  double max_error = 0;
  double left_out = 0;  // Elements that are masks or not finite in the reference.
  double misfits = 0;   // Samples for which the models give different sizes.
  double rows = 0;
  double agreeing = 0;
  double labelled = 0;
  double reference_right = 0;
  double right = 0;

  void add(const OutputSums& other) {
    for (const auto sum :
         {&OutputSums::signal, &OutputSums::noise, &OutputSums::left_out, &OutputSums::misfits, &OutputSums::rows,
          &OutputSums::agreeing, &OutputSums::labelled, &OutputSums::reference_right, &OutputSums::right}) {
      this->*sum += other.*sum;
    }
    max_error = std::max(max_error, other.max_error);
  }
};

inline OutputSums output_error(const OutputValues& exact, const OutputValues& given) {
  OutputSums sums;
  if (exact.values.size() != given.values.size()) return {.misfits = 1};
  for (std::size_t at = 0; at < exact.values.size(); ++at) {
    const double value = exact.values[at];
    if (!std::isfinite(value)) {
      ++sums.left_out;
      continue;
    }
    const double error = std::abs(value - given.values[at]);
    sums.signal += value * value;
    sums.noise += error * error;
    sums.max_error = std::isnan(error) ? std::numeric_limits<double>::infinity() : std::max(sums.max_error, error);
  }
  if (exact.classes != given.classes || (exact.is_real && exact.classes == 1)) return sums;
  sums.rows = static_cast<double>(exact.rows());
  for (std::size_t row = 0; row < exact.rows(); ++row) sums.agreeing += exact.top_class(row) == given.top_class(row);
  return sums;
}

// `labels` are one sample's: a class for each row of the output, or a one-hot row.
inline void count_right(const OutputValues& exact, const OutputValues& given, OutputValues labels, OutputSums& sums) {
  if (sums.misfits > 0 || exact.classes != given.classes) return;
  labels.classes = labels.values.size() / exact.rows();
  labels.is_real = false;
  const auto classes = static_cast<float>(std::max<std::size_t>(exact.classes, 2));
  for (std::size_t row = 0; row < exact.rows(); ++row) {
    const float label = labels.top_class(row);
    if (label < 0) continue;
    require(label == std::floor(label), "its label, ", label, ", is no whole number");
    require(!exact.is_real || label < classes, "its label is ", label, ", and the classes go from 0 to ", classes - 1);
    ++sums.labelled;
    sums.reference_right += exact.top_class(row) == label;
    sums.right += given.top_class(row) == label;
  }
}

}  // namespace qgraph::detail::comparing
