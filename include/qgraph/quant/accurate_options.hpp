#pragma once

namespace qgraph {

/// The methods of the accurate recipe, beside `equalize` and `correct_bias` of QuantizeOptions.
struct AccurateOptions {
  bool rewrite_nodes = true;        ///< Global pools and batch normalizations become operators that round less.
  bool choose_ranges = true;        ///< Inner tensors get the ranges with the least expected error.
  bool refit_weights = true;        ///< Weights are fitted to the quantized inputs of their layer.
  bool choose_scales = true;        ///< Weights get the scales with the least error.
  bool compensate_rounding = true;  ///< Weights make up for the rounding errors of their neighbours.

  friend bool operator==(const AccurateOptions&, const AccurateOptions&) = default;
};

}  // namespace qgraph
