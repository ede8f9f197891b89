#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/kernels/convolution_shape.hpp"
#include "qgraph/kernels/simd/routines.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::simd {

/// A filter in any layout: `data[channel * channel_stride + depth * depth_stride]`, where `depth` counts through the
/// rows, columns and input channels of one output channel.
template <class Weight>
struct FilterView {
  const Weight* data = nullptr;
  std::ptrdiff_t channel_stride = 0;
  std::ptrdiff_t depth_stride = 1;

  /// A view of `data`, stored as `layout` says.
  static FilterView of(const Weight* data, const ConvolutionShape& shape, FilterLayout layout) {
    return layout == FilterLayout::channels_first ? FilterView{data, shape.depth(), 1}
                                                  : FilterView{data, 1, shape.output_channels};
  }

  [[nodiscard]] Weight at(std::ptrdiff_t channel, std::ptrdiff_t depth) const {
    return data[channel * channel_stride + depth * depth_stride];
  }
};

/// Into how many parts weights that are too large for a Dot may be split, and how.
enum class WeightSplit : std::uint8_t {
  none = 1,
  bytes = 2,   ///< 16-bit weights as a low and a high byte, so that hundreds of products fit 32 bits.
  excess = 3,  ///< 9-bit differences from a zero point as what fits int8, and what is left of that.
};

/// Channels that are computed together: a few vectors of one group.
struct Block {
  int group = 0;
  int first_channel = 0;
  int channels = 0;
  int vectors = 0;
  std::ptrdiff_t row_bytes = 0;   ///< Of one step of its weights, and of one row of its sums.
  std::size_t offset = 0;         ///< Of its part of the memory, which starts with its header.
  std::size_t header_offset = 0;  ///< The same, unless the headers lie apart from the weights.
  std::size_t passes = 0;         ///< Without those at the end whose weights are all 0.
};

/// One sweep over some steps, with one part of the weights.
struct Pass {
  int first_step = 0;
  int steps = 0;
  int part = 0;
};

/// A layer's weights in the order that the tiles read them: block by block, a header and then step by step.
class PackedWeights {
 public:
  /// Lays the blocks out, with passes of at most `longest_pass` steps. A dense filter is cut into `runs` equal parts,
  /// each of which starts a new step.
  PackedWeights(const ConvolutionShape& shape, const Routines& routines, int header_rows, WeightSplit split,
                int longest_pass, int runs)
      : group_{routines.group}, header_rows_{header_rows}, split_{split} {
    // A dense lane holds neighbours in depth; a depthwise lane holds the rows of one column.
    const Window window = upright(shape.window);
    const int length = shape.is_depthwise() ? window.y.taps : static_cast<int>(shape.depth() / runs);
    const int columns = window.x.taps;
    order_ = shape.is_depthwise() ? Order{columns, length, 1, columns, 1, columns}
                                  : Order{runs, length, length, 1, divide_up(length, group_), 1};
    steps_ = order_.runs * divide_up(length, group_);
    const int parts = static_cast<int>(split);
    const int pass_steps = divide_up(steps_, divide_up(steps_, std::min(longest_pass, steps_)));
    for (int part = 0; part < parts; ++part) {
      for (int first = 0; first < steps_; first += pass_steps)
        passes_.push_back({first, std::min(pass_steps, steps_ - first), part});
    }

    const int channels = shape.is_depthwise() ? shape.output_channels : shape.group_outputs();
    const int vectors = divide_up(channels, routines.lanes);
    const int count = divide_up(vectors, routines.max_vectors);
    blocks_in_group_ = static_cast<std::size_t>(count);
    for (int group = 0; group < shape.output_channels / channels; ++group) {
      for (int block = 0, first = 0; block < count; ++block, first += blocks_.back().channels) {
        // Full blocks first, but no last one of a single vector, whose tile is bound by its loads.
        const int left = vectors - first / routines.lanes;
        const int most = routines.max_vectors;
        const int width = left == most + 1 && most > 2 && !shape.is_depthwise() ? most - 1 : std::min(left, most);
        const int lanes = width * routines.lanes;
        blocks_.push_back({group, group * channels + first, std::min(lanes, channels - first), width,
                           std::ptrdiff_t{lanes} * lane_bytes, bytes_, bytes_, passes_.size()});
        bytes_ += static_cast<std::size_t>(blocks_.back().row_bytes) * block_rows();
      }
    }
  }

  /// How much memory it needs, aligned to 64 bytes.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Packs float weights into `memory`, which must outlive its use. It leaves the headers as zeros.
  void pack(std::byte* memory, FilterView<float> filter) {
    clear(memory);
    for (Block& block : blocks_) {
      for (int step = 0; filter.channel_stride == 1 && step < steps_; ++step) {
        const std::ptrdiff_t depth = step;
        std::copy_n(filter.data + block.first_channel + depth * filter.depth_stride, block.channels,
                    reinterpret_cast<float*>(weights(block, 0, step)));
      }
      if (filter.channel_stride != 1) pack_block<FloatDot>(block, filter, {});
    }
  }

