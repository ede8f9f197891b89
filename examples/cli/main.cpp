#include <CLI/CLI.hpp>
#include <csignal>
#include <exception>
#include <limits>
#include <memory>
#include <new>

#include "commands.hpp"
#include "console.hpp"
#include "qgraph/core/version.hpp"

namespace qgraph::cli {
namespace {

// One subcommand while its options are declared. If it is chosen, its function runs once all arguments are parsed.
template <class Arguments>
struct Subcommand {
  CLI::App& app;
  Arguments& arguments;
};

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "qgraph " + std::string{library_version});
    app_.require_subcommand(0, 1);
    app_.footer("'qgraph SUBCOMMAND --help' lists its options, with an example.");
  }

  template <class Arguments>
  Subcommand<Arguments> add(const char* name, const char* description, int (*function)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    CLI::App* const app = app_.add_subcommand(name, description);
    app->callback([this, function, arguments] { status_ = function(*arguments); });
    return {*app, *arguments};
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const std::string chosen = app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ";
      tell(std::string{"qgraph: "} + error.what() + "\nSee 'qgraph " + chosen + "--help'.");
      return bad_usage;
    }
    if (app_.get_subcommands().empty()) tell(app_.help());
    return status_;
  }

 private:
  CLI::App app_{"Optimize, quantize, verify and run Circle and TFLite models", "qgraph"};
  int status_ = bad_usage;
};

// The help ends with one use of the subcommand. A test runs them all, in order.
void add_example(CLI::App& app, const std::string& arguments) {
  app.footer("Example:\n  qgraph " + app.get_name() + " " + arguments);
}

void add_model(CLI::App& app, std::string& model) {
  app.add_option("MODEL", model, "A .tflite or .circle file")->required();
}

void add_in_and_out(CLI::App& app, ConvertArguments& arguments) {
  app.add_option("IN", arguments.in, "A .tflite or .circle file")->required();
  app.add_option("OUT", arguments.out, "The file to write; its extension, .tflite or .circle, picks the format")
      ->required();
  app.add_flag("--origins", arguments.origins, "Record which source nodes each node came from, in ONE's tables");
}

void add_target(CLI::App& app, std::string& target) {
  app.add_option("--target", target, "The device's runtime; by default one for .circle and litert for .tflite")
      ->check(CLI::IsMember(target_names()));
}

void add_threads(CLI::App& app, int& threads) {
  app.add_option("--threads", threads, "Threads to compute on")->check(CLI::Range(1, 1024))->capture_default_str();
}

// An option that is given once for each value, so that it never swallows a positional argument.
CLI::Option* add_repeated(CLI::App& app, const char* name, std::vector<std::string>& values, const char* description) {
  return app.add_option(name, values, description)->allow_extra_args(false);
}

CLI::Option* add_data(CLI::App& app, DataArguments& arguments) {
  CLI::Option* const data = add_repeated(
      app, "--data", arguments.data,
      "Samples: a .npy, HDF5 or list file, or a folder of images, .npy or raw files; once, or once for each input");
  const auto add_numbers = [&](const char* name, std::vector<float>& values, const char* description) {
    app.add_option(name, values, description)->allow_extra_args(false)->delimiter(',')->needs(data);
  };
  add_numbers("--mean", arguments.mean,
              "Subtract this from the data (pixels are 0 to 255); one value, or one a channel");
  add_numbers("--std", arguments.deviation, "Then divide by this; one value, or one a channel, with commas");
  app.add_flag("--bgr", arguments.bgr, "Decode images as blue, green, red")->needs(data);
  return data;
}

void add_calibration(CLI::App& app, CalibrationArguments& arguments) {
  CLI::Option* const data = add_data(app, arguments);
  add_repeated(app, "--signature", arguments.signatures, "A signature to run on the data, in place of the main graph")
      ->needs(data);
  app.add_flag("--keep-state", arguments.keep_state, "The samples are the steps of one stream, for a model with state")
      ->needs(data);
  add_repeated(app, "--statistics", arguments.statistics, "A file from 'qgraph calibrate'; several are merged");
  app.add_option("--threads", arguments.threads, "Threads to compute on; by default all")->check(CLI::Range(1, 1024));
}

