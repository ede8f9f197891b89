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
  // One without `own_room` is only read with read_into().
  [[gnu::cold, gnu::noinline]] RealInput(const Preparation& node, int position, bool own_room = true) {
    if (!node.has_input(position)) return;
    value_ = &node.input(position).expect(types::f32 | types::quantized);
    if (value_->type == ElementType::float32) return;
    affines_ = channel_affines(*value_);
    if (own_room) reals_ = node.allocate<float>(value_->shape.elements());
    plain_ = value_->type == ElementType::int16  ? &dequantize_channels<std::int16_t>
             : value_->type == ElementType::int8 ? &dequantize_channels<std::int8_t>
                                                 : &dequantize_channels<std::uint8_t>;
    if (node.kernels() != Kernels::reference && !node.is_constant(position) && affines_.size() == 1 &&
        value_->shape.elements() > 0)
      vectors_ = quantized_maps(node, value_->type).dequantize;
  }

  // Its present values.
  [[nodiscard]] std::span<const float> read() const { return read_into(reals_.data()); }

  // The same, in `room` unless they are floats already.
  [[nodiscard, gnu::noinline]] std::span<const float> read_into(std::byte* room) const {
    if (value_ == nullptr) return {};
    const std::int64_t count = value_->shape.elements();
    if (vectors_ != nullptr) {
      vectors_({affines_.data(), {value_->data}, count, room});
    } else if (plain_ != nullptr) {
      plain_(affines_, value_->quantization().axis, *value_, room);
    }
    return {reinterpret_cast<const float*>(plain_ != nullptr ? room : value_->data), static_cast<std::size_t>(count)};
  }

 private:
  const Value* value_ = nullptr;
  std::vector<Affine> affines_;
  Buffer reals_;
  ChannelRoutine plain_ = nullptr;
  MapRoutine vectors_ = nullptr;
};

// The Step in which `compute(input, output)` works on floats. The first input has the output's type and shape.
[[gnu::cold, gnu::noinline]] inline Step in_floats(const Preparation& node, Closure<const float*, float*> compute) {
  const Slot& output = node.output_slot();
  const bool is_float = output.type == ElementType::float32;
  if (!is_float) static_cast<void>(node.input(0).affine());
  const ChannelRoutine quantize = output.type == ElementType::int16  ? &quantize_channels<std::int16_t>
                                  : output.type == ElementType::int8 ? &quantize_channels<std::int8_t>
                                                                     : &quantize_channels<std::uint8_t>;
  const std::size_t bytes = is_float ? 0 : bytes_of(ElementType::float32, output.shape.elements());
  node.session().reserve_workspace(2 * bytes);
  return [compute = std::move(compute), &output, is_float, quantize, affine = is_float ? Affine{} : output.affine(),
          input = RealInput{node, 0, false}, &session = node.session(), bytes] {
    std::byte* results = is_float ? output.writable() : session.workspace() + bytes;
    compute(input.read_into(session.workspace()).data(), reinterpret_cast<float*>(results));
    if (!is_float) quantize({&affine, 1}, 0, {.shape = output.shape, .data = results}, output.writable());
  };
}

}  // namespace qgraph::detail
