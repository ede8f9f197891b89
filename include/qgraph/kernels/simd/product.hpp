#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>

#include "qgraph/kernels/hybrid_arithmetic.hpp"
#include "qgraph/kernels/layer_arithmetic.hpp"
#include "qgraph/kernels/simd/packed_weights.hpp"
#include "qgraph/kernels/simd/panel.hpp"

namespace qgraph::simd {

/// The arithmetic of a layer: it multiplies rows of inputs by a block of weights, and makes outputs of the sums.
class Product {
 public:
  /// For floats.
  Product(Kernels kernels, const ConvolutionShape& shape, const LayerArithmetic<float>& arithmetic,
          bool /*int16_weights*/)
      : Product{shape, routines_for<float>(kernels), Ending::floats, WeightSplit::none} {
    rescale_.clamp = arithmetic.clamp;
  }

  /// For inputs and outputs of type `T`.
  template <QuantizedElement T>
  Product(Kernels kernels, const ConvolutionShape& shape, const LayerArithmetic<T>& arithmetic, bool int16_weights)
      : Product{
            shape, routines_for<T>(kernels), ending_of(arithmetic), split_of(kernels, shape, arithmetic, int16_weights),
            routines_for<T>(kernels).sum_rows != nullptr && !(std::signed_integral<T> && is_symmetric(arithmetic))} {
    input_zero_ = arithmetic.input_zero;
    if constexpr (sizeof(T) == 1) largest_product_ = furthest_from<T>(0) * furthest_weight<T>(arithmetic.weight_zeros);
    rescale_ = {.zero = arithmetic.output_zero, .low = arithmetic.clamp.low, .high = arithmetic.clamp.high};
  }

  /// For int8 inputs and float outputs.
  Product(Kernels kernels, const ConvolutionShape& shape, const HybridArithmetic& arithmetic, bool /*int16_weights*/)
      : Product{shape, routines_for<std::int8_t>(kernels), Ending::hybrid, WeightSplit::none} {
    rescale_.clamp = arithmetic.clamp;
  }

  /// Whether every weight zero point is 0.
  template <class T>
  static bool is_symmetric(const LayerArithmetic<T>& arithmetic) {
    return std::all_of(arithmetic.weight_zeros.begin(), arithmetic.weight_zeros.end(), std::logical_not{});
  }

  /// Fills `memory` with float weights. `bias` may be null.
  void pack(std::byte* memory, FilterView<float> filter, const float* bias,
            const LayerArithmetic<float>& /*arithmetic*/) {
    weights_.pack(memory, filter);
    for (const Block& block : weights_.blocks()) {
      // Adding 0 makes -0 positive, as the first product with a 0 would, which a ZeroSkipper leaves out.
      for (int lane = 0; bias != nullptr && lane < block.channels; ++lane)
        put(initial_sums(block), lane, std::bit_cast<std::uint32_t>(bias[block.first_channel + lane] + 0.F));
    }
  }

  /// Fills `memory` with quantized weights, and all that can be worked out from them.
  template <class Weight, class Bias, QuantizedElement T>
  void pack(std::byte* memory, FilterView<Weight> filter, const Bias* bias, const LayerArithmetic<T>& arithmetic) {
    const std::span<const std::int32_t> zeros = arithmetic.weight_zeros;
    const bool by_row_sums = routines_->sum_rows != nullptr && !shape_.is_depthwise();
    const std::int32_t centre = std::same_as<Weight, std::uint8_t> ? 128 : 0;
    varying_row_factors_ =
        by_row_sums && std::adjacent_find(zeros.begin(), zeros.end(), std::not_equal_to{}) != zeros.end();
    if (by_row_sums) row_factor_ = varying_row_factors_ ? 1 : centre - zeros.front();
    const auto subtracted = [&](int channel) {
      return by_row_sums ? centre : zeros[static_cast<std::size_t>(channel)];
    };

    weights_.pack(memory, filter, subtracted, [&](const Block& block, int lane, std::int64_t sum) {
      const int channel = block.first_channel + lane;
      const std::int32_t zero = zeros[static_cast<std::size_t>(channel)];
      const auto offset = bias != nullptr ? static_cast<std::uint64_t>(bias[channel]) : 0;
      put(row_factors(block), lane, static_cast<std::uint32_t>(subtracted(channel) - zero));
      write_constants(block, lane, offset - padding_share(sum - zero * shape_.depth()),
                      arithmetic.multipliers[static_cast<std::size_t>(channel)]);
    });
  }

