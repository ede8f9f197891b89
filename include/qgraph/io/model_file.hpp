#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "qgraph/core/bytes.hpp"
#include "qgraph/io/write_options.hpp"
#include "qgraph/ir/model.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// Reads and checks a Circle or TFLite file; its content tells which. Constants stay in the mapped file.
QGRAPH_API Model read_model(const std::filesystem::path& path);

/// Reads and checks a model in memory. Constants share `bytes`.
QGRAPH_API Model read_model(const Bytes& bytes);

/// Writes a model in the format of the path's extension. The file changes all at once or, on failure, not at all.
QGRAPH_API void write_model(const Model& model, const std::filesystem::path& path, const WriteOptions& options = {});

/// The bytes of a model's file. The same model always gives the same bytes.
QGRAPH_API Bytes write_model(const Model& model, Format format, const WriteOptions& options = {});

/// The format of a `.tflite` or `.circle` path, in either case; throws for any other extension.
QGRAPH_API Format format_of(const std::filesystem::path& path);

/// The schemas' name for an operator code, as in "CONV_2D", or "operator 300" for one that they lack.
QGRAPH_API std::string operator_name(OpCode code);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/io/read_model_impl.hpp"
#include "qgraph/io/write_model_impl.hpp"
#endif
