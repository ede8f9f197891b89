#include <limits>

#include "quant/support.hpp"

namespace qgraph::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

// Dense near 0, with long tails.
std::vector<float> tailed(Random& random, std::size_t count, float scale) {
  std::vector<float> values(count);
  for (float& value : values) value = std::log(random.real(1e-6F, 1)) * random.pick({-scale, -scale, 0.0F, scale / 3});
  return values;
}

TensorStatistics with_samples(std::vector<Interval> ranges) {
  return {.range = {-99, 99}, .sample_ranges = std::move(ranges)};
}

TensorStatistics with_values(const std::vector<float>& values) {
  TensorStatistics tensor;
  tensor.histogram.observe(values);
  tensor.range = tensor.histogram.range();
  return tensor;
}

// Of really rounding each value to one of `steps + 1` levels.
double squared_error(const std::vector<float>& values, Interval range, double steps) {
  const double step = (range.max - range.min) / steps;
  double sum = 0;
  for (const float value : values) {
    sum += std::pow(std::round(std::clamp(value, range.min, range.max) / step) * step - value, 2);
  }
  return sum;
}

Statistics measure_all(const Model& model, SampleList samples) {
  return measure(model, std::move(samples), {.sample_ranges = true, .histograms = true});
}

TEST_CASE("a histogram counts each finite value in its bin, however they are grouped") {
  Random random{1};
  for (const float scale : {1e-42F, 1e-36F, 1.0F, 1e30F}) {
    std::vector<float> all{infinity, std::nanf(""), -infinity};
    Histogram forward;
    Histogram backward;
    for (const float factor : {1.0F, 1e-7F, 300.0F, 0.1F, 1e6F}) {
      const std::vector<float> values =
          tailed(random, static_cast<std::size_t>(random.between(1, 700)), scale * factor);
      all.insert(all.end(), values.begin(), values.end());
      forward.observe(values);
      Histogram part;
      part.observe(values);
      part.merge(backward);
      backward = part;
    }
    Histogram whole;
    whole.observe(all);
    CHECK(forward == whole);
    CHECK(backward == whole);

    all.erase(all.begin(), all.begin() + 3);
    std::sort(all.begin(), all.end());
    CHECK(whole.range() == Interval{all.front(), all.back()});
    std::size_t next = 0;
    for (const auto& [low, high, count] : whole.bins()) {
      REQUIRE(next + count <= all.size());
      CHECK((low <= all[next] && all[next + count - 1] <= high));
      if (low > 0) CHECK(high - low <= low / 64);
      next += count;
    }
    CHECK(next == all.size());
  }
}

TEST_CASE("percentiles and moving averages are of the samples' extremes") {
  const TensorStatistics tensor = with_samples({{-4, 10}, {0, 50}, {-8, 20}, {-2, 40}, {-6, 30}});
  // As numpy.percentile gives them.
  CHECK(Percentile{}(tensor) == Interval{-7.92F, 49.6F});
  CHECK(Percentile{0, 100}(tensor) == Interval{-8, 50});
  CHECK(Percentile{50, 62.5}(tensor) == Interval{-4, 35});
  CHECK(Percentile{}(with_samples({{1, 2}})) == Interval{1, 2});
  CHECK(Percentile{}(with_samples({{-infinity, 2}, {-infinity, 2}})) == Interval{-infinity, 2});
  CHECK_ERROR((Percentile{1, 101}(tensor)), "0 to 100");
  // The batches are [-4, 50], [-8, 40] and [-6, 30].
  CHECK(MovingAverage{2, 0.25}(tensor) == Interval{-5.25F, 43.125F});
  CHECK(MovingAverage{}(tensor) == Interval{-8, 50});
  CHECK_ERROR(MovingAverage{0}(tensor), "1 sample or more");
}

TEST_CASE("a percentile passes over the padding of a maximum, as ONE's does") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {3});
  const Model model = builder.finish_model({builder.add(Relu{}, {x})});
  const SampleList samples{{floats({3}, {-1, std::numeric_limits<float>::lowest(), 2})}};
  CHECK(calibrate<Percentile>(model, samples).graphs[0][x.index()] == Interval{-1, 2});
}

