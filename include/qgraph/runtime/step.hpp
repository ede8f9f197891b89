#pragma once

#include <concepts>
#include <new>
#include <type_traits>
#include <utility>

namespace qgraph {

namespace detail {

// Much cheaper to check than std::invocable.
template <class Body, class... Arguments>
concept Callable = requires(Body& body, Arguments... arguments) {
  body(arguments...);
};

}  // namespace detail

/// Owns any `void(Arguments...)` callable, also a move-only one. An empty one does nothing.
///
/// Kernels make hundreds of kinds, so each costs as little code as it can: mostly one function, which calls it.
template <class... Arguments>
class Closure {
 public:
  Closure() = default;

  template <detail::Callable<Arguments...> Body>
  requires(!std::same_as<Body, Closure>) Closure(Body body)  // NOLINT(google-explicit-constructor)
      : body_{::new Body(std::move(body))}, call_{&call<Body>} {
    if constexpr (std::is_trivially_destructible_v<Body> && alignof(Body) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) {
      destroy_ = &free_body;
    } else {
      destroy_ = &destroy<Body>;
    }
  }

  Closure(Closure&& other) noexcept
      : body_{std::exchange(other.body_, nullptr)}, call_{other.call_}, destroy_{other.destroy_} {}

  Closure& operator=(Closure&& other) noexcept {
    Closure old{std::move(other)};
    std::swap(body_, old.body_);
    std::swap(call_, old.call_);
    std::swap(destroy_, old.destroy_);
    return *this;
  }

  ~Closure() {
    if (body_ != nullptr) destroy_(body_);
  }

  explicit operator bool() const { return body_ != nullptr; }

  void operator()(Arguments... arguments) const {
    if (body_ != nullptr) call_(body_, arguments...);
  }

 private:
  template <class Body>
  static void call(void* body, Arguments... arguments) {
    (*static_cast<Body*>(body))(arguments...);
  }

  template <class Body>
  [[gnu::cold]] static void destroy(void* body) {
    ::delete static_cast<Body*>(body);
  }

  static void free_body(void* body) { ::operator delete(body); }

  void* body_ = nullptr;
  void (*call_)(void*, Arguments...) = nullptr;
  void (*destroy_)(void*) = nullptr;
};

/// What a prepared node does on each run: any `void()` callable, also a move-only one. An empty one does nothing.
using Step = Closure<>;

}  // namespace qgraph
