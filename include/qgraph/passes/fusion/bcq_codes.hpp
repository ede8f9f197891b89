#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "qgraph/ops/movement/reshaping.hpp"
#include "qgraph/passes/detail/constants.hpp"

namespace qgraph::detail::rewrite {

// The constants that ONE's tools attach to a model for one matrix, in the order of the metadata's bundles.
inline constexpr auto bcq_items = std::to_array<std::string_view>(
    {"do_w_x", "alpha", "packed_binary_code", "number_of_clusters", "size_of_clusters", "qbits_of_clusters"});

// One binary-coded matrix.
struct BinaryCodes {
  bool do_w_x = false;  // Whether the model's weights were the matrix itself, and not its transpose.
  Tensor scales;
  Tensor codes;
  Array clusters;
  std::int64_t rows = 0;

  // Throws unless the items are constants of the right types that agree with each other.
  explicit BinaryCodes(const std::array<Tensor, bcq_items.size()>& items) : scales{items[1]}, codes{items[2]} {
    for (std::size_t at = 0; at < items.size(); ++at) {
      const TypeSet allowed = at == 0 ? types::boolean | types::s32 : at == 1 ? types::f32 : types::s32;
      const Tensor& item = items[at];
      require(item.is_constant() && !item.sparsity && allowed.contains(item.type) && item.shape.elements() > 0 &&
                  item.data->size() >= bytes_of(item.type, item.shape.elements()),
              quote(item.name), " (", item.type, " ", item.shape, ") is no valid ", bcq_items[at]);
    }
    do_w_x = items[0].data->data()[0] != std::byte{0};
    const IntegerList sizes = integers_in(items[4]);
    const IntegerList bits = integers_in(items[5]);
    const std::int64_t count = integers_in(items[3])[0];
    require(count > 0 && count <= std::min(std::ssize(sizes), std::ssize(bits)), quote(items[3].name), " is ", count,
            ", and there are ", sizes.size(), " sizes and ", bits.size(), " numbers of bits");
    require(codes.shape.rank() == 2, quote(codes.name), " must have 2 dimensions");
    std::vector<std::int32_t> pairs;
    for (std::size_t at = 0; at < static_cast<std::size_t>(count); ++at) {
      require(sizes[at] >= 0, quote(items[4].name), " has a cluster of ", sizes[at], " rows");
      pairs.insert(pairs.end(), {static_cast<std::int32_t>(bits[at]), static_cast<std::int32_t>(sizes[at])});
      rows += sizes[at];
    }
    clusters = Array::of({count, 2}, std::move(pairs));
  }

  [[nodiscard]] bool has_shape(int matrix_rows, int columns) const {
    return matrix_rows == rows && columns <= std::int64_t{32} * codes.shape[1];
  }
};

// Weights that have codes.
struct CodedWeights {
  const BinaryCodes* codes;
  bool is_transposed;  // Whether the weights are the transpose of the coded matrix.
};

// The codes in a model's main graph, and the weights that they belong to.
class CodeBook {
 public:
  explicit CodeBook(const Graph& graph) : graph_{graph}, is_extra_(graph.outputs.size()) {
    constexpr std::int64_t magic = 1999999973;
    const auto header = graph.outputs.empty() ? IntegerList{} : integers_in(item(graph.outputs[0]));
    has_metadata_ = header.size() >= 3 && header.front() == -magic && header.back() == magic;
    has_metadata_ ? read_bundles(header) : read_names();
  }

  [[nodiscard]] bool has_metadata() const { return has_metadata_; }
  [[nodiscard]] const std::vector<BinaryCodes>& matrices() const { return matrices_; }

  // Whether the output at this position only carries codes.
  [[nodiscard]] bool is_extra(std::size_t output) const { return is_extra_[output]; }

  [[nodiscard]] std::optional<CodedWeights> find(const Tensor& weights) const {
    if (!weights.data || weights.sparsity || weights.is_variable) return std::nullopt;
    if (weights.type != ElementType::float32 || weights.shape.rank() != 2) return std::nullopt;
    std::optional<CodedWeights> found = has_metadata_ ? find_by_value(weights) : find_by_name(weights.name);
    if (!found) return std::nullopt;
    // Unless the matrix is square, its shape settles which way round it is.
    const bool upright = found->codes->has_shape(weights.shape[0], weights.shape[1]);
    const bool turned = found->codes->has_shape(weights.shape[1], weights.shape[0]);
    if (upright != turned) found->is_transposed = turned;
    return upright || turned ? found : std::nullopt;
  }

