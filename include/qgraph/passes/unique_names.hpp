#pragma once

#include <string>
#include <unordered_map>

#include "qgraph/ir/graph.hpp"

namespace qgraph {

/// Hands out tensor names that a graph does not have yet.
class UniqueNames {
 public:
  explicit UniqueNames(const Graph& graph) {
    clashes_.reserve(2 * graph.tensor_id_limit());
    for (const TensorId id : graph.tensors()) clashes_.try_emplace(graph.tensor(id).name);
  }

  [[nodiscard]] bool is_free(const std::string& name) const { return !clashes_.contains(name); }

  /// `wanted`, with a number after it if it is taken.
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    while (!clashes_.try_emplace(name).second) name = text(wanted, "_", ++clashes_.try_emplace(wanted).first->second);
    return name;
  }

 private:
  std::unordered_map<std::string, std::size_t> clashes_;
};

}  // namespace qgraph
