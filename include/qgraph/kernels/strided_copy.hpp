#pragma once

#include <cstddef>
#include <cstdint>

#include "qgraph/core/executor.hpp"
#include "qgraph/core/isa.hpp"
#include "qgraph/kernels/region.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// The two innermost loops of a copy, in bytes. Each round moves `unit` bytes.
struct CopyPlane {
  Loop rows;
  Loop columns;
  std::int64_t unit = 0;
  Kernels kernels = Kernels::portable;
};

}  // namespace detail

/// A planned copy of one Region to another with the same lengths. Neither planning nor copying allocates.
class StridedCopy {
 public:
  QGRAPH_API StridedCopy(const Region& from, const Region& to, std::size_t element_bytes,
                         Kernels kernels = Kernels::portable);

  /// Takes the first elements of both arrays. They may be one array, if the regions do not overlap.
  void operator()(const std::byte* from, std::byte* to) const {
    for (std::int64_t plane = 0; plane < planes_; ++plane) {
      const LoopNest::Offsets offsets = outer_.at(plane);
      copy_plane_(plane_, from + (start_.from + offsets.from), to + (start_.to + offsets.to));
    }
  }

  /// The same, on as many threads as it deserves.
  QGRAPH_API void operator()(const std::byte* from, std::byte* to, const AnyExecutor& executor) const;

 private:
  LoopNest outer_;
  LoopNest::Offsets start_;
  detail::CopyPlane plane_;
  std::int64_t planes_ = 0;
  void (*copy_plane_)(detail::CopyPlane, const std::byte*, std::byte*) = nullptr;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/kernels/strided_copy_impl.hpp"
#endif
