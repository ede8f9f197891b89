#pragma once

#include <string_view>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/detail/additions.hpp"

namespace qgraph {

/// Turns `Squeeze(x)` into `Reshape(x, shape)`, where one list of sizes serves every shape that `x` may have.
struct SubstituteSqueezeToReshape {
  static constexpr std::string_view name = "substitute_squeeze_to_reshape";

  void operator()(const Squeeze& squeeze, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    if (!rewriter.has_known_shape(rewriter.input())) return;
    const Tensor& input = rewriter.tensor(rewriter.input());
    // Without a list of axes, whether an open dimension goes depends on its size.
    if (squeeze.squeeze_dims.empty() && open_dimensions(input) > 0) return;

    const Shape& shape = signature_of(input);
    Shape sizes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const auto is_this = [&](int listed) { return shape.resolve(listed) == axis; };
      const bool listed = detail::any_of(squeeze.squeeze_dims, is_this);
      require(!listed || shape[axis] == 1 || shape[axis] == -1, "axis ", axis, " has length ", shape[axis], ", not 1");
      if (squeeze.squeeze_dims.empty() ? shape[axis] != 1 : !listed) sizes.push_back(shape[axis]);
    }
    if (can_reshape(rewriter, input.type, sizes)) replace_by_reshape(rewriter, rewriter.input(), sizes);
  }
};

}  // namespace qgraph