  /// Fills `memory` with the weights of a hybrid layer.
  void pack(std::byte* memory, FilterView<std::int8_t> filter, const float* bias, const HybridArithmetic& arithmetic) {
    weights_.pack(
        memory, filter, [](int /*channel*/) { return 0; },
        [&](const Block& block, int lane, std::int64_t sum) {
          const int channel = block.first_channel + lane;
          put(initial_sums(block), lane, static_cast<std::uint32_t>(0 - padding_share(sum)));
          constants(block, lane)
              .write_hybrid(static_cast<std::int32_t>(sum), arithmetic.weight_scales[static_cast<std::size_t>(channel)],
                            bias != nullptr ? bias[channel] : 0);
        });
  }

  /// Takes room for the sums of so many rows.
  void reserve(ScratchLayout& scratch, std::ptrdiff_t rows) {
    const std::ptrdiff_t bytes = rows * weights_.blocks().front().row_bytes;
    sums_at_ = scratch.reserve(bytes);
    doubts_at_ = scratch.reserve(rows * lane_bytes);
    totals_at_ = scratch.reserve(ending_ == Ending::wide_words ? 2 * bytes : 0);
  }

  [[nodiscard]] const ConvolutionShape& shape() const { return shape_; }
  [[nodiscard]] const Routines& routines() const { return *routines_; }
  [[nodiscard]] const BlockRoutines& routines(const Block& block) const {
    return routines_->blocks[static_cast<std::size_t>(block.vectors - 1)];
  }
  [[nodiscard]] const PackedWeights& weights() const { return weights_; }
  [[nodiscard]] PackedWeights& weights() { return weights_; }
  [[nodiscard]] std::int32_t input_zero() const { return input_zero_; }
  [[nodiscard]] std::byte* initial_sums(const Block& block) const { return weights_.header(block, 0); }

  [[nodiscard]] bool has_float_sums() const { return ending_ == Ending::floats; }

  /// In a layer of bytes, no stored input times a weight less its zero point is larger in size.
  [[nodiscard]] std::int32_t largest_product() const { return largest_product_; }

  /// The bytes of so many inputs.
  [[nodiscard]] std::ptrdiff_t input_bytes(std::ptrdiff_t count) const { return count * routines_->element_bytes; }

  /// Whether its weights are laid out for StripPanels.
  [[nodiscard]] bool reads_strips() const { return reads_strips_; }

  /// About how many vector instructions all pixels take.
  [[nodiscard]] double instructions() const {
    const int passes = weights_.split() == WeightSplit::bytes ? 2 : 1;
    const int ending = ending_ == Ending::floats ? 2 : (routines_->element_bytes == 1 ? 5 : 10);
    const double products = weights_.steps() * passes * (shape_.is_depthwise() ? 1.5 : 1);
    return static_cast<double>(shape_.window.output_pixels()) * divide_up(shape_.output_channels, routines_->lanes) *
           (products + ending);
  }

  /// For TileJob::prefetch_bytes.
  [[nodiscard]] std::size_t prefetch_bytes() const {
    return weights_.bytes() > cached_bytes ? static_cast<std::size_t>(routines_->lanes * lane_bytes) : 0;
  }

  /// A dense ByteDot multiplies by the stored weights, and makes up for their zero points with each row's sum of
  /// inputs. TileJob::row_terms must be those sums times this factor, unless it is 0.
  [[nodiscard]] std::int32_t row_factor() const { return row_factor_; }

