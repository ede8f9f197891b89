#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/kernels/simd/byte_softmax.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {

[[gnu::noinline]] inline bool has_folds(const Preparation& node) {
  const Value& input = node.input(0);
  return (types::quantized | types::f32).contains(input.type) && input.shape.elements() > 0 &&
         input.shape.elements() < std::numeric_limits<int>::max() / 2;
}

// For a node whose first input and output are so many rows, each of which only makes its own.
[[gnu::noinline]] inline RowKernel row_by_row(const Preparation& node, std::int64_t rows, int effort) {
  const Value& input = node.input(0);
  const auto bytes = static_cast<std::int64_t>(bytes_of(input.type, input.shape.elements()));
  return {.y = {.input = static_cast<int>(rows), .output = static_cast<int>(rows)},
          .nanoseconds = streaming_time(bytes) * effort};
}

QGRAPH_API Step fast_reduce_step(const Preparation& node, const simd::FlippedFold& way, reference::Lines lines,
                                 const Mapping& finish) {
  if (!has_folds(node)) return {};
  return try_fast_path(node, "vectors", [&] {
    const simd::Reduction reduction{way, lines, width_of(node.input(0)), width_of(node.output()), finish.routine};
    RowKernel kernel = row_by_row(node, lines.outer, 2);
    kernel.run = [reduction, constants = finish.copy_constants()](const RowJob& job) {
      reduction.run(constants.data(), job.inputs[0], job.rows.count(), job.output);
    };
    return by_rows(node, std::move(kernel));
  });
}

// Pools rows of the output. The largest of a wide window is that of its columns, which neighbouring windows share.
struct FastPool {
  void (*routine)(const simd::PoolJob&);
  simd::PoolJob whole;
  std::int64_t pixel_bytes;
  bool by_columns;

  void operator()(const RowJob& job) const {
    simd::PoolJob part = whole;
    part.input = job.inputs[0];
    part.input_row = job.input_row;
    part.output = job.output;
    part.first = job.rows.first;
    part.last = job.rows.end;
    if (!by_columns) return routine(part);

    const WindowAxis& x = whole.window.x;
    part.window.x = {.input = x.input, .output = x.input};
    part.output = job.scratch;
    simd::PoolJob across{{.x = x}, whole.channels, whole.flip, whole.clamp, job.scratch, 0, job.output, 0, 1};
    for (; part.first < job.rows.end; ++part.first, across.output += x.output * pixel_bytes) {
      part.last = part.first + 1;
      routine(part);
      routine(across);
    }
  }
};

QGRAPH_API Step fast_pool_step(const Preparation& node, const simd::FlippedFold& way, bool averages,
                               const Window& window, Clamp<float> clamp) {
  const Value& input = node.input(0);
  const std::int64_t largest_sum = window.taps() << std::min(bits_of(input.type), 16);
  if (!has_folds(node) || (averages && input.type != ElementType::float32 && largest_sum >= 1 << 23)) return {};
  if (!averages && input.type == ElementType::int8) clamp = {clamp.low + 128, clamp.high + 128};
  return try_fast_path(node, "vectors", [&] {
    const double vectors = static_cast<double>(divide_up(input.shape[3] * way.fold.total_bytes, 64));
    const auto all_taps = static_cast<double>(window.taps());
    constexpr double second_pass = 6;  // Its own cost, in taps.
    const double shared_taps =
        second_pass + window.x.taps + static_cast<double>(window.y.taps) * window.x.input / window.x.output;
    const bool by_columns = !averages && shared_taps < all_taps;
    const std::int64_t pixel_bytes = input.shape[3] * width_of(input);
    return by_rows(
        node, {.images = window.batches,
               .y = window.y,
               .nanoseconds = static_cast<double>(window.output_pixels()) * vectors *
                              (1.5 + 0.3 * (by_columns ? shared_taps : all_taps)),
               .scratch_bytes = by_columns ? static_cast<std::size_t>(window.x.input * pixel_bytes) + buffer_slack : 0,
               .run = FastPool{way.fold.pool, {window, input.shape[3], way.flip, clamp}, pixel_bytes, by_columns}});
  });
}

// The gamma and the beta of a normalization, one value for each channel, with a vector to spare.
class LearnedColumns {
 public:
  static bool are_constant(const Preparation& node) {
    return (!node.has_input(1) || node.is_constant(1)) && (!node.has_input(2) || node.is_constant(2));
  }

  LearnedColumns(const Preparation& node, std::int64_t depth) : depth_{depth} {
    if (!node.has_input(1) && !node.has_input(2)) return;
    values_.resize(static_cast<std::size_t>(2 * depth + 16));
    for (int position = 1; position <= 2; ++position) {
      if (!node.has_input(position)) continue;
      const View<const float> given = node.input(position).view<float>();
      for (std::int64_t at = 0; at < depth; ++at)
        values_.begin()[(position - 1) * depth + at] = given[at % given.size()];
    }
  }

