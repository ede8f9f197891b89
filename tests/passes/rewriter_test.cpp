#include "qgraph/passes/optimize.hpp"
#include "support/models.hpp"

namespace qgraph::test {
namespace {

constexpr ElementType f32 = ElementType::float32;

Array floats(const Shape& shape, std::vector<float> values) { return Array::of(shape, std::move(values)); }

Array sizes(const std::vector<int>& values) { return Array::of<int>({std::ssize(values)}, values); }

Squeeze squeeze(std::vector<int> axes) {
  Squeeze op;
  op.squeeze_dims = std::move(axes);
  return op;
}

std::string operations(const Graph& graph) {
  std::string names;
  for (const NodeId id : graph.nodes()) names += (names.empty() ? "" : " ") + graph.node(id).operation.name;
  return names;
}

std::vector<float> run(const Model& model, const Array& input, std::size_t output = 0) {
  return values_of<float>(Interpreter{model}.run({&input, 1}).at(output));
}

void number_origins(Graph& graph) {
  for (const NodeId id : graph.nodes()) graph.origins(id) = {static_cast<std::uint32_t>(id.index())};
}

// (x · a) · b becomes x · (a · b), for constants of one value.
struct MergeFactors {
  static constexpr std::string_view name = "merge_factors";

  void operator()(const Mul& op, Rewriter& rewriter) const {
    const auto inner = rewriter.producer<Mul>(rewriter.input(0));
    if (!inner) return;
    const float product =
        rewriter.tensor(inner->inputs[1]).values<float>()[0] * rewriter.tensor(rewriter.input(1)).values<float>()[0];
    rewriter.replace(op, {inner->inputs[0], rewriter.add_constant("factor", floats({1}, {product}))});
  }
};

struct DropReshape {
  static constexpr std::string_view name = "drop_reshape";

  void operator()(const Reshape& /*op*/, Rewriter& rewriter) const { rewriter.bypass(rewriter.input()); }
};

struct Restless {
  static constexpr std::string_view name = "restless";

  void operator()(const Mul& op, Rewriter& rewriter) const {
    rewriter.replace(op, {rewriter.input(1), rewriter.input(0)});
  }
};

struct SubToAdd {
  static constexpr std::string_view name = "sub_to_add";

  void operator()(const Sub& /*op*/, Rewriter& rewriter) const { rewriter.replace(Add{}, rewriter.node().inputs); }
};

struct AddToSub {
  static constexpr std::string_view name = "add_to_sub";

  void operator()(const Add& /*op*/, Rewriter& rewriter) const { rewriter.replace(Sub{}, rewriter.node().inputs); }
};

struct Flatten {
  static constexpr std::string_view name = "flatten";

  void operator()(const Squeeze& /*op*/, Rewriter& rewriter) const {
    rewriter.replace(Reshape{}, {rewriter.input(), rewriter.add_constant("shape", sizes({-1}))});
  }
};

struct Twice : SameShapeOperator {
  static constexpr std::string_view name = "Twice";
  static constexpr OpCode code = custom_code;
  static constexpr Support support{.litert = types::f32};
};

template <int Called>
struct Call : Twice {
  static constexpr std::string_view name = Called == 1 ? "CallFirst" : "CallSecond";

  [[nodiscard]] static std::vector<int> subgraphs() { return {Called}; }
};

struct ExpandTwice {
  static constexpr std::string_view name = "expand_twice";
  using Operators = TypeList<Twice>;

