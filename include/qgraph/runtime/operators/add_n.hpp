#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "qgraph/kernels/binary_arithmetic.hpp"
#include "qgraph/kernels/reference/scalar.hpp"
#include "qgraph/ops/binary.hpp"
#include "qgraph/runtime/kernel.hpp"

namespace qgraph {

namespace detail {

// An input of an AddN and, if it is quantized, what takes it to the scale that all share.
struct SumTerm {
  const Value* input = nullptr;
  Aligned align{};

  template <class T>
  [[nodiscard]] T at(std::int64_t position) const {
    return reinterpret_cast<const T*>(input->data)[position];
  }
};

[[gnu::noinline]] inline std::vector<SumTerm> terms_of(const Preparation& node) {
  std::vector<SumTerm> terms(static_cast<std::size_t>(node.input_count()));
  for (int at = 0; SumTerm & term : terms) term.input = &node.input(at++);
  return terms;
}

}  // namespace detail

/// @cond
template <>
struct Kernel<AddN> {
  template <class T>
  static Step prepare(const AddN& /*op*/, Preparation& node) {
    if constexpr (QuantizedElement<T>) {
      return quantized<T>(node);
    } else {
      return [terms = detail::terms_of(node), output = node.out<T>()] {
        for (std::int64_t at = 0, count = output.size(); at < count; ++at) {
          T sum = 0;
          for (const detail::SumTerm& term : terms) sum = scalar::add(sum, term.at<T>(at));
          output.data()[at] = sum;
        }
      };
    }
  }

 private:
  template <class T>
  static Step quantized(const Preparation& node) {
    std::vector<detail::SumTerm> terms = detail::terms_of(node);
    Affine widest{.scale = 0};
    for (const detail::SumTerm& term : terms) widest.scale = std::max(widest.scale, term.input->affine().scale);
    for (detail::SumTerm& term : terms) term.align = AlignedPair::of(term.input->affine(), widest, 20).left;
    const Affine to = node.output().affine();
    const Rescale<T> rescale{Multiplier::of(AlignedPair::of(widest, widest, 20).unit / to.scale), to.zero_point};
    // Micro starts from a stored 0, which is wrong unless the zero point is 0.
    const std::int32_t start = node.target().runtime == Runtime::micro ? terms[0].align(0) : 0;
    return [terms = std::move(terms), rescale, start, output = node.out<T>()] {
      for (std::int64_t at = 0, count = output.size(); at < count; ++at) {
        std::int64_t sum = start;
        for (const detail::SumTerm& term : terms) sum += term.align(term.at<T>(at));
        output.data()[at] = rescale.saturating(saturate<std::int32_t>(sum));
      }
    };
  }
};
/// @endcond

}  // namespace qgraph
