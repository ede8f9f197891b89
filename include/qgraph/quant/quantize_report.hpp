#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "qgraph/quant/target_info.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// How one node of the float model is quantized.
struct NodeReport {
  const SchemeInfo* scheme = nullptr;  ///< Null unless it is quantized.
  bool has_given_weights = false;      ///< Whether a layer's weight scales were learned or set by hand.
  bool stays_float = false;            ///< Whether it computes on floats, before and after.
  std::string obstacle{};              ///< Why it stays in float; empty if the options asked for that.
  std::string operation{};             ///< The name of its operator.
  std::string where{};                 ///< The node, for people.
};

/// How the accurate recipe did on the samples that it held out: the signal to noise of the worst output, in dB.
struct HeldOut {
  std::size_t samples = 0;  ///< 0 if nothing was measured.
  double sqnr = 0;
  double unfitted_sqnr = 0;  ///< That of quantize(), which fits nothing.

  /// As in "21.4 dB on 12 held-out samples (11.0 dB without fitting)".
  friend std::string to_string(const HeldOut& held) {
    const auto decibels = [](double value) { return text(static_cast<float>(std::round(value * 10) / 10), " dB"); };
    return text(decibels(held.sqnr), " on ", held.samples, " held-out sample", held.samples == 1 ? " (" : "s (",
                decibels(held.unfitted_sqnr), " without fitting)");
  }
};

/// What the quantizer did.
struct QuantizeReport {
  std::vector<std::vector<NodeReport>> nodes{};  ///< By graph and NodeId. Nodes keep their ids.
  Warnings warnings{};
  HeldOut held_out{};

  /// One line that counts the nodes of each scheme, and one for those in float, by operator.
  [[nodiscard]] QGRAPH_API std::string summary() const;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
