#include <fstream>

#include "io_support.hpp"
#include "qgraph/io/detail/model_writer.hpp"
#include "support/random_model.hpp"

namespace qgraph::test {
namespace {

using detail::TableWriter;
using Field = TableWriter::Field;

Bytes joined(const detail::FileImage& image) {
  std::string content;
  for (const auto piece : image.pieces()) content += string_from({piece, nullptr});
  return bytes_from(content);
}

// The file of a model that write_model() would refuse.
Bytes unchecked_file(const Model& model) {
  return joined(detail::ModelWriter{model, Format::tflite, false}.write(model.metadata).first);
}

void check_refused(const Model& model, const std::string& part) {
  CHECK_ERROR(read_model(unchecked_file(model)), part);
  CHECK_ERROR(write_model(model, Format::tflite), part);
}

// A file with one node from 'in' to 'out', made field by field. What a test adds replaces the default for its slot.
struct RawFile {
  explicit RawFile(Format format = Format::tflite) : out{format} {}

  TableWriter::Table table(std::vector<Field> fields, std::initializer_list<Field> defaults) {
    for (const Field& field : defaults) {
      const auto replaces = [&](const Field& it) { return it.slot == field.slot; };
      if (std::none_of(fields.begin(), fields.end(), replaces)) fields.push_back(field);
    }
    return out.table(fields);
  }

  Field indices(wire::List<int> field, const std::vector<int>& values) { return out.field(field, values); }

  Bytes bytes() {
    const std::vector tensors{table(input, {out.field(wire::Tensor::name, "in")}),
                              out.table({out.field(wire::Tensor::name, "out")})};
    const auto only_node = table(node, {indices(wire::Operator::inputs, {0}), indices(wire::Operator::outputs, {1})});
    const auto only_graph =
        table(graph, {out.field(wire::SubGraph::tensors, tensors), out.field(wire::SubGraph::operators, {only_node})});
    const auto only_code =
        code.empty() ? out.table({out.field(wire::OperatorCode::builtin_code, 208)}) : out.table(code);
    const auto root = table(
        model, {out.field(wire::Model::subgraphs, {only_graph}), out.field(wire::Model::operator_codes, {only_code}),
                out.field(wire::Model::buffers, {out.table(first_buffer), out.table(buffer)})});
    return joined(out.finish(root).first);
  }

