#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/shape.hpp"

namespace qgraph::simd {

/// What one thread works on in one run of a layer. Rows and pixels are counted through all images.
struct Work {
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::byte* scratch = nullptr;
  std::int64_t input_row = 0;      ///< The row that `input` starts with.
  std::int64_t output_pixel = 0;   ///< The pixel that `output` starts with.
  std::int32_t zero = 0;           ///< What padding holds, as an input of the Dot.
  const Affine* images = nullptr;  ///< Ending::hybrid only: how each image was quantized.
};

/// Hands out the parts of one thread's scratch. Each is aligned, and followed by a vector to spare.
class ScratchLayout {
 public:
  /// The offset of a new part.
  std::size_t reserve(std::ptrdiff_t bytes) {
    return std::exchange(bytes_, bytes_ + static_cast<std::size_t>(round_up(bytes + 64, 64)));
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_ = 0;
};

/// The pixels that meet one block of weights together: a whole number of tiles, whose sums fit the first cache.
inline constexpr int panel_pixels = 96;

/// The size that a strip of padded rows aims at: most of the first cache.
inline constexpr std::ptrdiff_t strip_bytes = 24576;

/// Calls `action(first, count)` for panels of `size`. The last one takes a remainder of up to half a panel.
template <class Action>
void for_each_panel(std::int64_t first, std::int64_t count, int size, const Action& action) {
  while (count > 0) {
    const int taken = count <= size + size / 2 ? static_cast<int>(count) : size;
    action(first, taken);
    first += taken;
    count -= taken;
  }
}

/// The largest panel that for_each_panel() makes of any part of `count`.
constexpr std::ptrdiff_t most_in_panel(std::int64_t count, int size) {
  return static_cast<std::ptrdiff_t>(std::min<std::int64_t>(count, size + size / 2));
}

/// 0, `step`, twice that, and so on.
template <class T>
std::vector<T> multiples(std::ptrdiff_t count, T step) {
  std::vector<T> all(static_cast<std::size_t>(count));
  for (std::size_t at = 1; at < all.size(); ++at) all[at] = all[at - 1] + step;
  return all;
}

}  // namespace qgraph::simd
