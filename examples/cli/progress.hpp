#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <utility>

namespace qgraph::cli {

// Tells on standard error how far a long run over samples is. A short one stays silent.
class Progress {
 public:
  explicit Progress(std::string activity) : activity_{std::move(activity)} {}

  // A count that starts again begins another run.
  void operator()(std::size_t done, std::size_t total);

 private:
  using Clock = std::chrono::steady_clock;

  std::string activity_;
  std::size_t done_ = 0;
  std::size_t done_at_start_ = 0;
  Clock::time_point start_;
  Clock::time_point next_;
  bool has_spoken_ = false;
};

}  // namespace qgraph::cli
