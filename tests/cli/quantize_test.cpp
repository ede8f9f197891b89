#include "cli/command.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/ops/builder.hpp"
#include "qgraph/ops/movement.hpp"
#include "qgraph/ops/weighted.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

// A model of two inputs in m.tflite, and three samples for them in a.npy and b.npy.
void write_inputs(const Scratch& folder) {
  GraphBuilder builder;
  const TensorId a = builder.input("a", ElementType::float32, {1, 2});
  const TensorId sum = builder.add(Add{}, {a, builder.input("b", ElementType::float32, {1, 2})});
  const TensorId dense =
      builder.add(FullyConnected{}, {sum, builder.constant("w", Array::of<float>({2, 2}, {1, 2, 3, 4}))});
  write_model(builder.finish_model({builder.add(Squeeze{}, {dense}, {.name = "y"})}), folder / "m.tflite");
  write_npy(Array::of<double>({3, 2}, {0, 1, 2, 3, 4, 5}), folder / "a.npy");
  write_npy(Array::of<float>({3, 1, 2}, {1, -1, 2, -2, 3, -3}), folder / "b.npy");
}

}  // namespace

TEST_CASE("quantize writes the same file on any number of threads, and verify judges it by target") {
  const Scratch folder;
  write_inputs(folder);
  const std::string data = " --data a.npy --data b.npy --scheme u8";
  CHECK(command(folder, "quantize m.tflite one.circle" + data).status == 0);
  CHECK(command(folder, "quantize m.tflite three.circle --threads 3" + data).status == 0);
  CHECK(folder.read("one.circle") == folder.read("three.circle"));
  CHECK(command(folder, "verify one.circle").status == 0);

  const Outcome refused = command(folder, "verify one.circle --target litert");
  CHECK(refused.status == 1);
  CHECK_HOLDS(refused.out, "(FullyConnected ");
  CHECK_HOLDS(refused.out, "breaks 1 rule of target litert");
  const Outcome json = command(folder, "verify one.circle --target litert --json");
  CHECK(json.status == 1);
  for (const char* part : {R"("rule": "granularity")", R"("operand": "input 1")", R"("expected": "1")",
                           R"("actual": "2")", R"("passed": false)"}) {
    CHECK_HOLDS(json.out, part);
  }
  CHECK(command(folder, "verify one.circle --scheme u8 --strict").status == 0);
  CHECK(command(folder, "verify one.circle --scheme s16").status == 1);

  CHECK(command(folder, "quantize m.tflite layer.circle --granularity layer --io float" + data).status == 0);
  CHECK(command(folder, "verify layer.circle --target litert").status == 0);
  const Model model = read_model(folder / "layer.circle");
  CHECK(model.main().tensor(model.main().inputs[1]).type == ElementType::float32);
}

TEST_CASE("quantize and optimize name the cause of a failure, and leave no file") {
  const Scratch folder;
  write_inputs(folder);
  write_npy(Array::of<float>({3, 1}, {1, 2, 3}), folder / "short.npy");
  const auto failure = [&](const std::string& options) {
    const Outcome outcome = command(folder, "quantize m.tflite out.tflite --data a.npy " + options);
    CHECK(outcome.status == 1);
    return outcome.err;
  };
  CHECK_HOLDS(failure("--scheme s8"), "takes 2 inputs ('a', 'b'), and there is data for 1");
  CHECK_HOLDS(failure("--scheme s8 --data short.npy"), "'short.npy': its samples are float32 [1], and input 'b' takes");
  CHECK_HOLDS(failure("--scheme s8 --data absent.npy"), "absent.npy");
  CHECK_HOLDS(failure("--scheme s16 --data b.npy"), "target litert does not run scheme s16");
  CHECK_HOLDS(failure("--scheme u8 --data b.npy --granularity channel"), "only per layer");
  CHECK(command(folder, "optimize m.tflite out.tflite --passes absent").status == 2);
  CHECK(folder.list() == "a.npy b.npy m.tflite short.npy");
}

TEST_CASE("quantize reads a config as editors save it, or names what is wrong with it") {
  const Scratch folder;
  write_inputs(folder);
  const auto with = [&](const std::string& config) {
    replace_file(folder / "c.json", std::as_bytes(std::span{config}));
    return command(folder, "quantize m.tflite out.circle --data a.npy --data b.npy --scheme u8 --config c.json");
  };
  CHECK_HOLDS(
      with("\xEF\xBB\xBF{\r\n// 16 bits\r\n"
           R"("layers": [{"operators": ["ADD"], "scheme": "s16"}], "tensors": [{"name": "a", "min": 0, "max": 9}]})")
          .out,
      "1 s16");
  CHECK_HOLDS(
      with(
          R"({"default_quantization_dtype": "uint8", "layers": [{"name": "y", "dtype": "int16", "granularity": "channel"}]})")
          .out,
      "s16");
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "'c.json': it is not JSON"},
      {std::string{"\xFF\xFE{\0}\0", 6}, "save it as UTF-8"},
      {std::string(100000, '['), "nested"},
      {R"({"layer": []})", "the key 'layer'; the keys are version, layers"},
      {R"({"layers": [], "layers": []})", "'layers' twice"},
      {R"({"version": 2})", "its version is not 1"},
      {R"({"layers": [{"name": 3, "scheme": "u8"}]})", "layers[0]: 'name' must be a string"},
      {R"({"layers": [{"name": "y", "granularity": "row"}]})", "there are layer and channel"},
      {R"({"layers": [{"name": "y", "dtype": "int8"}]})", "it has u8 (uint8), s16 (int16), float"},
      {R"({"tensors": [{"name": "a", "min": 0}]})", "tensors[0]: 'max' must be a number"}};
  for (const auto& fault : faults) CHECK_HOLDS(with(fault.first).err, fault.second);
}

TEST_CASE("each step of quantize runs alone") {
  const Scratch folder;
  write_inputs(folder);
  const std::string job = " --data a.npy --data b.npy --scheme u8 --recipe one";
  CHECK(command(folder, "quantize m.tflite whole.circle" + job).status == 0);
  CHECK(command(folder, "fake-quantize m.tflite fake.circle --scheme u8 --recipe one").status == 0);
  CHECK(command(folder, "quantize fake.circle steps.circle --no-optimize" + job).status == 0);
  CHECK(folder.read("whole.circle") == folder.read("steps.circle"));

  CHECK(command(folder, "set-scales --set-range a -1 4.1 --copy-scale a b whole.circle set.circle").status == 0);
  const Model model = read_model(folder / "set.circle");
  CHECK(model.main().tensor(model.main().inputs[1]).quantization.zero_points.at(0) == 50);
  CHECK(command(folder, "quantize-weights m.tflite half.tflite --to float16").status == 0);
  CHECK(command(folder, "quantize m.tflite out.tflite --scheme s8").status == 2);
  CHECK_HOLDS(command(folder, "quantize m.tflite out.tflite --scheme s8 --no-data").err, "needs samples");
}

TEST_CASE("optimize runs a pass by its name") {
  const Scratch folder;
  write_inputs(folder);
  CHECK(command(folder, "optimize m.tflite out.circle --passes substitute_squeeze_to_reshape").status == 0);
  const Model model = read_model(folder / "out.circle");
  CHECK(model.main().node(model.main().producer(model.main().outputs[0])).operation.is<Reshape>());
}
