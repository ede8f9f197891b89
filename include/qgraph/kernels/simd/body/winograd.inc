// Winograd's three transforms. Each is one function of a column, applied down and then across.
// Their results are in the order of the points 0, a, -a, b, -b and infinity.

inline constexpr float point_a = 0.70710678F;
inline constexpr float point_b = 1.41421356F;

QGRAPH_INLINE Floats plus_times(Floats sum, Floats values, float factor) {
  return dot(FloatDot{}, sum, values, splat(factor));
}

// For each point, the polynomial whose roots are the other points.
QGRAPH_INLINE void spread_inputs(const Floats (&in)[6], Floats (&out)[6]) {
  const Floats even[2] = {plus_times(in[4], in[2], -2), plus_times(in[4], in[2], -0.5F)};
  const Floats odd[2] = {plus_times(in[3], in[1], -2), plus_times(in[3], in[1], -0.5F)};
  out[0] = plus_times(in[0] + in[4], in[2], -2.5F);
  out[1] = plus_times(even[0], odd[0], point_a);
  out[2] = plus_times(even[0], odd[0], -point_a);
  out[3] = plus_times(even[1], odd[1], point_b);
  out[4] = plus_times(even[1], odd[1], -point_b);
  out[5] = plus_times(in[1] + in[5], in[3], -2.5F);
}

// The filter as a polynomial, at each point.
QGRAPH_INLINE void spread_weights(Floats first, Floats middle, Floats last, Floats (&out)[6]) {
  const Floats even[2] = {plus_times(first, last, 0.5F), plus_times(first, last, 2)};
  out[0] = first;
  out[1] = plus_times(even[0], middle, point_a);
  out[2] = plus_times(even[0], middle, -point_a);
  out[3] = plus_times(even[1], middle, point_b);
  out[4] = plus_times(even[1], middle, -point_b);
  out[5] = last;
}

// Powers of the points, each divided by the value of its polynomial in spread_inputs(): -1.5 for ±a and 6 for ±b.
QGRAPH_INLINE void gather_sums(const Floats (&in)[6], Floats (&out)[4]) {
  constexpr float for_a = -1 / 1.5F;
  constexpr float for_b = 1 / 6.F;
  const Floats even[2] = {in[1] + in[2], in[3] + in[4]};
  const Floats odd[2] = {in[1] - in[2], in[3] - in[4]};
  out[0] = plus_times(plus_times(in[0], even[0], for_a), even[1], for_b);
  out[1] = plus_times(odd[0] * (for_a * point_a), odd[1], for_b * point_b);
  out[2] = plus_times(even[0] * (for_a / 2), even[1], for_b * 2);
  out[3] = plus_times(plus_times(in[5], odd[0], for_a * point_a / 2), odd[1], for_b * point_b * 2);
}

QGRAPH_INLINE void spread_column(const winograd::InputJob& job, int x, int channel, Floats (&out)[6]) {
  Floats column[6] = {};
  if (static_cast<unsigned>(x) < static_cast<unsigned>(job.width)) {
    QGRAPH_UNROLL for (std::size_t y = 0; y < 6; ++y) {
      if (job.rows[y] != nullptr) column[y] = load<Floats>(job.rows[y] + std::ptrdiff_t{x} * job.channels + channel);
    }
  }
  spread_inputs(column, out);
}

template <class Kind>
void transform_inputs(const winograd::InputJob& shared) {
  const winograd::InputJob job = shared;  // A copy, which no store can alias.
  for (int channel = 0; channel < job.channels; channel += lanes) {
    Floats columns[6][6];
    // Neighbouring tiles have two columns in common.
    for (int x = 0; x < 2; ++x) spread_column(job, job.x + x, channel, columns[4 + x]);
    for (int tile = 0; tile < job.tiles; ++tile) {
      QGRAPH_UNROLL for (int y = 0; y < 12; ++y) columns[y / 6][y % 6] = columns[4 + y / 6][y % 6];
      for (int x = 2; x < 6; ++x) spread_column(job, job.x + 4 * tile + x, channel, columns[x]);
      std::byte* to = job.transformed + tile * job.tile_stride + std::ptrdiff_t{channel} * lane_bytes;
      for (int y = 0; y < 6; ++y) {
        Floats row[6];
        spread_inputs({columns[0][y], columns[1][y], columns[2][y], columns[3][y], columns[4][y], columns[5][y]}, row);
        QGRAPH_UNROLL for (int x = 0; x < 6; ++x, to += job.position_stride) store(to, row[x]);
      }
    }
  }
}

template <class Kind>
void transform_weights(const winograd::WeightJob& shared) {
  const winograd::WeightJob job = shared;
  for (std::ptrdiff_t at = 0; at < job.bytes; at += vector_bytes) {
    Floats columns[3][6];
    QGRAPH_UNROLL for (int x = 0; x < 3; ++x) {
      const std::byte* top = job.weights + at + x * job.tap_stride;
      spread_weights(load<Floats>(top), load<Floats>(top + 3 * job.tap_stride), load<Floats>(top + 6 * job.tap_stride),
                     columns[x]);
    }
    std::byte* to = job.transformed + at;
    QGRAPH_UNROLL for (int y = 0; y < 6; ++y) {
      Floats row[6];
      spread_weights(columns[0][y], columns[1][y], columns[2][y], row);
      QGRAPH_UNROLL for (int x = 0; x < 6; ++x, to += job.position_stride) store(to, row[x]);
    }
  }
}

template <class Kind>
void transform_outputs(const winograd::OutputJob& shared) {
  const winograd::OutputJob job = shared;
  const Floats low = splat(job.clamp.low);
  const Floats high = splat(job.clamp.high);
  for (int left = 0; left < job.columns; left += 4) {
    for (std::ptrdiff_t at = 0, bytes = std::ptrdiff_t{job.channels} * lane_bytes; at < bytes; at += vector_bytes) {
      const std::byte* from = job.sums + left / 4 * job.tile_stride + at;
      Floats rows[6][4];
      QGRAPH_UNROLL for (auto& row : rows) {
        Floats sums[6];
        QGRAPH_UNROLL for (int x = 0; x < 6; ++x, from += job.position_stride) sums[x] = load<Floats>(from);
        gather_sums(sums, row);
      }
      const auto bias = load<Floats>(job.bias + at);
      const auto size = static_cast<int>(std::min<std::ptrdiff_t>(bytes - at, vector_bytes));
      QGRAPH_UNROLL for (int x = 0; x < 4; ++x) {
        if (left + x >= job.columns) break;
        Floats column[4];
        gather_sums({rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]}, column);
        std::byte* to = job.output + (left + x) * job.pixel_stride + at;
        QGRAPH_UNROLL for (int y = 0; y < 4; ++y) {
          if (y < job.rows) store_first(to + y * job.row_stride, at_most(at_least(column[y] + bias, low), high), size);
        }
      }
    }
  }
}
