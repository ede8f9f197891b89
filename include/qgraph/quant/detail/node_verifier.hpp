#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/quant/detail/accumulator.hpp"
#include "qgraph/quant/detail/call_verifier.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/target_info.hpp"

namespace qgraph::detail {

// How a node computes.
struct NodeKind {
  std::string_view name = "other";
  const SchemeInfo* scheme = nullptr;
  bool lacks_scheme = false;  // It is quantized, in a way that the target has no scheme for.
};

// The rules that follow from the traits of a node's operator, its scheme and the target.
class NodeVerifier {
 public:
  NodeVerifier(const OperatorInfo& info, const Operation& operation, NodeCheck& node, const TargetInfo& target)
      : info_{info}, operation_{operation}, node_{node}, target_{target}, name_{target.rules.name} {}

  NodeKind run() {
    bool sound = true;
    for (int at = 0; at < node_.input_count(); ++at) {
      if (node_.has_input(at)) sound &= check_parameters(node_.input(at), info_.role(at).kind);
    }
    for (int at = 0; at < node_.output_count(); ++at) sound &= check_parameters(node_.output(at), Kind::activation);
    const Value* key = node_.has_input(info_.key_operand) ? &node_.input(info_.key_operand) : nullptr;
    const ElementType type = key != nullptr ? expanded_type(key->type) : ElementType::float32;
    const bool converts = only_converts(operation_);
    const bool quantized = types::quantized.contains(type) && !converts && (is_layer(info_) || has_scales(*key, type));
    check_support(key, type, quantized);
    if (quantized) {
      const SchemeInfo* scheme = find_scheme(type);
      // The integer forms of recurrent operators have types and scales of their own.
      if (sound && position_of(info_, Kind::state) < 0) check_quantized(type, scheme);
      return {scheme != nullptr ? scheme->name : "other", scheme, scheme == nullptr};
    }
    if (type != ElementType::float32 && !converts) return {};
    if (sound && (!is_layer(info_) || check_float_layer())) apply(target_.unquantized.rules_for(operation_));
    if (converts || key == nullptr) return {};
    return {is_layer(info_) && operand(Kind::weight).is_quantized() ? "weights only" : Unquantized::name};
  }

 private:
  using Kind = Role::Kind;

  static bool nearly_equal(double a, double b) { return std::abs(a - b) <= 1e-3 * std::max(a, b); }

  static bool holds_only_zeros(const Value& value) {
    const std::span<const std::byte> bytes{value.data, value.bytes};
    return !bytes.empty() &&
           std::all_of(bytes.begin(), bytes.end(), [](std::byte byte) { return byte == std::byte{}; });
  }

  // As in "scale" or "channel 2 at scale".
  static std::string property(const char* name, const Value& value, std::size_t channel) {
    return value.quantization().per_channel() ? text("channel ", channel, " at ", name) : name;
  }

  [[nodiscard]] const Value& operand(Kind kind) const { return node_.input(position_of(info_, kind)); }

  [[nodiscard]] const Value* find_bias() const {
    return node_.has_input(position_of(info_, Kind::bias)) ? &operand(Kind::bias) : nullptr;
  }

  // Without any, its operands are plain integers.
  [[nodiscard]] bool has_scales(const Value& key, ElementType type) const {
    const std::vector<const Value*> values = activations(type);
    return key.is_quantized() || std::any_of(values.begin(), values.end(), [&](const Value* value) {
             return value->type == type && value->is_quantized();
           });
  }

  // The inputs that are activations, and then the outputs that are.
  [[nodiscard]] std::vector<const Value*> activations(ElementType type) const {
    std::vector<const Value*> values;
    for (int at = 0; at < node_.input_count(); ++at) {
      if (node_.has_input(at) && info_.role(at).kind == Kind::activation) values.push_back(&node_.input(at));
    }
    for (int at = 0; at < node_.output_count() && info_.output_scale != OutputScale::none; ++at) {
      if (node_.output(at).type == type) values.push_back(&node_.output(at));
    }
    return values;
  }