  /// Makes the outputs of `blocks` for the pixels from `first` on. `job` gives their inputs; the rest of it is filled
  /// in here.
  void compute(const Work& work, std::span<const Block> blocks, std::int64_t first, TileJob&& job) const {
    const std::int32_t* const step_offsets = job.step_offsets;
    const std::int32_t* const row_terms = job.row_terms;
    RescaleJob rescale = rescale_job(work, blocks.front(), first, job.rows);
    job.rescale = &rescale;
    job.prefetch_bytes = prefetch_bytes();
    for (const Block& block : blocks) {
      rescale.channels = block.channels;
      rescale.constants = weights_.header(block, 2);
      job.initial = initial_sums(block);
      job.initial_stride = 0;
      job.row_terms = row_terms;
      job.row_factors = varying_row_factors_ ? row_factors(block) : nullptr;
      job.sums = rescale.sums;
      job.sum_stride = block.row_bytes;
      job.last_bytes = routines_->lanes * lane_bytes;
      job.clamp = no_clamp;
      const std::span<const Pass> passes = weights_.passes(block);
      for (const Pass& pass : passes) {
        rescale.first_part = &pass == &passes.front();
        rescale.last_part = &pass == &passes.back();
        rescale.part_shift = 8 * pass.part;
        job.steps = pass.steps;
        job.step_offsets = step_offsets + pass.first_step;
        job.weights = weights_.weights(block, pass.part, pass.first_step);
        job.upcoming =
            reinterpret_cast<std::uintptr_t>(job.weights) + static_cast<std::uintptr_t>(pass.steps * block.row_bytes);
        run_pass(block, job, rescale);
        if (ending_ == Ending::wide_words) continue;
        job.initial = rescale.sums;
        job.initial_stride = block.row_bytes;
        job.row_terms = nullptr;
        job.row_factors = nullptr;
      }
      rescale.output += block.channels * output_bytes();
    }
  }

  /// The size of one output.
  [[nodiscard]] std::ptrdiff_t output_bytes() const {
    return ending_ == Ending::hybrid ? lane_bytes : routines_->element_bytes;
  }

  /// Where a block's sums and outputs go, for the pixels from `first` on.
  [[nodiscard]] RescaleJob rescale_job(const Work& work, const Block& block, std::int64_t first, int rows) const {
    const bool each_own = shape_.window.batches > 1 && work.images != nullptr;
    return {.rows = rows,
            .channels = block.channels,
            .sums = work.scratch + sums_at_,
            .constants = weights_.header(block, 2),
            .output = work.output +
                      ((first - work.output_pixel) * shape_.output_channels + block.first_channel) * output_bytes(),
            .output_stride = shape_.output_channels * output_bytes(),
            .zero = rescale_.zero,
            .low = rescale_.low,
            .high = rescale_.high,
            .doubts = reinterpret_cast<std::int32_t*>(work.scratch + doubts_at_),
            .totals = work.scratch + totals_at_,
            .inputs = work.images + (each_own ? first - work.output_pixel : 0),
            .input_step = each_own ? 1 : 0,
            .clamp = rescale_.clamp};
  }

  /// Makes outputs of the integer sums in `job`.
  void finish(const Block& block, const RescaleJob& job) const {
    routines(block).rescale[static_cast<std::size_t>(ending_)](job);
  }

 private:
  // In 255 steps, pairs of int16 times int8 cannot overflow 32 bits; and so many keep their weights in the first cache.
  static constexpr int longest_pass = 255;
  static constexpr std::size_t cached_bytes = std::size_t{128} << 10U;

  [[gnu::cold, gnu::noinline]] Product(const ConvolutionShape& shape, const Routines& routines, Ending ending,
                                       WeightSplit split, bool may_need_row_sums = false)
      : shape_{shape},
        routines_{&routines},
        ending_{ending},
        reads_strips_{!may_need_row_sums && !may_skip_zeros(shape, routines) && suits_strips(shape, routines)},
        weights_{shape,
                 routines,
                 ending == Ending::floats ? 1 : 2 + rescale_constants,
                 split,
                 shape.is_depthwise() && ending != Ending::wide_words ? std::numeric_limits<int>::max() : longest_pass,
                 reads_strips_ ? shape.window.y.taps : 1} {}

  // That needs the rows of im2col, which cost little beside so many channels.
  static bool may_skip_zeros(const ConvolutionShape& shape, const Routines& routines) {
    return routines.zeros.mask != nullptr && shape.group_inputs() >= 16 &&
           shape.group_outputs() >= zeros::vectors * routines.lanes;
  }

  // Windows overlap, and a few whole rows fit the second cache. No lane may hold inputs of two groups.
  static bool suits_strips(const ConvolutionShape& shape, const Routines& routines) {
    const auto& [batches, y, x] = shape.window;
    const double strip =
        (static_cast<double>(x.output) * x.stride + x.taps) * shape.input_channels * (y.taps + 4 * y.stride);
    const bool fills_lanes = shape.groups == 1 || (!shape.is_depthwise() && shape.group_inputs() % routines.group == 0);
    return fills_lanes && (x.taps > x.stride || y.taps > y.stride) && x.dilation == 1 && y.dilation == 1 &&
           x.stride <= x.taps && y.stride <= y.taps && strip <= 1 << 18;
  }