  void operator()(const Twice& /*op*/, Rewriter& rewriter) const {
    const TensorId copy = rewriter.add(squeeze({}), {rewriter.input()});
    rewriter.add_constant("unused", floats({1}, {0}));
    rewriter.replace(Add{}, {rewriter.input(), copy});
  }
};

TensorId times(GraphBuilder& builder, TensorId input, float factor, std::string name = {}) {
  return builder.add(Mul{}, {input, builder.constant("factor", floats({1}, {factor}))}, {.name = std::move(name)});
}

TEST_CASE("a chain fuses into one node that keeps the output's name and all origins") {
  constexpr std::uint32_t length = 2001;
  GraphBuilder builder;
  TensorId last = builder.input("x", f32, {2});
  for (std::uint32_t at = 0; at < length; ++at) last = times(builder, last, at % 2 == 0 ? -2.0F : 0.5F, text("y", at));
  Model model = builder.finish_model({last});
  number_origins(model.main());

  optimize<MergeFactors>(model);
  const Graph& graph = model.main();
  REQUIRE(operations(graph) == "Mul");
  CHECK(graph.tensors().size() == 3);
  CHECK(graph.tensor(graph.outputs[0]).name == "y2000");
  const std::vector<std::uint32_t>& origins = graph.node(graph.nodes()[0]).origins;
  CHECK(origins.size() == length);
  CHECK(std::is_sorted(origins.begin(), origins.end()));
  CHECK(run(model, floats({2}, {1, 3})) == std::vector<float>{-2, -6});
}

TEST_CASE("a tensor with another reader, or that is an output, survives a fusion") {
  GraphBuilder builder;
  const TensorId shared = times(builder, builder.input("x", f32, {1}), 2, "shared");
  const TensorId product = times(builder, shared, 3, "product");
  bool as_output = false;
  SUBCASE("output") { as_output = true; }
  SUBCASE("reader") { as_output = false; }
  Model model = builder.finish_model({product, as_output ? shared : builder.add(Add{}, {shared, shared})});

  optimize<MergeFactors>(model);
  CHECK(run(model, floats({1}, {5}), 0) == std::vector<float>{30});
  CHECK(run(model, floats({1}, {5}), 1) == std::vector<float>{as_output ? 10.0F : 20.0F});
}

TEST_CASE("bypassing a node keeps the interface") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {2});
  const TensorId same = builder.constant("same", sizes({2}));
  const TensorId doubled =
      builder.add(Reshape{}, {times(builder, builder.add(Reshape{}, {x, same}), 2), same}, {.name = "a"});
  const TensorId copy = builder.add(Reshape{}, {x, same}, {.name = "b"});
  const TensorId column = builder.add(Reshape{}, {doubled, builder.constant("column", sizes({2, 1}))}, {.name = "c"});
  Model model = builder.finish_model({doubled, copy, column});
  model.signatures.push_back({"serve", 0, {{"in", x}}, {{"out", doubled}}});
  const Model before = model;

  optimize<DropReshape>(model);
  CHECK(operations(model.main()) == "Mul Reshape Reshape");
  CHECK(model.main().outputs == before.main().outputs);
  CHECK(model.signatures == before.signatures);
  for (const TensorId id : model.main().outputs) CHECK(model.main().tensor(id) == before.main().tensor(id));
  CHECK(run(model, floats({2}, {1, 3})) == std::vector<float>{2, 6});
}

TEST_CASE("a new shape spreads to inner tensors, and may not reach an output") {
  GraphBuilder builder;
  const TensorId inner = times(builder, builder.add(squeeze({0}), {builder.input("x", f32, {1, 2, 3})}), 2);
  SUBCASE("inner") {
    Model model = builder.finish_model({builder.add(Reshape{}, {inner, builder.constant("shape", sizes({3, 2}))})});
    optimize<Flatten>(model);
    CHECK(model.main().tensor(inner).shape == Shape{6});
  }
  SUBCASE("output") {
    Model model = builder.finish_model({inner});
    CHECK_ERROR(optimize<Flatten>(model), "would change from float32 [2,3] to float32 [6]");
    CHECK(operations(model.main()) == "Squeeze Mul");
  }
}

TEST_CASE("passes that never settle are an error that leaves the model as it was") {
  GraphBuilder builder;
  Model model = builder.finish_model({times(builder, builder.input("x", f32, {1}), 2)});
  CHECK_ERROR(optimize<Restless>(model), "restless keeps rewriting");
  CHECK(model.main().node_id_limit() == 1);
}

TEST_CASE("two passes that undo each other are both named") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1});
  Model model = builder.finish_model({builder.add(Add{}, {x, x})});
  CHECK_ERROR((optimize<SubToAdd, DropReshape, AddToSub>(model)), "sub_to_add and add_to_sub undo each other");
}

TEST_CASE("a pass rewrites a user's operator, and other passes see what it adds") {
  GraphBuilder builder;
  Model model = builder.finish_model({builder.add(Twice{}, {builder.input("x", f32, {2})}, {.name = "y"})});
  number_origins(model.main());
  optimize<SubstituteSqueezeToReshape, ExpandTwice>(model);
  CHECK(operations(model.main()) == "Reshape Add");
  CHECK(model.main().tensors().size() == 4);
  for (const NodeId id : model.main().nodes()) CHECK(model.main().node(id).origins.size() == 1);
  CHECK(run(model, floats({2}, {1, 3})) == std::vector<float>{2, 6});
}

