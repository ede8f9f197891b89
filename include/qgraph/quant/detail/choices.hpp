#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "qgraph/quant/detail/findings.hpp"
#include "qgraph/quant/detail/request.hpp"
#include "qgraph/quant/quantize_options.hpp"

namespace qgraph::detail {

// The tensor with this name, and the index of its graph. Throws unless there is exactly one.
inline std::pair<std::size_t, TensorId> find_tensor(const Model& model, const std::string& name) {
  std::vector<std::pair<std::size_t, TensorId>> found;
  for (std::size_t graph = 0; graph < model.graphs.size(); ++graph) {
    for (const TensorId id : model.graphs[graph].tensors()) {
      if (model.graphs[graph].tensor(id).name == name) found.emplace_back(graph, id);
    }
  }
  require(!found.empty(), "the model has no tensor ", quote(name), "; if optimizing removed it, quantize without that");
  require(found.size() == 1, found.size(), " tensors are named ", quote(name));
  return found[0];
}

inline void require_valid(const TensorOptions& tensor) {
  const std::string name = "tensor " + quote(tensor.name);
  require((tensor.range ? 1 : 0) + (tensor.parameters ? 1 : 0) + (tensor.like.empty() ? 0 : 1) == 1, name,
          " needs exactly one of a range, a scale, and a tensor to copy from");
  const Interval range = tensor.range.value_or(Interval{0, 0});
  require(!range.empty() && std::isfinite(range.min) && std::isfinite(range.max), name, " cannot have the range ",
          range.min, " to ", range.max);
  const float scale = tensor.parameters.value_or(Affine{}).scale;
  require(scale >= 1e-30F && scale <= 1e30F, "the scale of ", name, " must be 1e-30 to 1e30, not ", scale);
}

// Finds the scheme that the options give each node.
class LayerChoices {
 public:
  LayerChoices(const Model& model, const TargetInfo& target, const SchemeInfo& scheme, const QuantizeOptions& options,
               const OperatorSet& operators, Warnings& warnings)
      : model_{model},
        target_{target},
        default_{&scheme, granularity_for(target, scheme, options) == Granularity::channel} {
    for (const Graph& graph : model.graphs) choices_.emplace_back(graph.node_id_limit(), default_);
    if (options.layers.empty()) return;
    index_nodes();
    for (const LayerOptions& layers : options.layers) {
      require(!layers.names.empty() || !layers.operators.empty() || !layers.alternate.empty(),
              "an entry for layers has no names and no operators");
      const Choice choice = resolve(layers);
      for (const std::string& name : layers.operators) choose_operator(name, choice, operators, warnings);
    }
    choose_by_name(options.layers, warnings);
  }

  [[nodiscard]] const std::vector<Choice>& of(std::size_t graph) const { return choices_[graph]; }

 private:
  struct Place {
    std::size_t graph;
    NodeId node;
  };
  using Index = std::unordered_map<std::string, std::vector<Place>>;

  // The same for "Conv2D" and "CONV_2D".
  static std::string simplified(std::string_view name) {
    std::string letters;
    for (const char letter : name) {
      if (letter != '_') letters += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return letters;
  }

  static const std::vector<std::string>& names_under(const std::string& key, const LayerOptions& layers) {
    static const std::vector<std::string> none;
    if (key.empty()) return layers.names;
    const auto found = layers.alternate.find(key);
    return found == layers.alternate.end() ? none : found->second;
  }

  void index_nodes() {
    for (const auto& [source, name] : model_.sources) by_origin_[name];
    for (std::size_t index = 0; index < model_.graphs.size(); ++index) {
      const Graph& graph = model_.graphs[index];
      for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        by_operator_[simplified(node.operation.name)].push_back({index, id});
        for (const TensorId output : node.outputs) by_name_[graph.tensor(output).name].push_back({index, id});
        for (const auto origin : node.origins) {
          const auto source = model_.sources.find(origin);
          if (source != model_.sources.end()) by_origin_[source->second].push_back({index, id});
        }
      }
    }
  }

