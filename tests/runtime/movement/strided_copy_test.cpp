#include "qgraph/kernels/strided_copy.hpp"

#include <algorithm>

#include "arrays.hpp"
#include "qgraph/runtime/thread_pool.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

// The offset of each element of a region, in row-major order.
std::vector<std::int64_t> offsets(const Region& region) {
  std::vector<std::int64_t> all{region.offset()};
  for (int axis = 0; axis < region.rank(); ++axis) {
    for (const std::int64_t outer : std::exchange(all, {})) {
      for (std::int64_t at = 0; at < region[axis].count; ++at) all.push_back(outer + at * region[axis].stride);
    }
  }
  return all;
}

// Some of an array, with its axes in any order and each perhaps cut, strided, reversed or repeated.
Region random_region(Random& random, const Shape& shape) {
  Region region{shape};
  Shape order;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int step = random.pick({1, 1, 1, 1, 1, 0, 2});
    const int first = random.pick({0, random.between(0, shape[axis] - 1)});
    region = region.slice(axis, first, divide_up(shape[axis] - first, std::max(step, 1)), step);
    if (random.between(0, 7) == 0) region = region.reversed(axis);
    const int place = random.pick({axis, random.between(0, axis)});
    order.push_back(axis);
    order.set(axis, order[place]);
    order.set(place, axis);
  }
  return region.permuted(order);
}

}  // namespace

TEST_CASE("a strided copy moves the bytes that a walk over both regions does, and no others") {
  Random random{1};
  const AnyExecutor threads{std::make_shared<ThreadPool>(3)};
  for (int round = 0; round < 600; ++round) {
    const std::int64_t width = round % 20 == 0 ? random.pick({1, 4}) : random.pick({1, 2, 4, 8, 16});
    Shape shape;
    for (int rank = random.between(0, 4), axis = 0; axis < rank; ++axis) {
      shape.push_back(random.between(1, rank > 2 ? 7 : 80));
    }
    if (round % 20 == 0) shape = {random.pick({2, 3, 40}), random.between(32, 90)};  // Planes of an image.
    if (round % 40 == 0) shape = {shape[1], shape[0]};
    if (round % 100 == 1) shape = {random.pick({1, 3}), random.between(200, 300), 150};  // Enough for threads.
    const Region from = round % 20 == 0 ? Region{shape}.permuted({1, 0}) : random_region(random, shape);
    Shape padded;
    for (int axis = 0; axis < from.rank(); ++axis)
      padded.push_back(from[axis].count + (round % 20 == 0 ? 0 : random.pick({0, 0, 2})));
    Region to{padded};
    for (int axis = 0; axis < from.rank(); ++axis)
      to = to.slice(axis, (padded[axis] - from[axis].count) / 2, from[axis].count);

    const Bytes source = random.array<std::uint8_t>({shape.elements(), width}).bytes;
    std::vector<std::byte> expected(static_cast<std::size_t>(padded.elements() * width));
    std::vector<std::byte> actual = expected;
    const std::vector<std::int64_t> targets = offsets(to);
    for (std::size_t at = 0; const std::int64_t offset : offsets(from)) {
      std::copy_n(source.data() + offset * width, width, expected.begin() + targets[at++] * width);
    }
    StridedCopy{from, to, static_cast<std::size_t>(width), round % 3 == 0 ? Kernels::portable : best_kernels()}(
        source.data(), actual.data(), threads);
    REQUIRE_MESSAGE(actual == expected, "round ", round);
  }
}
