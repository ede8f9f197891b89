// Each misuse of a template, beside a near twin that builds. misuse.cmake compiles this with and without -DMISUSE.
#include <cstdint>
#include <string_view>

#include "qgraph/passes/all.hpp"
#include "qgraph/quant/stages.hpp"

using namespace qgraph;

// Pipelines.
#ifndef MISUSE
static_assert(sizeof(Pipeline<target::One, Optimize<>, Calibrate<>, Quantize<U8, PerChannel>, Verify<U8>>) > 0);
static_assert(sizeof(Pipeline<target::One, Calibrate<>, Quantize<S16>, Optimize<>, Verify<S16>>) > 0);
static_assert(sizeof(Pipeline<target::LiteRt, Calibrate<>, Quantize<U8, PerLayer>>) > 0);
static_assert(sizeof(Pipeline<target::Micro, Verify<S8>>) > 0);
#else
Pipeline<target::One, Quantize<U8>> without_ranges;                        // error: put Calibrate before it
Pipeline<target::One, Calibrate<>, Optimize<>, Quantize<U8>> stale;        // error: put it before Calibrate
Pipeline<target::One, Calibrate<>, Quantize<U8>, Calibrate<>> late;        // error: put it before Quantize
Pipeline<target::One, Calibrate<>, Verify<U8>> early;                      // error: put it after Quantize
Pipeline<target::One, Calibrate<>, Quantize<U8>, Verify<S16>> other;       // error: the scheme that Quantize gave
Pipeline<target::LiteRt, Calibrate<>, Quantize<S16>> foreign;              // error: does not run the scheme of Quantize
Pipeline<target::LiteRt, Calibrate<>, Quantize<U8, PerChannel>> too_fine;  // error: at this granularity
Pipeline<target::Micro, Verify<U8>> foreign_verification;                  // error: does not run the scheme of Verify
#endif

// Schemes.
struct Types {
  using Activation = std::int8_t;
  using Bias = std::int32_t;
  static constexpr bool symmetric_activations = true;
};

struct WithoutWeight : Types {
  static constexpr std::string_view name = "mine";
  static constexpr bool symmetric_weights = true;
};

struct WithoutName : Types {
  using Weight = std::int8_t;
  static constexpr bool symmetric_weights = true;
};

struct WithoutSymmetry : Types {
  static constexpr std::string_view name = "mine";
  using Weight = std::int8_t;
};

struct Whole : WithoutSymmetry {
  static constexpr bool symmetric_weights = true;
};

#ifndef MISUSE
Quantize<Whole> whole;
static_assert(!Scheme<int> && !Scheme<target::One> && !Scheme<Unquantized> && !Scheme<Conv2D>);
#else
Quantize<WithoutWeight> without_weight;                                    // error: a scheme needs `using Weight`
Verify<WithoutName> without_name;                     // error: a scheme needs `static constexpr std::string_view name`
Quantize<WithoutSymmetry> without_symmetry;           // error: a scheme needs `static constexpr bool symmetric_weights`
#endif

// Passes. All but the first two have one overload that works, which would hide the other's fault.
struct Nameless {
  void operator()(const Relu& /*op*/, Rewriter& /*rewriter*/) const {}
};

struct Idle {
  static constexpr std::string_view name = "idle";
};

struct Good : Idle, Nameless {};

template <class... Parameters>
struct And : Good {
  using Good::operator();
  void operator()(Parameters... /*arguments*/) const {}
};

struct NotConst : Good {
  using Good::operator();
  void operator()(const Tanh& /*op*/, Rewriter& /*rewriter*/) {}
};

struct Generic : Idle {
  template <Operator Op>
  void operator()(const Op& /*op*/, Rewriter& /*rewriter*/) const {}
};

struct MyOp : SameShapeOperator {
  static constexpr std::string_view name = "MyOp";
  static constexpr OpCode code = custom_code;
  static constexpr Support support{.litert = types::f32};
};

struct Listed : And<const MyOp&, Rewriter&> {
  using Operators = TypeList<MyOp>;
};

template <class Result>
struct Starts : Good {
  static Result start(Model& /*model*/) { return Result(); }
};

void use_passes(Model& model) {
#ifndef MISUSE
  optimize<Good, And<const Tanh&, Rewriter&>, And<Tanh, const Rewriter&>, Generic, Listed, Starts<bool>>(model);
  optimize<And<const PoolOperator&, Rewriter&>>(model);
  [&]<class... Passes>(TypeList<Passes...>) { optimize<Passes...>(model); }(BuiltinPasses{});
#else
  optimize<Nameless>(model);                          // error: a pass needs `static constexpr std::string_view name`
  optimize<Idle>(model);                              // error: each overload of a pass must be
  optimize<NotConst>(model);                          // error: each overload of a pass must be
  optimize<And<Tanh&, Rewriter&>>(model);             // error: each overload of a pass must be
  optimize<And<const Tanh&>>(model);                  // error: each overload of a pass must be
  optimize<And<Rewriter&, const Tanh&>>(model);       // error: each overload of a pass must be
  optimize<And<const MyOp&, Rewriter&>>(model);       // error: an overload of this pass would never be called
  optimize<And<const Operation&, Rewriter&>>(model);  // error: an overload of this pass would never be called
  optimize<And<Rewriter&>>(model);                    // error: would never have its other overloads called
  optimize<Starts<void>>(model);                      // error: write `static bool start(Model&)`
#endif
}
