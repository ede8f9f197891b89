#pragma once

#include "qgraph/core/type_list.hpp"
#include "qgraph/passes/simplify/arithmetic.hpp"
#include "qgraph/passes/simplify/duplicates.hpp"
#include "qgraph/passes/simplify/fold_constants.hpp"
#include "qgraph/passes/simplify/hoist_to_layer.hpp"
#include "qgraph/passes/simplify/interface.hpp"
#include "qgraph/passes/simplify/lossy.hpp"
#include "qgraph/passes/simplify/no_ops.hpp"
#include "qgraph/passes/simplify/plainer_operators.hpp"
#include "qgraph/passes/simplify/reductions.hpp"
#include "qgraph/passes/simplify/reshapes.hpp"
#include "qgraph/passes/simplify/sink_transposes.hpp"
#include "qgraph/passes/simplify/transposes.hpp"
#include "qgraph/passes/substitute_squeeze_to_reshape.hpp"

namespace qgraph {

/// The passes that fold, remove, merge and move nodes.
struct Simplifications {
  using Passes =
      TypeList<FoldConstants, EliminateCommonSubexpressions, RemoveNoOps, MergeTransposes, SubstituteSqueezeToReshape,
               SubstituteToReshape, MergeReshapes, SinkTransposes, HoistToLayer, MoveQuantized, MergeReductions,
               SubstituteSplitVToSplit, SubstitutePadV2ToPad, FoldCast, FoldDensify, FoldDequantize, FoldGather,
               FoldSparseToDense, RemoveDuplicateConstants, ReplaceSubWithAdd, ExpandBroadcastConstants,
               RemoveFakeQuant, RemoveQuantizeDequantize, RemoveRedundantQuantize, RemoveGatherGuard, NchwToNhwcInputs,
               NchwToNhwcOutputs, DynamicBatchToSingleBatch>;
};

}  // namespace qgraph
