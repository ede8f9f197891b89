#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "qgraph/ops/all.hpp"
#include "qgraph/quant/detail/rule_checks.hpp"
#include "qgraph/quant/detail/rule_table.hpp"
#include "qgraph/quant/rule.hpp"

// What targets ask of single operators, beyond what the operators' traits say. Each rule has the members that
// VerifierRule describes, and its constraint says where it applies. To add one, also list it at the end.
namespace qgraph::detail {

template <class T, Runtime Wanted>
concept On = (T::rules.runtime == Wanted);

using rewrite::OneOf;

template <class Op>
concept Layer = std::derived_from<Op, WeightedOperator> &&(weights_of<Op> >= 0 && bias_of<Op> >= 0);

// Without a bias and without this option, runtimes sum int16 inputs in 32 bits.
template <Layer Op, Scheme S, class T>
requires(std::same_as<typename S::Bias, std::int64_t> && !On<T, Runtime::one> &&
         requires(Op op) { op.quantized_bias_type; }) struct WideSums {
  static void adapt(Op& op) { op.quantized_bias_type = ElementType::int64; }

  static constexpr auto check = check_wide_sums<Op>;
};

// These add up stored values, or their products, in 32 bits.
template <OneOf<Mean, Sum, AveragePool2D, BatchMatMul> Op, Scheme S, class T>
requires(sizeof(typename S::Activation) == 1 || !std::same_as<Op, BatchMatMul>) struct ShortSums {
  static constexpr auto check = check_short_sums < Op, sizeof(typename S::Activation) == 1 ? 255 : 32768 > ;
};

// Runtimes shift a sum left without saturating, and take no multiplier of 128 or more for a 64-bit one.
template <Layer Op, Scheme S, class T>
struct SmallMultiplier {
  static constexpr auto check = check_multiplier<Op::key_operand, weights_of<Op>>;
};

template <Layer Op, std::same_as<Unquantized> S, class T>
requires(!On<T, Runtime::litert>) struct NoHybridLayers {
  static constexpr auto check = check_float_weights<weights_of<Op>, T>;
};

// Weights that no bias goes with, such as PRelu's slopes, have a scale for each channel only in ONE.
template <class Op, Scheme S, class T>
requires(weights_of<Op> >= 0 && bias_of<Op> < 0 && !On<T, Runtime::one>) struct PerLayerParameters {
  static constexpr bool per_layer_weights = true;
};

template <OneOf<Conv2D, DepthwiseConv2D> Op, Scheme S, On<Runtime::one> T>
struct MandatoryBias {
  static constexpr auto check = check_has_bias;
};

// ONE's verifier takes no other type for these axes, paddings and sizes.
template <OneOf<Mean, Sum, ReduceMax, Pad, PadV2, MirrorPad, Transpose, Reshape, OneHot> Op, Scheme S,
          On<Runtime::one> T>
struct NarrowIndices {
  static constexpr auto check = check_narrow_indices<std::same_as<Op, Reshape>>;
};

template <std::same_as<Conv2D> Op, class S, On<Runtime::one> T>
struct NoGroups {
  static constexpr auto check = check_no_groups;
};

// Add and Sub abort on the device unless their last multiplier is below 1.
template <std::derived_from<AdditiveOperator> Op, Scheme S, class T>
struct AdditiveScales {
  static void adapt(Op& op) {
    if (sizeof(typename S::Activation) == 2) op.pot_scale_int16 = false;
  }

  static constexpr auto check =
      check_additive_scales < sizeof(typename S::Activation) == 1 ? 20 : T::rules.int16_add_shift > ;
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
  static constexpr auto check = check_few_inputs;
};

// Micro gives each tensor its declared shape, whatever a run computes. Reshape and TransposeConv go by that shape
// alone.
template <class Op, class S, On<Runtime::micro> T>
requires(position_of(Op::roles, Role::Kind::shape) >= 0 && !OneOf<Op, Reshape, TransposeConv>) struct StaticShapes {
  static constexpr auto check = check_static_shapes<Op>;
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
  static constexpr auto objection = doubt_divisor;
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
  static constexpr auto check = check_comparable_scales;
};

template <std::same_as<Cast> Op, Scheme S, class T>
struct CastOptions {
  static void adapt(Op& op) { op.in_data_type = op.out_data_type = element_type_of<typename S::Activation>; }
};

template <std::same_as<Cast> Op, std::same_as<Unquantized> S, On<Runtime::one> T>
struct CastTypes {
  static constexpr auto check = check_cast_types;
};

template <OneOf<QuantizeOp, Dequantize> Op, std::same_as<Unquantized> S, class T>
struct Conversions {
  static void check(NodeCheck& node) { check_conversion(node, T::rules, std::same_as<Op, QuantizeOp>); }
};

template <OneOf<Conv2D, DepthwiseConv2D, FullyConnected, TransposeConv> Op, Scheme S, class T>
struct LayerChannels {
  static constexpr auto channel_flow =
      always < Op::roles[weights_of<Op>].channel_axis == 0 ? ChannelFlow::dense : ChannelFlow::depthwise > ;
};

// Those that could move channels count only where the last axis keeps its length, which leaves them in place.
template <OneOf<Relu, Relu6, LeakyRelu, PRelu, AveragePool2D, MaxPool2D, ResizeBilinear, ResizeNearestNeighbor, Pad,
                Reshape, Squeeze, ExpandDims>
              Op,
          Scheme S, class T>
struct SeparateChannels {
  static constexpr auto channel_flow = always<ChannelFlow::separate>;
};

template <std::same_as<Mean> Op, Scheme S, class T>
struct MeanChannels {
  static constexpr auto channel_flow = flow_of_mean;
};

using BuiltinRules = RuleList<WideSums, SmallMultiplier, NoHybridLayers, PerLayerParameters, MandatoryBias, NoGroups,
                              AdditiveScales, RescalingPools, RescalingConcatenation, FewInputs, StaticShapes,
                              TabulatedTanh, ClampingRelu6, FaultyKernels, UnscaledSum, NonZeroDivisor, WholeScale,
                              ExactComparisons, ComparableScales, CastOptions, ShortSums, NarrowIndices,
                              TolerantKernels, CastTypes, Conversions, LayerChannels, SeparateChannels, MeanChannels>;

}  // namespace qgraph::detail
