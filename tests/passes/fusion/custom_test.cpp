#include <flatbuffers/flexbuffers.h>

#include "passes/fusion/cases.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/ops/bcq.hpp"

namespace qgraph::test::fusion {
namespace {

Term add_v2(Term left, Term right) {
  return left.net->node({custom_code, "AddV2"}, {left, right}, broadcast(left.shape(), right.shape()));
}

Term enlarged(Term x, const Shape& shape) { return x.net->add(BroadcastTo{}, {x, x.net->list(shape)}); }
Term custom_enlarged(Term x, const Shape& shape) {
  return x.net->node({custom_code, "BroadcastTo"}, {x, x.net->list(shape)}, shape);
}

TEST_CASE("AddV2 and BroadcastTo become built-in") {
  const Build sum = [](Net& n) {
    const Term x = n.input({2, 3});
    return x + n.noise({3});
  };
  check_cases("resolve_customop_add", {
                                          {"plain", "Add",
                                           [](Net& n) {
                                             const Term x = n.input({2, 3});
                                             return add_v2(x, n.noise({3}));
                                           },
                                           sum},
                                          {"a needless broadcast", "Add",
                                           [](Net& n) {
                                             const Term x = n.input({2, 3});
                                             return add_v2(enlarged(n.noise({3}), {2, 3}), x);
                                           },
                                           sum},
                                          {"a custom one", "Add",
                                           [](Net& n) {
                                             const Term x = n.input({2, 3});
                                             return add_v2(x, custom_enlarged(n.noise({3}), {2, 3}));
                                           },
                                           sum},
                                          {"a broadcast that gives the shape", "BroadcastTo Add",
                                           [](Net& n) {
                                             const Term x = n.input({3});
                                             return add_v2(x, enlarged(n.noise({3}), {2, 3}));
                                           },
                                           [](Net& n) {
                                             const Term x = n.input({3});
                                             return x + enlarged(n.noise({3}), {2, 3});
                                           }},
                                          {"mixed types", unchanged,
                                           [](Net& n) {
                                             return add_v2(n.input({3}), n.list({1, 2, 3}));
                                           }},
                                          {"another operator of that name", unchanged,
                                           [](Net& n) {
                                             return n.node({custom_code, "AddV2"}, {n.input({3})}, {3});
                                           }},
                                      });
  check_cases("resolve_former_customop",
              {
                  {"plain", "BroadcastTo",
                   [](Net& n) {
                     return custom_enlarged(n.input({3}), {2, 3});
                   },
                   [](Net& n) {
                     return enlarged(n.input({3}), {2, 3});
                   }},
                  {"no shape", unchanged,
                   [](Net& n) {
                     return n.node({custom_code, "BroadcastTo"}, {n.input({3}), n.input({2})}, {3});
                   }},
              });
}

Term mat_mul(Net& n, const Shape& left, const Shape& right, int form, bool is_custom) {
  const bool first = (form & 1) != 0;
  const bool second = (form & 2) != 0;
  const Term x = n.input(left);
  const Term y = (form & 4) != 0 ? n.input(right) : n.noise(right);
  if (!is_custom) return n.add(BatchMatMul{.adj_x = first, .adj_y = second}, {x, y});
  FlexWriter options;
  options("transpose_a", first);
  options("transpose_b", second);
  return n.node({custom_code, "MatMul", {}, options.finish()}, {x, y}, {2, 4});
}

TEST_CASE("MatMul and BatchMatMulV2 become built-in") {
  check_cases("resolve_customop_matmul", {
                                             {"plain", "FullyConnected",
                                              [](Net& n) {
                                                return mat_mul(n, {2, 3}, {3, 4}, 0, true);
                                              },
                                              [](Net& n) {
                                                return mat_mul(n, {2, 3}, {3, 4}, 0, false);
                                              }},
                                             {"both transposed", "Transpose FullyConnected",
                                              [](Net& n) {
                                                return mat_mul(n, {3, 2}, {4, 3}, 3, true);
                                              },
                                              [](Net& n) {
                                                return mat_mul(n, {3, 2}, {4, 3}, 3, false);
                                              }},
                                             {"computed", "Transpose FullyConnected",
                                              [](Net& n) {
                                                return mat_mul(n, {2, 3}, {3, 4}, 4, true);
                                              },
                                              [](Net& n) {
                                                return mat_mul(n, {2, 3}, {3, 4}, 4, false);
                                              }},
                                             {"no matrix", unchanged,
                                              [](Net& n) {
                                                return mat_mul(n, {2, 3}, {1, 3, 4}, 0, true);
                                              }},
                                         });
  check_cases("resolve_customop_batchmatmul",
              {
                  {"transposed", "BatchMatMul",
                   [](Net& n) {
                     return n.add(BatchMatMulV2{.builtin = {.adj_x = true}}, {n.input({2, 3, 3}), n.input({3, 3})});
                   }},
                  {"plain integers", unchanged,
                   [](Net& n) {
                     return n.add(BatchMatMulV2{}, {n.integers({1, 1}, {1}), n.integers({1, 1}, {1})});
                   }},
              });
}

// A model of one custom node with two outputs.
Model two_outputs(Operation operation, const Shape& input, const std::vector<Array>& constants,
                  std::array<Tensor, 2> outputs) {
  GraphBuilder builder;
  Node node{std::move(operation), {builder.input("x", ElementType::float32, input)}};
  for (const Array& values : constants) node.inputs.push_back(builder.constant(text("c", node.inputs.size()), values));
  for (Tensor& output : outputs) node.outputs.push_back(builder.graph().add_tensor(std::move(output)));
  builder.graph().add_node(node);
  return builder.finish_model(node.outputs);
}

TEST_CASE("SplitV becomes built-in") {
  const auto resolved = [](const std::vector<std::int64_t>& sizes) {
    return optimized(
        two_outputs({custom_code, "SplitV"}, {3}, {Array::of({std::ssize(sizes)}, sizes), Array::of<int>({}, {0})},
                    {Tensor{.name = "a", .shape = {1}}, {.name = "b", .shape = {2}}}),
        "resolve_customop_splitv");
  };
  const Array x = Array::of<float>({3}, {1, 2, 3});
  CHECK(values_of<float>(Interpreter{resolved({1, -1})}.run({&x, 1})[1]) == std::vector{2.F, 3.F});
  CHECK(resolved({1, 1, 1}).main().node(NodeId{0}).operation.code == custom_code);
}

TEST_CASE("MaxPoolWithArgmax gives TensorFlow's positions") {
  const auto resolved = [](bool counts_batch, int channel_taps) {
    flexbuffers::Builder options;
    options.Map([&] {
      options.TypedVector("ksize", [&] {
        for (const int size : {1, 2, 2, channel_taps}) options.Int(size);
      });
      options.Vector("strides", [&] {
        for (const int size : {1, 1, 2, 1}) options.Int(size);
      });
      options.String("padding", "SAME");
      options.Bool("include_batch_in_index", counts_batch);
    });
    options.Finish();
    const Shape shape{2, 2, 2, 2};
    return optimized(
        two_outputs({custom_code, "MaxPoolWithArgmax", {}, Bytes::copy(options.GetBuffer())}, {2, 2, 3, 2}, {},
                    {Tensor{.name = "values", .shape = shape},
                     {.name = "positions", .type = ElementType::int64, .shape = shape}}),
        "resolve_customop_max_pool_with_argmax");
  };
  // In the second image all values tie, and the first of each window wins.
  std::vector<float> values{1, -1, 5, -2, 2, -9, 4, -3, 3, 0, 7, -10};
  values.resize(24, -1);
  const Array x = Array::of({2, 2, 3, 2}, values);
  const std::vector<Array> results = Interpreter{resolved(false, 1)}.run({&x, 1});
  CHECK(values_of<float>(results[0]) == std::vector<float>{5, 0, 7, -9, 4, 0, 7, -10, -1, -1, -1, -1, -1, -1, -1, -1});
  CHECK(values_of<std::int64_t>(results[1]) ==
        std::vector<std::int64_t>{2, 9, 10, 5, 6, 9, 10, 11, 0, 1, 4, 5, 6, 7, 10, 11});
  CHECK(values_of<std::int64_t>(Interpreter{resolved(true, 1)}.run({&x, 1})[1]).back() == 23);
  CHECK(operations(resolved(false, 2)) == "MaxPoolWithArgmax");
}

// A model whose one matrix has binary codes. The test's own coding keeps the floats' bits in the codes, so that a BCQ
// node can be turned back into one that runs.
struct CodedModel {
  bool has_metadata = true;
  bool do_w_x = false;
  int rows = 5;
  int columns = 3;

