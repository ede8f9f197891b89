#pragma once

#include <array>
#include <string_view>

#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/simplify/copies.hpp"

namespace qgraph {

/// Removes nodes whose result is one of their inputs, and a Quantize that undoes a Dequantize.
struct RemoveNoOps {
  static constexpr std::string_view name = "remove_no_ops";
  static constexpr auto aliases = std::to_array<std::string_view>(
      {"remove_unnecessary_add", "remove_unnecessary_cast", "remove_unnecessary_div", "remove_unnecessary_mul",
       "remove_unnecessary_reshape", "remove_unnecessary_slice", "remove_unnecessary_split",
       "remove_unnecessary_strided_slice"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (const auto [source, has_same_shape] = copied_by_visited(rewriter); source) {
      has_same_shape ? rewriter.bypass(source) : bypass_if_same_shape(rewriter, source);
    } else if (rewriter.node().operation.is<QuantizeOp>()) {
      if (const TensorId stored = input_of<Dequantize>(rewriter, rewriter.input())) rewriter.bypass(stored);
    }
  }
};

/// Turns any node that only gives its input another shape into a Reshape. Squeeze has a pass of its own.
struct SubstituteToReshape {
  static constexpr std::string_view name = "substitute_to_reshape";
  static constexpr auto aliases =
      std::to_array<std::string_view>({"substitute_expand_dims_to_reshape", "substitute_pack_to_reshape",
                                       "substitute_strided_slice_to_reshape", "substitute_transpose_to_reshape"});

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (is_any<Reshape, Squeeze>(rewriter.node())) return;
    const auto [source, has_same_shape] = copied_by_visited(rewriter);
    if (!source || has_same_shape) return;
    if (!detail::keeps_buffers_apart(rewriter.graph(), rewriter.node(), source, rewriter.target()))
      reduce_to_reshape(rewriter, source);
  }
};

}  // namespace qgraph
