#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "qgraph/core/scheme.hpp"
#include "qgraph/ops/operator_info.hpp"
#include "qgraph/runtime/step.hpp"

namespace qgraph {

class Preparation;

/// Binds an operator to code. A specialization has one of
///
///     template <class T> static Step prepare(const Op&, Preparation&);  // T is the key operand's type
///     static Step prepare(const Op&, Preparation&);                     // for every type in Op::support
///
/// It runs after `infer`, does all that does not depend on the inputs' values, and returns the rest.
template <class Op>
struct Kernel;

/// The element types that a float model needs, for KernelSet::add().
using FloatElements = TypeList<float, Half, std::int32_t, std::int64_t, bool>;

/// The element types that a model of scheme `S` with a quantized interface needs, for KernelSet::add().
template <Scheme S>
using SchemeElements = TypeList<typename S::Activation, std::int32_t, std::int64_t, bool>;

/// The kernels that an Interpreter can use. Only those that are added get compiled and linked.
class KernelSet {
 public:
  /// Prepares one node.
  using Prepare = Step (*)(const Operation&, Preparation&);

  /// Adds the kernels of `Ops`, for those of `Elements` that each supports. They replace earlier ones.
  template <class... Ops, class Elements = AllElements>
  KernelSet& add(TypeList<Ops...> /*operators*/ = {}, Elements elements = {}) {
    (add_operator<Ops>(elements), ...);
    return *this;
  }

  /// The operators that have a kernel here.
  [[nodiscard]] const OperatorSet& operators() const { return operators_; }

  /// Null if there is no kernel for that type.
  [[nodiscard]] Prepare find(const OperatorInfo& info, ElementType key) const {
    for (std::size_t at = kernels_.size(); at-- > 0;) {
      if (kernels_[at].info != &info) continue;
      for (const Entry& entry : kernels_[at].entries) {
        if (entry.types.contains(key)) return entry.prepare;
      }
    }
    return nullptr;
  }

 private:
  struct Entry {
    TypeSet types{};
    Prepare prepare = nullptr;
  };

  struct OperatorKernel {
    const OperatorInfo* info;
    std::span<const Entry> entries;
  };

  // `T` is void for a kernel that is no template.
  template <class Op, class T>
  [[gnu::cold]] static Step prepare(const Operation& operation, Preparation& node) {
    if constexpr (std::is_void_v<T>) {
      return Kernel<Op>::prepare(operation.as<Op>(), node);
    } else if constexpr (std::is_empty_v<Op>) {
      return Kernel<Op>::template prepare<T>(Op{}, node);
    } else {
      return Kernel<Op>::template prepare<T>(operation.as<Op>(), node);
    }
  }

  template <class Op, class T>
  static consteval Entry typed_entry() {
    if constexpr (Op::support.anywhere().contains(element_type_of<T>)) {
      return {TypeSet{element_type_of<T>}, &prepare<Op, T>};
    } else {
      return {};
    }
  }

  template <class Op, class... Types>
  void add_operator(TypeList<Types...> /*elements*/) {
    static_assert(Operator<Op>, "an operator derives from OperatorDefaults and has name, code, roles and support");
    static_assert(
        requires { sizeof(Kernel<Op>); }, "specialize qgraph::Kernel for this operator, or include its kernel");
    if constexpr (requires(const Op op, Preparation& node) { Kernel<Op>::prepare(op, node); }) {
      static constexpr Entry entry{Op::support.anywhere(), &prepare<Op, void>};
      insert(operator_info<Op>, &entry, 1);
    } else {
      static constexpr std::array<Entry, sizeof...(Types)> entries{typed_entry<Op, Types>()...};
      insert(operator_info<Op>, entries.data(), entries.size());
    }
  }

  [[gnu::noinline]] void insert(const OperatorInfo& info, const Entry* entries, std::size_t count) {
    operators_.add(info);
    kernels_.push_back({&info, {entries, count}});
  }

  OperatorSet operators_;
  std::vector<OperatorKernel> kernels_;  // The later of two comes first in a search.
};

}  // namespace qgraph
