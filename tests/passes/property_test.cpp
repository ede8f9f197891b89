#include "passes/random_net.hpp"

namespace qgraph::test {
namespace {

constexpr unsigned graphs = 400;

TEST_CASE("random sets of passes, in any order, keep the results of random graphs") {
  for (unsigned seed = 0; seed < graphs; ++seed) {
    RandomNet net{seed};
    const Model original = net.finish();
    std::vector<PassInfo> passes;
    std::string names;
    const int percent = net.random.pick({20, 50, 90});
    for (const PassInfo& pass : builtin_passes()) {
      if (net.random.between(1, 100) > percent) continue;
      passes.insert(passes.begin() + net.random.between(0, static_cast<int>(passes.size())), pass);
      names += text(" ", pass.name);
    }
    INFO("seed ", seed, ":", names, "; before: ", operations_of(original.main()));
    checked_optimize(original, passes, true, seed % 4 == 0 ? target::One::rules : target::LiteRt::rules);
  }
}

TEST_CASE("the default passes keep the results of random graphs, and add no nodes") {
  std::size_t before = 0;
  std::size_t after = 0;
  for (unsigned seed = graphs; seed < 2 * graphs; ++seed) {
    const Model original = RandomNet{seed}.finish();
    INFO("seed ", seed, "; before: ", operations_of(original.main()));
    const Model model = checked_optimize(original, passes_named(""));
    CHECK(model.main().node_count() <= original.main().node_count());
    before += original.main().node_count();
    after += model.main().node_count();
  }
  CHECK(after < before * 3 / 4);
}

TEST_CASE("the default passes keep the results of random int8 graphs bit for bit") {
  unsigned runnable = 0;
  for (unsigned seed = 2 * graphs; seed < 3 * graphs; ++seed) {
    const Model original = RandomNet{seed}.finish_in_int8();
    if (!error_of([&] { results_of(original); }).empty()) continue;
    INFO("seed ", seed, "; before: ", operations_of(original.main()));
    checked_optimize(original, passes_named(""));
    ++runnable;
  }
  CHECK(runnable > graphs / 4);
}

// One fault, of the kinds that a file can have and still be read.
void damage(Graph& graph, Random& random) {
  const auto any = [&](const auto& all) {
    return all[static_cast<std::size_t>(random.between(0, std::ssize(all) - 1))];
  };
  const NodeId id = any(graph.nodes());
  const Node& node = graph.node(id);
  const int position = random.between(0, static_cast<int>(node.inputs.size()));
  Tensor& tensor = graph.tensor(any(graph.tensors()));
  switch (random.between(0, 5)) {
    case 0:
      return graph.set_input({id, position}, {});
    case 1:
      if (const TensorId other = any(graph.tensors()); other.index() < node.outputs[0].index())
        graph.set_input({id, position}, other);
      return;
    case 2:
      graph.operation(id) = graph.node(any(graph.nodes())).operation;
      return;
    case 3: {
      const OperatorInfo& info = *any(builtin_operators().all());
      graph.operation(id) = {.code = info.code, .name = std::string{info.name}};
      return;
    }
    case 4:
      if (!tensor.data) tensor.shape = random.pick<Shape>({{}, {0}, {3, 1}, {1, 2, 0, 4}});
      return;
    default:
      if (tensor.data && tensor.type == ElementType::int32) {
        tensor.data = Bytes::own(std::vector<int>(tensor.data->size() / 4, random.pick({-9, -1, 0, 7, 1 << 30})));
      }
      return;
  }
}

TEST_CASE("a broken graph ends in an Error or a model") {
  int refused = 0;
  for (unsigned seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    RandomNet net{seed};
    Model model = net.finish();
    // Nothing is checked after a node without a struct, so passes meet the faults first.
    if (seed % 4 != 0) model.main().operation(model.main().nodes()[0]) = {.code = custom_code, .name = "Opaque"};
    for (int faults = net.random.between(1, 4); faults > 0; --faults) damage(model.main(), net.random);
    std::vector<PassInfo> passes = passes_named("");
    passes.push_back(all_passes()[seed % all_passes().size()]);
    CHECK_NOTHROW(refused += error_of([&] { run_passes(model, passes); }).empty() ? 0 : 1);
  }
  CHECK(refused > 0);
}

}  // namespace
}  // namespace qgraph::test
