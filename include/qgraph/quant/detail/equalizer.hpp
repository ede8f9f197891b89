#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/ops/activation.hpp"
#include "qgraph/passes/dead_nodes.hpp"
#include "qgraph/passes/unique_names.hpp"
#include "qgraph/quant/detail/constants.hpp"
#include "qgraph/quant/detail/wiring.hpp"

namespace qgraph::detail {

// Cross-layer equalization of one float graph: multiplies weak output channels of a layer, and divides the weights
// that read them, so that one scale suits all weights of each layer. The ranges follow.
//
// A channel only grows, and at most to half of what its tensor reached. So it meets no clamp, such as ReLU6, that it
// did not meet before, and has room left for data that calibration did not see.
class Equalizer {
 public:
  Equalizer(Model& model, Ranges& ranges, std::size_t graph, const SchemeInfo& scheme, const OperatorSet& operators,
            const CallGraph& calls)
      : graph_{model.graphs[graph]},
        ranges_{ranges.graphs[graph]},
        channels_{ranges.channels[graph]},
        scheme_{scheme},
        operators_{operators},
        interface_{model, graph, calls},
        layers_(graph_.node_id_limit()) {}

  void run() {
    const std::vector<NodeId> order = graph_.nodes();
    for (const NodeId id : order) layers_[id.index()] = find_layer(graph_.node(id));
    std::vector<Link> links;
    for (const NodeId id : order) {
      if (std::optional<Link> link = find_link(id)) links.push_back(std::move(*link));
    }
    // A layer between two others belongs to two links, which disturb each other less with each sweep.
    bool changed = true;
    for (int sweep = 0; changed && sweep < most_sweeps; ++sweep) {
      changed = false;
      for (const Link& link : links) changed |= equalize(link);
    }
    UniqueNames names{graph_};
    for (const NodeId id : order) {
      std::optional<Layer>& layer = layers_[id.index()];
      if (!layer || !layer->changed) continue;
      replace_constant(graph_, graph_, {id, layer->weights_at}, layer->weights.bytes, names);
      if (layer->bias) replace_constant(graph_, graph_, {id, layer->bias_at}, layer->bias->bytes, names);
    }
    ranges_.resize(graph_.tensor_id_limit());
    channels_.resize(graph_.tensor_id_limit());
  }

 private:
  using Kind = Role::Kind;
  using Factors = std::vector<double>;  // One for each channel.

  static constexpr int most_sweeps = 4;
  static constexpr double headroom = 2;

  struct Layer {
    Wiring wiring;
    int weights_at;
    int bias_at;
    Array weights;
    std::optional<Array> bias{};
    bool changed = false;
  };

  // A layer, all tensors that carry its channels, and the layers that read those.
  struct Link {
    Layer* writer;
    std::vector<TensorId> tensors;
    std::vector<Layer*> readers{};
    std::vector<bool> is_dead{};  // Whether the readers only ever saw 0 in a channel.
  };

  [[nodiscard]] std::size_t width(TensorId id) const { return channels_[id.index()].each.size(); }

  // What both the calibration method and the channels give a tensor.
  [[nodiscard]] Interval range_of(TensorId id) const {
    Interval reached = channels_[id.index()].range();
    reached.include(0.0F);
    return overlap(ranges_[id.index()], reached);
  }

  [[nodiscard]] std::optional<Array> finite_constant(TensorId id) const {
    const Tensor* constant = constant_behind(graph_, id);
    if (constant == nullptr || graph_.tensor(id).type == ElementType::uint8) return std::nullopt;
    Array values = real_values(*constant);
    for (const float value : values.view<float>()) {
      if (!(std::abs(value) < 1e20F)) return std::nullopt;
    }
    return values;
  }

  // Shared weights are left alone, since each layer would need a copy.
  [[nodiscard]] std::optional<Layer> find_layer(const Node& node) const {
    const OperatorInfo* info = operators_.find(node.operation);
    if (info == nullptr || !is_layer(*info) || node.outputs.size() != 1) return std::nullopt;
    const TensorId input = input_of(node, *info, Kind::activation);
    const TensorId weights_id = input_of(node, *info, Kind::weight);
    if (!input || !weights_id || graph_.consumers(weights_id).size() > 1) return std::nullopt;
    const std::optional<Array> weights = finite_constant(weights_id);
    if (!weights) return std::nullopt;
    const std::optional<Wiring> wiring = Wiring::of(channel_flow(graph_, node, scheme_), weights->shape, width(input));
    if (!wiring || wiring->outputs() != width(node.outputs[0])) return std::nullopt;
    Layer layer{*wiring, position_of(*info, Kind::weight), position_of(*info, Kind::bias), *weights};
    if (const TensorId bias = input_of(node, *info, Kind::bias)) {
      layer.bias = finite_constant(bias);
      if (!layer.bias || std::cmp_not_equal(layer.bias->shape.elements(), wiring->outputs())) return std::nullopt;
    }
    return layer;
  }

  // Nothing if anything but layers could see the channels of `writer` change.
  std::optional<Link> find_link(NodeId writer) {
    std::optional<Layer>& layer = layers_[writer.index()];
    if (!layer) return std::nullopt;
    const std::size_t count = layer->wiring.outputs();
    Link link{.writer = &*layer, .tensors = graph_.node(writer).outputs, .is_dead = std::vector<bool>(count, true)};
    for (std::size_t next = 0; next < link.tensors.size(); ++next) {
      const TensorId id = link.tensors[next];
      const bool at_most_clamps = activation_of(graph_.node(graph_.producer(id))) <= Activation::relu6;
      if (interface_.is_pinned(id) || width(id) != count || !at_most_clamps) return std::nullopt;
      for (const Use use : graph_.consumers(id)) {
        const Node& node = graph_.node(use.node);
        const OperatorInfo* info = operators_.find(node.operation);
        if (info == nullptr || use.position != position_of(*info, Kind::activation)) return std::nullopt;
        if (std::optional<Layer>& reader = layers_[use.node.index()]) {
          link.readers.push_back(&*reader);
          for (std::size_t channel = 0; channel < count; ++channel) {
            if (channels_[id.index()].each[channel].range != Interval{0, 0}) link.is_dead[channel] = false;
          }
        } else if (node.outputs.size() == 1 && channel_flow(graph_, node, scheme_) == ChannelFlow::separate) {
          link.tensors.push_back(node.outputs[0]);
        } else {
          return std::nullopt;
        }
      }
    }
    return link;
  }

