#include "qgraph/quant/verify.hpp"

#include <cstring>

#include "quant/support.hpp"

// The models here are put together by hand, so that they do not depend on what the quantizer chooses.
namespace qgraph::test {
namespace {

using enum ElementType;

Tensor activation(ElementType type, const Shape& shape, float scale = 0.5F, int zero_point = 0) {
  return {.type = type, .shape = shape, .quantization = affine(scale, zero_point)};
}

Tensor plain(ElementType type, const Shape& shape) { return {.type = type, .shape = shape}; }

Tensor holding(Tensor tensor, std::int64_t value) {
  std::vector<std::byte> bytes(bytes_of(tensor.type, tensor.shape.elements()));
  const std::size_t width = bytes_of(tensor.type);
  for (std::size_t at = 0; at < bytes.size(); at += width) std::memcpy(&bytes[at], &value, width);
  tensor.data = Bytes::own(std::move(bytes));
  return tensor;
}

Tensor per_channel(Tensor tensor, int axis, std::vector<float> scales) {
  tensor.quantization = {.scales = scales, .zero_points = std::vector<std::int64_t>(scales.size()), .axis = axis};
  return tensor;
}

// One node. Its operands are named i0, i1 and so on, and o0.
struct Single {
  Operation operation;
  std::vector<Tensor> inputs;
  Tensor output;

  [[nodiscard]] Model model() const {
    Model made;
    Graph& graph = made.graphs.emplace_back();
    Node node{.operation = operation};
    for (Tensor input : inputs) {
      input.name = text("i", node.inputs.size());
      node.inputs.push_back(graph.add_tensor(input));
      if (!input.is_constant()) graph.inputs.push_back(node.inputs.back());
    }
    node.outputs = graph.outputs = {graph.add_tensor(output)};
    graph.tensor(node.outputs[0]).name = "o0";
    graph.add_node(node);
    return made;
  }

  [[nodiscard]] Single with(std::size_t position, Tensor input) const {
    Single changed = *this;
    changed.inputs.resize(std::max(inputs.size(), position + 1));
    changed.inputs[position] = std::move(input);
    return changed;
  }

