// A pass of your own, in a Pipeline beside a built-in one.

#include <cstdio>
#include <qgraph/ops/builder.hpp>
#include <qgraph/passes/pipeline.hpp>

using namespace qgraph;

// Turns x · x into Square(x).
struct MulToSquare {
  static constexpr std::string_view name = "mul_to_square";

  void operator()(const Mul& mul, Rewriter& rewriter) const {
    const TensorId x = rewriter.input(0);
    if (x != rewriter.input(1) || mul.activation != Activation::none) return;
    if (rewriter.target_runs<Square>(rewriter.tensor(x).type)) rewriter.replace(Square{}, {x});
  }
};

int main() {
  GraphBuilder builder;
  const TensorId x = builder.add(Squeeze{}, {builder.input("x", ElementType::float32, {1, 4})});
  Model model = builder.finish_model({builder.add(Mul{}, {x, x}, {.name = "y"})});

  Pipeline<target::LiteRt, Optimize<MulToSquare, SubstituteSqueezeToReshape>>{}.run(model);

  const Graph& graph = model.main();
  for (const NodeId id : graph.nodes()) std::puts(text(graph.node(id).operation.name).c_str());
  return graph.node(graph.producer(graph.outputs[0])).operation.is<Square>() ? 0 : 1;
}
