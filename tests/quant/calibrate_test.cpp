#include <limits>

#include "qgraph/ops/control.hpp"
#include "qgraph/ops/recurrent.hpp"
#include "quant/support.hpp"

namespace qgraph::test {
namespace {

Model plus_one() {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 4});
  return builder.finish_model({builder.add(Add{}, {x, builder.constant("one", filled({1}, 1))}, {.name = "y"})});
}

Interval output_range(const Model& model, const Ranges& ranges) {
  return ranges.graphs[0][model.main().outputs[0].index()];
}

std::vector<RangeMethod> all_methods() { return {MinMax{}, Percentile{}, MovingAverage{.batch = 3}, LeastError{}}; }

// Makes each sample when it is asked for.
struct Ramp {
  [[nodiscard]] static std::size_t size() { return 100; }
  std::vector<Array> operator[](std::size_t index) const { return {filled({4}, static_cast<float>(index))}; }
};

TEST_CASE("min/max finds the extremes at any position, and skips NaN") {
  Random random{1};
  for (int count = 1; count < 200; ++count) {
    std::vector<float> values = values_of<float>(random.array<float>({count}));
    const Interval expected{*std::min_element(values.begin(), values.end()),
                            *std::max_element(values.begin(), values.end())};
    values.insert(values.begin() + random.between(0, count), std::nanf(""));
    MinMax method;
    method.observe(values);
    CHECK(method.range() == expected);
    CHECK(!detail::extent_of(values).is_finite);
  }
}

TEST_CASE("any source of samples streams, and the threads do not change the ranges") {
  const Model model = plus_one();
  for (const int threads : {1, 3, 10}) {
    CHECK(output_range(model, calibrate(model, Ramp{}, {.threads = threads})) == Interval{1, 100});
    const Model cnn = small_cnn(1);
    const auto measured = [&](int count) {
      return statistics_bytes(
          measure(cnn, noise({6, 6, 3}, 5), {.threads = count, .sample_ranges = true, .histograms = true}));
    };
    CHECK(measured(threads) == measured(1));
  }
}

TEST_CASE("samples with a NaN or infinity are named and left out, by every method") {
  SampleList samples = noise({4}, 10);
  samples[3] = {floats({4}, {0, std::nanf(""), 0, 0})};
  samples[7] = {floats({4}, {0, 0, std::numeric_limits<float>::infinity(), 0})};
  const Model model = plus_one();
  SampleList finite = samples;
  finite.erase(finite.begin() + 7);
  finite.erase(finite.begin() + 3);
  for (const RangeMethod& method : all_methods()) {
    for (const int threads : {1, 4, 10}) {
      const Ranges ranges = calibrate(model, samples, {.threads = threads, .method = method});
      CHECK(ranges.warnings == Warnings{"sample 3 has a NaN or infinity, first in 'x'",
                                        "sample 7 has a NaN or infinity, first in 'x'",
                                        "calibration left out 2 of 10 samples for that reason"});
      CHECK(ranges.graphs == calibrate(model, finite, {.method = method}).graphs);
    }
  }
  CHECK(Quantized{model, samples}.step() <= 2.0F / 255);
}

TEST_CASE("data with nothing finite gives an error, not a scale") {
  const float bad[] = {std::nanf(""), std::numeric_limits<float>::infinity()};  // NOLINT(*-avoid-c-arrays)
  for (const float value : bad)
    CHECK_ERROR((Quantized{plus_one(), {{filled({4}, value)}}}), "no node can be quantized");
}

TEST_CASE("samples may lack axes of 1, and be float64") {
  const Model model = plus_one();
  for (const Shape& shape : {Shape{2, 4}, Shape{2, 1, 4}}) {
    const Samples samples = Samples::stacked({Array::of<double>(shape, {0, 1, 2, 3, 4, 5, 6, -7})});
    CHECK(output_range(model, calibrate(model, samples)) == Interval{-6, 7});
  }
}

TEST_CASE("samples may differ along an open dimension") {
  Model model = plus_one();
  model.main().tensor(model.main().inputs[0]).signature = Shape{1, -1};
  const SampleList samples{{filled({3}, 1)}, {filled({1, 9}, 5)}};
  CHECK(output_range(model, calibrate(model, samples)) == Interval{2, 6});
}

