#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "passes/fusion/patterns.hpp"
#include "passes/net.hpp"

namespace qgraph::test {

/// A random float graph that is rich in the patterns of passes, and in their near misses.
class RandomNet : public Net {
 public:
  explicit RandomNet(unsigned seed) : Net{seed} {
    live_.push_back(
        input({random.pick({1, 1, 2, -1}), random.pick({1, 2, 4}), random.pick({2, 3, 4}), random.pick({2, 4})}));
    for (int steps = random.between(3, 24); steps > 0; --steps) {
      const TensorId from = chance(85) ? live_.back() : any();
      const TensorId result = shape(from).rank() == 0 ? reshape(from, {1, 1}) : step(from);
      if (result != from && shape(result).elements() <= 400) live_.push_back(result);
    }
  }

  /// Its outputs are the results that no node reads, and a few that some do.
  [[nodiscard]] Model finish() {
    Ids outputs;
    for (const TensorId id : graph.tensors()) {
      if (graph.producer(id) && (graph.consumers(id).empty() || chance(3))) outputs.push_back(id);
    }
    return model(outputs.empty() ? Ids{tanh(live_[0])} : outputs);
  }

  /// The same graph in int8, with only two scales so that neighbours often agree. Not all its nodes have such a kernel.
  [[nodiscard]] Model finish_in_int8() {
    Model result = finish();
    Graph& copy = result.main();
    for (const TensorId id : copy.tensors()) {
      Tensor& tensor = copy.tensor(id);
      if (tensor.type != ElementType::float32) continue;
      const Affine stored = chance(80) ? Affine{0.05F, 0} : Affine{0.03F, tensor.data ? 0 : -9};
      tensor.quantization = Quantization::of(stored);
      if (tensor.data) {
        std::vector<std::int8_t> values;
        for (const float value : tensor.values<float>()) values.push_back(stored.quantize<std::int8_t>(value));
        tensor.data = Bytes::own(std::move(values));
      }
      tensor.type = ElementType::int8;
    }
    for (const NodeId id : copy.nodes()) obey_scale_rules(copy, id);
    return result;
  }

 private:
  static void obey_scale_rules(Graph& copy, NodeId id) {
    const OperatorInfo& info = *builtin_operators().find(copy.node(id).operation);
    const std::vector<TensorId> inputs = copy.node(id).inputs;
    for (int at = 0; at < std::ssize(inputs); ++at) {
      if (info.role(at).kind == Role::Kind::bias) copy.set_input({id, at}, {});
    }
    for (const TensorId output : copy.node(id).outputs) {
      Quantization& scale = copy.tensor(output).quantization;
      if (info.output_scale == OutputScale::fixed) scale = Quantization::of(info.fixed_output(ElementType::int8, {}));
      if (info.output_scale == OutputScale::same_as_input) scale = copy.tensor(inputs[info.key_operand]).quantization;
    }
  }

  bool chance(int percent) { return random.between(1, 100) <= percent; }
  TensorId any() { return live_[static_cast<std::size_t>(random.between(0, static_cast<int>(live_.size()) - 1))]; }
  int any_axis(TensorId x) { return random.between(0, shape(x).rank() - 1); }
  [[nodiscard]] Shape sizes(TensorId x) const { return graph.tensor(x).signature.value_or(shape(x)); }

  template <class Op>
  Op activated(Op op = {}) {
    if (chance(20)) op.activation = random.pick({Activation::relu, Activation::relu6});
    return op;
  }

  TensorId step(TensorId x) {
    constexpr std::array steps{&RandomNet::permute,
                               &RandomNet::permute,
                               &RandomNet::there_and_back,
                               &RandomNet::regroup,
                               &RandomNet::constant_arithmetic,
                               &RandomNet::constant_arithmetic,
                               &RandomNet::combine,
                               &RandomNet::curve,
                               &RandomNet::layer,
                               &RandomNet::layer,
                               &RandomNet::cut,
                               &RandomNet::border,
                               &RandomNet::shrink,
                               &RandomNet::repeat,
                               &RandomNet::fusable};
    return (this->*steps.at(static_cast<std::size_t>(random.between(0, steps.size() - 1))))(x);
  }

