#pragma once

#include <cstring>
#include <new>
#include <string>
#include <utility>

#include "qgraph/runtime/kernel.hpp"

namespace qgraph {

/// An input that a fast kernel may read a vector past the end of.
class PaddedInput {
 public:
  /// A constant may end where its file does, so it is copied. Throws std::bad_alloc if it cannot be.
  PaddedInput(const Preparation& node, int position) : slot_{&node.input_slot(position)} {
    if (!slot_->is_constant()) return;
    copy_ = node.session().allocate_for_fast_path(slot_->bytes);
    std::memcpy(copy_.data(), slot_->data, slot_->bytes);
  }

  template <class T = std::byte>
  [[nodiscard]] const T* data() const {
    return reinterpret_cast<const T*>(slot_->is_constant() ? copy_.data() : slot_->data);
  }

  [[nodiscard]] std::size_t bytes() const { return slot_->bytes; }

 private:
  const Slot* slot_;
  Buffer copy_;
};

namespace detail {

[[gnu::cold, gnu::noinline]] inline Step attempt_fast_path(const Preparation& node, const char* name,
                                                           Step (*call)(const void*), const void* prepare) {
  if (node.kernels() == Kernels::reference) return {};
  try {
    node.name_kernel(text(name, " ", node.kernels()));
    if (Step step = call(prepare)) return step;
  } catch (const std::bad_alloc&) {
    node.offer_rows(nullptr);
  }
  node.name_kernel("reference");
  return {};
}

template <class Prepare>
[[gnu::cold]] Step call_prepare(const void* prepare) {
  return (*static_cast<const Prepare*>(prepare))();
}

}  // namespace detail

/// The Step that `prepare` returns, named `name` and the instruction set in profiles. It is empty, so that the caller
/// uses its reference kernel, if those were asked for or if `prepare` returns none or cannot get its memory.
template <class Prepare>
Step try_fast_path(const Preparation& node, const char* name, const Prepare& prepare) {
  return detail::attempt_fast_path(node, name, &detail::call_prepare<Prepare>, &prepare);
}

}  // namespace qgraph
