#pragma once

#include <array>

#include "passes/fusion/net.hpp"

// Patterns that the fusions look for. Each takes float NHWC images, and gives a result of the same shape.
namespace qgraph::test::fusion {

inline Term hard_swish(Term x) { return x * relu6(x + 3) / 6; }

inline Term tanh_gelu(Term x, double cubic = 0.044715) {
  const Term gate = apply<Tanh>((x + apply<Pow>(x, 3) * cubic) * 0.7978845608) + 1;
  return (0.5 * x) * gate;
}

/// As Keras writes it.
inline Term prelu(Term x) {
  const Term positive = relu(x);
  const Term negative = relu(-x);
  return positive + x.net->noise({1, 1, x.shape()[3]}) * negative;
}

inline Term variance(Term x, Term center, const Shape& axes = {1, 2}, bool keep_dims = true) {
  return mean(apply<SquaredDifference>(x, center), axes, keep_dims);
}

/// As `tf.nn.batch_normalization` writes it. Gamma may be omitted.
inline Term normalized(Term x, Term gamma, Term beta, const Shape& axes = {1, 2}) {
  const Term center = mean(x, axes);
  Term factor = apply<Rsqrt>(variance(x, center, axes) + 0.01);
  if (gamma.id) factor = factor * gamma;
  const Term scaled = x * factor;
  return scaled + (beta - center * factor);
}

inline Term instance_norm(Term x) {
  const Term gamma = x.net->noise({1, 1, 1, x.shape()[3]});
  return normalized(x, gamma, x.net->noise({x.shape()[3]}));
}

/// `layer` between a SpaceToBatchND and a BatchToSpaceND.
inline Term in_batches(Term x, const Shape& blocks, const Shape& pads, const Shape& crops, Term (*layer)(Term)) {
  Net& net = *x.net;
  const Term inner = layer(net.add(SpaceToBatchND{}, {x, net.list(blocks), net.integers({blocks.rank(), 2}, pads)}));
  return net.add(BatchToSpaceND{}, {inner, net.list(blocks), net.integers({blocks.rank(), 2}, crops)});
}

inline Term unpadded_conv(Term x) { return conv(x, x.shape()[3], {.padding = Padding::valid}); }

inline Term dilated_conv(Term x) {
  const int below = x.shape()[1] % 2;
  const int right = x.shape()[2] % 2;
  return in_batches(x, {2, 2}, {2, 2 + below, 2, 2 + right}, {0, below, 0, right}, unpadded_conv);
}

inline Term padded_conv(Term x) { return unpadded_conv(pad(x, {1, 1, 1, 1})); }

inline Term parallel_convs(Term x) {
  const Term first = conv(x, x.shape()[3]);
  return first + conv(x, x.shape()[3]);
}

/// All of them, for random graphs.
inline constexpr std::array<Term (*)(Term), 8> patterns{
    hard_swish,     [](Term x) { return tanh_gelu(x); },
    prelu,          instance_norm,
    dilated_conv,   padded_conv,
    parallel_convs, [](Term x) { return batch_norm(depthwise(x)); }};

}  // namespace qgraph::test::fusion
