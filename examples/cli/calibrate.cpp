#include "calibration.hpp"
#include "choices.hpp"
#include "console.hpp"
#include "data.hpp"
#include "progress.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"

namespace qgraph::cli {

CalibrateOptions calibration_options(const CalibrationArguments& arguments) {
  CalibrateOptions options{
      .threads = arguments.threads, .signatures = arguments.signatures, .progress = Progress{"calibrating"}};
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

Samples calibration_samples(const CalibrationArguments& arguments, const Model& model) {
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
  Model model = read_model(arguments.model);
  const Samples samples = calibration_samples(arguments.calibration, model);
  CalibrateOptions options = calibration_options(arguments.calibration);
  options.sample_ranges = options.histograms = true;
  Statistics total = options.statistics ? *options.statistics : Statistics{};
  about_file(arguments.model, [&] {
    warn(qgraph::optimize(model, {.target = target_named(arguments.target, model.format)}));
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
