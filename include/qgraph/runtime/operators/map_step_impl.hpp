#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"
#include "qgraph/runtime/operators/map_step.hpp"

#include "qgraph/core/define_macros.inc"

namespace qgraph::detail {

// A copy with a vector to spare. One that is `optional` throws std::bad_alloc if there is no room.
[[gnu::noinline]] inline Buffer keep(const Preparation& node, std::span<const std::byte> bytes, bool optional) {
  Buffer copy = optional ? node.session().allocate_for_fast_path(bytes.size()) : node.allocate<char>(std::ssize(bytes));
  std::memcpy(copy.data(), bytes.data(), bytes.size());
  return copy;
}

// A Mapping, or a table, that lies elsewhere.
struct MappingView {
  MapRoutine routine;
  std::span<const std::byte> constants;
  int inputs = 1;

  static MappingView of(const Mapping& mapping) { return {mapping.routine, mapping.constants(), mapping.inputs}; }
};

// One elementwise node: its routine, and where its inputs are.
class MapStep {
 public:
  // It takes the node's inputs from `first_input` on. Only a routine on `vectors` reads past their ends.
  // `constants` is a copy of those of `mapping`.
  MapStep(const Preparation& node, const MappingView& mapping, Buffer constants, bool vectors, int first_input,
          const Shape* first_shape = nullptr)
      : routine_{mapping.routine},
        output_{&node.output_slot()},
        count_{output_->shape.elements()},
        constants_{std::move(constants)},
        walk_{sides_of(node, mapping.inputs, first_input, first_shape),
              {output_->shape, width_of(*output_)},
              simd::spread_routine(node.kernels())} {
    for (std::size_t at = 0; std::cmp_less(at, mapping.inputs); ++at) {
      const Slot& input = node.input_slot(first_input + static_cast<int>(at));
      inputs_.at(at) = &input;
      // A constant may end where its file does.
      if (vectors && input.is_constant()) copies_.at(at) = keep(node, {input.data, input.bytes}, true);
    }
  }

  void operator()() const { walk_.run(routine_, job_for(count_, output_->writable()), 0, {}); }

  // It reads by rows each input that has as many as the output. The caller is to fill in `run`.
  [[nodiscard]] RowKernel plan_rows(int first_input, int effort) {
    const Shape& shape = output_->shape;
    // The rows of an image, where there is one, so that bands begin where those of convolutions do.
    const bool is_image = shape.rank() == 4 && shape[1] > 1 && shape.elements(2) <= 1 << 15;
    const int axes = is_image ? 2 : std::max(shape.rank() - 1, 1);
    rows_ = shape.elements(0, axes);
    RowKernel kernel{.y = {.input = static_cast<int>(rows_), .output = static_cast<int>(rows_)}, .inputs = {-1, -1}};
    std::int64_t bytes = width_of(*output_);
    for (std::size_t at = 0, taken = 0; at < 2 && inputs_[at] != nullptr; ++at) {
      const Shape& own = inputs_[at]->shape;
      const int own_axes = axes - (shape.rank() - own.rank());
      bytes += width_of(*inputs_[at]);
      if (inputs_[at]->is_constant() || own_axes <= 0 || own.elements(0, own_axes) != rows_) continue;
      row_lengths_[at] = own.elements(own_axes);
      kernel.inputs.at(taken++) = first_input + static_cast<int>(at);
    }
    kernel.nanoseconds = streaming_time(bytes * count_) * effort;
    return kernel;
  }

  void operator()(const RowJob& part) const {
    const std::int64_t length = count_ / rows_;
    MapJob job = job_for(part.rows.count() * length, part.output);
    MapWalk::Offsets origins{};
    for (std::size_t at = 0, taken = 0; at < 2; ++at) {
      if (row_lengths_[at] == 0) continue;
      job.inputs[at] = part.inputs[taken++];
      origins[at] = part.input_row * row_lengths_[at];
    }
    walk_.run(routine_, job, part.rows.first * length, origins);
  }

 private:
  static std::array<MapWalk::Side, max_map_inputs> sides_of(const Preparation& node, int count, int first,
                                                            const Shape* first_shape) {
    std::array<MapWalk::Side, max_map_inputs> sides{};
    for (int at = 0; at < count; ++at)
      sides.begin()[at] = {node.input(first + at).shape, width_of(node.input(first + at))};
    if (first_shape != nullptr) sides[0].shape = *first_shape;
    return sides;
  }

  [[nodiscard]] MapJob job_for(std::int64_t count, std::byte* output) const {
    MapJob job{constants_.data(), {}, count, output};
    for (std::size_t at = 0; at < max_map_inputs && inputs_[at] != nullptr; ++at) {
      job.inputs[at] = copies_[at].data() != nullptr ? copies_[at].data() : inputs_[at]->data;
    }
    return job;
  }

