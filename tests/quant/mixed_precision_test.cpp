#include "qgraph/quant/mixed_precision.hpp"

#include "qgraph/io/model_file.hpp"
#include "qgraph/quant/compare.hpp"
#include "quant/support.hpp"

namespace qgraph::test {
namespace {

// Abs nodes t0 to t7, but for three: "up" adds 40, "moved" reshapes, and "down" takes 40 away again. At 8 bits
// the values between those have about 6 steps.
Model chain_with_an_offset() {
  GraphBuilder builder;
  TensorId value = builder.input("x", f32, {1, 64});
  for (int at = 0; at < 8; ++at) {
    value = builder.add(Abs{}, {value}, {.name = text("t", at)});
    if (at != 3) continue;
    const TensorId offset = builder.constant("offset", filled({1}, 40));
    value = builder.add(Add{}, {value, offset}, {.name = "up"});
    value = builder.add(Reshape{}, {value, builder.constant("shape", Array::of<std::int32_t>({2}, {8, 8}))},
                        {.name = "moved"});
    value = builder.add(Sub{}, {value, offset}, {.name = "down"});
  }
  return builder.finish_model({value});
}

RecipeOptions plain_options() {
  RecipeOptions options{.recipe = Recipe::plain, .optimize = false};
  options.io = Io::float32;
  return options;
}

PrecisionChoice search(Model& model, double goal, const RecipeOptions& options = plain_options()) {
  const TargetInfo& target = litert_s8().target;
  return quantize_to_goal(model, noise(model.main().tensor(model.main().inputs[0]).shape), target, target.scheme("s8"),
                          options, {goal}, builtin_kernels());
}

TEST_CASE("the search widens just the nodes around the tensors that lose the most, and its choice repeats") {
  Model model = chain_with_an_offset();
  const PrecisionChoice choice = search(model, 35);
  REQUIRE(choice.reached);
  CHECK(choice.narrow_sqnr < 25);
  CHECK(choice.candidates == 11);
  CHECK(choice.layers.at(0).names == std::vector<std::string>{"up", "moved", "down"});
  CHECK(compare(chain_with_an_offset(), model, noise({64})).outputs.at(0).sqnr == choice.sqnr);

  RecipeOptions options = plain_options();
  options.layers = choice.layers;
  Model again = chain_with_an_offset();
  const TargetInfo& target = litert_s8().target;
  quantize_by_recipe(again, noise({64}), target, target.scheme("s8"), options, builtin_kernels());
  CHECK(write_model(again, Format::tflite) == write_model(model, Format::tflite));
}

TEST_CASE("a goal that 8 bits meet widens nothing, and one out of reach leaves the model alone") {
  Model model = chain_with_an_offset();
  const PrecisionChoice hopeless = search(model, 150);
  CHECK(!hopeless.reached);
  CHECK(hopeless.wide_layers == 11);
  CHECK(hopeless.sqnr > 55);
  CHECK(nodes_of<QuantizeOp>(model).empty());
  CHECK_ERROR(search(model, std::nan("")), "finite");
  const PrecisionChoice easy = search(model, 10);
  CHECK(easy.reached);
  CHECK(easy.layers.empty());
}

TEST_CASE("a node that the accurate recipe replaces can be widened too") {
  GraphBuilder builder;
  AveragePool2D pool;
  pool.padding = Padding::valid;
  pool.filter_height = pool.filter_width = 8;
  const TensorId x = builder.add(Abs{}, {builder.input("x", f32, {1, 8, 8, 1})}, {.name = "abs"});
  Model model = builder.finish_model({builder.add(pool, {x}, {.name = "pool"})});
  RecipeOptions options = plain_options();
  options.recipe = Recipe::accurate;
  const PrecisionChoice choice = search(model, 70, options);
  CHECK(choice.reached);
  CHECK(choice.candidates == 2);
}

TEST_CASE("an output of indices does not count towards the goal") {
  GraphBuilder builder;
  const TensorId y =
      builder.add(Add{}, {builder.input("x", f32, {1, 64}), builder.constant("b", filled({1}, 400))}, {.name = "y"});
  const TensorId top =
      builder.add(ArgMax{}, {y, builder.constant("axis", Array::of<std::int32_t>({1}, {1}))}, {.name = "top"});
  Model model = builder.finish_model({top});
  CHECK_ERROR(search(model, 30), "needs an output of real numbers");
  model.main().outputs.push_back(y);
  const PrecisionChoice choice = search(model, 30);
  CHECK(choice.reached);
  CHECK(choice.wide_layers == 0);
}

TEST_CASE("the search keeps the schemes that the user chose") {
  for (const LayerOptions& pinned :
       {LayerOptions{.names = {"up"}, .scheme = "s8"}, LayerOptions{.operators = {"Add"}, .scheme = "int8"}}) {
    RecipeOptions options = plain_options();
    options.layers = {pinned};
    Model model = chain_with_an_offset();
    const PrecisionChoice choice = search(model, 35, options);
    CHECK(!choice.reached);
    CHECK(choice.candidates == 10);
  }
}

}  // namespace
}  // namespace qgraph::test
