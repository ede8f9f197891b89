#pragma once

#include <optional>

#include "qgraph/quant/quantize_options.hpp"
#include "qgraph/quant/verify.hpp"

#include "qgraph/core/define_macros.inc"

// Steps that touch only the weights, and so need no samples.
namespace qgraph {

/// Fake quantization: clears the parameters of all float tensors, and rounds each layer's weights to the values that
/// quantizing would give them. They stay float32, and carry their parameters for quantize() to keep.
QGRAPH_API Warnings quantize_dequantize_weights(Model& model, const TargetInfo& target, const SchemeInfo& scheme,
                                                const QuantizeOptions& options = {},
                                                const OperatorSet& operators = builtin_operators());

/// How quantize_weights() stores them.
struct WeightOptions {
  ElementType type = ElementType::int8;      ///< int8 or float16.
  std::optional<Granularity> granularity{};  ///< Of int8; by default per channel, where the target runs that.
  /// Whether Conv2D and FullyConnected read int8 weights themselves, and quantize their inputs as they run.
  bool dynamic = false;
};

/// Stores weights and large tables in a smaller type, behind Dequantize. Activations stay float32.
/// If it throws, the model is as it was.
QGRAPH_API Warnings quantize_weights(Model& model, const TargetInfo& target, const WeightOptions& options,
                                     const KernelSet& kernels);

/// The same, by type. `T` is void for the default target of the model's format.
template <class T = void>
Warnings quantize_weights(Model& model, const WeightOptions& options = {},
                          const KernelSet& kernels = default_kernels<T>()) {
  return quantize_weights(model, detail::target_or_default<T>(model), options, kernels);
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/quant/quantize_weights_impl.hpp"
#endif