  MapRoutine routine_;
  const Slot* output_;
  std::int64_t count_;
  Buffer constants_;
  std::array<const Slot*, max_map_inputs> inputs_{};
  std::array<Buffer, max_map_inputs> copies_;
  MapWalk walk_;
  std::int64_t rows_ = 1;
  std::array<std::int64_t, 2> row_lengths_{};  // 0 for an input that is not read by rows.
};

// With a `source`, the routine takes that instead of the node's inputs.
inline Step fast_map_step(const Preparation& node, const char* name, const MappingView& mapping, int effort,
                          const Value* source = nullptr) {
  constexpr std::int64_t least_for_rows = 2048;  // For fewer, bands and threads only cost time.
  const std::int64_t count = node.output().shape.elements();
  return try_fast_path(node, name, [&]() -> Step {
    Buffer constants = keep(node, mapping.constants, true);
    const bool is_rewired =
        source != nullptr && !static_cast<const Slot&>(*source).is_constant() && node.read_only(*source);
    const int first_input = source != nullptr && !is_rewired && &node.input(0) != source ? 1 : 0;
    MapStep step{node, mapping, std::move(constants), true, first_input};
    if (count < least_for_rows || count > std::numeric_limits<int>::max()) return step;
    RowKernel kernel = step.plan_rows(first_input, effort);
    kernel.run = std::move(step);
    return by_rows(node, std::move(kernel));
  });
}

// `count` results of the routine; none if there is a value that it does not take.
inline std::vector<std::byte> tabulate(const Preparation& node, const Mapping& mapping,
                                       std::array<std::vector<std::byte>, max_map_inputs> inputs, std::int64_t count) {
  std::vector<std::byte> results(bytes_of(node.output().type, count));
  for (std::vector<std::byte>& input : inputs) input.resize(input.size() + buffer_slack);
  try {
    mapping.routine({mapping.constants().data(), {inputs[0].data(), inputs[1].data()}, count, results.data()});
  } catch (const Error&) {
    results.clear();
  }
  return results;
}

// The node as a function of one 8-bit tensor. It has no table if it is none.
inline ElementFunction compose(const Preparation& node, const Mapping& mapping) {
  if (node.kernels() == Kernels::reference || mapping.inputs > 2) return {};
  std::array<std::vector<std::byte>, max_map_inputs> values;
  const Value* source = nullptr;
  for (int at = 0; at < mapping.inputs; ++at) {
    const Value& input = node.input(at);
    std::vector<std::byte>& own = values.begin()[at];
    if (node.is_constant(at) && input.shape.elements() == 1) {
      own.resize(256 * input.bytes);
      for (std::size_t byte = 0; byte < own.size(); ++byte) own[byte] = input.data[byte % input.bytes];
      continue;
    }
    const ElementFunction* function = node.function_of(at);
    const bool follows = function != nullptr && !function->table.empty();
    if (!follows && width_of(input) != 1) return {};
    const Value* root = follows ? function->source : &input;
    if (source != nullptr && source != root) return {};
    source = root;
    own.resize(follows ? function->table.size() : 256);
    for (std::size_t byte = 0; byte < own.size(); ++byte) own[byte] = follows ? function->table[byte] : std::byte(byte);
  }
  if (source == nullptr) return {};
  return {source, tabulate(node, mapping, std::move(values), 256)};
}

// Offers the node's table to its readers, and uses it if its results are bytes.
inline Step byte_table_step(const Preparation& node, const Mapping& mapping) {
  ElementFunction function = compose(node, mapping);
  if (function.table.empty()) return {};
  const MappingView table{simd::byte_table_routine(node.kernels()), function.table};
  Step step = width_of(node.output()) == 1 ? fast_map_step(node, "table", table, 2, function.source) : Step{};
  node.offer_function(std::move(function));
  return step;
}

inline void map_by_word_table(const MapJob& shared) {
  const MapJob job = shared;
  auto* output = reinterpret_cast<std::uint16_t*>(job.output);
  const auto* table = static_cast<const std::uint16_t*>(job.constants);
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < job.count; ++at) output[at] = table[job.in<std::uint16_t>(0)[at]];
}

// The `x` of a product `x · Logistic(x)`, or null.
inline const Value* swished_input(const Preparation& node) {
  for (int at = 0; at < 2; ++at) {
    const ElementFunction* function = node.function_of(at);
    if (function != nullptr && function->table.empty() && function->source == &node.input(1 - at))
      return function->source;
  }
  return nullptr;
}

QGRAPH_API Step map_step(const Preparation& node, const Mapping& mapping, const Shape* first_shape) {
  if (node.output().shape.elements() == 0) return {};
  if (Step table = byte_table_step(node, mapping)) return table;
  return MapStep{node, MappingView::of(mapping), keep(node, mapping.constants(), false), false, 0, first_shape};
}

QGRAPH_API Step vector_map_step(const Preparation& node, const Mapping& mapping, int effort) {
  if (node.output().shape.elements() == 0) return {};
  if (Step table = byte_table_step(node, mapping)) return table;
  return fast_map_step(node, "vectors", MappingView::of(mapping), effort);
}

QGRAPH_API Step word_table_step(const Preparation& node, const Mapping& mapping) {
  constexpr std::size_t entries = 1 << 16;
  // Filling the table then takes no longer than two runs without it.
  if (node.kernels() == Kernels::reference || std::cmp_less(node.output().shape.elements(), entries / 2)) return {};
  std::vector<std::byte> values(2 * entries);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = static_cast<std::byte>(at / 2 >> (at % 2 * 8));
  const std::vector<std::byte> results = tabulate(node, mapping, {std::move(values)}, entries);
  if (results.empty()) return {};
  return fast_map_step(node, "table", {&map_by_word_table, results}, 8);
}

QGRAPH_API Step formula_step(const Preparation& node, simd::Formula formula, const simd::FormulaConstants& constants) {
  using simd::Formula;
  const auto routine = [&](Formula which) {
    return simd::map_routines(node.kernels()).formulas.at(static_cast<std::size_t>(which));
  };
  const int inputs = formula <= Formula::prelu ? 2 : 1;
  if (node.output().shape.elements() == 0) return {};
  if (const Value* x = formula == Formula::multiply ? swished_input(node) : nullptr)
    return fast_map_step(node, "swish", MappingView::of({routine(Formula::swish), constants}), 2, x);
  Step step = vector_map_step(node, {routine(formula), constants, inputs}, formula >= Formula::exp ? 3 : 1);
  if (step && formula == Formula::logistic) node.offer_function({&node.input(0)});
  return step;
}

}  // namespace qgraph::detail

#include "qgraph/core/undefine_macros.inc"
