#pragma once

#include <cstddef>
#include <map>
#include <utility>

#include "qgraph/core/bytes.hpp"

namespace qgraph::detail {

// A number for each range of memory. Many tensors may share a buffer, and work on it must be done only once.
using ByPlace = std::map<std::pair<const std::byte*, std::size_t>, std::size_t>;

inline ByPlace::key_type place_of(const Bytes& bytes) { return {bytes.data(), bytes.size()}; }

}  // namespace qgraph::detail
