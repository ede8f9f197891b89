#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/passes/unique_names.hpp"
#include "qgraph/quant/detail/request.hpp"
#include "qgraph/quant/detail/weight_statistics.hpp"

// Masks and paddings stand in for infinity with values such as -1e9, next to which all others would round to 0.
namespace qgraph::detail {

inline bool holds_mask(Interval range) {
  return (range.min <= -1e8F && range.max < -1e-4F * range.min) || range.min <= -1e30F || range.max >= 1e30F;
}

// Whether a mask in an input stays in the output, even if no sample happened to select it.
inline bool passes_masks_on(const Node& node, OutputScale scale) {
  if (is_any<MaxPool2D, Maximum, Minimum, ReduceMax, ReduceMin, Relu6>(node)) return false;
  return scale == OutputScale::same_as_input || is_any<Add, Sub, Mul>(node);
}

// Raises the masks that only reach a Softmax or a MaxPool2D to a floor just far enough below the other values to hide
// them, and gives the tensors on the way ranges that end there.
class MaskTamer {
 public:
  MaskTamer(Graph& graph, Request& request)
      : graph_{graph}, request_{request}, is_output_(graph.tensor_id_limit()), sums_(graph.tensor_id_limit()) {
    for (const TensorId id : graph.outputs) is_output_[id.index()] = true;
  }

  void run() {
    for (const NodeId id : graph_.nodes()) {
      const Node& node = graph_.node(id);
      if (node.inputs.size() != 1 || !is_float(graph_, node.inputs[0])) continue;
      if (node.operation.is<MaxPool2D>()) examine(node.inputs[0], 0);
      if (node.operation.is<Softmax>() && node.operation.as<Softmax>().beta > 0)
        examine(node.inputs[0], margin_of(node));
    }
    for (std::size_t root = 0; root < sums_.size(); ++root) {
      if (!sums_[root].empty()) tame_added(TensorId{root}, sums_[root]);
    }
    for (const NodeId id : graph_.nodes()) {
      if (graph_.node(id).operation.is<Softmax>()) mark_untamed(input_at(graph_.node(id), 0));
    }
  }

 private:
  // An Add of a mask, on its way to a Softmax or a MaxPool2D.
  struct Sum {
    Use mask;
    Interval scores;
    float margin;
    std::vector<TensorId> path;
  };

  [[nodiscard]] Interval& range(TensorId id) const { return request_.ranges[id.index()]; }
  [[nodiscard]] bool is_output(TensorId id) const { return id.index() < is_output_.size() && is_output_[id.index()]; }

  static bool only_arranges(const Node& node) {
    return input_at(node, 0) && node.outputs.size() == 1 &&
           is_any<Reshape, Squeeze, ExpandDims, Transpose, BroadcastTo, Tile, Slice, StridedSlice>(node);
  }

  // So far below a row's greatest value, all the others together get less than half a step of the output.
  [[nodiscard]] float margin_of(const Node& softmax) const {
    const Shape& shape = graph_.tensor(softmax.inputs[0]).shape;
    const auto length = static_cast<float>(std::max(shape.rank() > 0 ? shape[-1] : 1, 16));
    const int bits = request_.options.layers.empty() ? bits_of(request_.scheme.activation) : 16;
    return std::log(std::ldexp(length, bits + 1)) / softmax.operation.as<Softmax>().beta;
  }

  // The range of a constant's values other than its masks, and 0; nothing unless it has masks.
  [[nodiscard]] std::optional<Interval> beside_masks(TensorId id) const {
    const Tensor* constant = is_float(graph_, id) ? constant_behind(graph_, id) : nullptr;
    if (constant == nullptr) return std::nullopt;
    const Array real = real_values(*constant);
    Interval others{0, 0};
    bool has_masks = false;
    for (const float value : real.view<float>()) {
      has_masks |= value <= mask_level;
      if (value > mask_level) others.include(value);
    }
    return has_masks && is_ordinary(others) ? std::optional{others} : std::nullopt;
  }

  static bool is_ordinary(Interval values) {
    return !values.empty() && values.max - values.min < -mask_level / 8 && values.min > mask_level / 8;
  }

  [[nodiscard]] Interval range_of(TensorId id) const {
    const Tensor* constant = constant_behind(graph_, id);
    return constant == nullptr ? range(id) : WeightStatistics{real_values(*constant), 0}.range();
  }