  void check_support(const Value* key, ElementType type, bool quantized) {
    if (!quantized && !lists_all_operators(target_.rules)) return;
    // The tables leave out the narrow types whose scales a runtime would ignore, which is harmless without scales.
    const bool plain_integers = !quantized && types::quantized.contains(type);
    const bool with_extra = !quantized && target_.rules.runtime == Runtime::litert;
    const TypeSet listed = info_.support.on(target_.rules.runtime) | (with_extra ? info_.support.extra : types::none);
    if (listed.contains(type) || (plain_integers && !listed.empty() && info_.support.anywhere().contains(type))) return;
    std::string known;
    for (const ElementType other : {ElementType::float32, ElementType::uint8, ElementType::int8, ElementType::int16,
                                    ElementType::int32, ElementType::int64, ElementType::boolean}) {
      if (listed.contains(other)) known += text(known.empty() ? "" : " or ", other);
    }
    const std::string reason = text(name_, " has no ", info_.name, " for ", type);
    if (known.empty()) return node_.add({.problem = reason, .rule = "operator"});
    node_.expect(false, {"operator", key, "type", type, known, reason});
  }

  bool check_parameters(const Value& value, Kind kind) {
    const Quantization& parameters = value.quantization();
    const TypeSet integers = types::quantized | types::indices;
    if (parameters.empty() || !integers.contains(expanded_type(value.type))) return true;
    if (kind == Kind::shape || kind == Kind::index) return true;
    // Converters give all-zero channels a scale of 0, which runtimes accept.
    const bool may_be_zero = kind == Kind::weight || kind == Kind::bias || parameters.per_channel();
    for (std::size_t channel = 0; channel < parameters.scales.size(); ++channel) {
      const float scale = parameters.scales[channel];
      if (std::isfinite(scale) && (scale > 0 || (scale == 0 && may_be_zero))) continue;
      return node_.expect(false, {"scale", &value, property("scale", value, channel), scale, "finite and above 0"});
    }
    const Clamp<std::int64_t> limits = stored_range(value.type);
    for (std::size_t channel = 0; channel < parameters.zero_points.size(); ++channel) {
      const std::int64_t zero = parameters.zero_points[channel];
      if (limits(zero) == zero) continue;
      return node_.expect(false, {"zero-point", &value, property("zero point", value, channel), zero,
                                  text(limits.low, " to ", limits.high)});
    }
    return node_.expect(parameters.zero_points.size() == parameters.scales.size(),
                        {"zero-point", &value, "a zero point count of", parameters.zero_points.size(),
                         parameters.scales.size(), "each scale has one"});
  }

  bool check_symmetry(const Value& value) {
    const std::vector<std::int64_t>& zeros = value.quantization().zero_points;
    const auto found = std::find_if(zeros.begin(), zeros.end(), [](std::int64_t zero) { return zero != 0; });
    if (found == zeros.end()) return true;
    const auto channel = static_cast<std::size_t>(found - zeros.begin());
    return node_.expect(false, {"symmetry", &value, property("zero point", value, channel), *found, 0});
  }

  const SchemeInfo* find_scheme(ElementType type) {
    const Value* weights = is_layer(info_) ? &operand(Kind::weight) : nullptr;
    std::string known;
    for (const SchemeInfo& scheme : target_.schemes) {
      if (scheme.activation != type) continue;
      if (weights == nullptr || scheme.weight == expanded_type(weights->type)) return &scheme;
      known += text(known.empty() ? "" : " or ", scheme.weight);
    }
    if (weights == nullptr) return nullptr;
    const std::string reason =
        text(name_, " runs no scheme with ", type, " activations and ", weights->type, " weights");
    if (!known.empty()) {
      node_.expect(false, {"weight-type", weights, "type", weights->type, known, reason});
      return nullptr;
    }
    for (const SchemeInfo& scheme : target_.schemes) known += text(known.empty() ? "" : " or ", scheme.activation);
    node_.expect(false, {"activation-type", &operand(Kind::activation), "type", type, known, reason});
    return nullptr;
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
           check_scale_count(position_of(info_, Kind::weight)) && check_symmetry(weights);
  }

