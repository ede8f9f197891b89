#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "qgraph/io/detail/descriptor.hpp"
#include "qgraph/io/file.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// A file that becomes its target on commit(), and otherwise vanishes. On Linux it has no name until then, so not even
// a killed process leaves it behind.
class PendingFile {
 public:
  PendingFile(const std::filesystem::path& target, mode_t mode) : target_{target}, file_{create(mode)} {}
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    if (named_) ::unlink(name_.c_str());
  }

  [[nodiscard]] const Descriptor& file() const { return file_; }

  void commit() {
    if (!named_) {
      const std::string unnamed = text(descriptors, file_.number());
      require_system(::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) == 0);
      named_ = true;
    }
    file_.close();
    require_system(std::rename(name_.c_str(), target_.c_str()) == 0);
    named_ = false;
  }

 private:
  static constexpr const char* descriptors = "/proc/self/fd/";

  int create(mode_t mode) {
    const std::filesystem::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    name_ = folder / text(".qgraph-", ::getpid(), "-", reinterpret_cast<std::uintptr_t>(this), "-", now);
#ifdef O_TMPFILE
    if (::access(descriptors, X_OK) == 0) {
      if (const int unnamed = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode); unnamed >= 0) {
        return unnamed;
      }
    }
#endif
    named_ = true;
    return ::open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  }

  std::filesystem::path target_;
  std::filesystem::path name_;
  bool named_ = false;
  Descriptor file_;
};

// Unlike std::filesystem::canonical, this also follows a link to a file that does not exist yet.
inline std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  for (int hops = 0; hops < most_links; ++hops) {
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  fail(std::generic_category().message(ELOOP));
}

}  // namespace detail

QGRAPH_API Bytes map_file(const std::filesystem::path& path) {
  const auto where = [&] { return "cannot read " + quote(path.native()); };
  return with_context(where, [&]() -> Bytes {
    const detail::Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status {};
    detail::require_system(::fstat(file.number(), &status) == 0);
    if (S_ISFIFO(status.st_mode)) return file.read_to_end();
    require(S_ISREG(status.st_mode), S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file");
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size == 0) return {};
    void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
    detail::require_system(start != MAP_FAILED);
    return {{static_cast<const std::byte*>(start), size},
            std::shared_ptr<void>{start, [size](void* mapping) { ::munmap(mapping, size); }}};
  });
}

QGRAPH_API void replace_file(const std::filesystem::path& path, std::span<const std::span<const std::byte>> pieces) {
  const auto where = [&] { return "cannot write " + quote(path.native()); };
  with_context(where, [&] {
    struct stat old {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {  // A pipe or a device must stay what it is.
      detail::Descriptor{::open(path.c_str(), O_WRONLY | O_CLOEXEC)}.write(pieces);
      return;
    }
    // Renaming would get round the old file's write protection.
    if (exists) detail::require_system(::access(path.c_str(), W_OK) == 0);
    detail::PendingFile pending{detail::follow_links(path), exists ? mode_t{0600} : mode_t{0666}};
    pending.file().reserve(pieces);
    pending.file().write(pieces);
    if (exists) {
      const int file = pending.file().number();
      const bool same_group =
          ::fchown(file, old.st_uid, old.st_gid) == 0 || ::fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
      // Where this fails the file system has no permissions, or the file stays private.
      ::fchmod(file, old.st_mode & (same_group ? 0777 : 0707));
      // The old content may be the only copy: a power cut must not leave an empty file in its place.
      detail::require_system(::fsync(file) == 0 || errno == EINVAL);
    }
    pending.commit();
  });
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
