#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "qgraph/ir/value.hpp"
#include "qgraph/runtime/memory.hpp"

namespace qgraph {

/// A tensor inside the interpreter. Its address never changes; its data may move between prepare and run.
class Slot : public Value {
 public:
  /// Where the elements live.
  enum class Storage : std::uint8_t {
    none,      ///< Nothing has written it.
    constant,  ///< In the model or, if computed in prepare, in its own buffer.
    arena,     ///< In memory shared with tensors that are alive at other times.
    fused,     ///< Nowhere as a whole: the node that writes it runs together with those that read it.
    own,       ///< In its own buffer: inputs, variables and strings.
    dynamic,   ///< In its own buffer, with a shape that is only known at run time.
  };

  Storage storage = Storage::none;

  /// With the declared type and shape. `declared` is null for a tensor that the graph no longer has.
  Slot(const Tensor* declared, MemoryBudget& budget)
      : Value{declared != nullptr ? Value{declared, declared->type, declared->shape} : Value{}}, budget_{&budget} {}

  [[nodiscard]] bool is_constant() const { return storage == Storage::constant; }
  [[nodiscard]] bool is_dynamic() const { return storage == Storage::dynamic; }

  /// The elements, for the node that writes them.
  [[nodiscard]] std::byte* writable() const {
    return const_cast<std::byte*>(data);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  }

  /// Gives it a shape, and room for it. The content is undefined if that has grown. It allocates only to grow.
  [[gnu::noinline]] void resize(const Shape& new_shape) {
    new_shape.check();
    resize(new_shape, bytes_of(type, new_shape.elements()));
  }

  /// Gives it a shape and a copy of `content`. This is also how strings are written.
  [[gnu::noinline]] void assign(const Shape& new_shape, std::span<const std::byte> content) {
    resize(new_shape, content.size());
    if (bytes > 0 && data != content.data()) std::memcpy(writable(), content.data(), bytes);
  }

  /// Makes it a copy of `source`, which must have its type.
  [[gnu::noinline]] void assign(const Value& source) {
    require(source.type == type, source, " cannot be passed as ", *this);
    assign(source.shape, {source.data, source.bytes});
  }

 private:
  void resize(const Shape& new_shape, std::size_t new_bytes) {
    if (storage == Storage::arena) {
      require(new_shape == shape && new_bytes == bytes, *this, " was planned with that shape, and now has ", new_shape);
      return;
    }
    if (new_bytes > buffer_.size() || buffer_.data() == nullptr) buffer_ = Buffer::on_heap(new_bytes, *budget_);
    shape = new_shape;
    bytes = new_bytes;
    data = buffer_.data();
  }

  MemoryBudget* budget_;
  Buffer buffer_;
};

namespace detail {

inline const Slot& slot_of(const Value* value) { return static_cast<const Slot&>(*value); }
inline Slot& slot_of(Value* value) { return static_cast<Slot&>(*value); }

}  // namespace detail

/// A kernel's typed handle on a Slot: take it in prepare, and use it at run time. `T` is const for an input.
/// For an omitted input it is false, and its data is null.
template <Element T>
class Operand {
 public:
  Operand() = default;

  /// Throws Unsupported unless the slot holds `T`.
  explicit Operand(const Slot& slot) : slot_{&slot} { slot.expect(TypeSet{element_type_of<T>}); }

  explicit operator bool() const { return slot_ != nullptr; }
  [[nodiscard]] T* data() const { return slot_ != nullptr ? reinterpret_cast<T*>(slot_->writable()) : nullptr; }
  [[nodiscard]] View<T> view() const { return slot_ != nullptr ? View<T>{data(), slot_->shape} : View<T>{}; }
  [[nodiscard]] const Shape& shape() const { return slot_->shape; }
  [[nodiscard]] std::int64_t size() const { return slot_ != nullptr ? std::int64_t(slot_->bytes / sizeof(T)) : 0; }

 private:
  const Slot* slot_ = nullptr;
};

}  // namespace qgraph
