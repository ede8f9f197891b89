#pragma once

#include <cmath>
#include <limits>

#include "qgraph/ops/movement/common.hpp"

namespace qgraph {

/// What operators that report on a tensor without reading it share.
struct MeasuringOperator : OperatorDefaults {
  static constexpr std::array roles{role::activation};
  static constexpr OutputScale output_scale = OutputScale::none;
  static constexpr bool reads_only_shapes = true;
};

/// The dimensions of its input: the operator Shape.
struct ShapeOf : MeasuringOperator {
  static constexpr std::string_view name = "Shape";
  static constexpr OpCode code = 77;
  static constexpr std::string_view table = "ShapeOptions";
  static constexpr Support support{.litert = types::plain | types::string, .micro = types::plain, .one = types::plain};

  ElementType out_type = ElementType::int32;

  void fields(auto& field) { field("out_type", out_type); }

  void infer(Operands& node) const {
    require(types::indices.contains(out_type), "dimensions are int32 or int64, not ", out_type);
    node.set_output(0, out_type, {node.input(0).shape.rank()});
  }
};

/// The number of dimensions of its input.
struct Rank : MeasuringOperator {
  static constexpr std::string_view name = "Rank";
  static constexpr OpCode code = 110;
  static constexpr std::string_view table = "RankOptions";
  static constexpr Support support{.litert = ShapeOf::support.litert};

  static void infer(Operands& node) { node.set_output(0, ElementType::int32, {}); }
};

/// The shape that the shapes in its two inputs broadcast to.
struct BroadcastArgs : MovementOperator {
  static constexpr std::string_view name = "BroadcastArgs";
  static constexpr OpCode code = 145;
  static constexpr std::array roles{role::index, role::index};
  static constexpr Support support{.litert = types::indices, .micro = types::indices};
  static constexpr OutputScale output_scale = OutputScale::none;

  static void infer(Operands& node) {
    const Value& left = node.input(0).expect_rank(1);
    const Value& right = node.input(1).expect_rank(1);
    check_same_type(left, right);
    node.set_output(0, left.type, {std::max(left.shape[0], right.shape[0])});
  }
};

/// The numbers from input 0 up to, but not including, input 1, in steps of input 2.
struct Range : MovementOperator {
  static constexpr std::string_view name = "Range";
  static constexpr OpCode code = 96;
  static constexpr std::string_view table = "RangeOptions";
  static constexpr std::array roles{role::shape, role::shape, role::shape};
  static constexpr Support support{.litert = types::f32 | types::indices};
  static constexpr OutputScale output_scale = OutputScale::none;

  static void infer(Operands& node) {
    for (int position = 0; position < 3; ++position) {
      check_same_type(node.input(0), node.input(position));
      check_single(node.input(position));
    }
    const auto real = [&](int position) { return node.input(position).view<float>()[0]; };
    const auto integer = [&](int position) { return node.input(position).integer(); };
    const ElementType type = node.input(0).type;
    node.set_output(
        0, type,
        {type == ElementType::float32 ? count(real(0), real(1), real(2)) : count(integer(0), integer(1), integer(2))});
  }

  [[nodiscard]] static int version(const Operands& node) { return version_for(node.input(0).type, {{types::s64, 2}}); }

 private:
  template <class T>
  static int count(T start, T limit, T delta) {
    require(delta > 0 ? start <= limit : delta < 0 && start >= limit, "steps of ", delta, " do not lead from ", start,
            " to ", limit);
    double steps = 0;
    if constexpr (std::same_as<T, float>) {
      steps = std::ceil((limit - start) / delta);
    } else {
      const auto gap = [](std::int64_t from, std::int64_t to, bool up) {
        return static_cast<std::uint64_t>(up ? to : from) - static_cast<std::uint64_t>(up ? from : to);
      };
      const std::uint64_t distance = gap(start, limit, delta > 0);
      const std::uint64_t whole_steps = distance > 0 ? (distance - 1) / gap(0, delta, delta > 0) + 1 : 0;
      steps = static_cast<double>(whole_steps);
    }
    require(steps <= std::numeric_limits<int>::max(), "a range of ", steps, " numbers is too long");
    return static_cast<int>(steps);
  }
};

/// The operators of this file.
using ShapeOps = TypeList<ShapeOf, Rank, BroadcastArgs, Range>;

}  // namespace qgraph