  /// Packs integer weights, each less `subtracted(channel)`. For each channel, it calls
  /// `packed(block, lane, the sum of its stored weights)`. Neither form allocates, so weights may change between runs.
  template <std::integral Weight, class Subtracted, class Packed>
  void pack(std::byte* memory, FilterView<Weight> filter, const Subtracted& subtracted, const Packed& packed) {
    clear(memory);
    for (Block& block : blocks_) {
      if (split_ == WeightSplit::excess) block.passes = 1;
      PerLane<std::int32_t> offsets{};
      for (int lane = 0; lane < block.channels; ++lane)
        offsets[static_cast<std::size_t>(lane)] = subtracted(block.first_channel + lane);
      const PerLane<std::int64_t> sums = sizeof(Weight) == 1 && group_ == ByteDot::group
                                             ? pack_block<ByteDot>(block, filter, offsets)
                                             : pack_block<WordDot>(block, filter, offsets);
      for (int lane = 0; lane < block.channels; ++lane) packed(block, lane, sums[static_cast<std::size_t>(lane)]);
    }
  }

  /// How much of bytes() the headers take.
  [[nodiscard]] std::size_t header_bytes() const {
    return bytes_ / block_rows() * static_cast<std::size_t>(header_rows_);
  }

  /// Whether `other`, the memory of another layer, holds the same weights in the same places. Its headers may differ.
  [[nodiscard]] bool is_also_in(std::span<const std::byte> other) const {
    return other.size() == bytes_ && std::all_of(blocks_.begin(), blocks_.end(), [&](const Block& block) {
             const std::byte* own = weights(block, 0, 0);
             const auto size = static_cast<std::size_t>(weights(block, static_cast<int>(split_), 0) - own);
             return std::memcmp(own, other.data() + (own - memory_), size) == 0;
           });
  }