  // `job` for these rows, from `column` on.
  [[nodiscard]] simd::NormalizeJob complete(simd::NormalizeJob job, const std::byte* input, std::byte* output,
                                            std::int64_t rows, std::int64_t column = 0) const {
    job.input = reinterpret_cast<const float*>(input) + column;
    job.output = reinterpret_cast<float*>(output) + column;
    job.rows = rows;
    job.depth = depth_;
    if (values_.empty()) return job;
    job.gamma = values_.data() + column;
    job.beta = job.gamma + depth_;
    return job;
  }

 private:
  std::int64_t depth_;
  std::vector<float> values_;
};

QGRAPH_API Step fast_normalize_step(const Preparation& node,
                                    void (*simd::FoldRoutines::*routine)(const simd::NormalizeJob&),
                                    const simd::NormalizeJob& job) {
  if (!has_folds(node) || !LearnedColumns::are_constant(node)) return {};
  return try_fast_path(node, "vectors", [&] {
    const Shape& shape = node.input(0).shape;
    RowKernel kernel = row_by_row(node, shape.elements() / shape[-1], 4);
    kernel.run = [job, learned = LearnedColumns{node, shape[-1]},
                  normalize = simd::fold_routines(node.kernels()).*routine](const RowJob& part) {
      normalize(learned.complete(job, part.inputs[0], part.output, part.rows.count()));
    };
    return by_rows(node, std::move(kernel));
  });
}

QGRAPH_API Step fast_instance_norm_step(const Preparation& node, const simd::NormalizeJob& job) {
  if (!has_folds(node) || !node.has_input(1) || !LearnedColumns::are_constant(node)) return {};
  return try_fast_path(node, "vectors", [&]() -> Step {
    return [job, learned = LearnedColumns{node, node.input(0).shape[3]}, input = PaddedInput{node, 0},
            &output = node.output_slot(), &executor = node.session().executor(),
            standardize = simd::fold_routines(node.kernels()).standardize_columns] {
      constexpr std::int64_t block = 16;  // The channels in a cache line.
      const Shape& shape = output.shape;
      const std::int64_t blocks = divide_up<std::int64_t>(shape[3], block);
      const auto part = [&](std::int64_t first, std::int64_t end, int /*worker*/) {
        for (; first < end; ++first) {
          const std::int64_t image = first / blocks * shape.elements(1) * 4;
          const std::int64_t column = first % blocks * block;
          standardize(
              learned.complete(job, input.data() + image, output.writable() + image, shape.elements(1, 3), column),
              std::min(block, shape[3] - column));
        }
      };
      for_each_part(executor, shape[0] * blocks, streaming_time(shape.elements() * 16), part);
    };
  });
}

// Integer Softmax takes short rows a few at a time through each stage, so that no stage waits for the one before.
inline constexpr std::int64_t most_softmax_rows = simd::ShareJob::most_rows;
inline std::int64_t softmax_rows(std::int64_t depth) {
  return std::clamp<std::int64_t>(2048 / depth, 1, most_softmax_rows);
}

// Only the look-ups of the exponentials take one value at a time.
struct FastByteSoftmax {
  std::array<std::uint64_t, 512> entries;  // By `256 + value - top`: the exponential, and above it its part of the sum.
  simd::FlippedFold largest;
  void (*divide)(const simd::ShareJob&);
  std::int64_t depth;
  int output_bits;
  std::int32_t lowest;

  void operator()(const RowJob& job) const {
    std::array<std::byte, most_softmax_rows> tops{};
    simd::ShareJob part{0, depth, reinterpret_cast<const std::int32_t*>(job.scratch), {}, output_bits, lowest};
    for (std::int64_t first = 0; first < job.rows.count(); first += part.rows) {
      part.rows = std::min(softmax_rows(depth), job.rows.count() - first);
      part.output = job.output + first * depth * (output_bits / 8);
      const std::byte* input = job.inputs[0] + first * depth;
      auto* shares = reinterpret_cast<std::uint32_t*>(job.scratch);
      largest.fold.rows({input, part.rows, depth, depth, tops.data(), largest.flip});
      for (std::int64_t row = 0; row < part.rows; ++row)
        part.sums.begin()[row] = look_up(input + row * depth, tops.begin()[row], shares + row * depth);
      divide(part);
    }
  }

  // The distances wrap at 256, so the table holds them twice and serves both signed and unsigned bytes.
  std::int64_t look_up(const std::byte* row, std::byte top, std::uint32_t* shares) const {
    const std::uint64_t* table = entries.data() + 256 - std::to_integer<int>(top);
    std::uint64_t sum = 0;
#pragma GCC unroll 8
    for (const std::byte* end = row + depth; row != end; ++row) {
      const std::uint64_t entry = table[std::to_integer<std::size_t>(*row)];
      *shares++ = static_cast<std::uint32_t>(entry);
      sum += entry >> 32U;
    }
    return static_cast<std::int64_t>(sum);
  }
};

