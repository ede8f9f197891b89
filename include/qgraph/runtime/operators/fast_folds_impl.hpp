#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "qgraph/kernels/fixed_point_math.hpp"
#include "qgraph/kernels/parts.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"
#include "qgraph/runtime/operators/fast_folds.hpp"

namespace qgraph::detail {

inline bool has_folds(const Preparation& node) {
  const Value& input = node.input(0);
  return (types::quantized | types::f32).contains(input.type) && input.shape.elements() > 0 &&
         input.shape.elements() < std::numeric_limits<int>::max() / 2;
}

// For a node whose first input and output are so many rows, each of which only makes its own.
inline RowKernel row_by_row(const Preparation& node, std::int64_t rows, int effort) {
  const Value& input = node.input(0);
  const auto bytes = static_cast<std::int64_t>(bytes_of(input.type, input.shape.elements()));
  return {.y = {.input = static_cast<int>(rows), .output = static_cast<int>(rows)},
          .nanoseconds = streaming_time(bytes) * effort};
}

QGRAPH_API Step fast_reduce_step(const Preparation& node, simd::Sought sought, reference::Lines lines,
                                 const Mapping& finish) {
  if (!has_folds(node)) return {};
  return try_fast_path(node, "vectors", [&] {
    const ElementType type = node.input(0).type;
    const simd::Reduction reduction{simd::FlippedFold::of(node.kernels(), type, sought), lines, width_of(node.input(0)),
                                    width_of(node.output()), finish.routine};
    RowKernel kernel = row_by_row(node, lines.outer, 2);
    kernel.run = [reduction, constants = finish.copy_constants()](const RowJob& job) {
      reduction.run(constants.data(), job.inputs[0], job.rows.count(), job.output);
    };
    return by_rows(node, std::move(kernel));
  });
}

QGRAPH_API Step fast_pool_step(const Preparation& node, simd::Sought sought, const Window& window, Clamp<float> clamp) {
  const Value& input = node.input(0);
  const std::int64_t largest_sum = window.taps() << std::min(bits_of(input.type), 16);
  if (!has_folds(node) || (sought == simd::Sought::sum && input.type != ElementType::float32 && largest_sum >= 1 << 23))
    return {};
  if (sought == simd::Sought::largest && input.type == ElementType::int8) clamp = {clamp.low + 128, clamp.high + 128};
  return try_fast_path(node, "vectors", [&] {
    const auto way = simd::FlippedFold::of(node.kernels(), input.type, sought);
    const double vectors = static_cast<double>(divide_up(input.shape[3] * way.fold.total_bytes, 64));
    return by_rows(node, {.images = window.batches,
                          .y = window.y,
                          .nanoseconds = static_cast<double>(window.output_pixels()) * vectors *
                                         (1.5 + 0.3 * static_cast<double>(window.taps())),
                          .run = [routine = way.fold.pool,
                                  whole = simd::PoolJob{window, input.shape[3], way.flip, clamp}](const RowJob& job) {
                            simd::PoolJob part = whole;
                            part.input = job.inputs[0];
                            part.input_row = job.input_row;
                            part.output = job.output;
                            part.first = job.rows.first;
                            part.last = job.rows.end;
                            routine(part);
                          }});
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
  node.output().expect(types::f32);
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

// Only the look-ups of the exponentials take one value at a time.
struct FastByteSoftmax {
  std::array<std::int32_t, 256> exponentials;
  simd::FlippedFold largest;
  MapRoutine rescale;
  std::int64_t depth;
  int output_bits;
  std::int32_t lowest;

  void operator()(const RowJob& job) const {
    const auto* row = reinterpret_cast<const std::uint8_t*>(job.inputs[0]);
    auto* shares = reinterpret_cast<std::int32_t*>(job.scratch);
    for (std::int64_t index = 0; index < job.rows.count(); ++index, row += depth) {
      std::byte top{};
      largest.fold.rows({reinterpret_cast<const std::byte*>(row), 1, depth, depth, &top, largest.flip});
      std::int64_t sum = 0;
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < depth; ++at) {
        const std::int32_t share = exponentials[static_cast<std::uint8_t>(std::to_integer<int>(top) - row[at])];
        shares[at] = share;
        sum += (static_cast<std::uint32_t>(share) + 2048) >> 12U;
      }
      const Multiplier reciprocal = fixed::reciprocal(sum);
      const int shift = 12 - reciprocal.exponent - output_bits;
      const simd::SlopeConstants constants{
          .positive = shift < 32 ? Multiplier{reciprocal.mantissa, -shift} : Multiplier{},
          .zero = lowest,
          .low = lowest,
          .high = lowest + (1 << output_bits) - 1};
      rescale({&constants, {job.scratch}, depth, job.output + index * depth * (output_bits / 8)});
    }
  }
};

QGRAPH_API Step fast_byte_softmax_step(const Preparation& node, const std::array<std::int32_t, 256>& exponentials) {
  if (!has_folds(node)) return {};
  return try_fast_path(node, "vectors", [&] {
    const Value& input = node.input(0);
    const ElementType type = node.output().type;
    const int bits = bits_of(type);
    RowKernel kernel = row_by_row(node, input.shape.elements() / input.shape[-1], 50);
    kernel.scratch_bytes = bytes_of(ElementType::int32, input.shape[-1]) + buffer_slack;
    kernel.run = FastByteSoftmax{exponentials,
                                 simd::FlippedFold::of(node.kernels(), input.type, simd::Sought::largest),
                                 simd::map_routines(node.kernels()).from_sums.at(bits == 8 ? 0 : 1),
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
