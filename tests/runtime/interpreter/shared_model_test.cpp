#include <cstddef>
#include <future>
#include <vector>

#include "support/layers.hpp"
#include "support/models.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

std::vector<Layer> layers(Random& random) {
  const LayerSpec convolution{.input = {1, 12, 12, 16}, .filter = {24, 3, 3, 16}};
  const LayerSpec depthwise{.input = {1, 12, 12, 16}, .filter = {1, 3, 3, 16}};
  const LayerSpec dense{.input = {3, 70}, .filter = {20, 70}};
  return {random_layer<S8>(random, Conv2D{}, convolution), random_layer<S8>(random, DepthwiseConv2D{}, depthwise),
          random_layer<S8>(random, FullyConnected{}, dense)};
}

// Prepares an interpreter of its own, again and again, while other threads do the same with the same model.
bool keeps_giving(const Model& model, const Array& input, const Array& expected, int threads) {
  bool same = true;
  for (int round = 0; round < 5; ++round) {
    Interpreter interpreter{model, {.threads = threads}};
    for (int run = 0; run < 5; ++run) same = same && interpreter.run(std::vector{input}).at(0) == expected;
  }
  return same;
}

}  // namespace

TEST_CASE("one model serves interpreters on several threads, each with its own input") {
  Random random{7};
  for (const Layer& layer : layers(random)) {
    std::vector<Array> inputs;
    std::vector<Array> expected;
    Interpreter reference{layer.model, {.kernels = Kernels::reference}};
    for (int user = 0; user < 4; ++user) {
      inputs.push_back(random.array<std::int8_t>(layer.inputs[0].shape));
      expected.push_back(reference.run(std::vector{inputs.back()}).at(0));
    }
    REQUIRE(expected[0] != expected[1]);

    std::vector<std::future<bool>> users;
    for (std::size_t user = 0; user < inputs.size(); ++user) {
      users.push_back(std::async(std::launch::async, [&, user] {
        return keeps_giving(layer.model, inputs[user], expected[user], user % 2 == 0 ? 1 : 2);
      }));
    }
    for (std::future<bool>& user : users) CHECK(user.get());
  }
}
