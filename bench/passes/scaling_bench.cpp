// How the time of each stage grows with the number of nodes.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <vector>

#include "qgraph/ops/builder.hpp"
#include "qgraph/quant/quantize.hpp"

namespace {

using namespace qgraph;

// Dense layers that share their weights, each with a Squeeze after it.
Model chain(std::int64_t nodes) {
  GraphBuilder builder;
  TensorId last = builder.input("x", ElementType::float32, {1, 2});
  const TensorId weights = builder.constant("swap", Array::of<float>({2, 2}, {0, 1, 1, 0}));
  for (std::int64_t node = 0; node < nodes; node += 2) {
    last = builder.add(FullyConnected{}, {last, weights}, {.name = text("dense", node)});
    last = builder.add(Squeeze{}, {last}, {.name = text("squeezed", node)});
  }
  return builder.finish_model({last});
}

// A residual network as converters from NCHW write it. Its skip connections join all blocks in one region.
Model channels_first_blocks(std::int64_t nodes) {
  GraphBuilder builder;
  const auto order = [&](std::vector<int> axes) { return builder.constant("order", Array::of({4}, std::move(axes))); };
  TensorId last = builder.input("x", ElementType::float32, {1, 2, 3, 3});
  for (std::int64_t node = 0; node < nodes; node += 8) {
    const auto add = [&](const auto& op, std::vector<TensorId> inputs) {
      return builder.add(op, std::move(inputs), {.name = text("t", builder.graph().node_count())});
    };
    const auto values = [&](const Shape& shape) {
      const std::vector<float> all(static_cast<std::size_t>(shape.elements()), static_cast<float>(node + 2));
      return builder.constant(text("c", builder.graph().tensor_id_limit()), Array::of(shape, all));
    };
    TensorId x = add(Conv2D{}, {add(Transpose{}, {last, order({0, 2, 3, 1})}), values({2, 1, 1, 2}), values({2})});
    x = add(Mul{}, {add(Transpose{}, {x, order({0, 3, 1, 2})}), add(Sqrt{}, {values({2, 1, 1})})});
    last = add(Relu{}, {add(Add{}, {add(Add{}, {x, values({2, 1, 1})}), last})});
  }
  return builder.finish_model({last});
}

void optimize_graph(benchmark::State& state, Model (*build)(std::int64_t)) {
  const Model original = build(state.range(0));
  for ([[maybe_unused]] const auto iteration : state) {
    Model model = original;
    optimize(model);
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

void calibrate_and_quantize_chain(benchmark::State& state) {
  const Model original = chain(state.range(0));
  const Samples samples = Samples::stacked({Array::of<float>({2, 2}, {-1, 2, 3, 0})});
  for ([[maybe_unused]] const auto iteration : state) {
    Model model = original;
    quantize<S8>(model, calibrate(model, samples));
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

BENCHMARK_CAPTURE(optimize_graph, chain, chain)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(optimize_graph, nchw, channels_first_blocks)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(calibrate_and_quantize_chain)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
