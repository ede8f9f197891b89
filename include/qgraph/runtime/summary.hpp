#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qgraph/ir/tensor.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

struct InterpreterOptions;
struct Model;
class KernelSet;

/// What a model takes, gives, holds and costs.
struct Summary {
  /// An input or output.
  struct Port {
    std::string name;  ///< The tensor's, or in a signature the one that callers use.
    ElementType type = ElementType::float32;
    Shape shape;  ///< With -1 for each dimension that may change.
    Quantization quantization;
  };

  /// The main graph or a signature. Ports are in the order of the graph's inputs and outputs.
  struct Interface {
    std::string name;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
  };

  /// All nodes of one operator.
  struct OperatorUse {
    std::string name;
    bool is_custom = false;
    std::size_t nodes = 0;
    std::int64_t multiply_adds = 0;
  };

  Interface main;
  std::vector<Interface> signatures{};
  std::vector<OperatorUse> operators{};  ///< Over all subgraphs, by name.
  std::vector<std::string> metadata{};   ///< The entries' names.
  std::string description;
  std::size_t subgraphs = 0;
  std::size_t nodes = 0;
  std::size_t tensors = 0;
  std::size_t constant_bytes = 0;            ///< A buffer that tensors share counts once.
  std::int64_t multiply_adds = 0;            ///< At the declared shapes, with each node of each subgraph counted once.
  std::optional<std::size_t> arena_bytes{};  ///< Absent if the model cannot be prepared.
  std::string cannot_run{};                  ///< Why it is absent.
};

/// Describes any model, also one that `kernels` cannot run.
QGRAPH_API Summary summarize(const Model& model, const KernelSet& kernels, const InterpreterOptions& options);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/summary_impl.hpp"
#endif
