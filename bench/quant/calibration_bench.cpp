// What calibration costs beside plain inference, and how its memory grows with the number of samples.
#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <vector>

#include "qgraph/ops/builder.hpp"
#include "qgraph/ops/weighted.hpp"
#include "qgraph/quant/calibrate.hpp"
#include "qgraph/runtime/interpreter.hpp"
#include "support/random.hpp"

namespace {

using namespace qgraph;

// Convolutions with Relu6, and random weights that keep the size of the values.
class Net {
 public:
  explicit Net(const Shape& input) : last_{builder_.input("x", ElementType::float32, input)}, depth_{input[-1]} {}

  template <class Op>
  void add(int side, int stride, int depth) {
    constexpr bool depthwise = std::same_as<Op, DepthwiseConv2D>;
    const Shape shape = depthwise ? Shape{1, side, side, depth} : Shape{depth, side, side, depth_};
    const float size = std::sqrt(6.0F * static_cast<float>(depth) / static_cast<float>(shape.elements()));
    std::vector<float> weights(static_cast<std::size_t>(shape.elements()));
    for (float& weight : weights) weight = random_.real(-size, size);
    Op op;
    op.stride_h = op.stride_w = stride;
    op.activation = Activation::relu6;
    last_ = builder_.add(op, {last_, builder_.constant("w", Array::of(shape, std::move(weights))),
                              builder_.constant("b", random_.array<float>({depth}))});
    depth_ = depth;
  }

  Model finish() { return builder_.finish_model({last_}); }

 private:
  GraphBuilder builder_;
  test::Random random_{1};
  TensorId last_;
  int depth_;
};

Model mobilenet_v1() {
  Net net{{1, 224, 224, 3}};
  net.add<Conv2D>(3, 2, 32);
  for (int depth = 32; const int next : {64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024}) {
    net.add<DepthwiseConv2D>(3, next > depth && depth > 32 ? 2 : 1, depth);
    net.add<Conv2D>(1, 1, depth = next);
  }
  return net.finish();
}

// One sample, many times.
struct Repeated {
  std::size_t count;
  std::vector<Array> sample;

  Repeated(std::int64_t times, const Shape& shape)
      : count{static_cast<std::size_t>(times)}, sample{test::Random{2}.array<float>(shape)} {}
  [[nodiscard]] std::size_t size() const { return count; }
  std::vector<Array> operator[](std::size_t /*index*/) const { return sample; }
};

CalibrateOptions options_for(benchmark::State& state, std::int64_t threads) {
  const std::array<RangeMethod, 4> methods{MinMax{}, Percentile{}, MovingAverage{}, LeastError{}};
  constexpr std::array names{"min/max", "percentile", "moving average", "least error"};
  const auto method = static_cast<std::size_t>(state.range(0));
  state.SetLabel(names.at(method));
  return {.threads = static_cast<int>(threads), .channels = false, .method = methods.at(method)};
}

// Each run has a process of its own, so that its peak is its own.
void peak_memory(benchmark::State& state) {
  const CalibrateOptions options = options_for(state, 1);
  for ([[maybe_unused]] const auto iteration : state) {
    const pid_t child = ::fork();
    if (child == 0) {
      Net net{{1, 64, 64, 32}};
      for (int layer = 0; layer < 10; ++layer) net.add<Conv2D>(1, 1, 32);
      calibrate(net.finish(), Repeated{state.range(1), {64, 64, 32}}, options);
      ::_exit(0);
    }
    int status = -1;
    rusage usage{};
    if (child < 0 || ::wait4(child, &status, 0, &usage) < 0 || status != 0) state.SkipWithError("the run failed");
    state.counters["peak_KiB"] = static_cast<double>(usage.ru_maxrss);
  }
}

constexpr std::int64_t mobilenet_samples = 200;

void mobilenet_inference(benchmark::State& state) {
  const Model model = mobilenet_v1();
  const Repeated samples{mobilenet_samples, {1, 224, 224, 3}};
  for ([[maybe_unused]] const auto iteration : state) {
    Interpreter interpreter{model};
    for (std::size_t at = 0; at < samples.size(); ++at) {
      interpreter.set_input(0, samples[at][0]);
      interpreter.run();
    }
  }
}

void mobilenet_calibration(benchmark::State& state) {
  const Model model = mobilenet_v1();
  const Samples samples = Repeated{mobilenet_samples, {1, 224, 224, 3}};
  const CalibrateOptions options = options_for(state, state.range(1));
  for ([[maybe_unused]] const auto iteration : state) calibrate(model, samples, options);
}

BENCHMARK(peak_memory)
    ->ArgsProduct({{0, 1, 2, 3}, {10, 1000}})
    ->ArgNames({"method", "samples"})
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(mobilenet_inference)->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK(mobilenet_calibration)
    ->Args({0, 1})
    ->Args({1, 1})
    ->Args({3, 1})
    ->Args({0, 2})
    ->Args({0, 8})
    ->ArgNames({"method", "threads"})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

}  // namespace
