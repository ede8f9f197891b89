#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/passes/stale_metadata.hpp"
#include "qgraph/passes/unique_names.hpp"

// What every step does that gives tensors other types.
namespace qgraph::detail {

// New tensors that stand for old ones, and are yet to be named.
class Copies {
 public:
  void add(TensorId copy, std::string original) { copies_.emplace_back(copy, std::move(original)); }

  // After dead-node removal: a copy takes the name of its original if that is gone.
  void name_them(Graph& graph) const {
    UniqueNames names{graph};
    for (const auto& [copy, original] : copies_) {
      if (!graph.contains(copy)) continue;
      Tensor& tensor = graph.tensor(copy);
      tensor.name = names.claim(names.is_free(original) ? original : text(original, "_", tensor.type));
    }
  }

 private:
  std::vector<std::pair<TensorId, std::string>> copies_;
};

inline void update_metadata(Model& model, bool changes_interface, Warnings& warnings) {
  // Quantized operators have higher versions. The entry is optional, and runtimes go by those versions.
  std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == "min_runtime_version"; });
  drop_stale_metadata(model, warnings);
  const auto describes_interface = [](const Metadata& entry) { return entry.name == "TFLITE_METADATA"; };
  if (changes_interface && std::any_of(model.metadata.begin(), model.metadata.end(), describes_interface)) {
    warnings.emplace_back(
        "metadata 'TFLITE_METADATA' is kept, and still describes float inputs and outputs; "
        "for an application that relies on it, keep them in float");
  }
}

}  // namespace qgraph::detail
