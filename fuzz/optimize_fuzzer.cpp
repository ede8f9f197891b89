// Any model that the reader lets through is optimized or refused. The default passes end, and give a model that can be
// written, with the same interface and, in integers, the same results.
#include <numeric>
#include <string_view>

#include "input.hpp"
#include "qgraph/io/model_file.hpp"
#include "qgraph/passes/optimize.hpp"
#include "running.hpp"

namespace qgraph {
namespace {

void check_ports(const Graph& before, const Graph& after, std::vector<TensorId> Graph::*ports) {
  require(before.*ports == after.*ports, "the inputs or outputs are other tensors");
  for (const TensorId id : before.*ports) {
    const Tensor& old = before.tensor(id);
    const Tensor& now = after.tensor(id);
    require(now.name == old.name && now.type == old.type && now.shape == old.shape && now.signature == old.signature,
            quote(old.name), " has changed");
  }
}

// The model after `passes`, or nothing if they refuse it.
std::optional<Model> optimized(Model model, std::span<const PassInfo> passes, const TargetRules& target) {
  try {
    run_passes(model, passes, {.target = target, .format = model.format});
    return model;
  } catch (const Error& error) {
    if (std::string_view{error.what()}.find("no fixed point") != std::string_view::npos) throw;
    return std::nullopt;
  }
}

void check_results(const Model& before, const Model& after, const InterpreterOptions& options,
                   std::span<const std::uint8_t> file) {
  if (!fuzz::is_cheap_to_run(before, options)) return;
  const std::vector<Array> expected = fuzz::outputs_of(before, options, file);
  const std::vector<Array> actual = fuzz::outputs_of(after, options, file);
  // Rounding may change a float that decides a shape or an index.
  if (expected.empty() || actual.empty() || fuzz::has_floats(before)) return;
  require(actual == expected, "the results have changed");
}

}  // namespace
}  // namespace qgraph

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace qgraph;
  const std::optional<Model> model = fuzz::try_parse<Model>(read_model, data, size);
  if (!model) return 0;

  // The file picks the target, and one more pass to try alone.
  const std::size_t choice = std::accumulate(data, data + size, std::size_t{0});
  const InterpreterOptions options = fuzz::limited_options(choice);
  const PassInfo& named = all_passes()[choice / 3 % all_passes().size()];
  const bool may_take_gigabytes =
      !named.is_default && (named.name.starts_with("fold_") || named.name.starts_with("expand_"));
  if (!may_take_gigabytes || fuzz::is_cheap_to_run(*model, options)) optimized(*model, {&named, 1}, *options.target);

  const std::optional<Model> result = optimized(*model, builtin_passes(), *options.target);
  if (!result) return 0;
  for (std::size_t index = 0; index < model->graphs.size(); ++index) {
    check_ports(model->graphs[index], result->graphs[index], &Graph::inputs);
    check_ports(model->graphs[index], result->graphs[index], &Graph::outputs);
  }
  try {
    check_results(*model, read_model(write_model(*result, result->format)), options, {data, size});
  } catch (const Unsupported&) {  // The format cannot express it.
  }
  return 0;
}
