#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "qgraph/ir/model.hpp"
#include "qgraph/quant/detail/measured_tensors.hpp"

namespace qgraph::detail {

// A 64-bit hash that keeps up with memory. It catches accidents, not forgeries. Statistics files depend on its values.
class Digest {
 public:
  void add(std::uint64_t word) { state_ = mix(state_, word); }

  template <class Range>
  void add_all(const Range& range) {
    add_bytes(std::as_bytes(std::span{range}));
  }

  void add_bytes(std::span<const std::byte> bytes) {
    using Words = std::array<std::uint64_t, 4>;
    Words lanes{1, 2, 3, 4};
    Words words{};
    add(bytes.size());
    for (; bytes.size() >= sizeof words; bytes = bytes.subspan(sizeof words)) {
      std::memcpy(words.data(), bytes.data(), sizeof words);
      lanes = {mix(lanes[0], words[0]), mix(lanes[1], words[1]), mix(lanes[2], words[2]), mix(lanes[3], words[3])};
    }
    for (const std::uint64_t lane : lanes) add(lane);
    for (const std::byte last : bytes) add(static_cast<std::uint64_t>(last));
  }

  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  static std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
    return std::rotl((state ^ word) * 0x9e3779b97f4a7c15U, 29) + 1;
  }

  std::uint64_t state_ = 0;
};

// Fields may come in any order, and one that is 0 counts as one that is absent.
inline std::uint64_t fingerprint_of(const Attributes& attributes) {
  std::uint64_t sum = 0;
  for (const Attribute& field : attributes.fields) {
    if (field == Attribute{.name = field.name}) continue;
    Digest digest;
    digest.add_all(field.name);
    digest.add(static_cast<std::uint64_t>(field.integer));
    digest.add(std::bit_cast<std::uint64_t>(field.real));
    digest.add_all(field.list);
    digest.add_all(field.reals);
    digest.add_all(field.bytes);
    sum += digest.value();
  }
  return sum;
}

// Of all that decides the values in a run. Names and metadata do not.
inline std::uint64_t fingerprint_of(const Model& model) {
  const MeasuredTensors numbers{model};
  Digest digest;
  for (std::size_t index = 0; index < model.graphs.size(); ++index) {
    const Graph& graph = model.graphs[index];
    std::vector<std::uint64_t> of_tensor(graph.tensor_id_limit());
    for (const TensorId id : graph.tensors()) {
      const Tensor& tensor = graph.tensor(id);
      Digest its;
      its.add(numbers.of(index, id));
      its.add(static_cast<std::uint64_t>(tensor.type));
      its.add_all(std::span{tensor.shape.begin(), tensor.shape.end()});
      its.add_all(tensor.quantization.scales);
      if (tensor.data) its.add_bytes(tensor.data->span());
      of_tensor[id.index()] = its.value();
    }
    const auto add_tensors = [&](const std::vector<TensorId>& ids) {
      digest.add(ids.size());
      for (const TensorId id : ids) digest.add(id ? of_tensor[id.index()] : 0);
    };
    add_tensors(graph.inputs);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      digest.add(static_cast<std::uint64_t>(node.operation.code));
      digest.add(fingerprint_of(node.operation.attributes));
      digest.add_bytes(node.operation.custom_options.span());
      if (node.operation.code == custom_code) digest.add_all(node.operation.name);
      add_tensors(node.inputs);
      add_tensors(node.outputs);
    }
  }
  return digest.value();
}

}  // namespace qgraph::detail
