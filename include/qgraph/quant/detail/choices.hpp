#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/quant/detail/findings.hpp"
#include "qgraph/quant/detail/request.hpp"
#include "qgraph/quant/quantize_options.hpp"

namespace qgraph::detail {

// The tensor with this name, and the index of its graph. Throws unless there is exactly one.
inline std::pair<std::size_t, TensorId> find_tensor(const Model& model, const std::string& name) {
  std::pair<std::size_t, TensorId> found;
  std::size_t count = 0;
  for (std::size_t graph = 0; graph < model.graphs.size(); ++graph) {
    for (const TensorId id : model.graphs[graph].tensors()) {
      if (model.graphs[graph].tensor(id).name == name && ++count == 1) found = {graph, id};
    }
  }
  require(count > 0, "the model has no tensor ", quote(name), "; if optimizing removed it, quantize without that");
  require(count == 1, count, " tensors are named ", quote(name));
  return found;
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
    for (const Graph& graph : model.graphs) first_.push_back(first_.back() + graph.node_id_limit());
    choices_.assign(first_.back(), default_);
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

  // By node.
  [[nodiscard]] std::vector<Choice> of(std::size_t graph) const {
    return {choices_.data() + first_[graph], choices_.data() + first_[graph + 1]};
  }

 private:
  using Nodes = std::vector<std::size_t>;  // Numbered through all graphs.

  // The nodes that go by each name.
  class Index {
   public:
    Nodes& operator[](const std::string& name) {
      const std::size_t at = places_.emplace(name, lists_.size()).first->second;
      return at < lists_.size() ? lists_[at] : lists_.emplace_back();
    }

    [[nodiscard]] bool contains(const std::string& name) const { return places_.contains(name); }

   private:
    ByName places_;
    std::vector<Nodes> lists_;
  };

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
        const std::size_t number = first_[index] + id.index();
        by_operator_[simplified(node.operation.name)].push_back(number);
        for (const TensorId output : node.outputs) by_name_[graph.tensor(output).name].push_back(number);
        for (const auto origin : node.origins) {
          const auto source = model_.sources.find(origin);
          if (source != model_.sources.end()) by_origin_[source->second].push_back(number);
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

  void choose(const Nodes& nodes, Choice choice) {
    for (const std::size_t number : nodes) choices_[number] = choice;
  }

  void choose_operator(const std::string& name, Choice choice, const OperatorSet& operators, Warnings& warnings) {
    const std::string key = simplified(name);
    if (by_operator_.contains(key)) return choose(by_operator_[key], choice);
    const auto has_name = [&](const OperatorInfo* info) { return simplified(info->name) == key; };
    require(any_of(operators.all(), has_name), "there is no operator ", quote(name),
            "; names are as in Conv2D, FullyConnected and Softmax");
    warnings.push_back("operator " + quote(name) + " has a scheme, and the model has no such node");
  }

  [[nodiscard]] bool is_known(const std::string& name) const {
    return by_name_.contains(name) || by_origin_.contains(name);
  }

  // The key of the alternate names that fit the model; empty for the main ones.
  [[nodiscard]] std::string fitting_key(const std::vector<LayerOptions>& entries) const {
    ByName keys;
    ++keys[""];
    for (const LayerOptions& layers : entries) {
      for (const auto& [key, names] : layers.alternate) ++keys[key];
    }
    std::vector<std::string> fitting;
    for (const auto& [key, uses] : keys) {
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
    ByName uses;
    for (const LayerOptions& layers : entries) {
      for (const std::string& name : names_under(key, layers)) {
        require(is_known(name), "the model has no node ", quote(name), "; a node goes by the name of its output");
        require(++uses[name] == 1, "node ", quote(name), " is given a scheme twice");
        if (by_name_.contains(name)) continue;
        if (by_origin_[name].empty()) warnings.push_back("node " + quote(name) + " has a scheme, and was removed");
        choose(by_origin_[name], resolve(layers));
      }
    }
    for (const LayerOptions& layers : entries) {
      for (const std::string& name : names_under(key, layers)) {
        if (!by_name_.contains(name)) continue;
        const Nodes& nodes = by_name_[name];
        require(nodes.size() == 1, nodes.size(), " nodes are named ", quote(name));
        choose(nodes, resolve(layers));
      }
    }
  }

  const Model& model_;
  const TargetInfo& target_;
  Choice default_;
  std::vector<std::size_t> first_{0};  // The number of each graph's first node.
  std::vector<Choice> choices_;
  Index by_name_;
  Index by_origin_;
  Index by_operator_;
};

}  // namespace qgraph::detail
