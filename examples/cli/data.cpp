#include "data.hpp"

#include <algorithm>
#include <cmath>

#include "data_formats.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/samples.hpp"
#include "qgraph/quant/detail/fit_sample.hpp"

namespace qgraph::cli {
namespace {

namespace fs = std::filesystem;

Samples read_source(const fs::path& path, const DataUse& use) {
  std::error_code reported_on_reading;
  if (fs::is_directory(path, reported_on_reading)) return read_folder(path, use);
  if (!fs::is_regular_file(path, reported_on_reading)) return read_samples(path);
  const Bytes content = map_file(path);
  if (std::string_view{reinterpret_cast<const char*>(content.data()), content.size()}.starts_with("\x93NUMPY")) {
    return read_samples(path);
  }
  const std::string extension = extension_of(path);
  if (extension == ".h5" || extension == ".hdf5" || is_hdf5(path)) return read_hdf5(path, use);
  if (extension == ".txt" || extension == ".lst" || extension == ".list" || extension.empty())
    return read_list(path, use);
  require(extension != ".zip", quote(path.native()), " is an archive; unpack it, and give the folder");
  if (is_image(path) || extension == ".raw" || extension == ".bin") return read_one_file(path, use);
  return read_samples(path);
}

bool is_float(const Tensor& input) { return detail::is_floating(input.type); }

// Applies --mean and --std.
class Scaling {
 public:
  explicit Scaling(const DataArguments& arguments) : mean_{arguments.mean}, deviation_{arguments.deviation} {
    const std::size_t channels = std::max(mean_.size(), deviation_.size());
    require(mean_.size() == deviation_.size() || std::min(mean_.size(), deviation_.size()) <= 1, "--mean has ",
            mean_.size(), " values, and --std has ", deviation_.size());
    mean_.resize(channels, mean_.empty() ? 0 : mean_[0]);
    deviation_.resize(channels, deviation_.empty() ? 1 : deviation_[0]);
    for (const float mean : mean_) require(std::isfinite(mean), "--mean must be finite, not ", mean);
    for (const float deviation : deviation_) {
      require(std::isfinite(deviation) && deviation > 0, "--std must be finite and above 0, not ", deviation);
    }
  }

  // Of several float inputs, it scales those that get integers, such as the image beside a vector of features.
  void apply(std::vector<Array>& sample, const std::vector<Tensor>& inputs) const {
    if (mean_.empty() || sample.size() != inputs.size()) return;

    const auto float_inputs = std::count_if(inputs.begin(), inputs.end(), is_float);
    require(float_inputs > 0, "--mean and --std are for a float input, and the model has none");
    bool applied = false;
    for (std::size_t at = 0; at < sample.size(); ++at) {
      if (!is_float(inputs[at]) || (float_inputs > 1 && detail::is_floating(sample[at].type))) continue;
      sample[at] = scaled(sample[at]);
      applied = true;
    }
    require(applied, "--mean and --std could mean any of the model's float inputs; scale the data beforehand");
  }

 private:
  // How many values in a row belong to one channel.
  [[nodiscard]] std::size_t run_length(const Shape& shape) const {
    const auto channels = static_cast<int>(mean_.size());
    if (channels == 1) return static_cast<std::size_t>(shape.elements());
    if (shape.rank() >= 1 && shape[-1] == channels) return 1;
    require(shape.rank() >= 3 && shape[-3] == channels, "--mean and --std are for ", channels,
            " channels, and the samples are ", shape);
    return static_cast<std::size_t>(shape.elements(shape.rank() - 2));
  }

  [[nodiscard]] Array scaled(const Array& array) const {
    const bool is_for_fractions = mean_[0] > 0 && mean_[0] < 1 && deviation_[0] < 1;
    require(array.type != ElementType::uint8 || !is_for_fractions,
            "--mean and --std look meant for pixels from 0 to 1, and these are 0 to 255: multiply both by 255");
    std::vector<float> values = detail::converted(array, ElementType::float32).bytes.to_vector<float>();
    const std::size_t run = run_length(array.shape);
    for (std::size_t at = 0; at < values.size();) {
      for (std::size_t channel = 0; channel < mean_.size(); ++channel) {
        for (const std::size_t end = at + run; at < end; ++at) {
          values[at] = (values[at] - mean_[channel]) / deviation_[channel];
        }
      }
    }
    return Array::of(array.shape, std::move(values));
  }

  std::vector<float> mean_;
  std::vector<float> deviation_;
};

// The sources side by side.
struct Joined {
  std::vector<Samples> sources;
  std::vector<Tensor> inputs;
  Scaling scaling;

  [[nodiscard]] std::size_t size() const { return sources[0].size(); }

  std::vector<Array> operator[](std::size_t index) const {
    std::vector<Array> sample;
    for (const Samples& source : sources) {
      for (Array& array : source[index]) sample.push_back(std::move(array));
    }
    scaling.apply(sample, inputs);
    return sample;
  }
};

}  // namespace

Samples load_samples(const DataArguments& arguments, const Graph& graph, bool takes_reals) {
  const std::vector<std::string>& paths = arguments.data;
  if (paths.empty()) return {};
  if (paths.size() > 1) detail::require_data_for_each_input(graph, paths.size());
  Joined joined{.scaling = Scaling{arguments}};
  for (const TensorId id : graph.inputs) joined.inputs.push_back(graph.tensor(id));
  std::vector<std::string> origins;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    const DataUse use{paths.size() == 1 ? joined.inputs : std::vector{joined.inputs[at]}, arguments.bgr};
    const std::size_t size = joined.sources.emplace_back(read_source(paths[at], use)).size();
    origins.push_back(quote(paths[at]));
    require(size > 0, origins[at], " holds no samples");
    require(size == joined.size(), origins[at], " holds ", size, " samples, and ", origins[0], " holds ",
            joined.size());
  }
  origins.resize(std::max(origins.size(), joined.inputs.size()), quote(paths[0]));
  if (takes_reals && std::none_of(joined.inputs.begin(), joined.inputs.end(), is_float)) {
    for (Tensor& input : joined.inputs) {
      if (!input.quantization.empty()) input.type = ElementType::float32;
    }
  }
  return {std::move(joined), std::move(origins)};
}

}  // namespace qgraph::cli
