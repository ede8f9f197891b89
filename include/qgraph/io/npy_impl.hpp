#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "qgraph/io/detail/npy_data.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/npy.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

QGRAPH_API Array read_npy(const Bytes& content) {
  const detail::NpyHeader header = detail::parse_npy_header(detail::characters_of(content));
  return detail::decode_npy(header, detail::stored_npy_data(header, content));
}

QGRAPH_API Array read_npy(const std::filesystem::path& path) {
  const Bytes content = map_file(path);
  return with_context([&] { return "cannot read " + quote(path.native()); }, [&] { return read_npy(content); });
}

QGRAPH_API Bytes npy_bytes(const Array& array) {
  const detail::NpyFile file = detail::encode_npy(array);
  std::vector<std::byte> content;
  content.reserve(file.header.size() + file.data.size());
  for (const auto piece : file.pieces()) content.insert(content.end(), piece.begin(), piece.end());
  return Bytes::own(std::move(content));
}

QGRAPH_API void write_npy(const Array& array, const std::filesystem::path& path) {
  const auto where = [&] { return "cannot write " + quote(path.native()); };
  replace_file(path, with_context(where, [&] { return detail::encode_npy(array); }).pieces());
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
