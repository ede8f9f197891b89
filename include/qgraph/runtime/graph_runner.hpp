#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "qgraph/ir/graph.hpp"
#include "qgraph/runtime/chain.hpp"
#include "qgraph/runtime/kernel_set.hpp"
#include "qgraph/runtime/slot.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph {

class Session;

/// How one node runs, and what it costs.
struct NodeProfile {
  NodeId node;
  std::string kernel;  ///< As in "reference", "im2col avx512" or "constant".
  std::int64_t multiply_adds = 0;
  double seconds = 0;
};

/// How many rows and columns of zeros lie before an image.
struct Border {
  int top = 0;
  int left = 0;
};

/// Says that each element of a tensor follows from the element of `source` at the same position.
struct ElementFunction {
  const Value* source = nullptr;
  std::vector<std::byte> table{};  ///< The results for the 256 values of an 8-bit source. Empty for Logistic of floats.
};

/// One graph, ready to run. Control-flow kernels call their subgraphs through it.
class GraphRunner {
 public:
  [[gnu::cold]] QGRAPH_API GraphRunner(Session& session, int index);
  GraphRunner(const GraphRunner&) = delete;
  GraphRunner& operator=(const GraphRunner&) = delete;
  [[gnu::cold, gnu::noinline]] ~GraphRunner() = default;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] int input_count() const { return static_cast<int>(graph_.inputs.size()); }
  [[nodiscard]] int output_count() const { return static_cast<int>(graph_.outputs.size()); }

  /// An input has its own buffer, which only resizing changes.
  [[nodiscard]] QGRAPH_API const Slot& input(int position) const;

  /// After prepare() its shape is known unless it is dynamic; after run() so are its values.
  [[nodiscard]] QGRAPH_API const Slot& output(int position) const;

  /// Changes an input's shape; if that is new, its elements become zeros and the graph must be prepared again.
  QGRAPH_API void resize_input(int position, const Shape& shape);

  /// Copies `value` into an input, which takes its shape.
  QGRAPH_API void set_input(int position, const Value& value);

  /// Infers shapes, computes what is cheap and constant, prepares kernels and plans memory, unless that is done.
  QGRAPH_API void prepare();

  /// Prepares if need be, and runs every node. With `profile`, it adds an entry for each.
  QGRAPH_API void run(std::vector<NodeProfile>* profile = nullptr);

  /// Sets variable tensors back to zero.
  QGRAPH_API void reset_variables();

  [[nodiscard]] std::size_t arena_bytes() const { return arena_.size(); }

  /// The most bytes of arena tensors that are alive at once.
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  friend class Preparation;

  // When a node's shapes are settled, and when it is computed.
  enum class Timing : std::uint8_t { folded, planned, dynamic };

  struct PreparedNode {
    NodeId id;
    const OperatorInfo* info = nullptr;
    KernelSet::Prepare prepare = nullptr;
    std::vector<const Value*> inputs{};
    std::vector<Value*> outputs{};
    std::vector<const Tensor*> intermediates{};
    Timing timing = Timing::planned;
    Step step{};
    std::string kernel{};
    const Slot* forwarded = nullptr;  // The input whose memory its output shares.
    // Of a dynamic node: its input shapes, and the values that decide shapes.
    std::vector<std::int64_t> prepared_for{};

    // What its kernel has offered; see Preparation.
    std::shared_ptr<const RowKernel> rows{};
    std::optional<Border> border{};
    ElementFunction function{};

    std::unique_ptr<const detail::FusedChain> chain{};  // The one that it ends.
    std::vector<const Value*> chain_inputs{};           // What the other nodes of that chain read.

    // Whether a later node does its work.
    [[nodiscard]] bool is_fused() const {
      return !outputs.empty() && detail::slot_of(outputs[0]).storage == Slot::Storage::fused;
    }
  };

  // How the prepared nodes use a tensor.
  struct TensorUse {
    PreparedNode* writer = nullptr;
    std::size_t readers = 0;  // The inputs of nodes that it is, and the outputs of the graph.
  };

  [[nodiscard]] Slot& slot(TensorId id) { return slots_[id.index()]; }
  [[nodiscard]] std::size_t index_of(const Value* value) const {
    return static_cast<std::size_t>(&detail::slot_of(value) - slots_.data());
  }
  [[nodiscard]] TensorUse& use_of(const Value* value) { return uses_[index_of(value)]; }
  [[nodiscard, gnu::cold]] QGRAPH_API std::string describe(NodeId id) const;

  // In graph_runner_impl.hpp.
  [[gnu::cold]] QGRAPH_API void load(TensorId id);
  QGRAPH_API void run_node(PreparedNode& node);
  QGRAPH_API void profile_node(PreparedNode& node, std::vector<NodeProfile>& profile);
  QGRAPH_API void observe(const std::vector<TensorId>& tensors);

  // In preparation_impl.hpp.
  [[gnu::cold]] QGRAPH_API void prepare_nodes();
  [[gnu::cold]] QGRAPH_API void prepare_node(PreparedNode& node, bool repeated);
  [[nodiscard, gnu::cold]] QGRAPH_API static Timing timing_of(const PreparedNode& node);
  [[nodiscard, gnu::cold]] QGRAPH_API double folding_work(const PreparedNode& node) const;
  [[gnu::cold]] QGRAPH_API void bind(PreparedNode& node);
  QGRAPH_API void rebind_if_changed(PreparedNode& node);
  [[gnu::cold]] QGRAPH_API void plan_arena();

  // In fusion_impl.hpp.
  [[nodiscard]] QGRAPH_API bool may_fuse() const;
  [[gnu::cold]] QGRAPH_API static void drop(PreparedNode& node);
  [[gnu::cold]] QGRAPH_API std::optional<Border> absorb_border(PreparedNode& node, int position);
  [[gnu::cold]] QGRAPH_API bool read_only(PreparedNode& node, const Value& source);
  [[gnu::cold]] QGRAPH_API void fuse_chains();
  [[gnu::cold]] QGRAPH_API void make_chain(std::span<const detail::ChainLink> links, detail::ChainShape shape,
                                           std::span<PreparedNode> nodes);

  Session& session_;
  int index_;
  const Graph& graph_;
  std::vector<Slot> slots_;  // By TensorId. It never grows.
  std::vector<Bytes> expanded_;
  std::vector<PreparedNode> nodes_;
  std::vector<TensorUse> uses_;  // By TensorId.
  std::vector<std::int64_t> shape_key_;
  std::vector<std::string> unsupported_;
  Buffer arena_;
  std::size_t peak_bytes_ = 0;
  std::int64_t prepared_in_round_ = 0;
  bool prepared_ = false;
};

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
