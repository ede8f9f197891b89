#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "qgraph/passes/simplify/transposes.hpp"

namespace qgraph {
namespace detail {

// A node that multiplies or divides a float tensor by a constant.
struct Scaling {
  TensorId source;
  TensorId constant;
  bool divides = false;
};

inline std::optional<Scaling> scaling_by(const Rewriter& rewriter, const Node& node) {
  if (!is_among(TypeList<Mul, Div>{}, node) || node.inputs.size() != 2) return std::nullopt;
  const bool swapped = node.operation.is<Mul>() && rewriter.is_constant(node.inputs[0]);
  const Scaling scaling{node.inputs[swapped ? 1 : 0], node.inputs[swapped ? 0 : 1], node.operation.is<Div>()};
  const bool fits = scaling.source && rewriter.is_constant(scaling.constant) &&
                    rewriter.tensor(scaling.constant).type == ElementType::float32;
  return fits ? std::optional{scaling} : std::nullopt;
}

// The constant that scales as `first` and `second` do together; false if it is larger than both, or out of range.
inline TensorId add_joint_factor(Rewriter& rewriter, const Scaling& first, const Scaling& second) {
  const Shape& left = rewriter.tensor(first.constant).shape;
  const Shape& right = rewriter.tensor(second.constant).shape;
  if (left != right && left.elements() != 1 && right.elements() != 1) return {};
  const auto goes = [&](TensorId id) { return rewriter.tensor(id).shape.elements() == 1 || rewriter.owns_bytes(id); };
  if (!goes(first.constant) || !goes(second.constant)) return {};
  const Shape shape = broadcast(left, right);
  std::vector<double> factors(static_cast<std::size_t>(shape.elements()), 1);
  for (const Scaling& scaling : {first, second}) {
    const std::vector<float> values = constant_floats(rewriter, scaling.constant);
    for (std::size_t at = 0; at < factors.size(); ++at) {
      const double value = values[at % values.size()];
      if (!std::isnormal(value)) return {};
      factors[at] *= scaling.divides ? 1 / value : value;
    }
  }
  const auto is_in_range = [](double factor) { return std::abs(factor) > 0x1p-100 && std::abs(factor) < 0x1p100; };
  if (!std::all_of(factors.begin(), factors.end(), is_in_range)) return {};
  return rewriter.add_constant("factor", Array::of(shape, std::vector<float>(factors.begin(), factors.end())));
}

}  // namespace detail

/// Makes one node of two that multiply or divide floats by constants, and `c / x` of `c / (a · x)`.
struct MergeScalings {
  static constexpr std::string_view name = "merge_scalings";
  static constexpr auto aliases = std::to_array<std::string_view>({"fuse_mul_with_div"});

  void operator()(Rewriter& rewriter) const {
    const Node& node = rewriter.node();
    const std::optional<detail::Scaling> outer = detail::scaling_by(rewriter, node);
    const bool is_reciprocal = !outer && node.operation.is<Div>() && rewriter.is_constant(rewriter.input(0));
    if (!outer && !is_reciprocal) return;
    const TensorId between = outer ? outer->source : rewriter.input(1);
    const Node* before = rewriter.writer(between);
    if (before == nullptr || !rewriter.has_one_use(between) || detail::fused_activation(*before) != Activation::none)
      return;
    std::optional<detail::Scaling> inner = detail::scaling_by(rewriter, *before);
    if (!inner || rewriter.tensor(rewriter.input(0)).type != ElementType::float32) return;

    if (is_reciprocal) inner->divides = !inner->divides;
    const TensorId factor =
        detail::add_joint_factor(rewriter, *inner, outer.value_or(detail::Scaling{{}, rewriter.input(0)}));
    if (!factor) return;
    Mul product;
    product.activation = detail::fused_activation(node);
    is_reciprocal ? rewriter.replace(node.operation, {factor, inner->source})
                  : rewriter.replace(product, {inner->source, factor});
  }
};

/// Makes one Mean, Sum, ReduceMax or ReduceMin of two.
struct MergeReductions {
  static constexpr std::string_view name = "merge_reductions";
  static constexpr auto aliases = std::to_array<std::string_view>({"fuse_mean_with_mean"});

