#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "qgraph/quant/detail/accumulator.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/target_info.hpp"

namespace qgraph::detail {

inline bool nearly_equal(double a, double b) { return std::abs(a - b) <= 1e-3 * std::max(a, b); }

// As in "scale" or "channel 2 at scale".
inline std::string channel_property(const char* name, const Value& value, std::size_t channel) {
  return value.quantization().per_channel() ? text("channel ", channel, " at ", name) : name;
}

inline bool check_symmetry(NodeCheck& node, const Value& value) {
  const std::vector<std::int64_t>& zeros = value.quantization().zero_points;
  const auto found = std::find_if(zeros.begin(), zeros.end(), [](std::int64_t zero) { return zero != 0; });
  if (found == zeros.end()) return true;
  const auto channel = static_cast<std::size_t>(found - zeros.begin());
  return node.expect(false, {"symmetry", &value, channel_property("zero point", value, channel), *found, 0});
}

// The rules for a node's weights, its bias, and the sums that they lead to.
class WeightVerifier {
 public:
  WeightVerifier(const OperatorInfo& info, const Operation& operation, NodeCheck& node, const TargetRules& target)
      : info_{info}, operation_{operation}, node_{node}, target_{target} {}

  // This and the next return whether the operands are sound enough for further rules.
  bool check_quantized(const SchemeInfo& scheme, const OperatorRules& rules) {
    bool sound = true;
    for (int at = 0; at < node_.input_count(); ++at) {
      if (node_.has_input(at) && info_.role(at).kind == Kind::weight) sound &= check_weights(at, scheme, rules);
    }
    if (sound && is_layer(info_) && (find_bias() == nullptr || check_bias(scheme))) check_accumulator(scheme);
    return sound;
  }

  // Integer weights stand alone among floats. Float16 ones need a Dequantize.
  bool check_float_layer() {
    const Value& weights = operand(Kind::weight);
    if (const Value* bias = find_bias()) {
      node_.expect(bias->type == ElementType::float32, {"bias-type", bias, "type", bias->type, "float32"});
    }
    if (weights.type == ElementType::float32 || weights.quantization().details) return true;
    return node_.expect(bits_of(expanded_type(weights.type)) == 8,
                        {"weight-type", &weights, "type", weights.type, "float32 or int8", "the input is float32"}) &&
           check_scale_count(position_of(info_, Kind::weight)) && check_symmetry(node_, weights);
  }

 private:
  using Kind = Role::Kind;

  [[nodiscard]] const Value& operand(Kind kind) const { return node_.input(position_of(info_, kind)); }

  [[nodiscard]] const Value* find_bias() const {
    return node_.has_input(position_of(info_, Kind::bias)) ? &operand(Kind::bias) : nullptr;
  }

  [[nodiscard]] int channel_axis(int position) const {
    const Shape& shape = node_.input(position).shape;
    return shape.rank() > 0 ? shape.resolve(info_.role(position).channel_axis) : 0;
  }

  [[nodiscard]] int channel_count(int position) const {
    const Shape& shape = node_.input(position).shape;
    return shape.rank() > 0 ? shape[channel_axis(position)] : 1;
  }

  // One scale, or one for each output channel.
  bool check_scale_count(int position) {
    const Value& weights = node_.input(position);
    const Quantization& parameters = weights.quantization();
    const std::size_t scales = parameters.scales.size();
    const int axis = channel_axis(position);
    const int channels = channel_count(position);
    if (scales == 1) return true;
    return node_.expect(scales == 0 || parameters.axis == axis,
                        {"granularity", &weights, "its scales along axis", parameters.axis, axis}) &&
           node_.expect(scales > 0 && std::cmp_equal(scales, channels),
                        {"granularity", &weights, "a scale count of", scales, text("1 or ", channels)});
  }

  void check_constant(const Value& learned) {
    node_.expect(learned.tensor->is_constant() || target_.runtime != Runtime::one,
                 {"constant", &learned, "values", "computed at run time", "constant ones"});
  }