TEST_CASE("samples of different lengths give the histogram of one that holds them all") {
  GraphBuilder builder;
  Random random{3};
  const TensorId x = builder.input("x", f32, {1, 1, 8});
  Model model =
      builder.finish_model({builder.add(FullyConnected{}, {x, builder.constant("w", random.array<float>({4, 8}))})});
  model.main().tensor(x).signature = Shape{1, -1, 8};
  const Array whole = random.array<float>({1, 17, 8});
  const auto rows = [&](int first, int count) {
    return std::vector{Array{f32, {1, count, 8}, whole.bytes.slice(32 * first, 32 * count)}};
  };
  const SampleList parts{rows(0, 3), rows(3, 5), rows(8, 9)};
  const Interval extremes = output_range(model, calibrate(model, SampleList{{whole}}));
  for (const RangeMethod& method : std::vector<RangeMethod>{MinMax{}, Percentile{0, 100}, MovingAverage{}}) {
    CHECK(output_range(model, calibrate(model, parts, {.method = method})) == extremes);
  }
  CHECK(calibrate<LeastError>(model, parts).graphs == calibrate<LeastError>(model, SampleList{{whole}}).graphs);
}

TEST_CASE("ranges cover every round of a loop whose body passes an input on") {
  GraphBuilder builder;
  const auto state = [&] {
    return std::vector{builder.input("i", f32, {1}), builder.input("x", f32, {2}), builder.input("c", f32, {2})};
  };
  const While loop{.condition_graph = 1, .body_graph = 2};
  Model model =
      builder.finish_model(builder.add_multiple(loop, state(), {{.shape = {1}}, {.shape = {2}}, {.shape = {2}}}));
  const TensorId counter = state()[0];
  model.graphs.push_back(builder.finish({builder.add(Less{}, {counter, builder.constant("end", filled({1}, 3))})}));
  const std::vector<TensorId> body = state();
  const TensorId next = builder.add(Add{}, {body[0], builder.constant("one", filled({1}, 1))});
  const TensorId sum = builder.add(Add{}, {body[1], body[2]});
  model.graphs.push_back(builder.finish({next, sum, body[2]}));
  const SampleList samples{{filled({1}, 0), filled({2}, 0), floats({2}, {1, 2})}};
  for (const RangeMethod& method : all_methods()) {
    const Ranges ranges = calibrate(model, samples, {.method = method});
    CHECK(ranges.graphs[2][sum.index()] == Interval{1, 6});
    CHECK(ranges.graphs[2][body[2].index()] == Interval{1, 2});
    CHECK(ranges.graphs[0][model.main().outputs[1].index()] == Interval{3, 6});
  }
}

TEST_CASE("each signature is measured on its own data, and the statistics merge") {
  Model model = plus_one();
  GraphBuilder builder;
  const TensorId negated = builder.add(Neg{}, {builder.input("z", f32, {2})});
  model.graphs.push_back(builder.finish({negated}));
  model.signatures = {{.key = "add"}, {.key = "negate", .graph = 1}};
  Statistics statistics = measure(model, SampleList{{filled({4}, 5)}}, {.signatures = {"add"}});
  CHECK(statistics.ranges(model).graphs[1][negated.index()].empty());
  statistics.merge(measure(model, SampleList{{floats({2}, {1, 2})}}, {.signatures = {"negate"}}));
  CHECK(output_range(model, statistics.ranges(model)) == Interval{6, 6});
  CHECK(statistics.ranges(model).graphs[1][negated.index()] == Interval{-2, -1});
  CHECK_ERROR(measure(model, Ramp{}, {.signatures = {"add", "negate"}}), "signature 'negate': the data for input 0");
  CHECK_ERROR(measure(model, Ramp{}, {.signatures = {"absent"}}), "no signature 'absent'");
}