  Shape any_order(int rank) {
    if (rank == 4 && chance(60)) return chance(50) ? Shape{0, 3, 1, 2} : Shape{0, 2, 3, 1};
    Shape order;
    while (order.rank() < rank) {
      const int axis = random.between(0, rank - 1);
      if (std::count(order.begin(), order.end(), axis) == 0) order.push_back(axis);
    }
    return order;
  }

  TensorId permute(TensorId x) { return transpose(x, any_order(shape(x).rank())); }

  TensorId there_and_back(TensorId x) {
    const Shape order = any_order(shape(x).rank());
    Shape back = order;
    for (int axis = 0; axis < order.rank(); ++axis) back.set(order[axis], axis);
    x = live_.emplace_back(transpose(x, order));
    for (int steps = random.between(0, 3); steps > 0 && shape(x).rank() == order.rank(); --steps) {
      x = live_.emplace_back((this->*random.pick({&RandomNet::constant_arithmetic, &RandomNet::curve, &RandomNet::cut,
                                                  &RandomNet::border, &RandomNet::combine, &RandomNet::shrink}))(x));
    }
    return shape(x).rank() == order.rank() ? transpose(x, back) : x;
  }

  TensorId regroup(TensorId x) {
    const Shape old = sizes(x);
    if (chance(20) && old.rank() < 5) return add(ExpandDims{}, {x, number(random.between(-1, old.rank()))});
    const int axis = any_axis(x);
    if (old[axis] == 1) {
      Squeeze squeeze;
      squeeze.squeeze_dims = {axis};
      return add(squeeze, {x});
    }
    Shape wanted;
    for (int at = 0; at < old.rank(); ++at) {
      if (at == axis && old[at] % 2 == 0 && old.rank() < 5 && chance(50)) {
        wanted.push_back(2);
        wanted.push_back(old[at] / 2);
      } else if (at == axis && at > 0) {
        wanted.set(-1, std::max(wanted[-1] * old[at], -1));
      } else {
        wanted.push_back(old[at]);
      }
    }
    return reshape(x, wanted);
  }

  TensorId constant_arithmetic(TensorId x) {
    Shape extent;
    const int axis = chance(50) ? shape(x).rank() - 1 : any_axis(x);
    for (int at = chance(50) ? 0 : axis; at < shape(x).rank(); ++at) {
      extent.push_back(at == axis || chance(10) ? std::abs(sizes(x)[at]) : 1);
    }
    if (chance(25)) extent = {};
    const int kind = random.between(0, 3);
    TensorId operand = chance(25) ? filled(extent, kind < 2 ? 0 : 1) : noise(extent);
    if (kind == 3 || chance(10)) operand = add(Exp{}, {operand});
    const Ids inputs = kind != 3 && chance(30) ? Ids{operand, x} : Ids{x, operand};
    if (kind < 2) return kind == 0 ? add(activated<Add>(), inputs) : add(activated<Sub>(), inputs);
    return kind == 2 ? add(activated<Mul>(), inputs) : add(activated<Div>(), inputs);
  }

  TensorId combine(TensorId x) {
    TensorId other = x;
    for (int tries = 0; tries < 8 && other == x; ++tries) {
      if (const TensorId found = any(); sizes(found) == sizes(x) && shape(found) == shape(x)) other = found;
    }
    const int axis = any_axis(x);
    if (chance(25) && sizes(x)[axis] > 0) return join({x, other}, axis);
    return chance(70) ? add(activated<Add>(), {other, x}) : add(Mul{}, {x, tanh(other)});
  }

