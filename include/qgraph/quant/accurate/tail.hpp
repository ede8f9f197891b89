#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

#include "qgraph/quant/accurate/clipping.hpp"

namespace qgraph::detail::accurate {

// How far a channel reached to one side of 0 in one sample.
struct Peak {
  static constexpr float shoulder = 0.75F;

  float height = 0;
  float width = 0;  // How many values passed `shoulder` times the height.
};

// The highest peaks of all samples.
class Tail {
 public:
  void add(Peak peak) {
    if (peak.height <= 0) return;
    ++count_;
    for (std::size_t at = 0; at < top_.size() && peak.height > top_.back().height; ++at) {
      if (peak.height > top_[at].height) std::swap(peak, top_[at]);
    }
  }

  [[nodiscard]] float furthest() const { return top_[0].height; }

  // Tells `clipping` of these peaks, and of one that is yet to come and passes them all by an exponential excess.
  // `factor` gives them their sign and gain. None lies past `limit`. The weights were set by trials on trained
  // networks.
  void describe(Clipping& clipping, float factor, float limit) const {
    if (count_ == 0) return;
    const auto add = [&](float height, float weight) {
      clipping.add(std::copysign(std::min(height * std::abs(factor), limit), factor), weight * 0.4F);
    };
    // The errors of neighbouring pixels add up, where those of rounding cancel.
    const auto mass = [](Peak peak) { return peak.width * std::sqrt(std::sqrt(peak.width)); };
    const std::span<const Peak> known{top_.data(), std::min(count_, top_.size())};
    float excess = 0;
    float mean_mass = 0;
    for (const Peak& peak : known) {
      // The last one stands for all that were not kept.
      const float copies = &peak == &known.back() ? static_cast<float>(count_ - known.size() + 1) : 1;
      add(peak.height, copies * (0.8F + 0.2F * mass(peak)));
      add(peak.height * (1 + Peak::shoulder) / 2, copies * 0.8F * mass(peak));
      excess += (peak.height - known.back().height) / static_cast<float>(std::max<std::size_t>(known.size() - 1, 1));
      mean_mass += mass(peak) / static_cast<float>(known.size());
    }
    // A few peaks may lie close together by chance.
    excess = std::max(excess, 0.6F * furthest() / std::sqrt(static_cast<float>(count_)));
    float share = 0.63F * (0.7F + 0.3F * mean_mass);
    for (int step = 0; step < 8; ++step, share *= 0.37F)
      add(furthest() + (static_cast<float>(step) + 0.5F) * excess, share);
  }

 private:
  std::array<Peak, 8> top_{};  // Descending.
  std::size_t count_ = 0;
};

}  // namespace qgraph::detail::accurate