 private:
  static constexpr std::size_t ambiguous = SIZE_MAX;

  // Float weights that `matrices_[matrix]` stands for.
  struct Original {
    Bytes values;
    Shape shape;
    std::size_t matrix;
    bool is_transposed;
  };

  // The key of these weights in `by_value_`, or a free one.
  [[nodiscard]] std::size_t key_of(const Bytes& values, const Shape& shape) const {
    const std::string_view content{reinterpret_cast<const char*>(values.data()), values.size()};
    for (std::size_t key = std::hash<std::string_view>{}(content) + static_cast<std::size_t>(shape[0]);; ++key) {
      const auto found = by_value_.find(key);
      if (found == by_value_.end()) return key;
      if (originals_[found->second].shape == shape && originals_[found->second].values == values) return key;
    }
  }

  // Converters put a Reshape after a constant that is an output.
  [[nodiscard]] Tensor item(TensorId id) const {
    Tensor tensor = graph_.tensor(id);
    const NodeId writer = graph_.producer(id);
    if (!writer || !is_any<ReshapingOps>(graph_.node(writer))) return tensor;
    Tensor source = graph_.tensor(graph_.node(writer).inputs.at(0));
    if (tensor.shape.rank() > 0 && tensor.shape.elements() == source.shape.elements()) source.shape = tensor.shape;
    source.signature.reset();
    return source;
  }

  const BinaryCodes& add_matrix(const TensorId* ids) {
    std::array<Tensor, bcq_items.size()> items;
    for (Tensor& tensor : items) tensor = item(*ids++);
    return matrices_.emplace_back(items);
  }

  void read_bundles(const IntegerList& header) {
    require(header[1] == 1, "the BCQ metadata has version ", header[1], ", and only 1 is known");
    const std::int64_t outputs = std::ssize(graph_.outputs);
    require(header.size() == 5 && header[2] >= 0 && header[2] < outputs && (header[3] == 7 || header[3] == 8) &&
                (outputs - 1 - header[2]) % header[3] == 0,
            "the BCQ metadata does not fit the graph's ", outputs, " outputs");
    is_extra_[0] = true;
    std::fill(is_extra_.begin() + 1 + header[2], is_extra_.end(), true);
    const auto step = static_cast<std::size_t>(header[3]);
    for (auto first = static_cast<std::size_t>(1 + header[2]); first < graph_.outputs.size(); first += step) {
      const BinaryCodes& codes = add_matrix(&graph_.outputs[first]);
      add_originals(codes, item(graph_.outputs[first + bcq_items.size()]));
    }
  }

  // Converters may transpose the original weights, and flatten those of an Einsum.
  void add_originals(const BinaryCodes& codes, const Tensor& weights) {
    const std::int64_t count = weights.shape.elements();
    require(weights.data && !weights.sparsity && weights.type == ElementType::float32 && count > 0 &&
                weights.data->size() == bytes_of(weights.type, count),
            "the weights ", quote(weights.name), " of a BCQ bundle are no float32 constant");
    Shape shape = weights.shape;
    if (shape.rank() == 3 && !codes.do_w_x) {
      const int split = shape[2] == codes.rows ? 2 : 1;
      shape = {shape.elements(0, split), shape.elements(split)};
    }
    if (shape.rank() != 2) return;
    const std::size_t matrix = matrices_.size() - 1;
    const Bytes turned = Bytes::own(transposed(weights.values<float>(), static_cast<std::size_t>(shape[0])));
    add_original({*weights.data, shape, matrix, !codes.do_w_x});
    add_original({turned, {shape[1], shape[0]}, matrix, codes.do_w_x});
  }

  // Of equal weights, an upright matrix is the better match.
  void add_original(const Original& original) {
    const auto [entry, is_new] = by_value_.try_emplace(key_of(original.values, original.shape));
    if (!is_new && original.is_transposed) return;
    entry->second = originals_.size();
    originals_.push_back(original);
  }