  void check_quantized(ElementType type, const SchemeInfo* scheme) {
    static const OperatorRules no_rules;
    const OperatorRules& rules = scheme != nullptr ? scheme->rules_for(operation_) : no_rules;
    const std::vector<const Value*> values = activations(type);
    bool sound = true;
    for (const Value* value : values) sound &= check_activation(*value, type, scheme);
    // Inference reports an output of the wrong type.
    if (!sound || (node_.output_count() > 0 && node_.output().type == ElementType::float32)) return;
    check_output_scale(rules, values);
    if (scheme == nullptr) return;
    for (int at = 0; at < node_.input_count(); ++at) {
      if (node_.has_input(at) && info_.role(at).kind == Kind::weight) sound &= check_weights(at, *scheme, rules);
    }
    if (sound && is_layer(info_) && (find_bias() == nullptr || check_bias(*scheme))) check_accumulator(*scheme);
    if (sound) apply(rules);
  }

  bool check_activation(const Value& value, ElementType type, const SchemeInfo* scheme) {
    const std::size_t scales = value.quantization().scales.size();
    if (!node_.expect(expanded_type(value.type) == type, {"activation-type", &value, "type", value.type, type}) ||
        !node_.expect(scales == 1, {"granularity", &value, "a scale count of", scales, 1})) {
      return false;
    }
    if (scheme != nullptr && scheme->symmetric_activations) check_symmetry(value);
    return true;
  }

  void check_output_scale(const OperatorRules& rules, const std::vector<const Value*>& values) {
    const OutputScale rule =
        rules.any_output_scale ? OutputScale::free : rules.output_scale.value_or(info_.output_scale);
    for (const Value* value : values) {
      const Affine actual = value->quantization().channel(0);
      const Affine shared = values[0]->quantization().channel(0);
      if (rule == OutputScale::same_as_input && actual != shared) {
        expect_affine(node_, "same-scale", *value, shared, text("it must share that of ", *values[0]));
      }
      if (node_.output_count() == 0 || value != &node_.output()) continue;
      if (rule == OutputScale::fixed && info_.fixed_output != nullptr) {
        Affine fixed = info_.fixed_output(value->type, target_.rules);
        if (rules.approximate_scale && nearly_equal(actual.scale, fixed.scale)) fixed.scale = actual.scale;
        expect_affine(node_, "fixed-scale", *value, fixed, text(name_, " fixes it for ", info_.name));
      }
      node_.expect(!rules.whole_scale || actual.scale == std::round(actual.scale),
                   {"whole-scale", value, "scale", actual.scale, "a whole number"});
    }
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
    node_.expect(learned.tensor->is_constant() || target_.rules.runtime != Runtime::one,
                 {"constant", &learned, "values", "computed at run time", "constant ones"});
  }

  bool check_weights(int position, const SchemeInfo& scheme, const OperatorRules& rules) {
    const Value& weights = node_.input(position);
    if (weights.quantization().details || !check_scale_count(position)) return false;
    check_constant(weights);
    if (is_layer(info_) ? scheme.symmetric_weights : scheme.symmetric_activations) check_symmetry(weights);
    const std::size_t scales = weights.quantization().scales.size();
    const int channels = channel_count(position);
    if (scales == 1) {
      return node_.expect(scheme.per_layer || rules.per_layer_weights || channels == 1,
                          {"granularity", &weights, "a scale count of", scales, channels,
                           text(name_, " runs ", scheme.name, " only with one for each channel")});
    }
    node_.expect(scheme.per_channel && !rules.per_layer_weights,
                 {"granularity", &weights, "a scale count of", scales, 1,
                  text(name_, " runs this operator in ", scheme.name, " only with one")});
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
    check_symmetry(bias);
    if (!operation_.is<FullyConnected>() && !operation_.is<TransposeConv>()) check_constant(bias);
    // Converters share a bias of zeros between layers. Only ONE, and the check of a single scale, object to that.
    if (scales.size() > 1 && target_.rules.runtime != Runtime::one && holds_only_zeros(bias)) return true;
    for (std::size_t channel = 0; channel < scales.size(); ++channel) {
      const auto product = static_cast<float>(input * weights[channel]);
      if (nearly_equal(scales[channel], product)) continue;
      node_.expect(false, {"bias-scale", &bias, property("scale", bias, channel), scales[channel], product,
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

  void apply(const OperatorRules& rules) {
    for (const RuleInfo* rule : rules.each) {
      if (rule->check != nullptr) rule->check(operation_, node_);
    }
  }

  const OperatorInfo& info_;
  const Operation& operation_;
  NodeCheck& node_;
  const TargetInfo& target_;
  std::string_view name_;
};

}  // namespace qgraph::detail
