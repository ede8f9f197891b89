#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/passes/driver.hpp"

namespace qgraph::detail {

inline std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

// The pass with this name or alias; throws, with the nearest name, if there is none.
inline const PassInfo& find_among(std::span<const PassInfo> passes, std::string_view name) {
  std::string_view nearest;
  std::size_t least = std::string_view::npos;
  for (const PassInfo& pass : passes) {
    for (std::size_t at = 0; at <= pass.aliases.size(); ++at) {
      const std::string_view spelling = at == 0 ? pass.name : pass.aliases[at - 1];
      if (spelling == name) return pass;
      const std::size_t distance = edit_distance(name.substr(0, 100), spelling);
      if (distance < least) nearest = spelling;
      least = std::min(least, distance);
    }
  }
  fail("there is no pass ", quote(name), "; did you mean ", nearest, "?");
}

}  // namespace qgraph::detail
