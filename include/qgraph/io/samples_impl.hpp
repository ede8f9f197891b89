#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/io/detail/descriptor.hpp"
#include "qgraph/io/detail/npy_data.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/samples.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {
namespace detail {

// The samples along the first axis of a .npy file. They are read, since mapped pages would stay in memory.
class NpySamples {
 public:
  explicit NpySamples(const std::filesystem::path& path) : failure_{"cannot read " + quote(path.native())} {
    const Bytes content = map_file(path);
    with_context([&] { return failure_; },
                 [&] {
                   header_ = parse_npy_header(characters_of(content));
                   data_ = stored_npy_data(header_, content);
                   if (!std::filesystem::is_regular_file(path)) return;
                   file_ = std::make_unique<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
                   data_ = {};
                 });
    require(header_.shape.rank() > 0, quote(path.native()), " holds one value, not samples along a first axis");
    size_ = static_cast<std::size_t>(header_.shape[0]);
    header_.shape = Shape::from(std::span{header_.shape.begin() + 1, header_.shape.end()});
    sample_bytes_ = static_cast<std::size_t>(header_.shape.elements()) * header_.element.item_bytes;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  Array operator[](std::size_t index) const {
    const auto fetch = [&] {
      if (header_.fortran_order && sample_bytes_ > 0) return decode_npy(header_, interleaved_sample(index));
      std::vector<std::byte> bytes(sample_bytes_);
      read(index * sample_bytes_, bytes);
      return decode_npy(header_, Bytes::own(std::move(bytes)));
    };
    return with_context([&] { return failure_; }, fetch);
  }

 private:
  struct Block {
    std::size_t first;
    Bytes samples;
  };

  void read(std::size_t offset, std::span<std::byte> bytes) const {
    if (file_) return file_->read_at(header_.data_offset + offset, bytes);
    std::copy_n(data_.data() + offset, bytes.size(), bytes.data());
  }

  // In Fortran's order each sample is spread over the whole file, so one pass gathers a block of them. A block stays
  // until its last sample is fetched, which leaves one for each thread that reads in order.
  Bytes interleaved_sample(std::size_t index) const {
    constexpr std::size_t block_bytes = 8 << 20;
    constexpr std::size_t most_blocks = 64;
    const std::size_t per_block = std::max<std::size_t>(block_bytes / sample_bytes_, 1);
    const std::size_t first = index / per_block * per_block;
    const std::size_t count = std::min(per_block, size_ - first);
    const std::lock_guard lock{mutex_};
    auto block = std::find_if(blocks_.begin(), blocks_.end(), [&](const Block& kept) { return kept.first == first; });
    if (block == blocks_.end()) {
      if (blocks_.size() == most_blocks) blocks_.pop_back();
      block = blocks_.insert(blocks_.begin(), {first, gather(first, count)});
    }
    Bytes sample = Bytes::copy(block->samples.span().subspan((index - first) * sample_bytes_, sample_bytes_));
    if (index + 1 == first + count) blocks_.erase(block);
    return sample;
  }

  [[nodiscard]] Bytes gather(std::size_t first, std::size_t count) const {
    const std::size_t item = header_.element.item_bytes;
    const std::size_t elements = sample_bytes_ / item;
    const std::size_t stride = size_ * item;
    const std::size_t per_read = stride <= 4096 ? 64 : 1;  // Reading through a short gap is cheaper than another call.
    std::vector<std::byte> samples(count * sample_bytes_);
    std::vector<std::byte> window;
    for (std::size_t start = 0; start < elements; start += per_read) {
      const std::size_t taken = std::min(per_read, elements - start);
      window.resize((taken - 1) * stride + count * item);
      read(start * stride + first * item, window);
      for (std::size_t sample = 0; sample < count; ++sample) {
        for (std::size_t at = 0; at < taken; ++at) {
          std::memcpy(&samples[sample * sample_bytes_ + (start + at) * item], &window[at * stride + sample * item],
                      item);
        }
      }
    }
    return Bytes::own(std::move(samples));
  }

  std::string failure_;
  NpyHeader header_;  // With the shape of one sample.
  std::size_t size_ = 0;
  std::size_t sample_bytes_ = 0;
  std::unique_ptr<Descriptor> file_;
  Bytes data_;  // What came through a pipe, in place of `file_`.
  mutable std::mutex mutex_;
  mutable std::vector<Block> blocks_;
};

struct NpyInputs {
  std::vector<std::unique_ptr<NpySamples>> files;

  [[nodiscard]] std::size_t size() const { return files.empty() ? 0 : files[0]->size(); }

  std::vector<Array> operator[](std::size_t index) const {
    std::vector<Array> sample;
    sample.reserve(files.size());
    for (const auto& file : files) sample.push_back((*file)[index]);
    return sample;
  }
};

}  // namespace detail

QGRAPH_API Samples read_samples(const std::vector<std::filesystem::path>& paths) {
  detail::NpyInputs inputs;
  std::vector<std::string> origins;
  for (const std::filesystem::path& path : paths) {
    const std::size_t size = inputs.files.emplace_back(std::make_unique<detail::NpySamples>(path))->size();
    origins.push_back(quote(path.string()));
    require(size == inputs.size(), origins.back(), " holds ", size, " samples, and ", origins[0], " holds ",
            inputs.size());
  }
  return {std::move(inputs), std::move(origins)};
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