// Each step of reference::Int16Softmax is one of the routines that other operators have.
struct FastWordSoftmax {
  reference::Int16Softmax plain;
  const simd::MapRoutines* maps;
  const simd::FoldRoutines* folds;
  std::int64_t depth;

  void operator()(const RowJob& job) const {
    constexpr std::size_t words = simd::type_index(ElementType::int16);
    std::array<std::int16_t, most_softmax_rows> tops{};
    std::array<std::int32_t, most_softmax_rows> sums{};
    for (std::int64_t first = 0; first < job.rows.count(); first += softmax_rows(depth)) {
      const std::int64_t rows = std::min(softmax_rows(depth), job.rows.count() - first);
      const std::byte* input = job.inputs[0] + first * depth * 2;
      folds->largest[words].rows({input, rows, depth, depth, reinterpret_cast<std::byte*>(tops.data())});
      simd::SlopeConstants step{
          .positive = plain.to_table, .negative = plain.to_table, .zero = 32767, .low = -32768, .high = 32767};
      for (std::int64_t row = 0; row < rows; ++row) {
        step.inputs[0].zero_point = tops.begin()[row];
        maps->word_slopes({&step, {input + row * depth * 2}, depth, job.scratch + row * depth * 2});
      }
      maps->interpolate({&plain.exponential, {job.scratch}, rows * depth, job.scratch});
      folds->sum[words].rows({job.scratch, rows, depth, depth, reinterpret_cast<std::byte*>(sums.data())});
      step = {.high = 32767};
      for (std::int64_t row = 0; row < rows; ++row) {
        const auto [factor, bits] = plain.inverse_of(sums.begin()[row]);
        step.positive = step.negative = {static_cast<std::int32_t>(factor << (31 - bits)), 1};  // It rounds once.
        maps->word_slopes({&step, {job.scratch + row * depth * 2}, depth, job.output + (first + row) * depth * 2});
      }
    }
  }
};

QGRAPH_API Step fast_word_softmax_step(const Preparation& node, const reference::Int16Softmax& softmax) {
  if (!has_folds(node) || node.input(0).shape[-1] >= 1 << 16) return {};  // The sums must fit 32 bits.
  return try_fast_path(node, "vectors", [&] {
    const Shape& shape = node.input(0).shape;
    RowKernel kernel = row_by_row(node, shape.elements() / shape[-1], 30);
    kernel.scratch_bytes = bytes_of(ElementType::int16, softmax_rows(shape[-1]) * shape[-1]) + buffer_slack;
    kernel.run =
        FastWordSoftmax{softmax, &simd::map_routines(node.kernels()), &simd::fold_routines(node.kernels()), shape[-1]};
    return by_rows(node, std::move(kernel));
  });
}

QGRAPH_API Step fast_byte_softmax_step(const Preparation& node, const std::array<std::int32_t, 256>& exponentials) {
  if (!has_folds(node)) return {};
  return try_fast_path(node, "vectors", [&] {
    const Value& input = node.input(0);
    const ElementType type = node.output().type;
    const int bits = bits_of(type);
    RowKernel kernel = row_by_row(node, input.shape.elements() / input.shape[-1], 50);
    kernel.scratch_bytes = bytes_of(ElementType::int32, softmax_rows(input.shape[-1]) * input.shape[-1]) + buffer_slack;
    std::array<std::uint64_t, 512> entries{};
    for (std::size_t at = 0; at < entries.size(); ++at) {
      const std::int32_t share = exponentials[(512 - at) % 256];
      entries[at] = static_cast<std::uint64_t>(std::int64_t{rounding_shift_right(share, 12)} << 32 | share);
    }
    kernel.run = FastByteSoftmax{entries,
                                 {simd::fold_of<std::uint8_t, true>(node.kernels()),
                                  simd::FlippedFold::flip_for(input.type, simd::Sought::largest)},
                                 QGRAPH_SIMD_SELECT(node.kernels(), divide_shares),
                                 input.shape[-1],
                                 bits,
                                 type == ElementType::uint8 ? 0 : -(1 << bits) / 2};
    return by_rows(node, std::move(kernel));
  });
}

QGRAPH_API Step row_step(const Preparation& node, const Mapping& mapping) {
  return [routine = mapping.routine, constants = mapping.copy_constants(), &input = node.input(0),
          &output = node.output_slot(), &executor = node.session().executor()] {
    const std::int64_t depth = input.shape[-1];
    const std::int64_t count = input.shape.elements();
    const auto part = [&](std::int64_t first, std::int64_t end, int /*worker*/) {
      for (std::int64_t at = first * depth; at < end * depth; at += depth)
        routine(
            {constants.data(), {input.data + at * width_of(input)}, depth, output.writable() + at * width_of(output)});
    };
    if (count > 0) for_each_part(executor, count / depth, 2 * static_cast<double>(count), part);
  };
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