void add_execution(CLI::App& app, ExecutionArguments& arguments) {
  add_model(app, arguments.model);
  add_repeated(app, "--input", arguments.inputs, "A .npy file; once for each model input, in order");
  app.add_option("--signature", arguments.signature, "The signature to run, in place of the main graph");
  add_target(app, arguments.target);
  app.add_option("--kernels", arguments.kernels, "The kernels to use")
      ->check(CLI::IsMember(kernel_names()))
      ->capture_default_str();
  add_threads(app, arguments.threads);
  app.add_option("--max-loop-iterations", arguments.max_loop_iterations, "Fail once While loops pass this in one run")
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description("0 or more"));
}

void add_info(Parser& parser) {
  auto [app, arguments] = parser.add("info", "Show inputs, outputs, operators, sizes, multiply-adds and arena", info);
  add_example(app, "net.tflite");
  add_model(app, arguments.model);
  add_target(app, arguments.target);
  CLI::Option* const json = app.add_flag("--json", arguments.json, "Print JSON");
  app.add_flag("--dot", arguments.dot, "Print the graph for Graphviz")->excludes(json);
}

void add_convert(Parser& parser) {
  auto [app, arguments] = parser.add("convert", "Convert between Circle and TFLite", convert);
  add_example(app, "net.tflite net.circle");
  add_in_and_out(app, arguments);
}

void add_optimize(Parser& parser) {
  auto [app, arguments] = parser.add("optimize", "Rewrite the graph, keeping its results", optimize);
  add_example(app, "net.tflite fast.tflite");
  add_in_and_out(app, arguments);
  add_target(app, arguments.target);
  add_repeated(app, "--passes", arguments.passes, "Passes to run, with commas; by default all that suit the target")
      ->delimiter(',')
      ->check(check_pass_name);
  app.footer(list_passes() + "\n\n" + app.get_footer());
}

void add_calibrate(Parser& parser) {
  auto [app, arguments] = parser.add("calibrate", "Measure a model on samples, or merge such statistics", calibrate);
  add_example(app, "net.tflite net.stats --data samples.npy");
  add_model(app, arguments.model);
  app.add_option("OUT", arguments.out, "The file to write, for 'quantize --statistics'")->required();
  add_calibration(app, arguments.calibration);
  app.add_option("--target", arguments.target, "The one of 'quantize'; by default one for Circle and litert for TFLite")
      ->check(CLI::IsMember(target_names()));
  app.add_flag("--no-optimize", arguments.no_optimize, "Measure the model as it is");
}

CLI::Option* add_choice(CLI::App& app, const char* name, std::string& value, const char* description,
                        const std::vector<std::string>& choices) {
  return app.add_option(name, value, description)->check(CLI::IsMember(choices))->capture_default_str();
}

void add_granularity(CLI::App& app, std::string& granularity) {
  add_choice(app, "--granularity", granularity, "One weight scale for each layer, or for each channel",
             {"layer", "channel"});
}

void add_scheme(CLI::App& app, SchemeArguments& arguments) {
  add_in_and_out(app, arguments);
  add_choice(app, "--scheme", arguments.scheme, "The types to quantize to", scheme_names())->required();
  add_granularity(app, arguments.granularity);
  add_choice(app, "--recipe", arguments.recipe, "The least loss, min/max with nearest rounding, or ONE's numbers",
             {"accurate", "plain", "one"});
  app.add_option("--config", arguments.config,
                 "A JSON file with schemes for layers and ranges for tensors; ONE's will do");
  add_target(app, arguments.target);
}

void add_tensors(CLI::App& app, TensorArguments& arguments) {
  app.add_option("--set-range", arguments.ranges, "Give a tensor this range")
      ->allow_extra_args(false)
      ->type_name("NAME MIN MAX");
  app.add_option("--set-scale", arguments.scales, "Give a tensor this scale and zero point")
      ->allow_extra_args(false)
      ->type_name("NAME SCALE ZERO");
  app.add_option("--copy-scale", arguments.copies, "Give a tensor the scale and zero point of another")
      ->allow_extra_args(false)
      ->type_name("FROM TO");
}

