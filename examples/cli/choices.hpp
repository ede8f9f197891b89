#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/core/isa.hpp"
#include "qgraph/ir/model.hpp"

namespace qgraph::cli {

// The target that `--target` names or, without one, the default for `format`.
TargetRules target_named(std::string_view name, Format format);

Kernels kernels_named(std::string_view name);

// Nothing for an empty name.
std::optional<Granularity> granularity_named(std::string_view name);

// Throws if the file that `option` names is one of `others`.
void refuse_to_replace(const char* option, const std::string& path, const std::vector<std::string>& others);

// Calls `action`; an error from it names `path`.
decltype(auto) about_file(const std::string& path, const auto& action) {
  return with_context([&] { return quote(path); }, action);
}

}  // namespace qgraph::cli
