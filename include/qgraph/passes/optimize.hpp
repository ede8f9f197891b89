#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "qgraph/passes/detail/pass_names.hpp"
#include "qgraph/passes/pass_check.hpp"
#include "qgraph/passes/substitute_squeeze_to_reshape.hpp"

#ifndef QGRAPH_COMPILED
#include "qgraph/passes/fusions.hpp"
#include "qgraph/passes/pass_family.hpp"
#include "qgraph/passes/simplifications.hpp"
#endif

namespace qgraph {

struct Fusions;          // NOLINT(readability-redundant-declaration): only declared when compiled
struct Simplifications;  // NOLINT(readability-redundant-declaration)

namespace detail {

template <class Family>
std::span<const PassInfo> passes_of();  // NOLINT(readability-redundant-declaration): defined elsewhere when compiled

template <class Deferred>
std::vector<PassInfo> collect_passes(bool only_defaults, const KernelSet& (*kernels)()) {
  using First = std::conditional_t<true, Simplifications, Deferred>;
  using Second = std::conditional_t<true, Fusions, Deferred>;
  std::vector<PassInfo> passes;
  for (const std::span<const PassInfo> family : {passes_of<First>(), passes_of<Second>()}) {
    for (const PassInfo& pass : family) {
      if (pass.is_default || !only_defaults) passes.emplace_back(pass).kernels = kernels;
    }
  }
  return passes;
}

// Runs `Passes`, or the default ones, with no kernels but those of `options`.
template <class... Passes>
Warnings optimize_with_given_kernels(Model& model, const OptimizeOptions& options) {
  if constexpr (sizeof...(Passes) == 0) {
    return run_passes(model, collect_passes<std::void_t<Passes...>>(true, nullptr), options);
  } else {
    return run_passes(model, checked_infos<false, Passes...>(), options);
  }
}

}  // namespace detail

/// The descriptor of `P`, for run_passes().
template <class P>
inline constexpr PassInfo pass_info = detail::checked_info<P>();

/// The passes that run when none is named: those that keep the results and do not grow the file.
/// Like all that lead to the constant folder, a template, so that only programs that call it compile the kernels.
template <class Deferred = void>
std::span<const PassInfo> builtin_passes() {
  static const std::vector<PassInfo> passes = detail::collect_passes<Deferred>(true, &builtin_kernels<Deferred>);
  return passes;
}

/// All built-in passes, with those that run only when they are named.
template <class Deferred = void>
std::span<const PassInfo> all_passes() {
  static const std::vector<PassInfo> passes = detail::collect_passes<Deferred>(false, &builtin_kernels<Deferred>);
  return passes;
}

/// The built-in pass with this snake_case name or alias; throws, with the nearest name, if there is none.
template <class Deferred = void>
const PassInfo& find_pass(std::string_view name) {
  return detail::find_among(all_passes<Deferred>(), name);
}

/// Runs `Passes` as run_passes() does; with none named, builtin_passes().
template <class... Passes>
Warnings optimize(Model& model, const OptimizeOptions& options = {}) {
  if constexpr (sizeof...(Passes) == 0) {
    return run_passes(model, builtin_passes<std::void_t<Passes...>>(), options);
  } else {
    return run_passes(model, detail::checked_infos<true, Passes...>(), options);
  }
}

}  // namespace qgraph
