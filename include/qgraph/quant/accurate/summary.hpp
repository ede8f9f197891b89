#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "qgraph/core/shape.hpp"
#include "qgraph/quant/accurate/matrix.hpp"
#include "qgraph/quant/accurate/tail.hpp"

namespace qgraph::detail::accurate {

// One channel of one tensor in one sample.
struct Summary {
  Peak below;
  Peak above;
  float sum = 0;
  float squares = 0;
  float nonzero = 0;
};

// Works on the channels of several pixels side by side, so that narrow tensors fill vectors too.
class Summarizer {
 public:
  // `summaries` start empty, one for each channel.
  static void run(std::span<const float> values, std::span<Summary> summaries) {
    const std::size_t width = summaries.size();
    const std::size_t count = std::min(values.size(), width * divide_up<std::size_t>(128, width));
    const auto for_each_lane = [&](const auto& action) {
      for (std::size_t first = 0; first < count; first += width) {
        for (std::size_t at = 0; at < std::min(width, count - first); ++at) action(summaries[at], first + at);
      }
    };
    Matrix lanes{7, count};
    vectorized([&] {
      for (std::size_t at = 0; at < values.size(); at += count) {
        measure(&values[at], std::min(count, values.size() - at), lanes[0], lanes[1], lanes[2], lanes[3], lanes[4]);
      }
    });
    for_each_lane([&](Summary& summary, std::size_t lane) {
      summary.below.height = std::max(summary.below.height, -lanes[0][lane]);
      summary.above.height = std::max(summary.above.height, lanes[1][lane]);
      summary.sum += lanes[2][lane];
      summary.squares += lanes[3][lane];
      summary.nonzero += lanes[4][lane];
    });
    for_each_lane([&](const Summary& summary, std::size_t lane) {
      lanes[0][lane] = -Peak::shoulder * summary.below.height;
      lanes[1][lane] = Peak::shoulder * summary.above.height;
    });
    vectorized([&] {
      for (std::size_t at = 0; at < values.size(); at += count) {
        tally(&values[at], std::min(count, values.size() - at), lanes[0], lanes[1], lanes[5], lanes[6]);
      }
    });
    for_each_lane([&](Summary& summary, std::size_t lane) {
      summary.below.width += lanes[5][lane];
      summary.above.width += lanes[6][lane];
    });
  }

 private:
  static float one_if(bool condition) { return static_cast<float>(static_cast<int>(condition)); }

  static void measure(const float* __restrict values, std::size_t count, float* __restrict low, float* __restrict high,
                      float* __restrict sum, float* __restrict squares, float* __restrict nonzero) {
    for (std::size_t at = 0; at < count; ++at) {
      const float value = values[at];
      low[at] = value < low[at] ? value : low[at];
      high[at] = value > high[at] ? value : high[at];
      sum[at] += value;
      squares[at] += value * value;
      nonzero[at] += one_if(value != 0);
    }
  }

  static void tally(const float* __restrict values, std::size_t count, const float* __restrict low,
                    const float* __restrict high, float* __restrict below, float* __restrict above) {
    for (std::size_t at = 0; at < count; ++at) {
      below[at] += one_if(values[at] < low[at]);
      above[at] += one_if(values[at] > high[at]);
    }
  }
};

}  // namespace qgraph::detail::accurate
