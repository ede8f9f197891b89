#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "qgraph/runtime/session.hpp"

namespace qgraph {

/// What a Kernel is given to prepare one node: its operands, with their final shapes, and the interpreter's services.
///
/// It lives only during prepare. The slots, the session and its runners live as long as the returned Step.
/// The values of inputs with a `shape` role, and of constants, can be read at once; all others only in the Step.
class Preparation : public Operands {
 public:
  Preparation(GraphRunner& runner, GraphRunner::PreparedNode& node)
      : Operands{node.inputs, node.outputs}, runner_{runner}, session_{runner.session_}, node_{node} {}

  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] const TargetRules& target() const { return session_.target(); }

  /// The kernels to use; never Kernels::best.
  [[nodiscard]] Kernels kernels() const { return session_.options().kernels; }

  // A compiler keeps small the code that follows a cold call, and every kernel's prepare starts with one of these.

  /// Throws if the input is omitted.
  [[nodiscard, gnu::cold, gnu::noinline]] const Value& input(int position) const { return Operands::input(position); }

  /// With its inferred shape and type.
  [[nodiscard, gnu::cold, gnu::noinline]] const Value& output(int position = 0) const {
    return Operands::output(position);
  }

  [[nodiscard]] const Slot& input_slot(int position) const { return static_cast<const Slot&>(input(position)); }

  [[nodiscard, gnu::cold, gnu::noinline]] Slot& output_slot(int position = 0) const {
    static_cast<void>(output(position));
    return static_cast<Slot&>(*node_.outputs[static_cast<std::size_t>(position)]);
  }

  /// A handle on an input, false if it is omitted; throws Unsupported unless it holds `T`.
  template <Element T>
  [[nodiscard, gnu::cold, gnu::noinline]] Operand<const T> in(int position) const {
    return has_input(position) ? Operand<const T>{input_slot(position)} : Operand<const T>{};
  }

  /// A handle on an output; throws Unsupported unless it holds `T`.
  template <Element T>
  [[nodiscard, gnu::cold, gnu::noinline]] Operand<T> out(int position = 0) const {
    return Operand<T>{output_slot(position)};
  }

  /// A writable handle on an input that is a variable tensor.
  template <Element T>
  [[nodiscard]] Operand<T> variable(int position) const {
    return Operand<T>{variable(position, element_type_of<T>)};
  }

  /// The slot of an input that is a variable tensor; throws Unsupported unless it holds `type`.
  [[nodiscard, gnu::cold]] const Slot& variable(int position, ElementType type) const {
    const Slot& slot = input_slot(position);
    require(slot.tensor->is_variable && slot.storage == Slot::Storage::own, slot, " must be a variable tensor");
    slot.expect(TypeSet{type});
    return slot;
  }

  /// The tensors that only carry the quantization of inner results. Some may be null.
  [[nodiscard]] const std::vector<const Tensor*>& intermediates() const { return node_.intermediates; }

  /// Whether an input is present, and its values are the same on every run.
  [[nodiscard]] bool is_constant(int position) const {
    return has_input(position) && input_slot(position).is_constant();
  }

  /// Room for `count` elements that the Step keeps, within the memory limit.
  template <class T>
  [[nodiscard]] Buffer allocate(std::int64_t count) const {
    return allocate(count, sizeof(T));
  }

  /// The same for elements of so many bytes.
  [[nodiscard, gnu::cold]] Buffer allocate(std::int64_t count, std::size_t element_bytes) const {
    require(count >= 0 && count <= max_elements, "it needs room for ", count, " elements");
    return Buffer::on_heap(static_cast<std::size_t>(count) * element_bytes, session_.budget());
  }

  /// For an operator without `infer`: promises that an output always has `shape`. Others are dynamic, and the Step
  /// gives them their shape with Slot::resize() or Slot::assign().
  void fix_output(int position, const Shape& shape) {
    Slot& slot = output_slot(position);
    set_output(position, slot.type, shape);
    if (is_planned()) slot.storage = Slot::Storage::arena;
  }

  /// The Step of a node whose one output has the bytes of an input. Where it can, the output shares their memory.
  [[nodiscard]] Step forward(int position = 0) {
    const Slot& from = input_slot(position);
    Slot& to = output_slot();
    require(from.type == to.type && from.shape.elements() == to.shape.elements(), from, " cannot become ", to);
    if (from.storage == Slot::Storage::arena && to.storage == Slot::Storage::arena) {
      node_.forwarded = &from;
      name_kernel("shared memory");
      return {};
    }
    return [&from, &to] { to.assign(to.shape, {from.data, from.bytes}); };
  }

  /// Says that the node can also be computed by rows, which lets it run together with its neighbours. Null takes it
  /// back.
  void offer_rows(std::shared_ptr<const RowKernel> rows) const {
    const auto is_read_in_place = [&](int position) {
      return position < 0 || (!is_constant(position) && input(position).shape.elements() > 0);
    };
    const bool usable = rows && is_planned() && is_read_in_place(rows->inputs[0]) && is_read_in_place(rows->inputs[1]);
    node_.rows = usable ? std::move(rows) : nullptr;
  }

  /// Says that the node only puts zeros around the images of its first input, so that its reader may do that itself.
  void offer_border(Border border) const {
    if (is_planned()) node_.border = border;
  }

  /// If only this node reads an input that comes from offer_border(), the input becomes the image without its border.
  [[nodiscard]] std::optional<Border> absorb_border(int position) const {
    return runner_.absorb_border(node_, position);
  }

  /// Says how the node's output follows from another tensor, so that its readers may go back to that. The first offer
  /// stands.
  void offer_function(ElementFunction function) const {
    const auto& source = static_cast<const Slot&>(*function.source);
    if (source.is_constant() || source.tensor->is_variable) return;
    if (is_planned() && runner_.may_fuse() && node_.function.source == nullptr) node_.function = std::move(function);
  }

  /// What offer_function() has said of an input, or null.
  [[nodiscard]] const ElementFunction* function_of(int position) const {
    const GraphRunner::PreparedNode* writer = runner_.use_of(&input(position)).writer;
    return is_planned() && writer != nullptr && writer->function.source != nullptr ? &writer->function : nullptr;
  }

  /// Makes `source` the node's only input, and drops the nodes that have offered functions and are now unread. It can
  /// only fail where function_of() is null.
  [[nodiscard]] bool read_only(const Value& source) const { return runner_.read_only(node_, source); }

  /// Says which kernel was chosen, for profiles. The default is "reference".
  void name_kernel(std::string name) const { node_.kernel = std::move(name); }

 private:
  [[nodiscard]] bool is_planned() const { return node_.timing == GraphRunner::Timing::planned; }

  GraphRunner& runner_;
  Session& session_;
  GraphRunner::PreparedNode& node_;
};

}  // namespace qgraph

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/fusion_impl.hpp"
#include "qgraph/runtime/graph_runner_impl.hpp"
#include "qgraph/runtime/preparation_impl.hpp"
#include "qgraph/runtime/session_impl.hpp"
#endif
