#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/core/bytes.hpp"

// The zip archive of associated files that may follow a model. Its members are never unpacked. Its directory holds
// offsets, which count from the start of the archive in a Model, and from the start of the file when written.
namespace qgraph::detail {

// Finds the offsets in the directory of an archive that ends where `content` does.
class ZipDirectory {
 public:
  // Nothing, unless there is a sound directory.
  static std::optional<ZipDirectory> parse(std::span<const std::byte> content) {
    try {
      return ZipDirectory{content};
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  // Where the first member lies in `content`.
  [[nodiscard]] std::size_t start() const { return start_; }

  // The archive, with offsets that count as if it began at `position`; nothing if they would not fit their fields.
  [[nodiscard]] std::optional<Bytes> moved_to(std::uint64_t position) const {
    std::vector<char> moved(content_.begin() + start_, content_.end());
    for (const Offset& offset : offsets_) {
      const std::uint64_t value = offset.target - start_ + position;
      if (offset.width == 4 && value >= in_zip64) return std::nullopt;
      std::memcpy(&moved[offset.field - start_], &value, offset.width);
    }
    return Bytes::own(std::move(moved));
  }

 private:
  struct Offset {
    std::size_t field;
    std::size_t width;
    std::uint64_t target;  // In `content`.
  };

  static constexpr std::uint64_t in_zip64 = 0xffffffff;  // In place of a number that a zip64 record holds.
  static constexpr std::size_t end_size = 22;
  static constexpr std::size_t end64_size = 56;
  static constexpr std::size_t locator_size = 20;
  static constexpr std::size_t entry_size = 46;
  static constexpr std::size_t longest_comment = 0xffff;

  [[gnu::cold]] explicit ZipDirectory(std::span<const std::byte> content)
      : content_{reinterpret_cast<const char*>(content.data()), content.size()} {
    const std::size_t tail = content_.size() - std::min(content_.size(), end_size + longest_comment);
    const std::size_t found = content_.substr(tail).rfind("PK\5\6");
    require(found != std::string_view::npos, "no directory");
    const std::size_t end = tail + found;
    const bool is_zip64 = end >= end64_size + locator_size && has("PK\6\7", end - locator_size);
    const std::size_t directory_end = is_zip64 ? end - locator_size - end64_size : end;
    require(!is_zip64 || has("PK\6\6", directory_end), "no zip64 record");
    const std::uint64_t size = is_zip64 ? load(directory_end + 40, 8) : load(end + 12, 4);
    require(size <= directory_end, "directory too long");
    start_ = directory_end - size;

    // The directory's place, against the one that it states, tells where its offsets count from. This may wrap.
    shift_ = start_ - (is_zip64 ? load(directory_end + 48, 8) : load(end + 16, 4));
    if (load(end + 16, 4) != in_zip64) offsets_.push_back({end + 16, 4, start_});
    if (is_zip64) {
      offsets_.push_back({directory_end + 48, 8, start_});
      offsets_.push_back({end - locator_size + 8, 8, directory_end});
    }
    for (std::size_t entry = start_; entry < directory_end;) entry = read_entry(entry);
  }

  // Notes where a directory entry's member lies, and returns the place of the next entry.
  [[gnu::cold]] std::size_t read_entry(std::size_t entry) {
    require(has("PK\1\2", entry), "no entry");
    const std::size_t extras = entry + entry_size + load(entry + 28, 2);
    const std::size_t extras_end = extras + load(entry + 30, 2);
    Offset offset{entry + 42, 4, 0};
    if (load(offset.field, 4) == in_zip64) {
      std::size_t extra = extras;
      while (extra < extras_end && load(extra, 2) != 1) extra += 4 + load(extra + 2, 2);
      require(extra < extras_end, "no zip64 field");
      // The member's two sizes come first, if they are there.
      offset = {extra + 4, 8, 0};
      for (const std::size_t size : {entry + 20, entry + 24}) offset.field += load(size, 4) == in_zip64 ? 8 : 0;
    }
    offset.target = load(offset.field, offset.width) + shift_;
    require(offset.target < entry && has("PK\3\4", offset.target), "no member");
    start_ = std::min<std::size_t>(start_, offset.target);
    offsets_.push_back(offset);
    return extras_end + load(entry + 32, 2);
  }

  [[nodiscard]] bool has(std::string_view signature, std::size_t position) const {
    return content_.substr(position).starts_with(signature);
  }

  [[nodiscard]] std::uint64_t load(std::size_t position, std::size_t width) const {
    require(position + width <= content_.size(), "cut short");
    std::uint64_t value = 0;
    std::memcpy(&value, content_.data() + position, width);
    return value;
  }

  std::string_view content_;
  std::size_t start_ = 0;
  std::uint64_t shift_ = 0;
  std::vector<Offset> offsets_;
};

// The archive among the bytes of a file that follow the model's own, which end at `extent`.
[[gnu::cold]] inline Bytes find_archive(const Bytes& file, std::size_t extent) {
  const Bytes rest = file.slice(extent, file.size() - extent);
  if (const auto directory = ZipDirectory::parse(rest.span())) {
    if (auto archive = directory->moved_to(0)) return *std::move(archive);
  }
  // A damaged archive is kept as it is, so that what it holds can still be rescued.
  const std::string_view content{reinterpret_cast<const char*>(rest.data()), rest.size()};
  const std::size_t start = content.find("PK\3\4");
  return start == std::string_view::npos ? Bytes{} : rest.slice(start, rest.size() - start);
}

// A model's archive, as it is written at `position` in a file. Past 4 GB its offsets may not fit; they then go on
// counting from the archive, which zip readers accept too.
inline Bytes place_archive(const Bytes& archive, std::uint64_t position) {
  const auto directory = ZipDirectory::parse(archive.span());
  return directory ? directory->moved_to(position).value_or(archive) : archive;
}

}  // namespace qgraph::detail
