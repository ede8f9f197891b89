#pragma once

/// @file
/// The whole library. Each header below can also be included on its own.

#include "qgraph/core/version.hpp"
#include "qgraph/io/dot.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/io/samples.hpp"
#include "qgraph/ir/visitor.hpp"
#include "qgraph/ops/all.hpp"
#include "qgraph/ops/builder.hpp"
#include "qgraph/ops/builtin_operators.hpp"
#include "qgraph/passes/all.hpp"
#include "qgraph/passes/pipeline.hpp"
#include "qgraph/quant/compare.hpp"
#include "qgraph/quant/mixed_precision.hpp"
#include "qgraph/quant/quantize_weights.hpp"
#include "qgraph/quant/recipe.hpp"
#include "qgraph/quant/requantize.hpp"
#include "qgraph/quant/set_scales.hpp"
#include "qgraph/quant/stages.hpp"
#include "qgraph/runtime/interpreter.hpp"
#include "qgraph/runtime/summary.hpp"
#include "qgraph/runtime/thread_pool.hpp"
#include "qgraph/runtime/timing.hpp"
