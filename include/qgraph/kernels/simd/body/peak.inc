// The most multiply-adds that a core can do: a product that stays in the first cache, and has no outputs to write.

// Walks `rounds` times over `steps` of `memory`, and returns how many multiply-adds that took.
template <class Kind>
std::int64_t multiply_at_peak(std::byte* memory, std::int64_t steps, std::int64_t rounds) {
  using V = Vector<typename Kind::Sum>;
  constexpr int rows = 6;
  V sums[rows][2]{};
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (const std::byte* from = memory; from != memory + steps * peak_step_bytes; from += peak_step_bytes) {
      const V weights[2] = {load<V>(from), load<V>(from + 64)};
      QGRAPH_UNROLL for (int row = 0; row < rows; ++row) {
        const V inputs = splat(load<typename Kind::Sum>(from + 128 + row * lane_bytes));
        QGRAPH_UNROLL for (int v = 0; v < 2; ++v) sums[row][v] = dot(Kind{}, sums[row][v], inputs, weights[v]);
      }
    }
  }
  QGRAPH_UNROLL for (int row = 0; row < rows; ++row) {
    store(memory + row * vector_bytes, combine<false>(sums[row][0], sums[row][1]));  // So that none is left out.
  }
  return rounds * steps * rows * 2 * lanes * Kind::group;
}

// The same for a layer whose inputs have so many bytes.
inline std::int64_t run_at_peak(std::size_t input_bytes, std::byte* memory, std::int64_t steps, std::int64_t rounds) {
  if (input_bytes == 1) return multiply_at_peak<EightBitDot>(memory, steps, rounds);
  if (input_bytes == 2) return multiply_at_peak<WordDot>(memory, steps, rounds);
  return multiply_at_peak<FloatDot>(memory, steps, rounds);
}
