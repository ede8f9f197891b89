#pragma once

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/io/detail/schema.hpp"

namespace qgraph::detail {

// A model file, with what all the TableReaders over it share.
class WireFile {
 public:
  explicit WireFile(Bytes bytes)
      : bytes_{std::move(bytes)},
        format_{identify(bytes_)},
        // Past 2 GB a file holds only buffers that are found by offset.
        verifier_{start(), std::min<std::size_t>(bytes_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), 1,
                  std::numeric_limits<flatbuffers::uoffset_t>::max()},
        allowance_{expansion * bytes_.size() + least_allowance} {}

  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] flatbuffers::Verifier& verifier() { return verifier_; }
  [[nodiscard]] const std::uint8_t* start() const { return reinterpret_cast<const std::uint8_t*>(bytes_.data()); }

  // Where the last of the bytes that the model refers to ends, so far.
  [[nodiscard]] std::size_t extent() const { return extent_; }

  void reach(std::size_t end) { extent_ = std::max(extent_, end); }

  // Any number of tables may point at the same content, so a small file could unfold into a huge model.
  void charge(std::size_t size) {
    require(size <= allowance_, "the file refers to its own content so often that it would unfold to over ", expansion,
            " times its size");
    allowance_ -= size;
  }

  Bytes range(std::uint64_t offset, std::uint64_t size) {
    require(offset <= bytes_.size() && size <= bytes_.size() - offset, "its ", size, " bytes at offset ", offset,
            " lie past the end of the file, which may be cut short");
    reach(offset + size);
    return bytes_.slice(offset, size);
  }

 private:
  static constexpr std::size_t expansion = 16;
  static constexpr std::size_t least_allowance = 1 << 20;

  [[gnu::cold]] static Format identify(const Bytes& bytes) {
    const std::string_view content{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    require(!content.empty(), "the file is empty");
    for (const Format format : {Format::tflite, Format::circle}) {
      if (content.size() >= 8 && content.substr(4, 4) == wire::identifier[format]) return format;
    }
    require(!content.starts_with("version https://git-lfs"), "this is a Git LFS pointer, not the model itself");
    require(!content.starts_with("\x1f\x8b"), "this is a gzip file, not a model: unpack it first");
    require(content.substr(0, 8).find("PK\3\4") == std::string_view::npos,
            "this is a zip archive, not a model: unpack it first");
    fail("this is not a TFLite or Circle model: bytes 4 to 7 are neither TFL3 nor CIR0");
  }

  Bytes bytes_;
  Format format_;
  flatbuffers::Verifier verifier_;
  std::size_t allowance_;
  std::size_t extent_ = 0;
};

// One table of a file. Each field passes FlatBuffers' verifier as it is read. An absent table has only defaults.
class TableReader {
 public:
  static TableReader root(WireFile& file, const wire::TableInfo& info) {
    TableReader table{file, info, 0};
    table.refuse_newer_fields();
    return table;
  }

  [[nodiscard]] WireFile& file() const { return *file_; }
  [[nodiscard]] Format format() const { return file_->format(); }

  template <class Field>
  [[nodiscard]] bool has(const Field& field) const {
    return table_ != nullptr && table_->CheckField(wire::vtable_offset(field.slot));
  }

  template <class T>
  [[nodiscard]] T get(wire::Scalar<T> field) const {
    if (!has(field)) return field.fallback;
    verify(table_->VerifyField<T>(file_->verifier(), wire::vtable_offset(field.slot), sizeof(T)));
    return table_->GetField<T>(wire::vtable_offset(field.slot), field.fallback);
  }

  template <class T>
  [[nodiscard]] std::vector<T> get(wire::List<T> field) const {
    const auto content = elements(field.slot, sizeof(T));
    file_->charge(content.size());
    return Bytes{content, nullptr}.to_vector<T>();
  }

  [[nodiscard]] std::string get(wire::Text field) const {
    const auto content = elements(field.slot, 1);
    file_->charge(content.size());
    return content.empty() ? "" : std::string{reinterpret_cast<const char*>(content.data()), content.size()};
  }

  // A list of bytes, left where it is.
  [[nodiscard]] Bytes share(wire::List<std::uint8_t> field) const {
    const auto content = elements(field.slot, 1);
    return content.empty() ? Bytes{} : file_->range(position(content.data()), content.size());
  }

