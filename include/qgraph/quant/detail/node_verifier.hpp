#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ir/constants.hpp"
#include "qgraph/quant/detail/call_verifier.hpp"
#include "qgraph/quant/detail/weight_verifier.hpp"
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
      : info_{info},
        operation_{operation},
        node_{node},
        target_{target},
        name_{target.rules.name},
        weights_{info, operation, node, target.rules} {}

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
    if (sound && (!is_layer(info_) || weights_.check_float_layer())) apply(target_.unquantized.rules_for(operation_));
    if (converts || key == nullptr) return {};
    return {is_layer(info_) && operand(Kind::weight).is_quantized() ? "weights only" : Unquantized::name};
  }

 private:
  using Kind = Role::Kind;

  [[nodiscard]] const Value& operand(Kind kind) const { return node_.input(position_of(info_, kind)); }

  // Without any, its operands are plain integers.
  [[nodiscard]] bool has_scales(const Value& key, ElementType type) const {
    const std::vector<const Value*> values = activations(type);
    return key.is_quantized() ||
           any_of(values, [&](const Value* value) { return value->type == type && value->is_quantized(); });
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
      return node_.expect(false,
                          {"scale", &value, channel_property("scale", value, channel), scale, "finite and above 0"});
    }
    const Clamp<std::int64_t> limits = stored_range(value.type);
    for (std::size_t channel = 0; channel < parameters.zero_points.size(); ++channel) {
      const std::int64_t zero = parameters.zero_points[channel];
      if (limits(zero) == zero) continue;
      return node_.expect(false, {"zero-point", &value, channel_property("zero point", value, channel), zero,
                                  text(limits.low, " to ", limits.high)});
    }
    return node_.expect(parameters.zero_points.size() == parameters.scales.size(),
                        {"zero-point", &value, "a zero point count of", parameters.zero_points.size(),
                         parameters.scales.size(), "each scale has one"});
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

  void check_quantized(ElementType type, const SchemeInfo* scheme) {
    static const OperatorRules no_rules;
    const OperatorRules& rules = scheme != nullptr ? scheme->rules_for(operation_) : no_rules;
    const std::vector<const Value*> values = activations(type);
    bool sound = true;
    for (const Value* value : values) sound &= check_activation(*value, type, scheme);
    // Inference reports an output of the wrong type.
    if (!sound || (node_.output_count() > 0 && node_.output().type == ElementType::float32)) return;
    check_output_scale(rules, values);
    if (scheme != nullptr && weights_.check_quantized(*scheme, rules)) apply(rules);
  }

  bool check_activation(const Value& value, ElementType type, const SchemeInfo* scheme) {
    const std::size_t scales = value.quantization().scales.size();
    if (!node_.expect(expanded_type(value.type) == type, {"activation-type", &value, "type", value.type, type}) ||
        !node_.expect(scales == 1, {"granularity", &value, "a scale count of", scales, 1})) {
      return false;
    }
    if (scheme != nullptr && scheme->symmetric_activations) check_symmetry(node_, value);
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
  WeightVerifier weights_;
};

}  // namespace qgraph::detail
