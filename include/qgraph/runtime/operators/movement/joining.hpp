#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <vector>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/kernels/reference/rescale.hpp"
#include "qgraph/kernels/simd/join.hpp"
#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/ops/movement/joining.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"
#include "qgraph/runtime/operators/movement/moves.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// Each part of a whole that is cut along `axis` is some adjacent columns of this matrix.
inline Region as_rows(const Shape& whole, int axis) {
  Region rows;
  rows.push_back({whole.elements(0, axis), whole.elements(axis)});
  rows.push_back({whole.elements(axis), 1});
  return rows;
}

// The Step that rescales an input into its columns of the output.
inline Step rescaling_step(Preparation& node, int position, const Region& columns) {
  using Types = TypeList<std::uint8_t, std::int8_t, std::int16_t>;
  return dispatch(Types{}, node.output().type, [&]<class T>() -> Step {
    const bool on_vectors = sizeof(T) == 1 && node.kernels() != Kernels::reference && !node.is_constant(position);
    return [rescale = reference::Rescaler<T>{node.input(position).affine(), node.output().affine()},
            look_up = on_vectors ? simd::byte_table_routine(node.kernels()) : nullptr, input = node.in<T>(position),
            output = node.out<T>(), first = columns.offset(), rows = columns[0], width = columns[1].count] {
      for (std::int64_t row = 0; row < rows.count; ++row) {
        const T* values = input.data() + row * width;
        T* to = output.data() + first + row * rows.stride;
        if (look_up != nullptr && width >= 8) {
          look_up(
              {rescale.table(), {reinterpret_cast<const std::byte*>(values)}, width, reinterpret_cast<std::byte*>(to)});
        } else {
          std::transform(values, values + width, to, std::cref(rescale));
        }
      }
    };
  });
}

// Joins inputs that take turns in many rows, in one pass. Empty for any others.
inline Step interleaving_step(const Preparation& node, std::int64_t rows) {
  simd::JoinJob sizes{static_cast<std::size_t>(node.input_count())};
  if (sizes.count < 2 || sizes.count > simd::JoinJob::most_inputs) return {};
  if (rows < 64 || rows > std::numeric_limits<int>::max()) return {};
  std::array<const Slot*, simd::JoinJob::most_inputs> slots{};
  std::int64_t row_bytes = 0;
  for (std::size_t at = 0; at < sizes.count; ++at) {
    const Slot& input = *(slots[at] = &node.input_slot(static_cast<int>(at)));
    if (input.is_constant() || input.shape.elements() == 0) return {};
    row_bytes += sizes.row_bytes[at] = static_cast<std::int64_t>(bytes_of(input.type, input.shape.elements() / rows));
  }
  if (row_bytes < 16) return {};  // A StridedCopy has better loops for pieces that small.
  const auto run = [=, join = QGRAPH_SIMD_SELECT(node.kernels(), join_rows)](const RowJob& job) {
    simd::JoinJob part = sizes;
    for (std::size_t at = 0; at < part.count; ++at)
      part.inputs[at] = at < 2 ? job.inputs[at] : slots[at]->data + job.rows.first * part.row_bytes[at];
    part.output = job.output;
    part.end = job.output + job.rows.count() * row_bytes;
    join(part);
  };
  return try_fast_path(node, "rows", [&] {
    return by_rows(node, {.y = {.input = static_cast<int>(rows), .output = static_cast<int>(rows)},
                          .inputs = {0, 1},
                          .nanoseconds = streaming_time(rows * (2 * row_bytes + 64)),
                          .run = run});
  });
}

inline Step prepare_join(Preparation& node, int axis, bool may_rescale) {
  const Slot& output = node.output_slot();
  if (output.shape.elements() == 0) return {};
  const auto has_one_scale = [](const Value& value) {
    return types::quantized.contains(value.type) && value.quantization().scales.size() == 1;
  };
  const Region rows = as_rows(output.shape, output.shape.resolve(axis));
  Moves moves{node};
  std::vector<Step> rescalings;
  std::int64_t first = 0;
  for (int position = 0; position < node.input_count(); ++position) {
    const Slot& input = node.input_slot(position);
    const Region columns = rows.slice(1, first, input.shape.elements() / rows[0].count);
    first += columns[1].count;
    if (may_rescale && has_one_scale(input) && has_one_scale(output) &&
        input.quantization().channel(0) != output.quantization().channel(0)) {
      rescalings.push_back(rescaling_step(node, position, columns));
    } else {
      moves.copy(input, columns.dense(), output, columns);
    }
  }
  if (Step fast = rescalings.empty() ? interleaving_step(node, rows[0].count) : Step{}) return fast;
  return [moves = std::move(moves), rescalings = std::move(rescalings)] {
    moves();
    for (const Step& rescaling : rescalings) rescaling();
  };
}

inline Step prepare_cut(Preparation& node, const Slot& input, int axis) {
  if (input.shape.elements() == 0) return {};
  const Region rows = as_rows(input.shape, axis);
  Moves moves{node};
  std::int64_t first = 0;
  for (int position = 0; position < node.output_count(); ++position) {
    const Slot& output = node.output_slot(position);
    const Region columns = rows.slice(1, first, output.shape.elements() / rows[0].count);
    first += columns[1].count;
    moves.copy(input, columns, output, columns.dense());
  }
  return moves;
}

}  // namespace detail

/// @cond
template <>
struct Kernel<Concatenation> {
  static Step prepare(const Concatenation& op, Preparation& node) {
    if (op.activation != Activation::none) unsupported("a fused activation is not supported");
    // LiteRT and Micro copy int16 values whatever their scales, and refuse int8 values whose scales differ.
    const bool copies = node.output().type == ElementType::int16 && node.target().runtime != Runtime::one;
    return detail::prepare_join(node, op.axis, !copies);
  }
};

template <>
struct Kernel<Pack> {
  static Step prepare(const Pack& op, Preparation& node) { return detail::prepare_join(node, op.axis, true); }
};

template <std::derived_from<CuttingOperator> Op>
struct Kernel<Op> {
  static Step prepare(const Op& op, Preparation& node) {
    return detail::prepare_cut(node, node.input_slot(Op::key_operand), op.cut_axis(node));
  }
};
/// @endcond

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
