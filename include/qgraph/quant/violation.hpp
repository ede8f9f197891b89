#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "qgraph/ir/ids.hpp"

namespace qgraph {

/// One broken rule. The fields after `rule` are empty where they do not apply.
struct Violation {
  std::size_t graph = 0;
  NodeId node{};           ///< False for a rule about the whole model.
  std::string where{};     ///< The node or signature, for people.
  std::string problem{};   ///< The rule, and the values that break it, as a sentence.
  std::string rule{};      ///< Its short name, such as "bias-scale".
  std::string operand{};   ///< As in "input 2" or "output 0".
  std::string tensor{};    ///< The operand's name.
  std::string property{};  ///< What `expected` and `actual` are values of, such as "zero point".
  std::string expected{};
  std::string actual{};

  friend std::string to_string(const Violation& violation) { return violation.where + ": " + violation.problem; }
};

/// A node that neither passes nor fails, since qgraph lacks rules for it.
struct UncheckedNode {
  std::size_t graph = 0;
  NodeId node{};
  std::string where{};  ///< The node, for people.
  std::string reason{};
};

/// All that the verifier finds in a model.
struct VerifyReport {
  /// How many nodes compute in one way.
  struct Count {
    std::string scheme;  ///< A scheme's name, "float", "weights only", or "other" for conversions, indices and so on.
    std::size_t nodes = 0;
  };

  std::vector<Violation> violations{};
  std::vector<UncheckedNode> unchecked{};
  std::vector<Count> schemes{};  ///< In the order in which they first appear.
};

}  // namespace qgraph
