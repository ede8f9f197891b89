#pragma once

#include <cstdint>
#include <string>

#include "qgraph/io/detail/model_reader.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

QGRAPH_API Model read_model(const Bytes& bytes) {
  return detail::ModelReader{bytes.aligned(alignof(std::uint64_t))}.read();
}

QGRAPH_API Model read_model(const std::filesystem::path& path) {
  const Bytes bytes = map_file(path);
  return with_context([&] { return quote(path.native()); }, [&] { return read_model(bytes); });
}

QGRAPH_API std::string operator_name(OpCode code) { return wire::name_of(code); }

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
