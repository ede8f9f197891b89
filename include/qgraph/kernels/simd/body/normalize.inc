// Softmax and the other normalizations of floats.

// The last vector of a row, which may be partly outside it.
struct RowEnd {
  std::int64_t at;
  Ints inside;

  QGRAPH_INLINE static RowEnd of(std::int64_t depth) {
    const std::int64_t last = (depth - 1) / lanes * lanes;
    return {last, lane_numbers() < static_cast<std::int32_t>(depth - last)};
  }

  [[nodiscard]] QGRAPH_INLINE Floats keep(Floats values, float outside) const {
    return inside != 0 ? values : splat(outside);
  }
};

QGRAPH_INLINE float largest_in_row(const float* row, RowEnd end) {
  constexpr float lowest = std::numeric_limits<float>::lowest();
  Floats tops = combine<true>(splat(lowest), end.keep(load<Floats>(row + end.at), lowest));
  for (std::int64_t at = 0; at < end.at; at += lanes) tops = combine<true>(tops, load<Floats>(row + at));
  return fold_lanes<true>(tops);
}

// Each stage takes several short rows, so that none waits for its own largest value or sum. Their exponentials wait in
// a buffer; those of a long row wait in the output.
template <bool Logarithm>
void softmax(const NormalizeJob& shared) {
  constexpr std::int64_t most_rows = 8;
  constexpr std::int64_t room = 4096;
  const NormalizeJob job = shared;  // A copy, which no store can alias.
  const RowEnd end = RowEnd::of(job.depth);
  const std::int64_t together = std::clamp<std::int64_t>(room / (end.at + 1), 1, most_rows);
  alignas(vector_bytes) float buffer[room];
  float tops[most_rows];
  float sums[most_rows];
  Floats tails[most_rows];
  for (std::int64_t first = 0; first < job.rows; first += together) {
    const std::int64_t rows = std::min(together, job.rows - first);
    const float* input = job.input + first * job.depth;
    float* output = job.output + first * job.depth;
    float* shares = end.at <= room ? buffer : output;
    for (std::int64_t row = 0; row < rows; ++row) tops[row] = largest_in_row(input + row * job.depth, end);
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* from = input + row * job.depth;
      const float top = tops[row];
      Floats total = tails[row] = end.keep(exp((load<Floats>(from + end.at) - top) * job.factor), 0);
      for (std::int64_t at = 0; at < end.at; at += lanes) {
        const Floats share = exp((load<Floats>(from + at) - top) * job.factor);
        if (!Logarithm) store(shares + row * end.at + at, share);
        total += share;
      }
      sums[row] = fold_lanes<false>(total);
    }
    for (std::int64_t row = 0; row < rows; ++row, input += job.depth, output += job.depth, shares += end.at) {
      const Floats by = Logarithm ? log(splat(sums[row])) : splat(1 / sums[row]);
      for (std::int64_t at = 0; at < end.at; at += lanes)
        store(output + at, Logarithm ? load<Floats>(input + at) - tops[row] - by : load<Floats>(shares + at) * by);
      store_before(job.output + job.rows * job.depth, output + end.at,
                   Logarithm ? load<Floats>(input + end.at) - tops[row] - by : tails[row] * by);
    }
  }
}

inline void divide_by_root(const NormalizeJob& shared) {
  const NormalizeJob job = shared;
  const RowEnd end = RowEnd::of(job.depth);
  for (std::int64_t row = 0; row < job.rows; ++row) {
    const float* input = job.input + row * job.depth;
    Floats squares = end.keep(load<Floats>(input + end.at), 0);
    squares *= squares;
    for (std::int64_t at = 0; at < end.at; at += lanes) squares += load<Floats>(input + at) * load<Floats>(input + at);
    const Floats root = square_root(splat(fold_lanes<false>(squares) * job.factor + job.epsilon));
    const Floats gain = 1 / at_least(root, splat(job.least));
    for (std::int64_t at = 0; at < job.depth; at += lanes) {
      Floats values = load<Floats>(input + at) * gain;
      if (job.gamma != nullptr) values = values * load<Floats>(job.gamma + at) + load<Floats>(job.beta + at);
      store_before(job.output + job.rows * job.depth, job.output + row * job.depth + at, values);
    }
  }
}

// The mean down a vector of columns of `x - centre`, or of its square. Partial sums keep the rounding error small.
template <bool Squares>
QGRAPH_INLINE Floats column_mean(const NormalizeJob& job, std::int64_t column, Floats centre) {
  constexpr std::int64_t part_rows = 64;
  Floats total{};
  for (std::int64_t first = 0; first < job.rows; first += part_rows) {
    Floats part{};
    for (std::int64_t row = first; row < std::min(first + part_rows, job.rows); ++row) {
      const Floats distance = load<Floats>(job.input + row * job.depth + column) - centre;
      part += Squares ? distance * distance : distance;
    }
    total += part;
  }
  return total / static_cast<float>(job.rows);
}

inline void standardize_columns(const NormalizeJob& shared, std::int64_t count) {
  const NormalizeJob job = shared;
  for (std::int64_t at = 0; at < count; at += lanes) {
    // Measured from the first row, a large mean costs no precision.
    const auto origin = load<Floats>(job.input + at);
    const Floats offset = column_mean<false>(job, at, origin);
    const Floats variance = column_mean<true>(job, at, origin + offset);
    const Floats gain = load<Floats>(job.gamma + at) / square_root(variance + job.epsilon);
    const Floats shift = load<Floats>(job.beta + at) - offset * gain;
    const int bytes = static_cast<int>(std::min<std::int64_t>(count - at, lanes)) * lane_bytes;
    for (std::int64_t done = at; done < job.rows * job.depth; done += job.depth) {
      store_first(job.output + done, clamped((load<Floats>(job.input + done) - origin) * gain + shift, job.clamp),
                  bytes);
    }
  }
}
