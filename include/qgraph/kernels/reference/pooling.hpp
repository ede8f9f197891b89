#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "qgraph/kernels/folds.hpp"
#include "qgraph/kernels/pooling_parameters.hpp"

namespace qgraph::reference {

/// Folds the taps of each window in row-major order, and writes `finish(total, taps)`.
template <class T, class Fold, class Finish>
void fold_windows(const Window& window, std::int64_t channels, Fold fold, Finish finish, const T* input, T* output) {
  const std::int64_t row_length = window.x.input * channels;
  for (std::int64_t batch = 0; batch < window.batches; ++batch) {
    for (int y = 0; y < window.y.output; ++y) {
      const int top = std::max(window.y.source(y, 0), 0);
      const std::int64_t height = std::min(window.y.source(y, window.y.taps), window.y.input) - top;
      for (int x = 0; x < window.x.output; ++x, output += channels) {
        const int left = std::max(window.x.source(x, 0), 0);
        const std::int64_t width = std::min(window.x.source(x, window.x.taps), window.x.input) - left;
        const T* corner = input + (batch * window.y.input + top) * row_length + left * channels;
        for (std::int64_t channel = 0; channel < channels; ++channel) {
          auto total = fold.start;
          for (std::int64_t row = 0; row < height; ++row) {
            for (std::int64_t column = 0; column < width; ++column)
              total = fold(total, corner[row * row_length + column * channels + channel]);
          }
          output[channel] = finish(total, height * width);
        }
      }
    }
  }
}

/// The mean of `taps` elements, from their sum.
template <class T, class Total>
T average(Total total, std::int64_t taps, Clamp<T> clamp) {
  if constexpr (QuantizedElement<T>) {
    return clamp(fold::rounded_quotient(total, taps));
  } else {
    return clamp(total / static_cast<float>(taps));
  }
}

/// AveragePool2D, MaxPool2D and L2Pool2D on NHWC images.
template <PoolKind Kind, class T>
void pool(const PoolingParameters& parameters, const T* input, T* output) {
  using Total = std::conditional_t<Kind == PoolKind::l2, fold::SumOfSquares, fold::SumOf<T>>;
  using Fold = std::conditional_t<Kind == PoolKind::max, fold::Max<T>, Total>;
  const Clamp<T> clamp{static_cast<T>(parameters.clamp.low), static_cast<T>(parameters.clamp.high)};
  const auto finish = [clamp, &rescale = parameters.rescale](decltype(Fold::start) total, std::int64_t taps) {
    if (QuantizedElement<T> && rescale) {
      const double stored = total / static_cast<double>(Kind == PoolKind::max ? 1 : taps);
      const double real = (stored - rescale->input.zero_point) * rescale->input.scale;
      return clamp(std::int64_t{round_to_int(real / rescale->output.scale)} + rescale->output.zero_point);
    }
    if constexpr (Kind == PoolKind::max) {
      return clamp(total);
    } else if constexpr (Kind == PoolKind::l2) {
      return clamp(std::sqrt(total / static_cast<float>(taps)));
    } else {
      return average(total, taps, clamp);
    }
  };
  fold_windows(parameters.window, parameters.channels, Fold{}, finish, input, output);
}

}  // namespace qgraph::reference
