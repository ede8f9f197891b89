#include "cli/command.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/ops/builder.hpp"
#include "qgraph/ops/weighted.hpp"
#include "support/random.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

// Two dense layers in m.tflite, and samples for them in x.npy.
void write_inputs(const Scratch& folder, const std::string& name) {
  Random random{5};
  GraphBuilder builder;
  TensorId value = builder.input("x", ElementType::float32, {1, 8});
  for (const std::string& result : {name, name + "2"}) {
    value = builder.add(FullyConnected{}, {value, builder.constant(result + "/w", random.array<float>({8, 8}))},
                        {.name = result});
  }
  write_model(builder.finish_model({value}), folder / "m.tflite");
  write_npy(random.array<float>({40, 8}), folder / "x.npy");
}

std::size_t count_of(const std::string& whole, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = whole.find(part); at != std::string::npos; at = whole.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("compare prints outputs, the worst layers and advice, or JSON") {
  const Scratch folder;
  write_inputs(folder, "dense");
  write_npy(Array::of<std::int64_t>({40}, std::vector<std::int64_t>(40)), folder / "y.npy");
  REQUIRE(command(folder, "quantize m.tflite q.tflite --data x.npy --scheme s8").status == 0);
  const std::string line = "compare m.tflite q.tflite --data x.npy ";
  const Outcome shown = command(folder, line + "--labels y.npy --top 2");
  CHECK(shown.status == 0);
  for (const char* part : {"accuracy of B", "The worst 2 of 3 layers", "What to try"}) CHECK_HOLDS(shown.out, part);
  const Outcome json = command(folder, line + "--json");
  CHECK(count_of(json.out, R"("own_sqnr_db")") == 3);
  CHECK(json.out == command(folder, line + "--json --threads 3").out);
  CHECK_HOLDS(command(folder, "compare m.tflite m.tflite --data x.npy --json").out, R"("sqnr_db": 999)");
  CHECK_HOLDS(command(folder, line + "--html q.tflite").err, "--html would replace 'q.tflite'");
  CHECK(command(folder, "compare m.tflite q.tflite").status == 2);
}

TEST_CASE("a tensor's name stays text in the page, which needs no other file") {
  const Scratch folder;
  write_inputs(folder, "\"><script>alert('&')</script>");
  REQUIRE(command(folder, "quantize m.tflite q.tflite --data x.npy --scheme s8").status == 0);
  REQUIRE(command(folder, "compare m.tflite q.tflite --data x.npy --html page.html").status == 0);
  const std::string page = folder.read("page.html");
  CHECK(count_of(page, "<script") == 1);
  CHECK(count_of(page, "</script") == 1);
  CHECK(count_of(page, "alert(") == count_of(page, "&#34;&#62;&#60;script&#62;alert(&#39;&#38;&#39;)"));
  CHECK(count_of(page, "alert(") > 0);
  CHECK(count_of(page, "<svg") >= 2);
  CHECK(count_of(page, "href=") == count_of(page, "href=\"#"));
  CHECK(count_of(page, " src=") == 0);
}

TEST_CASE("compare scales pixels for a reference whose input is quantized") {
  const Scratch folder;
  write_inputs(folder, "dense");
  write_npy(Random{1}.array<std::uint8_t>({4, 8}), folder / "pixels.npy");
  REQUIRE(command(folder, "quantize m.tflite q.tflite --data x.npy --scheme s8").status == 0);
  CHECK_HOLDS(command(folder, "compare q.tflite q.tflite --data pixels.npy").err, "--mean and --std");
  CHECK_HOLDS(command(folder, "compare q.tflite q.tflite --data pixels.npy --mean 128 --std 128").out, "exact");
}

TEST_CASE("quantize --min-sqnr writes a config that gives the same file, or says that the goal is out of reach") {
  const Scratch folder;
  write_inputs(folder, "dense");
  const std::string options = " --data x.npy --scheme u8 --io float ";
  const Outcome refused = command(folder, "quantize m.tflite q.circle" + options + "--min-sqnr 150");
  CHECK(refused.status == 1);
  CHECK_HOLDS(refused.err, "150 dB is out of reach");
  CHECK(command(folder, "quantize m.tflite absent/q.circle" + options + "--min-sqnr 60 --save-config c.json").status ==
        1);
  CHECK_HOLDS(command(folder, "quantize m.tflite q.circle" + options + "--min-sqnr 60 --save-config x.npy").err,
              "would replace");
  CHECK(folder.list() == "m.tflite x.npy");

  CHECK_HOLDS(command(folder, "quantize m.tflite q.circle" + options + "--min-sqnr 60").out, "2 of 2 layers raised");
  CHECK(command(folder, "quantize m.tflite again.circle" + options + "--config q.circle.json").status == 0);
  CHECK(folder.read("again.circle") == folder.read("q.circle"));
  // Another choice does not replace a config that the user may have edited.
  CHECK_HOLDS(command(folder, "quantize m.tflite q.circle" + options + "--min-sqnr 10 --goal-data x.npy").out,
              "'q.circle.2.json'");
}
