#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ops/all.hpp"
#include "qgraph/quant/detail/operands.hpp"
#include "qgraph/quant/rule.hpp"

// The code behind the built-in rules. It takes few template arguments, so that many rules share one instance.
namespace qgraph::detail {

template <class Op>
inline constexpr int weights_of = position_of(Op::roles, Role::Kind::weight);

template <class Op>
inline constexpr int bias_of = position_of(Op::roles, Role::Kind::bias);

inline double scale_of(const Value& value) { return value.affine().scale; }

template <class Op>
void check_wide_sums(const Op& op, NodeCheck& node) {
  if (node.has_input(bias_of<Op>)) {
    const Value& bias = node.input(bias_of<Op>);
    node.expect(op.quantized_bias_type == ElementType::float32 || op.quantized_bias_type == bias.type,
                {"bias-type", &bias, "type", bias.type, op.quantized_bias_type, "quantized_bias_type says so"});
    return;
  }
  constexpr std::int64_t safe_terms = (std::int64_t{1} << 31) / (32768 * 127);
  const Shape& weights = node.input(weights_of<Op>).shape;
  const std::int64_t terms = weights.elements() / std::max(weights[Op::roles[weights_of<Op>].channel_axis], 1);
  node.expect(op.quantized_bias_type != ElementType::float32 || terms <= safe_terms,
              {"accumulator", nullptr, "a sum of length", terms, text("at most ", safe_terms),
               "it may overflow 32 bits without an int64 bias or quantized_bias_type"});
}

inline void check_sum_length(NodeCheck& node, std::int64_t terms, std::int64_t largest_term) {
  const std::int64_t most = (std::int64_t{1} << 31) / largest_term;
  node.expect(terms <= most,
              {"accumulator", nullptr, "a sum of length", terms, text("at most ", most), "it may overflow 32 bits"});
}

template <class Op, std::int64_t Largest>
void check_short_sums(const Op& op, NodeCheck& node) {
  const Shape& input = node.input(0).shape;
  if constexpr (std::same_as<Op, BatchMatMul>) {
    if (input.rank() >= 2) check_sum_length(node, input[op.adj_x ? -2 : -1], Largest * Largest);
  } else if constexpr (std::same_as<Op, AveragePool2D>) {
    if (input.rank() != 4) return;
    const std::int64_t rows = std::min(op.filter_height, input[1]);
    check_sum_length(node, rows * std::min(op.filter_width, input[2]), Largest);
  } else {
    check_sum_length(node, input.elements() / std::max<std::int64_t>(node.output().shape.elements(), 1), Largest);
  }
}

template <int Input, int Weights>
void check_multiplier(NodeCheck& node) {
  const std::vector<float>& scales = node.input(Weights).quantization().scales;
  const double multiplier =
      scale_of(node.input(Input)) * *std::max_element(scales.begin(), scales.end()) / scale_of(node.output());
  node.expect(multiplier < 128, {"multiplier", nullptr, "a multiplier of", static_cast<float>(multiplier), "below 128",
                                 "the output's scale is too small for the input's and the weights'"});
}

template <int Weights, class T>
void check_float_weights(NodeCheck& node) {
  const Value& weights = node.input(Weights);
  node.expect(!types::quantized.contains(expanded_type(weights.type)),
              {"weight-type", &weights, "type", weights.type, "float32",
               text(T::rules.name, " runs no float layer with integer weights")});
}

inline void check_has_bias(NodeCheck& node) {
  node.expect(node.has_input(2), {"mandatory-bias", nullptr, "input 2", "omitted", "a bias", "one needs it"});
}

template <bool OnlyConstants>
void check_narrow_indices(NodeCheck& node) {
  if (!node.has_input(1) || (OnlyConstants && !node.input(1).tensor->is_constant())) return;
  const Value& indices = node.input(1);
  node.expect(indices.type == ElementType::int32, {"index-type", &indices, "type", indices.type, "int32"});
}

inline void check_no_groups(NodeCheck& node) {
  const Value& input = node.input(0);
  const Value& filter = node.input(1);
  if (input.shape.rank() != 4) return;
  node.expect(input.shape[3] == filter.shape[-1],
              {"groups", &filter, "depth", filter.shape[-1], input.shape[3], "one has no grouped convolution"});
}

template <int Shift>
void check_additive_scales(NodeCheck& node) {
  const double least = 2 * std::max(scale_of(node.input(0)), scale_of(node.input(1))) / (1 << Shift);
  node.expect(scale_of(node.output()) > least,
              {"multiplier", &node.output(), "scale", static_cast<float>(scale_of(node.output())),
               text("above ", static_cast<float>(least)), "runtimes abort on less, with the scales of these inputs"});
}

inline void check_few_inputs(NodeCheck& node) {
  node.expect(node.input_count() <= 10,
              {"input-count", nullptr, "an input count of", node.input_count(), "at most 10", "micro takes no more"});
}

// Whether a Slice has the same shape wherever it begins.
inline bool has_slice_sizes(const Operands& node) {
  if (node.input(2).data == nullptr) return false;
  const std::vector<std::int64_t> sizes = node.input(2).integers();
  return std::find(sizes.begin(), sizes.end(), -1) == sizes.end();
}

[[gnu::noinline]] inline void check_constant_shapes(NodeCheck& node, std::span<const Role> roles, bool is_slice) {
  for (int at = 0; const Role role : roles) {
    if (role.kind == Role::Kind::shape && node.has_input(at) && !(is_slice && at == 1 && has_slice_sizes(node))) {
      node.expect(node.input(at).tensor->is_constant(),
                  {"constant", &node.input(at), "values", "computed at run time", "constant ones",
                   "it decides a shape, which micro cannot change"});
    }
    ++at;
  }
}

template <class Op>
void check_static_shapes(NodeCheck& node) {
  check_constant_shapes(node, Op::roles, std::same_as<Op, Slice>);
}

inline void check_comparable_scales(NodeCheck& node) {
  for (const int position : {0, 1}) {
    const double scale = scale_of(node.input(position));
    node.expect(scale < 1, {"multiplier", &node.input(position), "scale", static_cast<float>(scale), "below 1"});
  }
}

inline void check_cast_types(const Cast& op, NodeCheck& node) {
  const auto check_side = [&](const Value& operand, ElementType stated, const char* reason) {
    node.expect(!operand.is_quantized() || operand.type == stated,
                {"cast-type", &operand, "type", operand.type, stated, reason});
  };
  check_side(node.input(0), op.in_data_type, "in_data_type says so");
  check_side(node.output(), op.out_data_type, "out_data_type says so");
}

// The types that a runtime's Quantize turns `from` into.
constexpr TypeSet quantize_targets(Runtime runtime, ElementType from) {
  if (runtime == Runtime::one) return types::quantized;
  const bool micro = runtime == Runtime::micro;
  switch (from) {
    case ElementType::float32:
      return micro ? types::s8 | types::s16 : types::quantized;
    case ElementType::uint8:
      return micro ? types::s8 : types::u8 | types::s8;
    case ElementType::int8:
      return micro ? types::quantized | types::s32 : types::u8 | types::s8;
    case ElementType::int16:
      return types::s8 | types::s16 | types::s32;
    default:
      return types::s8 | types::s16;
  }
}

// Whether one Quantize does it. LiteRT widens 8 bits to 16 only by way of float.
constexpr bool requantizes(Runtime runtime, ElementType from, ElementType to) {
  return quantize_targets(runtime, from).contains(to);
}

inline void check_conversion(NodeCheck& node, const TargetRules& target, bool quantizes) {
  const Value& input = node.input(0);
  const Value& output = node.output();
  if (quantizes && !requantizes(target.runtime, input.type, expanded_type(output.type))) {
    std::string known;
    for (const ElementType type : {ElementType::uint8, ElementType::int8, ElementType::int16, ElementType::int32}) {
      if (requantizes(target.runtime, input.type, type)) known += text(known.empty() ? "" : " or ", type);
    }
    node.expect(false, {"conversion", &output, "type", output.type, known,
                        text(target.name, " has no other Quantize from ", input.type)});
  }
  // Only LiteRT converts to and from float with several scales. Micro's Dequantize takes the first for all.
  const bool per_channel = target.runtime == Runtime::litert && (!quantizes || input.type == ElementType::float32);
  const bool symmetric = !quantizes || input.type == output.type;
  for (const Value* side : {&input, &output}) {
    if (!(types::quantized | types::s32).contains(expanded_type(side->type)) || side->quantization().details) continue;
    const std::size_t scales = side->quantization().scales.size();
    const Expectation count{"granularity", side, "a scale count of", scales, "1"};
    if (!node.expect(scales == 1 || (per_channel && scales > 1), count)) continue;
    const std::int32_t zero = side->quantization().channel(0).zero_point;
    node.expect(zero == 0 || side->type != ElementType::int16 || !symmetric, {"symmetry", side, "zero point", zero, 0});
  }
}

inline std::string_view doubt_divisor(const Operands& node) {
  const Value& divisor = node.input(1);
  const bool safe = divisor.tensor->is_constant() && divisor.shape.elements() == 1 &&
                    divisor.type == ElementType::float32 && divisor.tensor->values<float>().at(0) > 0;
  return safe ? "" : "its divisor could be stored as 0, which stops a runtime";
}

template <ChannelFlow Flow>
ChannelFlow always(const Operands& /*node*/) {
  return Flow;
}

inline ChannelFlow flow_of_mean(const Operands& node) {
  if (node.input(1).data == nullptr) return ChannelFlow::unknown;
  for (const std::int64_t axis : node.input(1).integers()) {
    if (axis == -1 || axis >= node.input(0).shape.rank() - 1) return ChannelFlow::unknown;
  }
  return ChannelFlow::separate;
}

}  // namespace qgraph::detail