TEST_CASE("the steps of a stream share their state, until a NaN gets into it") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 1});
  const TensorId one = builder.constant("one", filled({1, 1}, 1));
  Rnn sum;
  sum.activation = Activation::none;
  const TensorId state = builder.constant("state", filled({1, 1}, 0));
  Model model = builder.finish_model({builder.add(sum, {x, one, one, builder.constant("b", filled({1}, 0)), state})});
  model.main().tensor(state).is_variable = true;
  SampleList steps(6, {filled({1}, 1)});
  CHECK(output_range(model, calibrate(model, steps)) == Interval{1, 1});
  CHECK(output_range(model, calibrate(model, steps, {.threads = 2, .keep_state = true})) == Interval{1, 6});
  steps[1] = {filled({1}, std::nanf(""))};
  CHECK(output_range(model, calibrate(model, steps, {.keep_state = true})) == Interval{1, 4});
}

TEST_CASE("progress counts every sample, and may stop the run") {
  std::size_t calls = 0;
  const auto count = [&](std::size_t done, std::size_t total) {
    require(done == ++calls && total == 100, "miscounted");
  };
  calibrate(plus_one(), Ramp{}, {.threads = 3, .progress = count});
  CHECK(calls == 100);
  const auto stop = [&](std::size_t done, std::size_t /*total*/) { require((calls = done) < 5, "stopped"); };
  CHECK_ERROR(calibrate(plus_one(), Ramp{}, {.threads = 3, .progress = stop}), "stopped");
  CHECK(calls == 5);
}

TEST_CASE("the first sample that does not fit is named, on any number of threads") {
  SampleList samples = noise({4}, 12);
  samples[5] = samples[6] = samples[11] = {filled({3}, 0)};
  for (const int threads : {1, 2, 12}) {
    CHECK_ERROR(calibrate(plus_one(), samples, {.threads = threads}), "input 0, sample 5: its samples are float32 [3]");
  }
}

TEST_CASE("a Calibrator and a RangeRule of the user's choose the ranges") {
  struct Doubled {
    Interval operator()(const TensorStatistics& tensor) const { return {tensor.range.min, 2 * tensor.range.max}; }
  };
  const Model model = plus_one();
  CHECK(output_range(model, calibrate<Doubled>(model, Ramp{})) == Interval{1, 200});
  CHECK(output_range(model, calibrate<Histogram>(model, Ramp{}, {.threads = 3})) == Interval{1, 100});
}

TEST_CASE("data that does not fit is an error that names its origin and the cause") {
  const Model model = plus_one();
  const auto with = [&](std::vector<Array> arrays) {
    return calibrate(model, Samples::stacked(std::move(arrays), {"'a.npy'", "'b.npy'"}));
  };
  CHECK_ERROR(with({filled({2, 5}, 0)}), "'a.npy': its samples are float32 [5], and input 'x' takes float32 [1,4]");
  CHECK_ERROR(with({filled({2, 2, 2}, 0)}), "its samples are float32 [2,2]");
  CHECK_ERROR(with({Random{1}.array<std::uint8_t>({2, 4})}), "'a.npy': its samples are uint8 [4]");
  CHECK_ERROR(with({filled({0, 4}, 0)}), "'a.npy' holds no samples");
  CHECK_ERROR(with({filled({}, 0)}), "'a.npy' holds one value");
  CHECK_ERROR(with({filled({2, 4}, 0), filled({2, 4}, 0)}), "the model takes 1 input ('x'), and there is data for 2");
  CHECK_ERROR(with({filled({2, 4}, 0), filled({3, 4}, 0)}), "'b.npy' holds 3 samples, and 'a.npy' holds 2");
}

TEST_CASE("an input of unknown rank takes any shape, and others say when the axes are swapped") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 2, 2, 3});
  const TensorId y = builder.add(Relu{}, {x});
  Model model = builder.finish_model({y});
  const SampleList samples{{filled({3, 2, 2}, 5)}};
  CHECK_ERROR(calibrate(model, samples), "transpose the data");

  model.main().tensor(x) = {.name = "x"};
  model.main().tensor(y).has_rank = true;
  CHECK(calibrate(model, samples).graphs[0][y.index()] == Interval{5, 5});
}

}  // namespace
}  // namespace qgraph::test