  // The greatest weight of each output or input channel, as a share of the greatest in a live channel.
  static Factors peaks(const Layer& layer, bool of_outputs, const std::vector<bool>& is_dead) {
    Factors result(is_dead.size());
    const float* weights = layer.weights.view<float>().data();
    layer.wiring.for_each([&](std::size_t at, std::size_t input, std::size_t output) {
      double& peak = result[of_outputs ? output : input];
      peak = std::max<double>(peak, std::abs(weights[at]));
    });
    double live = 0;
    for (std::size_t channel = 0; channel < result.size(); ++channel) {
      if (!is_dead[channel]) live = std::max(live, result[channel]);
    }
    for (double& peak : result) peak = live > 0 ? peak / live : 0;
    return result;
  }

  [[nodiscard]] Factors greatest_gains(const Link& link) const {
    Factors gains(link.is_dead.size(), 0x1p20);
    for (const TensorId id : link.tensors) {
      const Interval all = range_of(id);
      for (std::size_t channel = 0; channel < gains.size(); ++channel) {
        const Interval range = channels_[id.index()].each[channel].range;
        if (range.max > 0) gains[channel] = std::min(gains[channel], all.max / headroom / range.max);
        if (range.min < 0) gains[channel] = std::min(gains[channel], all.min / headroom / range.min);
      }
    }
    return gains;
  }

  bool equalize(const Link& link) {
    const std::size_t count = link.is_dead.size();
    const Factors written = peaks(*link.writer, true, link.is_dead);
    Factors read(count);
    for (const Layer* reader : link.readers) {
      const Factors own = peaks(*reader, false, link.is_dead);
      for (std::size_t channel = 0; channel < count; ++channel) read[channel] = std::max(read[channel], own[channel]);
    }
    double strongest = 0;
    for (std::size_t channel = 0; channel < count; ++channel) {
      if (!link.is_dead[channel]) strongest = std::max(strongest, written[channel] * read[channel]);
    }

    // Each channel gets the same share of the writer's range as of the readers'.
    Factors gains = greatest_gains(link);
    Factors inverses(count, 1);
    double live_read = 0;
    bool matters = false;
    for (std::size_t channel = 0; channel < count; ++channel) {
      if (link.is_dead[channel]) continue;
      const double weight = written[channel] * strongest;
      const double even = weight > 0 ? std::sqrt(read[channel] / weight) : 1;
      gains[channel] = std::max(1.0, std::min(gains[channel], even));
      inverses[channel] = 1 / gains[channel];
      live_read = std::max(live_read, read[channel] * inverses[channel]);
      matters |= gains[channel] > 1.25;
    }
    // A dead channel gives 0 at any size, so both sides may shrink. Training often leaves huge weights on one.
    for (std::size_t channel = 0; channel < count; ++channel) {
      if (!link.is_dead[channel]) continue;
      gains[channel] = written[channel] > headroom ? 1 / written[channel] : 1;
      inverses[channel] = read[channel] > headroom * live_read ? live_read / read[channel] : 1;
      matters |= gains[channel] < 1 || inverses[channel] < 1;
    }
    if (!matters) return false;
    scale(*link.writer, true, gains);
    for (Layer* reader : link.readers) scale(*reader, false, inverses);
    for (const TensorId id : link.tensors) scale_ranges(id, gains);
    return true;
  }

  static void multiply(float& value, double factor) { value = static_cast<float>(value * factor); }

  static void scale(Layer& layer, bool of_outputs, const Factors& factors) {
    std::vector<float> weights = layer.weights.bytes.to_vector<float>();
    layer.wiring.for_each([&](std::size_t at, std::size_t input, std::size_t output) {
      multiply(weights[at], factors[of_outputs ? output : input]);
    });
    layer.weights.bytes = Bytes::own(std::move(weights));
    layer.changed = true;
    if (!of_outputs || !layer.bias) return;
    std::vector<float> bias = layer.bias->bytes.to_vector<float>();
    for (std::size_t channel = 0; channel < bias.size(); ++channel) multiply(bias[channel], factors[channel]);
    layer.bias->bytes = Bytes::own(std::move(bias));
  }

  // A range cannot grow. It shrinks where a dead channel had set it, in front of a Relu.
  void scale_ranges(TensorId id, const Factors& gains) {
    Channels& channels = channels_[id.index()];
    for (std::size_t at = 0; at < gains.size(); ++at) {
      Channel& channel = channels.each[at];
      for (float* value : {&channel.range.min, &channel.range.max, &channel.mean}) multiply(*value, gains[at]);
    }
    ranges_[id.index()] = range_of(id);
  }

  Graph& graph_;
  std::vector<Interval>& ranges_;
  std::vector<Channels>& channels_;
  const SchemeInfo& scheme_;
  const OperatorSet& operators_;
  DeadNodeRemover interface_;                 // It knows the tensors that something other than a node refers to.
  std::vector<std::optional<Layer>> layers_;  // By node.
};

}  // namespace qgraph::detail