TEST_CASE("the range of least error is as good as a search that really rounds") {
  Random random{2};
  const std::vector<float> values = tailed(random, 3000, 1);
  const TensorStatistics tensor = with_values(values);
  const auto [low, high] = tensor.range;
  for (const int bits : {3, 4, 6}) {
    const double steps = (1 << bits) - 1;
    double least = infinity;
    double least_symmetric = infinity;
    for (const float upper : {0.3F, 0.4F, 0.5F, 0.6F, 0.7F, 0.8F, 0.9F, 1.0F}) {
      least_symmetric = std::min(least_symmetric, squared_error(values, {-high * upper, high * upper}, steps - 1));
      for (const float lower : {0.4F, 0.6F, 0.8F, 1.0F}) {
        least = std::min(least, squared_error(values, {low * lower, high * upper}, steps));
      }
    }
    const Interval chosen = LeastError{bits}(tensor);
    CHECK(chosen.max < high);
    CHECK(squared_error(values, chosen, steps) < 1.1 * least);
    const float limit = LeastError{bits, true}(tensor).max;
    CHECK(squared_error(values, {-limit, limit}, steps - 1) < 1.1 * least_symmetric);
  }
  CHECK(LeastError{16}(tensor) == tensor.range);
  CHECK(LeastError{2}(with_values({-1e9F, -1, 0, 1})) == Interval{-1e9F, 1});
  CHECK(LeastError{}(with_values({0, 0})) == Interval{0, 0});
}

TEST_CASE("statistics that are saved and merged give the ranges of one run") {
  const Model model = small_cnn(1);
  const SampleList samples = noise({6, 6, 3}, 9);
  const Statistics whole = measure_all(model, samples);
  Statistics merged;
  merged.merge(read_statistics(statistics_bytes(measure_all(model, {samples.begin(), samples.begin() + 4}))));
  merged.merge(read_statistics(statistics_bytes(measure_all(model, {samples.begin() + 4, samples.end()}))));
  CHECK(merged.samples == 9);
  for (const RangeMethod& method : std::vector<RangeMethod>{MinMax{}, Percentile{}, MovingAverage{2}, LeastError{4}}) {
    const Ranges reused = calibrate(model, {}, {.method = method, .statistics = std::make_shared<Statistics>(merged)});
    CHECK(reused.graphs == calibrate(model, samples, {.method = method}).graphs);
  }
  const Channels& channels = merged.tensors[0].channels;
  CHECK(channels.rows == 9 * 36);
  CHECK(channels.each.at(2).range == whole.tensors[0].channels.each.at(2).range);
  CHECK(channels.each.at(2).mean == doctest::Approx(whole.tensors[0].channels.each.at(2).mean));
  CHECK_ERROR(measure(model, samples).ranges(model, LeastError{}), "needs histograms");
  CHECK_ERROR(measure(model, samples).ranges(model, Percentile{}), "needs the range of each sample");
}

TEST_CASE("statistics are refused for a model with other weights or options, not for other names") {
  Model model = small_cnn(1);
  Statistics statistics = measure(model, noise({6, 6, 3}, 1));
  CHECK_ERROR(statistics.ranges(small_cnn(2)), "of another model");
  CHECK_ERROR(statistics.merge(measure(small_cnn(2), noise({6, 6, 3}, 1))), "of different models");
  model.main().tensor(model.main().inputs[0]).name = "renamed";
  CHECK(!statistics.ranges(model).graphs.empty());
  model.main().operation(model.main().nodes().back()).set(Softmax{.beta = 2});
  CHECK_ERROR(statistics.ranges(model), "of another model");
}

TEST_CASE("a file of statistics that is cut or changed anywhere is refused") {
  const Bytes file = statistics_bytes(measure(small_cnn(1), noise({6, 6, 3}, 2), {.sample_ranges = true}));
  for (std::size_t at = 0; at < file.size(); at += at < 100 ? 1 : 7) {
    std::vector<std::uint8_t> changed = file.to_vector<std::uint8_t>();
    changed[at] ^= 0x40U;
    CHECK_ERROR(read_statistics(Bytes::own(changed)), at < 8 ? "not a file of" : at < 12 ? "has version" : "damaged");
    CHECK_ERROR(read_statistics(file.slice(0, at)), at < 8 ? "not a file of" : "cut short");
  }
}

}  // namespace
}  // namespace qgraph::test
