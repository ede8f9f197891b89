#pragma once

#include <memory>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/kernels/reference/resize.hpp"
#include "qgraph/kernels/simd/maps.hpp"
#include "qgraph/kernels/simd/resize.hpp"
#include "qgraph/ops/resize.hpp"
#include "qgraph/runtime/operators/fast_path.hpp"

namespace qgraph {
namespace detail {

// What `(axis.*entry)(position)` gives for each row or column of a node's output.
template <class Entry>
class ResizeTable {
 public:
  ResizeTable(const ResizeOperator& op, const Preparation& node, int axis,
              Entry (ResizeAxis::*entry)(std::int64_t) const)
      : buffer_{node.allocate<Entry>(node.output().shape[axis])} {
    const ResizeAxis resized{node.input(0).shape[axis], node.output().shape[axis], op.align_corners,
                             op.half_pixel_centers};
    for (std::int64_t at = 0; at < resized.output; ++at) {
      std::construct_at(buffer_.data<Entry>() + at, (resized.*entry)(at));
    }
  }

  [[nodiscard]] std::span<const Entry> entries() const {
    return {buffer_.data<Entry>(), buffer_.size() / sizeof(Entry)};
  }

 private:
  Buffer buffer_;
};

// luci-interpreter resizes uint8 with LiteRT's optimized kernels, which round otherwise.
inline bool resizes_as_optimized(const Preparation& node) {
  return node.target().runtime == Runtime::one && node.input(0).type == ElementType::uint8;
}

template <class Tap>
Step fast_bilinear_step(const ResizeBilinear& op, const Preparation& node, Tap (ResizeAxis::*tap)(std::int64_t) const) {
  return try_fast_path(node, "vectors", [&]() -> Step {
    const Shape& from = node.input(0).shape;
    const Shape& to = node.output().shape;
    const simd::ResizeJob sizes{from[1], from[2], to[1], to[2], to[3], nullptr, nullptr, resizes_as_optimized(node)};
    node.session().reserve_thread_scratch(2 * static_cast<std::size_t>(sizes.line_bytes()));
    return [sizes, routine = simd::resize_routines(node.kernels()).at(simd::type_index(node.output().type)),
            rows = ResizeTable{op, node, 1, tap}, columns = ResizeTable{op, node, 2, tap}, input = PaddedInput{node, 0},
            &output = node.output_slot(), &session = node.session()] {
      const auto part = [&](std::int64_t first, std::int64_t end, int worker) {
        simd::ResizeJob job = sizes;
        job.rows = rows.entries().data();
        job.columns = columns.entries().data();
        job.input = input.data();
        job.output = output.writable();
        job.scratch = session.thread_scratch().of(worker);
        job.first = first;
        job.last = end;
        routine(job);
      };
      for_each_part(session.executor(), output.shape.elements(0, 2), streaming_time(8 * output.shape.elements()), part);
    };
  });
}

}  // namespace detail

/// @cond
template <>
struct Kernel<ResizeNearestNeighbor> {
  static Step prepare(const ResizeNearestNeighbor& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    const bool fixed_point = detail::resizes_as_optimized(node) && !op.align_corners && !op.half_pixel_centers;
    const auto source = fixed_point ? &ResizeAxis::nearest_in_fixed_point : &ResizeAxis::nearest;
    return [rows = detail::ResizeTable{op, node, 1, source}, columns = detail::ResizeTable{op, node, 2, source},
            &input = node.input(0), &output = node.output_slot(), &executor = node.session().executor()] {
      const auto part = [&](std::int64_t first, std::int64_t end, int /*worker*/) {
        reference::resize_nearest(input.shape, bytes_of(input.type), rows.entries(), columns.entries(), input.data,
                                  static_cast<std::size_t>(first), static_cast<std::size_t>(end), output.writable());
      };
      for_each_part(executor, output.shape.elements(0, 2), streaming_time(2 * static_cast<std::int64_t>(output.bytes)),
                    part);
    };
  }
};

template <>
struct Kernel<ResizeBilinear> {
  template <class T>
  static Step prepare(const ResizeBilinear& op, Preparation& node) {
    if (node.output().shape.elements() == 0) return {};
    if constexpr (std::signed_integral<T>) {
      return step<T, reference::FixedPointBlend<T>>(op, node, &ResizeAxis::tap_in_fixed_point);
    } else if constexpr (std::same_as<T, float>) {
      return step<T, reference::FloatBlend<T, false>>(op, node, &ResizeAxis::tap);
    } else {
      return detail::resizes_as_optimized(node) ? step<T, reference::FloatBlend<T, true>>(op, node, &ResizeAxis::tap)
                                                : step<T, reference::FloatBlend<T, false>>(op, node, &ResizeAxis::tap);
    }
  }

 private:
  template <class T, class Blend, class Tap>
  static Step step(const ResizeBilinear& op, Preparation& node, Tap tap) {
    if (Step fast = detail::fast_bilinear_step(op, node, tap)) return fast;
    return [rows = detail::ResizeTable{op, node, 1, tap}, columns = detail::ResizeTable{op, node, 2, tap},
            input = node.in<T>(0), output = node.out<T>()] {
      reference::resize_bilinear<Blend>(input.shape(), rows.entries(), columns.entries(), input.data(), output.data());
    };
  }
};
/// @endcond

}  // namespace qgraph