  // The same, for bytes that a large file keeps after the FlatBuffer.
  [[nodiscard]] Bytes share(wire::List<std::uint8_t> field, wire::Scalar<std::uint64_t> offset,
                            wire::Scalar<std::uint64_t> size) const {
    const Bytes inside = share(field);
    return inside.empty() && get(offset) >= wire::least_offset ? file_->range(get(offset), get(size)) : inside;
  }

  [[nodiscard]] TableReader child(wire::Child field, const wire::TableInfo& info) const {
    if (!has(field)) return {*file_, info};
    TableReader table{*file_, info, position_of(field.slot)};
    table.refuse_newer_fields();
    return table;
  }

  [[nodiscard]] std::size_t count(wire::Children field) const {
    return elements(field.slot, offset_size).size() / offset_size;
  }

  // Calls `read(table)` for each table of a list. An error gains the prefix `where(index)`, which is asked for only
  // then, and so may use a name that `read` has found.
  template <class Where, class Read>
  void each(wire::Children field, const wire::TableInfo& info, const Where& where, const Read& read) const {
    const auto offsets = elements(field.slot, offset_size);
    for (std::size_t index = 0; index < offsets.size() / offset_size; ++index) {
      with_context([&] { return where(index); },
                   [&] {
                     const TableReader table{*file_, info, position(&offsets[index * offset_size])};
                     read(table);
                     table.refuse_newer_fields();
                   });
    }
  }

  // What `read(table)` returns for each table of a list.
  template <class Read>
  [[nodiscard]] auto all(wire::Children field, const wire::TableInfo& info, const Read& read) const {
    std::vector<decltype(read(*this))> results;
    each(
        field, info, [&](std::size_t index) { return text(info.name, " ", index); },
        [&](const TableReader& table) { results.push_back(read(table)); });
    return results;
  }

 private:
  static constexpr std::size_t offset_size = sizeof(flatbuffers::uoffset_t);
  static constexpr std::size_t table_cost = 128;  // The smallest table, with the offset to it, takes 8 bytes.

  TableReader(WireFile& file, const wire::TableInfo& info) : file_{&file}, info_{&info} {}

  // The table that the offset at `reference` leads to.
  TableReader(WireFile& file, const wire::TableInfo& info, std::size_t reference) : TableReader{file, info} {
    file.charge(table_cost);
    const std::uint8_t* const start = follow(reference);
    verify(file.verifier().VerifyTableStart(start) && file.verifier().EndTable());
    table_ = reinterpret_cast<const flatbuffers::Table*>(start);
  }

  void verify(bool sound) const {
    require(sound, "the file is damaged or cut short: a ", info_->name, " table fails FlatBuffers' verifier");
  }

  void refuse_newer_fields() const {
    const int slots = (flatbuffers::ReadScalar<flatbuffers::voffset_t>(table_->GetVTable()) - 4) / 2;
    const int known = info_->slots[format()];
    file_->charge(static_cast<std::size_t>(std::max(slots - known, 0)));
    for (int slot = known; slot < slots; ++slot) {
      if (has(wire::Child{slot})) wire::refuse_newer(format(), "field ", slot, " of ", info_->name);
    }
  }

  [[nodiscard]] std::size_t position(const void* address) const {
    return static_cast<std::size_t>(static_cast<const std::uint8_t*>(address) - file_->start());
  }

  [[nodiscard]] std::size_t position_of(int slot) const {
    return position(table_) + table_->GetOptionalFieldOffset(wire::vtable_offset(slot));
  }

  [[nodiscard]] const std::uint8_t* follow(std::size_t reference) const {
    const std::size_t offset = file_->verifier().VerifyOffset(reference);
    verify(offset != 0);
    return file_->start() + reference + offset;
  }

  [[nodiscard]] std::span<const std::byte> elements(int slot, std::size_t element_size) const {
    if (!has(wire::Child{slot})) return {};
    const std::uint8_t* const list = follow(position_of(slot));
    std::size_t end = 0;
    verify(file_->verifier().VerifyVectorOrString(list, element_size, &end));
    file_->reach(end);
    return file_->bytes().span().first(end).subspan(position(list) + offset_size);
  }

  WireFile* file_;
  const wire::TableInfo* info_;
  const flatbuffers::Table* table_ = nullptr;
};

}  // namespace qgraph::detail
