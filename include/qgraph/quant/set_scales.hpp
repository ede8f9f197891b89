#pragma once

#include <vector>

#include "qgraph/quant/quantize_options.hpp"
#include "qgraph/quant/verify.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// Gives tensors of a quantized model new parameters, in order. Constants keep their real values, and so do the
/// biases whose scales follow. It throws, and leaves the model as it was, if `target` would refuse the result.
QGRAPH_API Warnings set_scales(Model& model, const std::vector<TensorOptions>& tensors, const TargetInfo& target,
                               const KernelSet& kernels);

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/set_scales_impl.hpp"
#endif
