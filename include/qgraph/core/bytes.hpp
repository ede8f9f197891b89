#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/error.hpp"

namespace qgraph {

static_assert(std::endian::native == std::endian::little, "qgraph maps little-endian model files straight into memory");

/// Immutable bytes that keep their owner (a mapped file, a vector) alive. Copies share them.
class Bytes {
 public:
  Bytes() = default;

  /// `bytes`, which stay valid while `owner` lives. With a null owner the caller must keep them valid.
  Bytes(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
      : bytes_{bytes}, owner_{std::move(owner)} {}

  /// Takes over a vector's storage.
  template <class T>
  static Bytes own(std::vector<T> values) {
    const std::span bytes{reinterpret_cast<const std::byte*>(values.data()), values.size() * sizeof(T)};
    return {bytes, new std::vector<T>(std::move(values)),
            [](const void* owner) { delete static_cast<const std::vector<T>*>(owner); }};
  }

  /// Copies the elements of a contiguous range.
  template <class Range>
  static Bytes copy(const Range& values) {
    const auto bytes = std::as_bytes(std::span{std::data(values), static_cast<std::size_t>(std::size(values))});
    return own(std::vector<std::byte>(bytes.begin(), bytes.end()));
  }

  [[nodiscard]] const std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] std::span<const std::byte> span() const { return bytes_; }

  /// A part, sharing the owner; throws if it lies outside.
  [[nodiscard]] Bytes slice(std::size_t offset, std::size_t count) const {
    require(offset <= size() && count <= size() - offset, count, " bytes at offset ", offset, " lie outside the ",
            size(), " bytes given");
    return {bytes_.subspan(offset, count), owner_};
  }

  /// These bytes, or a copy if their address is no multiple of `alignment` (at most that of `std::max_align_t`).
  [[nodiscard]] Bytes aligned(std::size_t alignment) const {
    return reinterpret_cast<std::uintptr_t>(data()) % alignment == 0 ? *this : copy(bytes_);
  }

  /// A copy of the content as elements, whatever its alignment.
  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size() / sizeof(T));
    if (!values.empty()) std::memcpy(static_cast<void*>(values.data()), data(), values.size() * sizeof(T));
    return values;
  }

  /// Compares the content.
  friend bool operator==(const Bytes& left, const Bytes& right) {
    return left.size() == right.size() &&
           (left.empty() || left.data() == right.data() || std::memcmp(left.data(), right.data(), left.size()) == 0);
  }

 private:
  // One kind of shared_ptr for all owners compiles sooner than a make_shared() for each.
  [[gnu::noinline]] Bytes(std::span<const std::byte> bytes, const void* owner, void (*destroy)(const void*))
      : bytes_{bytes}, owner_{owner, destroy} {}

  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
};

}  // namespace qgraph
