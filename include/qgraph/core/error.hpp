#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace qgraph {

/// Bad input: a broken file, a model that makes no sense, data of the wrong shape.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Valid input that qgraph has no kernel or rule for.
class Unsupported : public Error {
 public:
  using Error::Error;
};

namespace detail {

template <class T>
void append_text(std::string& out, const void* erased) {
  const T& value = *static_cast<const T*>(erased);
  if constexpr (std::convertible_to<const T&, std::string_view>) {
    out += std::string_view{value};
  } else if constexpr (std::same_as<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::same_as<T, char>) {
    out += value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    std::array<char, 32> digits{};
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  } else if constexpr (requires { to_string(value); }) {
    out += to_string(value);
  } else {
    static_assert(std::is_enum_v<T>, "a message takes text, numbers, enums and types with a to_string()");
    out += std::to_string(static_cast<std::int64_t>(value));
  }
}

// Type-erased, so that a check costs its caller little code and little compile time.
struct TextPiece {
  template <class T>
  TextPiece(const T& piece) : value{&piece}, append{&append_text<T>} {}  // NOLINT(google-explicit-constructor)
  TextPiece(const char* piece)                                           // NOLINT(google-explicit-constructor)
      : value{piece}, append{[](std::string& out, const void* chars) { out += static_cast<const char*>(chars); }} {}

  const void* value;
  void (*append)(std::string&, const void*);
};

[[gnu::noinline]] inline std::string join(std::initializer_list<TextPiece> pieces) {
  std::string out;
  for (const TextPiece& piece : pieces) piece.append(out, piece.value);
  return out;
}

template <class Exception>
[[noreturn, gnu::noinline, gnu::cold]] void raise(std::initializer_list<TextPiece> pieces) {
  throw Exception{join(pieces)};
}

}  // namespace detail

/// Joins strings, numbers and anything with a `to_string()`.
template <class... Pieces>
std::string text(const Pieces&... pieces) {
  return detail::join({pieces...});
}

/// Throws Error with the joined pieces.
template <class... Pieces>
[[noreturn]] void fail(const Pieces&... pieces) {
  detail::raise<Error>({pieces...});
}

/// Throws Unsupported with the joined pieces.
template <class... Pieces>
[[noreturn]] void unsupported(const Pieces&... pieces) {
  detail::raise<Unsupported>({pieces...});
}

/// Throws Error unless `condition` holds, in every build mode.
template <class... Pieces>
constexpr void require(bool condition, const Pieces&... pieces) {
  if (!condition) [[unlikely]]
    detail::raise<Error>({pieces...});
}

/// Calls `action`; an error from it gains the prefix that `where` returns, and keeps its class.
template <class Where, class Action>
decltype(auto) with_context(const Where& where, Action&& action) {
  try {
    return action();
  } catch (const Unsupported& error) {
    unsupported(where(), ": ", error.what());
  } catch (const Error& error) {
    fail(where(), ": ", error.what());
  }
}

/// A user's name in quotes, with control characters escaped so that it cannot steer a terminal.
[[gnu::noinline]] inline std::string quote(std::string_view name) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out = "'";
  for (const char letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    if (code >= 0x20 && code != 0x7f) {
      out += letter;
    } else {
      out += {'\\', 'x', hex[code / 16U], hex[code % 16U]};
    }
  }
  return out + "'";
}

}  // namespace qgraph
