#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "qgraph/ir/graph.hpp"
#include "qgraph/passes/detail/number_map.hpp"

namespace qgraph {

/// Hands out tensor names that a graph does not have yet.
class UniqueNames {
 public:
  explicit UniqueNames(const Graph& graph) {
    for (const TensorId id : graph.tensors()) claims_.mark(key_of(graph.tensor(id).name));
  }

  [[nodiscard]] bool is_free(const std::string& name) const { return claims_.get(key_of(name)) == 0; }

  /// `wanted`, with a number after it if it is taken.
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    while (!is_free(name)) name = text(wanted, "_", claims_[key_of(wanted)]++);
    claims_.mark(key_of(name));
    return name;
  }

 private:
  // Two names with one hash only cost the second a number that it did not need.
  static std::size_t key_of(std::string_view name) { return std::hash<std::string_view>{}(name); }

  detail::NumberMap claims_;  // For a name that is taken, the next number to try after it.
};

}  // namespace qgraph
