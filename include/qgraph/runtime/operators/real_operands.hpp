#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/runtime/operators/elementwise.hpp"

// Quantized operands as floats, for the operators that compute in float whatever their types.
namespace qgraph::detail {

// A plain loop between floats and quantized values: the parameters of each slice along an axis, the input, the output.
using ChannelRoutine = void (*)(std::span<const Affine>, int axis, const Value&, std::byte*);

template <class Out>
void quantize_channels(std::span<const Affine> affines, int axis, const Value& input, std::byte* output) {
  const View<const float> reals{reinterpret_cast<const float*>(input.data), input.shape};
  reference::unary_per_channel([](Affine to, float real) { return to.quantize<Out>(real); }, affines, axis, reals,
                               reinterpret_cast<Out*>(output));
}

template <class In>
void dequantize_channels(std::span<const Affine> affines, int axis, const Value& input, std::byte* output) {
  const View<const In> stored{reinterpret_cast<const In*>(input.data), input.shape};
  reference::unary_per_channel([](Affine from, In value) { return from.dequantize(value); }, affines, axis, stored,
                               reinterpret_cast<float*>(output));
}

// The elements of an input as floats. It may be omitted.
class RealInput {
 public:
  [[gnu::cold, gnu::noinline]] RealInput(const Preparation& node, int position) {
    if (!node.has_input(position)) return;
    value_ = &node.input(position).expect(types::f32 | types::quantized);
    if (value_->type == ElementType::float32) return;
    affines_ = channel_affines(*value_);
    reals_ = node.allocate<float>(value_->shape.elements());
    plain_ = value_->type == ElementType::int16  ? &dequantize_channels<std::int16_t>
             : value_->type == ElementType::int8 ? &dequantize_channels<std::int8_t>
                                                 : &dequantize_channels<std::uint8_t>;
    if (node.kernels() != Kernels::reference && !node.is_constant(position) && affines_.size() == 1 &&
        reals_.size() > 0)
      vectors_ = quantized_maps(node, value_->type).dequantize;
  }

  // Its present values.
  [[nodiscard, gnu::noinline]] std::span<const float> read() const {
    if (value_ == nullptr) return {};
    const std::int64_t count = value_->shape.elements();
    if (vectors_ != nullptr) {
      vectors_({affines_.data(), {value_->data}, count, reals_.data()});
    } else if (plain_ != nullptr) {
      plain_(affines_, value_->quantization().axis, *value_, reals_.data());
    }
    return {reinterpret_cast<const float*>(plain_ != nullptr ? reals_.data() : value_->data),
            static_cast<std::size_t>(count)};
  }

 private:
  const Value* value_ = nullptr;
  std::vector<Affine> affines_;
  Buffer reals_;
  ChannelRoutine plain_ = nullptr;
  MapRoutine vectors_ = nullptr;
};

// The Step in which `compute(input, output)` works on floats. The first input has the output's type.
[[gnu::cold, gnu::noinline]] inline Step in_floats(const Preparation& node, Closure<const float*, float*> compute) {
  const Slot& output = node.output_slot();
  const bool is_float = output.type == ElementType::float32;
  if (!is_float) static_cast<void>(node.input(0).affine());
  const ChannelRoutine quantize = output.type == ElementType::int16  ? &quantize_channels<std::int16_t>
                                  : output.type == ElementType::int8 ? &quantize_channels<std::int8_t>
                                                                     : &quantize_channels<std::uint8_t>;
  return [compute = std::move(compute), &output, is_float, quantize, affine = is_float ? Affine{} : output.affine(),
          input = RealInput{node, 0}, reals = node.allocate<float>(is_float ? 0 : output.shape.elements())] {
    compute(input.read().data(), reinterpret_cast<float*>(is_float ? output.writable() : reals.data()));
    if (!is_float) quantize({&affine, 1}, 0, {.shape = output.shape, .data = reals.data()}, output.writable());
  };
}

}  // namespace qgraph::detail