  [[nodiscard]] Single giving(Tensor result) const { return {operation, inputs, std::move(result)}; }
};

VerifyReport report_on(const Model& model, const char* target) {
  return verify_report(model, find_target(target), nullptr, builtin_kernels());
}

// Each violation as "rule, operand, actual, expected".
std::string found(const Model& model, const char* target) {
  std::string all;
  for (const Violation& broken : report_on(model, target).violations) {
    all +=
        text(all.empty() ? "" : " | ", broken.rule, ", ", broken.operand, ", ", broken.actual, ", ", broken.expected);
  }
  return all;
}

// `expected` is the start of what the verifier finds, or empty for a sound node.
void expect(const char* target, const Single& node, const std::string& expected) {
  const std::string actual = found(node.model(), target);
  const bool matches = expected.empty() ? actual.empty() : actual.starts_with(expected);
  CHECK_MESSAGE(matches,
                text(node.operation.name, " on ", target, ": found '", actual, "', expected '", expected, "'"));
}

Tensor filter(ElementType type) { return per_channel(holding(plain(type, {2, 1, 1, 3}), 1), 0, {1, 2}); }
Tensor bias(ElementType type, float second = 1) { return per_channel(holding(plain(type, {2}), 7), 0, {0.5F, second}); }

Single convolution(ElementType type = int8, ElementType weights = int8, ElementType sums = int32) {
  return {Operation::of(Conv2D{}),
          {activation(type, {1, 2, 2, 3}), filter(weights), bias(sums)},
          activation(type, {1, 2, 2, 2})};
}

Single unary(const Operation& operation, ElementType type, float scale = 0.5F, int zero_point = 0) {
  return {operation, {activation(type, {1, 2, 2, 1})}, activation(type, {1, 2, 2, 1}, scale, zero_point)};
}

Single binary(const Operation& operation, ElementType type, float scale = 0.5F) {
  return unary(operation, type, scale).with(1, activation(type, {1, 2, 2, 1}));
}

Single dense(ElementType type, ElementType weights, int depth, std::int64_t weight, const FullyConnected& op = {}) {
  return {Operation::of(op),
          {activation(type, {1, depth}, 1), holding(activation(weights, {1, depth}, 1), weight)},
          activation(type, {1, 1}, 1000)};
}

TEST_CASE("a violation names its node, its operand, and both values") {
  const std::vector<Violation> violations = verify(convolution().with(2, bias(int32, 1.5F)).model());
  REQUIRE(violations.size() == 1);
  CHECK(violations[0].node == NodeId{0});
  CHECK(violations[0].tensor == "i2");
  CHECK(to_string(violations[0]) ==
        "node 0 (Conv2D 'o0'): input 2 'i2' (int32 [2]) has channel 1 at scale 1.5, expected 1: "
        "the input's scale times the weights'");
}

TEST_CASE("layers have the types and granularity of a scheme that the target runs") {
  const Single s8 = convolution();
  const Single u8 = convolution(uint8, uint8);
  const Single s16 = convolution(int16, int16, int64);
  for (const char* target : {"litert", "micro"}) {
    expect(target, s8, "");
    expect(target, convolution(int16, int8, int64), "");
    expect(target, convolution(int16, int8, int32), "");
    expect(target, s16, "weight-type, input 1, int16, int8");
  }
  expect("one", u8, "");
  expect("one", s16, "");
  expect("one", s8, "activation-type, input 0, int8, uint8 or int16");
  expect("one", convolution(int16, int16, int32), "bias-type, input 2, int32, int64");
  expect("micro", u8, "operator, input 0, uint8, float32 or int8 or int16");
  expect("litert", u8, "granularity, input 1, 2, 1");
  expect("litert", convolution(int8, uint8), "weight-type, input 1, uint8, int8");
  expect("litert", convolution(int8, int8, float32), "bias-type, input 2, float32, int32");
  expect("litert", convolution(int8, int8, int64), "bias-type, input 2, int64, int32");
  expect("litert", s8.with(1, per_channel(filter(int8), 3, {1, 2, 3})), "granularity, input 1, 3, 0");
  expect("litert", s8.with(1, per_channel(filter(int8), 0, {1, 2, 3})), "granularity, input 1, 3, 1 or 2");
  expect("litert", s8.with(1, per_channel(filter(int8), 0, {})), "granularity, input 1, 0, 1 or 2");
  expect("litert", s8.with(2, per_channel(bias(int32), 0, {1})), "granularity, input 2, 1, 2");
  expect("litert", s8.giving(per_channel(s8.output, 3, {1, 2})), "granularity, output 0, 2, 1");
  expect("litert", s8.giving(plain(float32, {1, 2, 2, 2})), "activation-type, output 0, float32, int8");
  expect("litert", s8.with(0, activation(int8, {1, 2, 2, 2})), "operands");
  expect("one", s16.with(1, per_channel(filter(int16), 0, {1})), "granularity, input 1, 1, 2");

  Single stated = convolution(int16, int8, int64);
  stated.operation = Operation::of(Conv2D{.quantized_bias_type = int32});
  expect("litert", stated, "bias-type, input 2, int64, int32");
}

TEST_CASE("scales are finite and above 0, and zero points fit their type and scheme") {
  const Single s8 = convolution();
  const auto giving = [&](float scale, int zero_point) {
    return s8.giving(activation(int8, {1, 2, 2, 2}, scale, zero_point));
  };
  expect("litert", giving(-1, 0), "scale, output 0, -1, finite and above 0");
  expect("litert", giving(0, 0), "scale, output 0, 0,");
  expect("litert", giving(std::nanf(""), 0), "scale, output 0, nan,");
  expect("litert", giving(HUGE_VALF, 0), "scale, output 0, inf,");
  expect("litert", giving(1, 127), "");
  expect("litert", giving(1, 128), "zero-point, output 0, 128, -128 to 127");
  expect("litert", giving(0x1p-7F, 0), "multiplier, , 128, below 128");
  expect("litert", s8.with(1, per_channel(filter(int8), 0, {1, 0})).with(2, bias(int32, 0)), "");
  Single changed = s8;
  changed.output.quantization.zero_points.clear();
  expect("litert", changed, "zero-point, output 0, 0, 1");
  for (const std::size_t position : {0U, 1U, 2U}) {
    changed = convolution(int16, int8, int64);
    changed.inputs[position].quantization.zero_points.back() = 3;
    expect("litert", changed, text("symmetry, input ", position, ", 3, 0"));
  }
  expect("litert", binary(Operation::of(Add{}), int8, 0x1p-20F), "multiplier, output 0, 9.536743e-07, above 9.5");
  expect("litert", binary(Operation::of(Add{}), int8, 0x1p-19F), "");
  expect("litert", binary(Operation::of(Mul{}), int8).with(0, plain(int8, {1})), "granularity, input 0, 0, 1");
  expect("litert", binary(Operation::of(Mul{}), int8).with(1, activation(uint8, {1})), "activation-type, input 1");
  const Single greater = binary(Operation::of(Greater{}), int8).giving(plain(boolean, {1, 2, 2, 1}));
  expect("micro", greater, "");
  expect("micro", greater.with(1, activation(int8, {1}, 2)), "multiplier, input 1, 2, below 1");
}

TEST_CASE("the scale of a bias is compared as a ratio") {
  const auto tiny = [](float factor) {
    const Tensor sums = per_channel(bias(int32), 0, {1e-12F, 2e-12F * factor});
    return convolution().with(0, activation(int8, {1, 2, 2, 3}, 1e-12F)).with(2, sums);
  };
  expect("litert", tiny(1.0005F), "");
  expect("litert", tiny(1.002F), "bias-scale, input 2");
  expect("litert", convolution().with(2, holding(bias(int32, 9), 0)), "");
  expect("one", convolution(uint8, uint8).with(2, holding(bias(int32, 9), 0)), "bias-scale, input 2, 9, 1");
}

TEST_CASE("no input may overflow a sum") {
  // Four weights of 127 add at most 4 · 127 · 127 = 64516, and take away at most 4 · 127 · 128 = 65024.
  const auto biased = [](std::int64_t value) {
    return dense(int8, int8, 4, 127).with(2, holding(activation(int32, {1}, 1), value));
  };
  expect("litert", biased(2147483647 - 64516), "");
  expect("litert", biased(2147483647 - 64515), "accumulator, input 1, 2147483648, -2147483648 to 2147483647");
  expect("litert", biased(-2147483648LL + 65024), "");
  expect("litert", biased(-2147483648LL + 65023), "accumulator, input 1, -2147483649");
  expect("litert", dense(uint8, uint8, 33025, 255), "");
  expect("litert", dense(uint8, uint8, 33026, 255), "accumulator, input 1, 2147515650");
  expect("litert", dense(int16, int8, 516, 127), "");
  expect("litert", dense(int16, int8, 517, 127), "accumulator, , 517, at most 516");
  expect("litert", dense(int16, int8, 517, 127, {.quantized_bias_type = int32}), "accumulator, input 1");
  expect("litert", dense(int16, int8, 517, 127, {.quantized_bias_type = int64}), "");
  expect("one", dense(int16, int16, 4, 1).with(2, holding(activation(int64, {1}, 1), 1LL << 47)), "accumulator");

  const auto mean = [](int length) {
    return Single{
        Operation::of(Mean{}), {activation(int16, {1, length}), holding(plain(int32, {1}), 1)}, activation(int16, {1})};
  };
  expect("litert", mean(65536), "");
  expect("litert", mean(65537), "accumulator, , 65537, at most 65536");
  AveragePool2D pool;
  pool.filter_height = pool.filter_width = pool.stride_h = pool.stride_w = 300;
  expect("litert", {Operation::of(pool), {activation(int16, {1, 300, 300, 1})}, activation(int16, {1, 1, 1, 1})},
         "accumulator, , 90000");
  expect("litert",
         {Operation::of(BatchMatMul{}),
          {activation(int8, {1, 40000}), activation(int8, {40000, 1})},
          activation(int8, {1, 1})},
         "accumulator, , 40000, at most 33025");
}

TEST_CASE("Logistic, Softmax and Tanh have the output that each scheme and target fixes") {
  struct Fixed {
    const char* target;
    ElementType type;
    Affine logistic, softmax, tanh;
  };
  const Affine wide{1 / 32768.0F, 0};
  const Affine s8{1 / 256.0F, -128};
  for (const Fixed& fixed : {Fixed{"one", uint8, {1 / 256.0F, 0}, {1 / 255.0F, 0}, {2 / 256.0F, 128}},
                             Fixed{"one", int16, wide, {1 / 32767.0F, 0}, wide},
                             Fixed{"litert", uint8, {1 / 256.0F, 0}, {1 / 256.0F, 0}, {1 / 128.0F, 128}},
                             Fixed{"litert", int8, s8, s8, {1 / 128.0F, 0}}, Fixed{"litert", int16, wide, wide, wide},
                             Fixed{"micro", int8, s8, s8, {1 / 128.0F, 0}}, Fixed{"micro", int16, wide, wide, wide}}) {
    const auto check = [&](const Operation& operation, Affine right, bool is_free) {
      const auto node = [&](float factor, int shift) {
        return unary(operation, fixed.type, right.scale * factor, right.zero_point + shift)
            .with(0, activation(fixed.type, {1, 2, 2, 1}, 0x1p-12F));
      };
      expect(fixed.target, node(1, 0), "");
      expect(fixed.target, node(2, 0),
             is_free ? "" : text("fixed-scale, output 0, ", 2 * right.scale, ", ", right.scale));
      expect(fixed.target, node(1, 1), is_free ? "" : fixed.type == int16 ? "symmetry" : "fixed-scale");
    };
    check(Operation::of(Logistic{}), fixed.logistic, false);
    check(Operation::of(Softmax{}), fixed.softmax, false);
    check(Operation::of(Tanh{}), fixed.tanh, fixed.target == std::string{"litert"} && fixed.type != int16);
  }
  // What LiteRT and Micro do with a scale that is 0.04% too large.
  expect("litert", unary(Operation::of(Softmax{}), int8, 1.0004F / 256, -128), "");
  expect("micro", unary(Operation::of(Softmax{}), int8, 1.0004F / 256, -128), "fixed-scale");
  expect("litert", unary(Operation::of(Logistic{}), int8, 1.0004F / 256, -128), "fixed-scale");
  expect("one", unary(Operation::of(Softmax{}), int16, wide.scale), "fixed-scale");
}

TEST_CASE("operators that move values keep their scale, and those that round have a whole one") {
  const Operation pool = Operation::of(AveragePool2D{});
  expect("litert", unary(pool, uint8), "");
  expect("litert", unary(pool, uint8, 1), "same-scale, output 0, 1, 0.5");
  expect("litert", unary(pool, uint8, 0.5F, 9), "same-scale, output 0, 9, 0");
  expect("one", unary(pool, uint8, 1), "");
  expect("litert", unary(Operation::of(Relu6{}), int8, 1), "");
  expect("micro", unary(Operation::of(Relu6{}), int8, 1), "same-scale");
  const auto joined = [](ElementType type, int count, float scale) {
    return Single{Operation::of(Concatenation{}), std::vector(std::size_t(count), activation(type, {1})),
                  activation(type, {count}, scale)};
  };
  expect("litert", joined(int8, 2, 1), "same-scale, output 0, 1, 0.5");
  expect("litert", joined(uint8, 2, 1), "");
  expect("one", joined(int16, 2, 1), "");
  expect("micro", joined(int8, 10, 0.5F), "");
  expect("micro", joined(int8, 11, 0.5F), "input-count, , 11, at most 10");
  const Single reshape{
      Operation::of(Reshape{}), {activation(uint8, {4}), holding(plain(int32, {2}), 2)}, activation(uint8, {2, 2})};
  expect("one", reshape, "");
  expect("one", reshape.with(0, plain(uint8, {4})), "granularity, input 0, 0, 1");
  expect("one", reshape.giving(plain(uint8, {2, 2})), "granularity, output 0, 0, 1");
  expect("one", reshape.with(0, plain(uint8, {4})).giving(plain(uint8, {2, 2})), "");
  for (const ElementType type : {uint8, int16}) {
    expect("one", unary(Operation::of(Floor{}), type, 2), "");
    expect("one", unary(Operation::of(Floor{}), type, 1.5F), "whole-scale, output 0, 1.5, a whole number");
    expect("one", binary(Operation::of(FloorDiv{}), type, 0.5F), "whole-scale");
  }
}

TEST_CASE("single targets have rules of their own") {
  const Single u8 = convolution(uint8, uint8);
  expect("one", {u8.operation, {u8.inputs[0], u8.inputs[1]}, u8.output}, "mandatory-bias");
  expect("one", u8.with(0, activation(uint8, {1, 2, 2, 6})), "groups, input 1, 3, 6");
  for (const std::size_t position : {1U, 2U}) {
    Single computed = u8;
    computed.inputs[position].data.reset();
    expect("one", computed, text("constant, input ", position));
  }
  const Single pad{
      Operation::of(Pad{}), {activation(uint8, {1}), holding(plain(int64, {1, 2}), 1)}, activation(uint8, {3})};
  expect("litert", pad, "");
  expect("one", pad, "index-type, input 1, int64, int32");
  expect("one", unary(Operation::of(Cast{.in_data_type = uint8, .out_data_type = uint8}), uint8), "");
  expect("one", unary(Operation::of(Cast{.in_data_type = uint8}), uint8), "cast-type, output 0, uint8, float32");
  const Tensor slopes = per_channel(holding(plain(uint8, {2}), 1), 0, {1, 2});
  const Single prelu{Operation::of(PRelu{}), {activation(uint8, {1, 2}), slopes}, activation(uint8, {1, 2})};
  expect("one", prelu, "");
  expect("litert", prelu, "granularity, input 1, 2, 1");
  const Single slice{
      Operation::of(Slice{}), {plain(float32, {4}), plain(int32, {1}), plain(int32, {1})}, plain(float32, {2})};
  expect("litert", slice, "");
  expect("micro", slice, "constant, input 1");
  expect("micro", slice.with(2, holding(plain(int32, {1}), -1)), "constant, input 1");
  expect("micro", slice.with(2, holding(plain(int32, {1}), 2)), "");
  Single fused = convolution();
  fused.operation = Operation::of(Conv2D{.activation = Activation::tanh});
  expect("litert", fused, "kernel");
}

TEST_CASE("conversions are those that the target has") {
  const auto quantize = [](ElementType from, ElementType to) {
    return Single{
        Operation::of(QuantizeOp{}), {from == float32 ? plain(from, {2}) : activation(from, {2})}, activation(to, {2})};
  };
  expect("litert", quantize(int16, int8), "");
  expect("litert", quantize(int8, int16), "conversion, output 0, int16, uint8 or int8");
  expect("litert", quantize(int16, uint8), "conversion");
  expect("micro", quantize(int8, int16), "");
  expect("micro", quantize(float32, uint8), "conversion");
  expect("one", quantize(uint8, int16), "");
  expect("litert", quantize(float32, int8).giving(plain(int8, {2})), "granularity, output 0, 0, 1");
  const Single unpack{Operation::of(Dequantize{}), {filter(int8)}, plain(float32, {2, 1, 1, 3})};
  expect("litert", unpack, "");
  expect("micro", unpack, "granularity, input 0, 2, 1");
  expect("litert", unpack.with(0, activation(int16, {2, 1, 1, 3}, 1, 3)), "symmetry, input 0, 3, 0");
  const Single halves = unpack.with(0, holding(plain(float16, {2, 1, 1, 3}), 0));
  expect("litert", halves, "");
  expect("micro", halves, "operator, input 0, float16");
}

TEST_CASE("a float layer takes symmetric int8 weights, on LiteRT") {
  const Single hybrid{Operation::of(Conv2D{}),
                      {plain(float32, {1, 2, 2, 3}), filter(int8), holding(plain(float32, {2}), 0)},
                      plain(float32, {1, 2, 2, 2})};
  expect("litert", hybrid, "");
  CHECK(report_on(hybrid.model(), "litert").schemes.at(0).scheme == "weights only");
  expect("micro", hybrid, "weight-type, input 1, int8, float32");
  expect("litert", hybrid.with(1, holding(plain(float16, {2, 1, 1, 3}), 0)), "weight-type, input 1, float16");
  expect("litert", hybrid.with(1, holding(activation(int8, {2, 1, 1, 3}, 1, 5), 0)), "symmetry, input 1, 5, 0");
  expect("litert", hybrid.with(1, holding(plain(int8, {2, 1, 1, 3}), 0)), "granularity, input 1, 0, 1 or 2");
  expect("litert", hybrid.with(2, bias(int32)), "bias-type, input 2, int32, float32");
}

TEST_CASE("layers of a model may differ in scheme, unless one is asked for") {
  GraphBuilder builder;
  TensorId value = builder.input("x", uint8, {1, 2}, affine(1));
  value = builder.add(Relu{}, {value}, {.name = "narrow", .quantization = affine(1)});
  value = builder.add(QuantizeOp{}, {value}, {.type = int16, .quantization = affine(1)});
  const Model model = builder.finish_model({builder.add(Relu{}, {value}, {.name = "wide", .quantization = affine(1)})});
  CHECK(found(model, "one").empty());
  std::string counts;
  for (const auto& [scheme, nodes] : report_on(model, "one").schemes) counts += text(nodes, " ", scheme, " ");
  CHECK(counts == "1 u8 1 other 1 s16 ");
  CHECK(to_string(verify<S16, target::One>(model).at(0)) == "node 0 (Relu 'narrow'): it has scheme u8, expected s16");
  CHECK(verify(small_cnn(1)).empty());
  CHECK(to_string(verify<S8>(small_cnn(1)).at(0)) == "the model: no node is quantized with s8");
}

TEST_CASE("both sides of a call agree on scales") {
  const Single call{Operation::of(If{.then_graph = 1, .else_graph = 1}),
                    {plain(boolean, {1}), activation(int8, {1, 2, 2, 1})},
                    activation(int8, {1, 2, 2, 1})};
  const auto calling = [](const Single& caller, float result_scale) {
    Model model = caller.model();
    model.graphs.push_back(unary(Operation::of(Relu{}), int8, result_scale).model().main());
    return found(model, "litert");
  };
  CHECK(calling(call, 0.5F).empty());
  CHECK(calling(call, 2).starts_with("call, output 0, 0.5, 2"));
  CHECK(calling(call.with(1, activation(int8, {1, 2, 2, 1}, 0.5F, 4)), 0.5F).starts_with("call, input 1, 4, 0"));
}

TEST_CASE("a node without rules is reported as unchecked") {
  const Model opaque = unary({.code = custom_code, .name = "Mine"}, int8).model();
  const Model foreign = Single{Operation::of(Sign{}), {plain(float32, {1})}, plain(float32, {1})}.model();
  const Model schemeless = unary(Operation::of(AveragePool2D{}), int8).model();
  for (const Model* model : {&opaque, &foreign, &schemeless}) {
    const VerifyReport report = report_on(*model, "one");
    CHECK(report.violations.empty());
    CHECK(report.unchecked.size() == 1);
  }
  CHECK(report_on(foreign, "litert").unchecked.empty());
}

TEST_CASE("all faults are reported at once") {
  Model model = convolution().with(2, bias(int32, 3)).giving(activation(int8, {1, 2, 2, 2}, 0x1p-9F)).model();
  model.signatures.push_back({"serve", 0, {{"x", TensorId{3}}}, {{"y", model.main().outputs[0]}}});
  const std::vector<Violation> violations = verify(model);
  REQUIRE(violations.size() == 3);
  CHECK(to_string(violations[2]) == "signature 'serve': input 'x' refers to tensor 3, which is no input of its graph");
}

TEST_CASE("every operator of ONE's table has rules in both of its schemes") {
  const std::string table =
      " Conv2D DepthwiseConv2D FullyConnected TransposeConv InstanceNorm PRelu RmsNorm Add Mul Concatenation Div Pow "
      "Pack AveragePool2D MaxPool2D DepthToSpace SpaceToDepth Elu Gelu Relu Sqrt Rsqrt LocalResponseNormalization "
      "Floor FloorDiv Logistic Tanh Softmax Mean Sum ReduceMax Pad MirrorPad PadV2 Transpose Slice StridedSlice "
      "BatchToSpaceND SpaceToBatchND ResizeBilinear ResizeNearestNeighbor Split SplitV Unpack Reshape Cast OneHot "
      "ArgMax Greater GreaterEqual NotEqual ";
  std::ptrdiff_t covered = 0;
  for (const OperatorInfo* info : builtin_operators().all()) {
    if (table.find(text(" ", info->name, " ")) == std::string::npos) continue;
    ++covered;
    for (const ElementType type : {uint8, int16}) {
      CHECK_MESSAGE(info->support.one.contains(type), std::string{info->name});
      Single node{{.code = info->code, .name = std::string{info->name}}, {}, activation(type, {1}, -1)};
      for (const Role role : info->roles) {
        node.inputs.push_back(role.kind == Role::Kind::activation ? activation(type, {1}) : plain(int32, {1}));
      }
      expect("one", node, "scale, output 0");
    }
  }
  CHECK(covered == std::count(table.begin(), table.end(), ' ') - 1);
}

}  // namespace
}  // namespace qgraph::test
