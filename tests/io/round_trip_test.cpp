#include <algorithm>
#include <set>

#include "io_support.hpp"
#include "qgraph/io/dot.hpp"
#include "support/random_model.hpp"

namespace qgraph::test {
namespace {

void check_same(const Graph& left, const Graph& right) {
  CHECK(std::tie(left.name, left.inputs, left.outputs, left.debug_index, left.channels_first) ==
        std::tie(right.name, right.inputs, right.outputs, right.debug_index, right.channels_first));
  REQUIRE(left.tensors() == right.tensors());
  for (const TensorId id : left.tensors()) CHECK(left.tensor(id) == right.tensor(id));
  REQUIRE(left.nodes() == right.nodes());
  const auto parts = [](const Node& it) {
    return std::tie(it.operation, it.inputs, it.outputs, it.intermediates, it.mutating_inputs, it.debug_index);
  };
  for (const NodeId id : left.nodes()) CHECK(parts(left.node(id)) == parts(right.node(id)));
}

void check_same(const Model& left, const Model& right) {
  const auto parts = [](const Model& it) {
    return std::tie(it.signatures, it.metadata, it.description, it.associated_files, it.format, it.unnamed_metadata,
                    it.external_groups, it.external_buffers);
  };
  CHECK(parts(left) == parts(right));
  REQUIRE(left.graphs.size() == right.graphs.size());
  for (std::size_t index = 0; index < left.graphs.size(); ++index) check_same(left.graphs[index], right.graphs[index]);
}

const std::byte* address_of(const Model& model, TensorId id) { return model.main().tensor(id).data->data(); }

TEST_CASE("random models come back as they were, and give the same bytes again") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const Format format = seed % 2 == 0 ? Format::tflite : Format::circle;
    const WriteOptions options = seed % 3 == 0 ? WriteOptions{.inline_limit = 0} : WriteOptions{};
    const Model model = RandomModel{seed, format}.make();
    const Bytes bytes = write_model(model, format, options);
    const Model back = read_model(bytes);
    check_same(model, back);
    CHECK(write_model(back, format, options) == bytes);
  }
}

TEST_CASE("random models cross to Circle and back") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const Model model = RandomModel{seed, std::nullopt}.make();
    check_same(model, round_trip(round_trip(model, Format::circle), Format::tflite));
  }
}

TEST_CASE("a model with parts of one format alone is refused by the other, or comes back whole") {
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const Format format = seed % 2 == 0 ? Format::tflite : Format::circle;
    const Model model = RandomModel{seed, format}.make();
    try {
      check_same(model, round_trip(round_trip(model, seed % 2 == 0 ? Format::circle : Format::tflite), format));
    } catch (const Unsupported& error) {
      CHECK(std::string_view{error.what()}.find("cannot express") != std::string_view::npos);
    }
  }
}

TEST_CASE("constants are aligned, and stay in the bytes that were read") {
  const Bytes bytes = write_model(dense_model(), Format::tflite);
  const Model model = read_model(bytes);
  for (const TensorId id : {dense::weights, dense::bias}) {
    const std::ptrdiff_t offset = address_of(model, id) - bytes.data();
    CHECK(offset % 16 == 0);
    CHECK(std::cmp_less(offset, bytes.size()));
    CHECK(offset > 0);
  }
}

TEST_CASE("bytes at an odd address are read too") {
  const std::string shifted = "?" + string_from(write_model(dense_model(), Format::circle));
  const Model model = read_model(bytes_from(shifted).slice(1, shifted.size() - 1));
  CHECK(model.main().tensor(dense::bias).values<float>() == std::vector{0.5F, -0.5F});
}

