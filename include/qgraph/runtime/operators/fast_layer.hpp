#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "qgraph/runtime/operators/fast_path.hpp"
#include "qgraph/runtime/operators/typed_layer.hpp"

namespace qgraph::detail {

// A simd::Convolution with its memory and threads.
class FastLayer {
 public:
  // Takes `spare_bytes` of scratch for the caller too. Throws std::bad_alloc if there is not enough memory.
  [[gnu::cold, gnu::noinline]] FastLayer(const Preparation& node, std::shared_ptr<AnyLayer> layer,
                                         simd::Convolution&& planned, std::size_t spare_bytes = 0)
      : session_{node.session()},
        layer_{std::move(layer)},
        convolution_{std::move(planned)},
        packed_{std::make_shared<Buffer>(session_.allocate_for_fast_path(convolution_.product().weights().bytes()))} {
    session_.reserve_thread_scratch(convolution_.scratch_bytes());
    session_.reserve_scratch(spare_bytes);
    if (convolution_.is_winograd()) node.name_kernel(text("winograd ", node.kernels()));
  }

  FastLayer(const FastLayer&) = delete;
  FastLayer& operator=(const FastLayer&) = delete;
  [[gnu::cold, gnu::noinline]] ~FastLayer() = default;

  [[nodiscard]] const AnyLayer& layer() const { return *layer_; }
  [[nodiscard]] const simd::Convolution& convolution() const { return convolution_; }

  // Packs the layer's present bias, and its weights from element `first` on.
  void pack(std::int64_t first = 0) {
    const LayerData data = layer_->data();
    pack(data.weights + bytes_of(layer_->weights.type, first), data.bias);
  }

  // Packs constant weights. Layers with the same ones keep one copy, so that the steps of an unrolled recurrent network
  // find it in the cache.
  [[gnu::cold]] void pack_once() {
    pack();
    simd::PackedWeights& own = convolution_.product().weights();
    std::weak_ptr<Buffer>& known = session_.state<PackedConstants>().by_address[layer_->weights.data];
    std::shared_ptr<Buffer> earlier = known.lock();
    if (earlier != nullptr && own.is_also_in({earlier->data(), earlier->size()})) {
      headers_ = session_.allocate_for_fast_path(own.header_bytes());
      own.borrow(earlier->data(), headers_.data());
      packed_ = std::move(earlier);
    }
    known = packed_;
  }

  // As pack(), for the convolution of `rewrite`, which has one or more copies of the layer's output channels.
  template <class Rewrite>
  [[gnu::cold]] void pack_as(const Rewrite& rewrite) {
    const LayerData data = layer_->data();
    const int channels = shape().output_channels;
    const std::vector<std::byte> filter =
        rewrite.rearrange(data.weights, bytes_of(layer_->weights.type), layer_->repeat_channels(channels));
    if (data.bias == nullptr) return pack(filter.data(), nullptr);
    std::vector<std::byte> bias(bytes_of(layer_->bias->type, channels));
    for (std::size_t at = 0; at < bias.size(); ++at) bias[at] = data.bias[at % layer_->bias->bytes];
    pack(filter.data(), bias.data());
  }

  // The caller's part of the scratch. It is only valid during a Step.
  [[nodiscard]] std::byte* spare() const { return session_.scratch(); }

  // It may read a vector past the end of `input`. A hybrid layer needs the parameters of each image.
  void run(const void* input, void* output, const Affine* images = nullptr) const {
    convolution_.run(session_.executor(), session_.thread_scratch(), input, output, images);
  }

  // The layer as a kernel that works by rows, on the node's first input.
  [[nodiscard]] RowKernel by_rows() const {
    const Window& window = shape().window;
    return {.images = window.batches,
            .y = window.y,
            .grain = convolution_.grain(),
            .least_rows = convolution_.least_rows(),
            .nanoseconds = convolution_.nanoseconds(),
            .weight_bytes = packed_->size(),
            .scratch_bytes = convolution_.scratch_bytes(),
            .run = [convolution = &convolution_](const RowJob& job) {
              convolution->run_rows(job.rows.first, job.rows.count(), job.inputs[0], job.input_row, job.output,
                                    job.scratch);
            }};
  }

 private:
  struct PackedConstants {
    std::map<const std::byte*, std::weak_ptr<Buffer>> by_address;
  };

  [[nodiscard]] const ConvolutionShape& shape() const { return convolution_.product().shape(); }

  void pack(const std::byte* filter, const std::byte* bias) {
    layer_->pack(convolution_.product(), packed_->data(),
                 simd::FilterView<std::byte>::of(filter, shape(), layer_->layout), bias);
  }

  Session& session_;
  std::shared_ptr<AnyLayer> layer_;
  simd::Convolution convolution_;
  std::shared_ptr<Buffer> packed_;
  Buffer headers_;  // Only where `packed_` is another layer's.
};

// The Step that `fast` makes of a layer, which profiles call `name`, or else that of its reference kernel.
template <class Sizes>
[[gnu::cold, gnu::noinline]] Step layer_step(
    const Preparation& node, const Sizes& sizes, const char* name, std::unique_ptr<AnyLayer> made,
    Step (*fast)(const Preparation&, const Sizes&, const std::shared_ptr<AnyLayer>&), LayerRoutine<Sizes> reference) {
  const std::shared_ptr<AnyLayer> layer = std::move(made);
  if (Step step = try_fast_path(node, name, [&] { return fast(node, sizes, layer); })) return step;
  return [layer, sizes, reference] { reference(*layer, sizes, layer->data()); };
}

// What profiles call the fast path of a layer.
inline const char* fast_layer_name(const ConvolutionShape& shape) {
  return shape.is_depthwise() ? "depthwise" : "im2col";
}

}  // namespace qgraph::detail
