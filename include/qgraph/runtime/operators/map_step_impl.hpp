#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "qgraph/kernels/parts.hpp"
#include "qgraph/runtime/operators/by_rows.hpp"
#include "qgraph/runtime/operators/map_step.hpp"

namespace qgraph::detail {

// One elementwise node: its routine, and where its inputs are.
class MapStep {
 public:
  // It takes the node's inputs from `first_input` on. Only a routine on `vectors` reads past their ends.
  MapStep(const Preparation& node, const Mapping& mapping, bool vectors, int first_input,
          const Shape* first_shape = nullptr)
      : routine_{mapping.routine},
        output_{&node.output_slot()},
        count_{output_->shape.elements()},
        constants_{keep(node, mapping.constants, vectors)},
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

  static Buffer keep(const Preparation& node, std::span<const std::byte> bytes, bool optional) {
    Buffer copy =
        optional ? node.session().allocate_for_fast_path(bytes.size()) : node.allocate<char>(std::ssize(bytes));
    std::memcpy(copy.data(), bytes.data(), bytes.size());
    return copy;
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

inline Step fast_map_step(const Preparation& node, const char* name, const Mapping& mapping, int effort,
                          int first_input = 0) {
  constexpr std::int64_t least_for_rows = 2048;  // For fewer, bands and threads only cost time.
  const std::int64_t count = node.output().shape.elements();
  if (count == 0) return {};
  return try_fast_path(node, name, [&]() -> Step {
    MapStep step{node, mapping, true, first_input};
    if (count < least_for_rows || count > std::numeric_limits<int>::max()) return step;
    RowKernel kernel = step.plan_rows(first_input, effort);
    kernel.run = [shared = std::make_shared<const MapStep>(std::move(step))](const RowJob& job) { (*shared)(job); };
    return by_rows(node, std::move(kernel));
  });
}

inline void map_by_word_table(const MapJob& shared) {
  const MapJob job = shared;
  auto* output = reinterpret_cast<std::uint16_t*>(job.output);
  const auto* table = static_cast<const std::uint16_t*>(job.constants);
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < job.count; ++at) output[at] = table[job.in<std::uint16_t>(0)[at]];
}

// The results for all values of one input, by their bits. Empty if there is one that the function does not take.
inline std::vector<std::byte> tabulate(const Preparation& node, const Mapping& mapping, int varying) {
  const std::size_t width = bytes_of(node.output().type);
  const std::size_t entries = std::size_t{1} << (8 * width);
  std::vector<std::byte> values(entries * width);
  std::vector<std::byte> others(values.size());
  std::vector<std::byte> results(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = static_cast<std::byte>(at / width >> (at % width * 8));
    if (mapping.inputs == 2) others[at] = node.input(1 - varying).data[at % width];
  }
  if (varying == 1) values.swap(others);
  try {
    mapping.routine(
        {mapping.constants.data(), {values.data(), others.data()}, static_cast<std::int64_t>(entries), results.data()});
  } catch (const Error&) {
    results.clear();
  }
  return results;
}

QGRAPH_API Step map_step(const Preparation& node, const Mapping& mapping, const Shape* first_shape) {
  if (node.output().shape.elements() == 0) return {};
  return MapStep{node, mapping, false, 0, first_shape};
}

QGRAPH_API Step vector_map_step(const Preparation& node, const Mapping& mapping, int effort) {
  return fast_map_step(node, "vectors", mapping, effort);
}

QGRAPH_API Step table_step(const Preparation& node, const Mapping& mapping) {
  constexpr std::int64_t least_words = 1 << 15;  // Filling the table takes as long as two runs without it.
  const auto is_fixed = [&](int position) {
    return node.is_constant(position) && node.input(position).shape.elements() == 1;
  };
  const int varying = mapping.inputs == 2 && is_fixed(0) ? 1 : 0;
  const bool of_bytes = bytes_of(node.output().type) == 1;
  if (node.kernels() == Kernels::reference || (mapping.inputs == 2 && !is_fixed(1 - varying))) return {};
  if (!of_bytes && node.output().shape.elements() < least_words) return {};
  const std::vector<std::byte> results = tabulate(node, mapping, varying);
  if (results.empty()) return {};
  Mapping table{of_bytes ? simd::map_routines(node.kernels()).byte_table : &map_by_word_table, 0};
  table.constants = results;
  return fast_map_step(node, "table", table, of_bytes ? 2 : 4, varying);
}

QGRAPH_API Step formula_step(const Preparation& node, simd::Formula formula, const simd::FormulaConstants& constants) {
  const MapRoutine routine = simd::map_routines(node.kernels()).formulas.at(static_cast<std::size_t>(formula));
  node.output().expect(types::f32);
  const int inputs = formula <= simd::Formula::prelu ? 2 : 1;
  if (inputs == 2) node.input(1).expect(types::f32);
  return vector_map_step(node, {routine, constants, inputs}, formula >= simd::Formula::exp ? 3 : 1);
}

}  // namespace qgraph::detail
