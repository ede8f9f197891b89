#pragma once

#include <concepts>
#include <filesystem>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/io/npy.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// Opens one `.npy` file for each input of a model. Each holds the samples along its first axis, and only those that
/// are in use are in memory.
QGRAPH_API Samples read_samples(const std::vector<std::filesystem::path>& paths);

/// The same, with the paths as arguments.
template <std::convertible_to<std::filesystem::path>... Paths>
Samples read_samples(const Paths&... paths) {
  return read_samples(std::vector<std::filesystem::path>{std::filesystem::path{paths}...});
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/io/samples_impl.hpp"
#endif
