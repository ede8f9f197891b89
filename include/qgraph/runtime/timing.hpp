#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "qgraph/core/define_macros.inc"

namespace qgraph {

class BasicInterpreter;

/// How long whole runs take.
struct RunTimes {
  std::int64_t runs = 0;
  double min_seconds = 0;
  double median_seconds = 0;
};

/// The fastest time seen for one node. A node that calls subgraphs includes their time.
struct LayerTime {
  std::size_t node = 0;  ///< The index of its NodeId.
  std::string operation;
  std::string name;  ///< Of its first output.
  std::string kernel;
  std::int64_t multiply_adds = 0;
  double seconds = 0;
  double peak = 0;  ///< The most such multiply-adds that one core was seen to do in a second; 0 if the node has none.
};

/// Gives every input seeded values that the model runs on: floats from 0 to 1, quantized values over their whole range,
/// and other integers 0 or 1, which suit indices, masks and counts. It runs the model to find out, and then resets it.
QGRAPH_API void fill_inputs(BasicInterpreter& interpreter, std::uint32_t seed = 0);

/// After one run to warm up, times runs on the present inputs for about `seconds`, and at least one.
QGRAPH_API RunTimes time_runs(BasicInterpreter& interpreter, double seconds);

/// The same for each node on its own, in execution order.
QGRAPH_API std::vector<LayerTime> time_layers(BasicInterpreter& interpreter, double seconds);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/timing_impl.hpp"
#endif
