#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/strings.hpp"
#include "qgraph/io/detail/npy_header.hpp"
#include "qgraph/ir/constants.hpp"

namespace qgraph::detail {

inline Bytes reverse_words(const Bytes& data, std::size_t word_bytes) {
  std::vector<std::byte> words = data.to_vector<std::byte>();
  for (std::size_t at = 0; at < words.size(); at += word_bytes) std::reverse(&words[at], &words[at] + word_bytes);
  return Bytes::own(std::move(words));
}

inline Bytes column_to_row_major(const Bytes& data, const Shape& shape, std::size_t item_bytes) {
  std::array<std::size_t, max_rank> sizes{};
  std::array<std::size_t, max_rank> strides{};
  std::array<std::size_t, max_rank> index{};
  std::size_t rank = 0;
  for (std::size_t stride = item_bytes; const int dim : shape) {
    sizes[rank] = static_cast<std::size_t>(dim);
    strides[rank] = stride;
    stride *= sizes[rank++];
  }
  std::vector<std::byte> rows(data.size());
  for (std::size_t to = 0, from = 0; to < rows.size(); to += item_bytes) {
    std::memcpy(&rows[to], data.data() + from, item_bytes);
    for (std::size_t axis = rank; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < sizes[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return Bytes::own(std::move(rows));
}

inline void append_utf8(std::string& out, std::uint32_t point) {
  require(point <= 0x10ffff && (point < 0xd800 || point > 0xdfff), "its text holds ", point,
          ", which is no Unicode character");
  constexpr std::array lead_bits{0x00U, 0xc0U, 0xe0U, 0xf0U};
  unsigned trailing = 0;
  for (const std::uint32_t limit : {0x80U, 0x800U, 0x10000U}) trailing += point >= limit ? 1 : 0;
  out += static_cast<char>(lead_bits[trailing] | (point >> (6 * trailing)));
  while (trailing-- > 0) out += static_cast<char>(0x80U | ((point >> (6 * trailing)) & 0x3fU));
}

// NumPy pads its strings with NULs to one width.
inline Bytes decode_npy_strings(const Bytes& data, std::size_t count, const NpyType& element) {
  require(count <= 1U << 24U, "it holds more than 2^24 strings");
  std::vector<std::string> encoded(element.is_unicode ? count : 0);
  std::vector<std::string_view> strings;
  strings.reserve(count);
  for (std::size_t at = 0; at < count; ++at) {
    const Bytes item = data.slice(at * element.item_bytes, element.item_bytes);
    if (element.is_unicode) {
      std::vector<std::uint32_t> points = item.to_vector<std::uint32_t>();
      while (!points.empty() && points.back() == 0) points.pop_back();
      for (const std::uint32_t point : points) append_utf8(encoded[at], point);
    }
    const std::string_view padded = element.is_unicode ? encoded[at] : characters_of(item);
    strings.push_back(padded.substr(0, padded.find_last_not_of('\0') + 1));
  }
  return pack_strings(strings);
}

// The part of a file's content that holds the values; throws unless it has the size that the header states.
inline Bytes stored_npy_data(const NpyHeader& header, const Bytes& content) {
  const auto& [element, shape, fortran_order, offset] = header;
  const auto count = static_cast<std::size_t>(shape.elements());
  Bytes data = content.slice(offset, content.size() - offset);
  require(element.item_bytes == 0 || count <= data.size() / element.item_bytes, "it is cut short: its ", data.size(),
          " bytes of data do not fill ", element.type, " ", shape);
  const std::size_t size = count * element.item_bytes;
  // Taking only the first, as np.load does, would drop samples in silence.
  require(!characters_of(data).substr(size).starts_with(npy_magic),
          "it holds several arrays, one after another; join them with np.stack or np.concatenate");
  require(size == data.size(), "it has ", data.size() - size, " bytes more than ", element.type, " ", shape, " needs");
  return data;
}

inline Array decode_npy(const NpyHeader& header, Bytes data) {
  const auto& [element, shape, fortran_order, offset] = header;
  if (element.big_endian && element.word_bytes() > 1) data = reverse_words(data, element.word_bytes());
  if (fortran_order && shape.rank() > 1) data = column_to_row_major(data, shape, element.item_bytes);
  if (element.type == ElementType::string) {
    data = decode_npy_strings(data, static_cast<std::size_t>(shape.elements()), element);
  }
  return checked_values({element.type, shape, std::move(data)});
}

// A .npy file in two pieces, so that writing it copies no numbers.
struct NpyFile {
  std::string header;
  Bytes data;

  [[nodiscard]] std::array<std::span<const std::byte>, 2> pieces() const {
    return {std::as_bytes(std::span{header}), data.span()};
  }
};

inline NpyFile encode_npy(const Array& values, std::string_view closing = ", }") {
  const Array array = checked_values(values);
  for (const NpyNumber& number : npy_numbers) {
    if (number.type != array.type) continue;
    const char order = bytes_of(array.type) == 1 ? '|' : '<';
    return {format_npy_header(text(order, number.code), array.shape, closing), array.bytes};
  }
  if (array.type != ElementType::string) unsupported("NumPy has no type for ", array.type);

  const std::vector<std::string_view> strings = unpack_strings(array.bytes.span());
  std::size_t width = 1;
  for (const std::string_view string : strings) {
    require(!string.ends_with('\0'), "a string ends in a NUL byte, which NumPy would drop");
    width = std::max(width, string.size());
  }
  require(strings.size() < (std::size_t{1} << 31U) / width, "its strings, padded to one width, would exceed 2 GB");
  std::vector<char> padded(strings.size() * width);
  for (std::size_t at = 0; at < strings.size(); ++at) strings[at].copy(&padded[at * width], width);
  return {format_npy_header(text("|S", width), array.shape, closing), Bytes::own(std::move(padded))};
}

}  // namespace qgraph::detail