  /// Gives up its own memory: it reads the weights in `other` from now on, and moves its headers to `headers`.
  /// It must not be packed again.
  void borrow(std::byte* other, std::byte* headers) {
    std::size_t offset = 0;
    for (Block& block : blocks_) {
      const auto size = static_cast<std::size_t>(header_rows_ * block.row_bytes);
      std::memcpy(headers + offset, header(block, 0), size);
      block.header_offset = std::exchange(offset, offset + size);
    }
    memory_ = other;
    headers_ = headers;
  }

  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }
  [[nodiscard]] std::span<const Pass> passes(const Block& block) const { return {passes_.data(), block.passes}; }
  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] WeightSplit split() const { return split_; }

  /// Takes those blocks off the front of `some` that are of one group.
  [[nodiscard]] std::span<const Block> take_group(std::span<const Block>& some) const {
    const Block* end = blocks_.data() + (static_cast<std::size_t>(some.front().group) + 1) * blocks_in_group_;
    const std::span<const Block> taken = some.first(std::min(some.size(), static_cast<std::size_t>(end - some.data())));
    some = some.subspan(taken.size());
    return taken;
  }

  [[nodiscard]] std::byte* header(const Block& block, std::ptrdiff_t row) const {
    return headers_ + block.header_offset + row * block.row_bytes;
  }

  [[nodiscard]] std::byte* weights(const Block& block, int part, int step) const {
    return memory_ + block.offset + (header_rows_ + std::ptrdiff_t{part} * steps_ + step) * block.row_bytes;
  }

 private:
  template <class T>
  using PerLane = std::array<T, 64>;

  // A channel's weights are `runs` of `length`. These strides lead from one run, and one weight or lane, to the next.
  struct Order {
    int runs = 0;
    int length = 0;
    std::ptrdiff_t run_depths = 0;
    std::ptrdiff_t weight_depths = 0;
    int run_steps = 0;
    int lane_steps = 0;
  };

  // So many weights of each channel at a time, so that both what is read and what is written stay in the first cache.
  static constexpr int piece = 32;

  // So many channels at a time, where they are neighbours in the filter.
  static constexpr std::size_t across = 16;

  [[nodiscard]] std::size_t block_rows() const {
    return static_cast<std::size_t>(header_rows_ + static_cast<std::ptrdiff_t>(split_) * steps_);
  }

  void clear(std::byte* memory) {
    memory_ = memory;
    headers_ = memory;
    std::memset(memory, 0, bytes_);
  }

  template <class Kind, class Weight>
  PerLane<std::int64_t> pack_block(Block& block, FilterView<Weight> filter,
                                   const PerLane<std::int32_t>& subtracted) const {
    PerLane<std::int64_t> sums{};
    const std::ptrdiff_t stride = order_.weight_depths * filter.depth_stride;
    for (int run = 0; run < order_.runs; ++run) {
      for (int first = 0; first < order_.length; first += piece) {
        const int count = std::min(piece, order_.length - first);
        const Weight* from = filter.data + block.first_channel * filter.channel_stride +
                             run * order_.run_depths * filter.depth_stride + first * stride;
        std::byte* to = weights(block, 0, run * order_.run_steps + first / Kind::group * order_.lane_steps);
        const auto channels = static_cast<std::size_t>(block.channels);
        std::size_t lane = 0;
        if constexpr (std::integral<Weight>) {
          const bool is_across = filter.channel_stride == 1 && split_ == WeightSplit::none;
          for (; is_across && lane + across <= channels; lane += across, from += across, to += across * lane_bytes)
            pack_across<Kind>(block, from, stride, count, &subtracted[lane], &sums[lane], to);
        }
        for (; lane < channels; ++lane) {
          sums[lane] += count == piece && stride == 1 && split_ == WeightSplit::none
                            ? pack_plain<Kind>(block, from, subtracted[lane], to)
                            : pack_any<Kind>(block, from, stride, count, subtracted[lane], to);
          from += filter.channel_stride;
          to += lane_bytes;
        }
      }
    }
    return sums;
  }

  // Loops of a fixed length, which compilers vectorize.
  template <class Kind, class Weight>
  std::int32_t pack_plain(const Block& block, const Weight* from, std::int32_t subtracted, std::byte* to) const {
    using Packed = typename Kind::Weight;
    std::array<Packed, piece> values;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::int32_t sum = 0;
    for (std::size_t at = 0; at < piece; ++at) {
      values[at] = static_cast<Packed>(from[at] - static_cast<decltype(+Weight{})>(subtracted));
      if constexpr (std::integral<Weight>) sum += from[at];
    }
    const std::ptrdiff_t step_bytes = block.row_bytes * order_.lane_steps;
    QGRAPH_UNROLL for (std::size_t at = 0; at < piece; at += Kind::group, to += step_bytes)
        std::memcpy(to, &values[at], lane_bytes);
    return sum;
  }

  template <class Kind, class Weight>
  void pack_across(const Block& block, const Weight* from, std::ptrdiff_t stride, int count,
                   const std::int32_t* subtracted, std::int64_t* sums, std::byte* to) const {
    using Packed = typename Kind::Weight;
    constexpr std::size_t group = Kind::group;
    std::array<Packed, across> zeros{};
    for (std::size_t lane = 0; lane < across; ++lane) zeros[lane] = static_cast<Packed>(subtracted[lane]);
    std::array<std::int32_t, across> totals{};
    for (int first = 0; first < count; first += Kind::group, to += block.row_bytes * order_.lane_steps) {
      std::array<std::array<Packed, across>, group> rows{};
      for (int row = 0; row < std::min(Kind::group, count - first); ++row, from += stride) {
        std::array<Weight, across> stored;  // NOLINT(cppcoreguidelines-pro-type-member-init)
        std::memcpy(stored.data(), from, sizeof(stored));
        for (std::size_t lane = 0; lane < across; ++lane) {
          totals[lane] += stored[lane];
          rows[static_cast<std::size_t>(row)][lane] = static_cast<Packed>(stored[lane] - zeros[lane]);
        }
      }
      std::array<Packed, across * group> step;  // NOLINT(cppcoreguidelines-pro-type-member-init)
      for (std::size_t lane = 0; lane < across; ++lane) {
        QGRAPH_UNROLL for (std::size_t row = 0; row < group; ++row) step[lane * group + row] = rows[row][lane];
      }
      std::memcpy(to, step.data(), sizeof(step));
    }
    for (std::size_t lane = 0; lane < across; ++lane) sums[lane] += totals[lane];
  }

  template <class Kind, class Weight>
  std::int32_t pack_any(Block& block, const Weight* from, std::ptrdiff_t stride, int count, std::int32_t subtracted,
                        std::byte* first) const {
    using Packed = typename Kind::Weight;
    const std::ptrdiff_t step_size = block.row_bytes / static_cast<std::ptrdiff_t>(sizeof(Packed));
    const std::ptrdiff_t part_size = step_size * steps_;
    const std::ptrdiff_t lane_stride = order_.lane_steps * step_size;
    const WeightSplit split = split_;
    std::int32_t sum = 0;
    for (std::ptrdiff_t at = 0; at < count; ++at) {
      Packed* to = reinterpret_cast<Packed*>(first) + at / Kind::group * lane_stride + at % Kind::group;
      if constexpr (std::integral<Weight>) {
        const int stored = int{from[at * stride]};
        sum += stored;
        int rest = stored - subtracted;
        if (split == WeightSplit::bytes) {
          const int low = ((rest + 128) & 255) - 128;
          to[part_size] = static_cast<Packed>((rest - low) / 256);
          rest = low;
        }
        for (std::size_t part = 1; split == WeightSplit::excess && rest != saturate<Packed>(rest); to += part_size) {
          *to = saturate<Packed>(rest);
          rest -= *to;
          block.passes = std::max(block.passes, ++part);
        }
        *to = static_cast<Packed>(rest);
      } else {
        *to = from[at * stride];
      }
    }
    return sum;
  }

  int group_;
  int header_rows_;
  WeightSplit split_;
  Order order_;
  int steps_;
  std::size_t blocks_in_group_;
  std::vector<Pass> passes_;
  std::vector<Block> blocks_;
  std::size_t bytes_ = 0;
  std::byte* memory_ = nullptr;
  std::byte* headers_ = nullptr;
};

}  // namespace qgraph::simd

#include "qgraph/core/undefine_macros.inc"
