#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/kernels/reference/convolution.hpp"
#include "qgraph/kernels/reference/convolution_3d.hpp"
#include "qgraph/kernels/reference/matmul.hpp"
#include "qgraph/kernels/reference/transpose_convolution.hpp"
#include "qgraph/kernels/simd/convolution.hpp"
#include "qgraph/runtime/operators/layer.hpp"

// All that convolutions and matrix products need to know of element types. The code around it is compiled once.
namespace qgraph::detail {

// The elements of a layer's operands. `bias` may be null.
struct LayerData {
  const std::byte* input = nullptr;
  const std::byte* weights = nullptr;
  const std::byte* bias = nullptr;
  std::byte* output = nullptr;
};

// The operands and the arithmetic of a node that computes `activation(input · weights + bias)`.
class AnyLayer {
 public:
  // Those of the input, the weights, the bias and the output.
  struct Types {
    TypeSet input;
    TypeSet weights;
    TypeSet bias;
    TypeSet output;
  };

  // Throws Unsupported unless the operands have these types.
  [[gnu::noinline]] AnyLayer(const Preparation& node, const LayerOperands& operands, const Types& types)
      : positions{operands},
        input{node.input(operands.input).expect(types.input)},
        weights{node.input(operands.weights).expect(types.weights)},
        bias{node.has_input(operands.bias) ? &node.input(operands.bias).expect(types.bias) : nullptr},
        output{node.output_slot()},
        is_constant{node.is_constant(operands.weights) && (bias == nullptr || node.is_constant(operands.bias))},
        layout{operands.channel_axis == 0 || operands.channel_axis == -2 ? FilterLayout::channels_first
                                                                         : FilterLayout::channels_last} {
    output.expect(types.output);
  }

  AnyLayer(const AnyLayer&) = delete;
  AnyLayer& operator=(const AnyLayer&) = delete;
  virtual ~AnyLayer() = default;

  // Where the operands are now.
  [[nodiscard]] LayerData data() const {
    return {input.data, weights.data, bias != nullptr ? bias->data : nullptr, output.writable()};
  }

  // The fast kernel for these sizes, if there is one.
  [[nodiscard]] virtual std::optional<simd::Convolution> plan(const Preparation& node,
                                                              const ConvolutionShape& shape) const = 0;

  // simd::Product::pack(). The strides of `filter` count elements.
  virtual void pack(simd::Product& product, std::byte* memory, simd::FilterView<std::byte> filter,
                    const std::byte* biases) const = 0;

  // Adds copies of the output channels until there are `count`. Returns their weights' zero points, if they have any.
  virtual std::span<const std::int32_t> repeat_channels(int count) = 0;

  const LayerOperands positions;
  const Value& input;
  const Value& weights;
  const Value* const bias;
  const Slot& output;
  const bool is_constant;  // Whether the weights and the bias can be packed once.
  const FilterLayout layout;
};

// A reference kernel for the layers of one TypedLayer.
template <class Sizes>
using LayerRoutine = void (*)(const AnyLayer&, const Sizes&, const LayerData&);

template <class T>
[[gnu::cold]] void repeat_up_to(std::vector<T>& values, int count) {
  for (std::size_t at = 0; std::cmp_less(values.size(), count); ++at) {
    const T value = values[at];
    values.push_back(value);
  }
}

template <class In, class Weight, class Bias, class Out, class Arithmetic = LayerArithmetic<Out>>
class TypedLayer final : public AnyLayer {
 public:
  static constexpr Types own_types{TypeSet{element_type_of<In>}, TypeSet{element_type_of<Weight>},
                                   TypeSet{element_type_of<Bias>}, TypeSet{element_type_of<Out>}};

  Arithmetic arithmetic;

  TypedLayer(const Preparation& node, const LayerOperands& operands, Arithmetic given, const Types& types = own_types)
      : AnyLayer{node, operands, types}, arithmetic{std::move(given)} {}

  // With the target's arithmetic.
  [[gnu::cold]] static std::unique_ptr<AnyLayer> make(const Preparation& node, const LayerOperands& operands) {
    if constexpr (std::is_empty_v<Arithmetic>) {
      return std::unique_ptr<AnyLayer>{new TypedLayer{node, operands, {}}};
    } else {
      return std::unique_ptr<AnyLayer>{new TypedLayer{node, operands, layer_arithmetic<Out>(node, operands)}};
    }
  }

