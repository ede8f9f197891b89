#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qgraph/core/view.hpp"
#include "qgraph/kernels/map.hpp"

namespace qgraph::reference {

/// How elements of type `T` are read. Booleans are bytes, because a file or a caller may hold other ones than 0 and 1.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

/// The MapRoutine of `output = function(inputs...)`, whose constants are the function.
template <class Function, class First, class Second = void, class Third = void>
void map(const MapJob& shared) {
  const MapJob job = shared;  // Copies, which no store can alias.
  const std::conditional_t<sizeof(Function) <= 128, Function, const Function&> function =
      *static_cast<const Function*>(job.constants);
  const auto element = [&](std::int64_t at) {
    if constexpr (std::is_void_v<Second>) {
      return function(job.in<Stored<First>>(0)[at]);
    } else if constexpr (std::is_void_v<Third>) {
      return function(job.in<Stored<First>>(0)[at], job.in<Stored<Second>>(1)[at]);
    } else {
      return function(job.in<Stored<First>>(0)[at], job.in<Stored<Second>>(1)[at], job.in<Stored<Third>>(2)[at]);
    }
  };
  auto* output = reinterpret_cast<decltype(element(0))*>(job.output);
  for (std::int64_t at = 0; at < job.count; ++at) output[at] = element(at);
}

/// As map() for one input, with results that are cut to `Out`. One function then serves outputs of every width.
template <class Out, class Function, class In>
void map_to(const MapJob& shared) {
  const MapJob job = shared;
  const Function function = *static_cast<const Function*>(job.constants);
  for (std::int64_t at = 0; at < job.count; ++at)
    reinterpret_cast<Out*>(job.output)[at] = static_cast<Out>(function(job.in<In>(0)[at]));
}

/// `output[i] = function(affine, input[i])`, with one of `affines` for each slice along `axis`, or one for all.
template <class Parameters, class In, class Out, class Function>
void unary_per_channel(const Function& function, std::span<const Parameters> affines, int axis, View<const In> input,
                       Out* output) {
  const std::int64_t size = input.size();
  const std::int64_t run = affines.size() == 1 ? size : input.shape().elements(axis + 1);
  for (std::int64_t done = 0; done < size;) {
    for (const Parameters affine : affines) {
      for (const std::int64_t end = done + run; done < end; ++done) output[done] = function(affine, input[done]);
    }
  }
}

/// `output[i] = function(positions)`, with the positions of the inputs' elements that broadcast to `i`.
template <std::size_t N, class Out, class Function>
void broadcast_positions(const Broadcast<N>& walk, const Function& function, Out* output) {
  walk.for_each_row([&](typename Broadcast<N>::Offsets from, std::int64_t done) {
    for (std::int64_t at = 0; at < walk.axis(0).size; ++at) {
      output[done + at] = function(from);
      for (std::size_t input = 0; input < N; ++input) from[input] += walk.axis(0).strides[input];
    }
  });
}

}  // namespace qgraph::reference
