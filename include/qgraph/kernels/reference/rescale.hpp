#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "qgraph/core/affine.hpp"

namespace qgraph::reference {

/// Changes stored values from one scale and zero point to another in float32, as Concatenation does.
template <class T>
class Rescaler {
 public:
  Rescaler(Affine from, Affine to)
      : scale_{from.scale * (1 / to.scale)},
        bias_{-static_cast<float>(from.zero_point) * scale_},
        zero_{to.zero_point} {
    for (std::size_t code = 0; code < table_.size(); ++code) table_[code] = compute(static_cast<T>(code));
  }

  T operator()(T value) const {
    if constexpr (sizeof(T) == 1) {
      return table_[static_cast<std::uint8_t>(value)];
    } else {
      return compute(value);
    }
  }

  /// For 8 bits: the 256 results, by the bits of the value.
  [[nodiscard]] const T* table() const { return table_.data(); }

 private:
  [[nodiscard]] T compute(T value) const {
    return saturate<T>(round_to_int(static_cast<float>(value) * scale_ + bias_) + zero_);
  }

  float scale_;
  float bias_;
  std::int64_t zero_;
  std::array<T, sizeof(T) == 1 ? 256 : 0> table_{};
};

}  // namespace qgraph::reference
