#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "qgraph/core/bytes.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// A file's content, mapped into memory (a pipe is read to its end). The file must not be changed in place while
/// the bytes live; replacing it, as replace_file() does, is safe.
QGRAPH_API Bytes map_file(const std::filesystem::path& path);

/// Makes `path` hold the pieces, one after another. It changes all at once or, on failure, not at all, and nothing
/// else is left behind. An existing file keeps its permissions, and a symbolic link is followed.
QGRAPH_API void replace_file(const std::filesystem::path& path, std::span<const std::span<const std::byte>> pieces);

/// The same, for content in one piece.
inline void replace_file(const std::filesystem::path& path, std::span<const std::byte> content) {
  replace_file(path, std::span{&content, 1});
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/io/file_impl.hpp"
#endif
