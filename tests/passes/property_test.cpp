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

}  // namespace
}  // namespace qgraph::test