  static void convolve(const AnyLayer& layer, const ConvolutionShape& shape, const LayerData& data) {
    reference::convolution(shape, layer.layout, arithmetic_of(layer), as<In>(data.input), as<Weight>(data.weights),
                           as<Bias>(data.bias), reinterpret_cast<Out*>(data.output));
  }

  static void convolve_transposed(const AnyLayer& layer, const ConvolutionShape& shape, const LayerData& data) {
    reference::transpose_convolution({shape.window, shape.input_channels, shape.output_channels}, arithmetic_of(layer),
                                     as<In>(data.input), as<Weight>(data.weights), as<Bias>(data.bias),
                                     reinterpret_cast<Out*>(data.output));
  }

  static void convolve_volumes(const AnyLayer& layer, const reference::VolumeShape& shape, const LayerData& data) {
    reference::convolution_3d(shape, arithmetic_of(layer), as<In>(data.input), as<Weight>(data.weights),
                              as<Bias>(data.bias), reinterpret_cast<Out*>(data.output));
  }

  static void multiply(const AnyLayer& layer, const MatMulShape& shape, const LayerData& data) {
    reference::matmul(shape, arithmetic_of(layer), as<In>(data.input), as<Weight>(data.weights),
                      reinterpret_cast<Out*>(data.output));
  }

  [[nodiscard, gnu::cold]] std::optional<simd::Convolution> plan(
      [[maybe_unused]] const Preparation& node, [[maybe_unused]] const ConvolutionShape& shape) const override {
    if constexpr (has_fast_path) {
      if (simd::Convolution::can_run(shape, arithmetic)) {
        return std::optional<simd::Convolution>{
            std::in_place, node.kernels(), shape, arithmetic, sizeof(Weight) == 2, node.session().executor().workers()};
      }
    }
    return {};
  }

  void pack([[maybe_unused]] simd::Product& product, [[maybe_unused]] std::byte* memory,
            [[maybe_unused]] simd::FilterView<std::byte> filter,
            [[maybe_unused]] const std::byte* biases) const override {
    if constexpr (has_fast_path) {
      const simd::FilterView<Weight> typed{as<Weight>(filter.data), filter.channel_stride, filter.depth_stride};
      product.pack(memory, typed, as<Bias>(biases), arithmetic);
    }
  }

  std::span<const std::int32_t> repeat_channels([[maybe_unused]] int count) override {
    if constexpr (QuantizedElement<Out>) {
      repeat_up_to(arithmetic.weight_zeros, count);
      repeat_up_to(arithmetic.multipliers, count);
      return arithmetic.weight_zeros;
    } else {
      return {};
    }
  }

 private:
  static constexpr bool has_fast_path = std::same_as<In, Out> || std::same_as<Arithmetic, HybridArithmetic>;

  template <class T>
  static const T* as(const std::byte* elements) {
    return reinterpret_cast<const T*>(elements);
  }

  static const Arithmetic& arithmetic_of(const AnyLayer& layer) {
    return static_cast<const TypedLayer&>(layer).arithmetic;
  }
};

// Calls `action.operator()<L>()` with the TypedLayer of a node whose input is `In`.
template <class In, class Out = In, class Action>
Step with_layer_type(const Preparation& node, const LayerOperands& layer, const Action& action) {
  if constexpr (std::same_as<In, float>) {
    return action.template operator()<TypedLayer<In, In, In, Out>>();
  } else if constexpr (sizeof(In) == 1) {
    return action.template operator()<TypedLayer<In, In, std::int32_t, Out>>();
  } else {
    if (node.input(layer.weights).type == ElementType::int16)
      return action.template operator()<TypedLayer<In, In, std::int64_t, Out>>();
    const bool narrow = node.has_input(layer.bias) && node.input(layer.bias).type == ElementType::int32;
    return narrow ? action.template operator()<TypedLayer<In, std::int8_t, std::int32_t, Out>>()
                  : action.template operator()<TypedLayer<In, std::int8_t, std::int64_t, Out>>();
  }
}

}  // namespace qgraph::detail
