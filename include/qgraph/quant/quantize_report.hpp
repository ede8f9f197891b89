#pragma once

#include <string>
#include <vector>

#include "qgraph/quant/target_info.hpp"

namespace qgraph {

/// How one node of the float model is quantized.
struct NodeReport {
  const SchemeInfo* scheme = nullptr;  ///< Null unless it is quantized.
  bool has_given_weights = false;      ///< Whether a layer's weight scales were learned or set by hand.
  bool stays_float = false;            ///< Whether it computes on floats, before and after.
  std::string obstacle{};              ///< Why it stays in float; empty if the options asked for that.
  std::string operation{};             ///< The name of its operator.
  std::string where{};                 ///< The node, for people.
};

/// What the quantizer did.
struct QuantizeReport {
  std::vector<std::vector<NodeReport>> nodes{};  ///< By graph and NodeId. Nodes keep their ids.
  Warnings warnings{};

  /// One line that counts the nodes of each scheme, and one for those in float, by operator.
  [[nodiscard]] QGRAPH_API std::string summary() const;
};

}  // namespace qgraph
