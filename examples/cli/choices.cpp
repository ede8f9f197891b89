#include "choices.hpp"

#include <filesystem>

#include "commands.hpp"

namespace qgraph::cli {

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  Targets::for_each([&]<Target T>() { names.emplace_back(T::rules.name); });
  return names;
}

std::vector<std::string> scheme_names() {
  std::vector<std::string> names;
  Schemes::for_each([&]<Scheme S>() { names.emplace_back(S::name); });
  return names;
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  names.reserve(all_kernels.size());
  for (const Kernels kernels : all_kernels) names.push_back(to_string(kernels));
  return names;
}

TargetRules target_named(std::string_view name, Format format) {
  TargetRules rules = default_target(format);
  Targets::for_each([&]<Target T>() {
    if (T::rules.name == name) rules = T::rules;
  });
  return rules;
}

Kernels kernels_named(std::string_view name) {
  for (const Kernels kernels : all_kernels) {
    if (to_string(kernels) == name) return kernels;
  }
  fail("there are no kernels named ", quote(name));
}

std::optional<Granularity> granularity_named(std::string_view name) {
  if (name.empty()) return std::nullopt;
  require(name == "layer" || name == "channel", "there is no granularity ", quote(name),
          "; there are layer and channel");
  return name == "layer" ? Granularity::layer : Granularity::channel;
}

void refuse_to_replace(const char* option, const std::string& path, const std::vector<std::string>& others) {
  if (path.empty()) return;
  for (const std::string& other : others) {
    std::error_code absent;
    const bool same = std::filesystem::equivalent(path, other, absent) ||
                      std::filesystem::path{path}.lexically_normal() == std::filesystem::path{other}.lexically_normal();
    require(!same, option, " would replace ", quote(other));
  }
}

}  // namespace qgraph::cli
