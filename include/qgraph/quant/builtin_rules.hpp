#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/ir/constants.hpp"
#include "qgraph/ops/all.hpp"
#include "qgraph/quant/rule.hpp"

// What targets ask of single operators, beyond what the operators' traits say. Each rule has the members that
// VerifierRule describes, and its constraint says where it applies.
namespace qgraph::detail {

template <class T, Runtime Wanted>
concept On = (T::rules.runtime == Wanted);

template <class Op, class... Listed>
concept OneOf = TypeList<Listed...>::template contains<Op>;

template <class Op>
constexpr int first_with_role(Role::Kind kind) {
  for (int position = 0; const Role role : Op::roles) {
    if (role.kind == kind) return position;
    ++position;
  }
  return -1;
}

template <class Op>
inline constexpr int weights_of = first_with_role<Op>(Role::Kind::weight);

template <class Op>
inline constexpr int bias_of = first_with_role<Op>(Role::Kind::bias);

template <class Op>
concept Layer = std::derived_from<Op, WeightedOperator> &&(weights_of<Op> >= 0 && bias_of<Op> >= 0);

inline double scale_of(const Value& value) { return value.affine().scale; }

// Without a bias and without this option, runtimes sum int16 inputs in 32 bits.
template <Layer Op, Scheme S, class T>
requires(std::same_as<typename S::Bias, std::int64_t> && !On<T, Runtime::one> &&
         requires(Op op) { op.quantized_bias_type; }) struct WideSums {
  static void adapt(Op& op) { op.quantized_bias_type = ElementType::int64; }

  static void check(const Op& op, NodeCheck& node) {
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
};

// These add up stored values, or their products, in 32 bits.
inline void check_sum_length(NodeCheck& node, std::int64_t terms, std::int64_t largest_term) {
  const std::int64_t most = (std::int64_t{1} << 31) / largest_term;
  node.expect(terms <= most,
              {"accumulator", nullptr, "a sum of length", terms, text("at most ", most), "it may overflow 32 bits"});
}

template <OneOf<Mean, Sum, AveragePool2D, BatchMatMul> Op, Scheme S, class T>
requires(sizeof(typename S::Activation) == 1 || !std::same_as<Op, BatchMatMul>) struct ShortSums {
  static void check(const Op& op, NodeCheck& node) {
    constexpr std::int64_t largest = sizeof(typename S::Activation) == 1 ? 255 : 32768;
    const Shape& input = node.input(0).shape;
    if constexpr (std::same_as<Op, BatchMatMul>) {
      if (input.rank() >= 2) check_sum_length(node, input[op.adj_x ? -2 : -1], largest * largest);
    } else if constexpr (std::same_as<Op, AveragePool2D>) {
      if (input.rank() != 4) return;
      const std::int64_t rows = std::min(op.filter_height, input[1]);
      check_sum_length(node, rows * std::min(op.filter_width, input[2]), largest);
    } else {
      check_sum_length(node, input.elements() / std::max<std::int64_t>(node.output().shape.elements(), 1), largest);
    }
  }
};

// Runtimes shift a sum left without saturating, and take no multiplier of 128 or more for a 64-bit one.
template <Layer Op, Scheme S, class T>
struct SmallMultiplier {
  static void check(const Op& /*op*/, NodeCheck& node) {
    const std::vector<float>& scales = node.input(weights_of<Op>).quantization().scales;
    const double multiplier = scale_of(node.input(Op::key_operand)) * *std::max_element(scales.begin(), scales.end()) /
                              scale_of(node.output());
    node.expect(multiplier < 128, {"multiplier", nullptr, "a multiplier of", static_cast<float>(multiplier),
                                   "below 128", "the output's scale is too small for the input's and the weights'"});
  }
};

template <Layer Op, std::same_as<Unquantized> S, class T>
requires(!On<T, Runtime::litert>) struct NoHybridLayers {
  static void check(const Op& /*op*/, NodeCheck& node) {
    const Value& weights = node.input(weights_of<Op>);
    node.expect(!types::quantized.contains(expanded_type(weights.type)),
                {"weight-type", &weights, "type", weights.type, "float32",
                 text(T::rules.name, " runs no float layer with integer weights")});
  }
};

// Weights that no bias goes with, such as PRelu's slopes, have a scale for each channel only in ONE.
template <class Op, Scheme S, class T>
requires(weights_of<Op> >= 0 && bias_of<Op> < 0 && !On<T, Runtime::one>) struct PerLayerParameters {
  static constexpr bool per_layer_weights = true;
};

template <OneOf<Conv2D, DepthwiseConv2D> Op, Scheme S, On<Runtime::one> T>
struct MandatoryBias {
  static void check(const Op& /*op*/, NodeCheck& node) {
    node.expect(node.has_input(2), {"mandatory-bias", nullptr, "input 2", "omitted", "a bias", "one needs it"});
  }
};

// ONE's verifier takes no other type for these axes, paddings and sizes.
template <OneOf<Mean, Sum, ReduceMax, Pad, PadV2, MirrorPad, Transpose, Reshape, OneHot> Op, Scheme S,
          On<Runtime::one> T>
struct NarrowIndices {
  static void check(const Op& /*op*/, NodeCheck& node) {
    if (!node.has_input(1) || (std::same_as<Op, Reshape> && !node.input(1).tensor->is_constant())) return;
    const Value& indices = node.input(1);
    node.expect(indices.type == ElementType::int32, {"index-type", &indices, "type", indices.type, "int32"});
  }
};

template <std::same_as<Conv2D> Op, class S, On<Runtime::one> T>
struct NoGroups {
  static void check(const Op& /*op*/, NodeCheck& node) {
    const Value& input = node.input(0);
    const Value& filter = node.input(1);
    if (input.shape.rank() != 4) return;
    node.expect(input.shape[3] == filter.shape[-1],
                {"groups", &filter, "depth", filter.shape[-1], input.shape[3], "one has no grouped convolution"});
  }
};

// Add and Sub abort on the device unless their last multiplier is below 1.
template <std::derived_from<AdditiveOperator> Op, Scheme S, class T>
struct AdditiveScales {
  static void adapt(Op& op) {
    if (sizeof(typename S::Activation) == 2) op.pot_scale_int16 = false;
  }

  static void check(const Op& /*op*/, NodeCheck& node) {
    constexpr int shift = sizeof(typename S::Activation) == 1 ? 20 : T::rules.int16_add_shift;
    const double least = 2 * std::max(scale_of(node.input(0)), scale_of(node.input(1))) / (1 << shift);
    node.expect(scale_of(node.output()) > least,
                {"multiplier", &node.output(), "scale", static_cast<float>(scale_of(node.output())),
                 text("above ", static_cast<float>(least)), "runtimes abort on less, with the scales of these inputs"});
  }
};

// ONE's quantizer gives pools ranges of their own, and its back ends rescale.
template <std::derived_from<PoolOperator> Op, Scheme S, On<Runtime::one> T>
struct RescalingPools {
  static constexpr bool any_output_scale = true;
};

// LiteRT's and ONE's uint8 kernels rescale each input, and ONE's quantizer relies on it in int16 too.
template <std::same_as<Concatenation> Op, Scheme S, class T>
requires(std::same_as<S, U8> || On<T, Runtime::one>) struct RescalingConcatenation {
  static constexpr bool any_output_scale = true;
};

template <std::same_as<Concatenation> Op, class S, On<Runtime::micro> T>
struct FewInputs {
  static void check(const Op& /*op*/, NodeCheck& node) {
    node.expect(node.input_count() <= 10,
                {"input-count", nullptr, "an input count of", node.input_count(), "at most 10", "micro takes no more"});
  }
};

// Micro gives each tensor its declared shape, whatever a run computes. Reshape and TransposeConv go by that shape
// alone.
template <class Op, class S, On<Runtime::micro> T>
requires(first_with_role<Op>(Role::Kind::shape) >= 0 && !OneOf<Op, Reshape, TransposeConv>) struct StaticShapes {
  static void check(const Op& /*op*/, NodeCheck& node) {
    for (int at = 0; const Role role : Op::roles) {
      if (role.kind == Role::Kind::shape && node.has_input(at) &&
          !(std::same_as<Op, Slice> && at == 1 && has_sizes(node))) {
        node.expect(node.input(at).tensor->is_constant(),
                    {"constant", &node.input(at), "values", "computed at run time", "constant ones",
                     "it decides a shape, which micro cannot change"});
      }
      ++at;
    }
  }

  // Whether a Slice has the same shape wherever it begins.
  static bool has_sizes(const Operands& node) {
    if (node.input(2).data == nullptr) return false;
    const std::vector<std::int64_t> sizes = node.input(2).integers();
    return std::find(sizes.begin(), sizes.end(), -1) == sizes.end();
  }
};

// The table of an 8-bit Tanh is made for the output's parameters. ONE's verifier wants the fixed ones all the same.
template <std::same_as<Tanh> Op, Scheme S, class T>
requires(sizeof(typename S::Activation) == 1 && !T::rules.fixed_point_sigmoid &&
         !On<T, Runtime::one>) struct TabulatedTanh {
  static constexpr bool any_output_scale = true;
};

// The other fixed scales are compared exactly when the runtime loads the model.
template <OneOf<Softmax, Tanh, Logistic, L2Normalization> Op, Scheme S, class T>
requires((On<T, Runtime::litert> && OneOf<Op, Softmax, Tanh>) ||
         (On<T, Runtime::micro> &&
          (!std::same_as<Op, Softmax> || sizeof(typename S::Activation) == 2))) struct TolerantKernels {
  static constexpr bool approximate_scale = true;
};

template <std::same_as<Relu6> Op, Scheme S, class T>
requires(!T::rules.relu6_rescales) struct ClampingRelu6 {
  static constexpr OutputScale output_scale = OutputScale::same_as_input;
};

template <class Op, class S, class T>
concept HasFaultyKernel = (On<T, Runtime::litert> && std::same_as<typename S::Activation, std::int8_t> &&
                           OneOf<Op, Sum, Elu, Tile, ReverseV2, DepthToSpace>) ||
                          (On<T, Runtime::litert> && std::same_as<typename S::Activation, std::int16_t> &&
                           std::same_as<Op, Sum>) ||
                          (On<T, Runtime::micro> && OneOf<Op, AddN, CumSum, SpaceToBatchND>) ||
                          (!On<T, Runtime::one> && std::same_as<Op, Div>);

// Seen in TensorFlow 2.19's reference kernels and in TFLite Micro; tests/python/test_quantize.py fails without this.
template <class Op, Scheme S, class T>
requires HasFaultyKernel<Op, S, T>
struct FaultyKernels {
  static std::string_view objection(const Operands& /*node*/) {
    return "some builds of the runtime lack its integer kernel, or compute it wrongly";
  }
};

// LiteRT adds up int16 values as they are stored.
template <std::same_as<Sum> Op, std::same_as<S16x8> S, On<Runtime::litert> T>
struct UnscaledSum {
  static constexpr OutputScale output_scale = OutputScale::same_as_input;
};

template <OneOf<Div, FloorDiv> Op, Scheme S, On<Runtime::one> T>
struct NonZeroDivisor {
  static std::string_view objection(const Operands& node) {
    const Value& divisor = node.input(1);
    const bool safe = divisor.tensor->is_constant() && divisor.shape.elements() == 1 &&
                      divisor.type == ElementType::float32 && divisor.tensor->values<float>().at(0) > 0;
    return safe ? "" : "its divisor could be stored as 0, which stops a runtime";
  }
};

template <class Op, Scheme S, class T>
requires(Op::whole_numbers) struct WholeScale {
  static constexpr bool whole_scale = true;
};

template <std::derived_from<ComparisonOperator> Op, Scheme S, class T>
requires(!On<T, Runtime::one>) struct ExactComparisons {
  static std::string_view objection(const Operands& /*node*/) {
    return "a quantized comparison rounds both sides to 1/256, whatever their scales";
  }
};

// These abort on the device unless each input's scale, used as a multiplier, is below 1.
template <std::derived_from<ComparisonOperator> Op, Scheme S, class T>
requires(!On<T, Runtime::litert>) struct ComparableScales {
  static void check(const Op& /*op*/, NodeCheck& node) {
    for (const int position : {0, 1}) {
      const double scale = scale_of(node.input(position));
      node.expect(scale < 1, {"multiplier", &node.input(position), "scale", static_cast<float>(scale), "below 1"});
    }
  }
};

template <std::same_as<Cast> Op, Scheme S, class T>
struct CastOptions {
  static void adapt(Op& op) { op.in_data_type = op.out_data_type = element_type_of<typename S::Activation>; }
};

template <std::same_as<Cast> Op, std::same_as<Unquantized> S, On<Runtime::one> T>
struct CastTypes {
  static void check(const Op& op, NodeCheck& node) {
    const auto check_side = [&](const Value& operand, ElementType stated, const char* reason) {
      node.expect(!operand.is_quantized() || operand.type == stated,
                  {"cast-type", &operand, "type", operand.type, stated, reason});
    };
    check_side(node.input(0), op.in_data_type, "in_data_type says so");
    check_side(node.output(), op.out_data_type, "out_data_type says so");
  }
};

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

template <OneOf<QuantizeOp, Dequantize> Op, std::same_as<Unquantized> S, class T>
struct Conversions {
  static void check(const Op& /*op*/, NodeCheck& node) {
    check_conversion(node, T::rules, std::same_as<Op, QuantizeOp>);
  }
};

template <OneOf<Conv2D, DepthwiseConv2D, FullyConnected, TransposeConv> Op, Scheme S, class T>
struct LayerChannels {
  static ChannelFlow channel_flow(const Operands& /*node*/) {
    return Op::roles[weights_of<Op>].channel_axis == 0 ? ChannelFlow::dense : ChannelFlow::depthwise;
  }
};

// Those that could move channels count only where the last axis keeps its length, which leaves them in place.
template <OneOf<Relu, Relu6, LeakyRelu, PRelu, AveragePool2D, MaxPool2D, ResizeBilinear, ResizeNearestNeighbor, Pad,
                Reshape, Squeeze, ExpandDims>
              Op,
          Scheme S, class T>
struct SeparateChannels {
  static ChannelFlow channel_flow(const Operands& /*node*/) { return ChannelFlow::separate; }
};

template <std::same_as<Mean> Op, Scheme S, class T>
struct MeanChannels {
  static ChannelFlow channel_flow(const Operands& node) {
    if (node.input(1).data == nullptr) return ChannelFlow::unknown;
    for (const std::int64_t axis : node.input(1).integers()) {
      if (axis == -1 || axis >= node.input(0).shape.rank() - 1) return ChannelFlow::unknown;
    }
    return ChannelFlow::separate;
  }
};

template <template <class, class, class> class... Rules>
struct RuleList {};

using AllRules = RuleList<WideSums, SmallMultiplier, NoHybridLayers, PerLayerParameters, MandatoryBias, NoGroups,
                          AdditiveScales, RescalingPools, RescalingConcatenation, FewInputs, StaticShapes,
                          TabulatedTanh, ClampingRelu6, FaultyKernels, UnscaledSum, NonZeroDivisor, WholeScale,
                          ExactComparisons, ComparableScales, CastOptions, ShortSums, NarrowIndices, TolerantKernels,
                          CastTypes, Conversions, LayerChannels, SeparateChannels, MeanChannels, VerifierRule>;

}  // namespace qgraph::detail