TEST_CASE("equal constants are stored once, and nearly equal ones are not") {
  for (const int size : {4, 2000}) {
    GraphBuilder builder;
    const std::vector<int> last_values{1, 2, 1, 3, 2, 1};
    for (const int last : last_values) {
      std::vector<std::int32_t> values(static_cast<std::size_t>(size));
      values.back() = last;
      builder.constant("c", Array::of<std::int32_t>({size}, values));
    }
    const Model model = round_trip(builder.finish_model({}));
    std::set<const std::byte*> places;
    for (const TensorId id : model.main().tensors()) {
      CHECK(model.main().tensor(id).values<std::int32_t>().back() == last_values[id.index()]);
      places.insert(address_of(model, id));
    }
    CHECK(places.size() == 3);
  }
}

TEST_CASE("unnamed tensors get names that no other has") {
  Model model = dense_model();
  model.main().tensor(dense::x).name = "";
  model.main().tensor(dense::weights).name = "";
  model.main().tensor(dense::bias).name = "t_1";
  model = round_trip(model);
  CHECK(model.main().tensor(dense::x).name == "t_0");
  CHECK(model.main().tensor(dense::weights).name == "t_2");
  CHECK(model.main().tensor(dense::bias).name == "t_1");
}

TEST_CASE("references follow their tensors when one is removed") {
  Model model = dense_model();
  model.signatures = {{"serve", 0, {{"in", dense::x}}, {{"out", dense::y}}}};
  model.main().tensor(dense::weights).quantization.details = {.kind = QuantizationDetails::Kind::blockwise,
                                                              .scales = dense::y};
  model.main().set_input({dense::node, 2}, {});
  model.main().remove_tensor(dense::bias);
  model = round_trip(model);
  const Graph& graph = model.main();
  CHECK(graph.tensor(model.signatures[0].outputs[0].tensor).name == "y");
  CHECK(graph.tensor(graph.tensor(dense::weights).quantization.details->scales).name == "y");
  CHECK(graph.node(dense::node).inputs == std::vector{dense::x, dense::weights, TensorId{}});
}

TEST_CASE("a constant with no elements is still a constant") {
  Model model = dense_model();
  model.main().tensor(dense::bias) = {.name = "nothing", .shape = {0}, .data = Bytes{}};
  CHECK(round_trip(model).main().tensor(dense::bias).is_constant());
}

TEST_CASE("a stated version is kept until the node needs another") {
  const auto version = [](const Model& it) {
    return round_trip(it).main().node(dense::node).operation.version->stated;
  };
  Model model = round_trip(dense_model());
  CHECK(version(model) == 1);
  model.main().operation(dense::node).version->stated = 3;
  CHECK(version(model) == 3);
  model.main().tensor(dense::x).type = ElementType::int8;
  CHECK(version(model) == 4);
  model.main().operation(dense::node) = Operation::of(FullyConnected{.keep_num_dims = true});
  CHECK(version(model) == 5);
}

TEST_CASE("what a format cannot express is refused by the node's name") {
  Model model = dense_model();
  Operation& operation = model.main().operation(dense::node);
  Tensor& weights = model.main().tensor(dense::weights);
  std::string expected;
  SUBCASE("an operator") {
    operation = {.code = -5, .name = "GRU"};
    expected = "(GRU 'y'): TFLite cannot express this operator";
  }
  SUBCASE("16-bit weights") {
    weights = {.type = ElementType::int16, .shape = {2, 4}, .data = weights.data->slice(0, 16)};
    expected = "(FullyConnected 'y'): TFLite cannot express 16-bit weights";
  }
  SUBCASE("an option's value") {
    operation.attributes.set("weights_format", 127);
    expected = "(FullyConnected 'y'): TFLite cannot express weights_format 127";
  }
  SUBCASE("an element type") {
    weights.type = ElementType::ggml_q4_0;
    expected = "(FullyConnected 'y'): tensor 1 ('weights'): TFLite cannot express the element type ggml_q4_0";
  }
  CHECK_NOTHROW(write_model(model, Format::circle));
  CHECK_ERROR(write_model(model, Format::tflite), expected);
}

