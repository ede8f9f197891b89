#pragma once

#include <utility>
#include <vector>

#include "qgraph/quant/detail/constants.hpp"
#include "qgraph/quant/detail/copies.hpp"
#include "qgraph/quant/detail/request.hpp"

namespace qgraph::detail {

// The tensors that stand for those of a float graph in other types and scales. Each form is made once.
class Forms {
 public:
  // `graph` starts as a copy of `source`.
  Forms(const Graph& source, Graph& graph, const Request& request)
      : source_{source},
        graph_{graph},
        request_{request},
        written_(source.tensor_id_limit()),
        forms_(source.tensor_id_limit()) {}

  [[nodiscard]] Copies& copies() { return copies_; }

  void retype(TensorId id, Encoding encoding) {
    if (encoding.is_float()) return;
    graph_.tensor(id).type = encoding.type;
    graph_.tensor(id).quantization = encoding.quantization();
  }

  // Has a node compute its output `id` in one form, which is converted if `id` must have another.
  void write(NodeId writer, int position, TensorId id, Encoding computed, Encoding shown) {
    retype(id, shown);
    if (shown == computed) return;
    const TensorId inner = written_[id.index()] = add_copy(source_.tensor(id), computed.type, computed.quantization());
    graph_.set_output(writer, position, inner);
    convert(id, inner, id, graph_.next(writer), writer);
  }

  // An activation in the form that `reader` needs. It is converted in front of its first such reader.
  TensorId activation(TensorId id, NodeId reader, Encoding encoding) {
    const Quantization parameters = encoding.quantization();
    const TensorId written = written_[id.index()] ? written_[id.index()] : id;
    for (const TensorId candidate : {written, id}) {
      const Tensor& tensor = graph_.tensor(candidate);
      if (tensor.type == encoding.type && (encoding.is_float() || tensor.quantization == parameters)) return candidate;
    }
    TensorId& converted = form_of(id, encoding.type, parameters);
    if (!converted) {
      converted = add_copy(source_.tensor(id), encoding.type, parameters);
      convert(id, written, converted, reader, reader);
    }
    return converted;
  }

  // `real` holds the values behind `id`.
  TensorId constant(TensorId id, const Array& real, ElementType type, const Quantization& parameters, bool symmetric) {
    TensorId& stored = form_of(id, type, parameters);
    if (!stored) stored = own_constant(*constant_behind(source_, id), real, type, parameters, symmetric);
    return stored;
  }

  // One that no other reader gets.
  TensorId own_constant(const Tensor& original, const Array& real, ElementType type, const Quantization& parameters,
                        bool symmetric) {
    const TensorId id = add_copy(original, type, {parameters.scales, parameters.zero_points, parameters.axis});
    graph_.tensor(id).shape = real.shape;
    graph_.tensor(id).signature.reset();
    graph_.tensor(id).data = store(real, parameters, type, symmetric, request_.options.formulas);
    return id;
  }

  // An integer constant as floats.
  TensorId unpacked(TensorId id) {
    TensorId& real = form_of(id, ElementType::float32, {});
    if (!real) {
      real = add_copy(source_.tensor(id), ElementType::float32, {});
      graph_.tensor(real).data = values_behind(source_, id).bytes;
    }
    return real;
  }

 private:
  // False for a form that the caller has to make.
  TensorId& form_of(TensorId id, ElementType type, const Quantization& parameters) {
    std::vector<TensorId>& forms = forms_[id.index()];
    for (TensorId& form : forms) {
      const Quantization& its = graph_.tensor(form).quantization;
      if (graph_.tensor(form).type == type && its.axis == parameters.axis && its.scales == parameters.scales &&
          its.zero_points == parameters.zero_points) {
        return form;
      }
    }
    return forms.emplace_back();
  }

  TensorId add_copy(const Tensor& original, ElementType type, Quantization parameters) {
    const TensorId id = graph_.add_tensor({.type = type,
                                           .shape = original.shape,
                                           .signature = original.signature,
                                           .has_rank = original.has_rank,
                                           .quantization = std::move(parameters)});
    copies_.add(id, original.name);
    return id;
  }

  [[nodiscard]] bool converts_directly(ElementType from, ElementType to) const {
    return from == ElementType::float32 || to == ElementType::float32 ||
           requantizes(request_.target.rules.runtime, from, to);
  }

  void add_conversion(TensorId from, TensorId to, NodeId before, NodeId origin) {
    const bool to_float = graph_.tensor(to).type == ElementType::float32;
    graph_.add_node({.operation = to_float ? Operation::of(Dequantize{}) : Operation::of(QuantizeOp{}),
                     .inputs = {from},
                     .outputs = {to},
                     .origins = source_.node(origin).origins},
                    before);
  }

  // `original` is the float tensor that both stand for.
  void convert(TensorId original, TensorId from, TensorId to, NodeId before, NodeId origin) {
    if (!converts_directly(graph_.tensor(from).type, graph_.tensor(to).type)) {
      const TensorId real = add_copy(source_.tensor(original), ElementType::float32, {});
      add_conversion(std::exchange(from, real), real, before, origin);
    }
    add_conversion(from, to, before, origin);
  }

  const Graph& source_;
  Graph& graph_;
  const Request& request_;
  std::vector<TensorId> written_;             // By source tensor: what its producer now writes, if that is another.
  std::vector<std::vector<TensorId>> forms_;  // By source tensor.
  Copies copies_;
};

}  // namespace qgraph::detail
