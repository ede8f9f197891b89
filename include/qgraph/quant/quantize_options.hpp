#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "qgraph/core/affine.hpp"
#include "qgraph/core/scheme.hpp"
#include "qgraph/quant/ranges.hpp"
#include "qgraph/quant/target_info.hpp"

namespace qgraph {

/// The type that a model's float inputs and outputs get.
enum class Io : std::uint8_t { quantized, float32 };

/// Whose arithmetic turns ranges into scales, and real values into integers.
enum class Formulas : std::uint8_t {
  standard,
  one,  ///< Those of ONE's circle-quantizer, with its floors for scales and its rules for sharing them.
};

/// The scheme of some nodes. A name counts for more than an operator, and among operators the last entry does.
struct LayerOptions {
  std::vector<std::string> names{};      ///< The name of a node's output, or of a source node that it came from.
  std::vector<std::string> operators{};  ///< As in "Conv2D" or "CONV_2D".
  std::string scheme{};  ///< As in "s16x8", or a type such as "int16", or "float". Empty for that of the model.
  std::optional<Granularity> granularity{};
  /// ONE's rival lists for `names`, by a key that entries share. Exactly one key, or `names`, must fit the model.
  std::map<std::string, std::vector<std::string>> alternate{};
};

/// Takes the place of one tensor's calibrated range. Give one of `range`, `parameters` and `like`.
struct TensorOptions {
  std::string name{};
  std::optional<Interval> range{};
  std::optional<Affine> parameters{};
  std::string like{};  ///< The tensor whose scale and zero point it gets.
};

/// How a model is quantized.
struct QuantizeOptions {
  std::optional<Granularity> granularity{};  ///< By default per channel, where the target runs that.
  Io io = Io::quantized;
  bool equalize = true;              ///< Per layer: whether to even out the channels of neighbouring layers first.
  bool correct_bias = true;          ///< Per layer: whether biases make up for the mean error of the rounded weights.
  bool keep_coarse_in_float = true;  ///< Whether a node that one scale would ruin stays in float.
  bool strict = false;               ///< Whether it is an error that a node stays in float, unless `layers` say so.
  std::optional<ElementType> input_type{};   ///< For the float inputs, in place of what `io` says.
  std::optional<ElementType> output_type{};  ///< For the float outputs, in place of what `io` says.
  std::vector<LayerOptions> layers{};
  std::vector<TensorOptions> tensors{};
  Formulas formulas = Formulas::standard;
};

/// The granularity that `options` ask for; throws if the target does not run the scheme with it.
inline Granularity granularity_for(const TargetInfo& target, const SchemeInfo& scheme, const QuantizeOptions& options) {
  const Granularity chosen =
      options.granularity.value_or(scheme.per_channel ? Granularity::channel : Granularity::layer);
  const bool per_channel = chosen == Granularity::channel;
  require(per_channel ? scheme.per_channel : scheme.per_layer, "target ", target.rules.name, " runs scheme ",
          scheme.name, " only per ", per_channel ? "layer" : "channel");
  return chosen;
}

}  // namespace qgraph
