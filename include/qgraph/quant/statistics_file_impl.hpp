#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/quant/detail/fingerprint.hpp"
#include "qgraph/quant/statistics.hpp"

#include "qgraph/core/define_macros.inc"

// A statistics file: the magic, the version, the fields in the order of visit_statistics(), and a Digest of all that.
// Numbers are little-endian, and a list starts with its length in 64 bits.
namespace qgraph {
namespace detail {

inline constexpr std::string_view statistics_magic = "QGRSTATS";
inline constexpr std::uint32_t statistics_version = 1;
inline constexpr std::string_view statistics_damaged = "it is damaged or cut short";

struct HistogramAccess {
  static void visit(auto& file, auto& histogram) {
    file.plain(histogram.range_);
    file.plain(histogram.count_);
    file.plain_list(histogram.counts_);
  }

  static bool is_sound(const Histogram& histogram) {
    const Interval range = histogram.range_;
    if (histogram.count_ == 0) return histogram == Histogram{};
    return histogram.counts_.size() == 2 * std::size_t{Histogram::side} && !range.empty() && std::isfinite(range.min) &&
           std::isfinite(range.max);
  }
};

void visit_statistics(auto& file, auto& statistics) {
  file.plain(statistics.fingerprint);
  file.plain(statistics.samples);
  file.flag(statistics.has_channels);
  file.flag(statistics.has_sample_ranges);
  file.flag(statistics.has_histograms);
  file.list(statistics.warnings, [&](auto& warning) { file.plain_list(warning); });
  file.list(statistics.tensors, [&](auto& tensor) {
    file.plain(tensor.range);
    file.flag(tensor.is_tainted);
    file.plain_list(tensor.sample_ranges);
    HistogramAccess::visit(file, tensor.histogram);
    file.plain(tensor.channels.rows);
    file.plain_list(tensor.channels.each);
  });
}

static_assert(sizeof(Interval) == 8 && sizeof(Channel) == 12, "these are stored as they are: change the version");

struct StatisticsWriter {
  std::vector<std::byte> content;

  void raw(std::span<const std::byte> bytes) {
    content.resize(content.size() + bytes.size());
    std::copy_backward(bytes.begin(), bytes.end(), content.end());
  }

  void plain(const auto& value) { raw(std::as_bytes(std::span{&value, 1})); }
  void flag(bool value) { plain(static_cast<std::uint8_t>(value)); }

  void plain_list(const auto& values) {
    plain(std::uint64_t{values.size()});
    raw(std::as_bytes(std::span{values}));
  }

  void list(const auto& items, const auto& write) {
    plain(std::uint64_t{items.size()});
    for (const auto& item : items) write(item);
  }
};

struct StatisticsReader {
  std::span<const std::byte> rest;

  void raw(std::span<std::byte> bytes) {
    require(bytes.size() <= rest.size(), statistics_damaged);
    std::copy_n(rest.begin(), bytes.size(), bytes.begin());
    rest = rest.subspan(bytes.size());
  }

  void plain(auto& value) { raw(std::as_writable_bytes(std::span{&value, 1})); }

  template <class T>
  T next() {
    T value{};
    plain(value);
    return value;
  }

  void flag(bool& value) { value = next<std::uint8_t>() != 0; }

  void plain_list(auto& values) {
    const auto count = next<std::uint64_t>();
    require(count <= rest.size() / sizeof(values[0]), statistics_damaged);
    values.resize(static_cast<std::size_t>(count));
    raw(std::as_writable_bytes(std::span{values}));
  }

  void list(auto& items, const auto& read) {
    for (auto left = next<std::uint64_t>(); left > 0; --left) read(items.emplace_back());
  }
};

inline bool is_sound(const TensorStatistics& tensor) {
  bool sound = (tensor.range.min <= tensor.range.max || tensor.range == Interval{}) &&
               HistogramAccess::is_sound(tensor.histogram) && tensor.channels.rows < std::int64_t{1} << 56 &&
               tensor.channels.rows >= (tensor.channels.each.empty() ? 0 : 1);
  for (const Interval range : tensor.sample_ranges) sound &= range.min <= range.max;
  for (const auto& [range, mean] : tensor.channels.each) sound &= range.min <= range.max && std::isfinite(mean);
  return sound;
}

inline std::uint64_t checksum(std::span<const std::byte> bytes) {
  Digest digest;
  digest.add_bytes(bytes);
  return digest.value();
}

QGRAPH_API bool looks_like_statistics(const Bytes& content) {
  return std::string_view{reinterpret_cast<const char*>(content.data()), content.size()}.starts_with(statistics_magic);
}

}  // namespace detail

QGRAPH_API Bytes statistics_bytes(const Statistics& statistics) {
  detail::StatisticsWriter file;
  file.raw(std::as_bytes(std::span{detail::statistics_magic}));
  file.plain(detail::statistics_version);
  detail::visit_statistics(file, statistics);
  file.plain(detail::checksum(file.content));
  return Bytes::own(std::move(file.content));
}

QGRAPH_API Statistics read_statistics(const Bytes& content) {
  require(detail::looks_like_statistics(content), "it is not a file of qgraph's calibration statistics");
  detail::StatisticsReader file{content.span().subspan(detail::statistics_magic.size())};
  if (const auto version = file.next<std::uint32_t>(); version != detail::statistics_version) {
    unsupported("it has version ", version, " of the format, and this qgraph reads version ",
                detail::statistics_version);
  }
  Statistics statistics;
  detail::visit_statistics(file, statistics);
  const std::uint64_t checksum = detail::checksum(content.span().first(content.size() - file.rest.size()));
  require(file.next<std::uint64_t>() == checksum && file.rest.empty(), detail::statistics_damaged);
  for (const TensorStatistics& tensor : statistics.tensors) {
    require(detail::is_sound(tensor), detail::statistics_damaged);
  }
  return statistics;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
