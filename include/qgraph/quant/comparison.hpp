#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qgraph/core/element_type.hpp"
#include "qgraph/ir/ids.hpp"

namespace qgraph {

/// How a tensor's counterpart in the reference was found.
enum class MatchedBy : std::uint8_t { position, name, origin, structure };

/// Where most of a layer's own error comes from.
enum class ErrorCause : std::uint8_t {
  none,           ///< It has next to no error.
  clipping,       ///< Values lie outside its output's range.
  clipped_input,  ///< Its input was clipped where this function had not yet flattened out.
  unused_range,   ///< Rounding, with a range that is far wider than the values.
  rounding,       ///< Rounding, with a range that suits the values.
  weights,        ///< Its weights or bias differ from the reference's.
  correction,     ///< Its weights differ so as to undo errors in its input.
  arithmetic,     ///< Anything else, such as a table or a constant operand.
};

/// One result of a node, or a quantized input, beside the reference's. SQNR is in dB, and infinite with no error.
struct LayerComparison {
  NodeId node{};       ///< In the main graph of the compared model; false for an input.
  std::string name{};  ///< Of the tensor.
  std::string operation{};
  ElementType type = ElementType::float32;
  std::vector<std::string> sources{};  ///< The reference's nodes that it stands for.
  MatchedBy matched_by = MatchedBy::name;
  bool rescaled = false;  ///< Its channels carry factors that later layers undo. They are not counted as error.
  bool per_layer_weights = false;      ///< It has several channels of weights, and one scale for them.
  double own_sqnr = 0;                 ///< Against the reference's nodes, when those get this layer's inputs.
  double accumulated_sqnr = 0;         ///< Against the reference's run from the start.
  std::optional<double> clipped{};     ///< The share of its exact results that its range does not hold.
  std::optional<double> range_used{};  ///< The share of its integer type between the least and greatest value stored.
  ErrorCause cause = ErrorCause::none;
};

/// One output beside the reference's.
struct OutputComparison {
  std::string name{};
  bool is_real = true;  ///< False for indices and flags, whose SQNR says little.
  double sqnr = 0;
  double max_error = 0;
  /// How often the greatest value along the last axis is at the same place or, for indices and flags, values are equal.
  std::optional<double> agreement{};
  std::optional<double> reference_accuracy{};  ///< With labels: the share that the reference gets right.
  std::optional<double> accuracy{};            ///< The same for the compared model.
};

/// How far a model is from a reference, over all samples.
struct Comparison {
  std::size_t samples = 0;
  std::vector<OutputComparison> outputs{};
  std::vector<LayerComparison> layers{};  ///< In the order in which they run.
  std::vector<std::string> warnings{};
};

}  // namespace qgraph
