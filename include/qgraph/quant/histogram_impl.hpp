#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "qgraph/kernels/simd/vectorized.hpp"
#include "qgraph/quant/histogram.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

QGRAPH_API std::uint32_t Histogram::first_key() const {
  const float largest = range_.empty() ? 0 : std::max(std::abs(range_.min), std::abs(range_.max));
  const std::uint32_t end = ((std::bit_cast<std::uint32_t>(largest) >> key_shift) / octave + 1) * octave;
  return std::max(end, side + octave) - side;  // The first octave holds 0.
}

QGRAPH_API void Histogram::widen(Interval range) {
  const std::uint32_t before = first_key();
  range_.include(range);
  const std::uint32_t shift = std::min(first_key() - before, side);
  if (shift > 0 && !counts_.empty()) {
    for (std::uint64_t* const half : {counts_.data(), counts_.data() + side}) {
      std::fill(std::copy(half + shift, half + side, half), half + side, 0);
    }
  }
  counts_.resize(2 * std::size_t{side});
}

QGRAPH_API void Histogram::count_finite(std::span<const float> values) {
  static const Kernels kernels = best_kernels();
  constexpr std::size_t block = 512;
  constexpr std::size_t most_for_32_bits = std::size_t{1} << 30U;
  const std::uint32_t first = first_key();
  count_ += values.size();
  while (!values.empty()) {
    std::array<std::uint32_t, 2 * side + spares> counts{};
    for (std::size_t done = 0; !values.empty() && done < most_for_32_bits; done += block) {
      const auto size = static_cast<std::uint32_t>(std::min(values.size(), block));
      std::array<std::uint32_t, block> slots;
      simd::vectorized(kernels, [&] { find_slots(values.data(), size, first, slots.data()); });
      QGRAPH_UNROLL for (std::uint32_t at = 0; at < size; ++at) { ++counts[slots[at]]; }
      values = values.subspan(size);
    }
    for (std::size_t at = 0; at < 2 * std::size_t{side}; ++at) counts_[at] += counts[at];
  }
}

QGRAPH_API void Histogram::observe(std::span<const float> values, const detail::Extent& extent) {
  std::vector<float> finite;
  if (!extent.is_finite) {
    for (const float value : values) {
      if (std::isfinite(value)) finite.push_back(value);
    }
    values = finite;
  }
  if (values.empty()) return;
  widen(extent.is_finite ? extent.range : detail::extent_of(values).range);
  count_finite(values);
}

QGRAPH_API void Histogram::merge(const Histogram& other) {
  if (other.count_ == 0) return;
  widen(other.range_);
  count_ += other.count_;
  const std::uint32_t shift = first_key() - other.first_key();
  for (std::size_t at = shift; at < side; ++at) {
    counts_[at - shift] += other.counts_[at];
    counts_[side + at - shift] += other.counts_[side + at];
  }
}

QGRAPH_API std::vector<Histogram::Bin> Histogram::bins() const {
  std::vector<Bin> bins;
  if (count_ == 0) return bins;
  const auto edge = [first = first_key()](std::uint32_t at) { return std::bit_cast<float>((first + at) << key_shift); };
  const auto add = [&](float low, float high, std::uint64_t count) {
    if (count > 0) bins.push_back({std::max(low, range_.min), std::min(high, range_.max), count});
  };
  std::uint64_t around_zero = count_;
  for (const std::uint64_t count : counts_) around_zero -= count;
  for (std::uint32_t at = side; at-- > 0;) add(-edge(at + 1), -edge(at), counts_[side + at]);
  add(-edge(0), edge(0), around_zero);
  for (std::uint32_t at = 0; at < side; ++at) add(edge(at), edge(at + 1), counts_[at]);
  return bins;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
