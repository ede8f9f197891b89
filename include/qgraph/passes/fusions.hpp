#pragma once

#include "qgraph/core/type_list.hpp"
#include "qgraph/passes/fusion/borders.hpp"
#include "qgraph/passes/fusion/clamps.hpp"
#include "qgraph/passes/fusion/custom_operators.hpp"
#include "qgraph/passes/fusion/decompositions.hpp"
#include "qgraph/passes/fusion/fold_into_layer.hpp"
#include "qgraph/passes/fusion/fold_into_next_layer.hpp"
#include "qgraph/passes/fusion/fuse_arithmetic.hpp"
#include "qgraph/passes/fusion/fuse_bcq.hpp"
#include "qgraph/passes/fusion/fuse_prelu.hpp"
#include "qgraph/passes/fusion/fuse_slice_with_tconv.hpp"
#include "qgraph/passes/fusion/gated_activations.hpp"
#include "qgraph/passes/fusion/matrix_products.hpp"
#include "qgraph/passes/fusion/max_pool_with_argmax.hpp"
#include "qgraph/passes/fusion/normalizations.hpp"

namespace qgraph {

/// The passes that join several nodes into one layer, or that replace a layer by another.
struct Fusions {
  using Passes =
      TypeList<FuseBCQ, ResolveCustomOpAdd, ResolveCustomOpBatchMatMul, ResolveCustomOpMatMul, ResolveCustomOpSplitV,
               ResolveFormerCustomOp, ResolveCustomOpMaxPoolWithArgmax, FuseInstanceNorm, FuseRmsNorm, FuseRsqrt,
               FuseGelu, FuseHardSwish, FusePRelu, FuseActivationFunction, FuseClamps, FuseBatchNormWithTConv,
               FoldIntoLayer, FoldFactorIntoNextLayer, FoldIntoNextLayer, FuseParallelLayers, FuseMean, FuseArithmetic,
               FusePadWithConv, FuseDilatedConv, FuseSliceWithTConv, ReplaceBatchMatMulWithFC,
               ReplaceNonConstFCWithBatchMatMul, ReplaceMulAddWithDepthwiseConv, TransformSqrtDivToRsqrtMul,
               DecomposeHardSwish, DecomposeSoftmax>;
};

}  // namespace qgraph
