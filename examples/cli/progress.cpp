#include "progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "console.hpp"

namespace qgraph::cli {

void Progress::operator()(std::size_t done, std::size_t total) {
  using namespace std::chrono_literals;
  static const bool is_terminal = ::isatty(STDERR_FILENO) != 0;
  const Clock::time_point now = Clock::now();
  if (done_ == 0 || done <= done_) {
    done_at_start_ = done;
    start_ = now;
    next_ = now + (is_terminal ? 1s : 5s);
    has_spoken_ = false;
  }
  done_ = done;
  if (done == total ? !has_spoken_ : now < next_) return;
  has_spoken_ = true;
  next_ = now + (is_terminal ? 250ms : 10000ms);

  std::string line = activity_ + ": " + grouped(done) + " of " + grouped(total) + " samples";
  if (done < total) {
    const std::chrono::duration<double> each = (now - start_) / static_cast<double>(done - done_at_start_);
    line += ", about " + fixed(each.count() * static_cast<double>(total - done), 0) + " s left";
  }
  // On a terminal, each line replaces the last, and so does a message that interrupts the run.
  if (is_terminal) line += "\033[K";
  std::fputs((line + (is_terminal && done < total ? '\r' : '\n')).c_str(), stderr);
}

}  // namespace qgraph::cli
