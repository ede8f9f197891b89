#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "qgraph/kernels/simd/product.hpp"

namespace qgraph::simd {

/// Takes over a float panel in which enough inputs are 0; see zeros.hpp.
class ZeroSkipper {
 public:
  ZeroSkipper() = default;

  /// For panels of up to so many rows.
  ZeroSkipper(const Product& product, ScratchLayout& scratch, std::ptrdiff_t rows)
      : depth_{product.routines().zeros.mask != nullptr && product.weights().steps() >= 32 ? product.weights().steps()
                                                                                           : 0},
        chunks_{divide_up(depth_, zeros::steps)},
        masks_at_{scratch.reserve(rows * chunks_ * std::ptrdiff_t{sizeof(std::uint64_t)})} {}

  /// Makes the outputs of the first so many of `blocks` as it returns, which may be none.
  [[nodiscard]] std::size_t run(const Product& product, const Work& work, std::span<const Block> blocks,
                                std::int64_t first, int rows, const std::byte* inputs, std::ptrdiff_t stride) const {
    const Routines& routines = product.routines();
    const auto together = static_cast<std::size_t>(zeros::vectors / routines.max_vectors);
    std::size_t full = depth_ > 0 ? blocks.size() : 0;
    while (full > 0 && blocks[full - 1].channels < routines.max_vectors * routines.lanes) --full;
    full -= full % together;
    auto* masks = reinterpret_cast<std::uint64_t*>(work.scratch + masks_at_);
    if (full == 0 || !is_worthwhile(routines, {inputs, stride, rows, depth_, masks})) return 0;

    routines.zeros.mask({inputs, stride, rows, depth_, masks});
    const auto block_stride = static_cast<std::ptrdiff_t>(blocks[1].offset - blocks[0].offset);
    const std::ptrdiff_t bias_stride = product.initial_sums(blocks[1]) - product.initial_sums(blocks[0]);
    for (std::size_t at = 0; at < full; at += together) {
      const RescaleJob ending = product.rescale_job(work, blocks[at], first, rows);
      for (std::ptrdiff_t chunk = 0; chunk < chunks_; ++chunk) {
        const bool last = chunk + 1 == chunks_;
        const std::byte* weights = product.weights().weights(blocks[at], 0, static_cast<int>(chunk * zeros::steps));
        const std::ptrdiff_t to_next =
            last ? static_cast<std::ptrdiff_t>(together) * block_stride - chunk * zeros::steps * blocks[at].row_bytes
                 : zeros::steps * blocks[at].row_bytes;
        routines.zeros.multiply({.rows = rows,
                                 .inputs = inputs + chunk * zeros::steps * lane_bytes,
                                 .input_stride = stride,
                                 .masks = masks + chunk * rows,
                                 .weights = weights,
                                 .block_stride = block_stride,
                                 .bias = chunk == 0 ? product.initial_sums(blocks[at]) : nullptr,
                                 .bias_stride = bias_stride,
                                 .sums = ending.output,
                                 .sum_stride = ending.output_stride,
                                 .clamp = last ? ending.clamp : no_clamp,
                                 .upcoming = product.prefetch_bytes() == 0 ? 0
                                                                           : reinterpret_cast<std::uintptr_t>(weights) +
                                                                                 static_cast<std::uintptr_t>(to_next)});
      }
    }
    return full;
  }

 private:
  // Judges by a few rows. A product costs more here than in a tile, since it loads its own weights.
  [[nodiscard]] bool is_worthwhile(const Routines& routines, zeros::MaskJob sample) const {
    // A tile of one row and two vectors has too few sums to hide the latency of their products.
    if (sample.rows < 4 && routines.max_vectors <= 2) return true;
    const int spacing = divide_up(sample.rows, 4);
    sample.input_stride *= spacing;
    sample.rows = divide_up(sample.rows, spacing);
    routines.zeros.mask(sample);
    std::int64_t nonzero = 0;
    for (const std::uint64_t mask : std::span{sample.masks, static_cast<std::size_t>(sample.rows * chunks_)})
      nonzero += std::popcount(mask);
    return 3 * nonzero < std::int64_t{2} * sample.rows * depth_;
  }

  int depth_ = 0;  // 0 for a layer that it never takes.
  int chunks_ = 0;
  std::size_t masks_at_ = 0;
};

}  // namespace qgraph::simd
