#pragma once

#include <filesystem>
#include <span>

#include "qgraph/core/array.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// The array in the content of a `.npy` file. Row-major little-endian numbers are not copied; text becomes UTF-8.
QGRAPH_API Array read_npy(const Bytes& content);

/// The array in a `.npy` file, mapped into memory.
QGRAPH_API Array read_npy(const std::filesystem::path& path);

/// The content of a `.npy` file that holds `array`. Strings become NumPy's byte strings.
QGRAPH_API Bytes npy_bytes(const Array& array);

/// Writes a `.npy` file, all at once or not at all.
QGRAPH_API void write_npy(const Array& array, const std::filesystem::path& path);

/// Writes `0.npy`, `1.npy`, … into `folder`, which is created if need be: all of them or, on failure, none.
///
/// Higher-numbered files that an earlier call wrote are removed, and no other file is. Throws if a file from elsewhere
/// has the next number, since it would pass for one more result.
QGRAPH_API void write_results(std::span<const Array> arrays, const std::filesystem::path& folder);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/io/npy_impl.hpp"
#include "qgraph/io/results_impl.hpp"
#endif
