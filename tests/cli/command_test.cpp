#include "cli/command.hpp"

#include <nlohmann/json.hpp>

#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/ops/builder.hpp"
#include "qgraph/ops/weighted.hpp"

using namespace qgraph;
using namespace qgraph::test;
using nlohmann::json;

namespace {

// Multiplies each row of two values by [[a, 3], [4, 5]].
Graph product(float a, const std::string& input_name = "x") {
  GraphBuilder builder;
  const TensorId x = builder.input(input_name, ElementType::float32, {1, 2});
  builder.graph().tensor(x).signature = Shape{-1, 2};
  const TensorId weights = builder.constant("weights", Array::of<float>({2, 2}, {a, 3, 4, 5}));
  return builder.finish({builder.add(FullyConnected{}, {x, weights}, {.name = "y"})});
}

Model with_unknown_operator(const std::string& name) {
  Model model{.graphs = {product(2, name)}};
  model.main().operation(model.main().nodes()[0]) = {.code = custom_code, .name = name};
  return model;
}

// A folder with net.tflite, which has a second graph under the signature "other", and x.npy.
struct Project : Scratch {
  Project() {
    Model model{.graphs = {product(2), product(7)}};
    const Graph& other = model.graphs[1];
    model.signatures = {{"other", 1, {{"in", other.inputs[0]}}, {{"out", other.outputs[0]}}}};
    write_model(model, *this / "net.tflite");
    write_npy(Array::of<float>({1, 2}, {10, 100}), *this / "x.npy");
  }

  // The output of a command that must succeed in silence.
  std::string succeed(const std::string& arguments) const {
    const Outcome outcome = command(*this, arguments);
    REQUIRE_MESSAGE(outcome.status == 0, arguments, ": ", outcome.err);
    CHECK(outcome.err.empty());
    return outcome.out;
  }

