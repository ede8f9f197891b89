#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "qgraph/quant/recipe.hpp"
#include "qgraph/quant/stages.hpp"
#include "support/models.hpp"

namespace qgraph::test {

using SampleList = std::vector<std::vector<Array>>;

inline constexpr ElementType f32 = ElementType::float32;

inline Array floats(const Shape& shape, std::vector<float> values) { return Array::of(shape, std::move(values)); }

inline Array filled(const Shape& shape, float value) {
  return floats(shape, std::vector<float>(static_cast<std::size_t>(shape.elements()), value));
}

/// Samples of one input, from -1 to 1.
inline SampleList noise(const Shape& shape, std::size_t count = 16) {
  Random random{7};
  SampleList samples(count);
  for (std::vector<Array>& sample : samples) sample = {random.array<float>(shape)};
  return samples;
}

inline bool mentions(const Warnings& warnings, const std::string& part) {
  return std::any_of(warnings.begin(), warnings.end(),
                     [&](const std::string& line) { return line.find(part) != std::string::npos; });
}

/// The nodes of `Op` in the main graph.
template <class Op>
std::vector<Node> nodes_of(const Model& model) {
  std::vector<Node> found;
  for (const NodeId id : model.main().nodes()) {
    if (model.main().node(id).operation.is<Op>()) found.push_back(model.main().node(id));
  }
  return found;
}

/// A scheme with a target that runs it, at one granularity.
struct Setting {
  const TargetInfo& target;
  std::string_view scheme;
  Granularity granularity;

  friend std::string to_string(const Setting& setting) {
    return text(setting.target.rules.name, " ", setting.scheme, " ", setting.granularity);
  }
};

/// Every such combination of the built-in ones.
std::vector<Setting> all_settings();

/// Per-channel int8 on LiteRT.
Setting litert_s8();

/// A float model after calibration and quantization, which must pass the verifier.
struct Quantized {
  Model model;
  Warnings warnings;
  TargetRules target;
  std::string summary;

  Quantized(Model source, const SampleList& samples, const Setting& setting = litert_s8(), Io io = Io::quantized);

  /// By a recipe.
  Quantized(Model source, const SampleList& samples, const Setting& setting, RecipeOptions options);

  [[nodiscard]] const Tensor& tensor(TensorId id) const { return model.main().tensor(id); }

  /// The scale of an output.
  [[nodiscard]] float step(std::size_t output = 0) const {
    return tensor(model.main().outputs[output]).quantization.scales.at(0);
  }

  /// The real values of an output, for real inputs.
  [[nodiscard]] std::vector<float> run(std::vector<Array> inputs, std::size_t output = 0) const;
};

/// The greatest difference between two lists of equal length.
inline float distance(const std::vector<float>& left, const std::vector<float>& right) {
  REQUIRE(left.size() == right.size());
  float worst = 0;
  for (std::size_t at = 0; at < left.size(); ++at) {
    REQUIRE(std::isfinite(left[at] - right[at]));
    worst = std::max(worst, std::abs(left[at] - right[at]));
  }
  return worst;
}

/// Convolution, depthwise convolution, a residual sum, a pool, a dense layer and Softmax, on [1,6,6,3].
Model small_cnn(unsigned seed);

}  // namespace qgraph::test
