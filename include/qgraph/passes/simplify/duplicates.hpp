#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/rewriter.hpp"

namespace qgraph {
namespace detail::rewrite {

// A hash that equal nodes or constants share. It reads only a sample of large constants.
class Fingerprint {
 public:
  [[nodiscard]] std::size_t value() const { return value_; }

  void add(std::size_t number) { value_ = (value_ ^ number) * 0x9E3779B1U + (value_ >> 15U); }

  void add(std::span<const std::byte> bytes) {
    constexpr std::size_t sample = 256;
    const auto part = [&](std::size_t first) {
      add(std::hash<std::string_view>{}(
          {reinterpret_cast<const char*>(bytes.data()) + first, std::min(sample, bytes.size())}));
    };
    part(0);
    if (bytes.size() > sample) part((bytes.size() - sample) / 2);
    if (bytes.size() > sample) part(bytes.size() - sample);
  }

  void add(const Tensor& tensor) {
    add(static_cast<std::size_t>(tensor.type));
    add(std::as_bytes(std::span{tensor.shape.begin(), tensor.shape.end()}));
    add(std::as_bytes(std::span{tensor.quantization.scales}));
    add(std::as_bytes(std::span{tensor.quantization.zero_points}));
    if (tensor.data) add(tensor.data->span());
  }

  void add(const Operation& operation) {
    add(static_cast<std::size_t>(operation.code));
    std::size_t options = 0;  // A sum, as the fields may come in any order.
    for (const Attribute& field : operation.attributes.fields) {
      options += std::hash<std::string_view>{}(field.name) *
                 (static_cast<std::size_t>(field.integer) + std::hash<double>{}(field.real));
    }
    add(options);
  }

 private:
  std::size_t value_ = 0;
};

inline bool are_equal_constants(const Rewriter& rewriter, TensorId one, TensorId other) {
  if (!rewriter.is_constant(one) || !rewriter.is_constant(other)) return false;
  const Tensor& left = rewriter.tensor(one);
  const Tensor& right = rewriter.tensor(other);
  return left.type == right.type && left.shape == right.shape && left.quantization == right.quantization &&
         left.data == right.data;
}

// Nodes from a file and new ones list their options in different orders.
inline bool has_options_of(const Attributes& one, const Attributes& other) {
  return all_of(other.fields, [&](const Attribute& field) {
    const Attribute* found = one.find(field.name);
    return found != nullptr && *found == field;
  });
}

inline bool compute_the_same(const Rewriter& rewriter, const Node& one, const Node& other) {
  const auto is_same = [&](TensorId left, TensorId right) {
    return left == right || are_equal_constants(rewriter, left, right);
  };
  const auto is_stored_alike = [&](TensorId left, TensorId right) {
    return rewriter.tensor(left).quantization == rewriter.tensor(right).quantization;
  };
  const Attributes& options = one.operation.attributes;
  return one.operation.code == other.operation.code && has_options_of(options, other.operation.attributes) &&
         has_options_of(other.operation.attributes, options) &&
         std::equal(one.inputs.begin(), one.inputs.end(), other.inputs.begin(), other.inputs.end(), is_same) &&
         std::equal(one.outputs.begin(), one.outputs.end(), other.outputs.begin(), other.outputs.end(),
                    is_stored_alike);
}

struct SeenNodes {
  std::vector<std::size_t> positions;  // From 1 on, in the order of execution when the sweep began.
  NumberMap by_fingerprint;            // One more than the index of an id.
};

struct SeenConstants {
  NumberMap by_fingerprint;  // One more than the index of an id.
};

}  // namespace detail::rewrite

/// Has the readers of a node use an earlier one that computes the same.
struct EliminateCommonSubexpressions {
  static constexpr std::string_view name = "common_subexpression_elimination";

  void operator()(Rewriter& rewriter) const {
    const Graph& graph = rewriter.graph();
    auto& [positions, seen] = rewriter.memory<detail::rewrite::SeenNodes>();
    if (positions.empty()) {
      positions.resize(graph.node_id_limit());
      for (std::size_t count = 0; const NodeId id : graph.nodes()) positions[id.index()] = ++count;
    }
    // A node that is newer than the sweep has no position yet. The next sweep compares it.
    const std::size_t visited = rewriter.visited().index();
    const Node& node = rewriter.node();
    if (visited >= positions.size() || node.operation.code == custom_code || rewriter.has_effects(node)) return;

    std::size_t& entry = seen[fingerprint_of(rewriter)];
    const std::size_t first = entry > 0 ? entry - 1 : visited;
    if (positions[first] < positions[visited] && graph.contains(NodeId{first})) {
      const Node& earlier = graph.node(NodeId{first});
      if (detail::rewrite::compute_the_same(rewriter, earlier, node) && rewriter.bypass(earlier.outputs)) return;
    }
    entry = visited + 1;
  }

 private:
  static std::size_t fingerprint_of(const Rewriter& rewriter) {
    detail::rewrite::Fingerprint fingerprint;
    fingerprint.add(rewriter.node().operation);
    for (const TensorId id : rewriter.node().inputs) {
      rewriter.is_constant(id) ? fingerprint.add(rewriter.tensor(id)) : fingerprint.add(id.index());
    }
    for (const TensorId id : rewriter.node().outputs) fingerprint.add(rewriter.tensor(id));
    return fingerprint.value();
  }
};

/// Makes one tensor of equal constants. A file holds equal bytes once in any case.
struct RemoveDuplicateConstants {
  static constexpr std::string_view name = "remove_duplicate_const";
  static constexpr bool is_default = false;

  void operator()(Rewriter& rewriter) const {
    using namespace detail::rewrite;
    auto& seen = rewriter.memory<SeenConstants>().by_fingerprint;
    std::vector<TensorId> inputs = rewriter.node().inputs;
    for (TensorId& id : inputs) {
      if (!rewriter.is_constant(id)) continue;
      Fingerprint fingerprint;
      fingerprint.add(rewriter.tensor(id));
      std::size_t& entry = seen[fingerprint.value()];
      if (entry == 0 || !rewriter.graph().contains(TensorId{entry - 1})) entry = id.index() + 1;
      if (are_equal_constants(rewriter, TensorId{entry - 1}, id)) id = TensorId{entry - 1};
    }
    if (inputs != rewriter.node().inputs) rewriter.replace(rewriter.node().operation, std::move(inputs));
  }
};

}  // namespace qgraph