void add_method(CLI::App& app, MethodArguments& arguments) {
  CLI::Option* const method =
      add_choice(app, "--method", arguments.name, "How ranges are chosen; by default as the recipe does",
                 {"minmax", "percentile", "moving-average", "least-error"});
  const auto add = [&](const char* name, auto& value, const char* description, const CLI::Range& range) {
    app.add_option(name, value, description)->check(range)->needs(method);
  };
  add("--min-percentile", arguments.min_percentile, "Of the samples' minima; by default 1", CLI::Range(0.0, 100.0));
  add("--max-percentile", arguments.max_percentile, "Of the samples' maxima; by default 99", CLI::Range(0.0, 100.0));
  add("--moving-avg-batch", arguments.average_batch, "Samples in a batch; by default 16", CLI::Range(1, 1'000'000));
  add("--moving-avg-const", arguments.average_weight, "The weight of a new batch; by default 0.1",
      CLI::Range(0.0, 1.0));
}

void add_quantize(Parser& parser) {
  auto [app, arguments] = parser.add("quantize", "Optimize, calibrate, quantize and verify", quantize);
  add_example(app, "net.tflite small.tflite --data samples.npy --scheme s8");
  add_scheme(app, arguments);
  add_calibration(app, arguments.calibration);
  add_method(app, arguments.method);
  app.add_flag("--no-data", arguments.no_data, "All ranges are learned, recorded in the model, or set")
      ->excludes("--data", "--statistics");
  add_choice(app, "--io", arguments.io, "The type of the model's inputs and outputs", {"quantized", "float"});
  const std::vector<std::string> types{"float32", "uint8", "int8", "int16"};
  add_choice(app, "--input-type", arguments.input_type, "The type of the inputs, in place of --io", types);
  add_choice(app, "--output-type", arguments.output_type, "The type of the outputs, in place of --io", types);
  add_tensors(app, arguments.tensors);
  app.add_flag("--strict", arguments.strict, "Fail if a node would stay in float, unless --config asks for that");
  app.add_flag("--no-optimize", arguments.no_optimize, "Calibrate the model as it is");
  CLI::Option* const goal = app.add_option("--min-sqnr", arguments.min_sqnr,
                                           "Give 16 bits to the fewest layers that bring each output to so many dB");
  add_repeated(app, "--goal-data", arguments.goal_data, "Samples to measure that on; by default --data")->needs(goal);
  app.add_option("--save-config", arguments.save_config, "Where to write that choice; by default OUT.json")
      ->needs(goal);
  app.add_option("--without", arguments.without, "Methods that the accurate recipe leaves out")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"rewrites", "equalization", "ranges", "bias", "refit", "scales", "compensation"}));
}

void add_fake_quantize(Parser& parser) {
  auto [app, arguments] =
      parser.add("fake-quantize", "Round the weights as quantizing would, and keep them in float32", fake_quantize);
  add_example(app, "net.tflite rounded.tflite --scheme s8");
  add_scheme(app, arguments);
}

void add_quantize_weights(Parser& parser) {
  auto [app, arguments] =
      parser.add("quantize-weights", "Store only the weights in a smaller type; needs no data", quantize_weights);
  add_example(app, "net.tflite half.tflite --to float16");
  add_in_and_out(app, arguments);
  add_choice(app, "--to", arguments.type, "The type of the weights", {"int8", "float16"})->required();
  add_granularity(app, arguments.granularity);
  app.add_flag("--dynamic", arguments.dynamic, "Have LiteRT compute in int8, quantizing each input as it runs");
  add_target(app, arguments.target);
}

void add_set_scales(Parser& parser) {
  auto [app, arguments] = parser.add("set-scales", "Change the parameters of tensors in a quantized model", set_scales);
  add_example(app, "small.tflite changed.tflite --set-range image -1 1");
  add_in_and_out(app, arguments);
  add_tensors(app, arguments.tensors);
  add_target(app, arguments.target);
}

