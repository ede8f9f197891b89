#pragma once

// In place of the standard algorithms, each call of which instantiates a dozen functions and unrolls its loop.
namespace qgraph::detail {

template <class Range, class Test>
constexpr bool any_of(const Range& range, const Test& test) {
  for (const auto& item : range) {
    if (test(item)) return true;
  }
  return false;
}

template <class Range, class Test>
constexpr bool all_of(const Range& range, const Test& test) {
  for (const auto& item : range) {
    if (!test(item)) return false;
  }
  return true;
}

}  // namespace qgraph::detail
