#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "qgraph/core/strings.hpp"
#include "qgraph/kernels/integers.hpp"
#include "qgraph/kernels/strided_copy.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph::detail {

// The present elements of an operand that `infer` has found to hold integers.
inline Integers integers_of(const Value& value) { return {value.data, value.type}; }

// The bytes of one element as kernels move it. Strings move as views.
inline std::size_t moved_bytes(ElementType type) {
  return type == ElementType::string ? sizeof(std::string_view) : bytes_of(type);
}

// Moves elements from the first array to the second.
using Mover = Closure<const std::byte*, std::byte*>;

// Lets `move` arrange views of strings, and packs them. It allocates, since the texts decide the size.
[[gnu::cold]] inline void move_strings(const Slot& input, Slot& output, const MemoryBudget& budget, const Mover& move) {
  const std::vector<std::string_view> from = unpack_strings({input.data, input.bytes});
  require(std::cmp_equal(from.size(), input.shape.elements()), input, " holds ", from.size(), " strings");
  const auto count = static_cast<std::size_t>(output.shape.elements());
  require(budget.allows(count * sizeof(std::string_view)), output, " passes the memory limit");
  std::vector<std::string_view> to(count);
  move(reinterpret_cast<const std::byte*>(from.data()), reinterpret_cast<std::byte*>(to.data()));
  std::size_t characters = 0;
  for (const std::string_view string : to) {
    characters += string.size();
    require(budget.allows(characters), output, " passes the memory limit");
  }
  output.assign(output.shape, pack_strings(to).span());
}

// The Step that calls `move(from, to)` on the elements of one input and the output, be they numbers or strings.
[[gnu::noinline]] inline Step move_step(Preparation& node, int position, Mover move) {
  const Slot& input = node.input_slot(position);
  Slot& output = node.output_slot();
  if (output.shape.elements() == 0) return {};
  return [&input, &output, &budget = node.session().budget(), move = std::move(move)] {
    if (input.type == ElementType::string) return move_strings(input, output, budget, move);
    move(input.data, output.writable());
  };
}

// The Step whose output, which is not empty, is a region of an input.
[[gnu::noinline]] inline Step region_step(Preparation& node, const Region& region, int position = 0) {
  const Value& input = node.input(position);
  bool whole = input.shape.elements() == node.output().shape.elements() && region.offset() == 0;
  const Region dense = region.dense();
  for (int axis = 0; axis < region.rank(); ++axis) {
    whole = whole && (region[axis].count == 1 || region[axis].stride == dense[axis].stride);
  }
  if (whole) return node.forward(position);
  return move_step(
      node, position,
      [copy = StridedCopy{region, dense, moved_bytes(input.type), node.kernels()},
       &executor = node.session().executor()](const std::byte* from, std::byte* to) { copy(from, to, executor); });
}

// A Step of several copies between tensors of numbers, made in the order in which they were added.
class Moves {
 public:
  explicit Moves(const Preparation& node) : executor_{&node.session().executor()} {}

  [[gnu::cold, gnu::noinline]] void copy(const Slot& from, const Region& source, const Slot& to, const Region& target) {
    for (int axis = 0; axis < target.rank(); ++axis) {
      if (target[axis].count == 0) return;
    }
    moves_.push_back({&from, &to, StridedCopy{source, target, bytes_of(to.type)}});
  }

  // Fills a region with a stored integer, or with zero bits.
  [[gnu::cold, gnu::noinline]] void fill(const Slot& to, const Region& target, std::int64_t value) {
    moves_.push_back({nullptr, &to, StridedCopy{target.repeated(), target, bytes_of(to.type)}, value});
  }

  // Fills a region with what stands for the real number 0.
  void clear(const Slot& to, const Region& target) {
    fill(to, target, types::quantized.contains(to.type) && to.is_quantized() ? to.channel_affine(0).zero_point : 0);
  }

  [[gnu::noinline]] void operator()() const {
    for (const Move& move : moves_) {
      // The first bytes of a little-endian integer are the same value in a narrower type.
      const auto* value = reinterpret_cast<const std::byte*>(&move.value);
      move.copy(move.from != nullptr ? move.from->data : value, move.to->writable(), *executor_);
    }
  }

 private:
  struct Move {
    const Slot* from;
    const Slot* to;
    StridedCopy copy;
    std::int64_t value = 0;
  };

  const AnyExecutor* executor_;
  std::vector<Move> moves_;
};

}  // namespace qgraph::detail
