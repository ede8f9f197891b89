#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "qgraph/ops/builtin_operators.hpp"
#include "qgraph/passes/rewriter.hpp"
#include "qgraph/passes/stale_metadata.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

/// A pass as plain data, for choosing passes at run time.
struct PassInfo {
  std::string_view name;
  void (*visit)(const Operation&, Rewriter&);  ///< May be null.
  void (*add_operators)(OperatorSet&);
  std::span<const std::string_view> aliases{};  ///< Other names that choose it.
  bool is_default = true;                       ///< Whether it runs when no pass is named.
  bool (*start)(Model&) = nullptr;              ///< Edits the model before any visit, and says whether it did.
  bool (*finish)(Model&) = nullptr;             ///< The same, once no visit finds anything.
  const KernelSet& (*kernels)() = nullptr;      ///< For a pass that computes: its kernels, unless the options give any.
};

/// What one pass did.
struct PassActivity {
  std::string_view name;
  std::size_t rewrites = 0;
  std::int64_t nodes_removed = 0;  ///< Less those that it added.
};

/// The passes that changed something, in the order in which they were given.
using PassReport = std::vector<PassActivity>;

/// What passes may assume.
struct OptimizeOptions {
  std::optional<TargetRules> target{};          ///< By default `one` for a model read from Circle, else `litert`.
  OperatorSet operators = builtin_operators();  ///< Nodes of any other operator are left as they are.
  std::optional<Format> format{};               ///< With `tflite`, no pass writes an operator that only Circle has.
  const KernelSet* kernels = nullptr;           ///< Those that fold constants; by default all built-in ones.
  PassReport* report = nullptr;                 ///< Receives what each pass did.
};

/// In every graph: removes dead nodes, infers types and shapes, and runs `passes` until none applies.
/// If it throws, the model is as it was.
QGRAPH_API Warnings run_passes(Model& model, std::span<const PassInfo> passes, const OptimizeOptions& options = {});

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"

#ifndef QGRAPH_COMPILED
#include "qgraph/passes/driver_impl.hpp"
#endif
