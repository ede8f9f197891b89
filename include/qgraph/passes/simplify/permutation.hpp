#pragma once

#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include "qgraph/passes/simplify/operands.hpp"

// An order of axes is kept in a Shape. As in Transpose, it names the input's axis for each axis of the output.
namespace qgraph::detail::simplify {

// The order of a Transpose that only moves values; nothing for any other node.
inline std::optional<Shape> transposition(const Rewriter& rewriter, const Node* node) {
  if (node == nullptr || !node->operation.is<Transpose>() || rewriter.has_effects(*node)) return std::nullopt;
  const std::optional<IntegerList> listed = constant_integers(rewriter, operand_at(*node, 1));
  if (!listed || std::ssize(*listed) > max_rank || !node->inputs[0] || node->outputs.size() != 1) return std::nullopt;
  if (!have_same_encoding(rewriter.tensor(node->inputs[0]), rewriter.tensor(node->outputs[0]))) return std::nullopt;
  const std::int64_t rank = std::ssize(*listed);
  Shape order;
  for (const std::int64_t entry : *listed) {
    const std::int64_t axis = entry < 0 ? entry + rank : entry;
    if (axis < 0 || axis >= rank || std::count(order.begin(), order.end(), axis) > 0) return std::nullopt;
    order.push_back(axis);
  }
  return order;
}

// The entries of `list` in `order`. Of two orders, it gives the one that does `list` and then `order`.
inline Shape permuted(const Shape& list, const Shape& order) {
  Shape result;
  for (const int axis : order) result.push_back(list[axis]);
  return result;
}

inline Shape inverse_of(const Shape& order) {
  Shape result = order;
  for (int axis = 0; axis < order.rank(); ++axis) result.set(order[axis], axis);
  return result;
}

inline bool is_identity(const Shape& order) { return std::is_sorted(order.begin(), order.end()); }

// Whether transposing a tensor of `signature` leaves its elements where they are, as only axes of length 1 move.
inline bool moves_nothing(const Shape& signature, const Shape& order) {
  Shape longer;
  for (const int axis : order) {
    if (signature[axis] != 1) longer.push_back(axis);
  }
  return is_identity(longer);
}

// Gives a tensor the shape that transposing it would.
inline void permute_axes(Tensor& tensor, const Shape& order) {
  if (tensor.signature) tensor.signature = permuted(signature_of(tensor), order);
  tensor.shape = permuted(tensor.shape, order);
}

// The bytes of a constant of a plain type, broadcast to `shape` and then transposed.
inline Bytes rearranged(const Tensor& constant, const Shape& shape, const Shape& order) {
  const Array values = expand_constant(constant);
  const Shape stored = with_rank(values.shape, shape.rank());
  const Shape sizes = permuted(shape, order);
  IntegerList strides;
  for (const int axis : order) strides.push_back(stored[axis] == 1 ? 0 : stored.elements(axis + 1));
  const std::size_t width = bytes_of(values.type);
  std::vector<std::byte> result(bytes_of(values.type, sizes.elements()));
  for (std::size_t to = 0; to * width < result.size(); ++to) {
    auto rest = static_cast<std::int64_t>(to);
    std::int64_t from = 0;
    for (int axis = sizes.rank() - 1; axis >= 0; rest /= sizes[axis--]) {
      from += rest % sizes[axis] * strides[static_cast<std::size_t>(axis)];
    }
    std::memcpy(&result[to * width], values.bytes.data() + static_cast<std::size_t>(from) * width, width);
  }
  return Bytes::own(std::move(result));
}

// Where the elements of a tensor lie in another, of which transposes and reshapes have made it.
class ElementOrder {
 public:
  // A tensor of `shape`, which has elements, as it lies.
  explicit ElementOrder(const Shape& shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) axes_.push_back({{shape[axis], shape.elements(axis + 1)}});
  }

  void transpose(const Shape& order) {
    std::vector<Runs> axes;
    for (const int axis : order) axes.push_back(axes_.at(static_cast<std::size_t>(axis)));
    axes_ = std::move(axes);
  }

  // False, leaving this useless, if a new axis would cut a run into uneven parts.
  bool reshape(const Shape& shape) {
    Runs left = runs();
    axes_.assign(static_cast<std::size_t>(shape.rank()), {});
    auto run = left.begin();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      for (std::int64_t wanted = shape[axis]; wanted > 1;) {
        if (run == left.end()) return false;
        const std::int64_t taken = std::min(wanted, run->count);
        if (wanted % taken != 0 || run->count % taken != 0) return false;
        run->count /= taken;
        axes_[static_cast<std::size_t>(axis)].push_back({taken, run->stride * run->count});
        wanted /= taken;
        if (run->count == 1) ++run;
      }
    }
    return true;
  }

  // The one Transpose of least rank that gives this order: the shape that it must read, and its order of axes.
  struct Move {
    Shape shape;
    Shape order;
  };

  [[nodiscard]] std::optional<Move> as_one_move() const {
    const Runs all = runs();
    if (std::ssize(all) > max_rank) return std::nullopt;
    Shape counts;
    Shape order;
    for (const Run& run : all) {
      counts.push_back(run.count);
      order.push_back(
          std::count_if(all.begin(), all.end(), [&](const Run& other) { return other.stride > run.stride; }));
    }
    return Move{permuted(counts, inverse_of(order)), order};
  }

 private:
  struct Run {
    std::int64_t count;
    std::int64_t stride;
  };
  using Runs = std::vector<Run>;

  // All runs from the outermost on, as few as can be.
  [[nodiscard]] Runs runs() const {
    Runs all;
    for (const Runs& axis : axes_) {
      for (const Run& run : axis) {
        if (run.count == 1) continue;
        const bool joins = !all.empty() && all.back().stride == run.count * run.stride &&
                           all.back().count * run.count <= std::numeric_limits<int>::max();
        if (joins) {
          all.back() = {all.back().count * run.count, run.stride};
        } else {
          all.push_back(run);
        }
      }
    }
    return all;
  }

  std::vector<Runs> axes_;
};

}  // namespace qgraph::detail::simplify
