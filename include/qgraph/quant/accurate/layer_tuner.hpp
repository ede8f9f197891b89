#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/passes/unique_names.hpp"
#include "qgraph/quant/accurate/bias_correction.hpp"
#include "qgraph/quant/accurate/refit.hpp"
#include "qgraph/quant/accurate/saturation.hpp"
#include "qgraph/quant/accurate/weight_scales.hpp"
#include "qgraph/quant/detail/weight_statistics.hpp"

namespace qgraph::detail::accurate {

// Gives one layer of a quantized graph better weights, scales and biases.
class LayerTuner {
 public:
  // Weights that several layers share stay as they are, and so stay shared. Those of 16 bits have nothing to gain.
  static bool can_tune(const Job& job, const Graph& source, const Graph& quantized, NodeId id,
                       const NodeFormat& format) {
    if (format.scheme == nullptr || format.has_given_weights || !quantized.contains(id)) return false;
    if (bits_of(format.scheme->weight) > 8) return false;
    const Node& node = source.node(id);
    if (!Geometry::knows(node.operation) || activation_of(node) > Activation::relu6) return false;
    const OperatorInfo& info = *job.operators.find(node.operation);
    const TensorId weights = input_of(quantized.node(id), info, Role::Kind::weight);
    return quantized.consumers(weights).size() == 1 && quantized.tensor(weights).shape.elements() > 0 &&
           input_of(quantized.node(id), info, Role::Kind::bias) &&
           constant_behind(source, input_of(node, info, Role::Kind::activation)) == nullptr;
  }

  LayerTuner(const Job& job, const Graph& source, Graph& quantized, NodeId id, const NodeFormat& format)
      : job_{job},
        source_{source},
        graph_{quantized},
        id_{id},
        format_{format},
        scheme_{*format.scheme},
        info_{*job.operators.find(source.node(id).operation)},
        input_{graph_.tensor(operand(graph_, Kind::activation)).quantization.channel(0)},
        output_{graph_.tensor(graph_.node(id).outputs[0]).quantization.channel(0)},
        unit_{static_cast<double>(input_.scale) / output_.scale} {}

  // `inputs` are what the layer reads in some samples, and `outputs` what the float model writes for them.
  void tune(std::span<const Array> inputs, std::span<const Array> outputs, const Methods& methods) {
    const Array weights = values_behind(source_, operand(source_, Kind::weight));
    const Geometry geometry{source_.node(id_).operation, weights.shape, inputs.front().shape};
    // Where shapes depend on values, the two models may disagree on them.
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      if (!geometry.fits(inputs[at].shape, outputs[at].shape)) return;
    }
    Patches patches{geometry, inputs, outputs, input_, output_, wanted_pixels(geometry)};
    if (patches.fitting == 0) return;
    const Products products{job_.kernels};
    LayerFit fit{products,
                 geometry,
                 std::move(patches),
                 in_steps(geometry, weights),
                 bias_in_steps(geometry),
                 clamp(),
                 methods.correct_bias};
    if (methods.correct_bias) correct_bias(fit);
    if (methods.refit_weights) Refit{fit, products}.run();
    if (methods.refit_weights && methods.correct_bias) correct_bias(fit);
    if (!is_finite(fit)) return;

    std::vector<Rounder> rounders;
    rounders.reserve(fit.blocks.size());
    for (const Block& block : fit.blocks) rounders.emplace_back(block, fit.all.count, methods.compensate_rounding);
    const GridChooser chooser{fit, rounders, scheme_, least_steps(geometry, fit, weights.shape), methods.choose_scales};
    const std::vector<Grid> grids = format_.per_channel ? chooser.per_channel() : chooser.per_layer();
    for (std::size_t at = 0; at < rounders.size(); ++at) {
      rounders[at].apply(fit, std::span{grids}.subspan(fit.blocks[at].outputs.first, fit.blocks[at].outputs.count));
    }
    if (is_finite(fit)) write(geometry, fit, grids, weights.shape);
  }

 private:
  using Kind = Role::Kind;

  [[nodiscard]] TensorId operand(const Graph& graph, Kind kind) const { return input_of(graph.node(id_), info_, kind); }

  // More gain little. The patches of a wide layer are also kept to 32 MB.
  static std::size_t wanted_pixels(const Geometry& geometry) {
    const std::size_t useful = geometry.groups() > 1 ? 2048 : 4096;
    const std::size_t room = (std::size_t{1} << 23U) / std::max(geometry.patch_size(), geometry.outputs());
    return std::clamp<std::size_t>(room, 1, useful);
  }

