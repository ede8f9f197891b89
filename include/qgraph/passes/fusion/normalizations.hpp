#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/passes/fusion/fold_into_layer.hpp"
#include "qgraph/passes/fusion/statistics.hpp"

namespace qgraph {
namespace detail::rewrite {

// What is added to `x · factor`.
struct NormOffset {
  std::vector<float> beta{0};  // For each channel, or one for all.
  TensorId rest{};             // A constant that depends on more than the channel.
};

// The factor of a visited `centered · factor` or `centered / deviation`, whose operand `side` is the centered one.
inline std::optional<NormFactor> scaling_of(const Rewriter& rewriter, const StatisticsReader& reader,
                                            std::size_t side) {
  const TensorId other = rewriter.input(1 - side);
  if (!reader.is_centered(rewriter.input(side)) || !reader.lines_up(other)) return std::nullopt;
  if (is_any<Mul>(rewriter.node())) return reader.factor(other);
  const std::optional<float> epsilon = side == 0 ? reader.deviation(other) : std::nullopt;
  return epsilon ? std::optional{NormFactor{*epsilon}} : std::nullopt;
}

// ONE's quantizer wants a value for each channel. One value for very many channels stays one, to keep the file small.
inline TensorId add_per_channel(Rewriter& rewriter, std::string_view purpose, std::vector<float> values, int channels) {
  if (channels <= 1024) values.resize(static_cast<std::size_t>(channels), float{values[0]});
  return add_vector(rewriter, purpose, std::move(values));
}

// Replaces the visited node if it ends the instance normalization of `x`.
class InstanceNormFuser {
 public:
  static bool is_candidate(const Rewriter& rewriter, TensorId x) {
    const Shape dims = dims_of(rewriter, x);
    return rewriter.has_known_shape(x) && (dims.rank() == 3 || dims.rank() == 4) && dims[channel_axis(dims)] > 0;
  }

  InstanceNormFuser(Rewriter& rewriter, TensorId x)
      : rewriter_{rewriter},
        x_{x},
        dims_{dims_of(rewriter, x)},
        channels_{dims_[channel_axis(dims_)]},
        reader_{rewriter, x, dims_.rank() == 3 ? 0b100U : 0b110U, channels_, true} {}

  // `(x - mean) · factor` or `(x - mean) / deviation`.
  bool fuse_scaling(std::size_t side) {
    const std::optional<NormFactor> factor = scaling_of(rewriter_, reader_, side);
    if (factor) replace(*factor, {});
    return factor.has_value();
  }

  // `x · k + (beta - mean · k)` or `x · k - mean · k`.
  bool fuse_sum(TensorId k, TensorId other) {
    const std::optional<NormFactor> factor = reader_.lines_up(k) ? reader_.factor(k) : std::nullopt;
    if (!factor) return false;
    std::optional<NormOffset> offset;
    if (is_any<Add>(rewriter_.node())) {
      offset = offset_in(other, k);
    } else if (reader_.lines_up(other) && sign_of_product(other, k) == 1) {
      offset.emplace();
    }
    if (offset) replace(*factor, *offset);
    return offset.has_value();
  }

 private:
  static int channel_axis(const Shape& dims) { return dims.rank() == 3 ? -2 : -1; }

  // 1 for `mean · k`, -1 for its negative, and 0 for anything else.
  [[nodiscard]] int sign_of_product(TensorId id, TensorId k) const {
    int sign = 1;
    const auto unnegated = [&](TensorId value) {
      const Node* node = reader_.source(value);
      if (is_any<Neg>(node)) sign = -sign;
      return is_any<Neg>(node) ? node->inputs.at(0) : value;
    };
    const Node* product = reader_.source(unnegated(id));
    if (!is_any<Mul>(product)) return 0;
    const TensorId left = product->inputs.at(0);
    const TensorId right = product->inputs.at(1);
    if (!rewriter_.has_known_shape(product->outputs.at(0))) return 0;
    if (dims_of(rewriter_, left) != dims_of(rewriter_, right) && !(reader_.lines_up(left) && reader_.lines_up(right))) {
      return 0;
    }
    const bool k_is_left = reader_.unreshaped(left) == reader_.unreshaped(k);
    if (!k_is_left && reader_.unreshaped(right) != reader_.unreshaped(k)) return 0;
    return reader_.is_mean(unnegated(k_is_left ? right : left)) ? sign : 0;
  }

  [[nodiscard]] std::optional<NormOffset> offset_in(TensorId id, TensorId k) const {
    if (reader_.lines_up(id)) {
      if (sign_of_product(id, k) == -1) return NormOffset{};
      const std::optional<AffineStep> step = AffineStep::of(rewriter_, reader_.source(id));
      const bool subtracts = step && step->code == Sub::code && step->constant_first;
      if (!(subtracts || (step && step->code == Add::code))) return std::nullopt;
      NormOffset offset{reader_.per_channel(*step)};
      const bool matches = !offset.beta.empty() && sign_of_product(step->data, k) == (subtracts ? 1 : -1);
      return matches ? std::optional{std::move(offset)} : std::nullopt;
    }
    // A beta that is larger than the statistics.
    const Node* node = plain_writer(rewriter_, id);
    const auto beta = is_any<Sub>(node) ? FloatConstant::find(rewriter_, node->inputs.at(0)) : std::nullopt;
    if (!beta || !broadcasts_into(beta->shape(), dims_) || !reader_.lines_up(node->inputs.at(1))) return std::nullopt;
    if (sign_of_product(node->inputs[1], k) != 1) return std::nullopt;
    std::vector<float> values = beta->along(channel_axis(dims_));
    return values.empty() ? NormOffset{.rest = node->inputs[0]} : NormOffset{std::move(values)};
  }

