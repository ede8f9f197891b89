#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/dead_nodes.hpp"
#include "qgraph/passes/stale_metadata.hpp"
#include "qgraph/passes/unique_names.hpp"

// What every step does that gives tensors other types.
namespace qgraph::detail {

// New tensors that stand for old ones, and are yet to be named.
class Copies {
 public:
  void add(TensorId copy, std::string original) { copies_.emplace_back(copy, std::move(original)); }

  // Removes what is now dead in the graph. Then a copy takes the name of its original, if that is gone.
  void replace_originals(Model& model, std::size_t index, const CallGraph& calls) const {
    DeadNodeRemover{model, index, calls}.remove_all();
    Graph& graph = model.graphs[index];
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

// Operators have other versions for other types. The entry is optional, and runtimes go by those versions.
inline void drop_runtime_version(Model& model) {
  std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == "min_runtime_version"; });
}

inline void update_metadata(Model& model, bool changes_interface, Warnings& warnings) {
  drop_runtime_version(model);
  drop_stale_metadata(model, warnings);
  const auto describes_interface = [](const Metadata& entry) { return entry.name == "TFLITE_METADATA"; };
  if (changes_interface && any_of(model.metadata, describes_interface)) {
    warnings.emplace_back(
        "metadata 'TFLITE_METADATA' is kept, and still describes float inputs and outputs; "
        "for an application that relies on it, keep them in float");
  }
}

}  // namespace qgraph::detail