  TableWriter out;
  std::vector<Field> model, graph, code, node, input, first_buffer, buffer;
};

TEST_CASE("a file that is no model says what it is") {
  CHECK_ERROR(read_model(Bytes{}), "empty");
  CHECK_ERROR(read_model(bytes_from("version https://git-lfs.github.com/spec/v1")), "Git LFS pointer");
  CHECK_ERROR(read_model(bytes_from("PK\3\4 and so on")), "zip archive");
  CHECK_ERROR(read_model(bytes_from("\x1f\x8b\x08")), "gzip");
  CHECK_ERROR(read_model(bytes_from("....TFL3")), "damaged or cut short");
}

TEST_CASE("a file that is cut short anywhere is refused") {
  for (const WriteOptions& options : {WriteOptions{}, WriteOptions{.inline_limit = 0}}) {
    const Bytes whole = write_model(dense_model(), Format::tflite, options);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      CHECK_THROWS_AS(read_model(Bytes::copy(whole.span().first(size))), Error);
    }
  }
}

TEST_CASE("a damaged file is refused, or reads as a model that can be written and read again") {
  Random random{1};
  for (unsigned seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    const Format format = seed % 2 == 0 ? Format::tflite : Format::circle;
    auto content = write_model(RandomModel{seed % 20, format}.make(), format).to_vector<std::uint8_t>();
    content[static_cast<std::size_t>(random.between(8, static_cast<int>(content.size()) - 1))] ^=
        random.between(1, 255);
    std::optional<Model> model;
    if (error_of([&] { model = read_model(Bytes::own(content)); }).empty()) CHECK_NOTHROW(round_trip(*model, format));
  }
}

TEST_CASE("a tensor whose parts disagree is refused by name") {
  const auto check = [](const std::string& part, auto&& damage) {
    Model model = dense_model();
    damage(model.main().tensor(dense::weights));
    check_refused(model, "tensor 1 ('weights'): " + part);
  };
  check("its buffer has 32 bytes, and float32 [3,4] needs 48", [](Tensor& it) { it.shape = {3, 4}; });
  check("its buffer has 32 bytes, and float32 [1,4] needs 16", [](Tensor& it) { it.shape = {1, 4}; });
  check("shape [-2,-4] has a negative dimension", [](Tensor& it) { it.shape = {-2, -4}; });
  check("shape [65536,65536,65536,65536] has more", [](Tensor& it) { it.shape = {65536, 65536, 65536, 65536}; });
  check("shape signature [-1] does not fit", [](Tensor& it) { it.signature = Shape{-1}; });
  check("it has 3 scales for axis 0", [](Tensor& it) { it.quantization = {{1, 1, 1}, {0, 0, 0}}; });
  check("it has 2 scales and 3 zero points", [](Tensor& it) { it.quantization = {{1, 1}, {0, 0, 0}}; });
  check("its quantized dimension, 2,", [](Tensor& it) { it.quantization = {{1, 1}, {0, 0}, 2}; });
  check("string 0 lies outside", [](Tensor& it) { it.type = ElementType::string; });
  check("there is no external buffer 9", [](Tensor& it) { it.external_buffer = 9; });
  const auto sparse = [](std::vector<int> columns) {
    const SparseLevel::Indices segments{.values = {0, 1, 2}};
    const Sparsity layout{{0, 1}, {}, {{false, 2}, {true, 0, segments, {{.values = std::move(columns)}}}}};
    return [layout](Tensor& it) { it.sparsity = layout; };
  };
  check("sparse level 1 has index 4", sparse({0, 4}));
  check("its buffer has 32 bytes, and sparse float32 [2,4] needs 8", sparse({0, 3}));
}

TEST_CASE("a node that makes no sense is refused by name") {
  Model model = dense_model();
  Graph& graph = model.main();
  SUBCASE("a cycle") {
    graph.set_input({dense::node, 0}, dense::y);
    check_refused(model, "form a cycle");
  }
  SUBCASE("a constant as output") {
    graph.set_output(dense::node, 0, graph.add_tensor(Tensor{graph.tensor(dense::bias)}));
    check_refused(model, "it writes tensor 4 ('bias'), a constant");
  }
  SUBCASE("a graph input as output") {
    graph.inputs.push_back(dense::y);
    check_refused(model, "it writes tensor 3 ('y'), a graph input");
  }
  SUBCASE("a missing operand") {
    graph.set_input({dense::node, 1}, {});
    check_refused(model, "node 0 (FullyConnected 'y'): input 1 is missing");
  }
  SUBCASE("a stride of 0") {
    graph.operation(dense::node) = Operation::of(Conv2D{.stride_w = 0});
    check_refused(model, "node 0 (Conv2D 'y'): stride_w is 0");
  }
}

TEST_CASE("subgraphs may not recurse or nest without end") {
  const auto chain = [](int length, int last_callee) {
    Model model;
    for (int index = 1; index <= length; ++index) {
      Graph& graph = model.graphs.emplace_back();
      Operation call{.code = 31, .name = "CALL", .attributes = {.table = "CallOptions"}};
      call.attributes.set("subgraph", index < length ? index : last_callee);
      if (index < length || last_callee >= 0) graph.add_node({call});
    }
    return model;
  };
  CHECK(round_trip(chain(64, -1)).graphs.size() == 64);
  check_refused(chain(65, -1), "nested over 64 deep");
  check_refused(chain(3, 1), "subgraph 2: node 0 (CALL): its call of subgraph 1 is recursive");
  check_refused(chain(3, 3), "there is no subgraph 3");
  check_refused(Model{}, "no subgraph");
}

TEST_CASE("wrong indices and what is newer than the schema are refused") {
  const auto check = [](const std::string& part, std::vector<Field> RawFile::*table, auto schema, auto value) {
    RawFile file;
    (file.*table).push_back(file.out.field(schema, value));
    CHECK_ERROR(read_model(file.bytes()), part);
  };
  CHECK_NOTHROW(read_model(RawFile{}.bytes()));
  check("node 0: the graph has no tensor 2", &RawFile::node, wire::Operator::inputs, std::vector{2});
  check("node 0: tensor index -2 is negative", &RawFile::node, wire::Operator::inputs, std::vector{-2});
  check("node 0: there is no operator code 1", &RawFile::node, wire::Operator::opcode_index, 1);
  check("an output is tensor 5, which does not exist", &RawFile::graph, wire::SubGraph::outputs, std::vector{5});
  check("tensor 0 ('in'): there is no buffer 2", &RawFile::input, wire::Tensor::buffer, 2);
  check("tensor 0 ('in'): a shape has more than 12", &RawFile::input, wire::Tensor::shape, std::vector(13, 1));
  check("schema version 4", &RawFile::model, wire::Model::version, 4);
  check("INSTANCE_NORM does not exist in TFLite", &RawFile::code, wire::OperatorCode::builtin_code, -2);
  check("tensor 0 ('in'): element type 99 is newer", &RawFile::input, wire::Tensor::type, 99);
  check("tensor 0 ('in'): field 11 of Tensor is newer", &RawFile::input, wire::Scalar<int>{11, 0}, 1);
  check("'out'): field 14 of Operator is newer", &RawFile::node, wire::Scalar<int>{14, 0}, 1);
  check("'out'): options table 254 is newer", &RawFile::node, wire::Operator::builtin_options_type, 254);
  check("field 10 of Model is newer", &RawFile::model, wire::Scalar<int>{10, 0}, 1);

  RawFile file;
  file.node = {file.out.field(wire::Operator::builtin_options_type, 9),
               file.out.field(wire::Operator::builtin_options, file.out.table({file.out.field(wire::Text{1}, "new")}))};
  CHECK_ERROR(read_model(file.bytes()), "'out'): field 1 of SoftmaxOptions is newer");
}

TEST_CASE("a small file cannot unfold into a huge model") {
  RawFile file;
  const auto tensor = file.out.table({file.out.field(wire::Tensor::name, std::string(100'000, 'n'))});
  file.graph = {file.out.field(wire::SubGraph::tensors, std::vector(100'000, tensor))};
  CHECK_ERROR(read_model(file.bytes()), "unfold");
}

TEST_CASE("broken origin tables are refused") {
  using namespace std::string_view_literals;
  const auto check = [](std::string_view ops, const std::string& part) {
    Model model = dense_model();
    model.metadata = {{"ONE_source_table", bytes_from("\0\0\0\0"sv)}, {"ONE_op_table", bytes_from(ops)}};
    CHECK_ERROR(round_trip(model), "metadata 'ONE_op_table': " + part);
  };
  check("\1\0\0\0\0\0\0\0\xff\xff\xff\xff"sv, "it is cut short");
  check("\1\0\0\0\1\0\0\0\0\0\0\0"sv, "there is no node 1");
  check("\1\0\0\0\0\0\0\0\1\0\0\0\6\0\0\0"sv, "there is no source 6");
}

TEST_CASE("old files give an operator's code in either field") {
  const auto code_of = [](Format format, int narrow, int wide) {
    RawFile file{format};
    file.code = {file.out.field(wire::OperatorCode::deprecated_builtin_code, static_cast<std::int8_t>(narrow)),
                 file.out.field(wire::OperatorCode::builtin_code, wide)};
    return read_model(file.bytes()).main().node(NodeId{0}).operation.code;
  };
  for (const Format format : {Format::tflite, Format::circle}) {
    CHECK(code_of(format, 51, 0) == 51);
    CHECK(code_of(format, 0, 51) == 51);
    CHECK(code_of(format, 127, 208) == 208);
  }
  CHECK(code_of(Format::circle, -5, 0) == -5);
  CHECK(code_of(Format::circle, 127, -5) == -5);
}

TEST_CASE("harmless quirks load") {
  const Bytes one = Bytes::copy(std::vector{1.0F});
  RawFile file;
  const auto input = [&] { return read_model(file.bytes()).main().tensor(TensorId{0}); };
  SUBCASE("a buffer padded with zeros") {
    file.input = {file.out.field(wire::Tensor::buffer, 1)};
    file.buffer = {file.out.payload(wire::Buffer::data, Bytes::copy(std::vector{1.0F, 0.0F, 0.0F, 0.0F}))};
    CHECK(input().data == one);
  }
  SUBCASE("a constant in buffer 0") {
    file.first_buffer = {file.out.payload(wire::Buffer::data, one)};
    CHECK(input().data == one);
  }
  SUBCASE("a bias with the quantized dimension of its filter") {
    Model model = dense_model();
    model.main().tensor(dense::bias).quantization = {{1, 2}, {0, 0}, 3};
    CHECK(round_trip(model).main().tensor(dense::bias) == model.main().tensor(dense::bias));
  }
}

TEST_CASE("a constant past 4 GiB is read, and a small model is written inline") {
  const ScratchFolder folder;
  constexpr std::uint64_t offset = (std::uint64_t{1} << 32U) + 16;
  RawFile file;
  file.input = {file.out.field(wire::Tensor::buffer, 1)};
  file.buffer = {file.out.field(wire::Buffer::offset, offset), file.out.field(wire::Buffer::size, 4)};
  replace_file(folder / "sparse.tflite", file.bytes().span());
  CHECK_ERROR(read_model(folder / "sparse.tflite"), "lie past the end of the file");
  std::fstream{folder / "sparse.tflite"}.seekp(offset).write("\0\0\x80\x3f", 4);

  const Model model = read_model(folder / "sparse.tflite");
  CHECK(model.main().tensor(TensorId{0}).values<float>() == std::vector{1.0F});
  const std::string written = string_from(write_model(model, Format::tflite));
  CHECK(written.size() < 1000);
  CHECK(written.ends_with(std::string_view{"\4\0\0\0\0\0\x80\x3f", 8}));  // A vector, with its length.
}

TEST_CASE("a model over 2 GB is laid out with offsets, and reads back") {
  const ScratchFolder folder;
  const auto grow = [&](const char* name, std::uint64_t size) {
    std::ofstream{folder / name, std::ios::app}.flush();
    std::filesystem::resize_file(folder / name, size);
    return map_file(folder / name);
  };
  Model model = dense_model();
  const Shape shape{3, 1 << 30};
  model.main().tensor(dense::weights) = {.type = ElementType::uint8, .shape = shape, .data = grow("zeros", 3UL << 30U)};

  // The zeros become a hole in the file, so that the test needs no disk space.
  const detail::FileImage image = detail::lay_out(model, Format::tflite, {});
  std::ofstream stream{folder / "large.tflite"};
  for (const auto piece : image.pieces()) {
    const auto size = static_cast<std::streamsize>(piece.size());
    size > 1 << 20 ? stream.seekp(size, std::ios::cur)
                   : stream.write(reinterpret_cast<const char*>(piece.data()), size);
  }
  stream.close();
  const Model back = read_model(folder / "large.tflite");
  CHECK(back.main().tensor(dense::weights).data->size() == 3UL << 30U);
  CHECK(back.main().tensor(dense::bias) == model.main().tensor(dense::bias));
}

}  // namespace
}  // namespace qgraph::test