  [[nodiscard]] const SchemeInfo& scheme_named(const std::string& name) const {
    if (name.empty() || name == to_string(default_.scheme->activation)) return *default_.scheme;
    std::string known;
    for (const SchemeInfo& scheme : target_.schemes) {
      if (name == scheme.name || name == to_string(scheme.activation)) return scheme;
      known += text(scheme.name, " (", scheme.activation, "), ");
    }
    fail("target ", target_.rules.name, " has no scheme ", quote(name), " for a layer; it has ", known, "float");
  }

  [[nodiscard]] Choice resolve(const LayerOptions& layers) const {
    if (layers.scheme == "float" || layers.scheme == "float32") return {};
    const SchemeInfo& scheme = scheme_named(layers.scheme);
    QuantizeOptions options{.granularity = layers.granularity};
    if (!options.granularity && !default_.per_channel && scheme.per_layer) options.granularity = Granularity::layer;
    return {&scheme, granularity_for(target_, scheme, options) == Granularity::channel, !layers.scheme.empty()};
  }

  void choose(const std::vector<Place>& places, Choice choice) {
    for (const Place place : places) choices_[place.graph][place.node.index()] = choice;
  }

  void choose_operator(const std::string& name, Choice choice, const OperatorSet& operators, Warnings& warnings) {
    const std::string key = simplified(name);
    if (const auto found = by_operator_.find(key); found != by_operator_.end()) return choose(found->second, choice);
    const auto has_name = [&](const OperatorInfo* info) { return simplified(info->name) == key; };
    require(std::any_of(operators.all().begin(), operators.all().end(), has_name), "there is no operator ", quote(name),
            "; names are as in Conv2D, FullyConnected and Softmax");
    warnings.push_back("operator " + quote(name) + " has a scheme, and the model has no such node");
  }

  [[nodiscard]] bool is_known(const std::string& name) const {
    return by_name_.contains(name) || by_origin_.contains(name);
  }

  // The key of the alternate names that fit the model; empty for the main ones.
  [[nodiscard]] std::string fitting_key(const std::vector<LayerOptions>& entries) const {
    std::set<std::string> keys{""};
    for (const LayerOptions& layers : entries) {
      for (const auto& [key, names] : layers.alternate) keys.insert(key);
    }
    std::vector<std::string> fitting;
    for (const std::string& key : keys) {
      bool fits = true;
      for (const LayerOptions& layers : entries) {
        for (const std::string& name : names_under(key, layers)) fits = fits && is_known(name);
      }
      if (fits) fitting.push_back(key);
    }
    require(fitting.size() < 2, fitting.size(), " of the alternate lists of layer names fit the model; only one may");
    return fitting.empty() ? "" : fitting[0];
  }

  // A fused node has several origins, so its own name has the last word.
  void choose_by_name(const std::vector<LayerOptions>& entries, Warnings& warnings) {
    const std::string key = fitting_key(entries);
    std::set<std::string> seen;
    for (const LayerOptions& layers : entries) {
      for (const std::string& name : names_under(key, layers)) {
        require(is_known(name), "the model has no node ", quote(name), "; a node goes by the name of its output");
        require(seen.insert(name).second, "node ", quote(name), " is given a scheme twice");
        if (by_name_.contains(name)) continue;
        if (by_origin_[name].empty()) warnings.push_back("node " + quote(name) + " has a scheme, and was removed");
        choose(by_origin_[name], resolve(layers));
      }
    }
    for (const LayerOptions& layers : entries) {
      for (const std::string& name : names_under(key, layers)) {
        const auto found = by_name_.find(name);
        if (found == by_name_.end()) continue;
        require(found->second.size() == 1, found->second.size(), " nodes are named ", quote(name));
        choose(found->second, resolve(layers));
      }
    }
  }

  const Model& model_;
  const TargetInfo& target_;
  Choice default_;
  std::vector<std::vector<Choice>> choices_;
  Index by_name_;
  Index by_origin_;
  Index by_operator_;
};

}  // namespace qgraph::detail
