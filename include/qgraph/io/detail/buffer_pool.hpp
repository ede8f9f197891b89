#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "qgraph/io/detail/by_place.hpp"

namespace qgraph::detail {

// Numbers a model's buffers in the order of first use, and gives equal ones the same number. Buffer 0 is empty.
class BufferPool {
 public:
  struct Buffer {
    Bytes bytes;
    bool stays_inline = false;  // Even in a file over 2 GB.
  };

  [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }

  std::uint32_t add(const Bytes& bytes, bool stays_inline) {
    const std::size_t index = bytes.empty() ? 0 : find_or_add(bytes);
    buffers_[index].stays_inline |= stays_inline;
    return static_cast<std::uint32_t>(index);
  }

 private:
  static constexpr std::size_t sample_size = 256;

  static std::size_t hash(std::span<const std::byte> bytes) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  // Weights nearly always differ in their first bytes, so a large constant is read in full only if they match.
  std::size_t find_or_add(const Bytes& bytes) {
    if (bytes.size() <= sample_size) return find_by_content(bytes, next_index());
    const auto [known, is_new_place] = by_place_.try_emplace(place_of(bytes));
    if (!is_new_place) return known->second;
    const auto [alike, is_first] = by_sample_.try_emplace(hash(bytes.span().first(sample_size)) ^ bytes.size());
    if (is_first) return known->second = alike->second = append(bytes);
    if (const std::size_t unhashed = std::exchange(alike->second, 0))
      find_by_content(buffers_[unhashed].bytes, unhashed);
    return known->second = find_by_content(bytes, next_index());
  }

  // The index of an equal buffer that has been hashed. If there is none, these bytes become buffer `index`.
  std::size_t find_by_content(const Bytes& bytes, std::size_t index) {
    for (std::size_t key = hash(bytes.span());; ++key) {  // Other bytes may have taken a key.
      const auto [match, is_new] = by_content_.try_emplace(key);
      if (is_new) return match->second = index == next_index() ? append(bytes) : index;
      if (buffers_[match->second].bytes == bytes) return match->second;
    }
  }

  [[nodiscard]] std::size_t next_index() const { return buffers_.size(); }

  std::size_t append(const Bytes& bytes) {
    buffers_.push_back({bytes});
    return next_index() - 1;
  }

  std::vector<Buffer> buffers_ = std::vector<Buffer>(1);
  ByPlace by_place_;
  std::unordered_map<std::size_t, std::size_t> by_sample_;  // The only buffer with this sample; 0 once it is hashed.
  std::unordered_map<std::size_t, std::size_t> by_content_;
};

}  // namespace qgraph::detail
