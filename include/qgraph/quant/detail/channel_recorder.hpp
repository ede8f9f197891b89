#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "qgraph/kernels/simd/vectorized.hpp"
#include "qgraph/quant/detail/measured_tensors.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/ranges.hpp"

namespace qgraph::detail {

// A sum in fixed point, which unlike one of floats does not depend on the order of its terms.
class OrderlessSum {
 public:
  void add(double term) {
    term = std::clamp(term, -0x1p62, 0x1p62);
    for (std::size_t at = 0; at < units.size(); ++at) {
      const auto digit = static_cast<std::int64_t>(term / units[at]);
      digits_[at] += digit;
      term -= static_cast<double>(digit) * units[at];
    }
  }

  void add(const OrderlessSum& other) {
    for (std::size_t at = 0; at < units.size(); ++at) digits_[at] += other.digits_[at];
  }

  [[nodiscard]] double value() const {
    double sum = 0;
    for (std::size_t at = 0; at < units.size(); ++at) sum += static_cast<double>(digits_[at]) * units[at];
    return sum;
  }

 private:
  static constexpr std::array units{0x1p31, 1.0, 0x1p-31, 0x1p-62};
  std::array<std::int64_t, units.size()> digits_{};
};

// Measures each channel of the tensors around layers, over the samples that are finite. Tensors go by their number
// in MeasuredTensors.
class ChannelRecorder {
 public:
  // Measures nothing.
  ChannelRecorder() = default;

  ChannelRecorder(const Model& model, const MeasuredTensors& numbers, const OperatorSet& operators)
      : tensors_(numbers.count()) {
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
      const Graph& graph = model.graphs[index];
      for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        const OperatorInfo* info = operators.find(node.operation);
        const TensorId input = info != nullptr ? input_of(node, *info, Role::Kind::activation) : TensorId{};
        if (!input || node.outputs.size() != 1) continue;
        // The operands of layers, and what follows from them with the same number of channels.
        const std::size_t number = numbers.of(index, input);
        const bool is_computed = number != MeasuredTensors::none;
        const std::size_t width = width_of(graph.tensor(node.outputs[0]).shape);
        if (is_computed && is_layer(*info)) tensors_[number].width = width_of(graph.tensor(input).shape);
        if (is_layer(*info) || (is_computed && tensors_[number].width == width))
          tensors_[numbers.of(index, node.outputs[0])].width = width;
      }
    }
  }

  void observe(std::size_t index, const Shape& shape, std::span<const float> values) {
    if (index >= tensors_.size() || tensors_[index].width == 0) return;
    Entry& tensor = tensors_[index];
    const std::size_t width = tensor.width;
    tensor.is_irregular |= width_of(shape) != width;
    if (tensor.is_irregular || values.empty()) return;
    if (tensor.sample_rows == 0) {
      tensor.low.assign(width, Interval{}.min);
      tensor.high.assign(width, Interval{}.max);
      tensor.sum.assign(width, 0);
    }
    static const Kernels kernels = best_kernels();
    simd::vectorized(kernels,
                     [&] { add_rows(values, width, tensor.low.data(), tensor.high.data(), tensor.sum.data()); });
    tensor.sample_rows += static_cast<std::int64_t>(values.size() / width);
  }

  void end_sample(bool finite) {
    for (Entry& tensor : tensors_) {
      if (finite && tensor.sample_rows > 0) {
        tensor.totals.resize(tensor.width);
        for (std::size_t channel = 0; channel < tensor.width; ++channel) {
          tensor.totals[channel].range.include(Interval{tensor.low[channel], tensor.high[channel]});
          tensor.totals[channel].sum.add(tensor.sum[channel]);
        }
        tensor.rows += tensor.sample_rows;
      }
      tensor.sample_rows = 0;
    }
  }

  // `other` must be of the same model.
  void merge(const ChannelRecorder& other) {
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      Entry& tensor = tensors_[index];
      const Entry& part = other.tensors_[index];
      tensor.is_irregular |= part.is_irregular;
      tensor.rows += part.rows;
      if (!part.totals.empty()) tensor.totals.resize(tensor.width);
      for (std::size_t channel = 0; channel < part.totals.size(); ++channel) {
        tensor.totals[channel].range.include(part.totals[channel].range);
        tensor.totals[channel].sum.add(part.totals[channel].sum);
      }
    }
  }

  [[nodiscard]] Channels channels(std::size_t index) const {
    if (index >= tensors_.size() || tensors_[index].is_irregular) return {};
    Channels result{.rows = tensors_[index].rows};
    for (const auto& [range, sum] : tensors_[index].totals) {
      const auto mean = static_cast<float>(sum.value() / static_cast<double>(result.rows));
      result.each.push_back({range, std::clamp(mean, range.min, range.max)});
    }
    return result;
  }

 private:
  struct Total {
    Interval range;
    OrderlessSum sum;
  };

  struct Entry {
    std::size_t width = 0;      // 0 for a tensor that is not measured.
    bool is_irregular = false;  // Whether a run gave it another width than it declares.
    std::int64_t rows = 0;
    std::vector<Total> totals;
    std::int64_t sample_rows = 0;  // This and the rest are of the present sample.
    std::vector<float> low;
    std::vector<float> high;
    std::vector<double> sum;
  };

  static void add_rows(std::span<const float> values, std::size_t width, float* low, float* high, double* sum) {
    for (; !values.empty(); values = values.subspan(width)) {
      for (std::size_t channel = 0; channel < width; ++channel) {
        const float value = values[channel];
        const float least = low[channel];
        const float greatest = high[channel];
        low[channel] = value < least ? value : least;
        high[channel] = value > greatest ? value : greatest;
        sum[channel] += value;
      }
    }
  }

  static std::size_t width_of(const Shape& shape) {
    return shape.rank() > 0 ? static_cast<std::size_t>(std::max(shape[-1], 0)) : 0;
  }

  std::vector<Entry> tensors_;
};

}  // namespace qgraph::detail
