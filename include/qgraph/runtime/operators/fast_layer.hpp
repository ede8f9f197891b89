#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "qgraph/kernels/simd/convolution.hpp"
#include "qgraph/runtime/operators/fast_path.hpp"
#include "qgraph/runtime/operators/layer.hpp"

namespace qgraph {

/// A simd::Convolution with its memory and threads.
template <class Weight, class Bias, class Arithmetic>
class FastLayer {
 public:
  /// Takes `spare_bytes` of scratch for the caller too. Throws std::bad_alloc if there is not enough memory.
  FastLayer(const Preparation& node, const ConvolutionShape& shape, Arithmetic arithmetic, std::size_t spare_bytes = 0)
      : session_{&node.session()},
        arithmetic_{std::move(arithmetic)},
        convolution_{node.kernels(), shape, arithmetic_, sizeof(Weight) == 2, session_->executor().workers()},
        packed_{session_->allocate_for_fast_path(convolution_.product().weights().bytes())} {
    session_->reserve_thread_scratch(convolution_.scratch_bytes());
    session_->reserve_scratch(spare_bytes);
  }

  [[nodiscard]] bool is_winograd() const { return convolution_.is_winograd(); }

  /// Gives it weights. `bias` may be null.
  void pack(simd::FilterView<Weight> filter, const Bias* bias) {
    convolution_.product().pack(packed_.data(), filter, bias, arithmetic_);
  }

  /// The caller's part of the scratch. It is only valid during a Step.
  template <class T>
  [[nodiscard]] T* spare() const {
    return reinterpret_cast<T*>(session_->scratch());
  }

  /// It may read a vector past the end of `input`. A hybrid layer needs the parameters of each image.
  void run(const void* input, void* output, const Affine* images = nullptr) const {
    convolution_.run(session_->executor(), session_->thread_scratch(), input, output, images);
  }

  /// The layer as a kernel that works by rows, on the node's first input. It must not move afterwards.
  [[nodiscard]] RowKernel by_rows() const {
    const Window& window = convolution_.product().shape().window;
    return {.images = window.batches,
            .y = window.y,
            .grain = convolution_.grain(),
            .least_rows = convolution_.least_rows(),
            .nanoseconds = convolution_.nanoseconds(),
            .weight_bytes = packed_.size(),
            .scratch_bytes = convolution_.scratch_bytes(),
            .run = [convolution = &convolution_](const RowJob& job) {
              convolution->run_rows(job.rows.first, job.rows.count(), job.inputs[0], job.input_row, job.output,
                                    job.scratch);
            }};
  }

 private:
  Session* session_;
  Arithmetic arithmetic_;
  simd::Convolution convolution_;
  Buffer packed_;
};

/// The layer that `rewrite` makes of a node with constant weights, packed. `rewrite.convolution()` has several copies
/// of the node's output channels, and `rewrite.rearrange()` gives its filter.
template <class Weight, class Bias, class T, class Rewrite>
auto rewritten_layer(const Preparation& node, const LayerOperands& operands, LayerArithmetic<T> arithmetic,
                     const Rewrite& rewrite, std::size_t spare_bytes = 0) {
  const ConvolutionShape shape = rewrite.convolution();
  const std::vector<Weight> filter = rewrite.rearrange(node.in<Weight>(operands.weights).data(), [&](int channel) {
    if constexpr (std::integral<T>) return arithmetic.weight_zeros[static_cast<std::size_t>(channel)];
    return 0;
  });
  const int channels = node.input(operands.weights).shape[0];
  const auto repeated = [&]<class E>(const E* values) {
    std::vector<E> all;
    for (int at = 0; values != nullptr && at < shape.output_channels; ++at) all.push_back(values[at % channels]);
    return all;
  };
  const std::vector<Bias> bias = repeated(node.in<Bias>(operands.bias).data());
  if constexpr (std::integral<T>) {
    arithmetic.weight_zeros = repeated(arithmetic.weight_zeros.data());
    arithmetic.multipliers = repeated(arithmetic.multipliers.data());
  }
  auto layer =
      std::make_shared<FastLayer<Weight, Bias, LayerArithmetic<T>>>(node, shape, std::move(arithmetic), spare_bytes);
  layer->pack({filter.data(), shape.depth()}, bias.empty() ? nullptr : bias.data());
  return layer;
}

/// Whether a layer's weights, and its bias if it has one, can be packed once in prepare.
inline bool has_constant_weights(const Preparation& node, int weights, int bias) {
  return node.is_constant(weights) && (!node.has_input(bias) || node.is_constant(bias));
}

/// What profiles call the fast path of a layer.
inline const char* fast_layer_name(const ConvolutionShape& shape) {
  return shape.is_depthwise() ? "depthwise" : "im2col";
}

}  // namespace qgraph