  void replace(const NormFactor& factor, const NormOffset& offset) {
    const std::vector<TensorId> inputs{x_, add_per_channel(rewriter_, "gamma", factor.gamma, channels_),
                                       add_per_channel(rewriter_, "beta", offset.beta, channels_)};
    InstanceNorm norm;
    norm.epsilon = factor.epsilon;
    if (offset.rest) return rewriter_.replace(rewriter_.node().operation, {rewriter_.add(norm, inputs), offset.rest});
    norm.activation = activation_of(rewriter_.node());
    rewriter_.replace(norm, inputs);
  }

  Rewriter& rewriter_;
  TensorId x_;
  Shape dims_;
  int channels_;
  StatisticsReader reader_;
};

inline void fuse_instance_norm(Rewriter& rewriter) {
  const Node& root = rewriter.node();
  if (!is_float(rewriter, rewriter.output()) || !rewriter.target_runs<InstanceNorm>(ElementType::float32)) return;
  if (!Bounds::of(activation_of(root)) || fold_into_layer(rewriter, InstanceNorm::code)) return;
  const bool is_sum = is_any<Add, Sub>(root);
  for (std::size_t side = 0; side < (is_any<Add, Mul>(root) ? 2U : 1U); ++side) {
    const Node* inner = plain_writer(rewriter, rewriter.input(side));
    if (is_sum ? !is_any<Mul>(inner) : !is_any<Sub>(inner)) continue;
    for (std::size_t at = 0; at < (is_sum ? 2U : 1U); ++at) {
      if (!InstanceNormFuser::is_candidate(rewriter, inner->inputs.at(at))) continue;
      InstanceNormFuser fuser{rewriter, inner->inputs[at]};
      if (is_sum ? fuser.fuse_sum(inner->inputs.at(1 - at), rewriter.input(1 - side)) : fuser.fuse_scaling(side))
        return;
    }
  }
}

inline void fuse_rms_norm(Rewriter& rewriter) {
  if (!is_float(rewriter, rewriter.output()) || !rewriter.target_runs<RmsNorm>(ElementType::float32)) return;
  if (fold_into_layer(rewriter, RmsNorm::code) || activation_of(rewriter.node()) != Activation::none) return;
  for (const std::size_t side : {0U, 1U}) {
    const TensorId x = rewriter.input(side);
    const Shape dims = dims_of(rewriter, x);
    if (!rewriter.has_known_shape(x) || dims.rank() < 3 || dims.rank() > 4 || dims[-1] <= 0) continue;
    const StatisticsReader reader{rewriter, x, 1U << static_cast<unsigned>(dims.rank() - 1), 0, false};
    if (const std::optional<NormFactor> factor = scaling_of(rewriter, reader, side)) {
      RmsNorm norm;
      norm.epsilon = factor->epsilon;
      return rewriter.replace(norm, {x, add_per_channel(rewriter, "gamma", factor->gamma, dims[-1])});
    }
  }
}

}  // namespace detail::rewrite

/// Turns the nodes that normalize each channel of each NHWC or NCL sample into Circle's InstanceNorm.
struct FuseInstanceNorm {
  static constexpr std::string_view name = "fuse_instnorm";

  template <detail::rewrite::OneOf<Add, Sub, Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_instance_norm(rewriter);
  }
};

/// Turns `gamma · x / sqrt(mean(x²) + epsilon)` along the last axis into Circle's RmsNorm, which only recent runtimes
/// have.
struct FuseRmsNorm {
  static constexpr std::string_view name = "fuse_rmsnorm";
  static constexpr bool is_default = false;

  template <detail::rewrite::OneOf<Mul, Div> Op>
  void operator()(const Op& /*op*/, Rewriter& rewriter) const {
    detail::rewrite::fuse_rms_norm(rewriter);
  }
};

/// Turns `1 / Sqrt(x)` into `Rsqrt(x)`.
struct FuseRsqrt {
  static constexpr std::string_view name = "fuse_rsqrt";

  void operator()(const Div& div, Rewriter& rewriter) const {
    using namespace detail::rewrite;
    const std::optional<WithConstant> operands = WithConstant::of(rewriter, rewriter.node());
    if (!operands || !operands->constant_first || div.activation != Activation::none) return;
    const TensorId x = base_of_power(rewriter, plain_writer(rewriter, operands->data), 0.5F);
    if (x && operands->constant.uniform() == 1.0F) rewriter.replace(Rsqrt{}, {x});
  }
};

}  // namespace qgraph
