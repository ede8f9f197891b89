#include "qgraph/quant/compare.hpp"

#include <algorithm>

#include "choices.hpp"
#include "commands.hpp"
#include "compare_text.hpp"
#include "console.hpp"
#include "data.hpp"
#include "progress.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "reports.hpp"

namespace qgraph::cli {
namespace {

// Converters join the names of fused nodes into very long ones.
std::string shortened(const std::string& name) {
  constexpr std::size_t most = 56;
  if (name.size() <= most) return name;
  std::size_t end = most - 3;
  while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xc0U) == 0x80) --end;
  return name.substr(0, end) + "...";
}

void print_outputs(const Comparison& comparison) {
  const auto& outputs = comparison.outputs;
  const bool labelled =
      std::any_of(outputs.begin(), outputs.end(), [](const auto& it) { return it.accuracy.has_value(); });
  std::vector<Row> rows{{"output", "SQNR dB", "max error", "top-1 agreement"}};
  if (labelled) rows[0].insert(rows[0].end(), {"accuracy of A", "accuracy of B"});
  for (const OutputComparison& output : outputs) {
    rows.push_back({shortened(output.name), output.is_real ? decibels(output.sqnr) : "", significant(output.max_error),
                    percent(output.agreement), percent(output.reference_accuracy), percent(output.accuracy)});
  }
  print_table(rows, "lrrrrr");
}

void print_layers(const Comparison& comparison, std::size_t count) {
  std::vector<const LayerComparison*> worst = worst_layers(comparison, count);
  if (worst.empty()) return print(text("\nNone of ", comparison.layers.size(), " layers has an error to speak of."));
  print(text("\nThe worst ", worst.size(), " of ", comparison.layers.size(), " layers, by their own error:"));
  std::vector<Row> rows{{"node", "operator", "own dB", "accumulated", "clipped", "range used", "cause", "tensor"}};
  for (const LayerComparison* layer : worst) {
    rows.push_back({layer->node ? text(layer->node.index()) : "", layer->operation, decibels(layer->own_sqnr),
                    decibels(layer->accumulated_sqnr), percent(layer->clipped), percent(layer->range_used),
                    name_of(layer->cause), shortened(layer->name)});
  }
  print_table(rows, "rlrrrrll");
  print("\nWhat to try:");
  worst.resize(std::min<std::size_t>(worst.size(), 5));
  for (const Advice& advice : advise(worst)) {
    std::string labels;
    for (const LayerComparison* layer : advice.layers) labels += (labels.empty() ? "" : ", ") + label_of(*layer);
    print(text("- ", labels, ": ", advice.action));
  }
}

}  // namespace

int compare(const CompareArguments& arguments) {
  refuse_to_replace("--html", arguments.html, arguments.data.data);
  refuse_to_replace("--html", arguments.html, {arguments.reference, arguments.model, arguments.labels});
  const Model reference = read_model(arguments.reference);
  const Model model = read_model(arguments.model);
  const Samples samples = load_samples(arguments.data, reference.main(), true);
  CompareOptions options{.layers = arguments.top > 0,
                         .labelled_output = arguments.labelled_output,
                         .threads = arguments.threads,
                         .progress = Progress{"comparing"}};
  if (!arguments.labels.empty()) options.labels = read_npy(arguments.labels);
  if (!arguments.target.empty()) options.target = target_named(arguments.target, model.format);
  const Comparison comparison =
      with_context([&] { return text("comparing ", quote(arguments.model), " with ", quote(arguments.reference)); },
                   [&] { return qgraph::compare(reference, model, samples, options); });
  warn(comparison.warnings);
  if (arguments.json) {
    print_json(comparison);
  } else {
    print_outputs(comparison);
    if (options.layers) print_layers(comparison, static_cast<std::size_t>(arguments.top));
  }
  if (!arguments.html.empty()) {
    const std::string page = comparison_page(comparison, arguments.reference, arguments.model);
    replace_file(arguments.html, std::as_bytes(std::span{page}));
  }
  return success;
}

}  // namespace qgraph::cli
