#include "passes/net.hpp"

namespace qgraph::test {
namespace {

constexpr ElementType s8 = ElementType::int8;
constexpr ElementType s32 = ElementType::int32;
constexpr const char* unchanged = nullptr;

struct Case {
  const char* what;
  const char* passes;
  const char* result;  // The operators afterwards.
  Ids (*build)(Net&);
};

void check_cases(std::initializer_list<Case> cases, bool keep_results = true) {
  for (const Case& entry : cases) {
    INFO(std::string{entry.what});
    Net net;
    const Model original = net.model(entry.build(net));
    const Model model = checked_optimize(original, passes_named(entry.passes), keep_results);
    CHECK(operations_of(model.main()) == (entry.result != unchanged ? entry.result : operations_of(original.main())));
  }
}

template <class Op>
Op with_relu() {
  Op op;
  op.activation = Activation::relu;
  return op;
}

TensorId halves(Net& n, const Shape& shape) {
  const std::vector<std::uint16_t> ones(static_cast<std::size_t>(shape.elements()), 0x3c00);
  return n.add(Dequantize{}, {n.constant({ElementType::float16, shape, Bytes::own(ones)})});
}

TensorId sparse_row(Net& n) {
  const TensorId id = n.constant(Array::of<float>({1}, {5}));
  n.graph.tensor(id).shape = {4};
  n.graph.tensor(id).sparsity = {{0}, {}, {{true, 0, {{s32, {0, 1}}}, {{s32, {2}}}}}};
  return n.add(Densify{}, {id});
}

TensorId strided(Net& n, TensorId x, const Shape& begin, const Shape& end, const Shape& step, int open_ends = 0,
                 int shrunk = 0) {
  StridedSlice op;
  op.end_mask = open_ends;
  op.shrink_axis_mask = shrunk;
  return n.add(op, {x, n.list(begin), n.list(end), n.list(step)});
}

TensorId split_v(Net& n, const Shape& parts) {
  SplitV op;
  op.num_splits = parts.rank();
  return n.many(Operation::of(op), {n.input({2, 6}), n.list(parts), n.number(-1)}, 2)[1];
}

TensorId padded_pool(Net& n, TensorId x, int width) {
  MaxPool2D pool;
  pool.padding = Padding::valid;
  pool.filter_height = pool.filter_width = 2;
  return n.add(pool, {n.add(PadV2{}, {x, n.table({4, 2}, {0, 0, width, 1, 1, 0, 0, 0}), n.filled({}, -9)})});
}

// clang-format off
TEST_CASE("constants fold, unless the file would grow") {
  check_cases({
    {"a chain", "fold_constants", "Add", [](Net& n) -> Ids {
       return {n.add(Add{}, {n.input({8, 9}), n.tanh(n.transpose(n.dense(n.noise({9, 20}), 8), {1, 0}))})}; }},
    {"integers", "fold_mul", "Add", [](Net& n) -> Ids {
       const Tensor like{.quantization = affine(0.3F, 2)};
       const TensorId stored = n.constant(n.random.array<std::int8_t>({99}), affine(0.05F));
       return {n.add(Add{}, {n.input({99}, s8, affine(0.1F)), n.add(Logistic{}, {stored}, {.quantization = affine(0x1p-8F, -128)})}, like)}; }},
    {"two results", "fold_constants", "Add Mul", [](Net& n) -> Ids {
       const Ids parts = n.split(n.noise({100}), 0, 2);
       return {n.add(Mul{}, {n.add(Add{}, {n.input({50}), parts[0]}), parts[1]})}; }},
    {"shapes that follow from shapes", "fold_shape", "Reshape", [](Net& n) -> Ids {
       const TensorId first = n.add(Reshape{}, {n.input({6}), n.add(ShapeOf{}, {n.input({2, 3})})}, {.shape = {1, 1}});
       return {n.add(Reshape{}, {n.input({3, 2}), n.add(ShapeOf{}, {first})}, {.shape = {2, 3}})}; }},
    {"an open shape", "", unchanged, [](Net& n) -> Ids {
       return {n.add(Fill{}, {n.add(ShapeOf{}, {n.input({-1, 3})}), n.filled({}, 1)})}; }},
    {"a larger result", "", unchanged, [](Net& n) -> Ids {
       return {n.add(Add{}, {n.input({400}), n.add(Tile{}, {n.noise({4}), n.list({100})})})}; }},
    {"a constant with another reader", "", unchanged, [](Net& n) -> Ids {
       const TensorId weights = n.noise({20, 20});
       return {n.add(Mul{}, {n.add(Add{}, {n.input({20}), weights}), n.transpose(weights, {1, 0})})}; }},
    {"bytes with another tensor", "", unchanged, [](Net& n) -> Ids {
       const Array values = n.random.array<float>({99});
       return {n.add(Mul{}, {n.add(Add{}, {n.input({99}), n.constant(values)}), n.tanh(n.constant(values))})}; }},
    {"an output", "", unchanged, [](Net& n) -> Ids { return {n.tanh(n.noise({3}))}; }},
    {"float16 weights", "", unchanged, [](Net& n) -> Ids { return {n.add(Add{}, {n.input({4}), halves(n, {4})})}; }},
    {"one float16", "", "Add", [](Net& n) -> Ids { return {n.add(Add{}, {n.input({4}), halves(n, {})})}; }},
    {"float16, by name", "fold_dequantize", "Add", [](Net& n) -> Ids { return {n.add(Add{}, {n.input({99}), halves(n, {99})})}; }},
    {"sparse weights", "", unchanged, [](Net& n) -> Ids { return {n.add(Add{}, {n.input({4}), sparse_row(n)})}; }},
    {"sparse, by name", "fold_densify", "Add", [](Net& n) -> Ids { return {n.add(Add{}, {n.input({4}), sparse_row(n)})}; }},
    {"a cast, by name", "fold_cast", "Add", [](Net& n) -> Ids {
       return {n.add(Add{}, {n.input({99}), n.add(Cast{}, {n.constant(n.random.array<std::int16_t>({99}))})})}; }},
    {"a gather, by name", "fold_gather", "Add", [](Net& n) -> Ids {
       return {n.add(Add{}, {n.input({40}), n.add(Gather{}, {n.noise({2, 40}), n.list({0, 1, 1, 0})})})}; }},
    {"a scatter, by name", "fold_sparse_to_dense", "Add", [](Net& n) -> Ids {
       return {n.add(Add{}, {n.input({99}), n.add(SparseToDense{}, {n.list({3}), n.list({99}), n.noise({1}), n.noise({})})})}; }},
    {"learned ranges", "", unchanged, [](Net& n) -> Ids {
       FakeQuant fake;
       fake.max = 1;
       return {n.add(Mul{}, {n.add(Add{}, {n.input({4}), n.add(fake, {n.noise({4})})}), n.add(Dequantize{}, {n.quantize(n.noise({4}), 0.1F)})})}; }},
  });
}

TEST_CASE("nodes that do nothing go") {
  check_cases({
    {"arithmetic", "remove_no_ops", "Tanh", [](Net& n) -> Ids {
       const TensorId sum = n.add(Sub{}, {n.add(Add{}, {n.filled({3}, 0), n.input({-1, -1, 3})}), n.filled({}, 0)});
       return {n.tanh(n.add(Div{}, {n.add(Mul{}, {sum, n.filled({1, 1}, 1)}), n.filled({}, 1)}))}; }},
    {"0 - x and 1 / x", "remove_no_ops", unchanged, [](Net& n) -> Ids {
       return {n.tanh(n.add(Div{}, {n.filled({}, 1), n.add(Sub{}, {n.filled({}, 0), n.input({3})})}))}; }},
    {"zeros that broadcast", "", unchanged, [](Net& n) -> Ids { return {n.tanh(n.add(Add{}, {n.input({-1, 1}), n.filled({4}, 0)}))}; }},
    {"zeros that add an axis", "", "Reshape Tanh", [](Net& n) -> Ids { return {n.tanh(n.add(Add{}, {n.input({4}), n.filled({1, 4}, 0)}))}; }},
    {"an activation", "remove_no_ops", unchanged, [](Net& n) -> Ids { return {n.tanh(n.add(with_relu<Add>(), {n.input({9}), n.filled({}, 0)}))}; }},
    {"movements", "remove_no_ops", "Tanh", [](Net& n) -> Ids {
       TensorId x = n.transpose(n.pad(n.reshape(n.input({-1, 2, 3, 4}), {-1, 2, 3, 4}), {0, 0, 0, 0, 0, 0, 0, 0}), {0, 1, 2, 3});
       x = n.add(Slice{}, {n.split(n.join({x}, 1), 2, 1)[0], n.list({0, 0, 0, 0}), n.list({-1, 2, -1, 4})});
       x = strided(n, n.add(Tile{}, {x, n.list({1, 1, 1, 1})}), {0, 0}, {0, 9}, {1, 1}, 1);
       return {n.tanh(n.add(Cast{}, {n.add(MaxPool2D{}, {x})}))}; }},
    {"slices that take all of the declared shape only", "", unchanged, [](Net& n) -> Ids {
       const TensorId x = n.input({-1, 2});
       return {n.tanh(n.add(Slice{}, {x, n.list({0, 0}), n.list({1, 2})})), n.tanh(strided(n, x, {0}, {2}, {1}))}; }},
    {"a reversal", "", unchanged, [](Net& n) -> Ids { return {n.tanh(strided(n, n.input({4}), {-1}, {0}, {-1}, 1))}; }},
    {"a mean over an open axis", "", unchanged, [](Net& n) -> Ids { return {n.tanh(n.reduce<Mean>(n.input({-1, 2}), {0}, true))}; }},
    {"all that lies between an input and an output", "", unchanged, [](Net& n) -> Ids { return {n.reshape(n.input({2}), {2})}; }},
    {"a round trip through floats", "remove_no_ops", "Quantize Dequantize", [](Net& n) -> Ids {
       return {n.add(Dequantize{}, {n.quantize(n.quantize(n.add(Dequantize{}, {n.quantize(n.input({99}), 0.01F, 5)}), 0.01F, 5), 0.01F, 5)})}; }},
    {"a round trip to another scale", "", unchanged, [](Net& n) -> Ids {
       return {n.quantize(n.add(Dequantize{}, {n.quantize(n.input({99}), 0.01F)}), 0.03F)}; }},
  });
}

TEST_CASE("operators give way to plainer ones") {
  check_cases({
    {"shape only", "substitute_to_reshape", "Reshape Reshape Reshape Reshape", [](Net& n) -> Ids {
       Pack pack;
       pack.values_count = 1;
       const TensorId x = n.transpose(n.add(pack, {n.add(ExpandDims{}, {n.input({-1, 3}), n.number(-1)})}), {1, 3, 0, 2});
       return {n.reduce<Sum>(x, {1}, false)}; }},
    {"a shrinking slice", "substitute_strided_slice_to_reshape", "Reshape", [](Net& n) -> Ids {
       return {strided(n, n.input({1, 3}, s8, affine(0.5F, 3)), {0}, {1}, {1}, 0, 1)}; }},
    {"an open axis moves", "", unchanged, [](Net& n) -> Ids { return {n.transpose(n.input({-1, 3}), {1, 0})}; }},
    {"a buffer that LiteRT would reuse too early", "", unchanged, [](Net& n) -> Ids {
       const TensorId x = n.add(Mul{}, {n.tanh(n.input({1, 4})), n.noise({4})});
       return {n.add(Add{}, {n.fence(n.transpose(x, {1, 0})), x})}; }},
    {"two open axes", "", unchanged, [](Net& n) -> Ids { return {n.add(ExpandDims{}, {n.input({-1, -1}), n.number(0)})}; }},
    {"equal parts", "substitute_splitv_to_split", "Split", [](Net& n) -> Ids { return {split_v(n, {3, -1})}; }},
    {"unequal parts", "", unchanged, [](Net& n) -> Ids { return {split_v(n, {2, -1})}; }},
    {"a border that loses", "substitute_padv2_to_pad", "Relu Pad MaxPool2D", [](Net& n) -> Ids {
       return {padded_pool(n, n.add(Relu{}, {n.input({1, 3, 3, 2})}), 1)}; }},
    {"a window in the border", "", unchanged, [](Net& n) -> Ids { return {padded_pool(n, n.add(Relu{}, {n.input({1, 3, 3, 2})}), 2)}; }},
    {"negative values", "", unchanged, [](Net& n) -> Ids { return {padded_pool(n, n.tanh(n.input({1, 3, 3, 2})), 1)}; }},
    {"a border on floats", "move_quantized", "Pad", [](Net& n) -> Ids {
       return {n.quantize(n.pad(n.add(Dequantize{}, {n.input({99}, s8, affine(0.3F, 5))}), {1, 2}), 0.3F, 5)}; }},
    {"the same with a new scale", "", unchanged, [](Net& n) -> Ids {
       return {n.quantize(n.pad(n.add(Dequantize{}, {n.input({99}, s8, affine(0.3F, 5))}), {1, 2}), 0.4F, 5)}; }},
    {"the same with a learned range", "", unchanged, [](Net& n) -> Ids {
       return {n.quantize(n.pad(n.add(Dequantize{}, {n.quantize(n.input({99}), 0.3F)}), {1, 2}), 0.3F)}; }},
    {"x - c", "replace_sub_with_add", "Add", [](Net& n) -> Ids { return {n.add(with_relu<Sub>(), {n.input({9}), n.noise({9})})}; }},
    {"c - x", "replace_sub_with_add", unchanged, [](Net& n) -> Ids { return {n.add(Sub{}, {n.noise({9}), n.input({9})})}; }},
  });
}

TEST_CASE("neighbours merge") {
  check_cases({
    {"reshapes", "remove_redundant_reshape", "Reshape", [](Net& n) -> Ids { return {n.reshape(n.reshape(n.input({-1, 6}), {-1, 2, 3}), {-1})}; }},
    {"reshapes around pointwise nodes", "merge_reshapes", "Tanh Mul", [](Net& n) -> Ids {
       return {n.reshape(n.add(Mul{}, {n.tanh(n.reshape(n.input({6}), {1, 2, 3})), n.filled({1, 1}, 3)}), {6})}; }},
    {"reshapes around a list", "merge_reshapes", unchanged, [](Net& n) -> Ids {
       return {n.reshape(n.add(Mul{}, {n.reshape(n.input({6}), {2, 3}), n.noise({3})}), {6})}; }},
    {"transposes", "remove_redundant_transpose", "Transpose", [](Net& n) -> Ids { return {n.to_nchw(n.to_nchw(n.input({2, 3, 4, 5})))}; }},
    {"transposes that cancel", "merge_transposes", "Tanh", [](Net& n) -> Ids { return {n.tanh(n.to_nhwc(n.to_nchw(n.input({-1, -1, 4, 5}))))}; }},
    {"transposes that cancel across a reshape", "remove_unnecessary_transpose", "Reshape", [](Net& n) -> Ids {
       return {n.transpose(n.reshape(n.to_nchw(n.input({1, 3, 4, 5})), {5, 12}), {1, 0})}; }},
    {"transposes that join across a reshape", "merge_transposes", "Reshape Transpose Reshape", [](Net& n) -> Ids {
       return {n.transpose(n.reshape(n.transpose(n.input({3, 8, 5}), {1, 0, 2}), {2, 4, 3, 5}), {0, 1, 3, 2})}; }},
    {"a reshape that cuts unevenly", "", unchanged, [](Net& n) -> Ids {
       return {n.transpose(n.reshape(n.transpose(n.input({2, 3}), {1, 0}), {2, 3}), {1, 0})}; }},
    {"a transpose before a mean", "fuse_transpose_with_mean", "Mean", [](Net& n) -> Ids {
       return {n.reduce<Mean>(n.to_nchw(n.input({2, 3, 4, 5})), {-1, 2}, false)}; }},
    {"the same with kept axes", "merge_transposes", "Mean Reshape", [](Net& n) -> Ids {
       return {n.reduce<Mean>(n.to_nchw(n.input({2, 3, 4, 5})), {2, 3}, true)}; }},
    {"a mean that leaves moved axes", "", unchanged, [](Net& n) -> Ids { return {n.reduce<Mean>(n.to_nchw(n.input({2, 3, 4, 5})), {2}, false)}; }},
    {"means", "fuse_mean_with_mean", "Mean", [](Net& n) -> Ids { return {n.reduce<Mean>(n.reduce<Mean>(n.input({2, 3, 4, 5}), {1}, false), {1}, false)}; }},
    {"a mean of sums", "", unchanged, [](Net& n) -> Ids { return {n.reduce<Mean>(n.reduce<Sum>(n.input({2, 3, 4}), {1}, true), {2}, true)}; }},
    {"rows for a layer", "merge_reshapes", "FullyConnected", [](Net& n) -> Ids { return {n.dense(n.reshape(n.input({-1, 2, 1, 4}), {-1, 4}), 3)}; }},
    {"longer rows for a layer", "", unchanged, [](Net& n) -> Ids { return {n.dense(n.reshape(n.input({-1, 2, 1, 4}), {-1, 8}), 3)}; }},
    {"transposed matrices", "merge_transposes", "Reshape BatchMatMul", [](Net& n) -> Ids {
       return {n.add(BatchMatMul{}, {n.input({6, 2, 4}), n.reshape(n.transpose(n.input({2, 3, 5, 4}), {0, 1, 3, 2}), {6, 4, 5})})}; }},
    {"matrices that a reshape recuts", "", unchanged, [](Net& n) -> Ids {
       return {n.add(BatchMatMul{}, {n.input({2, 2, 2}), n.reshape(n.transpose(n.input({2, 3, 4}), {0, 2, 1}), {2, 2, 6})})}; }},
  });
}

TEST_CASE("work moves up to the layer that can absorb it") {
  check_cases({
    {"over a reshape", "forward_reshape_to_unaryop", "FullyConnected Add Reshape", [](Net& n) -> Ids {
       return {n.add(Add{}, {n.reshape(n.dense(n.input({6, 3}), 4), {2, 3, 4}), n.noise({1, 1, 4})})}; }},
    {"a reshape of the channels", "hoist_to_layer", unchanged, [](Net& n) -> Ids {
       return {n.add(Add{}, {n.reshape(n.dense(n.input({6, 3}), 4), {4, 6}), n.noise({6})})}; }},
    {"over a transpose", "hoist_to_layer", "Conv2D Mul Transpose", [](Net& n) -> Ids {
       return {n.add(Mul{}, {n.to_nchw(n.conv(n.input({1, 4, 4, 2}), 4)), n.noise({4, 1, 1})})}; }},
    {"a list along another axis", "hoist_to_layer", unchanged, [](Net& n) -> Ids {
       return {n.add(Mul{}, {n.to_nchw(n.conv(n.input({1, 4, 4, 2}), 4)), n.noise({4})})}; }},
    {"over a sum", "hoist_to_layer", "FullyConnected Add Add", [](Net& n) -> Ids {
       return {n.add(with_relu<Add>(), {n.add(Add{}, {n.input({2, 4}), n.dense(n.input({2, 3}), 4)}), n.noise({4})})}; }},
    {"a huge term that rounds the sum", "", unchanged, [](Net& n) -> Ids {
       const TensorId sum = n.add(Add{}, {n.input({20, 4}), n.dense(n.input({20, 3}), 4)});
       return {n.add(Sub{}, {n.add(Add{}, {sum, n.filled({}, 0x1.8p23F)}), n.filled({}, 0x1.8p23F)})}; }},
    {"to more axes than LiteRT broadcasts over", "", unchanged, [](Net& n) -> Ids {
       const TensorId layer = n.add(FullyConnected{.keep_num_dims = true}, {n.input({2, 2, 2, 2, 2, 3}), n.noise({4, 3})});
       return {n.add(Div{}, {n.noise({4}), n.reshape(layer, {32, 4})})}; }},
    {"over a clamped sum", "hoist_to_layer", unchanged, [](Net& n) -> Ids {
       const TensorId sum = n.add(with_relu<Add>(), {n.input({2, 4}), n.dense(n.input({2, 3}), 4)});
       return {n.add(Add{}, {sum, n.noise({4})})}; }},
  });
}

TEST_CASE("the nodes between transposes change their layout if that cancels some") {
  check_cases({
    {"a residual block", "convert_nchw_to_nhwc", "Mul Tanh Pad Softmax Add", [](Net& n) -> Ids {
       const TensorId x = n.to_nchw(n.input({-1, 4, 5, 3}));
       const TensorId skip = n.pad(n.tanh(n.add(Mul{}, {x, n.noise({3, 4, 1})})), {0, 0, 0, 1, 2, 0, 1, 1});
       const TensorId main = n.to_nchw(n.fence(n.to_nhwc(skip)));
       return {n.to_nhwc(n.add(Add{}, {skip, main}))}; }},
    {"cuts and joins", "forward_transpose_op", "Split StridedSlice Slice Concatenation", [](Net& n) -> Ids {
       const Ids parts = n.split(n.to_nchw(n.input({2, 4, 5, 6})), -3, 2);
       const TensorId left = strided(n, parts[0], {0, 1, 0, 0}, {2, 0, 4, 5}, {1, 1, 2, 1}, 2);
       const TensorId right = n.add(Slice{}, {parts[1], n.list({0, 0, 1, 0}), n.list({2, 3, 2, -1})});
       return {n.to_nhwc(n.join({left, right}, 1))}; }},
    {"slopes and a pool", "sink_transposes", "PRelu Mean", [](Net& n) -> Ids {
       return {n.reduce<Mean>(n.add(PRelu{}, {n.to_nchw(n.input({2, 4, 5, 3})), n.noise({3, 1, 1})}), {2, 3}, false)}; }},
    {"integers", "sink_transposes", "Quantize Maximum", [](Net& n) -> Ids {
       const TensorId x = n.quantize(n.to_nchw(n.input({2, 4, 5, 3})), 0.01F);
       return {n.to_nhwc(n.add(Maximum{}, {x, n.constant(n.random.array<std::int8_t>({4, 5}), affine(0.01F))}))}; }},
    {"nothing to cancel", "", unchanged, [](Net& n) -> Ids { return {n.tanh(n.to_nchw(n.input({2, 4, 5, 3})))}; }},
    {"a node along the last axis", "", unchanged, [](Net& n) -> Ids { return {n.to_nhwc(n.fence(n.to_nchw(n.input({2, 4, 5, 3}))))}; }},
    {"as many new ones as would go", "", unchanged, [](Net& n) -> Ids {
       const TensorId sum = n.add(Add{}, {n.to_nchw(n.input({2, 4, 5, 3})), n.input({2, 3, 4, 5})});
       return {sum, n.to_nhwc(sum)}; }},
    {"a transpose inside", "", unchanged, [](Net& n) -> Ids {
       const TensorId x = n.tanh(n.input({3, 3}));
       return {n.add(Add{}, {x, n.transpose(x, {1, 0})})}; }},
  });
}

TEST_CASE("equal work is done once") {
  check_cases({
    {"chains with equal constants", "common_subexpression_elimination", "Mul Split Sub", [](Net& n) -> Ids {
       const TensorId x = n.input({4});
       const TensorId first = n.split(n.add(Mul{}, {x, n.filled({4}, 2)}), 0, 2)[0];
       return {n.add(Sub{}, {first, n.split(n.add(Mul{}, {x, n.filled({4}, 2)}), 0, 2)[1]})}; }},
    {"other options, constants or scales", "common_subexpression_elimination", unchanged, [](Net& n) -> Ids {
       const TensorId x = n.input({9});
       return {n.join({n.add(Mul{}, {x, n.filled({}, 2)}), n.add(with_relu<Mul>(), {x, n.filled({}, 2)}), n.add(Mul{}, {x, n.filled({}, 3)}),
                       n.add(Dequantize{}, {n.quantize(x, 0.1F)}), n.add(Dequantize{}, {n.quantize(x, 0.2F)})}, 0)}; }},
    {"two outputs", "", unchanged, [](Net& n) -> Ids { const TensorId x = n.input({9}); return {n.tanh(x), n.tanh(x)}; }},
  });
}

TEST_CASE("passes that change the results run when they are named") {
  const auto faked = [](Net& n) -> Ids {
    FakeQuant fake;
    fake.max = 1;
    return {n.tanh(n.add(Dequantize{}, {n.quantize(n.quantize(n.add(fake, {n.input({9})}), 0.1F), 0.2F)}))};
  };
  const auto guarded = [](Net& n) -> Ids {
    return {n.add(Gather{}, {n.input({5}), n.add(FloorMod{}, {n.add(Add{}, {n.input({2}, s32), n.number(5)}), n.number(5)})})};
  };
  check_cases({
    {"not by default", "", unchanged, faked},
    {"fake", "remove_fakequant", "Quantize Quantize Dequantize Tanh", faked},
    {"twice", "remove_redundant_quantize", "FakeQuant Quantize Dequantize Tanh", faked},
    {"pair", "remove_redundant_quantize remove_quantdequant", "FakeQuant Tanh", faked},
    {"guard", "remove_gather_guard", "Gather", guarded},
    {"guard, not by default", "", unchanged, guarded},
  }, false);
}
// clang-format on

TEST_CASE("constants are merged or expanded by name") {
  Net n;
  const TensorId sum = n.add(Add{}, {n.input({2, 3}), n.filled({3}, 2)});
  const Model original = n.model({n.add(Sub{}, {n.add(Mul{}, {sum, n.filled({3}, 2)}), n.noise({2, 1})})});
  CHECK(checked_optimize(original, passes_named("remove_duplicate_const")).main().tensors().size() == 6);
  const Model expanded = checked_optimize(original, passes_named("expand_broadcast_const"));
  for (const TensorId id : expanded.main().tensors()) CHECK(expanded.main().tensor(id).shape == Shape{2, 3});
}

TEST_CASE("an NCHW interface becomes NHWC") {
  Net n;
  const TensorId x = n.input({-1, 3, 4, 5});
  const TensorId y = n.tanh(n.to_nchw(n.conv(n.to_nhwc(n.add(Mul{}, {x, n.noise({3, 1, 1})})), 2)));
  Model model = n.model({y});
  run_passes(model, passes_named("nchw_to_nhwc_input_shape nchw_to_nhwc_output_shape"));
  CHECK(operations_of(model.main()) == "Mul Conv2D Tanh");
  CHECK(model.main().tensor(x).signature == Shape{-1, 4, 5, 3});
  CHECK(model.main().tensor(y).name == n.graph.tensor(y).name);

  const Array input = n.random.array<float>({2, 3, 4, 5});
  const auto to_nhwc = [](const Array& values) {
    return run_node(Transpose{}, {{values}, constant(Array::of<int>({4}, {0, 2, 3, 1}))});
  };
  CHECK(
      are_close(to_nhwc(Interpreter{n.model({y})}.run({&input, 1})[0])[0], Interpreter{model}.run(to_nhwc(input))[0]));
}

TEST_CASE("an open batch stays open, unless a pass is named that closes it") {
  Net n;
  const TensorId x = n.input({-1, 4});
  const TensorId y = n.add(Relu{}, {n.dense(x, 2)});
  Model model = checked_optimize(n.model({y}), passes_named(""));
  CHECK(model.main().tensor(x).signature == Shape{-1, 4});
  CHECK(model.main().tensor(y).signature == Shape{-1, 2});
  CHECK(results_of(model, 3)[0].shape == Shape{3, 2});

  run_passes(model, passes_named("dynamic_batch_to_single_batch"));
  for (const TensorId id : model.main().tensors()) CHECK(open_dimensions(model.main().tensor(id)) == 0);
}

TEST_CASE("a scalar input stays one when a graph gets its first tensor with has_rank") {
  Net n;
  const TensorId factor = n.input({});
  Model model = n.model({n.add(Mul{}, {n.add(Squeeze{}, {n.input({1, 3})}), factor})});
  optimize(model);
  REQUIRE(operations_of(model.main()) == "Reshape Mul");
  CHECK_ERROR(Interpreter{model}.set_input(0, n.random.array<float>({3})), "takes float32 []");
}

TEST_CASE("a node that fails on its constants is left for the run to report") {
  Net n;
  Model model = n.model({n.add(Add{}, {n.input({1}, s32), n.add(Div{}, {n.list({1}), n.list({0})})})});
  optimize(model);
  CHECK(operations_of(model.main()) == "Div Add");
}

TEST_CASE("the shapes of a loop's body count only if each round keeps them") {
  for (const bool grows : {false, true}) {
    // While the first value is below 3: add the length of the second to it, and maybe double that length.
    Net condition;
    const TensorId going = condition.add(Less{}, {condition.input({1}, s32), condition.list({3})});
    condition.input({1});
    Net body;
    const TensorId count = body.input({1}, s32);
    const TensorId values = body.input({1});
    const Ids next{body.add(Add{}, {count, body.add(ShapeOf{}, {values})}),
                   grows ? body.join({values, values}, 0) : body.tanh(values)};
    While loop;
    loop.condition_graph = 1;
    loop.body_graph = 2;
    Net n;
    const Ids results = n.many(Operation::of(loop), {n.input({1}, s32), n.input({1})}, 2, {.shape = {1}});
    n.graph.tensor(results[0]).type = s32;
    Model model = n.model(results);
    model.graphs.push_back(condition.model({going}).main());
    model.graphs.push_back(body.model(next).main());
    CHECK(operations_of(checked_optimize(model, passes_named("")).graphs[2]) ==
          (grows ? "Shape Add Concatenation" : "Add Tanh"));
  }
}

TEST_CASE("the report counts what each pass did") {
  Net n;
  Model model = n.model({n.tanh(n.reshape(n.add(Squeeze{}, {n.input({1, 6})}), {2, 3}))});
  PassReport report;
  optimize(model, {.report = &report});
  REQUIRE(report.size() == 2);
  CHECK(text(report[0].name, " ", report[0].rewrites, " ", report[0].nodes_removed) ==
        "substitute_squeeze_to_reshape 1 0");
  CHECK(text(report[1].name, " ", report[1].rewrites, " ", report[1].nodes_removed) == "merge_reshapes 1 1");
}

TEST_CASE("each name chooses one pass") {
  std::set<std::string_view> names;
  for (const PassInfo& pass : all_passes()) {
    CHECK(names.insert(pass.name).second);
    for (const std::string_view alias : pass.aliases) CHECK(names.insert(alias).second);
  }
}

}  // namespace
}  // namespace qgraph::test