  TensorId curve(TensorId x) {
    switch (random.between(0, 6)) {
      case 0:
        return add(Relu6{}, {x});
      case 1:
        return add(Maximum{}, {add(Minimum{}, {x, filled({}, random.pick({6.0F, 0.5F}))}), filled({}, 0)});
      case 2:
        return add(Mul{}, {add(Mul{}, {x, add(Relu6{}, {add(Add{}, {x, filled({}, 3)})})}), filled({}, 1.0F / 6)});
      case 3:
        return chance(50) ? tanh(x) : fence(x);
      default:
        return add(Relu{}, {x});
    }
  }

  TensorId layer(TensorId x) {
    const Shape in = sizes(x);
    if (in[-1] < 0) return x;
    const int units = chance(50) ? in[-1] : random.between(1, 4);
    const int size = random.between(1, 3);
    const int kind = in.rank() == 4 ? random.between(0, 3) : 0;
    const TensorId bias = kind != 0 || chance(70) ? noise({kind == 2 ? in[-1] : units}) : TensorId{};
    if (kind == 0) {
      FullyConnected op;
      op.keep_num_dims = true;
      return add(activated(op), {x, noise({units, in[-1]}), bias});
    }
    if (kind == 2) return add(activated<DepthwiseConv2D>(), {x, noise({1, size, size, in[-1]}), bias});
    const TensorId filter = noise({units, size, size, in[-1]});
    if (kind == 3 && open_dimensions(graph.tensor(x)) == 0) {
      return add(TransposeConv{}, {list({in[0], in[1], in[2], units}), filter, x, bias});
    }
    Conv2D op;
    op.padding = Padding::valid;
    return add(activated(op), {pad(x, {0, 0, (size - 1) / 2, size / 2, size / 2, size / 2, 0, 0}), filter, bias});
  }

  TensorId cut(TensorId x) {
    const int axis = any_axis(x);
    const int length = sizes(x)[axis];
    if (length % 2 == 0 && chance(50)) {
      const Ids parts = split(x, axis, 2);
      return chance(50) ? add(Sub{}, parts) : join({parts[1], tanh(parts[0])}, axis);
    }
    Shape begin;
    Shape ones;
    Shape rest;
    for (int at = 0; at < shape(x).rank(); ++at) {
      begin.push_back(at == axis && length > 1 ? random.between(0, 1) : 0);
      ones.push_back(1);
      rest.push_back(-1);
    }
    if (chance(50)) return add(Slice{}, {x, list(begin), list(rest)});
    StridedSlice op;
    op.end_mask = (1 << rest.rank()) - 1 - (length > 2 && chance(50) ? 1 << axis : 0);
    return add(op, {x, list(begin), list(rest), list(ones)});
  }

  TensorId border(TensorId x) {
    Shape widths;
    for (const int size : sizes(x)) {
      for (int side = 0; side < 2; ++side) widths.push_back(size > 0 && chance(15) ? 1 : 0);
    }
    return pad(x, widths);
  }

  TensorId shrink(TensorId x) {
    const Shape axes = chance(60) ? Shape{any_axis(x)} : Shape{any_axis(x), -1};
    const TensorId reduced = chance(70) ? reduce<Mean>(x, axes, chance(60)) : reduce<ReduceMax>(x, axes, chance(60));
    return shape(reduced).rank() == shape(x).rank() && chance(60) ? add(Sub{}, {x, reduced}) : reduced;
  }

  TensorId repeat(TensorId x) {
    const NodeId writer = graph.producer(x);
    if (!writer || graph.node(writer).outputs.size() != 1) return x;
    const Node original = graph.node(writer);
    return add(Add{}, {x, many(original.operation, original.inputs, 1)[0]});
  }

  TensorId fusable(TensorId x) {
    if (shape(x).rank() != 4 || open_dimensions(graph.tensor(x)) > 0) return x;
    fusion::Net terms{builder, random};
    const auto pattern = static_cast<std::size_t>(random.between(0, fusion::patterns.size() - 1));
    return fusion::patterns.at(pattern)({&terms, x}).id;
  }

  Ids live_;
};

}  // namespace qgraph::test
