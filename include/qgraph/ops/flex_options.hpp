#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "qgraph/core/bytes.hpp"
#include "qgraph/core/error.hpp"

namespace qgraph {
namespace detail {
enum class FlexType : std::uint8_t {
  none = 0,
  signed_int = 1,
  unsigned_int = 2,
  real = 3,
  string = 5,
  map = 9,
  list = 10,
  unsigned_list = 12,
  boolean = 26,
};
}  // namespace detail

/// Reads values from a custom operator's options, a FlexBuffers map. Every read is checked against the
/// bounds: FlexBuffers' own reader checks nothing, and its verifier misses faults in older releases.
class FlexReader {
 public:
  /// No bytes are an empty map.
  explicit FlexReader(std::span<const std::byte> bytes) : bytes_{bytes} {
    if (bytes.empty()) return;
    const std::size_t root_width = read(bytes.size() - 1, 1);
    const std::size_t packed = read(bytes.size() - 2, 1);
    require(Type(packed / 4) == Type::map, "its custom options are not a FlexBuffers map");
    width_ = std::size_t{1} << (packed % 4);
    values_ = follow(bytes.size() - 2 - root_width, root_width);
    count_ = read(values_ - width_, width_);
    key_width_ = read(values_ - 2 * width_, width_);
    keys_ = follow(values_ - 3 * width_, width_);
  }

  /// Copies an entry into `value`, which stays as it is if there is no such entry.
  template <class T>
  void operator()(std::string_view key, T& value) const {
    const std::optional<double> number = find(key);
    if (!number) return;
    require(std::abs(*number) <= double{std::numeric_limits<T>::max()}, "option ", key, " cannot be ", *number);
    value = static_cast<T>(*number);
  }

  /// A list of integers that are not negative; empty if there is no such entry.
  [[nodiscard]] std::vector<std::uint64_t> sizes(std::string_view key) const {
    return elements(key, Type::list, Type::unsigned_list);
  }

  /// A string; empty if there is no such entry.
  [[nodiscard]] std::string string(std::string_view key) const {
    const std::vector<std::uint64_t> letters = elements(key, Type::string, Type::string);
    return {letters.begin(), letters.end()};
  }

 private:
  using Type = detail::FlexType;

  [[nodiscard]] std::uint64_t read(std::size_t at, std::size_t width) const {
    std::uint64_t value = 0;
    require(width > 0 && width <= sizeof(value) && at < bytes_.size() && width <= bytes_.size() - at,
            "its custom options are broken");
    std::memcpy(&value, &bytes_[at], width);
    return value;
  }

  // Offsets point backwards. One that is too large wraps around, and read() refuses it.
  [[nodiscard]] std::size_t follow(std::size_t at, std::size_t width) const { return at - read(at, width); }

  [[nodiscard]] bool is_key(std::size_t at, std::string_view key) const {
    for (const char letter : key) {
      if (read(at++, 1) != static_cast<unsigned char>(letter)) return false;
    }
    return read(at, 1) == 0;
  }

  // `count_` if there is none.
  [[nodiscard]] std::size_t entry_of(std::string_view key) const {
    std::size_t entry = 0;
    while (entry < count_ && !is_key(follow(keys_ + entry * key_width_, key_width_), key)) ++entry;
    return entry;
  }

  [[nodiscard]] std::size_t packed_type(std::size_t entry) const {
    return entry < count_ ? read(values_ + count_ * width_ + entry, 1) : 0;
  }

  [[nodiscard]] std::optional<double> find(std::string_view key) const {
    const std::size_t entry = entry_of(key);
    const auto type = Type(packed_type(entry) / 4);
    if (type == Type::none) return std::nullopt;
    const std::uint64_t bits = read(values_ + entry * width_, width_);
    const std::size_t unused = 64 - 8 * width_;
    if (type == Type::signed_int) return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    if (type == Type::unsigned_int || type == Type::boolean) return static_cast<double>(bits);
    require(type == Type::real && width_ >= sizeof(float), "option ", key, " is not a number");
    return unused > 0 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }

  [[nodiscard]] std::vector<std::uint64_t> elements(std::string_view key, Type first, Type last) const {
    const std::size_t entry = entry_of(key);
    const auto type = Type(packed_type(entry) / 4);
    if (type == Type::none) return {};
    require(type >= first && type <= last, "option ", key, " has the wrong type");
    const std::size_t width = std::size_t{1} << (packed_type(entry) % 4);
    const std::size_t step = type == Type::string ? 1 : width;
    const std::size_t start = follow(values_ + entry * width_, width_);
    std::vector<std::uint64_t> found;
    while (found.size() < read(start - width, width)) found.push_back(read(start + found.size() * step, step));
    return found;
  }

  std::span<const std::byte> bytes_;
  std::size_t width_ = 1;
  std::size_t key_width_ = 1;
  std::size_t count_ = 0;
  std::size_t keys_ = 0;
  std::size_t values_ = 0;
};

/// Writes numbers and flags as a FlexBuffers map with 4-byte slots.
class FlexWriter {
 public:
  /// Adds an entry. `key` must outlive the writer.
  void operator()(std::string_view key, bool value) { add({key, Type::boolean, value ? 1U : 0U}); }
  void operator()(std::string_view key, int value) { add({key, Type::signed_int, std::bit_cast<Word>(value)}); }
  void operator()(std::string_view key, float value) { add({key, Type::real, std::bit_cast<Word>(value)}); }

  [[nodiscard]] Bytes finish() const {
    std::vector<std::uint8_t> out;
    const auto put = [&](std::size_t word) {
      for (unsigned byte = 0; byte < sizeof(Word); ++byte) out.push_back(static_cast<std::uint8_t>(word >> (8 * byte)));
    };
    const auto align = [&] { out.resize((out.size() + sizeof(Word) - 1) / sizeof(Word) * sizeof(Word)); };
    std::vector<std::size_t> texts;
    for (const Entry& entry : entries_) {
      texts.push_back(out.size());
      for (const char letter : entry.key) out.push_back(static_cast<std::uint8_t>(letter));
      out.push_back(0);
    }
    align();
    put(entries_.size());
    const std::size_t keys = out.size();
    for (const std::size_t at : texts) put(out.size() - at);
    put(out.size() - keys);
    put(sizeof(Word));
    put(entries_.size());
    const std::size_t values = out.size();
    for (const Entry& entry : entries_) put(entry.bits);
    for (const Entry& entry : entries_) out.push_back(packed(entry.type));
    align();
    put(out.size() - values);
    out.push_back(packed(Type::map));
    out.push_back(sizeof(Word));
    return Bytes::own(std::move(out));
  }

 private:
  using Type = detail::FlexType;
  using Word = std::uint32_t;

  struct Entry {
    std::string_view key;
    Type type;
    Word bits;
  };

  static std::uint8_t packed(Type type) { return static_cast<std::uint8_t>(static_cast<int>(type) * 4 + 2); }

  // In order, since readers search the keys by bisection.
  void add(const Entry& entry) {
    auto at = entries_.begin();
    while (at != entries_.end() && at->key < entry.key) ++at;
    if (at != entries_.end() && at->key == entry.key) at = entries_.erase(at);
    entries_.insert(at, entry);
  }

  std::vector<Entry> entries_;
};

/// Reads the options that `op.fields()` lists.
template <class Op>
void decode_flex(Op& op, std::span<const std::byte> bytes) {
  const FlexReader reader{bytes};
  op.fields(reader);
}

/// Writes the options that `op.fields()` lists.
template <class Op>
Bytes encode_flex(Op op) {
  FlexWriter writer;
  op.fields(writer);
  return writer.finish();
}

}  // namespace qgraph
