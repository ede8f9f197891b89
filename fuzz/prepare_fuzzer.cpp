// Any model that the reader lets through is prepared or refused and, where that is cheap, runs or fails with an Error.
// In integers, the fast kernels give what the reference ones give.

#include <array>
#include <numeric>

#include "input.hpp"
#include "qgraph/io/model_file.hpp"
#include "running.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace qgraph;
  const std::optional<Model> model = fuzz::try_parse<Model>(read_model, data, size);
  if (!model) return 0;

  // The file picks the target and the fast kernels.
  const std::size_t choice = std::accumulate(data, data + size, std::size_t{0});
  constexpr std::array fast{Kernels::best, Kernels::avx2, Kernels::best, Kernels::portable};
  InterpreterOptions options = fuzz::limited_options(choice);
  options.kernels = fast[choice % fast.size()];
  if (!fuzz::is_cheap_to_run(*model, options)) return 0;

  const std::vector<Array> expected = fuzz::outputs_of(*model, fuzz::limited_options(choice), {data, size});
  const std::vector<Array> actual = fuzz::outputs_of(*model, options, {data, size});
  require(expected.empty() || actual.empty() || fuzz::has_floats(*model) || actual == expected,
          "the fast kernels differ from the reference");
  return 0;
}
