#pragma once

#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "qgraph/io/detail/npy_data.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/npy.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// How the header's dict ends in a result, where NumPy and write_npy() put ", }". It means the same to every reader, and
// tells an earlier result from a user's own file without any list being kept in the folder.
inline constexpr std::string_view result_closing = ",  }";

inline std::string result_name(std::size_t position) { return text(position, ".npy"); }

inline bool is_result(const std::filesystem::directory_entry& entry) {
  if (entry.is_symlink() || !entry.is_regular_file() || ::access(entry.path().c_str(), R_OK) != 0) return false;
  const Bytes content = map_file(entry.path());
  const std::string_view start = characters_of(content).substr(0, 320);
  return start.starts_with(npy_magic) && start.substr(0, start.find('}', 10) + 1).ends_with(result_closing);
}

// The results of an earlier call that `count` new ones do not replace.
inline std::vector<std::filesystem::path> stale_results(const std::filesystem::path& folder, std::size_t count) {
  std::vector<std::filesystem::path> stale;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::string name = entry.path().filename();
    std::size_t position = 0;
    std::from_chars(name.data(), name.data() + name.size(), position);
    if (name != result_name(position)) continue;
    if (position < count) {
      require(entry.is_regular_file(), quote(name), " is there, and is not a regular file");
      require(::access(entry.path().c_str(), W_OK) == 0, quote(name), " is there, and is write-protected");
    } else if (is_result(entry)) {
      stale.push_back(entry.path());
    } else {
      require(position > count, quote(name), " is there, is not an earlier result, and would pass for output ", count,
              "; move it or choose another folder");
    }
  }
  return stale;
}

// A hidden folder inside `folder`. It goes with this object, and so do the folders made for it while they are empty.
class StagingFolder {
 public:
  StagingFolder() = default;
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  ~StagingFolder() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
    for (auto made = made_.rbegin(); !keep_ && made != made_.rend(); ++made) std::filesystem::remove(*made, ignored);
  }

  const std::filesystem::path& create_in(const std::filesystem::path& folder) {
    for (std::filesystem::path reached; const std::filesystem::path& part : folder) {
      reached /= part;
      require(!exists(reached) || is_directory(reached), quote(reached.native()), " is not a folder");
      if (create_directory(reached)) made_.push_back(reached);
    }
    std::string name = folder / ".qgraph-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) fail(std::generic_category().message(errno));
    path_ = name;
    return path_;
  }

  void keep_parents() { keep_ = true; }

 private:
  std::vector<std::filesystem::path> made_;
  std::filesystem::path path_;
  bool keep_ = false;
};

inline void replace_results(std::span<const Array> arrays, const std::filesystem::path& folder) {
  require(!folder.empty(), "the folder has no name");
  StagingFolder staging;
  const std::filesystem::path& staged = staging.create_in(folder);
  const std::vector<std::filesystem::path> stale = stale_results(folder, arrays.size());
  for (std::size_t at = 0; at < arrays.size(); ++at) {
    const std::string name = result_name(at);
    with_context([&] { return text("output ", at); },
                 [&] { replace_file(staged / name, encode_npy(arrays[at], result_closing).pieces()); });
    if (exists(folder / name)) permissions(staged / name, status(folder / name).permissions());
  }
  for (const std::filesystem::path& path : stale) std::filesystem::remove(path);
  for (std::size_t at = 0; at < arrays.size(); ++at) rename(staged / result_name(at), folder / result_name(at));
  staging.keep_parents();
}

}  // namespace detail

QGRAPH_API void write_results(std::span<const Array> arrays, const std::filesystem::path& folder) {
  const auto where = [&] { return "cannot write results to " + quote(folder.native()); };
  try {
    with_context(where, [&] { detail::replace_results(arrays, folder); });
  } catch (const std::filesystem::filesystem_error& error) {
    fail(where(), ": ", error.code().message());
  }
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
