#include "goal.hpp"

#include <filesystem>

#include "choices.hpp"
#include "compare_text.hpp"
#include "config.hpp"
#include "console.hpp"
#include "data.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/quant/mixed_precision.hpp"

namespace qgraph::cli {
namespace {

std::string layer_count(std::size_t count) { return text(count, count == 1 ? " layer" : " layers"); }

[[noreturn]] void fail_to_reach(const QuantizeArguments& arguments, const PrecisionChoice& choice, const Model& model) {
  std::string hints;
  const bool has_narrow_ports =
      arguments.io != "float" && (arguments.input_type.empty() || arguments.output_type.empty());
  if (has_narrow_ports) hints += "\n  8-bit inputs and outputs lose some of it: try --io float.";
  if (choice.stuck > 0) {
    hints +=
        text("\n  ", layer_count(choice.stuck), " must stay at 8 bits, for lack of a 16-bit kernel or a unique name.");
  }
  if (model.graphs.size() > 1) hints += "\n  Only layers of the main graph are raised.";
  fail(*arguments.min_sqnr, " dB is out of reach: the worst output has ", decibels(choice.narrow_sqnr),
       " dB at 8 bits, and ", decibels(choice.sqnr), " dB with all ", layer_count(choice.candidates),
       " raised to 16. Nothing was written.", hints,
       "\n  'qgraph compare' shows which layers lose the rest, and --config can keep those in float.");
}

// The user may have edited an earlier config, so only a name that they gave is replaced.
std::string config_path(const QuantizeArguments& arguments, const std::string& content) {
  if (!arguments.save_config.empty()) return arguments.save_config;
  for (int number = 1;; ++number) {
    std::string path = text(arguments.out, number == 1 ? "" : text(".", number), ".json");
    if (!std::filesystem::exists(path)) return path;
    if (std::filesystem::is_regular_file(path) && map_file(path) == Bytes::copy(content)) return path;
  }
}

// If the model cannot be written, a new config goes again, and an old one stays as it is.
void write_both(const QuantizeArguments& arguments, const Model& model, const std::string& path,
                const std::string& content) {
  const bool is_new = !std::filesystem::exists(path);
  if (is_new) replace_file(path, std::as_bytes(std::span{content}));
  try {
    write_model(model, arguments.out, {.origins = arguments.origins});
  } catch (...) {
    if (is_new) std::filesystem::remove(path);
    throw;
  }
  if (!is_new) replace_file(path, std::as_bytes(std::span{content}));
}

}  // namespace

int quantize_to_goal(const QuantizeArguments& arguments, Model model, const Samples& samples, const TargetInfo& target,
                     const SchemeInfo& scheme, const RecipeOptions& options) {
  for (const std::vector<std::string>& others : {{arguments.in, arguments.out},
                                                 arguments.calibration.data,
                                                 arguments.calibration.statistics,
                                                 arguments.goal_data}) {
    refuse_to_replace("--save-config", arguments.save_config, others);
  }
  DataArguments goal_data = arguments.calibration;
  goal_data.data = arguments.goal_data;
  const PrecisionGoal goal{*arguments.min_sqnr,
                           goal_data.data.empty() ? Samples{} : load_samples(goal_data, model.main()),
                           [](std::size_t layers, double sqnr) {
                             tell(text("with ", layer_count(layers), " at 16 bits: ", decibels(sqnr), " dB"));
                           }};
  require(goal_data.data.empty() || goal.samples.size() > 0, goal.samples.origin(0), " holds no samples");
  const PrecisionChoice choice = about_file(arguments.in, [&] {
    return qgraph::quantize_to_goal(model, samples, target, scheme, options, goal, builtin_kernels());
  });
  warn(choice.report.warnings);
  if (!choice.reached) fail_to_reach(arguments, choice, model);

  // Ranges from the command line stay there, so that the same line works with this config.
  QuantizeOptions saved;
  if (!arguments.config.empty()) read_config(arguments.config, scheme.activation, saved);
  saved.layers = choice.layers;
  const std::string content = config_text(saved);
  const std::string path = config_path(arguments, content);
  write_both(arguments, model, path, content);
  print(choice.report.summary());
  print(text(choice.wide_layers, " of ", layer_count(choice.candidates), " raised to 16 bits: ", decibels(choice.sqnr),
             " dB on ", goal_data.data.empty() ? "the calibration samples" : "--goal-data", ", from ",
             decibels(choice.narrow_sqnr), " dB\nTo repeat or edit this choice, pass --config ", quote(path),
             " in place of --min-sqnr."));
  return success;
}

}  // namespace qgraph::cli