  // The range of what a Select or a PadV2 with a mask gives elsewhere.
  [[nodiscard]] std::optional<Interval> beside_selected_masks(const Node& node) const {
    if (!is_any<Select, SelectV2, PadV2>(node)) return std::nullopt;
    Interval others{0, 0};
    bool has_masks = false;
    for (const TensorId input : node.inputs) {
      if (!is_float(graph_, input)) continue;
      const std::optional<Interval> beside = beside_masks(input);
      const Interval values = beside ? *beside : range_of(input);
      if (!is_ordinary(values)) return std::nullopt;
      others.include(values);
      has_masks |= beside.has_value();
    }
    return has_masks ? std::optional{others} : std::nullopt;
  }

  // Whether a node multiplies values from 0 to 1 by one mask value.
  [[nodiscard]] bool scales_flags(const Node& node) const {
    if (!node.operation.is<Mul>() || node.inputs.size() != 2 || node.operation.as<Mul>().activation != Activation::none)
      return false;
    for (const std::size_t at : {0U, 1U}) {
      if (!beside_masks(node.inputs[at]) || range_of(node.inputs[at]).max > mask_level ||
          !is_float(graph_, node.inputs[1 - at]))
        continue;
      const Interval flags = range_of(node.inputs[1 - at]);
      const auto is_flag = [](float value) { return value == 0 || value == 1; };
      if (is_flag(flags.min) && is_flag(flags.max)) return true;
    }
    return false;
  }

  // The range of an added mask where it does not mask; nothing if it is no mask.
  [[nodiscard]] std::optional<Interval> beside_added_masks(TensorId root) const {
    if (constant_behind(graph_, root) != nullptr) return beside_masks(root);
    if (const NodeId writer = graph_.producer(root)) {
      if (const std::optional<Interval> others = beside_selected_masks(graph_.node(writer))) return others;
      if (scales_flags(graph_.node(writer))) return Interval{0, 0};
    }
    return range(root).min <= mask_level && range(root).max == 0 ? std::optional{Interval{0, 0}} : std::nullopt;
  }

  [[nodiscard]] TensorId root_of(TensorId id) const {
    while (graph_.producer(id) && only_arranges(graph_.node(graph_.producer(id))))
      id = graph_.node(graph_.producer(id)).inputs[0];
    return id;
  }

  // In front of a maximum, a selected mask that is large enough needs no floor.
  [[nodiscard]] bool saturates(const Node& node) const {
    return any_of(node.inputs, [this](TensorId id) { return is_float(graph_, id) && holds_mask(range_of(id)); });
  }

  // Makes holds_mask() true for a tensor.
  void mark_as_mask(TensorId id) const { range(id).min = std::min(range(id).min, -1e30F); }

  // A mask that came another way, as in a layer's bias, would leave the scores no steps. Its way stays in float.
  void mark_untamed(TensorId scores) const {
    for (std::vector<TensorId> open{scores}; !open.empty();) {
      const TensorId id = open.back();
      open.pop_back();
      if (!is_float(graph_, id) || range(id).min > mask_level || range(id).max > -mask_level / 8 ||
          holds_mask(range(id)))
        continue;
      mark_as_mask(id);
      if (!graph_.producer(id)) continue;
      for (const TensorId input : graph_.node(graph_.producer(id)).inputs) open.push_back(input);
    }
  }

  void examine(TensorId id, float margin) {
    std::vector<TensorId> path;
    for (;; id = graph_.node(graph_.producer(id)).inputs[0]) {
      if (!graph_.producer(id) || graph_.consumers(id).size() != 1 || is_output(id)) return;
      path.push_back(id);
      if (!only_arranges(graph_.node(graph_.producer(id)))) break;
    }
    const NodeId writer = graph_.producer(id);
    const Node& node = graph_.node(writer);
    if (node.operation.is<Add>() && node.inputs.size() == 2 &&
        node.operation.as<Add>().activation == Activation::none) {
      for (const int at : {1, 0}) {
        const TensorId mask = node.inputs[static_cast<std::size_t>(at)];
        const TensorId scores = node.inputs[static_cast<std::size_t>(1 - at)];
        if (!is_float(graph_, mask) || !is_float(graph_, scores) || !is_ordinary(range(scores)) ||
            !beside_added_masks(root_of(mask)))
          continue;
        sums_.at(root_of(mask).index()).push_back({{writer, at}, range(scores), margin, std::move(path)});
        return;
      }
    } else if (std::optional<Interval> others = beside_selected_masks(node);
               others && (margin > 0 || !saturates(node))) {
      others->min -= margin;
      raise_constants(writer, others->min);
      for (const TensorId tensor : path) range(tensor) = *others;
    }
  }

