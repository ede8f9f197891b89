#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// Bytes that must stay untouched from step `first` to step `last`, both included.
struct Lifetime {
  std::size_t bytes = 0;
  int first = 0;
  int last = 0;
};

/// Where each lifetime goes in one block of memory.
struct MemoryPlan {
  std::vector<std::size_t> offsets;
  std::size_t bytes = 0;
  std::size_t peak_bytes = 0;  ///< The most that is alive at once: no plan can be smaller.
};

/// Places lifetimes so that two which overlap in time never overlap in memory. Offsets are sums of sizes, so aligned
/// sizes give aligned offsets.
QGRAPH_API MemoryPlan plan_memory(std::span<const Lifetime> lifetimes);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/memory_plan_impl.hpp"
#endif
