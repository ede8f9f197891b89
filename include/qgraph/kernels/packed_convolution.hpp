#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/kernels/simd/convolution.hpp"

namespace qgraph {

/// The interpreter's fast convolution, for plain NHWC memory and the calling thread. `T` is float, or the activation
/// type of a scheme with weights of type `Weight`. Integer results equal reference::convolution() bit for bit.
template <class T, class Weight = T>
class PackedConvolution {
  static_assert(std::same_as<T, Weight> || (std::same_as<T, std::int16_t> && std::same_as<Weight, std::int8_t>),
                "weights have the type of the inputs, or are int8 for int16 inputs");

 public:
  /// The type of the bias.
  using Bias =
      std::conditional_t<std::same_as<T, float>, float, std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>>;

  /// Packs a copy of `filter`, which is [O, H, W, I], and of `bias`, which may be empty. Throws if their sizes do not
  /// fit `shape`, and Unsupported for a layer that only reference::convolution() takes.
  PackedConvolution(const ConvolutionShape& shape, const LayerArithmetic<T>& arithmetic, std::span<const Weight> filter,
                    std::span<const Bias> bias = {}, Kernels kernels = Kernels::best)
      : convolution_{plan(shape, arithmetic, kernels)},
        weights_{lines_for(convolution_.product().weights().bytes())},
        scratch_{lines_for(convolution_.scratch_bytes())},
        input_{lines_for(static_cast<std::size_t>(input_size()) * sizeof(T))} {
    require_size("the filter", filter.size(), shape.output_channels * shape.depth());
    if (!bias.empty()) require_size("the bias", bias.size(), shape.output_channels);
    convolution_.product().pack(bytes_of(weights_), simd::FilterView<Weight>{filter.data(), shape.depth()},
                                bias.empty() ? nullptr : bias.data(), arithmetic);
  }

  // A copy would point to the weights of the original.
  PackedConvolution(const PackedConvolution&) = delete;
  PackedConvolution(PackedConvolution&&) noexcept = default;
  PackedConvolution& operator=(const PackedConvolution&) = delete;
  PackedConvolution& operator=(PackedConvolution&&) noexcept = default;
  ~PackedConvolution() = default;

  /// How many elements run() reads.
  [[nodiscard]] std::int64_t input_size() const {
    const Window& window = shape().window;
    return Shape{window.batches, window.y.input, window.x.input, shape().input_channels}.elements();
  }

  /// How many elements run() writes.
  [[nodiscard]] std::int64_t output_size() const { return shape().window.output_pixels() * shape().output_channels; }

  /// Allocates nothing. Throws if a size is wrong.
  void run(std::span<const T> input, std::span<T> output) {
    require_size("the input", input.size(), input_size());
    require_size("the output", output.size(), output_size());
    std::memcpy(bytes_of(input_), input.data(), input.size_bytes());  // The kernel reads past the end of its input.
    convolution_.run({}, {bytes_of(scratch_)}, bytes_of(input_), output.data());
  }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  // With room for one vector more.
  static std::vector<Line> lines_for(std::size_t bytes) { return std::vector<Line>(bytes / sizeof(Line) + 2); }
  static std::byte* bytes_of(std::vector<Line>& lines) { return reinterpret_cast<std::byte*>(lines.data()); }

  static void require_size(const char* what, std::size_t actual, std::int64_t expected) {
    require(std::cmp_equal(actual, expected), what, " has ", actual, " elements, and the layer needs ", expected);
  }

  static simd::Convolution plan(const ConvolutionShape& shape, const LayerArithmetic<T>& arithmetic, Kernels kernels) {
    require(is_available(kernels), "this processor cannot run the kernels ", kernels);
    require(shape.groups > 0 && shape.input_channels % shape.groups == 0 && shape.output_channels % shape.groups == 0,
            shape.groups, " groups do not divide the channels");
    if constexpr (std::integral<T>) {
      require_size("weight_zeros", arithmetic.weight_zeros.size(), shape.output_channels);
      require_size("multipliers", arithmetic.multipliers.size(), shape.output_channels);
      require(!arithmetic.wide || sizeof(T) == 2, "only int16 inputs have wide sums");
    }
    if (kernels == Kernels::reference || !simd::Convolution::can_run(shape, arithmetic))
      unsupported("there is no fast kernel for this; call reference::convolution()");
    return {kernels == Kernels::best ? best_kernels() : kernels, shape, arithmetic, sizeof(Weight) == 2, 1};
  }

  [[nodiscard]] const ConvolutionShape& shape() const { return convolution_.product().shape(); }

  simd::Convolution convolution_;
  std::vector<Line> weights_;
  std::vector<Line> scratch_;
  std::vector<Line> input_;
};

}  // namespace qgraph
