#pragma once

#include <cstdint>

namespace qgraph {

/// How a model is written.
struct WriteOptions {
  /// Record each node's origins in ONE's source and op tables. A model that was read with them keeps them anyway.
  bool origins = false;
  /// A model of more bytes than this keeps its constants after the FlatBuffer, which older runtimes cannot read.
  /// The default is the most that a FlatBuffer can hold.
  std::uint64_t inline_limit = 0x7ffffffe;
};

}  // namespace qgraph
