#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "qgraph/ir/value.hpp"
#include "qgraph/kernels/simd/vectorized.hpp"
#include "qgraph/quant/detail/converted.hpp"
#include "qgraph/quant/detail/operands.hpp"

// The error of one tensor's values against exact ones.
namespace qgraph::detail::comparing {

// What the stored values of a tensor mean. Those with no single scale stand for themselves.
inline Affine affine_of(const Tensor& tensor) {
  const bool scaled = (types::quantized | types::s32).contains(tensor.type) && tensor.quantization.scales.size() == 1;
  return scaled ? tensor.quantization.channel(0) : Affine{};
}

// Fills `out` with `affine` applied to the elements from `first` on.
inline void read_numbers(ElementType type, const std::byte* data, std::size_t first, Affine affine,
                         std::span<float> out) {
  dispatch(RealElements{}, type, [&]<class T>() {
    const auto loop = [from = reinterpret_cast<const T*>(data) + first, out, scale = affine.scale,
                       zero = static_cast<float>(affine.zero_point)] {
      for (std::size_t at = 0; at < out.size(); ++at) out[at] = scale * (static_cast<float>(from[at]) - zero);
    };
    if constexpr (std::same_as<T, float> || QuantizedElement<T>) {
      simd::vectorized(Kernels::portable, loop);
    } else {
      loop();
    }
  });
}

// Stores real numbers in a float or quantized tensor, from element `first` on.
inline void write_reals(std::span<const float> reals, ElementType type, Affine affine, std::byte* data,
                        std::size_t first) {
  if (type == ElementType::float32) {
    std::copy(reals.begin(), reals.end(), reinterpret_cast<float*>(data) + first);
    return;
  }
  dispatch(TypeList<std::uint8_t, std::int8_t, std::int16_t>{}, type, [&]<class T>() {
    simd::vectorized(Kernels::portable, [to = reinterpret_cast<T*>(data) + first, reals, affine] {
      for (std::size_t at = 0; at < reals.size(); ++at) to[at] = affine.quantize<T>(reals[at]);
    });
  });
}

// In decibels. No error gives infinity, and an error that is no number minus infinity.
inline double sqnr_of(double signal, double noise) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (noise == 0) return infinity;
  return signal > 0 && std::isfinite(noise) ? 10 * std::log10(signal / noise) : -infinity;
}

// Exact values outside these bounds, and NaN, are masks or faults of the reference, and are left out.
inline constexpr float least_ordinary = -1e8F;
inline constexpr float most_ordinary = 1e15F;

// Sums over the elements of a tensor, through any number of samples.
struct ErrorSums {
  double count = 0;
  double clipped = 0;
  double signal = 0;
  double noise = 0;
  double clipping_noise = 0;                              // What storing the exact values would lose, outside the range
  double rounding_noise = 0;                              // and inside it.
  float lowest = std::numeric_limits<float>::infinity();  // In steps from the zero point.
  float highest = -std::numeric_limits<float>::infinity();

  void add(const ErrorSums& other) {
    count += other.count;
    clipped += other.clipped;
    signal += other.signal;
    noise += other.noise;
    clipping_noise += other.clipping_noise;
    rounding_noise += other.rounding_noise;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  [[nodiscard]] double storage_noise() const { return clipping_noise + rounding_noise; }
};

// For each channel, the sums that fit `exact = step · stored` by least squares.
struct StepFit {
  std::vector<double> exact_times_stored;
  std::vector<double> stored_squared;
  double count = 0;

  [[nodiscard]] std::size_t channels() const { return stored_squared.size(); }

  [[nodiscard]] double step(std::size_t channel, double scale) const {
    const double fitted = exact_times_stored[channel] / stored_squared[channel];
    return std::isfinite(fitted) ? std::max(fitted, 1e-9 * scale) : scale;
  }

  // Whether some channel is off by a factor that rounding does not explain. Even a weak one counts, since the weights
  // that read it may be large.
  [[nodiscard]] bool has_factors(const Tensor& stored) const {
    const double scale = affine_of(stored).scale;
    for (std::size_t channel = 0; channel < channels(); ++channel) {
      const double excess = std::abs(step(channel, scale) / scale - 1);
      const double steps = std::sqrt(stored_squared[channel] * double(channels()) / count);
      if (excess > 0.1 && (excess * steps > 1 || stored.type == ElementType::float32)) return true;
    }
    return false;
  }
};

// Goes through an exact tensor and a stored one in blocks that stay in the cache.
class ErrorMeter {
 public:
  enum class Task : std::uint8_t {
    noise,    // Only the signal and the noise.
    examine,  // All sums.
    replace,  // The same, and the exact values become those of the stored tensor,
    round,    // or the nearest that it could hold.
  };

  // Adds a run to `fit`, whose channels lie along the last axis.
  void fit(const Value& exact, const Value& stored, StepFit& fit) {
    const std::size_t channels = fit.channels();
    products_.assign(channels + block, 0);
    squares_.assign(channels + block, 0);
    const auto count = static_cast<std::size_t>(exact.shape.elements());
    for (std::size_t first = 0; first < count; first += block) {
      const std::size_t size = load(exact, stored, first);
      for (std::size_t at = 0, to = first % channels; at < size; at += lanes, to += lanes) {
        const Floats given = get(&exact_[at]);
        const auto ordinary = (given > least_ordinary) & (given < most_ordinary);
        const Floats value = ordinary ? given : Floats{};
        const Floats steps = ordinary ? get(&stored_[at]) : Floats{};
        put(&products_[to], get(&products_[to]) + value * steps);
        put(&squares_[to], get(&squares_[to]) + steps * steps);
      }
    }
    for (std::size_t at = 0; at < products_.size(); ++at) {
      fit.exact_times_stored[at % channels] += products_[at];
      fit.stored_squared[at % channels] += squares_[at];
    }
    fit.count += static_cast<double>(count);
  }

