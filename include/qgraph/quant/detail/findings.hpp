#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "qgraph/passes/stale_metadata.hpp"

namespace qgraph::detail {

// A count or an index for each name. Each further type of map or set would cost every program compile time.
using ByName = std::unordered_map<std::string, std::size_t>;

inline void append(Warnings& warnings, const Warnings& more) {
  for (const std::string& line : more) warnings.push_back(line);
}

inline std::string describe(const Model& model, std::size_t graph, NodeId node) {
  return (graph == 0 ? "" : text("subgraph ", graph, ", ")) + model.graphs[graph].describe(node);
}

// Findings of one kind share a line, which names the first few of them.
class Findings {
 public:
  void add(const std::string& finding, std::string subject) {
    const auto [at, is_new] = index_.emplace(finding, lines_.size());
    if (is_new) lines_.push_back({finding, {}, 0});
    Line& line = lines_[at->second];
    if (line.count++ < most_named) line.subjects += (line.count > 1 ? ", " : "") + std::move(subject);
  }

  [[nodiscard]] Warnings lines() const {
    Warnings warnings;
    for (const auto& [finding, subjects, count] : lines_) {
      warnings.push_back(
          text(subjects, count > most_named ? text(" and ", count - most_named, " more") : "", ": ", finding));
    }
    return warnings;
  }

 private:
  static constexpr std::size_t most_named = 3;

  struct Line {
    std::string finding;
    std::string subjects;
    std::size_t count;
  };

  std::vector<Line> lines_;
  ByName index_;
};

}  // namespace qgraph::detail
