#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/core/algorithms.hpp"
#include "qgraph/ops/unary.hpp"
#include "qgraph/passes/detail/additions.hpp"
#include "qgraph/passes/detail/constants.hpp"
#include "qgraph/passes/fusion/layer.hpp"

namespace qgraph::detail::rewrite {

// The operands of a binary node, of which one is a constant that does not enlarge the other.
struct WithConstant {
  TensorId data;
  FloatConstant constant;
  bool constant_first;

  static std::optional<WithConstant> of(const Rewriter& rewriter, const Node& node) {
    if (node.inputs.size() != 2) return std::nullopt;
    for (const std::size_t at : {1U, 0U}) {
      const std::optional<FloatConstant> constant = FloatConstant::find(rewriter, node.inputs[at]);
      const TensorId data = node.inputs[1 - at];
      if (constant && data && is_float(rewriter, data) && broadcasts_into(constant->shape(), dims_of(rewriter, data))) {
        return WithConstant{data, *constant, at == 0};
      }
    }
    return std::nullopt;
  }
};

// The `x` of a node that computes `x` to the power of `exponent`, which is 2, 3 or ±0.5.
inline TensorId base_of_power(const Rewriter& rewriter, const Node* node, float exponent) {
  if (is_any<Pow>(node)) {
    const std::optional<WithConstant> power = WithConstant::of(rewriter, *node);
    return power && !power->constant_first && power->constant.uniform() == exponent ? power->data : TensorId{};
  }
  const bool is_square = is_any<Square>(node) || (is_any<Mul>(node) && node->inputs.at(0) == node->inputs.at(1));
  const bool matches = (is_square && exponent == 2) || (is_any<Sqrt>(node) && exponent == 0.5F) ||
                       (is_any<Rsqrt>(node) && exponent == -0.5F);
  return matches ? node->inputs.at(0) : TensorId{};
}

// `scale · x + shift`.
struct Line {
  double scale = 1;
  double shift = 0;

  [[nodiscard]] double at(double x) const { return scale * x + shift; }
  [[nodiscard]] Line after(Line inner) const { return {scale * inner.scale, at(inner.shift)}; }
};

// A Line for each channel, or one for all.
struct Lines {
  std::vector<Line> lines;

  [[nodiscard]] std::size_t size() const { return lines.size(); }
  const Line& operator[](std::size_t channel) const { return lines[lines.size() == 1 ? 0 : channel]; }

  [[nodiscard]] bool scales() const {
    return any_of(lines, [](Line line) { return line.scale != 1; });
  }

  [[nodiscard]] bool shifts() const {
    return any_of(lines, [](Line line) { return line.shift != 0; });
  }

  [[nodiscard]] Lines after(const Lines& inner) const {
    Lines both{std::vector<Line>(std::max(size(), inner.size()))};
    for (std::size_t at = 0; at < both.size(); ++at) both.lines[at] = (*this)[at].after(inner[at]);
    return both;
  }
};

// An Add, Sub, Mul or Div that is a Line in its one variable operand, before any fused activation.
struct AffineStep : WithConstant {
  OpCode code;

  static std::optional<AffineStep> of(const Rewriter& rewriter, const Node* node) {
    if (!is_any<Add, Sub, Mul, Div>(node)) return std::nullopt;
    const std::optional<WithConstant> operands = WithConstant::of(rewriter, *node);
    const OpCode code = node->operation.code;
    if (!operands || (code == Div::code && operands->constant_first)) return std::nullopt;
    return AffineStep{*operands, code};
  }

  [[nodiscard]] Line line(double value) const {
    if (code == Mul::code || code == Div::code) return {code == Mul::code ? value : 1 / value, 0};
    if (code == Add::code) return {1, value};
    return constant_first ? Line{-1, value} : Line{1, -value};
  }

  [[nodiscard]] std::optional<Line> uniform() const {
    const std::optional<float> value = constant.uniform();
    return value && !is_huge_shift(line(*value).shift) ? std::optional{line(*value)} : std::nullopt;
  }

  // If it depends only on the position along the negative `axis`.
  [[nodiscard]] std::optional<Lines> along(int axis) const {
    Lines found;
    for (const float value : constant.along(axis)) {
      if (is_huge_shift(found.lines.emplace_back(line(value)).shift)) return std::nullopt;
    }
    return found.lines.empty() ? std::nullopt : std::optional{std::move(found)};
  }
};

}  // namespace qgraph::detail::rewrite
