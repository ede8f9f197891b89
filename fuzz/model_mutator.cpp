// Mutations of the graph rather than of its bytes: few changes to bytes leave a file that reaches a kernel.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "qgraph/io/model_file.hpp"
#include "qgraph/ir/constants.hpp"
#include "support/random.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace qgraph {
namespace {

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_{seed} {}

  void mutate(Model& model) {
    for (int left = random_.pick({1, 1, 2, 3}); left > 0; --left) {
      Graph& graph = any(model.graphs);
      const std::vector<TensorId> tensors = graph.tensors();
      const std::vector<NodeId> nodes = graph.nodes();
      const TensorId id = any(tensors);
      Tensor& tensor = graph.tensor(id);
      switch (random_.between(0, 11)) {
        case 0:
          change_shape(tensor);
          break;
        case 1:
          change_equal_dimensions(graph, tensor.shape[random_.between(0, tensor.shape.rank())]);
          break;
        case 2:
          change_equal_types(graph, tensor.type);
          break;
        case 3:
        case 4:
          change_quantization(tensor);
          break;
        case 5:
          change_values(tensor);
          break;
        case 6:
          toggle_constant(graph, id);
          break;
        case 7:
          rewire(graph, any(nodes), id);
          break;
        case 8:
          graph.outputs.push_back(id);
          break;
        case 9:
          open_dimension(graph.tensor(any(graph.inputs)));
          break;
        default:
          change_option(any(graph.operation(any(nodes)).attributes.fields));
      }
    }
  }

 private:
  template <class List>
  auto any(List& list) -> decltype(list[0]) {
    require(!list.empty(), "there is nothing to change");
    return list[static_cast<std::size_t>(random_.between(0, static_cast<int>(list.size()) - 1))];
  }

  bool coin() { return random_.between(0, 1) == 0; }

  std::int64_t integer() {
    if (coin()) return random_.between(-2, 9);
    const std::uint64_t power = std::uint64_t{1} << random_.pick({4, 6, 7, 8, 15, 16, 30, 31, 31, 31, 32, 63});
    return static_cast<std::int64_t>((coin() ? power : 0 - power) - random_.between(0, 1));
  }

  float real() {
    using Limits = std::numeric_limits<float>;
    if (coin()) return std::ldexp(coin() ? 1 : random_.real(1, 2), random_.between(-40, 40));
    return random_.pick({0.0F, -1.0F, 1e-30F, 1e30F, Limits::max(), Limits::lowest(), Limits::denorm_min(),
                         Limits::infinity(), Limits::quiet_NaN()});
  }

  std::int64_t dimension() { return coin() ? random_.pick({0, 0, 1, 1, 2, 17, 65, 1025}) : integer(); }

  // Repeats or cuts a constant's bytes to suit its shape and type.
  static void fit_data(Tensor& tensor) {
    if (!tensor.data || tensor.type == ElementType::string) return;
    tensor.shape.check();
    const std::size_t size = bytes_of(tensor.type, tensor.shape.elements());
    require(size <= 1 << 16, "the constant is too large");
    const std::span<const std::byte> old = tensor.data->span();
    std::vector<std::byte> bytes(size);
    for (std::size_t at = 0; at < size && !old.empty(); ++at) bytes[at] = old[at % old.size()];
    tensor.data = Bytes::own(std::move(bytes));
  }

  static void reshape(Tensor& tensor, const std::vector<std::int64_t>& dims) {
    tensor.shape = Shape::from(dims);
    tensor.signature.reset();
    fit_data(tensor);
  }

  void change_shape(Tensor& tensor) {
    std::vector<std::int64_t> dims(tensor.shape.begin(), tensor.shape.end());
    const auto at = dims.begin() + random_.between(0, tensor.shape.rank());
    if (at == dims.end() || random_.between(0, 3) == 0) {
      dims.insert(at, 1);
    } else if (random_.between(0, 2) == 0) {
      dims.erase(at);
    } else {
      *at = dimension();
    }
    reshape(tensor, dims);
  }

  void open_dimension(Tensor& tensor) {
    tensor.signature = tensor.signature.value_or(tensor.shape);
    tensor.signature->set(random_.between(0, tensor.shape.rank()), -1);
  }

