#pragma once

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include "qgraph/core/bytes.hpp"

namespace qgraph::detail {

inline void require_system(bool succeeded) {
  if (!succeeded) fail(std::generic_category().message(errno));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_{number} { require_system(number >= 0); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

  // Network file systems report a full disk only here.
  void close() { require_system(::close(std::exchange(number_, -1)) == 0); }

  [[nodiscard]] Bytes read_to_end() const {
    constexpr std::size_t chunk = 1 << 16;
    std::vector<std::byte> content;
    for (ssize_t count = -1; count != 0;) {
      const std::size_t filled = content.size();
      content.resize(filled + chunk);
      count = ::read(number_, content.data() + filled, chunk);
      require_system(count >= 0 || errno == EINTR);
      content.resize(filled + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    return Bytes::own(std::move(content));
  }

  // Several threads may call it at once.
  void read_at(std::size_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::pread(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      require_system(count >= 0 || errno == EINTR);
      require(count != 0, "it has become shorter");
      offset += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
      bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
  }

  // Only a hint: a file system that knows the final size writes much faster.
  void reserve([[maybe_unused]] std::span<const std::span<const std::byte>> pieces) const {
#ifdef __linux__
    std::size_t size = 0;
    for (const auto piece : pieces) size += piece.size();
    ::fallocate(number_, 0, 0, static_cast<off_t>(size));
#endif
  }

  void write(std::span<const std::span<const std::byte>> pieces) const {
    constexpr std::size_t most_vectors = 1024;
    constexpr std::size_t most_bytes = 1 << 30;  // Some systems refuse 2 GB in one call.
    std::vector<iovec> batch;
    for (std::size_t done = 0; !pieces.empty();) {  // `done` bytes of the first piece are written.
      batch.clear();
      for (std::size_t room = most_bytes; room > 0 && batch.size() < std::min(pieces.size(), most_vectors);) {
        const auto rest = pieces[batch.size()].subspan(batch.empty() ? done : 0);
        batch.push_back({const_cast<std::byte*>(rest.data()), std::min(rest.size(), room)});
        room -= batch.back().iov_len;
        touch(rest.first(batch.back().iov_len));
      }
      const ssize_t count = ::writev(number_, batch.data(), static_cast<int>(batch.size()));
      require_system(count >= 0 || errno == EINTR);
      done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
      for (; !pieces.empty() && done >= pieces.front().size(); pieces = pieces.subspan(1)) done -= pieces[0].size();
    }
  }

 private:
  // After a page fault in the middle of a write, Linux goes on page by page, three times more slowly.
  static void touch(std::span<const std::byte> bytes) {
    constexpr std::size_t page = 4096;
    const volatile std::byte* const start = bytes.data();
    for (std::size_t at = 0; at < bytes.size(); at += page) {
      [[maybe_unused]] const std::byte loaded = start[at];
    }
  }

  int number_;
};

}  // namespace qgraph::detail
