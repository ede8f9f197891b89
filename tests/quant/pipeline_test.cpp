#include "qgraph/io/model_file.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "quant/support.hpp"

namespace qgraph::test {

// A user's operator, scheme, target and rule.
struct Reverse : SameShapeOperator {
  static constexpr std::string_view name = "Reverse";
  static constexpr OpCode code = custom_code;
  static constexpr Support support{.litert = types::f32 | types::s8};
  static constexpr OutputScale output_scale = OutputScale::same_as_input;
};

struct SymmetricS8 : S8 {
  static constexpr std::string_view name = "symmetric_s8";
  static constexpr bool symmetric_activations = true;
};

struct Accelerator : target::LiteRt {
  using PerLayerSchemes = TypeList<>;
  using PerChannelSchemes = TypeList<SymmetricS8>;
  using Operators = TypeList<Reverse>;
};

}  // namespace qgraph::test

template <>
struct qgraph::Kernel<qgraph::test::Reverse> {
  template <class T>
  static Step prepare(const test::Reverse& /*op*/, Preparation& node) {
    return
        [in = node.in<T>(0), out = node.out<T>()] { std::reverse_copy(in.data(), in.data() + in.size(), out.data()); };
  }
};

template <qgraph::Scheme S>
struct qgraph::VerifierRule<qgraph::test::Reverse, S, qgraph::test::Accelerator> {
  static void check(const test::Reverse& /*op*/, NodeCheck& node) {
    node.expect(node.input(0).shape.elements() <= 4, node.input(0), " is too long for the accelerator");
  }
};

namespace qgraph::test {
namespace {

TEST_CASE("a pipeline equals its stages as plain functions, on any number of threads") {
  using Deploy =
      Pipeline<target::One, Optimize<SubstituteSqueezeToReshape>, Calibrate<>, Quantize<U8, PerChannel>, Verify<U8>>;
  const Samples samples = noise({6, 6, 3});
  Model by_hand = small_cnn(1);
  by_hand.format = Format::circle;
  optimize<SubstituteSqueezeToReshape>(by_hand);
  const TargetInfo& one = target_info<target::One>();
  quantize_accurately(by_hand, calibrate(by_hand, samples), samples, one, one.scheme("u8"), {}, {}, 1,
                      builtin_kernels());

  for (const int threads : {1, 3}) {
    Model model = small_cnn(1);
    Deploy deploy;
    deploy.stage<Calibrate<>>().threads = threads;
    CHECK(deploy.run(model, samples).empty());
    CHECK(write_model(model, Format::circle) == write_model(by_hand, Format::circle));
  }
}

TEST_CASE("a stage that throws undoes those before it") {
  GraphBuilder builder;
  Model model = builder.finish_model({builder.add(Squeeze{}, {builder.input("x", f32, {1, 3})})});
  CHECK_ERROR((Pipeline<target::LiteRt, Optimize<>, Calibrate<>>{}.run(model, noise({4}))), "takes float32 [1,3]");
  CHECK_ERROR((Pipeline<target::LiteRt, Optimize<>, Verify<S8>>{}.run(model)), "no node is quantized with s8");
  CHECK(nodes_of<Squeeze>(model).size() == 1);
}

TEST_CASE("a user's operator, scheme, target and rule need no change to the library") {
  using Deploy = Pipeline<Accelerator, Optimize<>, Calibrate<>, Quantize<SymmetricS8>, Verify<SymmetricS8>>;
  KernelSet kernels = builtin_kernels();
  kernels.add<Reverse>();
  for (const int length : {4, 5}) {
    GraphBuilder builder;
    const TensorId x = builder.input("x", f32, {length});
    const TensorId y = builder.add(Reverse{}, {builder.add(Mul{}, {x, x})});
    Model model = builder.finish_model({y});

    const Warnings warnings = Deploy{}.run(model, noise({length}), kernels);
    CHECK(mentions(warnings, "is too long for the accelerator") == (length == 5));
    CHECK(model.main().tensor(nodes_of<Reverse>(model).at(0).inputs[0]).type ==
          (length == 5 ? f32 : ElementType::int8));
    CHECK(model.main().tensor(y).quantization.zero_points.at(0) == 0);
  }
}

}  // namespace
}  // namespace qgraph::test
