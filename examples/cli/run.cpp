#include <chrono>
#include <filesystem>

#include "choices.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/runtime/interpreter.hpp"
#include "reports.hpp"

// `run` and `bench`.
namespace qgraph::cli {
namespace {

Interpreter prepare(Model model, const ExecutionArguments& arguments) {
  InterpreterOptions options{.target = target_named(arguments.target, model.format),
                             .kernels = kernels_named(arguments.kernels),
                             .threads = arguments.threads};
  options.max_loop_iterations = arguments.max_loop_iterations.value_or(options.max_loop_iterations);
  return about_file(arguments.model, [&] {
    Interpreter interpreter{std::move(model), options};
    if (arguments.signature) interpreter.select_signature(*arguments.signature);
    return interpreter;
  });
}

void load_inputs(Interpreter& interpreter, const ExecutionArguments& arguments) {
  const int count = interpreter.input_count();
  if (std::ssize(arguments.inputs) != count) {
    std::string expected;
    for (int position = 0; position < count; ++position) expected += text("\n  ", interpreter.input_value(position));
    fail(quote(arguments.model), " takes ", count, count == 1 ? " input" : " inputs", ", and --input gave ",
         arguments.inputs.size(), expected);
  }
  for (int position = 0; const std::string& path : arguments.inputs) {
    const Array values = read_npy(path);
    about_file(path, [&] { interpreter.set_input(position++, values); });
  }
}

void print_layers(const BenchReport& report) {
  const std::vector<LayerTime>& layers = report.layers;
  double total = 0;
  for (const LayerTime& layer : layers) total += layer.seconds;
  std::vector<Row> rows{{"node", "operator", "kernel", "ms", "share", "G multiply-adds/s", "of peak", "output"}};
  for (const LayerTime& layer : layers) {
    const std::optional<double> of_peak = report.share_of_peak(layer);
    rows.push_back({text(layer.node), layer.operation, layer.kernel, fixed(layer.seconds * 1e3, 4),
                    total > 0 ? fixed(100 * layer.seconds / total, 1) + "%" : "",
                    of_peak ? fixed(static_cast<double>(layer.multiply_adds) / layer.seconds / 1e9, 1) : "",
                    of_peak ? fixed(100 * *of_peak, 0) + "%" : "", layer.name});
  }
  print_table(rows, "rllrrrrl");
  print("");
}

void print_text(const BenchReport& report) {
  if (!report.layers.empty()) print_layers(report);
  print_table({{"min", fixed(report.times.min_seconds * 1e3, 4) + " ms"},
               {"median", fixed(report.times.median_seconds * 1e3, 4) + " ms"},
               {"read", fixed(report.read_seconds * 1e3, 4) + " ms"},
               {"prepare", fixed(report.prepare_seconds * 1e3, 4) + " ms"},
               {"arena", grouped(report.arena_bytes) + " bytes"},
               {"runs", grouped(report.times.runs)},
               {"kernels", report.kernels},
               {"threads", text(report.threads)}},
              "ll");
}

}  // namespace

int run(const RunArguments& arguments) {
  Interpreter interpreter = prepare(read_model(arguments.model), arguments);
  load_inputs(interpreter, arguments);
  std::vector<Array> outputs;
  about_file(arguments.model, [&] {
    interpreter.run();
    for (int at = 0; at < interpreter.output_count(); ++at) outputs.push_back(interpreter.output_array(at));
  });
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    const std::filesystem::path result = std::filesystem::path{arguments.output_dir} / text(at, ".npy");
    for (const std::string& input : arguments.inputs) {
      std::error_code absent;
      require(!equivalent(result, input, absent), "output ", at, " would replace the input ", quote(input),
              "; choose another folder");
    }
  }
  write_results(outputs, arguments.output_dir);
  return success;
}

int bench(const BenchArguments& arguments) {
  const auto opened = std::chrono::steady_clock::now();
  Model model = read_model(arguments.model);
  const auto start = std::chrono::steady_clock::now();
  Interpreter interpreter = prepare(std::move(model), arguments);
  const std::chrono::duration<double> preparing = std::chrono::steady_clock::now() - start;

  BenchReport report{to_string(interpreter.kernels()), arguments.threads, preparing.count()};
  report.read_seconds = std::chrono::duration<double>{start - opened}.count();
  if (!arguments.inputs.empty()) load_inputs(interpreter, arguments);
  about_file(arguments.model, [&] {
    if (arguments.inputs.empty()) fill_inputs(interpreter);
    const double seconds = arguments.layers ? arguments.seconds / 2 : arguments.seconds;
    report.times = time_runs(interpreter, seconds);
    if (arguments.layers) report.layers = time_layers(interpreter, seconds);
    report.arena_bytes = interpreter.arena_bytes();
  });
  arguments.json ? print_json(report) : print_text(report);
  return success;
}

}  // namespace qgraph::cli