TEST_CASE("dead nodes go with their constants, but not unread inputs or nodes that may have effects") {
  const auto branch = [](bool opaque) {
    GraphBuilder builder;
    const TensorId input = builder.input("x", f32, {1});
    if (opaque) builder.add(Twice{}, {input});
    times(builder, input, 2);
    return builder.finish({input});
  };
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1});
  builder.input("unread", f32, {1});
  times(builder, times(builder, x, 2), 3);
  builder.add(Twice{}, {times(builder, x, 4)});
  builder.add(Call<1>{}, {x});
  builder.add(Call<2>{}, {x});
  Model model = builder.finish_model({x});
  model.graphs.push_back(branch(false));
  model.graphs.push_back(branch(true));
  model.metadata = {{"OfflineMemoryAllocation", {}}, {"labels", {}}};

  OptimizeOptions options;
  options.operators.add<Call<1>, Call<2>>();
  const Warnings warnings = optimize(model, options);
  CHECK(operations(model.main()) == "Mul Twice CallSecond");
  CHECK(operations(model.graphs[1]).empty());
  CHECK(operations(model.graphs[2]) == "Twice");
  CHECK(model.graphs[1].tensors().size() == 1);
  CHECK(model.main().inputs.size() == 2);
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].find("OfflineMemoryAllocation") != std::string::npos);
  CHECK(model.metadata == std::vector<Metadata>{{"labels", {}}});
}

TEST_CASE("inference repairs inner shapes and types, and follows open dimensions") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 4});
  const TensorId dense = builder.add(FullyConnected{}, {x, builder.constant("w", Random{1}.array<float>({2, 4}))});
  Model model = builder.finish_model({times(builder, dense, 2)});
  Graph& graph = model.main();
  graph.tensor(x).signature = Shape{-1, 4};
  graph.tensor(dense) = {.type = ElementType::int32};

  run_passes(model, {});
  CHECK(model.main().tensor(dense).type == f32);
  CHECK(model.main().tensor(dense).shape == Shape{1, 2});
  CHECK(model.main().tensor(dense).signature == Shape{-1, 2});
  CHECK(model.main().tensor(x).signature == Shape{-1, 4});
  CHECK(run(model, Random{2}.array<float>({3, 4})).size() == 6);
}

TEST_CASE("shapes after an opaque node are not trusted, and a broken node is named") {
  GraphBuilder builder;
  const TensorId x = builder.input("x", f32, {1, 3});
  const TensorId opaque = builder.add(Twice{}, {x});
  Model model =
      builder.finish_model({builder.add(squeeze({0}), {opaque}), builder.add(squeeze({0}), {x}, {.name = "y"})});
  SUBCASE("opaque") {
    model.main().tensor(opaque).shape = {};
    optimize(model);
    CHECK(operations(model.main()) == "Twice Squeeze Reshape");
  }
  SUBCASE("broken") {
    model.main().tensor(x).shape = {2, 3};
    CHECK_ERROR(optimize(model), "node 2 (Squeeze 'y'): axis 0");
  }
}

TEST_CASE("Squeeze becomes a Reshape with the same result, quantization and open dimension") {
  struct Case {
    Shape signature;
    std::vector<int> axes;
    Shape fed;
    Shape result;
    const char* operation;
  };
  for (const Case& entry : std::vector<Case>{{{1, 3, 1, 4}, {-4}, {1, 3, 1, 4}, {3, 1, 4}, "Reshape"},
                                             {{1, 3, 1, 4}, {}, {1, 3, 1, 4}, {3, 4}, "Reshape"},
                                             {{1, 1}, {}, {1, 1}, {}, "Reshape"},
                                             {{-1, 1, 4}, {1}, {3, 1, 4}, {3, 4}, "Reshape"},
                                             {{-1, 1, 4}, {}, {3, 1, 4}, {3, 4}, "Squeeze"},
                                             {{-1, 1, -1}, {1}, {3, 1, 2}, {3, 2}, "Squeeze"}}) {
    CAPTURE(to_string(entry.signature));
    Shape declared;
    for (const int size : entry.signature) declared.push_back(std::abs(size));
    GraphBuilder builder;
    const TensorId x = builder.input("x", ElementType::int8, declared, affine(0.5F, 3));
    const TensorId y = builder.add(squeeze(entry.axes), {x}, {.name = "y", .quantization = affine(0.5F, 3)});
    Model model = builder.finish_model({y});
    model.main().tensor(x).signature = entry.signature;

    run_passes(model, {&find_pass("substitute_squeeze_to_reshape"), 1});
    CHECK(operations(model.main()) == entry.operation);
    CHECK(model.main().tensor(y).quantization == affine(0.5F, 3));
    const Array input = Random{3}.array<std::int8_t>(entry.fed);
    CHECK(Interpreter{model}.run({&input, 1})[0] == Array{input.type, entry.result, input.bytes});
  }
}

TEST_CASE("an unknown pass is an error that names the nearest one") {
  CHECK_ERROR(find_pass("substitute-sqeeze_to_reshape"), "did you mean substitute_squeeze_to_reshape?");
}

}  // namespace
}  // namespace qgraph::test