  // The command must end with `status`, say `cause`, and leave nothing behind.
  void refuse(int status, const std::string& arguments, const std::string& cause,
              const std::string& setup = ":") const {
    const std::string before = list();
    const Outcome outcome = command(*this, arguments, setup);
    INFO(arguments);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_HOLDS(outcome.err, cause);
    CHECK(list() == before);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Project, "run writes each output, whatever the kernels, threads and order of arguments") {
  for (const std::string options : {"", "--kernels reference", "--kernels portable --threads 2", "--target micro"}) {
    CHECK(succeed("run --input x.npy net.tflite --output-dir out " + options).empty());
    CHECK(list("out") == "0.npy");
    CHECK(read_npy(*this / "out/0.npy") == Array::of<float>({1, 2}, {320, 540}));
  }
}

TEST_CASE_FIXTURE(Project, "run takes a signature, and a batch where the model leaves it open") {
  write_npy(Array::of<float>({2, 2}, {1, 0, 0, 1}), *this / "batch, 2.npy");
  succeed("run net.tflite --signature other --input 'batch, 2.npy' --output-dir out");
  CHECK(read_npy(*this / "out/0.npy") == Array::of<float>({2, 2}, {7, 4, 3, 5}));
}

TEST_CASE_FIXTURE(Project, "convert goes to Circle and back without loss") {
  succeed("convert net.tflite net.circle");
  CHECK(read("net.circle").substr(4, 4) == "CIR0");
  succeed("convert net.circle back.tflite");
  CHECK(read("back.tflite") == read("net.tflite"));
}

TEST_CASE_FIXTURE(Project, "info describes the model as text, JSON and a graph") {
  CHECK_HOLDS(succeed("info net.tflite"), "input 0   x  float32  [-1,2]\n");
  CHECK_HOLDS(succeed("info net.tflite --dot"), "digraph");
  const json info = json::parse(succeed("info net.tflite --json"));
  CHECK(info.at("file_bytes").get<std::size_t>() == read("net.tflite").size());
  CHECK(info.at("multiply_adds").get<int>() == 8);
  CHECK(info.at("arena_bytes").get<int>() > 0);
  CHECK(info.at("signatures").at(0).at("inputs").at(0).at("name").get<std::string>() == "in");
}

TEST_CASE_FIXTURE(Project, "info describes a model that cannot run, and says why it cannot") {
  write_model(with_unknown_operator("Mystery"), *this / "odd.tflite");
  CHECK_HOLDS(succeed("info odd.tflite"), "node 0 (custom 'Mystery' 'y')");
  const json info = json::parse(succeed("info odd.tflite --json"));
  CHECK(info.at("arena_bytes").is_null());
  CHECK_HOLDS(info.at("cannot_run").get<std::string>(), "Mystery");
}

TEST_CASE_FIXTURE(Project, "a name stays harmless text") {
  // An escape sequence, a line break, invalid UTF-8, the C1 control CSI, and a letter that must survive.
  write_model(with_unknown_operator("\x1b[2J\n\xff\xc2\x9b\"é"), *this / "odd.tflite");
  for (const std::string& shown : {succeed("info odd.tflite"), command(*this, "bench odd.tflite").err}) {
    CHECK_HOLDS(shown, R"(\x1b[2J\x0a\xff\xc2\x9b"é)");
    CHECK(shown.find_first_of("\x1b\xff\x9b") == std::string::npos);
  }
  const json info = json::parse(succeed("info odd.tflite --json"));
  CHECK(info.at("inputs").at(0).at("name").get<std::string>() == "\x1b[2J\n\ufffd\xc2\x9b\"é");
}

TEST_CASE_FIXTURE(Project, "bench reports whole runs and layers") {
  const json bench = json::parse(succeed("bench net.tflite --seconds 0.01 --profile --json"));
  CHECK(bench.at("min_ms").get<double>() <= bench.at("median_ms").get<double>());
  CHECK(bench.at("prepare_ms").is_number());
  CHECK(bench.at("arena_bytes").get<int>() > 0);
  CHECK(bench.at("layers").at(0).at("multiply_adds").get<int>() == 4);
  CHECK(bench.at("layers").at(0).at("share_of_peak").get<double>() > 0);
  CHECK(bench.at("read_ms").get<double>() > 0);
  CHECK_HOLDS(succeed("bench net.tflite --seconds 0 --layers --input x.npy --kernels reference --signature other"),
              "FullyConnected  reference");
}

TEST_CASE_FIXTURE(Project, "bad input ends with status 1, names the file and the cause, and leaves nothing") {
  write("cut.tflite", read("net.tflite").substr(0, 100));
  write_model(with_unknown_operator("Mystery"), *this / "odd.tflite");
  write_npy(Array::of<double>({1, 2}, {1, 2}), *this / "double.npy");
  write_npy(Array::of<float>({3}, {1, 2, 3}), *this / "three.npy");

  refuse(1, "info absent.tflite", "'absent.tflite': No such file");
  refuse(1, "info cut.tflite", "'cut.tflite'");
  refuse(1, "convert cut.tflite out.circle", "'cut.tflite'");
  refuse(1, "convert net.tflite absent/out.circle", "'absent/out.circle': No such file");
  refuse(1, "convert net.tflite out.onnx", "'out.onnx'");
  refuse(1, "run odd.tflite --input x.npy --output-dir out", "'odd.tflite': 1 node cannot run");
  refuse(1, "run net.tflite --output-dir out", "takes 1 input, and --input gave 0");
  refuse(1, "run net.tflite --input double.npy --output-dir out", "'double.npy': input 0 ('x') takes float32");
  refuse(1, "run net.tflite --input three.npy --output-dir out", "[-1,2], not float32 [3]");
  refuse(1, "run net.tflite --input net.tflite --output-dir out", "'net.tflite': it is not a .npy file");
  refuse(1, "run net.tflite --input x.npy --output-dir out --signature absent", "it has 'other'");
  refuse(1, "run net.tflite --input x.npy --output-dir x.npy", "'x.npy' is not a folder");
  write_npy(read_npy(*this / "x.npy"), *this / "0.npy");
  refuse(1, "run net.tflite --input 0.npy --output-dir .", "would replace the input '0.npy'");
}

TEST_CASE_FIXTURE(Project, "a write that fails half way is reported, and leaves nothing") {
  write_npy(Array::of<float>({1000, 2}, std::vector<float>(2000)), *this / "many.npy");
  refuse(1, "run net.tflite --input many.npy --output-dir out", "File too large", "ulimit -f 2");
  refuse(1, "info net.tflite", "cannot write to standard output", "exec 1<x.npy");
}

TEST_CASE_FIXTURE(Project, "bad usage ends with status 2") {
  refuse(2, "", "Subcommands");
  refuse(2, "frobnicate", "frobnicate");
  refuse(2, "info", "MODEL");
  refuse(2, "info net.tflite --json --dot", "--dot");
  refuse(2, "info net.tflite --target gpu", "litert");
  refuse(2, "run net.tflite --input x.npy", "--output-dir");
  refuse(2, "bench net.tflite --threads 0", "--threads");
  refuse(2, "bench net.tflite --seconds nan", "--seconds");
  refuse(2, "bench net.tflite --max-loop-iterations -1", "--max-loop-iterations");
  refuse(2, "quantize net.tflite out.tflite --data x.npy --scheme s4", "s16x8");
  CHECK_HOLDS(succeed("run --help"), "--output-dir");
}
