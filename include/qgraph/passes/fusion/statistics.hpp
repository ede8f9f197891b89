#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/ops/reduction.hpp"
#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph::detail::rewrite {

// `gamma / sqrt(variance + epsilon)`.
struct NormFactor {
  float epsilon;
  std::vector<float> gamma{1};  // For each channel, or one for all.
};

// Recognizes the statistics of `x` along some axes. Reshaping keeps their order, so they may have any shape until they
// meet `x` again.
class StatisticsReader {
 public:
  // Without `centers`, the variance is taken about 0.
  StatisticsReader(const Rewriter& rewriter, TensorId x, std::bitset<max_rank> axes, int channels, bool centers)
      : rewriter_{rewriter}, x_{x}, dims_{dims_of(rewriter, x)}, axes_{axes}, channels_{channels}, centers_{centers} {}

  [[nodiscard]] TensorId unreshaped(TensorId id) const {
    for (int depth = 0; depth < 4 && is_any<ReshapingOps>(rewriter_.writer(id)); ++depth)
      id = rewriter_.writer(id)->inputs.at(0);
    return id;
  }

  // The node that computes a statistic, unless it has a fused activation.
  [[nodiscard]] const Node* source(TensorId id) const { return plain_writer(rewriter_, unreshaped(id)); }

  // Whether broadcasting takes each value of a statistic to the elements of `x` that it describes.
  [[nodiscard]] bool lines_up(TensorId id) const {
    const Shape dims = dims_of(rewriter_, id);
    if (!rewriter_.has_known_shape(id) || dims.rank() > dims_.rank()) return false;
    for (int axis = 0; axis < dims_.rank(); ++axis) {
      const int back = axis - dims_.rank();
      if ((-back <= dims.rank() ? dims[back] : 1) != (is_reduced(axis) ? 1 : dims_[axis])) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_mean(TensorId id) const { return averaged(id) == x_; }

  // `x - mean`.
  [[nodiscard]] bool is_centered(TensorId id) const {
    if (!centers_) return id == x_;
    const Node* node = plain_writer(rewriter_, id);
    return is_any<Sub>(node) && pairs_with_mean(*node, 0);
  }

  // The epsilon of `sqrt(variance + epsilon)`. One that is added outside the root gives other values.
  [[nodiscard]] std::optional<float> deviation(TensorId id) const {
    const std::optional<AffineStep> step = AffineStep::of(rewriter_, source(id));
    const bool adds_nothing = step && step->code == Add::code && step->constant.uniform() == 0.0F;
    return epsilon_in(base_of_power(rewriter_, source(adds_nothing ? step->data : id), 0.5F));
  }

  [[nodiscard]] std::optional<NormFactor> factor(TensorId id) const {
    const Node* node = source(id);
    const auto operands = is_any<Mul, Div>(node) ? WithConstant::of(rewriter_, *node) : std::nullopt;
    std::optional<float> epsilon;
    if (is_any<Div>(node)) {
      if (operands && operands->constant_first) epsilon = deviation(operands->data);
    } else {
      epsilon = epsilon_in(base_of_power(rewriter_, operands ? source(operands->data) : node, -0.5F));
    }
    if (!epsilon) return std::nullopt;
    NormFactor found{*epsilon};
    if (operands) found.gamma = per_channel(*operands);
    return found.gamma.empty() ? std::nullopt : std::optional{std::move(found)};
  }

  // The values of a constant beside a statistic; none unless they depend on the channel alone.
  [[nodiscard]] std::vector<float> per_channel(const WithConstant& operands) const {
    if (const std::optional<float> value = operands.constant.uniform()) return {*value};
    const Shape dims = dims_of(rewriter_, operands.data);
    int axis = -1;
    while (dims[axis] == 1) --axis;  // The constant fits and has several values, so there is such an axis.
    return dims[axis] == channels_ ? operands.constant.along(axis) : std::vector<float>{};
  }

 private:
  [[nodiscard]] bool is_reduced(int axis) const { return axes_[static_cast<std::size_t>(axis)]; }

  [[nodiscard]] bool pairs_with_mean(const Node& node, std::size_t side) const {
    const TensorId other = node.inputs.at(1 - side);
    return node.inputs.at(side) == x_ && lines_up(other) && is_mean(other);
  }

  // The tensor of which `id` is the mean along the axes.
  [[nodiscard]] TensorId averaged(TensorId id) const {
    const Node* node = source(id);
    const std::optional<AffineStep> step = AffineStep::of(rewriter_, node);
    if (step) node = source(step->data);
    if (step ? !is_any<Sum>(node) : !is_any<Mean>(node)) return {};
    std::bitset<max_rank> listed;
    for (const std::int64_t axis : integers_in(rewriter_, node->inputs.at(1))) {
      if (axis < -dims_.rank() || axis >= dims_.rank()) return {};
      listed.set(static_cast<std::size_t>(dims_.resolve(axis)));
    }
    double count = 1;
    for (int axis = 0; axis < dims_.rank(); ++axis) {
      if (dims_[axis] != 1 && listed[static_cast<std::size_t>(axis)] != is_reduced(axis)) return {};
      if (is_reduced(axis)) count *= std::max(dims_[axis], 0);
    }
    const std::optional<Line> line = step ? step->uniform() : std::nullopt;
    return !step || (line && line->shift == 0 && is_near(line->scale * count, 1)) ? node->inputs[0] : TensorId{};
  }

  [[nodiscard]] bool is_variance(TensorId id) const {
    const Node* squares = plain_writer(rewriter_, averaged(id));
    if (is_any<SquaredDifference>(squares)) {
      return centers_ && (pairs_with_mean(*squares, 0) || pairs_with_mean(*squares, 1));
    }
    if (is_any<Mul>(squares)) return is_centered(squares->inputs.at(0)) && is_centered(squares->inputs.at(1));
    return is_centered(base_of_power(rewriter_, squares, 2));
  }

  [[nodiscard]] std::optional<float> epsilon_in(TensorId id) const {
    if (!id) return std::nullopt;
    if (is_variance(id)) return 0.0F;
    const std::optional<AffineStep> step = AffineStep::of(rewriter_, source(id));
    const std::optional<float> epsilon = step && step->code == Add::code ? step->constant.uniform() : std::nullopt;
    return epsilon >= 0.0F && is_variance(step->data) ? epsilon : std::nullopt;
  }

  const Rewriter& rewriter_;
  TensorId x_;
  Shape dims_;
  std::bitset<max_rank> axes_;
  int channels_;
  bool centers_;
};

}  // namespace qgraph::detail::rewrite
