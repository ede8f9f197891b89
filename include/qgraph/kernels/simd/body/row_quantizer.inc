// Quantizes the inputs of hybrid layers. The last vectors of a row overlap those before them.

// The largest values and the largest negated ones, in each lane.
QGRAPH_INLINE void bounds_of_row(const float* row, std::int64_t length, Floats& below, Floats& above) {
  Floats low[2] = {};
  Floats high[2] = {};
  for (std::int64_t at = 0; at < length; at += 2 * lanes) {
    QGRAPH_UNROLL for (int chain = 0; chain < 2; ++chain) {
      const auto next = load<Floats>(row + std::min(at + chain * lanes, length - lanes));
      low[chain] = next < low[chain] ? next : low[chain];
      high[chain] = combine<true>(high[chain], next);
    }
  }
  below = 0 - at_most(low[0], low[1]);
  above = at_least(high[0], high[1]);
}

template <int Vectors>
QGRAPH_INLINE void store_quantized(const float* row, std::int64_t length, const RowScale scale, std::int8_t* output) {
  for (std::int64_t next = 0; next < length; next += Vectors * lanes) {
    const std::int64_t at = std::min(next, length - Vectors * lanes);
    Ints stored[Vectors];
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      const Floats steps = combine<true>(splat(scale.low), load<Floats>(row + at + v * lanes) * scale.inverse);
      stored[v] = round_away(at_most(steps, splat(scale.high))) + (scale.affine.zero_point + 128);
    }
    const auto bytes =
        pack_bytes(pack_words(stored[0], stored[1 % Vectors]), pack_words(stored[2 % Vectors], stored[3 % Vectors]));
    store_first(output + at, bytes ^ 128, Vectors * lanes);
  }
}

// As many rows as there are lanes go through each stage together, so that no stage waits for the one before.
inline void quantize_rows(const QuantizeRowsJob& shared) {
  const QuantizeRowsJob job = shared;  // A copy, which no store can alias.
  const std::int64_t length = job.length;
  for (std::int64_t row = 0; length < lanes && row < job.rows; ++row)
    job.parameters[row] = quantize_row(job.input + row * length, length, job.asymmetric, job.output + row * length);

  const std::int64_t together = std::clamp<std::int64_t>(4096 / std::max<std::int64_t>(length, 1), 1, lanes);
  for (std::int64_t first = 0; length >= lanes && first < job.rows; first += together) {
    const auto rows = static_cast<int>(std::min(job.rows - first, together));
    const float* input = job.input + first * length;
    Floats below[lanes] = {};
    Floats above[lanes] = {};
    for (int row = 0; row < rows; ++row) bounds_of_row(input + row * length, length, below[row], above[row]);
    float least[lanes];
    float greatest[lanes];
    store(least, 0 - fold_each<true>(below));
    store(greatest, fold_each<true>(above));
    RowScale scales[lanes];
    for (int row = 0; row < rows; ++row) scales[row] = RowScale::of(least[row], greatest[row], job.asymmetric);
    for (int row = 0; row < rows; ++row) {
      job.parameters[first + row] = scales[row].affine;
      std::int8_t* output = job.output + (first + row) * length;
      if (length >= 4 * lanes) {
        store_quantized<4>(input + row * length, length, scales[row], output);
      } else {
        store_quantized<1>(input + row * length, length, scales[row], output);
      }
    }
  }
}
