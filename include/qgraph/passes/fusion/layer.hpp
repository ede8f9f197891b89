#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/passes/detail/activations.hpp"

namespace qgraph::detail::rewrite {

// Where an operator that multiplies by weights and adds a bias has its operands.
struct LayerKind {
  OpCode code;
  std::string_view name;
  std::size_t input;
  std::size_t bias;
  int channel_axis;       // Of the weights, which are input 1.
  bool is_normalization;  // Its weights are one factor for each channel, and it is not linear in its input.
};

template <class Op>
constexpr LayerKind layer_kind() {
  constexpr bool is_normalization = std::derived_from<Op, LearnedNormalization>;
  static_assert(Op::roles[1].kind == Role::Kind::weight &&
                (is_normalization || Op::roles.back().kind == Role::Kind::bias));
  return {Op::code, Op::name, Op::key_operand, Op::roles.size() - 1, Op::roles[1].channel_axis, is_normalization};
}

template <class Op>
concept LayerOperator = std::derived_from<Op, WeightedOperator> || std::derived_from<Op, LearnedNormalization>;

template <class... Ops>
constexpr auto layer_kinds_among(TypeList<Ops...> /*operators*/) {
  std::array<LayerKind, (std::size_t{LayerOperator<Ops>} + ...)> kinds{};
  std::size_t count = 0;
  const auto add = [&]<class Op>() {
    if constexpr (LayerOperator<Op>) kinds[count++] = layer_kind<Op>();
  };
  (add.template operator()<Ops>(), ...);
  return kinds;
}

inline constexpr auto layer_kinds = layer_kinds_among(Concat<WeightedOps, MatrixOps, NormalizationOps>{});

// A node of such an operator.
struct Layer {
  const Node* node;
  LayerKind kind;

  static std::optional<Layer> of(const Node* node) {
    if (node == nullptr) return std::nullopt;
    const Operation& operation = node->operation;
    for (const LayerKind& kind : layer_kinds) {
      if (kind.code != operation.code || (kind.code == custom_code && kind.name != operation.name)) continue;
      if (kind.code == FullyConnected::code && operation.as<FullyConnected>().weights_format != 0) break;
      return Layer{node, kind};
    }
    return std::nullopt;
  }

  [[nodiscard]] TensorId input() const { return node->inputs.at(kind.input); }
  [[nodiscard]] TensorId weights() const { return node->inputs.at(1); }
  [[nodiscard]] TensorId bias() const { return kind.bias < node->inputs.size() ? node->inputs[kind.bias] : TensorId{}; }
  [[nodiscard]] TensorId output() const { return node->outputs.at(0); }

  // Its inputs, with these parameters.
  [[nodiscard]] std::vector<TensorId> inputs_with(TensorId new_weights, TensorId new_bias) const {
    std::vector<TensorId> inputs = node->inputs;
    inputs[1] = new_weights;
    if (new_bias) {
      inputs.resize(kind.bias + 1);
      inputs[kind.bias] = new_bias;
    }
    return inputs;
  }
};

// The dimensions that a tensor has on every run, -1 where they may vary. If even its rank may, only the last ones.
inline Shape dims_of(const Rewriter& rewriter, TensorId id) {
  const Tensor& tensor = rewriter.tensor(id);
  Shape dims = rewriter.has_known_shape(id) ? signature_of(tensor) : Shape{};
  const std::optional<Layer> layer = Layer::of(rewriter.writer(id));
  if (!layer || layer->kind.is_normalization || !rewriter.has_fixed_shape(layer->weights())) return dims;
  const Shape& weights = rewriter.tensor(layer->weights()).shape;
  if (layer->kind.channel_axis >= weights.rank()) return dims;
  const int least_rank = layer->kind.code == FullyConnected::code ? 1 : weights.rank();
  while (dims.rank() < least_rank) dims.push_back(-1);
  dims.set(-1, weights[layer->kind.channel_axis]);
  return dims;
}

}  // namespace qgraph::detail::rewrite