  TensorId add_tensor(Tensor tensor, Interval values) {
    if (!names_) names_.emplace(graph_);
    tensor.name = names_->claim(tensor.name + "/floor");
    request_.ranges.push_back(values);
    return graph_.add_tensor(std::move(tensor));
  }

  TensorId raised_constant(TensorId id, float floor) {
    const Array real = values_behind(graph_, id);
    std::vector<float> values = real.bytes.to_vector<float>();
    for (float& value : values) value = std::max(value, floor);
    return add_tensor(
        {.name = graph_.tensor(id).name, .shape = real.shape, .has_rank = true, .data = Bytes::own(std::move(values))},
        {});
  }

  void raise_constants(NodeId id, float floor) {
    for (int at = 0; const TensorId input : graph_.node(id).inputs) {
      if (beside_masks(input)) graph_.set_input({id, at}, raised_constant(input, floor));
      ++at;
    }
  }

  // The tensors that arrange a mask; nothing if it has any other use than in these sums.
  [[nodiscard]] std::optional<std::vector<TensorId>> arrangements(TensorId root, const std::vector<Sum>& sums) const {
    std::vector<TensorId> found{root};
    std::size_t other_uses = 0;
    for (std::size_t next = 0; next < found.size(); ++next) {
      if (is_output(found[next])) return std::nullopt;
      for (const Use use : graph_.consumers(found[next])) {
        const Node& reader = graph_.node(use.node);
        if (only_arranges(reader) && use.position == 0) {
          found.push_back(reader.outputs[0]);
        } else {
          ++other_uses;
        }
      }
    }
    return other_uses == sums.size() ? std::optional{std::move(found)} : std::nullopt;
  }

  void tame_added(TensorId root, const std::vector<Sum>& sums) {
    const std::optional<std::vector<TensorId>> arranged = arrangements(root, sums);
    const std::optional<Interval> others = beside_added_masks(root);
    if (!arranged || !others) return;
    Interval mask = *others;
    for (const Sum& sum : sums) {
      const Interval total{std::min(sum.scores.min + others->min, 0.0F) - sum.margin, sum.scores.max + others->max};
      for (const TensorId tensor : sum.path) range(tensor) = total;
      // Twice what calibration calls for, since the sum saturates and the mask has a scale of its own.
      mask.include(2 * (total.min - std::max(sum.scores.max, 0.0F)));
    }
    const TensorId raised = raise(root, mask);
    for (const TensorId tensor : *arranged) {
      if (tensor != root || raised == root) range(tensor) = mask;
    }
  }

  // The tensor that its readers now read.
  TensorId raise(TensorId root, Interval mask) {
    const NodeId writer = graph_.producer(root);
    const bool is_constant = constant_behind(graph_, root) != nullptr;
    if (!is_constant && writer && (scales_flags(graph_.node(writer)) || beside_selected_masks(graph_.node(writer)))) {
      if (scales_flags(graph_.node(writer))) {
        for (const TensorId input : graph_.node(writer).inputs) range(input) = {0, 1};
      }
      raise_constants(writer, mask.min);
      return root;
    }
    const std::span<const Use> readers = graph_.consumers(root);
    const std::vector<Use> uses(readers.begin(), readers.end());
    const TensorId raised = is_constant ? raised_constant(root, mask.min) : add_maximum(root, mask, uses[0].node);
    for (const Use use : uses) graph_.set_input(use, raised);
    return raised;
  }

  // It computes in float, since runtimes overflow when they quantize a value far outside the range.
  TensorId add_maximum(TensorId root, Interval mask, NodeId reader) {
    Tensor result = graph_.tensor(root);
    const TensorId floor =
        add_tensor({.name = result.name, .has_rank = true, .data = Bytes::own(std::vector{mask.min})}, {});
    const TensorId raised = add_tensor(std::move(result), mask);
    const NodeId writer = graph_.producer(root);
    graph_.add_node({.operation = Operation::of(Maximum{}),
                     .inputs = {root, floor},
                     .outputs = {raised},
                     .origins = graph_.node(reader).origins},
                    writer ? graph_.next(writer) : graph_.nodes().front());
    mark_as_mask(root);
    return raised;
  }

  Graph& graph_;
  Request& request_;
  std::vector<bool> is_output_;
  std::vector<std::vector<Sum>> sums_;  // By the tensor in which their mask starts.
  std::optional<UniqueNames> names_;
};

}  // namespace qgraph::detail