  // Operands that agreed on a size still do.
  void change_equal_dimensions(Graph& graph, std::int64_t old_size) {
    const std::int64_t size = dimension();
    for (const TensorId id : graph.tensors()) {
      Tensor& tensor = graph.tensor(id);
      std::vector<std::int64_t> dims(tensor.shape.begin(), tensor.shape.end());
      std::ranges::replace(dims, old_size, size);
      reshape(tensor, dims);
      Quantization& quantization = tensor.quantization;
      if (!quantization.per_channel() || std::ssize(quantization.scales) != old_size || size < 0 || size > 256)
        continue;
      quantization.scales.resize(static_cast<std::size_t>(size), 0.01F);
      quantization.zero_points.resize(quantization.scales.size());
    }
  }

  void change_equal_types(Graph& graph, ElementType old_type) {
    const auto type = static_cast<ElementType>(random_.between(0, coin() ? 9 : 20));
    const bool all = coin();
    for (const TensorId id : graph.tensors()) {
      Tensor& tensor = graph.tensor(id);
      if (tensor.type != old_type || (!all && coin())) continue;
      tensor.type = type;
      fit_data(tensor);
    }
  }

  void change_quantization(Tensor& tensor) {
    Quantization& quantization = tensor.quantization;
    if (quantization.empty()) {
      quantization = Quantization::of({0.5F, 0});
    } else if (random_.between(0, 7) == 0) {
      quantization.axis = random_.between(0, tensor.shape.rank());
      quantization.scales.resize(static_cast<std::size_t>(std::clamp(tensor.shape[quantization.axis], 0, 256)), 0.01F);
      quantization.zero_points.resize(quantization.scales.size());
    } else if (random_.between(0, 2) == 0) {
      any(quantization.zero_points) = integer();
    } else {
      any(quantization.scales) = real();
    }
  }

  void change_values(Tensor& tensor) {
    require(tensor.data && !tensor.data->empty(), "there is nothing to change");
    auto bytes = tensor.data->to_vector<std::uint8_t>();
    const std::int64_t whole = integer();
    const float fraction = real();
    const void* value = tensor.type == ElementType::float32 ? static_cast<const void*>(&fraction) : &whole;
    const std::size_t width = std::clamp<std::size_t>(bytes_of(tensor.type, 1), 1, sizeof whole);
    const std::size_t chosen = static_cast<std::size_t>(&any(bytes) - bytes.data()) / width * width;
    const bool all = random_.between(0, 3) == 0;
    for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
      if (all || at == chosen) std::memcpy(&bytes[at], value, width);
    }
    tensor.data = Bytes::own(std::move(bytes));
  }

  void toggle_constant(Graph& graph, TensorId id) {
    Tensor& tensor = graph.tensor(id);
    if (std::erase(graph.inputs, id) > 0) {
      tensor.data = random_.array<std::int8_t>({random_.between(0, 16)}).bytes;
      fit_data(tensor);
    } else if (tensor.is_constant()) {
      tensor.data.reset();
      graph.inputs.push_back(id);
    }
  }

  void rewire(Graph& graph, NodeId node, TensorId id) {
    const int position = random_.between(0, static_cast<int>(graph.node(node).inputs.size()));
    graph.set_input({node, position}, coin() ? id : TensorId{});
  }

  void change_option(Attribute& field) {
    field.integer = coin() ? random_.between(0, 1) : integer();
    field.real = real();
    if (!field.list.empty()) any(field.list) = integer();
  }

  test::Random random_;
};

}  // namespace
}  // namespace qgraph

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  using namespace qgraph;
  if (seed % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  try {
    const Model model = read_model(Bytes::copy(std::as_bytes(std::span{data, size})));
    Mutator mutator{seed};
    for (int attempt = 0; attempt < 8; ++attempt) {
      try {
        Model changed = model;
        mutator.mutate(changed);
        const Bytes file = write_model(changed, changed.format);
        if (file.size() > max_size) continue;
        std::memcpy(data, file.data(), file.size());
        return file.size();
      } catch (const Error&) {
        continue;
      }
    }
  } catch (const Error&) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
