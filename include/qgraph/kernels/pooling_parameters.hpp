#pragma once

#include <cstdint>
#include <optional>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/window.hpp"

namespace qgraph {

/// What a pool makes of the elements under its window. Taps outside the image do not count.
enum class PoolKind : std::uint8_t { average, max, l2 };

/// All that a pooling kernel needs to know. The window has no dilation, and always covers part of the image.
struct PoolingParameters {
  /// The parameters of an input and an output that differ.
  struct Rescale {
    Affine input;
    Affine output;
  };

  Window window;
  int channels = 1;
  Clamp<float> clamp{};              ///< In stored values, within the range of their type.
  std::optional<Rescale> rescale{};  ///< Usually absent: stored values are pooled as they are.
};

}  // namespace qgraph