  bool check_weights(int position, const SchemeInfo& scheme, const OperatorRules& rules) {
    const Value& weights = node_.input(position);
    if (weights.quantization().details || !check_scale_count(position)) return false;
    check_constant(weights);
    if (is_layer(info_) ? scheme.symmetric_weights : scheme.symmetric_activations) check_symmetry(node_, weights);
    const std::size_t scales = weights.quantization().scales.size();
    const int channels = channel_count(position);
    if (scales == 1) {
      return node_.expect(scheme.per_layer || rules.per_layer_weights || channels == 1,
                          {"granularity", &weights, "a scale count of", scales, channels,
                           text(target_.name, " runs ", scheme.name, " only with one for each channel")});
    }
    node_.expect(scheme.per_channel && !rules.per_layer_weights,
                 {"granularity", &weights, "a scale count of", scales, 1,
                  text(target_.name, " runs this operator in ", scheme.name, " only with one")});
    return true;
  }

  // Returns whether the bias has a type that can be summed.
  bool check_bias(const SchemeInfo& scheme) {
    const Value& bias = operand(Kind::bias);
    const std::vector<float>& weights = operand(Kind::weight).quantization().scales;
    const double input = operand(Kind::activation).quantization().scales[0];
    const std::vector<float>& scales = bias.quantization().scales;
    // With 8-bit weights, runtimes also sum int16 activations in 32 bits.
    const bool narrow = bias.type == ElementType::int32 && bits_of(scheme.weight) == 8;
    if (!node_.expect(bias.type == scheme.bias || narrow, {"bias-type", &bias, "type", bias.type, scheme.bias})) {
      return false;
    }
    if (!node_.expect(scales.size() == weights.size(), {"granularity", &bias, "a scale count of", scales.size(),
                                                        weights.size(), "the weights have so many"})) {
      return true;
    }
    check_symmetry(node_, bias);
    if (!operation_.is<FullyConnected>() && !operation_.is<TransposeConv>()) check_constant(bias);
    // Converters share a bias of zeros between layers. Only ONE, and the check of a single scale, object to that.
    if (scales.size() > 1 && target_.runtime != Runtime::one && holds_only_zeros({bias.data, bias.bytes})) return true;
    for (std::size_t channel = 0; channel < scales.size(); ++channel) {
      const auto product = static_cast<float>(input * weights[channel]);
      if (nearly_equal(scales[channel], product)) continue;
      node_.expect(false, {"bias-scale", &bias, channel_property("scale", bias, channel), scales[channel], product,
                           "the input's scale times the weights'"});
      break;
    }
    return true;
  }

  void check_accumulator(const SchemeInfo& scheme) {
    ElementType type = scheme.bias;
    ElementType stated = ElementType::float32;
    operation_.attributes.get("quantized_bias_type", stated);
    if (stated == ElementType::int32) type = stated;
    if (const Value* bias = find_bias()) type = bias->type;
    // Runtimes rescale only 48 bits of a 64-bit sum.
    const int bits = type == ElementType::int64 ? 48 : 32;
    const std::int64_t limit = std::int64_t{1} << (bits - 1);
    const auto overflow = find_overflow(operand(Kind::activation), operand(Kind::weight),
                                        channel_axis(position_of(info_, Kind::weight)), find_bias(), double(limit));
    if (!overflow) return;
    node_.expect(
        false, {"accumulator", &operand(Kind::weight), text("channel ", overflow->channel, " at a worst sum of"),
                static_cast<std::int64_t>(std::clamp(overflow->sum, -0x1p62, 0x1p62)), text(-limit, " to ", limit - 1),
                text("with the bias, some input overflows ", bits, " bits")});
  }

  const OperatorInfo& info_;
  const Operation& operation_;
  NodeCheck& node_;
  const TargetRules& target_;
};

}  // namespace qgraph::detail
