#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/passes/fusion/arithmetic.hpp"

namespace qgraph::detail::rewrite {

// New weights and a new bias for a float layer. What a pass does not ask for is neither read nor copied, so a bias can
// change beside float16, sparse or integer weights.
class Parameters {
 public:
  Parameters(const Rewriter& rewriter, const Layer& layer)
      : layer_{layer},
        old_weights_{FloatConstant::find(rewriter, layer.weights())},
        old_bias_{FloatConstant::find(rewriter, layer.bias())},
        shape_{rewriter.tensor(layer.weights()).shape},
        has_channels_{rewriter.has_fixed_shape(layer.weights()) && layer.kind.channel_axis < shape_.rank()} {}

  // Whether the bias is a constant or absent.
  [[nodiscard]] bool knows_bias() const {
    if (layer_.kind.is_normalization) return old_bias_ || !layer_.bias();
    if (!has_channels_ || channels() == 0) return false;
    // Weights that are not stored can declare any number of channels.
    return layer_.bias() ? old_bias_ && old_bias_->size() == channels() : channels() <= 1 << 20;
  }

  // Whether the weights are a float32 constant, too.
  [[nodiscard]] bool knows_all() const { return knows_bias() && old_weights_ && !old_weights_->is_half(); }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  // How many weights in a row belong to one output channel.
  [[nodiscard]] std::size_t run() const {
    return static_cast<std::size_t>(layer_.kind.is_normalization ? 1 : shape_.elements(layer_.kind.channel_axis + 1));
  }

  [[nodiscard]] std::size_t channels() const {
    return static_cast<std::size_t>(layer_.kind.is_normalization ? shape_.elements()
                                                                 : shape_[layer_.kind.channel_axis]);
  }

  // With knows_all().
  [[nodiscard]] std::vector<float> old_weights() const { return old_weights_->values(); }

  // With knows_all(): the values, for editing.
  std::vector<float>& weights() {
    if (weights_.empty()) weights_ = old_weights_->values();
    return weights_;
  }

  // With knows_bias(): the values, for editing.
  std::vector<float>& bias() {
    if (bias_.empty()) bias_ = initial_bias();
    return bias_;
  }

  // Applies `lines` to the layer's result; false if that takes parameters that are not known.
  bool apply(const Lines& lines) {
    if (lines.scales() ? !knows_all() : !knows_bias()) return false;
    if (lines.scales()) {
      // A normalization may have one value for all channels.
      if (channels() < lines.size()) {
        weights().resize(lines.size(), (*old_weights_)[0]);
        shape_ = {std::ssize(weights_)};
      }
      std::vector<float>& values = weights();
      for (std::size_t at = 0, channel = 0, length = run(); at < values.size();
           channel = (channel + 1) % lines.size()) {
        const double scale = lines[channel].scale;
        for (const std::size_t end = at + length; at < end; ++at) values[at] = static_cast<float>(values[at] * scale);
      }
    }
    if (bias().size() < lines.size()) bias_.resize(lines.size(), float{bias_[0]});
    for (std::size_t at = 0; at < bias_.size(); ++at) bias_[at] = static_cast<float>(lines[at].at(bias_[at]));
    return true;
  }

  // Whether new weights could fit the room that grows_file() allows, to ask before working them out.
  [[nodiscard]] bool has_room_for_weights(std::int64_t freed) const {
    return knows_all() && 4 * shape_.elements() - old_weights_->own_bytes() - freed <= allowance();
  }

  // Whether the edits make the file larger, with `freed` other bytes gone.
  [[nodiscard]] bool grows_file(std::int64_t freed) const {
    std::int64_t growth = -freed;
    if (!weights_.empty()) growth += 4 * std::ssize(weights_) - old_weights_->own_bytes();
    if (has_new_bias()) growth += 4 * std::ssize(bias_) - (old_bias_ ? old_bias_->own_bytes() : 0);
    return growth > allowance();
  }

  // Adds the constants that changed, and gives the layer's inputs; none if a value is not finite.
  std::vector<TensorId> add_to(Rewriter& rewriter) {
    if (!are_finite(weights_) || !are_finite(bias_)) return {};
    const TensorId new_bias = has_new_bias() ? add_vector(rewriter, "bias", std::move(bias_)) : layer_.bias();
    return layer_.inputs_with(
        weights_.empty() ? layer_.weights() : add_floats(rewriter, "weights", shape_, std::move(weights_)), new_bias);
  }

 private:
  // The size of the node that goes, and a trifle of the weights'.
  [[nodiscard]] std::int64_t allowance() const { return 128 + (old_weights_ ? shape_.elements() / 64 : 0); }

  [[nodiscard]] std::vector<float> initial_bias() const {
    return old_bias_ ? old_bias_->values() : std::vector<float>(channels());
  }

  [[nodiscard]] bool has_new_bias() const { return !bias_.empty() && bias_ != initial_bias(); }

  Layer layer_;
  std::optional<FloatConstant> old_weights_;
  std::optional<FloatConstant> old_bias_;
  Shape shape_;
  bool has_channels_;
  std::vector<float> weights_;
  std::vector<float> bias_;
};

}  // namespace qgraph::detail::rewrite
