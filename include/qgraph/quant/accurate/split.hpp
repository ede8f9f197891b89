#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <string_view>
#include <vector>

#include "qgraph/quant/accurate/job.hpp"

namespace qgraph::detail::accurate {

// The samples that the recipe uses. Any first few of them are spread over the whole set, which may be sorted by class.
// No sample occurs twice, since a copy of a fitted one would be no test.
struct Split {
  static constexpr std::size_t most_samples = 288;

  std::vector<std::size_t> fitting;
  std::vector<std::size_t> held_out;

  explicit Split(const Job& job) {
    const std::size_t count = job.samples.size();
    auto stride = static_cast<std::size_t>(static_cast<double>(count) * 0.618);
    while (std::gcd(stride, count) != 1) ++stride;
    std::vector<std::size_t> hashes(std::min(count, most_samples));
    for_each_task(job.pool, hashes.size(), [&](std::size_t at, std::size_t /*worker*/) {
      for (const Array& input : job.samples[at * stride % count]) {
        const std::string_view bytes{reinterpret_cast<const char*>(input.bytes.data()), input.bytes.size()};
        hashes[at] = 31 * hashes[at] + std::hash<std::string_view>{}(bytes);
      }
    });
    for (std::size_t at = 0; at < hashes.size(); ++at) {
      if (std::find(hashes.data(), &hashes[at], hashes[at]) == &hashes[at]) fitting.push_back(at * stride % count);
    }
    // An eighth, and up to a quarter where that would be fewer than 4.
    const std::size_t held = std::clamp<std::size_t>(divide_up<std::size_t>(fitting.size(), 4), 1,
                                                     std::clamp<std::size_t>(fitting.size() / 8, 4, 32));
    held_out.assign(fitting.end() - static_cast<std::ptrdiff_t>(held), fitting.end());
    fitting.resize(fitting.size() - held);
  }
};

}  // namespace qgraph::detail::accurate