void add_requantize(Parser& parser) {
  auto [app, arguments] = parser.add("requantize", "Store the same values in the other 8-bit type", requantize);
  add_example(app, "small.tflite small.circle --to u8");
  add_in_and_out(app, arguments);
  add_choice(app, "--to", arguments.to, "uint8 or int8", {"u8", "s8"})->required();
  add_target(app, arguments.target);
}

void add_verify(Parser& parser) {
  auto [app, arguments] = parser.add("verify", "List every rule of the target that the model breaks", verify);
  add_example(app, "small.tflite --target micro");
  add_model(app, arguments.model);
  add_target(app, arguments.target);
  app.add_option("--scheme", arguments.scheme, "The scheme that every quantized node must have")
      ->check(CLI::IsMember(scheme_names()));
  app.add_flag("--strict", arguments.strict, "Also fail if a node cannot be checked");
  app.add_flag("--json", arguments.json, "Print JSON");
}

void add_compare(Parser& parser) {
  auto [app, arguments] = parser.add("compare", "Measure the error of each layer and output of B against A", compare);
  add_example(app, "net.tflite small.tflite --data test.npy --labels labels.npy --html report.html");
  app.add_option("A", arguments.reference, "The reference, usually the float model")->required();
  app.add_option("B", arguments.model, "The model to judge")->required();
  add_data(app, arguments.data)->required();
  CLI::Option* const labels = app.add_option("--labels", arguments.labels, "A .npy file with each sample's class");
  app.add_option("--labels-output", arguments.labelled_output,
                 "Their output's position; by default the first that fits")
      ->needs(labels);
  app.add_option("--top", arguments.top, "How many of the worst layers to print; 0 compares only the outputs")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str();
  app.add_option("--html", arguments.html, "Also write a page with charts and a table of all layers");
  app.add_flag("--json", arguments.json, "Print JSON, with all layers");
  add_target(app, arguments.target);
  app.add_option("--threads", arguments.threads, "Threads to compute on; by default all")->check(CLI::Range(1, 1024));
}

void add_run(Parser& parser) {
  auto [app, arguments] = parser.add("run", "Run once, from a fresh state", run);
  add_example(app, "net.tflite --input image.npy --output-dir results");
  add_execution(app, arguments);
  app.add_option("--output-dir", arguments.output_dir, "The folder for 0.npy, 1.npy, ...")->required();
}

// CLI::Range lets NaN through.
std::string check_seconds(const std::string& value) {
  const double seconds = std::strtod(value.c_str(), nullptr);
  return seconds >= 0 && seconds <= 86400 ? "" : value + " is not from 0 to 86400";
}

void add_bench(Parser& parser) {
  auto [app, arguments] = parser.add("bench", "Time whole runs, on seeded inputs or on --input", bench);
  add_example(app, "small.tflite --seconds 0.2 --profile");
  add_execution(app, arguments);
  app.add_option("--seconds", arguments.seconds, "How long to measure")->check(check_seconds)->capture_default_str();
  app.add_flag("--profile,--layers", arguments.layers, "Also time each node, and compare it with the processor's peak");
  app.add_flag("--json", arguments.json, "Print JSON");
}

}  // namespace
}  // namespace qgraph::cli

int main(int argc, char** argv) {
  using namespace qgraph::cli;
  // Past a limit on file size, a write should fail and be cleaned up, rather than kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    Parser parser;
    for (const auto add :
         {add_info, add_convert, add_optimize, add_calibrate, add_quantize, add_fake_quantize, add_quantize_weights,
          add_set_scales, add_requantize, add_verify, add_compare, add_run, add_bench})
      add(parser);
    return parser.run(argc, argv);
  } catch (const std::bad_alloc&) {
    tell("qgraph: there is not enough memory");
  } catch (const std::exception& error) {
    tell(std::string{"qgraph: "} + error.what());
  }
  return failure;
}
