#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "qgraph/ops/node_values.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/target_info.hpp"

namespace qgraph::detail {

inline ChannelFlow channel_flow(const Graph& graph, const Node& node, const SchemeInfo& scheme) {
  const auto rule = scheme.rules_for(node.operation).channel_flow;
  return rule == nullptr ? ChannelFlow::unknown : rule(NodeValues{graph, node}.operands());
}

// Which input channel and which output channel each weight of a layer joins.
class Wiring {
 public:
  // Nothing if the flow is not a layer's, or the weights do not fit that many input channels.
  static std::optional<Wiring> of(ChannelFlow flow, const Shape& weights, std::size_t inputs) {
    if (weights.rank() < 2 || weights.elements() == 0 || inputs == 0) return std::nullopt;
    const auto last = static_cast<std::size_t>(weights[-1]);
    Wiring wiring;
    wiring.count_ = static_cast<std::size_t>(weights.elements());
    wiring.inputs_ = inputs;
    wiring.is_depthwise_ = flow == ChannelFlow::depthwise;
    wiring.outputs_ = wiring.is_depthwise_ ? last : static_cast<std::size_t>(weights[0]);
    // A matrix may read several pixels at once. A filter that is shallower than its input makes groups.
    wiring.depth_ = wiring.is_depthwise_ ? 1 : std::min(last, inputs);
    const bool has_groups = inputs > last && weights.rank() > 2 && inputs % last == 0;
    const bool fits = last % inputs == 0 || (!wiring.is_depthwise_ && has_groups);
    const bool is_layer = wiring.is_depthwise_ || flow == ChannelFlow::dense;
    if (!is_layer || !fits || wiring.outputs_ % (inputs / wiring.depth_) != 0) return std::nullopt;
    return wiring;
  }

  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  // Calls `action(index, input channel, output channel)` for each weight.
  template <class Action>
  void for_each(const Action& action) const {
    const std::size_t outputs_in_group = outputs_ / (inputs_ / depth_);
    for (std::size_t first = 0; first < count_; first += depth_) {
      const std::size_t output = is_depthwise_ ? first % outputs_ : first / (count_ / outputs_);
      const std::size_t input = output / outputs_in_group * depth_;
      for (std::size_t at = 0; at < depth_; ++at) action(first + at, input + at, output);
    }
  }

 private:
  std::size_t count_ = 0;
  std::size_t inputs_ = 0;
  std::size_t outputs_ = 0;
  std::size_t depth_ = 0;  // How many input channels an output channel reads.
  bool is_depthwise_ = false;
};

}  // namespace qgraph::detail