  void operator()(Rewriter& rewriter) const {
    const Node& node = rewriter.node();
    if (!detail::is_among(TypeList<Mean, Sum, ReduceMax, ReduceMin>{}, node)) return;
    const Node* before = rewriter.writer(rewriter.input());
    if (before == nullptr || before->operation.code != node.operation.code || !rewriter.has_one_use(rewriter.input()))
      return;
    const std::optional<Shape> first = detail::reduced_axes(rewriter, *before);
    const std::optional<Shape> second = detail::reduced_axes(rewriter, node);
    if (!first || !second) return;
    const Tensor& source = rewriter.tensor(before->inputs[0]);
    // A mean of integers is rounded each time.
    if (source.type != ElementType::float32) return;

    const bool keeps = detail::keeps_dims(*before);
    Shape axes;
    for (int axis = 0, later = 0; axis < source.shape.rank(); ++axis) {
      const bool is_first = detail::lists(*first, axis);
      const bool is_second = (keeps || !is_first) && detail::lists(*second, later++);
      if (is_first || is_second) axes.push_back(axis);
    }
    const Tensor& result = rewriter.tensor(rewriter.output());
    const bool is_direct = keeps == detail::keeps_dims(node);
    if (!is_direct && !detail::can_reshape(rewriter, result.type, detail::signature_of(result))) return;
    std::vector<TensorId> inputs{before->inputs[0], detail::add_list(rewriter, "axes", axes)};
    if (is_direct) return rewriter.replace(node.operation, std::move(inputs));
    const TensorId reduced = rewriter.add(node.operation, std::move(inputs));
    detail::reduce_to_reshape(rewriter, reduced);
  }
};

/// Turns `x - c` into `x + (-c)`, for a float constant.
struct ReplaceSubWithAdd {
  static constexpr std::string_view name = "replace_sub_with_add";
  static constexpr bool is_default = false;

  void operator()(const Sub& sub, Rewriter& rewriter) const {
    std::vector<float> values = detail::constant_floats(rewriter, rewriter.input(1));
    if (values.empty()) return;
    for (float& value : values) value = -value;
    Add add;
    add.activation = sub.activation;
    const Array negated = Array::of(rewriter.tensor(rewriter.input(1)).shape, std::move(values));
    rewriter.replace(add, {rewriter.input(0), rewriter.add_constant("negated", negated)});
  }
};

/// Stores a constant that Add, Sub, Mul or Div broadcasts in the shape of the result.
struct ExpandBroadcastConstants {
  static constexpr std::string_view name = "expand_broadcast_const";
  static constexpr bool is_default = false;

  void operator()(Rewriter& rewriter) const {
    const Node& node = rewriter.node();
    if (!detail::is_among(TypeList<Add, Sub, Mul, Div>{}, node) || !detail::is_understood(rewriter, node)) return;
    if (!rewriter.has_fixed_shape(rewriter.output())) return;
    const Shape& shape = rewriter.tensor(rewriter.output()).shape;
    Shape order;
    while (order.rank() < shape.rank()) order.push_back(order.rank());
    std::vector<TensorId> inputs = node.inputs;
    for (TensorId& id : inputs) {
      const Tensor& constant = rewriter.tensor(id);
      const bool is_plain = detail::is_uniform(constant) && types::plain.contains(constant.type);
      if (!rewriter.is_constant(id) || !is_plain || constant.shape == shape) continue;
      require(bytes_of(constant.type, shape.elements()) < 1U << 31U, "a constant of shape ", shape, " is too large");
      id = detail::add_variant(rewriter, id, shape, detail::rearranged(constant, shape, order));
    }
    if (inputs != node.inputs) rewriter.replace(node.operation, std::move(inputs));
  }
};

}  // namespace qgraph
