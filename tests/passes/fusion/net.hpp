#pragma once

#include <string>
#include <utility>
#include <vector>

#include "qgraph/ops/all.hpp"
#include "qgraph/ops/builder.hpp"
#include "support/random.hpp"

namespace qgraph::test::fusion {

class Net;

/// A tensor of a Net, so that patterns can be written as formulas.
struct Term {
  Net* net = nullptr;
  TensorId id{};

  [[nodiscard]] Tensor& tensor() const;
  [[nodiscard]] Shape shape() const { return tensor().shape; }
};

using Terms = std::initializer_list<Term>;

/// Adds nodes with seeded random constants to a graph.
class Net {
 public:
  Net(GraphBuilder& into, Random& source) : builder{into}, random{source} {}

  Term input(const Shape& shape, ElementType type = ElementType::float32, Quantization quantization = {}) {
    return {this, builder.input(fresh_name(), type, shape, std::move(quantization))};
  }

  Term constant(const Array& values, Quantization quantization = {}) {
    return {this, builder.constant(fresh_name(), values, std::move(quantization))};
  }

  Term floats(const Shape& shape, std::initializer_list<float> values) {
    return constant(Array::of<float>(shape, values));
  }
  Term number(double value) { return floats({}, {static_cast<float>(value)}); }
  Term list(const Shape& values) { return integers({values.rank()}, values); }

  Term integers(const Shape& shape, const Shape& values) {
    return constant(Array::of<int>(shape, {values.begin(), values.end()}));
  }

  /// Values from `low` to `high`.
  Term noise(const Shape& shape, float low = -1, float high = 1) {
    std::vector<float> values(static_cast<std::size_t>(shape.elements()));
    for (float& value : values) value = random.real(low, high);
    return constant(Array::of(shape, std::move(values)));
  }

  /// Values from -1 to 1, stored as float16.
  Term halves(const Shape& shape) {
    std::vector<Half> values(static_cast<std::size_t>(shape.elements()));
    for (Half& value : values) value = Half::from(random.real(-1, 1));
    return add(Dequantize{}, {constant(Array::of(shape, std::move(values)))});
  }

  /// The result has the type and quantization of the key operand.
  template <class Op>
  Term add(const Op& op, Terms inputs) {
    const Term result = node(Operation::of(op), inputs, inputs.begin()[Op::key_operand].shape());
    const Tensor& key = inputs.begin()[Op::key_operand].tensor();
    result.tensor().quantization = key.quantization;
    infer_outputs(operator_info<Op>, builder.graph(), builder.graph().producer(result.id));
    return result;
  }

  /// A node with one float result of the given shape.
  Term node(Operation operation, Terms inputs, const Shape& shape) {
    Graph& graph = builder.graph();
    Node added{std::move(operation), {}, {graph.add_tensor({.name = fresh_name(), .shape = shape})}};
    for (const Term input : inputs) added.inputs.push_back(input.id);
    added.origins = {static_cast<std::uint32_t>(graph.node_id_limit())};
    return {this, graph.node(graph.add_node(std::move(added))).outputs[0]};
  }

  /// Makes `term` a further output of the graph.
  Term keep(Term term) {
    kept.push_back(term.id);
    return term;
  }

  GraphBuilder& builder;
  Random& random;
  std::vector<TensorId> kept;

 private:
  std::string fresh_name() { return text("f", builder.graph().tensor_id_limit()); }
};

inline Tensor& Term::tensor() const { return net->builder.graph().tensor(id); }

template <class Op>
Term apply(Term x) {
  return x.net->add(Op{}, {x});
}

template <class Op>
Term apply(Term left, Term right) {
  return left.net->add(Op{}, {left, right});
}

template <class Op>
Term apply(Term left, double right) {
  return apply<Op>(left, left.net->number(right));
}

inline Term operator+(Term left, Term right) { return apply<Add>(left, right); }
inline Term operator-(Term left, Term right) { return apply<Sub>(left, right); }
inline Term operator*(Term left, Term right) { return apply<Mul>(left, right); }
inline Term operator/(Term left, Term right) { return apply<Div>(left, right); }
inline Term operator+(Term left, double right) { return apply<Add>(left, right); }
inline Term operator*(Term left, double right) { return apply<Mul>(left, right); }
inline Term operator/(Term left, double right) { return apply<Div>(left, right); }
inline Term operator*(double left, Term right) { return right.net->number(left) * right; }
inline Term operator-(Term x) { return apply<Neg>(x); }
inline Term relu(Term x) { return apply<Relu>(x); }
inline Term relu6(Term x) { return apply<Relu6>(x); }
inline Term minimum(Term x, double limit) { return apply<Minimum>(x, limit); }
inline Term maximum(Term x, double limit) { return apply<Maximum>(x, limit); }

/// Gives the node that writes `x` a fused activation.
inline Term fused(Term x, Activation activation = Activation::relu) {
  Graph& graph = x.net->builder.graph();
  graph.operation(graph.producer(x.id)).attributes.set("fused_activation_function", activation);
  return x;
}

inline Term reshape(Term x, const Shape& shape) { return x.net->add(Reshape{}, {x, x.net->list(shape)}); }

inline Term mean(Term x, const Shape& axes = {1, 2}, bool keep_dims = true) {
  Mean op;
  op.keep_dims = keep_dims;
  return x.net->add(op, {x, x.net->list(axes)});
}

/// `widths` has the top, bottom, left and right border.
inline Term pad(Term x, const Shape& widths) {
  return x.net->add(Pad{}, {x, x.net->integers({4, 2}, {0, 0, widths[0], widths[1], widths[2], widths[3], 0, 0})});
}

inline Term conv(Term x, int channels = 4, const Conv2D& op = {}, const Shape& taps = {3, 3}) {
  Net& net = *x.net;
  return net.add(op, {x, net.noise({channels, taps[0], taps[1], x.shape()[3]}), net.noise({channels})});
}

inline Term depthwise(Term x, int multiplier = 1, Padding padding = Padding::same) {
  Net& net = *x.net;
  const int channels = multiplier * x.shape()[3];
  return net.add(DepthwiseConv2D{.padding = padding, .depth_multiplier = multiplier},
                 {x, net.noise({1, 3, 3, channels}), net.noise({channels})});
}

inline Term dense(Term x, Term weights, Term bias = {}) {
  return x.net->add(FullyConnected{.keep_num_dims = x.shape().rank() > 2}, {x, weights, bias});
}

inline Term dense(Term x, int channels = 4) {
  const Term weights = x.net->noise({channels, x.shape()[-1]});
  return dense(x, weights, x.net->noise({channels}));
}

/// With a stride of 2.
inline Term tconv(Term x, Term filter, Term bias = {}, Padding padding = Padding::same) {
  const auto size = [&](int axis) {
    return 2 * x.shape()[axis] + (padding == Padding::same ? 0 : filter.shape()[axis] - 2);
  };
  const Term shape = x.net->list({x.shape()[0], size(1), size(2), filter.shape()[0]});
  return x.net->add(TransposeConv{.padding = padding, .stride_h = 2, .stride_w = 2}, {shape, filter, x, bias});
}

/// A scale and a shift for each position along the last axis.
inline Term batch_norm(Term x) {
  const Term scaled = x * x.net->noise({x.shape()[-1]});
  return scaled + x.net->noise({x.shape()[-1]});
}

}  // namespace qgraph::test::fusion