TEST_CASE("options that the schema lacks or cannot hold are refused") {
  Model model = dense_model();
  Attributes& options = model.main().operation(dense::node).attributes;
  options.set("quant_spec", std::string{"x"});
  CHECK_ERROR(write_model(model, Format::circle), "Circle cannot express the option quant_spec");
  options.set("keep_num_dims", 256);
  CHECK_ERROR(write_model(model, Format::tflite), "keep_num_dims cannot hold 256");
  options.set("colour", 1);
  CHECK_ERROR(write_model(model, Format::tflite), "FullyConnectedOptions has no field 'colour'");
  options.table = "Nonsense";
  CHECK_ERROR(write_model(model, Format::tflite), "no options table 'Nonsense'");
}

TEST_CASE("dynamic dimensions survive both formats, and a larger batch runs") {
  Model model = dense_model();
  model.main().tensor(dense::x).signature = Shape{-1, 4};
  model.main().tensor(dense::y).signature = Shape{-1, 2};
  model = round_trip(round_trip(model, Format::circle), Format::tflite);
  CHECK(model.main().tensor(dense::x).signature == Shape{-1, 4});
  CHECK(model.main().tensor(dense::y).signature == Shape{-1, 2});
  const std::vector inputs{Array::of<float>({3, 4}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1})};
  CHECK(values_of<float>(Interpreter{model}.run(inputs)[0]) == std::vector<float>{1.5, 4.5, 2.5, 5.5, 4.5, 7.5});
}

TEST_CASE("origins are written on request, and then kept") {
  Model model = round_trip(dense_model());
  CHECK(model.sources == std::map<std::uint32_t, std::string>{{0, "y"}});
  CHECK(model.main().node(dense::node).origins == std::vector<std::uint32_t>{0});
  model.sources = {{5, ""}, {7, "ab"}};
  model.main().origins(dense::node) = {5, 7};
  CHECK(round_trip(model).sources.at(0) == "y");

  using namespace std::string_view_literals;
  const Bytes bytes = write_model(model, Format::circle, {.origins = true});
  const std::string file = string_from(bytes);
  CHECK(file.find("\2\0\0\0\5\0\0\0\1\0\0\0\0\7\0\0\0\3\0\0\0ab\0"sv) != std::string::npos);
  CHECK(file.find("\1\0\0\0\0\0\0\0\2\0\0\0\5\0\0\0\7\0\0\0"sv) != std::string::npos);
  const Model back = round_trip(read_model(bytes));
  CHECK(back.sources == model.sources);
  CHECK(back.main().node(dense::node).origins == std::vector<std::uint32_t>{5, 7});
  CHECK(back.metadata.empty());
}

TEST_CASE("a model is written over the file that it is mapped from") {
  const ScratchFolder folder;
  write_model(dense_model(), folder / "model.Circle");
  Model model = read_model(folder / "model.Circle");
  CHECK(model.format == Format::circle);
  model.description = "changed";
  write_model(model, folder / "model.Circle");
  check_same(model, read_model(folder / "model.Circle"));
}

TEST_CASE("any operator code has a name") {
  CHECK(operator_name(3) == "CONV_2D");
  CHECK(operator_name(-2) == "INSTANCE_NORM");
  Model model = dense_model();
  model.main().operation(dense::node) = {.code = 300};
  CHECK(round_trip(model).main().node(dense::node).operation.name == "operator 300");
}

TEST_CASE("a drawing has each node and edge, and names stay text") {
  Model model = dense_model();
  model.main().tensor(dense::x).name = "a\"]; b\\N &lt;\n\xff\xed\xa0\x80é";
  const std::string dot = to_dot(model);
  const auto has = [&](std::string_view part) { return dot.find(part) != std::string::npos; };
  CHECK(has(R"(g0t0 [shape=oval, label="a\"]; b\\N &amp;lt;�����é"];)"));
  CHECK(has(R"(g0n0 [label="FullyConnected\ny\nfloat32 [2,4]\nfloat32 [2]"];)"));
  CHECK(has(R"(g0t0 -> g0n0 [label=" float32 [1,4]"];)"));
  CHECK(has(R"(g0n0 -> g0o0 [label=" float32 [1,2]"];)"));
}

}  // namespace
}  // namespace qgraph::test