  // `steps` has the real size of a step of `stored`, for each channel or for all. With `spare_clipped`, values outside
  // its range are counted, but are neither an error nor replaced.
  ErrorSums measure(const Value& exact, const Value& stored, std::span<const float> steps, bool spare_clipped,
                    Task task) {
    const auto count = static_cast<std::size_t>(exact.shape.elements());
    steps_.resize(steps.size() + std::min(block, count + lanes));
    for (std::size_t at = 0, channel = 0; at < steps_.size(); ++at) {
      steps_[at] = steps[channel];
      if (++channel == steps.size()) channel = 0;
    }
    Clamp<float> range;
    if (stored.type != ElementType::float32) {
      const Clamp<std::int64_t> limits = stored_range(stored.type);
      const std::int32_t zero = affine_of(*stored.tensor).zero_point;
      range = {static_cast<float>(limits.low - zero), static_cast<float>(limits.high - zero)};
    }
    // Fitted steps are a little off, which must not make the values at a clamp look clipped.
    const float margin = steps.size() > 1 ? (range.high - range.low) / 50 : 1;
    const bool examines = stored.type != ElementType::float32 && (task != Task::noise || spare_clipped);
    ErrorSums sums;
    for (std::size_t first = 0; first < count; first += block) {
      const std::size_t size = load(exact, stored, first);
      const Block work{
          size, &steps_[first % steps.size()], range, margin, examines, spare_clipped, task == Task::round};
      sums.add(measure_block(work));
      if (task != Task::replace && task != Task::round) continue;
      write_reals({exact_.data(), size}, exact.type, affine_of(*exact.tensor), const_cast<std::byte*>(exact.data),
                  first);
    }
    return sums;
  }

 private:
  // Every processor has vectors of this size. Compilers do not vectorize sums of floats by themselves.
  using Floats [[gnu::vector_size(16)]] = float;
  static constexpr std::size_t lanes = 4;
  static constexpr std::size_t block = 1024;

  struct Block {
    std::size_t size;
    const float* steps;
    Clamp<float> range;
    float margin;
    bool examines;
    bool spare_clipped;
    bool round;
  };

  static Floats get(const float* from) {
    Floats vector;
    std::memcpy(&vector, from, sizeof(vector));
    return vector;
  }

  static void put(float* to, Floats vector) { std::memcpy(to, &vector, sizeof(vector)); }
  static double sum(Floats vector) { return double{vector[0]} + vector[1] + vector[2] + vector[3]; }
  static Floats min(Floats left, Floats right) { return left < right ? left : right; }
  static Floats max(Floats left, Floats right) { return left > right ? left : right; }

  // The last vector is filled with what is left out.
  std::size_t load(const Value& exact, const Value& stored, std::size_t first) {
    const std::size_t size = std::min(block, static_cast<std::size_t>(exact.shape.elements()) - first);
    read_numbers(exact.type, exact.data, first, affine_of(*exact.tensor), {exact_.data(), size});
    read_numbers(stored.type, stored.data, first, {1, affine_of(*stored.tensor).zero_point}, {stored_.data(), size});
    std::fill_n(&exact_[size], lanes, least_ordinary);
    std::fill_n(&stored_[size], lanes, stored_[0]);
    return size;
  }

  // Leaves in `exact_` what is to be written back.
  ErrorSums measure_block(const Block& work) {
    constexpr float rounder = 0x1.8p23F;  // Adding it drops the fraction.
    const Floats zero{};
    const Floats low = zero + work.range.low;
    const Floats high = zero + work.range.high;
    Floats count{}, clipped{}, signal{}, noise{}, clipping_noise{}, rounding_noise{};
    Floats lowest = get(stored_.data());
    Floats highest = lowest;
    for (std::size_t at = 0; at < work.size; at += lanes) {
      const Floats given = get(&exact_[at]);
      const Floats step = get(work.steps + at);
      const Floats stored = get(&stored_[at]);
      auto counts = (given > least_ordinary) & (given < most_ordinary);
      count += counts ? zero + 1 : zero;
      Floats real = stored * step;
      if (work.examines) {
        const Floats place = given / step;
        const auto outside = counts & ((place < low - work.margin) | (place > high + work.margin));
        const Floats nearest = ((min(max(place, low), high) + rounder) - rounder) * step;
        const Floats lost = (given - nearest) * (given - nearest);
        clipped += outside ? zero + 1 : zero;
        rounding_noise += (counts & ~outside) ? lost : zero;
        if (work.spare_clipped) counts &= ~outside;
        clipping_noise += (counts & outside) ? lost : zero;
        lowest = min(lowest, stored);
        highest = max(highest, stored);
        if (work.round) real = nearest;
      }
      signal += counts ? given * given : zero;
      noise += counts ? (given - real) * (given - real) : zero;
      put(&exact_[at], counts ? real : given);
    }
    return {sum(count),
            sum(clipped),
            sum(signal),
            sum(noise),
            sum(clipping_noise),
            sum(rounding_noise),
            std::min({lowest[0], lowest[1], lowest[2], lowest[3]}),
            std::max({highest[0], highest[1], highest[2], highest[3]})};
  }

  std::array<float, block + lanes> exact_{};
  std::array<float, block + lanes> stored_{};
  std::vector<float> steps_;  // The channels' steps, repeated so that any block finds its own in a row.
  std::vector<float> products_;
  std::vector<float> squares_;
};

}  // namespace qgraph::detail::comparing
