#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "qgraph/quant/parameters.hpp"
#include "qgraph/quant/quantize_options.hpp"
#include "qgraph/quant/target_info.hpp"

namespace qgraph::detail {

// The scheme that the options give a node; null for float.
struct Choice {
  const SchemeInfo* scheme = nullptr;
  bool per_channel = false;
  bool is_explicit = false;  // Whether an entry of the options names the scheme.
};

// How an activation is stored.
struct Encoding {
  ElementType type = ElementType::float32;
  Affine affine{};

  [[nodiscard]] bool is_float() const { return type == ElementType::float32; }
  [[nodiscard]] Quantization quantization() const { return is_float() ? Quantization{} : Quantization::of(affine); }

  friend bool operator==(Encoding, Encoding) = default;
};

// A range, or parameters, that a tensor keeps whatever its neighbours need.
struct Pin {
  Interval range{};
  std::optional<Affine> affine{};
  std::optional<ElementType> type{};  // The one that `affine` is meant for; by default the tensor's own.
};

inline Affine affine_of_range(Interval range, ElementType type, bool symmetric, Formulas formulas) {
  return formulas == Formulas::one ? nudge_as_one(range, type, symmetric, 0).affine
                                   : activation_affine(range, type, symmetric);
}

// Parameters that were meant for another type give way to their range.
inline Affine pinned_affine(const Tensor& tensor, const Pin& pin, ElementType type, bool symmetric, Formulas formulas) {
  if (pin.affine && !pin.type) {
    require_zero_point(tensor.name, *pin.affine, type, symmetric);
    return *pin.affine;
  }
  if (pin.affine && bits_of(*pin.type) == bits_of(type)) {
    const Affine same = shifted(*pin.affine, *pin.type, type);
    if (!symmetric || same.zero_point == 0) return same;
  }
  return affine_of_range(pin.range, type, symmetric, formulas);
}

// What is asked of one graph's quantization.
struct Request {
  const TargetInfo& target;
  const SchemeInfo& scheme;
  const OperatorSet& operators;
  const QuantizeOptions& options;
  std::size_t index;
  bool is_called;
  std::vector<Interval> ranges{};
  std::span<const Channels> channels{};  // Empty unless they were measured.
  std::vector<Choice> choices{};         // By node.
  std::map<TensorId, Pin> pins{};
  std::vector<std::string> excluded{};  // By node: why to keep it in float, if there is a reason.
  bool keeps_results_exact = false;     // Rounding would add up in a loop, or change a counter or an index.

  void exclude(NodeId id, const std::string& reason) {
    if (excluded[id.index()].empty()) excluded[id.index()] = reason;
  }

  [[nodiscard]] bool follows_one() const { return options.formulas == Formulas::one; }

  // The type that the graph's float inputs or outputs are to get.
  [[nodiscard]] ElementType port_type(bool is_input) const {
    if (is_called) return ElementType::float32;
    return (is_input ? options.input_type : options.output_type)
        .value_or(options.io == Io::quantized ? scheme.activation : ElementType::float32);
  }
};

}  // namespace qgraph::detail
