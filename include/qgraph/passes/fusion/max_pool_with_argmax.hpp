#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/indexing/gathering.hpp"
#include "qgraph/ops/movement/padding.hpp"
#include "qgraph/ops/movement/slicing.hpp"
#include "qgraph/ops/reduction.hpp"
#include "qgraph/passes/fusion/custom_operators.hpp"

namespace qgraph {
namespace custom {

/// MaxPool2D, with a second output: the position of each maximum in the flattened input.
struct MaxPoolWithArgmax : TensorFlowOperator {
  static constexpr std::string_view name = "MaxPoolWithArgmax";
};

}  // namespace custom

namespace detail::rewrite {

inline std::optional<MaxPool2D> pool_in(const FlexReader& options) {
  const auto spatial = [&](std::string_view key) {
    const std::vector<std::uint64_t> listed = options.sizes(key);
    const IntegerList sizes(listed.begin(), listed.end());
    return are_lengths(sizes, 4) && sizes[0] == 1 && sizes[3] == 1 ? Shape{sizes[1], sizes[2]} : Shape{0, 0};
  };
  const Shape filter = spatial("ksize");
  const Shape strides = spatial("strides");
  const std::string padding = options.string("padding");
  // Each tap becomes a node.
  if (filter.elements() == 0 || filter.elements() > 256 || strides.elements() == 0) return std::nullopt;
  if (padding != "SAME" && padding != "VALID") return std::nullopt;
  MaxPool2D pool;
  pool.padding = padding == "SAME" ? Padding::same : Padding::valid;
  pool.filter_height = filter[0];
  pool.filter_width = filter[1];
  pool.stride_h = strides[0];
  pool.stride_w = strides[1];
  return pool;
}

// For each window and channel, the first tap that holds the maximum.
inline TensorId add_best_taps(Rewriter& rewriter, TensorId images, const Window& window) {
  const auto [y, x] = std::pair{window.y, window.x};
  const int channels = rewriter.tensor(images).shape[3];
  const int below = std::max(y.source(y.output - 1, y.taps - 1) + 1 - y.input, 0);
  const int right = std::max(x.source(x.output - 1, x.taps - 1) + 1 - x.input, 0);
  if (below + right > 0) {
    const TensorId widths = add_list(rewriter, "paddings", {4, 2}, {0, 0, y.padding, below, x.padding, right, 0, 0});
    const TensorId fill = add_vector(rewriter, "fill", {std::numeric_limits<float>::lowest()});
    images = rewriter.add(PadV2{}, {images, widths, fill});
  }
  const TensorId strides = add_list(rewriter, "strides", {1, y.stride, x.stride, 1});
  std::vector<TensorId> taps;
  for (int tap = 0; tap < window.taps(); ++tap) {
    const Shape begin{0, tap / x.taps, tap % x.taps, 0};
    const Shape end{window.batches, begin[1] + (y.output - 1) * y.stride + 1, begin[2] + (x.output - 1) * x.stride + 1,
                    channels};
    taps.push_back(rewriter.add(StridedSlice{},
                                {images, add_list(rewriter, "begin", begin), add_list(rewriter, "end", end), strides}));
  }
  Pack pack;
  pack.values_count = static_cast<int>(taps.size());
  pack.axis = 4;
  const TensorId stacked = rewriter.add(pack, taps);
  return rewriter.add(ArgMax{}, {stacked, add_list(rewriter, "axis", {}, {4})});
}

// A position is the sum of three parts: from the tap, from the window's row, and from its column and the channel.
inline TensorId add_positions(Rewriter& rewriter, TensorId taps, const Window& window, int channels,
                              bool counts_batch) {
  const int row = window.x.input * channels;
  const int batches = counts_batch ? window.batches : 1;
  std::vector<std::int32_t> offsets(static_cast<std::size_t>(window.taps()));
  std::vector<std::int32_t> rows(static_cast<std::size_t>(std::int64_t{batches} * window.y.output));
  std::vector<std::int32_t> columns(static_cast<std::size_t>(std::int64_t{channels} * window.x.output));
  for (int tap = 0; std::int32_t & offset : offsets) {
    offset = tap / window.x.taps * row + tap % window.x.taps * channels;
    ++tap;
  }
  for (int at = 0; std::int32_t & start : rows) {
    start = (at / window.y.output * window.y.input + window.y.source(at % window.y.output, 0)) * row;
    ++at;
  }
  for (int at = 0; std::int32_t & start : columns) {
    start = window.x.source(at / channels, 0) * channels + at % channels;
    ++at;
  }
  const auto constant = [&](const Shape& shape, const std::vector<std::int32_t>& values) {
    return rewriter.add_constant("positions", Array::of(shape, values));
  };
  TensorId sum = rewriter.add(Gather{}, {constant({window.taps()}, offsets), taps});
  sum = rewriter.add(Add{}, {sum, constant({batches, window.y.output, 1, 1}, rows)});
  return rewriter.add(Add{}, {sum, constant({window.x.output, channels}, columns)});
}

}  // namespace detail::rewrite

/// Turns the custom MaxPoolWithArgmax into MaxPool2D and built-in operators that find the positions.
struct ResolveCustomOpMaxPoolWithArgmax {
  static constexpr std::string_view name = "resolve_customop_max_pool_with_argmax";
  static constexpr bool is_default = false;
  using Operators = TypeList<custom::MaxPoolWithArgmax>;

  void operator()(const custom::MaxPoolWithArgmax& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const TensorId x = rewriter.input();
    if (!has_inputs(rewriter.node(), 1) || rewriter.node().outputs.size() != 2) return;
    const Shape shape = rewriter.tensor(x).shape;
    const ElementType type = rewriter.tensor(rewriter.output(1)).type;
    const FlexReader options{rewriter.node().operation.custom_options.span()};
    const std::optional<MaxPool2D> pool = pool_in(options);
    if (!pool || !is_float(rewriter, x) || !rewriter.has_fixed_shape(x) || shape.rank() != 4) return;
    if (!types::indices.contains(type) || !rewriter.target_runs<Gather>(ElementType::int32)) return;
    const Window window{shape[0], WindowAxis::slide(pool->padding, shape[1], pool->filter_height, pool->stride_h),
                        WindowAxis::slide(pool->padding, shape[2], pool->filter_width, pool->stride_w)};
    const Shape bordered{shape[0], shape[1] + window.y.taps, shape[2] + window.x.taps, shape[3]};
    if (window.output_shape(shape[3]).elements() == 0 || bordered.elements() >= 1 << 30) return;
    if (std::max(shape.elements(0, 2), shape.elements(2)) > 1 << 22) return;  // The sizes of the tables.

    bool counts_batch = false;
    options("include_batch_in_index", counts_batch);
    const TensorId values = rewriter.add(*pool, {x});
    TensorId positions = add_positions(rewriter, add_best_taps(rewriter, x, window), window, shape[3], counts_batch);
    Cast widen;
    widen.in_data_type = ElementType::int32;
    widen.out_data_type = type;
    if (type != ElementType::int32) positions = rewriter.add(widen, {positions}, {.type = type});
    rewriter.bypass(std::array{values, positions});
  }
};

}  // namespace qgraph