  static bool is_finite(const LayerFit& fit) {
    const MatrixView weights = fit.weights.view();
    return std::isfinite(dot(weights.data, weights.data, weights.rows * weights.columns)) &&
           std::isfinite(sum(fit.bias.data(), fit.bias.size()));
  }

  [[nodiscard]] Clamp<float> clamp() const {
    const Clamp<std::int64_t> stored = stored_range(scheme_.activation);
    const Interval fused = clamp_of(source_.node(id_));
    return {std::max(static_cast<float>(stored.low - output_.zero_point), fused.min / output_.scale),
            std::min(static_cast<float>(stored.high - output_.zero_point), fused.max / output_.scale)};
  }

  [[nodiscard]] Matrix in_steps(const Geometry& geometry, const Array& weights) const {
    Matrix result{geometry.outputs(), geometry.depth()};
    const float* values = weights.view<float>().data();
    geometry.for_each_weight([&](std::size_t at, std::size_t output, std::size_t input) {
      result[output][input] = static_cast<float>(values[at] * unit_);
    });
    return result;
  }

  [[nodiscard]] std::vector<float> bias_in_steps(const Geometry& geometry) const {
    std::vector<float> bias(geometry.outputs());
    if (const TensorId id = operand(source_, Kind::bias)) bias = values_behind(source_, id).bytes.to_vector<float>();
    for (float& value : bias) value /= output_.scale;
    return bias;
  }

  [[nodiscard]] Array real_weights(const Geometry& geometry, const LayerFit& fit, const Shape& shape) const {
    std::vector<float> values(static_cast<std::size_t>(shape.elements()));
    geometry.for_each_weight([&, factor = 1 / unit_](std::size_t at, std::size_t output, std::size_t input) {
      values[at] = static_cast<float>(fit.weights[output][input] * factor);
    });
    return Array::of(shape, std::move(values));
  }

  [[nodiscard]] Array real_bias(const LayerFit& fit) const {
    std::vector<float> values = fit.bias;
    for (float& value : values) value *= output_.scale;
    const Shape shape{std::ssize(values)};
    return Array::of(shape, std::move(values));
  }

  [[nodiscard]] int channel_axis() const { return info_.role(position_of(info_, Kind::weight)).channel_axis; }

  [[nodiscard]] std::vector<double> least_steps(const Geometry& geometry, const LayerFit& fit,
                                                const Shape& shape) const {
    std::vector<double> steps = least_weight_scales({real_weights(geometry, fit, shape), channel_axis()},
                                                    real_bias(fit).view<float>(), input_, output_, scheme_, true);
    for (double& step : steps) step *= unit_;
    return steps;
  }

  void write(const Geometry& geometry, const LayerFit& fit, std::span<const Grid> grids, const Shape& shape) {
    Tensor& weights = graph_.tensor(operand(graph_, Kind::weight));
    Quantization& parameters = weights.quantization;
    const std::int64_t lowest = stored_range(scheme_.weight, scheme_.symmetric_weights).low;
    for (std::size_t at = 0; at < parameters.scales.size(); ++at) {
      parameters.scales[at] = static_cast<float>(grids[at].step / unit_);
      parameters.zero_points[at] = lowest - static_cast<std::int64_t>(grids[at].low);
    }
    weights.data = store(real_weights(geometry, fit, shape), parameters, scheme_.weight, scheme_.symmetric_weights);

    TensorId bias = operand(graph_, Kind::bias);
    if (graph_.consumers(bias).size() > 1) {
      Tensor copy = graph_.tensor(bias);
      copy.name = UniqueNames{graph_}.claim(copy.name);
      bias = graph_.add_tensor(std::move(copy));
      graph_.set_input({id_, position_of(info_, Kind::bias)}, bias);
    }
    Quantization product = bias_parameters(input_, parameters);
    graph_.tensor(bias).data = store(real_bias(fit), product, graph_.tensor(bias).type, true);
    graph_.tensor(bias).quantization = std::move(product);
  }

  const Job& job_;
  const Graph& source_;
  Graph& graph_;
  NodeId id_;
  const NodeFormat& format_;
  const SchemeInfo& scheme_;
  const OperatorInfo& info_;
  Affine input_;
  Affine output_;
  double unit_;  // What a weight of 1 is in steps.
};

}  // namespace qgraph::detail::accurate
