#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "qgraph/ops/weighted.hpp"
#include "qgraph/passes/simplify/permutation.hpp"
#include "qgraph/passes/simplify/pointwise.hpp"

namespace qgraph {
namespace detail::rewrite {

// Has the visited Reshape read `source`.
inline void reshape_from(Rewriter& rewriter, TensorId source) {
  if (bypass_if_same_shape(rewriter, source)) return;
  rewriter.replace(rewriter.node().operation, inputs_from(source, rewriter.node()));
}

// Reshape(f(Reshape(x))) becomes Reshape(f(x)).
inline void merge_reshapes_around_pointwise(Rewriter& rewriter) {
  constexpr std::size_t longest_chain = 8;

  std::vector<const Node*> chain;
  for (TensorId id = reshaped_by(rewriter, &rewriter.node()); id && chain.size() <= longest_chain;) {
    const Node* node = rewriter.writer(id);
    if (node == nullptr) return;
    if (TensorId source = reshaped_by(rewriter, node); source && !chain.empty()) {
      if (!rewriter.has_known_shape(source) || rewriter.tensor(source).shape.rank() > highest_broadcast_rank) return;
      for (; !chain.empty(); chain.pop_back()) source = add_pointwise(rewriter, *chain.back(), source);
      return reshape_from(rewriter, source);
    }
    if (!rewriter.has_one_use(id) || node->operation.is<PRelu>()) return;
    id = sole_variable(rewriter, *node);
    if (id && !varies_only_along(rewriter, *node, 0, -1)) return;
    chain.push_back(node);
  }
}

}  // namespace detail::rewrite

/// Makes one Reshape of two, also where pointwise nodes lie between them, and drops one that only flattens rows for a
/// FullyConnected.
struct MergeReshapes {
  static constexpr std::string_view name = "merge_reshapes";
  static constexpr auto aliases = std::to_array<std::string_view>({"remove_redundant_reshape"});

  void operator()(const Reshape& /*op*/, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const TensorId input = reshaped_by(rewriter, &rewriter.node());
    if (const TensorId source = reshaped_by(rewriter, rewriter.writer(input))) {
      reshape_from(rewriter, source);
    } else {
      merge_reshapes_around_pointwise(rewriter);
    }
  }

  void operator()(const FullyConnected& layer, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const TensorId source = reshaped_by(rewriter, rewriter.writer(rewriter.input()));
    if (!source || layer.keep_num_dims || !rewriter.has_one_use(rewriter.input())) return;
    if (!rewriter.has_known_shape(source) || !is_understood(rewriter, rewriter.node())) return;
    // The layer cuts any input into rows, but delegates and calibration expect them along the last axis.
    const Shape& sizes = signature_of(rewriter.tensor(source));
    if (sizes.rank() < 2 || sizes.rank() > 4 || sizes[-1] != rewriter.tensor(rewriter.input(1)).shape[-1]) return;
    rewriter.replace(rewriter.node().operation, inputs_from(source, rewriter.node()));
  }
};

}  // namespace qgraph