  template <class T>
  static Ending ending_of(const LayerArithmetic<T>& arithmetic) {
    if constexpr (sizeof(T) == 2) return arithmetic.wide ? Ending::wide_words : Ending::words;
    return arithmetic.clamp.low == arithmetic.output_zero ? Ending::rectified_bytes : Ending::bytes;
  }

  template <class T>
  static WeightSplit split_of(Kernels kernels, const ConvolutionShape& shape, const LayerArithmetic<T>& arithmetic,
                              bool int16_weights) {
    if (int16_weights && arithmetic.wide) return WeightSplit::bytes;
    const bool on_bytes = shape.is_depthwise() && routines_for<T>(kernels).group == ByteDot::group;
    return on_bytes && !(std::signed_integral<T> && is_symmetric(arithmetic)) ? WeightSplit::excess : WeightSplit::none;
  }

  template <class T>
  static std::int32_t furthest_from(std::int32_t zero) {
    return std::max(zero - std::numeric_limits<T>::min(), std::numeric_limits<T>::max() - zero);
  }

  template <class T>
  static std::int32_t furthest_weight(std::span<const std::int32_t> zeros) {
    std::int32_t furthest = 1;
    for (const std::int32_t zero : zeros) furthest = std::max(furthest, furthest_from<T>(zero));
    return furthest;
  }

  static void put(std::byte* row, int lane, std::uint32_t value) {
    reinterpret_cast<std::uint32_t*>(row)[lane] = value;
  }

  [[nodiscard]] std::byte* row_factors(const Block& block) const { return weights_.header(block, 1); }

  [[nodiscard]] RescaleConstants constants(const Block& block, int lane) const {
    return {weights_.header(block, 2), routines_->lanes, lane};
  }

  // Padding holds the input's zero point, so what that adds is the same for every pixel, and folds into the bias.
  [[nodiscard]] std::uint64_t padding_share(std::int64_t weight_sum) const {
    return static_cast<std::uint64_t>(weight_sum * (input_zero_ + routines_->input_offset));
  }

  void write_constants(const Block& block, int lane, std::uint64_t bias, Multiplier multiplier) const {
    if (ending_ == Ending::wide_words) return constants(block, lane).write_wide(multiplier, bias);
    put(initial_sums(block), lane, static_cast<std::uint32_t>(bias));
    constants(block, lane).write_exact(multiplier);
    constants(block, lane).write_estimate(multiplier, rescale_.zero - rescale_.low);
    // The estimates of lanes without a channel must not be doubtful.
    for (int spare = lane + 1; lane + 1 == block.channels && spare % routines_->lanes != 0; ++spare)
      constants(block, spare).write_estimate({}, 0);
  }

  void run_pass(const Block& block, TileJob& job, const RescaleJob& rescale) const {
    const BlockRoutines& own = routines(block);
    const auto ending = static_cast<std::size_t>(ending_);
    const bool dense = !shape_.is_depthwise();
    if (rescale.last_part && dense && own.dense_and_rescale[ending] != nullptr)
      return own.dense_and_rescale[ending](job);
    if (rescale.last_part && ending_ == Ending::floats) {
      job.sums = rescale.output;
      job.sum_stride = rescale.output_stride;
      job.last_bytes = (block.channels - (block.vectors - 1) * routines_->lanes) * lane_bytes;
      job.clamp = rescale.clamp;
    }
    (dense ? own.dense : own.depthwise)(job);
    if (ending_ == Ending::wide_words || (rescale.last_part && ending_ != Ending::floats)) finish(block, rescale);
  }

  ConvolutionShape shape_;
  const Routines* routines_;
  Ending ending_;
  bool reads_strips_;
  PackedWeights weights_;
  RescaleJob rescale_;
  std::int32_t input_zero_ = 0;
  std::int32_t largest_product_ = 128 * 128;
  std::int32_t row_factor_ = 0;
  bool varying_row_factors_ = false;
  std::size_t sums_at_ = 0;
  std::size_t doubts_at_ = 0;
  std::size_t totals_at_ = 0;
};

}  // namespace qgraph::simd
