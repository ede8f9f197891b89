#pragma once

#include <cctype>
#include <string>
#include <vector>

#include "qgraph/io/detail/model_writer.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

QGRAPH_API Format format_of(const std::filesystem::path& path) {
  std::string extension = path.extension().native();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  require(extension == ".tflite" || extension == ".circle", quote(path.native()), " must end in .tflite or .circle");
  return extension == ".circle" ? Format::circle : Format::tflite;
}

QGRAPH_API Bytes write_model(const Model& model, Format format, const WriteOptions& options) {
  const detail::FileImage image = detail::lay_out(model, format, options);
  std::vector<std::byte> bytes;
  bytes.reserve(image.size());
  for (const auto piece : image.pieces()) bytes.insert(bytes.end(), piece.begin(), piece.end());
  return Bytes::own(std::move(bytes));
}

QGRAPH_API void write_model(const Model& model, const std::filesystem::path& path, const WriteOptions& options) {
  const Format format = format_of(path);
  const detail::FileImage image = with_context([&] { return "cannot write " + quote(path.native()); },
                                               [&] { return detail::lay_out(model, format, options); });
  replace_file(path, image.pieces());
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
