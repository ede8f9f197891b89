// Writes first inputs for the fuzzers into FOLDER/model, FOLDER/npy, FOLDER/optimize and FOLDER/prepare.

#include <cstdio>
#include <filesystem>
#include <string_view>

#include "passes/random_net.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/io/npy.hpp"
#include "qgraph/ops/all.hpp"
#include "support/random_model.hpp"

namespace qgraph {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// A zip archive of one empty member, "a".
constexpr std::string_view archive =
    "PK\3\4\x14\0\0\0\0\0\0\0\x21\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0a"
    "PK\1\2\x14\0\x14\0\0\0\0\0\0\0\x21\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0a"
    "PK\5\6\0\0\0\0\1\0\1\0\x2f\0\0\0\x1f\0\0\0\0\0"sv;

void write_random_models(const fs::path& folder) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Format format = seed % 2 == 0 ? Format::tflite : Format::circle;
    const WriteOptions options{.inline_limit = seed % 5 == 0 ? 0 : WriteOptions{}.inline_limit};
    Model model = read_model(write_model(test::RandomModel{seed, format}.make(), format));
    model.has_origin_tables = seed % 3 == 0;
    if (seed % 7 == 0) model.associated_files = Bytes::copy(archive);
    replace_file(folder / text(seed), write_model(model, format, options).span());
  }
}

void write_nets(const fs::path& folder) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    test::RandomNet net{seed};
    write_model(seed % 2 == 0 ? net.finish() : net.finish_in_int8(),
                folder / text(seed, seed % 3 == 0 ? ".circle" : ".tflite"));
  }
}

void write_arrays(const fs::path& folder) {
  test::Random random{0};
  const Array arrays[] = {random.array<float>({2, 3}),
                          random.array<std::int16_t>({}),
                          random.array<std::int64_t>({0, 4}),
                          Array::of<bool>({2}, {true, false}),
                          {ElementType::string, {2}, pack_strings(std::vector{"some"sv, "text"sv})}};
  for (int index = 0; const Array& array : arrays) write_npy(array, folder / text(index++));
  // What NumPy writes and qgraph does not.
  const std::string_view header = "{'descr': '>U1', 'fortran_order': True, 'shape': (2, 2), }\n";
  const std::string foreign = text("\x93NUMPY\2\0"sv, static_cast<char>(header.size()), "\0\0\0"sv, header,
                                   "\0\0\0w\0\0\0x\0\0\0y\0\0\x20\xac"sv);
  replace_file(folder / "foreign", Bytes::copy(foreign).span());
}

// An operand that may suit a role.
Tensor guess_operand(test::Random& random, Role::Kind kind, ElementType type) {
  using Kind = Role::Kind;
  Tensor tensor{.type = type, .is_variable = kind == Kind::state};
  for (int rank = kind == Kind::bias ? 1 : random.between(0, 4); rank > 0; --rank) {
    tensor.shape.push_back(random.pick({1, 2, 2, 2, 4}));
  }
  const auto count = static_cast<std::size_t>(tensor.shape.elements());
  if (kind == Kind::shape || kind == Kind::index) {
    std::vector<std::int32_t> values(count);
    for (std::int32_t& value : values) value = random.between(0, 2);
    return {.type = ElementType::int32, .shape = tensor.shape, .data = Bytes::own(values)};
  }
  if (kind == Kind::flag) return {.type = ElementType::boolean, .shape = tensor.shape};
  if (types::quantized.contains(type)) {
    tensor.quantization = test::affine(kind == Kind::bias ? 0.25F : 0.5F);
    if (kind == Kind::weight && type == ElementType::int16) tensor.type = ElementType::int8;
    if (kind == Kind::bias) tensor.type = type == ElementType::int16 ? ElementType::int64 : ElementType::int32;
  }
  if (kind == Kind::weight || kind == Kind::bias || (!tensor.is_variable && random.between(0, 3) == 0)) {
    tensor.data = Bytes::own(std::vector<std::uint8_t>(bytes_of(tensor.type, tensor.shape.elements()), 1));
  }
  return tensor;
}

// A model of one node with guessed operands; throws if its operator's shape rule refuses them.
Model guess_model(test::Random& random, const OperatorInfo& info, const Operation& operation, ElementType type) {
  Model model;
  Graph& graph = model.graphs.emplace_back();
  Node node{operation};
  for (const Role& role : info.roles) {
    const bool omitted = role.is_optional && random.between(0, 1) == 0;
    const TensorId id =
        node.inputs.emplace_back(omitted ? TensorId{} : graph.add_tensor(guess_operand(random, role.kind, type)));
    if (id && !graph.tensor(id).is_constant() && !graph.tensor(id).is_variable) graph.inputs.push_back(id);
  }
  for (int left = info.outputs == any_number ? random.between(1, 2) : info.outputs; left > 0; --left) {
    const bool is_quantized = types::quantized.contains(type) && info.output_scale != OutputScale::none;
    node.outputs.push_back(
        graph.add_tensor({.type = type, .quantization = is_quantized ? test::affine(0.5F) : Quantization{}}));
  }
  graph.outputs = node.outputs;
  infer_outputs(info, graph, graph.add_node(std::move(node)));
  return model;
}

void write_single_nodes(const fs::path& folder, const OperatorInfo& info, const Operation& operation) {
  constexpr int attempts = 2000;
  test::Random random{0};
  for (const ElementType type : {ElementType::float32, ElementType::uint8, ElementType::int8, ElementType::int16,
                                 ElementType::int32, ElementType::boolean}) {
    const auto write = [&] {
      write_model(guess_model(random, info, operation, type),
                  folder / text(info.name, "_", type, info.code < 0 ? ".circle" : ".tflite"));
    };
    if (!(info.support.litert | info.support.one).contains(type)) continue;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (test::error_of(write).empty()) break;
    }
  }
}

}  // namespace
}  // namespace qgraph

int main(int count, char** arguments) {
  using namespace qgraph;
  if (count != 2) {
    std::fputs("usage: fuzz_seeds FOLDER\n", stderr);
    return 2;
  }
  const fs::path root = arguments[1];
  for (const char* name : {"model", "npy", "optimize", "prepare"}) fs::create_directories(root / name);
  write_random_models(root / "model");
  write_arrays(root / "npy");
  write_nets(root / "optimize");
  BuiltinOps::for_each([&]<class Op>() {
    const Operation operation = Operation::of(Op{});
    write_single_nodes(root / "prepare", *builtin_operators().find(operation), operation);
  });
}
