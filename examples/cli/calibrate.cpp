#include "calibration.hpp"
#include "choices.hpp"
#include "console.hpp"
#include "data.hpp"
#include "progress.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/quant/recipe.hpp"

namespace qgraph::cli {
namespace {

// Its arguments look like those of `quantize`, and a slip must not cost a model or its data.
void require_room_for_statistics(const std::filesystem::path& out) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(out, absent)) return;
  const Bytes content = map_file(out);
  require(content.empty() || detail::looks_like_statistics(content), quote(out.native()),
          " holds something other than statistics; remove it, or choose another name");
}

bool has_state(const Model& model) {
  for (const Graph& graph : model.graphs) {
    for (const TensorId id : graph.tensors()) {
      if (graph.tensor(id).is_variable || graph.tensor(id).type == ElementType::resource) return true;
    }
  }
  return false;
}

}  // namespace

CalibrateOptions calibration_options(const CalibrationArguments& arguments) {
  CalibrateOptions options{.threads = arguments.threads,
                           .signatures = arguments.signatures,
                           .keep_state = arguments.keep_state,
                           .progress = Progress{"calibrating"}};
  if (arguments.statistics.empty()) return options;
  Statistics total;
  for (const std::string& path : arguments.statistics) {
    const Bytes content = map_file(path);
    const Statistics part = about_file(path, [&] { return read_statistics(content); });
    with_context([&] { return quote(arguments.statistics[0]) + " and " + quote(path); }, [&] { total.merge(part); });
  }
  options.statistics = std::make_shared<const Statistics>(std::move(total));
  return options;
}

std::optional<RangeMethod> range_method(const MethodArguments& arguments, const SchemeInfo& scheme) {
  const std::string& name = arguments.name;
  require(name == "percentile" || !(arguments.min_percentile || arguments.max_percentile),
          "--min-percentile and --max-percentile are for --method percentile");
  require(name == "moving-average" || !(arguments.average_batch || arguments.average_weight),
          "--moving-avg-batch and --moving-avg-const are for --method moving-average");
  if (name == "percentile") {
    return Percentile{arguments.min_percentile.value_or(Percentile{}.min),
                      arguments.max_percentile.value_or(Percentile{}.max)};
  }
  if (name == "moving-average") {
    return MovingAverage{arguments.average_batch.value_or(MovingAverage{}.batch),
                         arguments.average_weight.value_or(MovingAverage{}.weight)};
  }
  if (name == "least-error") return LeastError{bits_of(scheme.activation), scheme.symmetric_activations};
  if (name == "minmax") return MinMax{};
  return std::nullopt;
}

Samples calibration_samples(const CalibrationArguments& arguments, const Model& model) {
  if (!arguments.data.empty() && !arguments.keep_state && has_state(model)) {
    warn(
        {"the model has state, and each sample starts from a fresh one; if they are steps of a stream, use "
         "--keep-state"});
  }
  if (arguments.signatures.empty()) return load_samples(arguments, model.main());
  std::string known;
  for (const Signature& signature : model.signatures) {
    if (signature.key == arguments.signatures[0]) {
      return load_samples(arguments, model.graphs[model.index_of(signature.graph)]);
    }
    known += " " + quote(signature.key);
  }
  fail("the model has no signature ", quote(arguments.signatures[0]), "; it has", known.empty() ? " none" : known);
}

int calibrate(const CalibrateArguments& arguments) {
  if (arguments.calibration.data.empty() && arguments.calibration.statistics.empty()) {
    tell("qgraph: --data or --statistics is required\nSee 'qgraph calibrate --help'.");
    return bad_usage;
  }
  require_room_for_statistics(arguments.out);
  Model model = read_model(arguments.model);
  const Samples samples = calibration_samples(arguments.calibration, model);
  CalibrateOptions options = calibration_options(arguments.calibration);
  options.sample_ranges = options.histograms = true;
  Statistics total = options.statistics ? *options.statistics : Statistics{};
  about_file(arguments.model, [&] {
    const TargetInfo& target = find_target(target_named(arguments.target, model.format).name);
    RecipeOptions recipe;
    recipe.optimize = !arguments.no_optimize;
    recipe.format = target.rules.runtime == Runtime::one ? Format::circle : Format::tflite;
    warn(prepare_by_recipe(model, target, target.schemes.at(0), recipe, builtin_kernels()));
    if (options.statistics) static_cast<void>(total.ranges(model));  // Throws for those of another model.
    if (options.statistics && samples.size() == 0) return;
    const Statistics measured = measure(model, samples, options);
    warn(measured.warnings);
    total.merge(measured);
  });
  replace_file(arguments.out, statistics_bytes(total).span());
  return success;
}

}  // namespace qgraph::cli