  [[nodiscard]] std::optional<CodedWeights> find_by_value(const Tensor& weights) const {
    const auto found = by_value_.find(key_of(*weights.data, weights.shape));
    if (found == by_value_.end()) return std::nullopt;
    const Original& original = originals_[found->second];
    return CodedWeights{&matrices_[original.matrix], original.is_transposed};
  }

  static std::string without_reads(std::string name) {
    constexpr std::string_view read = "/ReadVariableOp/resource";
    const std::size_t at = name.find(read);
    return at == std::string::npos ? name : name.erase(at, read.size());
  }

  // What is left of a variable's name once converters have added to it.
  static std::string layer_name(const std::string& name) {
    const std::string path = name + "/";
    return name.substr(0, std::min({path.find("/Tensordot/"), path.find("/kernel/"), path.find("/MatMul/")}));
  }

  void read_names() {
    constexpr std::string_view mark = "/bcqinfo_";
    std::unordered_map<std::string, std::size_t> first_items;  // For each prefix, where its items start in `ids`.
    std::vector<std::string> prefixes;
    std::vector<TensorId> ids;
    std::vector<bool> is_item(graph_.tensor_id_limit());
    for (const TensorId id : graph_.tensors()) {
      const std::string name = without_reads(graph_.tensor(id).name);
      const std::size_t at = name.find(mark);
      if (at == std::string::npos || name.find("_copy_shape") != std::string::npos || !item(id).data) continue;
      is_item[id.index()] = true;
      const auto [group, is_new] = first_items.try_emplace(name.substr(0, at));
      if (is_new) {
        prefixes.push_back(group->first);
        group->second = ids.size();
        ids.resize(ids.size() + bcq_items.size());
      }
      for (std::size_t kind = 0; kind < bcq_items.size(); ++kind) {
        const bool is_kind = name.compare(at + mark.size(), bcq_items[kind].size(), bcq_items[kind]) == 0;
        TensorId& slot = ids[group->second + kind];
        if (is_kind && (!slot || graph_.producer(id))) slot = id;
      }
    }
    for (std::size_t at = 0; at < prefixes.size(); ++at) add_named(prefixes[at], &ids[at * bcq_items.size()]);
    for (std::size_t at = 0; at < is_extra_.size(); ++at) {
      const NodeId writer = graph_.producer(graph_.outputs[at]);
      const bool is_reshaped = writer && is_any<ReshapingOps>(graph_.node(writer));
      is_extra_[at] =
          is_item[graph_.outputs[at].index()] || (is_reshaped && is_item[graph_.node(writer).inputs.at(0).index()]);
    }
  }

  void add_named(const std::string& prefix, const TensorId* ids) {
    if (std::count(ids, ids + bcq_items.size(), TensorId{}) > 0) return;
    const std::size_t matrix = matrices_.size();
    add_matrix(ids);
    by_name_.try_emplace(prefix).first->second = matrix;
    // Of two matrices in one layer, only the full name tells which is meant.
    const auto [entry, is_new] = by_layer_.try_emplace(layer_name(prefix));
    entry->second = is_new ? matrix : ambiguous;
  }

  [[nodiscard]] std::optional<CodedWeights> find_by_name(const std::string& full_name) const {
    const std::string name = without_reads(full_name);
    std::size_t matrix = ambiguous;
    if (const auto at = by_layer_.find(layer_name(name)); at != by_layer_.end()) matrix = at->second;
    if (const auto at = by_name_.find(name); at != by_name_.end()) matrix = at->second;
    if (matrix == ambiguous) return std::nullopt;
    return CodedWeights{&matrices_[matrix], !matrices_[matrix].do_w_x};
  }

  const Graph& graph_;
  bool has_metadata_ = false;
  std::vector<bool> is_extra_;
  std::vector<BinaryCodes> matrices_;
  std::vector<Original> originals_;
  std::unordered_map<std::size_t, std::size_t> by_value_;  // Indices into `originals_`.
  std::unordered_map<std::string, std::size_t> by_name_;   // Indices into `matrices_`, here and below.
  std::unordered_map<std::string, std::size_t> by_layer_;
};

}  // namespace qgraph::detail::rewrite