  GraphBuilder builder{};
  Random random{3};
  Net net{builder, random};
  Term matrix = net.noise({rows, columns});

  [[nodiscard]] Term weights(bool transposed, const char* name) {
    const std::vector<float> values = matrix.tensor().values<float>();
    std::vector<float> turned(values.size());
    for (int at = 0; at < rows * columns; ++at) turned[at] = values[at % rows * columns + at / rows];
    const Term copy =
        net.constant(transposed ? Array::of({columns, rows}, turned) : Array::of({rows, columns}, values));
    copy.tensor().name = name;
    return copy;
  }

  Term item(Term term, const char* name) {
    term.tensor().name = text("layer/kernel/ReadVariableOp/resource/bcqinfo_", name);
    return term;
  }

  Model finish(Term y, int version = 1) {
    if (has_metadata) net.keep(net.list({-1999999973, version, 1, 7, 1999999973}));
    net.keep(y);
    net.keep(item(has_metadata ? net.constant(Array::of<bool>({1}, {do_w_x})) : net.list({do_w_x ? 1 : 0}), "do_w_x"));
    net.keep(reshape(item(net.noise({rows}), "alpha"), {rows}));
    net.keep(item(net.constant({ElementType::int32, {rows, columns}, *matrix.tensor().data}), "packed_binary_code"));
    net.keep(item(net.list({2}), "number_of_clusters"));
    net.keep(item(net.list({2, rows - 2}), "size_of_clusters"));
    const Term bits = item(net.list({3, 1}), "qbits_of_clusters");
    if (has_metadata) {  // Otherwise this item is a dead tensor.
      net.keep(bits);
      net.keep(weights(!do_w_x, "original"));
    }
    Model model = builder.finish_model(net.kept);
    model.signatures = {{.key = "main", .outputs = {{"y", y.id}, {"extra", net.kept.back()}}}};
    return model;
  }
};

// Replaces each BCQ node by built-in ones, as the operators are defined.
Model decoded(Model model) {
  Graph& graph = model.main();
  const auto constant = [&](const Array& values) {
    return graph.add_tensor({.type = values.type, .shape = values.shape, .data = values.bytes});
  };
  for (const NodeId id : graph.nodes()) {
    const Node node = graph.node(id);
    if (node.operation.code >= 0) continue;
    const bool is_gather = node.operation.is<BCQGather>();
    const Tensor& codes = graph.tensor(node.inputs[is_gather ? 1 : 2]);
    CHECK(graph.tensor(node.inputs.back()).values<int>() == std::vector{3, 2, 1, codes.shape[0] - 2});
    const TensorId matrix = constant({ElementType::float32, codes.shape, *codes.data});
    const NodeId next = graph.next(id);
    graph.remove_node(id);
    if (is_gather) {
      const auto op = node.operation.as<BCQGather>();
      CHECK(op.input_hidden_size == codes.shape[1]);
      graph.add_node({Operation::of(Gather{.axis = op.axis}), {matrix, node.inputs[2]}, node.outputs}, next);
      continue;
    }
    const auto op = node.operation.as<BCQFullyConnected>();
    CHECK(op.weights_hidden_size == codes.shape[1]);
    const TensorId product = graph.add_tensor(graph.tensor(node.outputs[0]));
    graph.add_node({Operation::of(BatchMatMul{}), {matrix, node.inputs[0]}, {product}}, next);
    const TensorId bias =
        constant(node.inputs[3] ? Array{ElementType::float32, {codes.shape[0], 1}, *graph.tensor(node.inputs[3]).data}
                                : Array::of<float>({}, {0}));
    Add add;
    add.activation = op.activation;
    graph.add_node({Operation::of(add), {product, bias}, node.outputs}, next);
  }
  return model;
}

void check_bcq(CodedModel& coded, Term y, const std::string& expected) {
  Model before = coded.finish(y);
  const Model after = optimized(before, "fuse_bcq", target::One::rules);
  CHECK(operations(after) == expected);
  CHECK((after.main().outputs == std::vector{y.id}));
  CHECK(after.signatures[0].outputs.size() == 1);
  before.main().outputs = {y.id};
  before.signatures.clear();
  const Model read = read_model(write_model(after, Format::circle));
  check_same(results_of(before), results_of(decoded(read)));
}

TEST_CASE("weights with binary codes become BCQ operators") {
  for (int form = 0; form < 8; ++form) {
    CAPTURE(form);
    const auto make = [form] { return CodedModel{(form & 1) != 0, (form & 2) != 0, 5, (form & 4) != 0 ? 5 : 3}; };
    constexpr const char* name = "layer/Tensordot/ReadVariableOp/resource/transpose";
    {
      CodedModel coded = make();
      const Term y =
          fused(dense(coded.net.input({2, coded.columns}), coded.weights(false, name), coded.net.noise({5})));
      check_bcq(coded, y, "Transpose BCQFullyConnected Transpose");
    }
    {
      CodedModel coded = make();
      const Term y = dense(coded.net.input({2, 4, coded.columns}), coded.weights(false, name));
      check_bcq(coded, y, "Reshape Transpose BCQFullyConnected Transpose Reshape");
    }
    for (const int axis : {0, -1}) {
      CodedModel coded = make();
      const Term positions = coded.net.integers({2, 3}, {2, 0, 1, 1, 0, 0});
      const Term y = coded.net.add(Gather{.axis = axis}, {coded.weights(!coded.do_w_x, "layer/kernel"), positions});
      check_bcq(coded, y, coded.do_w_x ? "BCQGather" : "BCQGather Transpose");
    }
  }
  CodedModel coded{.do_w_x = true};
  check_bcq(coded, dense(coded.weights(false, "w"), coded.net.input({2, 3})), "Transpose BCQFullyConnected");
}

TEST_CASE("binary codes are not guessed at") {
  CodedModel coded;
  const Term x = coded.net.input({2, 3});
  SUBCASE("other weights of the same shape") { check_bcq(coded, dense(x, 5), "FullyConnected"); }
  SUBCASE("a bias along the other axis") {
    check_bcq(coded, dense(coded.weights(false, "w"), x, coded.net.noise({2})), "FullyConnected");
  }
  SUBCASE("another layer's name") {
    coded.has_metadata = false;
    const Model model = coded.finish(dense(x, coded.weights(false, "other/kernel")));
    CHECK(optimized(model, "fuse_bcq").main().outputs.size() == model.main().outputs.size());
  }
  SUBCASE("an unknown version") { CHECK_ERROR(optimized(coded.finish(dense(x), 2), "fuse_bcq"), "version 2"); }
  SUBCASE("a wrong type") {
    Model model = coded.finish(dense(x));
    model.main().tensor(model.main().outputs[4]).type = ElementType::float32;
    CHECK_ERROR(optimized(model, "fuse_bcq"), "is no valid packed_binary_code");
  }
  SUBCASE("no kernel, and no TFLite operator") {
    const Model model = optimized(coded.finish(dense(x, coded.weights(false, "w"))), "fuse_bcq");
    CHECK_ERROR(Interpreter{model}, "BCQFullyConnected");
    CHECK_ERROR(write_model(model, Format::tflite), "TFLite cannot express");
  }
}

}  // namespace
}  // namespace qgraph::test::fusion
