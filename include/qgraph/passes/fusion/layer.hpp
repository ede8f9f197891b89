#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/ops/all.hpp"
#include "qgraph/passes/rewriter.hpp"

namespace qgraph::detail::fusion {

template <class Op, class... Ops>
concept OneOf = TypeList<Ops...>::template contains<Op>;

template <class... Ops>
bool is_any(const Node* node) {
  return node != nullptr && (node->operation.is<Ops>() || ...);
}

// The writer of a tensor that has one use, so that absorbing it saves its work.
inline const Node* sole_writer(const Rewriter& rewriter, TensorId id) {
  return id && rewriter.has_one_use(id) ? rewriter.writer(id) : nullptr;
}

// A declaration for a new tensor that takes the place of `id`.
inline Tensor like(const Rewriter& rewriter, TensorId id) {
  Tensor tensor = rewriter.tensor(id);
  tensor.name.clear();
  return tensor;
}

// Whether equal stored values mean equal numbers.
inline bool same_numbers(const Rewriter& rewriter, TensorId first, TensorId second) {
  const Tensor& left = rewriter.tensor(first);
  const Tensor& right = rewriter.tensor(second);
  return left.type == right.type && !left.quantization.per_channel() &&
         left.quantization.scales == right.quantization.scales &&
         left.quantization.zero_points == right.quantization.zero_points;
}

template <class... Ops>
constexpr auto tables_of() {
  return std::array{std::pair{Ops::code, Ops::table}...};
}

// The options table of an operator whose kernels apply its fused activation; empty for all others.
inline std::string_view activation_table(const Operation& operation) {
  static constexpr auto tables = tables_of<Conv2D, DepthwiseConv2D, FullyConnected, TransposeConv, Conv3D, Add, Sub,
                                           Mul, Div, AveragePool2D, MaxPool2D, L2Pool2D, InstanceNorm>();
  for (const auto& [code, table] : tables) {
    if (code == operation.code) return table;
  }
  return {};
}

inline Activation activation_of(const Node& node) {
  Activation activation = Activation::none;
  const Attributes& options = node.operation.attributes;
  if (options.table == activation_table(node.operation)) options.get("fused_activation_function", activation);
  return activation;
}

inline Operation with_activation(Operation operation, Activation activation) {
  const std::string_view table = activation_table(operation);
  if (table.empty()) return operation;
  if (operation.attributes.table != table) operation.attributes = {.table = table};
  operation.attributes.set("fused_activation_function", activation);
  return operation;
}

// Only LiteRT applies the activation of a TransposeConv in every type.
inline bool takes_activation(const Rewriter& rewriter, const Node& node) {
  if (node.operation.code == TransposeConv::code) return rewriter.target().runtime == Runtime::litert;
  return !activation_table(node.operation).empty();
}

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

// A node of such an operator.
struct Layer {
  const Node* node;
  LayerKind kind;

  static std::optional<Layer> of(const Node* node) {
    static constexpr std::array kinds{layer_kind<Conv2D>(),         layer_kind<DepthwiseConv2D>(),
                                      layer_kind<FullyConnected>(), layer_kind<TransposeConv>(),
                                      layer_kind<Conv3D>(),         layer_kind<Convolution2DTransposeBias>(),
                                      layer_kind<InstanceNorm>(),   layer_kind<RmsNorm>()};
    if (node == nullptr) return std::nullopt;
    const Operation& operation = node->operation;
    for (const LayerKind& kind : kinds) {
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
  Shape dims = rewriter.has_known_shape(id) ? tensor.signature.value_or(tensor.shape) : Shape{};
  const std::optional<Layer> layer = Layer::of(rewriter.writer(id));
  if (!layer || layer->kind.is_normalization || !rewriter.has_fixed_shape(layer->weights())) return dims;
  const Shape& weights = rewriter.tensor(layer->weights()).shape;
  if (layer->kind.channel_axis >= weights.rank()) return dims;
  const int least_rank = layer->kind.code == FullyConnected::code ? 1 : weights.rank();
  while (dims.rank() < least_rank) dims.push_back(-1);
  dims.set(-1, weights[layer->kind.channel_axis]);
  return dims;
}

inline int count_open(const Shape& dims) { return static_cast<int>(std::count(dims.begin(), dims.end(), -1)); }

// Whether the node only changes the shape of its first input.
inline bool is_reshaping(const Node* node) { return is_any<Reshape, Squeeze, ExpandDims>(node); }

// The options of a Reshape to `dims`. Some runtimes read them, and not the second input.
inline Reshape reshape_to(const Shape& dims) {
  Reshape reshape;
  reshape.new_shape.assign(dims.begin(), dims.end());
  return reshape;
}

}  // namespace qgraph::detail::fusion
